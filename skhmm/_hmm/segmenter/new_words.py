"""Finding the words of raw text that a segmenter has not seen.

One occurrence of a new word may be too doubtful to come out whole. Pooled, its occurrences are not.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from skhmm._decoding import tasks
from skhmm._decoding.decoders import Chunk, SegmentDecoder
from skhmm._decoding.parallel import run
from skhmm._hmm.state import HMMState
from skhmm._segmentation.stretches import word_probs
from skhmm._segmentation.units import CUT, GAP, START, STOP, Units, folded_spans, is_unspaced
from skhmm._segmentation.word_lists import Lexicon, spell_as, weigh_words
from skhmm._structures.hashing import number_rows
from skhmm._structures.spans import index_spans
from skhmm._structures.symbols import to_strings
from skhmm._unicode.characters import FOLDED
from skhmm._validation.checks import lengths_of
from skhmm._validation.symbols import normalised

_LONGEST = 6  # units
# What each occurrence after the second adds to the odds of a string whose parts are never apart.
_REPEAT_ODDS = 1.5
# A long word competes with the found words inside it, so each unit multiplies its count.
_LENGTH_WEIGHT = 5.0
# Words are sought in a sample of about this many characters, which bounds the memory.
_SAMPLE = 5_000_000


def cut_with_new_words(
    state: HMMState, decoder: SegmentDecoder, texts: Chunk, n_jobs: int | None
) -> list[Any]:
    """Return the best paths, with the words that are found in these texts made likelier."""
    step = int(lengths_of(texts.items).sum()) // _SAMPLE + 1
    sample = Chunk([text for text in texts.items if text][::step])
    units, _ = decoder.read(sample)
    if is_unspaced(units).any():
        rows = run(tasks.marginals, _UnitDecoder(*decoder.parts), sample, n_jobs)
        found = _find_words(state, units, np.concatenate(rows))
        lexicon = state.weighted_lexicon(found)
        lexicon = lexicon if decoder.lexicon is None else lexicon.merged(decoder.lexicon)
        decoder = SegmentDecoder(decoder.model, decoder.user_words, lexicon, decoder.patterns)
    return run(tasks.best, decoder, texts, n_jobs)


class _UnitDecoder(SegmentDecoder):
    """Gives probabilities by unit, not by character."""

    def probabilities(self, chunk: Chunk, read: Any, marginals: np.ndarray) -> list[Any]:
        return np.split(marginals.astype(np.float32), np.cumsum(read.lengths)[:-1])


def _find_words(state: HMMState, units: Units, marginals: np.ndarray) -> Lexicon:
    """Return the strings that are likelier words than not, with counts.

    A string's odds are those of its mean probability, raised if it recurs and its parts keep
    together: its cohesion is its count over the geometric mean of theirs, at the worst cut.
    """
    letters = index_spans(folded_spans(units, slice(None), slice(None)))[1]
    is_letter = is_unspaced(units)
    table = units.table
    is_open = (table[:-1, GAP] != CUT) & (table[:-1, STOP] == table[1:, START]) & is_letter[1:]
    numbers, fits = letters, is_letter
    counts = {1: np.bincount(letters)[letters]}  # by size: those of the string at each unit
    words: list[str] = []
    expected = []
    for size, probs in [*enumerate(word_probs(marginals, _LONGEST), 1)][1:]:
        fits = fits[:-1] & is_open[size - 2 :]
        numbers, firsts = number_rows(np.where(fits, numbers[:-1], -1), letters[size - 1 :])
        n = np.bincount(numbers)
        counts[size] = n[numbers]
        parts = [counts[cut][firsts] * counts[size - cut][firsts + cut] for cut in range(1, size)]
        cohesion = n / np.sqrt(np.max(parts, axis=0))
        mean = np.minimum(np.bincount(numbers, probs) / n, 1)
        weight = mean * (1 + _REPEAT_ODDS * np.maximum(n - 2, 0) * cohesion)
        chances = weight / (weight + 1 - mean)
        kept = np.flatnonzero(fits[firsts] & (n > 1) & (chances > 0.5))
        spelt = folded_spans(units, firsts[kept], firsts[kept] + size - 1)
        is_new = state.model.words.gains_of(spelt) == 0
        words += [word for word, new in zip(to_strings(spelt), is_new, strict=True) if new]
        expected.append((n * chances)[kept[is_new]] * _LENGTH_WEIGHT**size)
    # Nobody vouches for these words, so nearly all their gain comes from their counts.
    return weigh_words(words, np.concatenate(expected))._replace(mass=len(words))


def new_words(start: HMMState, answers: Sequence[Sequence[str]]) -> dict[str, int]:
    """Count the recurring words of unspaced scripts that `start` has not seen, commonest first."""
    counts = Counter(normalised([*chain.from_iterable(answers)]))
    words = [word for word, count in counts.most_common() if count > 1]
    units = start.model.alphabet.read(words)
    owners = np.arange(len(words)).repeat(units.lengths)
    is_new = np.bincount(owners, is_unspaced(units), len(words)) > 1
    is_new &= start.model.words.gains_of(spell_as(words, FOLDED)) == 0
    return {word: counts[word] for word, new in zip(words, is_new, strict=True) if new}
