"""Stretches of units that may be words, whether or not the best path has them."""

from collections.abc import Iterator, Sequence

import numpy as np

from skhmm._segmentation.answers import word_units
from skhmm._segmentation.lexicon import WeightedLexicon
from skhmm._segmentation.units import (
    BEGIN,
    CUT,
    END,
    GAP,
    JOIN,
    MIDDLE,
    SINGLE,
    Units,
    folded_spans,
    is_unspaced,
)

# For an index: the most units in a further word, and the least probability of an unknown one.
_LONGEST, _PLAUSIBLE = 8, 0.15


def word_probs(marginals: np.ndarray, longest: int) -> Iterator[np.ndarray]:
    """For each size from 1 up, yield the probability that such a word begins at each unit.

    Beyond one unit it is approximate: each gap is taken to depend only on the one before it.
    """
    yield marginals[:, SINGLE]
    joined = np.maximum(marginals[:, END] + marginals[:, MIDDLE], 1e-30)
    ends, goes_on, begun = (
        marginals[:, END] / joined,
        marginals[:, MIDDLE] / joined,
        marginals[:, BEGIN],
    )
    for last in range(1, longest):
        yield begun[:-1] * ends[last:]
        begun = begun[:-1] * goes_on[last:]


def overlapping_words(
    units: Units, path: np.ndarray, marginals: np.ndarray, lexicons: Sequence[WeightedLexicon]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and last units of the path's words and of the other plausible ones, sorted.

    A listed word needs no probability if it is inside a word of the path, or made of whole ones.
    """
    found = [word_units(units, path)]
    gaps, unspaced = units.table[:, GAP], is_unspaced(units)
    ends_word = np.zeros(len(gaps), bool)
    ends_word[found[0][1]] = True
    # Inside a run of a spaced script, a word's letters are there by chance.
    may_end = ends_word | ((gaps != JOIN) & (unspaced | np.roll(unspaced, -1)))
    cuts, forced = np.append(0, np.cumsum(ends_word)), np.append(0, np.cumsum(gaps == CUT))
    for size, probs in enumerate(word_probs(marginals, _LONGEST), 1):
        firsts = np.flatnonzero(np.roll(may_end, 1)[: len(probs)] & may_end[size - 1 :])
        lasts = firsts + size - 1
        fits = (cuts[firsts] == cuts[lasts]) | (ends_word[firsts - 1] & ends_word[lasts])
        asked = np.flatnonzero(fits & (forced[firsts] == forced[lasts]) & (size > 1))
        is_word, spelt = (
            probs[firsts] >= _PLAUSIBLE,
            folded_spans(units, firsts[asked], lasts[asked]),
        )
        for lexicon in lexicons:
            is_word[asked] |= lexicon.gains_of(spelt) > 0
        found.append((firsts[is_word], lasts[is_word]))
    firsts, lasts = map(np.concatenate, zip(*found, strict=True))
    return np.divmod(np.unique(firsts * len(gaps) + lasts), max(len(gaps), 1))
