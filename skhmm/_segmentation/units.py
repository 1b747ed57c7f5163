"""A segmenter's view of text: units that are never cut, and a rule for the gap after each.

A unit is a grapheme cluster. Whitespace is no unit: it leaves a gap that must be cut, unless the
model has learnt words with spaces.
"""

from collections.abc import Sequence
from copy import copy
from functools import cache
from typing import NamedTuple

import numpy as np

from skhmm._numba.compile import inlined, kernel, signed, unsigned
from skhmm._structures.hashing import ABSENT
from skhmm._structures.spans import Spans
from skhmm._structures.symbols import spell, to_codes, to_strings
from skhmm._structures.trie import ROOT, Trie, build_trie, child
from skhmm._unicode.characters import (
    BREAK,
    CATEGORY,
    CONTROL,
    DIGIT,
    DIGITS,
    FLAG_LETTER,
    FOLDED,
    LATIN,
    N_CATEGORIES,
    N_SCRIPTS,
    N_SPACED,
    NARROW,
    NO_SCRIPT,
    PICTOGRAPH,
    SCRIPT,
    SPACE,
    character_table,
    continues_cluster,
    is_composed,
)
from skhmm._validation.checks import lengths_of
from skhmm._validation.symbols import normalised

# The columns of `Units.table`.
SYMBOL, START, STOP, GAP = range(4)
# The rules for a gap.
FREE, CUT, JOIN = range(3)

# Sorted, as scikit-learn's metrics expect of `classes_`. The odd ones end a word.
STATES = ("B", "E", "M", "S")
BEGIN, END, MIDDLE, SINGLE = range(4)
# By whether there is a cut before the unit (1) and after it (2).
STATE_OF_CUTS = np.array([MIDDLE, BEGIN, END, SINGLE], np.int32)

# A character's kind is ``script * N_CATEGORIES + category``.
N_KINDS = N_SCRIPTS * N_CATEGORIES
_COMMA, _POINT, _WIDE_COMMA, _ZERO, _NINE = map(ord, ",.，09")


class Units(NamedTuple):
    """A batch of texts, in units."""

    codes: np.ndarray  # int32 (characters,): all the texts, end to end
    sizes: np.ndarray  # int64 (texts,): in characters
    lengths: np.ndarray  # int64 (texts,): in units
    table: np.ndarray  # int32 (units, 4)
    normalised: bool  # Whether these are not the characters that were given, but their NFC.


class Rules(NamedTuple):
    """An alphabet, for kernels."""

    symbols: Trie
    n_symbols: int
    whole: int  # a bit for each script
    latin: int
    most_spaces: int = 0  # in a row, inside a word


class Alphabet:
    """Reads texts into units, and numbers those by their place in `symbols`.

    A unit that is not there gets ``len(symbols)`` plus its kind and, if it is an emoji, is a word
    alone. Runs of the scripts in `whole` are joined. With `latin`, Latin letters get that number.
    """

    def __init__(
        self, symbols: Sequence[str] = (), whole: Sequence[int] = (), latin: int = ABSENT
    ) -> None:
        bits = sum(1 << script for script in whole)
        self.rules = Rules(build_trie(spell([symbols])), len(symbols), bits, latin)
        self.is_spaced = False  # Whether the training text had spaces between its words.

    def for_spaced_text(self, joins: bool) -> "Alphabet":
        """Return this alphabet for a spaced model, which may join one or two spaces, or not."""
        other = copy(self)
        other.is_spaced = True
        other.rules = self.rules._replace(most_spaces=2 * joins)
        return other

    def read(self, texts: Sequence[str]) -> Units:
        """Return the units of the texts in NFC. They match those of `read_as_given` one to one."""
        codes = to_codes("".join(texts))
        given = self._read(codes, lengths_of(texts), False)
        if is_composed(codes):
            return given
        composed = normalised(texts)
        units = self._read(to_codes("".join(composed)), lengths_of(composed), True)
        # Unicode keeps clusters the same in every form, but for a few odd sequences of signs.
        if (odd := np.flatnonzero(units.lengths != given.lengths)).size:
            for index in odd.tolist():
                composed[index] = texts[index]
            units = self._read(to_codes("".join(composed)), lengths_of(composed), True)
        return units

    def read_as_given(self, texts: Sequence[str]) -> Units:
        return self._read(to_codes("".join(texts)), lengths_of(texts), False)

    def _read(self, codes: np.ndarray, sizes: np.ndarray, normalised: bool) -> Units:
        found = read_units(character_table(codes), codes, sizes, self.rules)
        return Units(codes, sizes, *found, normalised)


@cache
def plain_alphabet() -> Alphabet:
    """Return the alphabet that knows no symbols, and joins nothing."""
    return Alphabet()


def as_given(units: Units, texts: Sequence[str]) -> Units:
    """Return the same units and gaps, in the characters of the texts that they were read from."""
    if not units.normalised:
        return units
    given = plain_alphabet().read_as_given(texts)
    given.table[:, GAP] = units.table[:, GAP]
    return given


def decomposed_units(units: Units) -> Units:
    """Return the same units in NFD, with no whitespace between them."""
    spelt = normalised(to_strings(Spans(units.codes, *units.table[:, [START, STOP]].T)), "NFD")
    table, sizes = units.table.copy(), lengths_of(spelt)
    table[:, START], table[:, STOP] = np.cumsum(sizes) - sizes, np.cumsum(sizes)
    return units._replace(codes=to_codes("".join(spelt)), table=table)


@kernel
def read_units(
    characters: np.ndarray, codes: np.ndarray, sizes: np.ndarray, rules: Rules
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `lengths` and the `table` of some texts' units."""
    (children, symbols), n_symbols, whole, latin, most_spaces = rules
    lengths = np.empty(len(sizes), np.int64)
    table = np.empty((len(codes), 4), np.int32)
    n_units, stop = 0, signed(0)
    for text in range(len(sizes)):
        first, start = n_units, stop
        stop = start + sizes[text]
        before, context, script, node, unseen = CONTROL, 0, NO_SCRIPT, 0, 0
        for index in range(start, stop):
            code = unsigned(codes[unsigned(index)])
            if characters[code, CATEGORY] == SPACE:
                before, context, script = CONTROL, 0, NO_SCRIPT
                if n_units > first and (
                    index >= table[n_units - 1, STOP] + most_spaces
                    or characters[code, BREAK] == CONTROL
                ):
                    table[n_units - 1, GAP] = CUT
                continue
            after = characters[code, BREAK]
            joined, context = continues_cluster(signed(before), after, signed(context))
            before = after
            if not joined:
                previous, script = script, characters[code, SCRIPT]
                if whole >> script & 1:
                    if script == previous:
                        table[n_units - 1, GAP] = JOIN
                    elif script == DIGITS and _goes_on_number(
                        characters, codes, start, index, stop
                    ):
                        table[n_units - 1, GAP] = JOIN
                        table[max(n_units - 2, first), GAP] = JOIN
                    elif script == DIGITS and _parts_numbers(codes, start, index):
                        table[n_units - 1, GAP] = table[max(n_units - 2, first), GAP] = CUT
                table[unsigned(n_units), START], table[unsigned(n_units), GAP] = index, FREE
                n_units += 1
                node, unseen = ROOT, n_symbols + script * N_CATEGORIES + characters[code, CATEGORY]
            node = child(children, node, characters[code, FOLDED])
            unit = unsigned(n_units - 1)
            symbol = latin if script == LATIN and latin != ABSENT else symbols[node]
            table[unit, SYMBOL] = unseen if symbol == ABSENT else symbol
            table[unit, STOP] = index + 1
        if n_units > first:
            table[n_units - 1, GAP] = CUT
        lengths[text] = n_units - first
    # Training data is read with no symbols, and keeps its own cuts.
    for unit in range(n_units if n_symbols else 0):
        if table[unit, SYMBOL] >= n_symbols:
            kind = characters[codes[table[unit, START]], BREAK]
            if kind == PICTOGRAPH or kind == FLAG_LETTER:
                table[max(unit - 1, 0), GAP] = table[unit, GAP] = CUT
    return lengths, table[:n_units]


@inlined
def _goes_on_number(
    characters: np.ndarray, codes: np.ndarray, start: int, index: int, stop: int
) -> bool:
    """Whether the digit at `index` follows a decimal point, or a comma between thousands."""
    if index - 2 < start or characters[codes[index - 2], CATEGORY] != DIGIT:
        return False
    # A full-width comma parts clauses, so only the narrow one counts.
    if codes[index - 1] != _COMMA:
        return characters[codes[index - 1], NARROW] == _POINT
    end = index
    while end < stop and characters[codes[end], CATEGORY] == DIGIT:
        end += 1
    return end - index == 3


@inlined
def _parts_numbers(codes: np.ndarray, start: int, index: int) -> bool:
    """Whether a full-width comma follows a narrow digit. A number's own comma is as wide as it."""
    is_comma = index - 2 >= start and codes[index - 1] == _WIDE_COMMA
    return is_comma and _ZERO <= codes[index - 2] <= _NINE


def is_unspaced(units: Units) -> np.ndarray:
    """Mark the units that are letters of a script without spaces."""
    scripts = character_table(units.codes)[units.codes.take(units.table[:, START]), SCRIPT]
    return (scripts >= N_SPACED) & (scripts < NO_SCRIPT)


def folded_spans(units: Units, firsts: np.ndarray | slice, lasts: np.ndarray | slice) -> Spans:
    """Return the stretches from some units to others, spelt as they are looked up."""
    folded = character_table(units.codes)[units.codes, FOLDED]
    starts, stops = units.table[firsts, START], units.table[lasts, STOP]
    return Spans(folded, starts.astype(np.int64), stops.astype(np.int64))
