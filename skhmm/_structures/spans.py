"""Strings that kernels can read, and finding them in a hash table."""

from typing import NamedTuple

import numpy as np

from skhmm._numba.compile import inlined, kernel, signed, unsigned
from skhmm._numba.hints import choose
from skhmm._numba.vectors import BLOCK, pack
from skhmm._structures.hashing import ABSENT, empty_table, find, find_all, find_or_add, mix

_PACKED_BITS, _HASHED = 56, 1 << 62
# By a string's length, the bits that each of its characters may take in a key.
_BITS_EACH = np.array([1, *(_PACKED_BITS // size for size in range(1, BLOCK + 1)), 0])


class Spans(NamedTuple):
    """Strings as slices of one array of code points."""

    codes: np.ndarray  # int32
    starts: np.ndarray  # int64
    stops: np.ndarray  # int64


@inlined
def own_key(codes: np.ndarray, start: int, stop: int) -> int:
    """Pack a short string and its length into a key, or return ABSENT if they do not fit."""
    size = stop - start
    bits = _BITS_EACH[min(size, len(_BITS_EACH) - 1)]
    key, widest = pack(codes, start, min(size, BLOCK), bits)
    return choose((widest | 1) >> bits == 0, size << _PACKED_BITS | key, ABSENT)


@inlined
def _span_key(table: np.ndarray, known: Spans, codes: np.ndarray, start: int, stop: int) -> int:
    """Return the key of ``codes[start:stop]`` in a table that maps keys to indices of `known`.

    A string too long for `own_key` is hashed, and the bit `_HASHED` keeps the two kinds apart.
    """
    key, size = own_key(codes, start, stop), stop - start
    if key != ABSENT:
        return key
    mixed = signed(size)
    for index in range(start, stop):
        mixed = mix(mixed, codes[unsigned(index)])
    key = signed(unsigned(mixed) >> unsigned(4)) | _HASHED
    while True:
        span = find(table, key)
        if span == ABSENT:
            return key
        first = known.starts[span]
        if known.stops[span] - first == size:
            same = True
            for offset in range(size):
                same &= known.codes[unsigned(first + offset)] == codes[unsigned(start + offset)]
            if same:
                return key
        key += 1  # Another string has this hash.


@kernel
def _index_spans(table: np.ndarray, spans: Spans) -> np.ndarray:
    firsts = np.empty(len(spans.starts), np.int64)
    for span in range(len(firsts)):
        key = _span_key(table, spans, spans.codes, spans.starts[span], spans.stops[span])
        firsts[span] = find_or_add(table, key, span)
    return firsts


def index_spans(spans: Spans) -> tuple[np.ndarray, np.ndarray]:
    """Return a table for `find_spans`, and for each string the index of the first equal one."""
    table = empty_table(len(spans.starts))
    return table, _index_spans(table, spans)


@inlined
def _key_spans(table: np.ndarray, known: Spans, spans: Spans, keys: np.ndarray) -> None:
    for span in range(len(keys)):
        keys[span] = _span_key(table, known, spans.codes, spans.starts[span], spans.stops[span])


@kernel
def find_spans(table: np.ndarray, known: Spans, spans: Spans) -> np.ndarray:
    """Return the index in `known` of each string, or ABSENT."""
    found = np.empty(len(spans.starts), np.int64)
    _key_spans(table, known, spans, found)
    find_all(table, found)
    return found


def join_spans(first: Spans, second: Spans) -> Spans:
    shift = len(first.codes)
    return Spans(
        np.append(first.codes, second.codes),
        np.append(first.starts, second.starts + shift),
        np.append(first.stops, second.stops + shift),
    )
