"""Finding listed words in text, to force them or to favour them."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from skhmm._compile import inlined, kernel, signed, unsigned
from skhmm._lanes import N_LANES, load, maximum, prefetch, repeat, store
from skhmm._text.characters import FOLDED, NARROW, character_table
from skhmm._text.checks import describe, is_ordered
from skhmm._text.hashing import ABSENT, AHEAD, expect, pair_key
from skhmm._text.spans import Spans
from skhmm._text.symbols import lengths_of, spell
from skhmm._text.trie import ROOT, build_trie, child
from skhmm._text.units import CUT, GAP, JOIN, START, STOP, Units

# Matching may try each entry at each character, so its length bounds the cost.
MAX_WORD_LENGTH = 1000

_LINE_BREAKS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"


def _entries(words: Any, name: str) -> list[Any]:
    if (
        not isinstance(words, Collection)
        or isinstance(words, str | bytes)
        or hasattr(type(words), "columns")
    ):
        raise TypeError(
            f'{name} must be a list or a set of words such as ["图书馆"], got {describe(words)}. '
            f"skhmm.io.read_words reads a file of them."
        )
    return list(words)


def _check_word(word: Any, index: int, name: str) -> str:
    if not isinstance(word, str):
        raise TypeError(f"Entry {index} of {name} has {describe(word)}, which is not a string.")
    # The first line of a file may begin with a byte-order mark.
    trimmed = word.removeprefix("\ufeff").strip()
    if not 0 < len(trimmed) <= MAX_WORD_LENGTH:
        raise ValueError(
            f"Entry {index} of {name} has {describe(word)}; a word must have from 1 to "
            f"{MAX_WORD_LENGTH:,} characters, whitespace around it aside."
        )
    return trimmed


def check_lexicon(words: Any) -> list[str]:
    """Return a lexicon's words. Whitespace always cuts, so it parts an entry into several."""
    entries = enumerate(_entries(words, "lexicon"))
    return " ".join([_check_word(word, index, "lexicon") for index, word in entries]).split()


def spell_as(words: Sequence[str], column: int) -> Spans:
    """Return words in the spelling that a column of the character table gives."""
    codes, starts, stops = spell([words])
    return Spans(character_table(codes)[codes, column], starts, stops)


@inlined
def _read_unit(
    characters: np.ndarray,
    column: int,
    units: Units,
    children: np.ndarray,
    node: int,
    start: int,
    unit: int,
) -> int:
    """Follow the trie from `node` along the text from `start` to the end of `unit`."""
    for index in range(start, units.table[unsigned(unit), STOP]):
        code = characters[unsigned(units.codes[unsigned(index)]), column]
        node = child(children, node, code)
    return node


class UserWords:
    """Words that come out whole, or cut as given. Widths do not matter in a match."""

    def __init__(self, words: Any) -> None:
        entries = [
            [_check_word(part, index, "user_words") for part in (e if is_ordered(e) else [e])]
            for index, e in enumerate(_entries(words, "user_words"))
        ]
        joined = [_check_word("".join(parts), i, "user_words") for i, parts in enumerate(entries)]
        self._children, self._entries = build_trie(spell_as(joined, NARROW))
        # Whether a word ends after each character of the entries, laid end to end.
        lengths = lengths_of(joined)
        self._starts = np.cumsum(lengths) - lengths
        self._cuts = np.zeros(lengths.sum(), np.bool_)
        self._cuts[np.cumsum(lengths_of([part for parts in entries for part in parts])) - 1] = True
        # A character that no word of an answer can hold.
        used = {*"".join(joined)}
        self.separator = next((c for c in _LINE_BREAKS if c not in used), "")
        if not self.separator:
            raise ValueError("user_words holds all ten kinds of line break; nine is the limit.")

    def impose(self, units: Units) -> None:
        """Set the gaps in and around each match."""
        characters = character_table(units.codes)
        _impose(characters, units, self._children, self._entries, self._starts, self._cuts)


@kernel
def _impose(
    characters: np.ndarray,
    units: Units,
    children: np.ndarray,
    entries: np.ndarray,
    starts: np.ndarray,
    cuts: np.ndarray,
) -> None:
    table, end = units.table, 0
    for length in units.lengths:
        begin, end = end, end + length
        first = begin
        while first < end:
            last, entry = first, ABSENT
            if first == begin or table[first - 1, GAP] != JOIN:
                node, start = ROOT, table[first, START]
                for unit in range(first, end):
                    node = _read_unit(characters, NARROW, units, children, node, start, unit)
                    if node == ABSENT:
                        break
                    if entries[node] != ABSENT and table[unit, GAP] != JOIN:
                        last, entry = unit, entries[node]
                    start = table[unit, STOP]
            if entry != ABSENT:
                if first > begin:
                    table[first - 1, GAP] = CUT
                for unit in range(first, last + 1):
                    offset = table[unit, STOP] - 1 - table[first, START]
                    table[unit, GAP] = CUT if cuts[starts[entry] + offset] else JOIN
            first = last + 1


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


class Favoured:
    """Words of two or more units, each with a gain: a factor on each of its units."""

    def __init__(self, words: Sequence[str], gains: np.ndarray) -> None:
        self._children, entries = build_trie(spell_as(words, FOLDED))
        self._gains = np.append(gains, 0).astype(np.float32)[entries]

    def gains(self, units: Units) -> np.ndarray:
        """Return the greatest gain of each pattern, in a row for each unit and each text's end."""
        return _gains(character_table(units.codes), units, self._children, self._gains)


# The columns of a match that is under way: its first unit, that unit's row, and its trie node.
_FIRST, _ROW, _NODE = range(3)


@kernel
def _gains(
    characters: np.ndarray, units: Units, children: np.ndarray, word_gains: np.ndarray
) -> np.ndarray:
    """Grow all matches a unit at a time. Unlike matching word by word, that hardly branches."""
    gains = np.empty((len(units.table) + len(units.lengths), N_LANES), np.float32)
    for row in range(len(gains)):
        store(gains, row, repeat(1))
    matches = np.empty((len(units.table) + 1, 3), np.int32)
    found = np.empty((len(matches), 3), np.int32)
    n_matches, unit, rule = signed(0), signed(0), CUT
    for text in range(len(units.lengths)):
        for _ in range(units.lengths[text]):
            _set_match(matches, n_matches, unit, unit + text, ROOT)
            n_matches += rule != JOIN
            rule, unit = units.table[unsigned(unit), GAP], unit + 1
    size = signed(0)
    while n_matches:
        n_matches, n_found = _grow(
            characters, units, children, word_gains, matches[:n_matches], size, found
        )
        size += 1
        for word in range(n_found * (size > 1)):
            gain = repeat(word_gains[unsigned(found[word, _NODE])])
            for place in range(size):
                row, agreeing = found[word, _ROW] + place, 2 * min(place, 3) + (place == size - 1)
                store(gains, row, maximum(load(gains, row), gain * load(_AGREEING, agreeing)))
    return gains


@inlined
def _set_match(matches: np.ndarray, index: int, first: int, row: int, node: int) -> None:
    at = unsigned(index)
    matches[at, _FIRST], matches[at, _ROW], matches[at, _NODE] = first, row, node


@inlined
def _grow(
    characters: np.ndarray,
    units: Units,
    children: np.ndarray,
    word_gains: np.ndarray,
    matches: np.ndarray,
    size: int,
    found: np.ndarray,
) -> tuple[int, int]:
    """Add a unit to matches of this size. Keeps those that may go on, and lists whole words."""
    table = units.table
    for match in range(len(matches)):
        if size:
            ahead = matches[unsigned(min(match + AHEAD, len(matches) - 1))]
            code = units.codes[unsigned(table[unsigned(ahead[_FIRST] + size), START])]
            expect(children, pair_key(ahead[_NODE], characters[unsigned(code), FOLDED]))
        last, node = unsigned(matches[match, _FIRST] + size), matches[match, _NODE]
        node = _read_unit(characters, FOLDED, units, children, node, table[last, START], last)
        matches[match, _NODE] = node
        prefetch(word_gains, node)
    n_matches, n_found = signed(0), signed(0)
    for match in range(len(matches)):
        first, row, node = matches[match]
        _set_match(matches, n_matches, first, row, node)
        _set_match(found, n_found, first, row, node)
        n_matches += (node != ABSENT) & (table[unsigned(first + size), GAP] != CUT)
        n_found += (word_gains[node] > 0) & (table[unsigned(first + size), GAP] != JOIN)
    return n_matches, n_found
