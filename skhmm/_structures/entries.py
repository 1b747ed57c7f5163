"""A hash table in which a key has several entries, each a small number and a weight.

An entry and the link to the next fit in one int64, so that most keys cost a single miss of the
processor's cache.
"""

from typing import NamedTuple

import numpy as np

from skhmm._numba.compile import inlined, kernel, unsigned
from skhmm._numba.hints import prefetch
from skhmm._structures.hashing import ABSENT, AHEAD, empty_table, expect, replace

# An entry's bits, from the highest: the weight (a float32 without its last 7 bits), the link (an
# index into `more`), and the number.
_LINK_SHIFT, _WEIGHT_SHIFT = 8, 39
_NO_LINK = 2**31 - 1


class Entries(NamedTuple):
    table: np.ndarray  # a hash table of each key's first entry
    more: np.ndarray  # int64: the entries that are linked to


def build_entries(keys: np.ndarray, numbers: np.ndarray, weights: np.ndarray) -> Entries:
    """Store entries whose `numbers` are below 256 and whose `weights` are not negative."""
    rounded = (weights.astype(np.float32).view(np.int32).astype(np.int64) + 64) >> 7
    table, entries = empty_table(len(keys)), rounded << _WEIGHT_SHIFT | numbers
    return Entries(table, entries[: _store(table, keys, entries)].copy())


@kernel
def _store(table: np.ndarray, keys: np.ndarray, entries: np.ndarray) -> int:
    """Put each key's last entry in the table, linked to its earlier ones.

    Those are moved to the front of `entries`. Returns how many they are.
    """
    count = 0
    for index in range(len(keys)):
        expect(table, keys[min(index + AHEAD, len(keys) - 1)])
        entry = entries[index]
        displaced = replace(table, keys[index], entry | _NO_LINK << _LINK_SHIFT)
        if displaced != ABSENT:
            replace(table, keys[index], entry | count << _LINK_SHIFT)
            entries[count] = displaced
            count += 1
    return count


@inlined
def expect_more(entry: int, more: np.ndarray) -> None:
    """Prefetch the entry that this one links to."""
    prefetch(more, entry >> _LINK_SHIFT & _NO_LINK)


@inlined
def read_entry(entry: int, more: np.ndarray) -> tuple[int, float, int]:
    """Return an entry's number and weight, and the next entry of its key or ABSENT.

    ABSENT itself reads as the number 255 with a weight of zero.
    """
    weight = np.int32(max(entry, 0) >> _WEIGHT_SHIFT << 7).view(np.float32)
    link = entry >> _LINK_SHIFT & _NO_LINK
    return entry & 255, float(weight), ABSENT if link == _NO_LINK else more[unsigned(link)]
