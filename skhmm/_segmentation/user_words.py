"""Checking word lists, and forcing the user's words."""

import unicodedata
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from skhmm._numba.compile import kernel, signed, unsigned
from skhmm._segmentation.units import CUT, GAP, JOIN, START, STOP, Units
from skhmm._structures.hashing import ABSENT, empty_table
from skhmm._structures.spans import Spans
from skhmm._structures.symbols import spell
from skhmm._structures.trie import ROOT, Trie, build_trie, child
from skhmm._unicode.characters import NARROW, character_table
from skhmm._validation.checks import describe, is_ordered, lengths_of

# Matching may try each entry at each character, so its length bounds the cost.
MAX_WORD_LENGTH = 1000

_LINE_BREAKS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_WORDS = 'words such as ["图书馆"] (skhmm.io.read_words reads a file of them)'


def entries_of(words: Any, name: str, wanted: str = _WORDS) -> list[Any]:
    if (
        not isinstance(words, Collection)
        or isinstance(words, str | bytes)
        or hasattr(type(words), "columns")
    ):
        raise TypeError(f"{name} must be a list or a set of {wanted}, got {describe(words)}.")
    return list(words)


def _check_word(word: Any, index: int, name: str) -> str:
    if not isinstance(word, str):
        raise TypeError(f"Entry {index} of {name} has {describe(word)}, which is not a string.")
    # The first line of a file may begin with a byte-order mark.
    trimmed = unicodedata.normalize("NFC", word.removeprefix("\ufeff").strip())
    if not 0 < len(trimmed) <= MAX_WORD_LENGTH:
        raise ValueError(
            f"Entry {index} of {name} has {describe(word)}; a word must have from 1 to "
            f"{MAX_WORD_LENGTH:,} characters, whitespace around it aside."
        )
    return trimmed


def check_lexicon(words: Any) -> list[str]:
    """Return a lexicon's words. Whitespace always cuts, so it parts an entry into several."""
    entries = enumerate(entries_of(words, "lexicon"))
    return " ".join([_check_word(word, index, "lexicon") for index, word in entries]).split()


def spell_as(words: Sequence[str], column: int) -> Spans:
    """Return words in the spelling that a column of the character table gives."""
    codes, starts, stops = spell([words])
    return Spans(character_table(codes)[codes, column], starts, stops)


class Forced(NamedTuple):
    """What `impose_words` reads."""

    trie: Trie
    # Where each entry starts, and whether a word ends after each character, laid end to end.
    starts: np.ndarray  # int64
    cuts: np.ndarray  # bool


NOTHING_FORCED = Forced(
    Trie(empty_table(0), np.empty(0, np.int32)), np.empty(0, np.int64), np.empty(0, np.bool_)
)


class UserWords:
    """Words that come out whole, or cut as given. Widths do not matter in a match."""

    def __init__(self, words: Any) -> None:
        entries = [
            [_check_word(part, index, "user_words") for part in (e if is_ordered(e) else [e])]
            for index, e in enumerate(entries_of(words, "user_words"))
        ]
        joined = [*map("".join, entries)]
        for index, word in enumerate(joined):
            _check_word(word, index, "user_words")
        lengths = lengths_of(joined)
        cuts = np.zeros(lengths.sum(), np.bool_)
        cuts[np.cumsum(lengths_of([part for parts in entries for part in parts])) - 1] = True
        self.forced = Forced(
            build_trie(spell_as(joined, NARROW)), np.cumsum(lengths) - lengths, cuts
        )
        # A character that no word of an answer can hold.
        used = {*"".join(joined)}
        self.separator = next((c for c in _LINE_BREAKS if c not in used), "")
        if not self.separator:
            raise ValueError("user_words holds all ten kinds of line break; nine is the limit.")


@kernel
def impose_words(characters: np.ndarray, units: Units, forced: Forced) -> None:
    """Set the gaps in and around each match."""
    (children, entries), starts, cuts = forced
    if not len(starts):
        return
    table, end = units.table, 0
    for length in units.lengths:
        begin, end = end, end + length
        first = begin
        while first < end:
            last, entry = first, ABSENT
            if first == begin or table[first - 1, GAP] != JOIN:
                node, start = ROOT, table[first, START]
                for unit in range(first, end):
                    for index in range(start, table[unit, STOP]):
                        code = characters[unsigned(units.codes[unsigned(index)]), NARROW]
                        node = child(children, signed(node), code)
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
