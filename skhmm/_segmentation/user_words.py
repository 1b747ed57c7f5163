"""Forcing the user's words."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import regex

from skhmm._numba.compile import kernel, signed, unsigned
from skhmm._segmentation.units import CUT, GAP, JOIN, START, STOP, Units
from skhmm._segmentation.word_lists import TAGS_HINT, check_word, entries_of, spell_as
from skhmm._structures.hashing import ABSENT, empty_table
from skhmm._structures.trie import ROOT, Trie, build_trie, child
from skhmm._unicode.characters import NARROW
from skhmm._validation.checks import describe, is_ordered, lengths_of

_LINE_BREAKS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
# A dictionary's word and tag, as in ("微信", "nz"), which nobody means as a split.
_WORD_AND_TAG = regex.compile(r".*\p{Lo}.* (?:[a-z]{1,4}|NOUN|PROPN|VERB|ADJ|ADV|N[NR])")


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
        given = entries_of(words, "user_words")
        if isinstance(words, Mapping) and any(isinstance(tag, str) for tag in words.values()):
            raise TypeError(f"user_words takes words, not a mapping to their tags. {TAGS_HINT}")
        entries = [
            [check_word(part, index, "user_words") for part in (e if is_ordered(e) else [e])]
            for index, e in enumerate(given)
        ]
        joined = [*map("".join, entries)]
        for index, word in enumerate(joined):
            check_word(word, index, "user_words")
        for index, parts in enumerate(entries):
            is_pair = isinstance(given[index], tuple) and len(parts) == 2
            if is_pair and _WORD_AND_TAG.fullmatch(" ".join(parts)):
                raise ValueError(
                    f"Entry {index} of user_words, {describe(given[index])}, looks like a word and "
                    f"its tag. {TAGS_HINT} To force that split, give it as a list."
                )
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
