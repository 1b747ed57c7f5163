"""The contextual segmenter's gains for whole words: those of training, and a lexicon's."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from skhmm._hmm.counts import CountTable
from skhmm._hmm.segmenter.counting import lexicon_gains
from skhmm._hmm.segmenter.kneser_ney import MAX_UNITS
from skhmm._hmm.segmenter.recipe import FEW_ENTRIES, ContextualRecipe
from skhmm._segmentation.units import SYMBOL, Units
from skhmm._segmentation.word_lists import Lexicon
from skhmm._structures.hashing import index_keys, look_up

# No count multiplies a unit's gain by more, so that the context still has a say.
_MOST_COUNT_GAIN = 1e5


def count_occurrences(words: Units, trigrams: CountTable) -> np.ndarray:
    """Return how often training may have seen each word's units, however it cut them.

    That is the count of its rarest trigram or, if it is shorter, of all its units.
    """
    columns, counts = trigrams
    ends = np.cumsum(words.lengths)
    owners = np.arange(len(ends)).repeat(words.lengths)
    places = np.arange(len(owners)) - (ends - words.lengths)[owners]
    widths, symbols = np.minimum(words.lengths, 3)[owners], words.table[:, SYMBOL]
    occurrences = np.full(len(ends), np.inf)
    for width in 1, 2, 3:
        if len(at := np.flatnonzero((widths == width) & (places >= width - 1))):
            table, numbers, firsts = index_keys(_keys([symbols[at - n] for n in range(width)]))
            look_up(table, found := _keys(columns[2::-1][:width]))
            totals = np.bincount(found + 1, counts, len(firsts) + 1)[1:]
            np.minimum.at(occurrences, owners[at], totals[numbers])
    return occurrences


def _keys(columns: list[np.ndarray]) -> np.ndarray:
    return reduce(lambda keys, units: keys * MAX_UNITS + units, columns, np.zeros(1, np.int64))


def training_gains(
    words: Units, counts: np.ndarray, trigrams: CountTable, recipe: ContextualRecipe
) -> np.ndarray:
    """A long word gains more, and one whose units were mostly cut otherwise gains less."""
    lengths, factor = np.minimum(words.lengths, recipe.long_word), recipe.reliability
    gains = (recipe.word_gain**3 * recipe.length_gain ** (lengths - 2)) ** np.minimum(counts, 1)
    occurrences = np.maximum(count_occurrences(words, trigrams), counts)
    reliability = (counts + factor.backoff) / (occurrences + factor.backoff)
    return np.maximum(gains * reliability ** (2 * factor.power / words.lengths), 1)


def entry_gains(
    lexicon: Lexicon,
    words: Units,
    log_weights: Callable[[], np.ndarray],
    trigrams: CountTable,
    recipe: ContextualRecipe,
) -> np.ndarray:
    """Return what a lexicon multiplies the gains of its words by.

    With counts, it also adds each word's share of them to the weight that the model gives the
    word alone. That helps most where the list is sure of a word that the model could hardly spell.
    """
    occurrences = count_occurrences(words, trigrams)
    counts, gains = lexicon.counts, lexicon_gains(lexicon, occurrences, recipe)
    if counts is None or not counts.any():
        return gains
    shares = counts / counts.sum() * min(len(counts) / FEW_ENTRIES, 1)
    with np.errstate(divide="ignore"):
        added = np.log(recipe.count_weight * shares) - 2 * np.log1p(occurrences) - log_weights()
    # The gain is spread over the units, and the lattice takes its square root.
    spread = 2 * np.logaddexp(0, added) / words.lengths
    return gains * np.exp(np.minimum(spread, np.log(_MOST_COUNT_GAIN)))
