"""A hash table that kernels can read, and the numbering of keys with it.

A table is an int64 array of (key, value) rows, a power of two in length and at most half full.
Keys and values are not negative. A free row is (ABSENT, ABSENT). A key goes into the first free
row from the start of its bucket, which is one line of the processor's cache.
"""

import numpy as np

from skhmm._numba.compile import inlined, kernel, signed, uncompiled, unsigned
from skhmm._numba.hints import aligned, choose, prefetch

ABSENT = -1
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)
_BUCKET = 4
# While the keys' range is at most this many times their number, a plain array beats hashing.
_DENSE = 16
# How many iterations ahead a loop prefetches.
AHEAD = 48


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
        # Comparing the whole bucket avoids mispredicted branches, so that look-ups overlap.
        value = ABSENT
        for slot in range(_BUCKET):
            row = first + unsigned(slot)
            value = choose(table[row, 0] == key, table[row, 1], value)
        # The key was found, or the bucket's last row is free and so the key is absent.
        if (~value | table[first + unsigned(_BUCKET - 1), 0]) < 0:
            return value
        first = (first + unsigned(_BUCKET)) & unsigned(len(table) - 1)


@inlined
def expect(table: np.ndarray, key: int) -> None:
    """Prefetch the bucket of `key`."""
    prefetch(table, _bucket(table, key))


@inlined
def find_all(table: np.ndarray, keys: np.ndarray) -> None:
    """Replace each key by its value."""
    for index in range(min(AHEAD, len(keys))):
        expect(table, keys[index])
    for index in range(len(keys)):
        expect(table, keys[unsigned(min(index + AHEAD, len(keys) - 1))])
        keys[index] = find(table, keys[index])


@kernel
def look_up(table: np.ndarray, keys: np.ndarray) -> None:
    """`find_all`, for Python to call."""
    find_all(table, keys)


@inlined
def find_or_add(table: np.ndarray, key: int, value: int) -> int:
    """Return the value of `key`, giving it `value` if it has none."""
    row = _row(table, key)
    if table[row, 0] == ABSENT:
        table[row, 0], table[row, 1] = key, value
    return table[row, 1]


@inlined
def recall(table: np.ndarray, key: int, value: int) -> int:
    """A quick `find_or_add` for a cache, where each key has one row and may be displaced."""
    row = unsigned(key) * _MIXER >> unsigned(48) & unsigned(len(table) - 1)
    value = choose((table[row, 0] == key) & (key != ABSENT), table[row, 1], value)
    table[row, 0], table[row, 1] = key, value
    return value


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
    """Number the keys from index `done` on, until they end or the table is half full.

    `count` numbers are already in use. Returns the new `done` and `count`.
    """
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
        # New keys grow rarer, so extrapolating from their rate so far gives enough room.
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
    return uncompiled(pair_key)(first.astype(np.int64), second)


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
    """Replace each key by its number, and return how many there are. `numbers` is by key."""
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
def mix(hashed: int, number: int) -> int:
    """Add a number to a hash. Saved CRFs hold such hashes, so this must never change."""
    mixed = (unsigned(hashed) + unsigned(number) + unsigned(1)) * _MULTIPLIER
    return signed(mixed ^ mixed >> unsigned(31))
