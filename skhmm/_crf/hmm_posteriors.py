"""A hidden Markov model's posteriors, as the first attributes of each position."""

import math

import numpy as np

from skhmm._crf.features import MISSING, PARTS, Template, around
from skhmm._inference.lattice import Lattice
from skhmm._inference.posteriors import posteriors
from skhmm._numba.compile import kernel

# The three likeliest labels, the strength of each, how sure the first is, and whether it is in
# doubt at all.
POSTERIOR_ATTRIBUTES = (
    *("best", "second", "third", "best_strength", "second_strength", "third_strength"),
    *("sureness", "in_doubt"),
)
_BEST, _BEST_STRENGTH, _SURENESS, _IN_DOUBT = map(
    POSTERIOR_ATTRIBUTES.index, ("best", "best_strength", "sureness", "in_doubt")
)

POSTERIOR_TEMPLATES = (
    *(Template(rank, value=f"{rank}_strength") for rank in ("best", "second", "third")),
    around("best", 2),
    Template("best sureness"),
)

# A label's strength grows with its log-probability, from 0 at this probability to the most at 1.
_LEAST_PROB, _MOST_STRENGTH = 1e-3, 3
LOG_PER_STRENGTH = -math.log(_LEAST_PROB) / _MOST_STRENGTH
# Of two labels that only rounding tells apart, the first wins on every machine.
_TIE = 1 - 1e-9
_SURE = (0.6, 0.8, 0.95, 0.99, 0.999)


def with_hmm_posteriors(lattice: Lattice, labels: np.ndarray, n_attributes: int) -> np.ndarray:
    """Return a table of attributes with the posteriors filled in. `labels` renumbers the HMM's."""
    return describe_posteriors(
        posteriors(lattice, len(labels), np.empty(0))[0], labels, n_attributes
    )


@kernel
def describe_posteriors(marginals: np.ndarray, labels: np.ndarray, n_attributes: int) -> np.ndarray:
    attributes = np.zeros((len(marginals), n_attributes), np.int64)
    for position in range(len(marginals)):
        first = second = third = (_LEAST_PROB, MISSING)
        for column in range(len(labels)):
            entry = marginals[position, column], labels[column] + 1
            clearly = entry[0] * _TIE
            if clearly <= third[0]:
                continue
            if clearly > first[0]:
                first, second, third = entry, first, second
            elif clearly > second[0]:
                second, third = entry, second
            else:
                third = entry
        for rank, (prob, label) in enumerate((first, second, third)):
            if label != MISSING:
                strength = _MOST_STRENGTH * (1 - math.log(prob) / math.log(_LEAST_PROB))
                attributes[position, _BEST + rank] = label
                attributes[position, _BEST_STRENGTH + rank] = int(PARTS * strength)
        sureness = 1
        for level in _SURE:
            sureness += first[0] > level
        attributes[position, _SURENESS] = sureness
        attributes[position, _IN_DOUBT] = sureness <= len(_SURE)
    return attributes
