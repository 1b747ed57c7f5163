"""A hash table that kernels can read, and what is built on it: numbering, strings and tries.

A table is an int64 array of (key, value) rows, a power of two in length and at most half full.
Keys and values are not negative. A free row is (ABSENT, ABSENT). A key goes into the first free
row from the start of its bucket, which is one line of the processor's cache.
"""

from typing import NamedTuple

import numpy as np

from skhmm._compile import inlined, kernel, signed, unsigned
from skhmm._lanes import aligned, choose, prefetch

ABSENT = -1
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_BUCKET = 4
# With at most this many possible keys for each given one, an array is quicker than a table.
_DENSE = 16
_PACKED_BITS, _HASHED = 56, 1 << 62
# By a string's length, the bits that each of its characters may take in a key.
_BITS_EACH = np.array([1, *(_PACKED_BITS // size for size in range(1, 9)), 0])
# How many steps ahead a loop asks for the memory that it will need.
AHEAD = 24


class Spans(NamedTuple):
    """Strings as slices of one array of code points."""

    codes: np.ndarray  # int32
    starts: np.ndarray  # int64
    stops: np.ndarray  # int64


def empty_table(n_keys: int) -> np.ndarray:
    return aligned((2 << max(int(n_keys) - 1, 1).bit_length(), 2), ABSENT, np.int64)


@inlined
def pair_key(first: int, second: int) -> int:
    """Join two numbers, each from -1 to 2**31 - 2, into one key."""
    return (first + 1) << 31 | (second + 1)


@inlined
def _bucket(table: np.ndarray, key: int) -> int:
    mixed = unsigned(key) * _MIXER
    return (mixed ^ mixed >> unsigned(32)) * _MIXER >> unsigned(32) & unsigned(len(table) - _BUCKET)


@inlined
def _row(table: np.ndarray, key: int) -> int:
    """Return the row that holds `key`, or else the free row where it belongs."""
    row = _bucket(table, key)
    while (table[row, 0] != key) & (table[row, 0] != ABSENT):
        row = (row + unsigned(1)) & unsigned(len(table) - 1)
    return row


@inlined
def find(table: np.ndarray, key: int) -> int:
    """Return the value of `key`, or ABSENT."""
    first = _bucket(table, key)
    while True:
        # Reading the whole bucket leaves no branch to guess, so look-ups overlap.
        value = ABSENT
        for slot in range(_BUCKET):
            row = first + unsigned(slot)
            value = choose(table[row, 0] == key, table[row, 1], value)
        if (~value | table[first + unsigned(_BUCKET - 1), 0]) < 0:
            return value
        first = (first + unsigned(_BUCKET)) & unsigned(len(table) - 1)


@inlined
def expect(table: np.ndarray, key: int) -> None:
    """Say that `key` will be looked up soon."""
    prefetch(table, _bucket(table, key))


@inlined
def find_all(table: np.ndarray, keys: np.ndarray) -> None:
    """Replace each key by its value."""
    for index in range(min(AHEAD, len(keys))):
        expect(table, keys[index])
    for index in range(len(keys)):
        expect(table, keys[unsigned(min(index + AHEAD, len(keys) - 1))])
        keys[index] = find(table, keys[index])


@inlined
def find_or_add(table: np.ndarray, key: int, value: int) -> int:
    """Return the value of `key`, giving it `value` if it has none."""
    row = _row(table, key)
    if table[row, 0] == ABSENT:
        table[row, 0], table[row, 1] = key, value
    return table[row, 1]


@inlined
def replace(table: np.ndarray, key: int, value: int) -> int:
    """Give `key` this value, and return the one that it had, or ABSENT."""
    row = _row(table, key)
    old = table[row, 1]
    table[row, 0], table[row, 1] = key, value
    return old


@kernel
def _number(
    table: np.ndarray,
    keys: np.ndarray,
    numbers: np.ndarray,
    firsts: np.ndarray,
    done: int,
    count: int,
) -> tuple[int, int]:
    """Go on from key `done` and number `count`, until the keys end or the table is half full."""
    while done < len(keys):
        expect(table, keys[unsigned(min(done + AHEAD, len(keys) - 1))])
        number = find(table, keys[unsigned(done)])
        if number == ABSENT:
            if 2 * count == len(table):
                break
            number = find_or_add(table, keys[done], count)
            firsts[count] = done
            count += 1
        numbers[done] = number
        done += 1
    return done, count


def index_keys(keys: np.ndarray, room: int = 2**16) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the distinct keys in order of appearance, expecting about `room` of them.

    Returns the table from key to number, the number of each key, and where each number is first.
    """
    table = empty_table(min(room, len(keys)))
    numbers, firsts = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    done, count = _number(table, keys, numbers, firsts, 0, 0)
    while done < len(keys):
        # New keys grow rarer, so the rate so far promises more than enough room.
        room = min(8 * count, count * len(keys) // done + 1)
        table = table_of(keys[firsts[:count]], room)
        done, count = _number(table, keys, numbers, firsts, done, count)
    return table, numbers, firsts[:count]


def table_of(keys: np.ndarray, room: int = 0) -> np.ndarray:
    """Return the table that maps each of these distinct keys to its index."""
    table, scratch = empty_table(max(room, len(keys))), np.empty(len(keys), np.int64)
    _number(table, keys, scratch, scratch, 0, 0)
    return table


def pair_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Apply `pair_key` to whole arrays."""
    return pair_key.py_func(first.astype(np.int64), second)  # type: ignore[attr-defined]


def number_rows(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct rows, given as columns of numbers from -1 up, in order of appearance.

    Returns the number of each row, and where each number is first.
    """
    keys, n_keys = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        size = int(column.max(initial=0)) + 2
        if n_keys * size >= 2**63:
            _, keys, firsts = index_keys(keys)
            n_keys = len(firsts)
        keys *= size
        keys += column
        keys += 1
        n_keys *= size
    if n_keys > _DENSE * len(keys):
        return index_keys(keys)[1:]
    firsts = np.empty(len(keys) + 1, np.int64)
    return keys, firsts[: _number_densely(np.zeros(n_keys, np.uint32), keys, firsts)]


@kernel
def _number_densely(numbers: np.ndarray, keys: np.ndarray, firsts: np.ndarray) -> int:
    """Replace each key by its number, with a place for every possible key. Returns the count."""
    count = 0
    for index in range(len(keys)):
        key = unsigned(keys[index])
        is_new = numbers[key] == 0
        firsts[unsigned(count)] = index
        count += is_new
        numbers[key] += is_new * count
        keys[index] = numbers[key] - 1
    return count


@inlined
def mix(mixed: int, code: int) -> int:
    """Add a number to a hash."""
    mixed = (mixed ^ unsigned(code)) * _MIXER
    return mixed ^ mixed >> unsigned(29)


@inlined
def span_key(table: np.ndarray, known: Spans, codes: np.ndarray, start: int, stop: int) -> int:
    """Return the key of ``codes[start:stop]`` in a table that maps keys to indices of `known`.

    A string that fits is its own key, after its length. Any other gets a hash, with a mark.
    """
    size = stop - start
    bits = _BITS_EACH[min(size, len(_BITS_EACH) - 1)]
    key, widest = 0, 0
    for index in range(start, stop):
        key = key << bits | codes[unsigned(index)]
        widest |= codes[unsigned(index)]
    if (widest | 1) >> bits == 0:
        return size << _PACKED_BITS | key
    mixed = unsigned(size)
    for index in range(start, stop):
        mixed = mix(mixed, codes[unsigned(index)])
    key = signed(mixed >> unsigned(4)) | _HASHED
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
        key = span_key(table, spans, spans.codes, spans.starts[span], spans.stops[span])
        firsts[span] = find_or_add(table, key, span)
    return firsts


def index_spans(spans: Spans) -> tuple[np.ndarray, np.ndarray]:
    """Return a table for `find_spans`, and for each string the index of the first equal one."""
    table = empty_table(len(spans.starts))
    return table, _index_spans(table, spans)


@inlined
def _key_spans(table: np.ndarray, known: Spans, spans: Spans, keys: np.ndarray) -> None:
    for span in range(len(keys)):
        keys[span] = span_key(table, known, spans.codes, spans.starts[span], spans.stops[span])


@kernel
def find_spans(table: np.ndarray, known: Spans, spans: Spans) -> np.ndarray:
    """Return the index in `known` of each string, or ABSENT."""
    found = np.empty(len(spans.starts), np.int64)
    _key_spans(table, known, spans, found)
    find_all(table, found)
    return found


class Trie(NamedTuple):
    """Strings by their beginnings."""

    children: np.ndarray  # a table, for `child`
    entries: np.ndarray  # int32 (nodes + 1,): the last of the strings that end here, or ABSENT


# The root's children for these first code points need no look-up: a code point is its own node.
ROOT = 1 << 16


@inlined
def child(children: np.ndarray, node: int, code: int) -> int:
    """Return the node that `code` leads to. ABSENT leads nowhere, and picks the last entry."""
    return code if (node == ROOT) & (code < ROOT) else find(children, pair_key(node, code))


def build_trie(spans: Spans) -> Trie:
    n_codes = int((spans.stops - spans.starts).sum())
    children, entries = empty_table(n_codes), np.full(ROOT + n_codes + 2, ABSENT, np.int32)
    keys = _grow_trie(children, entries, spans)
    # Shared beginnings leave that table larger than it need be, and so slower.
    children = table_of(keys)
    children[:, 1] += (ROOT + 1) * (children[:, 1] != ABSENT)
    return Trie(children, entries[: ROOT + len(keys) + 2])


@kernel
def _grow_trie(children: np.ndarray, entries: np.ndarray, spans: Spans) -> np.ndarray:
    keys = np.empty(len(entries) - ROOT, np.int64)
    count = 0
    for span in range(len(spans.starts)):
        node = ROOT
        for index in range(spans.starts[span], spans.stops[span]):
            keys[count] = pair_key(node, spans.codes[index])
            node = child(children, node, spans.codes[index])
            if node == ABSENT:
                node = find_or_add(children, keys[count], ROOT + 1 + count)
                count += 1
        entries[node] = span
    return keys[:count]
