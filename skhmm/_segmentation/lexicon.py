"""Finding the words that a segmenter favours, wherever they are in a text."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from skhmm._numba.compile import inlined, kernel, signed, unsigned
from skhmm._numba.hints import choose, no_unroll
from skhmm._numba.vectors import N_LANES, load, maximum, splat, store
from skhmm._segmentation.units import CUT, GAP, JOIN, START, STOP, Units
from skhmm._structures.hashing import ABSENT, find_all, pair_key
from skhmm._structures.spans import Spans, find_spans, index_spans, join_spans
from skhmm._structures.trie import ROOT, build_trie, child
from skhmm._unicode.characters import FOLDED, character_table

# An entry of the trie's table is a node, a bit for having children, and a float32 gain on top.
_NODE_MASK, _GOES_ON, _GAIN_SHIFT = 2**31 - 1, 31, 32


def _agreeing_patterns() -> np.ndarray:
    """Mark the patterns that agree with a word, by the unit's place in it and whether it is last.

    A pattern is four gaps in a row, as bits that are set for a cut. The highest follows the unit.
    """
    patterns = np.arange(16)
    rows = [
        patterns & (15 & 15 << max(2 - place, 0)) == (4 >> place | 8 * is_last)
        for place in range(4)
        for is_last in range(2)
    ]
    return np.array(rows, np.float32)


_AGREEING = _agreeing_patterns()


class WordTable(NamedTuple):
    children: np.ndarray  # a trie's table
    alone: np.ndarray  # float32: the gain by node, for words of one unit; or empty


class WeightedLexicon:
    """Folded words, each with a gain: a factor on each of its units. Of equal ones the last counts.

    Words of one unit cost a pass of their own, so they count only with `has_singles`.
    """

    def __init__(self, words: Spans, gains: np.ndarray, has_singles: bool = False) -> None:
        table, entries = build_trie(words)
        rows = np.flatnonzero(table[:, 0] != ABSENT)
        keys, nodes = table.take(rows, axis=0).T
        goes_on = np.zeros(len(entries), np.int64)
        goes_on[(keys >> 31) - 1] = 1 << _GOES_ON
        by_node = np.append(gains, 0).astype(np.float32)[entries]
        marks = goes_on | by_node.view(np.int32).astype(np.int64) << _GAIN_SHIFT
        table[rows, 1] = nodes | marks[nodes]
        self.table = WordTable(table, by_node if has_singles else np.empty(0, np.float32))
        # Backwards, since an index finds the first of equal strings.
        self._words = Spans(words.codes, words.starts[::-1].copy(), words.stops[::-1].copy())
        self._gains = np.append(gains[::-1], 0)

    @cached_property
    def _index(self) -> np.ndarray:
        return index_spans(self._words)[0]

    def gains_of(self, words: Spans) -> np.ndarray:
        """Return the gain of each folded word, or 0 if it is not here."""
        return self._gains[find_spans(self._index, self._words, words)]

    def plus(self, words: Spans, gains: np.ndarray) -> "WeightedLexicon":
        """Return this lexicon with further words, or with greater gains for some of its own."""
        own, new = self.gains_of(self._words), np.maximum(gains, self.gains_of(words))
        return WeightedLexicon(join_spans(self._words, words), np.append(own, new), True)

    def merged(self, other: "WeightedLexicon") -> "WeightedLexicon":
        return self.plus(other._words, other.gains_of(other._words))

    def gains(self, units: Units) -> np.ndarray:
        """Return the greatest gain of each pattern, in a row for each unit and each text's end."""
        # NumPy asks for huge pages, which a very long text fills much sooner than a kernel's.
        gains = np.empty((len(units.table) + len(units.lengths), N_LANES), np.float32)
        match_gains(character_table(units.codes), units, self.table, gains)
        return gains


class _Matches(NamedTuple):
    """The matches that are under way, which all have as many units."""

    keys: np.ndarray  # int64: the step in the trie that each tries next, and then its outcome
    lasts: np.ndarray  # int32: the unit that the step reads
    words: np.ndarray  # int64: those that are whole, as a gain above the row of their last unit
    letters: np.ndarray  # int32 (units + 1,): the first character of each unit, folded
    rows: np.ndarray  # int32 (units,): each unit's row among the gains


@kernel
def match_gains(characters: np.ndarray, units: Units, words: WordTable, gains: np.ndarray) -> None:
    """Grow all matches a unit at a time. Unlike matching word by word, that hardly branches."""
    wide = np.empty((2, len(units.table) + 1), np.int64)
    _match(characters, units, words.children, wide, np.empty((3, wide.shape[1]), np.int32), gains)
    if len(words.alone):
        _match_singles(characters, units, words, gains)


@inlined
def _match_singles(
    characters: np.ndarray, units: Units, words: WordTable, gains: np.ndarray
) -> None:
    unit, rule = 0, CUT
    for text in range(len(units.lengths)):
        for _ in range(units.lengths[text]):
            row, start = unsigned(unit), signed(units.table[unsigned(unit), START])
            entry = _finish_unit(characters, units, words.children, signed(ROOT), start, row)
            if entry != ABSENT and rule != JOIN and units.table[row, GAP] != JOIN:
                gain = splat(words.alone[unsigned(entry & _NODE_MASK)]) * load(_AGREEING, 1)
                store(gains, unit + text, maximum(load(gains, unit + text), gain))
            rule, unit = units.table[row, GAP], unit + 1


@inlined
def _match(
    characters: np.ndarray,
    units: Units,
    table: np.ndarray,
    wide: np.ndarray,
    narrow: np.ndarray,
    gains: np.ndarray,
) -> None:
    matches = _Matches(wide[0], narrow[0], wide[1], narrow[1], narrow[2])
    for row in range(len(gains)):
        store(gains, row, splat(np.float32(1)))
    count, size = _begin(characters, units, table, matches), 2
    while count:
        find_all(table, matches.keys[:count])
        count, n_words = _grow(characters, units, table, matches, count)
        for word in matches.words[:n_words]:
            gain = splat(np.int32(word >> _GAIN_SHIFT).view(np.float32))
            for place in range(size):
                no_unroll()
                row = (word & _NODE_MASK) + 1 - size + place
                agreeing = load(_AGREEING, 2 * min(place, 3) + (place == size - 1))
                store(gains, row, maximum(load(gains, row), gain * agreeing))
        size += 1


@inlined
def _finish_unit(
    characters: np.ndarray, units: Units, table: np.ndarray, entry: int, start: int, unit: int
) -> int:
    """Follow the trie from `entry` along the text, from `start` to the end of `unit`."""
    for index in range(start, units.table[unit, STOP]):
        code = characters[unsigned(units.codes[unsigned(index)]), FOLDED]
        entry = child(table, entry & _NODE_MASK, code)
    return entry


@inlined
def _begin(characters: np.ndarray, units: Units, table: np.ndarray, matches: _Matches) -> int:
    """Start a match at each unit that may begin a word of several, and count them."""
    count, unit, rule, entry = 0, 0, CUT, signed(ABSENT)
    for text in range(len(units.lengths)):
        for _ in range(units.lengths[text]):
            row, start = unsigned(unit), signed(units.table[unsigned(unit), START])
            letter = characters[unsigned(units.codes[unsigned(start)]), FOLDED]
            matches.letters[row], matches.rows[row] = letter, unit + text
            # Writing at every step spares a branch that cannot be predicted.
            matches.keys[unsigned(count)] = pair_key(entry & _NODE_MASK, letter)
            matches.lasts[unsigned(count)] = unit
            count += (entry != ABSENT) & (rule != CUT)
            entry = signed(letter)
            if (letter >= ROOT) | (units.table[row, STOP] > start + 1):
                entry = _finish_unit(characters, units, table, signed(ROOT), start, row)
            entry = choose(rule == JOIN, ABSENT, entry)
            rule, unit = units.table[row, GAP], unit + 1
    return count


@inlined
def _grow(
    characters: np.ndarray, units: Units, table: np.ndarray, matches: _Matches, count: int
) -> tuple[int, int]:
    """Keep the matches that may go on, and list those that are words. Returns how many of each."""
    keys, lasts, words, letters, rows = matches
    n_kept, n_words = 0, 0
    for match in range(count):
        entry, last = keys[match], unsigned(lasts[match])
        start, rule = signed(units.table[last, START]), units.table[last, GAP]
        if units.table[last, STOP] > start + 1:
            entry = _finish_unit(characters, units, table, entry, start + 1, last)
        entry, following = max(entry, 0), last + unsigned(1)
        words[unsigned(n_words)] = entry >> _GAIN_SHIFT << _GAIN_SHIFT | rows[last]
        n_words += (entry >> _GAIN_SHIFT > 0) & (rule != JOIN)
        keys[unsigned(n_kept)] = pair_key(entry & _NODE_MASK, letters[following])
        lasts[unsigned(n_kept)] = following
        n_kept += (entry >> _GOES_ON & 1) & (rule != CUT)
    return n_kept, n_words
