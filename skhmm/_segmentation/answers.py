"""From the states of units back to what users get: words, offsets, and rows by character."""

from typing import Any

import numpy as np

from skhmm._numba.compile import inlined, kernel, signed, uncompiled, unsigned
from skhmm._numba.hints import no_unroll
from skhmm._segmentation.units import CUT, GAP, SINGLE, START, STATE_OF_CUTS, STATES, STOP, Units
from skhmm._structures.hashing import ABSENT, recall
from skhmm._structures.spans import own_key

# Equal short words mostly share one string, unless the words are too few to repay that.
_FEW_WORDS, _MOST_SHARED = 100, 2**13
# Nearly every word is at most this long.
_SHORT = 4

# Strings, with a separator after each; the number of each word's string; and each text's count.
SpeltWords = tuple[np.ndarray, np.ndarray, np.ndarray]


@inlined
def _ends_word(state: Any, gap: Any) -> Any:
    """A text with no path has stand-in states, whose words must not run past a forced cut."""
    return state & 1 | (gap == CUT)


def word_units(units: Units, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the last unit of each word."""
    lasts = np.flatnonzero(uncompiled(_ends_word)(path, units.table[:, GAP]))
    return np.append(0, lasts + 1)[:-1], lasts


def word_spans(
    units: Units, firsts: np.ndarray, lasts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each word's start and stop in its own text, and each text's number of words."""
    n_words = np.diff(np.searchsorted(firsts, np.cumsum(units.lengths)), prepend=0)
    shifts = (np.cumsum(units.sizes) - units.sizes).repeat(n_words)
    starts, stops = units.table[firsts, START] - shifts, units.table[lasts, STOP] - shifts
    return starts, stops, n_words


@kernel
def spell_words(units: Units, path: np.ndarray, separator: int) -> SpeltWords:
    ends, n_words = np.empty((2, len(path) + 1), np.int64), np.empty(len(units.lengths), np.int64)
    count = _find_words(units, path, ends[0], ends[1], n_words)
    spelt = np.empty(len(units.codes) + count + _SHORT, np.int32)
    numbers, n_rows = np.empty(count, np.int64), 1
    while n_rows < min(count, _MOST_SHARED) and count > _FEW_WORDS:
        n_rows *= 2
    size = _spell(units.codes, ends, np.empty((n_rows, 2), np.int64), separator, spelt, numbers)
    return spelt[:size], numbers, n_words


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
def _spell(
    codes: np.ndarray,
    ends: np.ndarray,
    table: np.ndarray,
    separator: int,
    spelt: np.ndarray,
    numbers: np.ndarray,
) -> int:
    for row in range(len(table)):
        table[row, 0] = ABSENT
    size, count = 0, signed(0)
    for word in range(len(numbers)):
        start, stop = ends[0, word], ends[1, word]
        key = own_key(codes, start, stop) if len(numbers) > _FEW_WORDS else ABSENT
        numbers[word] = recall(table, key, count)
        # Spelling every word, and keeping only the new ones, spares branches.
        for index in range(_SHORT):
            spelt[unsigned(size + index)] = codes[unsigned(min(start + index, stop - 1))]
        for index in range(_SHORT, stop - start):
            no_unroll()
            spelt[unsigned(size + index)] = codes[unsigned(start + index)]
        spelt[unsigned(size + stop - start)], is_new = separator, numbers[word] == count
        size, count = size + (stop - start + 1) * is_new, count + is_new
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
