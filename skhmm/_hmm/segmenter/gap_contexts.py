"""The contexts of the gaps in text with spaces, as keys.

Text is read as runs: of letters, of digits, of one other character, or of whitespace. Saved
models hold the keys, so the meaning of an attribute must never change.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skhmm._numba.compile import inlined, kernel, signed, unsigned
from skhmm._numba.hints import no_unroll
from skhmm._segmentation.units import START, STOP, Units
from skhmm._structures.hashing import find, mix, pair_key
from skhmm._unicode.characters import (
    CATEGORY,
    DIGIT,
    LOWER,
    MARK,
    N_SPACED,
    NUMERAL,
    SCRIPT,
    UPPER_CASE,
)

# A gap is inside a run of letters or digits, at whitespace, or anywhere else.
PLACES = ("inside", "between", "space")
INSIDE, BETWEEN, AT_SPACE = range(3)

ATTRIBUTES = (
    # Of the characters on each side: whether each is a letter, a digit or neither; the same, but
    # with any other character standing for itself; the characters; and those further out.
    *("kinds", "classes", "letters", "left2", "left3", "right2", "right3"),
    # Of the runs on each side, or the parts of the one that the gap is in.
    *("left", "right", "left_shape", "right_shape", "lengths"),
    # Of the run beyond each of those, and of the one beyond that.
    *("class_before", "class_after", "run_before", "run_after", "shape_before", "shape_after"),
    # The text back to whitespace, and the class of what follows the next whitespace.
    *("piece", "next_piece"),
)

_N_ATTRIBUTES = len(ATTRIBUTES)

# The classes. Any other character is its own, above these.
_EDGE, _SPACE, _NUMBER, _LETTER, _UNSPACED, _CAPITAL, _OTHER = range(7)
# The columns of `Runs.table`. A piece is a stretch with no whitespace.
_FIRST, _UNIT, _CLASS, _HASH, _SHAPE, _PIECE, _NEXT_PIECE = range(7)
# How far a context reaches, and so how many edges part two texts.
_REACH = 2
_LONG_RUN, _KEY_BITS = 5, 2**30 - 1
# Curly quotes are read as straight ones.
_CURLY, _APOSTROPHE, _QUOTE = ord("‘"), ord("'"), ord('"')


class Runs(NamedTuple):
    letters: np.ndarray  # int64: each unit, caseless and with digits alike; spaces; edges
    table: np.ndarray  # int64 (runs + 1, 7)


def compile_contexts(names: Sequence[str]) -> np.ndarray:
    """Return a row for each context: its parent's row or -1, a salt, and its attributes, counted.

    A name such as "inside > kinds > left right" is its parent's and the attributes that it adds.
    """
    rows = {name: row for row, name in enumerate(names)} | dict.fromkeys(PLACES, -1)
    table = np.zeros((len(names), 3 + _N_ATTRIBUTES), np.int64)
    for row, name in enumerate(names):
        parent, _, added = name.rpartition(" > ")
        if rows[parent] >= row:
            raise ValueError(f"The context {name!r} comes before its parent.")
        parts = [*map(ATTRIBUTES.index, added.split())]
        table[row, : 3 + len(parts)] = rows[parent], zlib.crc32(name.encode()), len(parts), *parts
    return table


@kernel
def read_runs(characters: np.ndarray, units: Units) -> Runs:
    size = 2 * len(units.table) + _REACH * (len(units.lengths) + 1) + 1
    letters, table = np.empty(size, np.int64), np.empty((size, 7), np.int64)
    n_letters, n_runs = _read_runs(characters, units, letters, table)
    return Runs(letters[:n_letters], table[: n_runs + 1])


@inlined
def _begin(table: np.ndarray, run: int, first: int, unit: int, kind: int, case: int) -> None:
    table[run, _FIRST], table[run, _UNIT], table[run, _CLASS] = first, unit, kind
    table[run, _HASH], table[run, _SHAPE] = mix(0, kind), case
    before = run - 1 if run else run
    goes_on = table[before, _CLASS] > _SPACE
    table[run, _PIECE] = mix(table[before, _PIECE], table[before, _HASH]) if goes_on else 0


@inlined
def _read_runs(
    characters: np.ndarray, units: Units, letters: np.ndarray, table: np.ndarray
) -> tuple[int, int]:
    size, run, unit = signed(0), signed(-1), signed(0)
    for text in range(len(units.lengths) + 1):
        for _ in range(_REACH):
            _begin(table, run + 1, size, unit, signed(_EDGE), signed(_EDGE))
            letters[size], size, run = _EDGE, size + 1, run + 1
        last, first_case = signed(_EDGE), signed(0)
        for _ in range(units.lengths[text] if text < len(units.lengths) else 0):
            start, stop = units.table[unsigned(unit), START], units.table[unsigned(unit), STOP]
            if last != _EDGE and start > units.table[unsigned(unit - 1), STOP]:
                _begin(table, run + 1, size, unit, signed(_SPACE), signed(_SPACE))
                letters[size], size, run, last = _SPACE, size + 1, run + 1, signed(_SPACE)
            code = unsigned(units.codes[unsigned(start)])
            category, letter = characters[code, CATEGORY], signed(characters[code, LOWER])
            if 0 <= letter - _CURLY < 8:
                letter = signed(_APOSTROPHE if letter - _CURLY < 4 else _QUOTE)
            letter = _OTHER + (0 if category == DIGIT else letter + 1)
            kind = _LETTER if characters[code, SCRIPT] < N_SPACED or category == MARK else _UNSPACED
            kind = _NUMBER if category <= NUMERAL else letter if category > MARK else kind
            case = _CAPITAL if category == UPPER_CASE else kind
            for index in range(start + 1, stop):
                no_unroll()
                letter = mix(mix(0, letter), units.codes[unsigned(index)])
            if kind != last:
                run, last, first_case = run + 1, kind, case
                _begin(table, run, size, unit, kind, case)
            else:
                table[unsigned(run), _SHAPE] = first_case + (case << 32)
            table[unsigned(run), _HASH] = mix(table[unsigned(run), _HASH], letter)
            letters[unsigned(size)], size, unit = letter, size + 1, unit + 1
    table[run + 1, _FIRST], following = size, signed(_EDGE)
    for index in range(run, -1, -1):
        kind, table[index, _NEXT_PIECE] = table[index, _CLASS], following
        if kind <= _SPACE:
            following = table[index + 1, _SHAPE] & (2**32 - 1) if kind == _SPACE else signed(_EDGE)
    return size, run + 1


@kernel
def gap_keys(
    runs: Runs, place: int, contexts: np.ndarray, whole_runs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Describe the gaps of one place, except those inside the runs in the table `whole_runs`.

    Returns the unit before each gap, the key of that unit's run, and the key of each context. A
    context's key is a `pair_key` of its parent's hash and its own.
    """
    size = len(runs.letters)
    found, keys = np.empty((2, size), np.int64), np.empty((size, len(contexts)), np.int64)
    scratch = np.empty(size + _N_ATTRIBUTES + len(contexts), np.int64)
    count = _describe_gaps(runs, place, contexts, whole_runs, scratch, found, keys)
    return found[0, :count], found[1, :count], keys[:count]


@inlined
def _describe_gaps(
    runs: Runs,
    place: int,
    contexts: np.ndarray,
    whole_runs: np.ndarray,
    scratch: np.ndarray,
    found: np.ndarray,
    keys: np.ndarray,
) -> int:
    letters, table = runs
    values, hashes, endings = scratch, scratch[_N_ATTRIBUTES:], scratch[-len(letters) :]
    count = 0
    for run in range(_REACH, len(table) - 1 - _REACH):
        kind, first, stop = table[run, _CLASS], table[run, _FIRST], table[run + 1, _FIRST]
        if kind <= _SPACE:
            continue
        own = table[run, _HASH] & _KEY_BITS
        has_inner = stop - first > 1 and place == (INSIDE if kind < _OTHER else BETWEEN)
        has_inner = has_inner and (place != INSIDE or find(whole_runs, own) < 0)
        beyond = table[run + 1, _CLASS]
        has_last = beyond != _EDGE and place == (AT_SPACE if beyond == _SPACE else BETWEEN)
        left = ending = mix(0, kind)
        for at in range(stop - 1, first if has_inner else stop, -1):
            endings[at] = ending = mix(ending, letters[at])
        for at in range(first + 1 if has_inner else stop, stop + has_last):
            if at < stop:
                left = mix(left, letters[at - 1])
                other, after, right = run, at, endings[at]
            else:
                other = run + 1 + (beyond == _SPACE)
                left, after, right = table[run, _HASH], table[other, _FIRST], table[other, _HASH]
            _set_attributes(runs, run, other, at, after, left, right, values)
            for row in range(len(contexts)):
                parent = contexts[row, 0]
                inherited = hashes[unsigned(parent)] if parent >= 0 else signed(0)
                hashed = inherited + contexts[row, 1] * 0x2545F491
                for part in range(contexts[row, 2]):
                    no_unroll()
                    hashed = mix(hashed, values[unsigned(contexts[row, 3 + part])])
                hashes[row] = hashed
                keys[count, row] = pair_key(inherited & _KEY_BITS, hashed & _KEY_BITS)
            found[0, count], found[1, count] = table[run, _UNIT] + at - 1 - first, own
            count += 1
    return count


@inlined
def _set_attributes(
    runs: Runs, a: int, b: int, at: int, after: int, left: int, right: int, values: np.ndarray
) -> None:
    """Fill `values` in the order of ATTRIBUTES.

    The gap is between the letters ``at - 1`` and `after`, which are in the runs a and b.
    """
    letters, table = runs
    lengths = min(at - table[a, _FIRST], _LONG_RUN), min(table[b + 1, _FIRST] - after, _LONG_RUN)
    values[0] = min(table[a, _CLASS], _OTHER) * 8 + min(table[b, _CLASS], _OTHER)
    values[1] = table[a, _CLASS] << 32 | table[b, _CLASS]
    values[2] = mix(mix(0, letters[at - 1]), letters[after])
    values[3], values[4] = letters[at - 2], letters[at - 3]
    values[5], values[6] = letters[after + 1], letters[after + 2]
    values[7], values[8], values[9], values[10] = left, right, table[a, _SHAPE], table[b, _SHAPE]
    values[11] = lengths[0] * 8 + lengths[1]
    values[12], values[13] = table[a - 1, _CLASS], table[b + 1, _CLASS]
    values[14], values[15] = table[a - 2, _HASH], table[b + 2, _HASH]
    values[16], values[17] = table[a - 2, _SHAPE], table[b + 2, _SHAPE]
    values[18], values[19] = mix(table[a, _PIECE], left), table[b, _NEXT_PIECE]
