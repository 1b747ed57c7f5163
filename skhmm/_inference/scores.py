"""From scores or probabilities to a lattice's weights, of which the faint ones are logarithms."""

import math

import numpy as np

from skhmm._inference.lattice import LEAST_WEIGHT
from skhmm._numba.compile import kernel

_LEAST_SCORE = math.log(LEAST_WEIGHT)
# Finite scores stop here, so that their sum along a path is finite too.
_LOWEST = -1e300


def as_weights(probabilities: np.ndarray) -> np.ndarray:
    faint = (probabilities > 0) & (probabilities < LEAST_WEIGHT)
    return np.log(probabilities, out=probabilities.astype(np.float64), where=faint)


def to_weights(scores: np.ndarray) -> np.ndarray:
    """Exponentiate each row in place, on a scale of its own. Minus infinity becomes zero."""
    plain = (scores >= _LEAST_SCORE) | (scores == -np.inf) if lower_rows(scores) else True
    return np.exp(scores, out=scores, where=plain)  # NumPy's is vectorised, and numba's is not.


@kernel
def lower_rows(scores: np.ndarray) -> bool:
    """Subtract each row's maximum. Returns whether a score is now that of a faint weight."""
    faint = False
    for row in range(len(scores)):
        top = -np.inf
        for column in range(scores.shape[1]):
            top = max(top, scores[row, column])
        for column in range(scores.shape[1]):
            if scores[row, column] > -np.inf:
                scores[row, column] = score = max(scores[row, column] - top, _LOWEST)
                faint |= score < _LEAST_SCORE
    return faint
