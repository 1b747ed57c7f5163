"""A segmenter's training data, as units and their states."""

from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from skhmm._segmentation.units import (
    CUT,
    GAP,
    START,
    STATE_OF_CUTS,
    STOP,
    Units,
    as_given,
    plain_alphabet,
)
from skhmm._validation.checks import check_texts, check_weights, pack_rows
from skhmm._validation.gold import read_words
from skhmm._validation.symbols import normalised
from skhmm._validation.words import check_spelling, decomposed, word_lengths

# Offsets into a batch of texts are 32-bit.
_MAX_CHARACTERS = 2_000_000_000


class SegmentedTexts(NamedTuple):
    units: Units
    labels: np.ndarray  # (units,): places in STATES, with a cut at every space
    cuts: np.ndarray  # bool (units,): whether a word ends here
    lengths: np.ndarray
    weights: np.ndarray


def read_segmented(X: Any, y: Any, sample_weight: Any) -> SegmentedTexts:
    """Check a segmenter's training data. A gold cut inside a grapheme cluster is passed over."""
    texts, words = check_texts(X), read_words(pack_rows(y, "y", nulls=True))
    if not check_spelling(texts, words, ("X", "y")):
        texts, words = normalised(texts, "NFD"), decomposed(words)
    weights = check_weights(sample_weight, len(texts))
    if sum(map(len, texts)) > _MAX_CHARACTERS:
        raise ValueError(
            f"X has more than {_MAX_CHARACTERS:,} characters; give it to partial_fit in batches."
        )
    wanted = (weights > 0).tolist()
    texts = list(compress(texts, wanted))
    composed = plain_alphabet().read(texts)
    units = as_given(composed, texts)
    # Both sides spell the same characters, so a count of those places a cut on either.
    word_ends = np.cumsum(word_lengths(words if all(wanted) else list(compress(words, wanted))))
    is_word_end = np.zeros(len(units.codes) + 1, bool)
    is_word_end[word_ends] = True
    unit_ends = np.cumsum(units.table[:, STOP] - units.table[:, START])
    cuts, kept = is_word_end[unit_ends], units.lengths > 0
    labels = states_of(cuts | (units.table[:, GAP] == CUT))
    return SegmentedTexts(composed, labels, cuts, units.lengths[kept], weights[weights > 0][kept])


def states_of(cuts: np.ndarray) -> np.ndarray:
    """Return the state of each unit, given whether a word ends after it."""
    return STATE_OF_CUTS[np.roll(cuts, 1) + np.uint8(2) * cuts]
