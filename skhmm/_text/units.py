"""A segmenter's view of text: units that are never cut, and a rule for the gap after each.

A unit is a grapheme cluster. Whitespace is no unit: it leaves a gap that must be cut.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from skhmm._compile import inlined, kernel, signed, unsigned
from skhmm._simd.hints import briefly
from skhmm._text.characters import (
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
    NARROW,
    NO_SCRIPT,
    PICTOGRAPH,
    SCRIPT,
    SPACE,
    character_table,
    continues_cluster,
)
from skhmm._text.hashing import ABSENT, find, find_or_add
from skhmm._text.spans import Spans, span_key
from skhmm._text.symbols import lengths_of, spell, to_codes
from skhmm._text.trie import ROOT, Trie, build_trie, child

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
# Equal words share one string, unless they are too few to repay the search or too many to cache.
_FEW_WORDS, _MOST_SHARED = 100, 2**17
_COMMA, _POINT = map(ord, ",.")


class Units(NamedTuple):
    """A batch of texts, in units."""

    codes: np.ndarray  # int32 (characters,): all the texts, end to end
    sizes: np.ndarray  # int64 (texts,): in characters
    lengths: np.ndarray  # int64 (texts,): in units
    table: np.ndarray  # int32 (units, 4)


# The distinct words, with a separator after each; each word's number; and each text's count.
SpeltWords = tuple[np.ndarray, np.ndarray, np.ndarray]


class Rules(NamedTuple):
    """An alphabet, for kernels."""

    symbols: Trie
    n_symbols: int
    whole: int  # a bit for each script
    latin: int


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

    def read(self, texts: Sequence[str]) -> Units:
        codes, sizes = to_codes("".join(texts)), lengths_of(texts)
        return Units(codes, sizes, *read_units(character_table(codes), codes, sizes, self.rules))


@kernel
def read_units(
    characters: np.ndarray, codes: np.ndarray, sizes: np.ndarray, rules: Rules
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `lengths` and the `table` of some texts' units."""
    (children, symbols), n_symbols, whole, latin = rules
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
                if n_units > first:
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


def folded_spans(units: Units, firsts: np.ndarray | slice, lasts: np.ndarray | slice) -> Spans:
    """Return the stretches from some units to others, spelt as they are looked up."""
    folded = character_table(units.codes)[units.codes, FOLDED]
    starts, stops = units.table[firsts, START], units.table[lasts, STOP]
    return Spans(folded, starts.astype(np.int64), stops.astype(np.int64))


@inlined
def _ends_word(state: Any, gap: Any) -> Any:
    """A text with no path has stand-in states, whose words must not run past a forced cut."""
    return state & 1 | (gap == CUT)


def word_spans(units: Units, path: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each word's start and stop in its own text, and each text's number of words."""
    lasts = np.flatnonzero(_ends_word.py_func(path, units.table[:, GAP]))  # type: ignore[attr-defined]
    firsts = np.append(0, lasts + 1)[:-1]
    texts = np.repeat(np.arange(len(units.sizes)), units.lengths)[lasts]
    shifts = (np.cumsum(units.sizes) - units.sizes)[texts]
    starts, stops = units.table[firsts, START] - shifts, units.table[lasts, STOP] - shifts
    return starts, stops, np.bincount(texts, minlength=len(units.sizes))


@kernel
def spell_words(units: Units, path: np.ndarray, separator: int) -> SpeltWords:
    ends, n_words = np.empty((2, len(path) + 1), np.int64), np.empty(len(units.lengths), np.int64)
    count = _find_words(units, path, ends[0], ends[1], n_words)
    spelt, numbers = np.empty(len(units.codes) + count, np.int32), np.empty(count, np.int64)
    size = 4
    while size < 2 * min(count, _MOST_SHARED) and count > _FEW_WORDS:
        size *= 2
    table = np.empty((size, 2), np.int64)
    return (
        spelt[: _spell_distinct(units.codes, ends, table, separator, spelt, numbers)],
        numbers,
        n_words,
    )


@inlined
def _find_words(
    units: Units, path: np.ndarray, starts: np.ndarray, stops: np.ndarray, n_words: np.ndarray
) -> int:
    count, unit, ends_word = 0, 0, 1
    for text in range(len(n_words)):
        first = count
        for _ in range(units.lengths[text]):
            # Writing at every step spares a branch that cannot be predicted.
            starts[unsigned(count + 1 - ends_word)] = units.table[unsigned(unit), START]
            stops[unsigned(count)] = units.table[unsigned(unit), STOP]
            ends_word = _ends_word(path[unsigned(unit)], units.table[unsigned(unit), GAP])
            count, unit = count + ends_word, unit + 1
        n_words[text] = count - first
    return count


@inlined
def _spell_distinct(
    codes: np.ndarray,
    ends: np.ndarray,
    table: np.ndarray,
    separator: int,
    spelt: np.ndarray,
    numbers: np.ndarray,
) -> int:
    words = Spans(codes, ends[0], ends[1])
    for row in range(len(table)):
        table[row, 0] = table[row, 1] = ABSENT
    size, count = 0, 0
    for word in range(len(numbers)):
        start, stop = words.starts[word], words.stops[word]
        first = word
        if len(numbers) > _FEW_WORDS:
            key = span_key(table, words, words.codes, start, stop)
            first = find_or_add(table, key, word) if 2 * count < len(table) else find(table, key)
            first = word if first == ABSENT else first
        numbers[word] = count if first == word else numbers[unsigned(first)]
        if first == word:
            for index in range(start, stop):
                briefly()
                spelt[unsigned(size + index - start)] = words.codes[unsigned(index)]
            size, count = size + stop - start + 1, count + 1
            spelt[unsigned(size - 1)] = separator
    return size


def character_marginals(units: Units, marginals: np.ndarray) -> np.ndarray:
    """Spread the marginals of units over their characters. Whitespace is S."""
    if len(marginals) == len(units.codes):
        return marginals
    starts, stops = units.table[:, START], units.table[:, STOP]
    sizes = stops - starts
    owners = np.repeat(np.arange(len(sizes)), sizes)
    places = np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
    may_cut = (places == 0) + 2 * (places == sizes[owners] - 1)
    spread = np.zeros((len(units.codes), len(STATES)))
    spread[:, SINGLE] = 1
    characters = starts[owners] + places
    spread[characters] = 0
    for cuts, state in enumerate(STATE_OF_CUTS):
        spread[characters, STATE_OF_CUTS[cuts & may_cut]] += marginals[owners, state]
    return spread
