"""A trie in a hash table, for matching strings a character at a time."""

from typing import NamedTuple

import numpy as np

from skhmm._numba.compile import inlined, kernel
from skhmm._structures.hashing import ABSENT, empty_table, find, find_or_add, pair_key, table_of
from skhmm._structures.spans import Spans


class Trie(NamedTuple):
    """Strings by their beginnings."""

    children: np.ndarray  # a table, for `child`
    entries: np.ndarray  # int32 (nodes + 1,): the index of the string that ends here, or ABSENT


# The root's number. Below it, a code point is the number of the root's child for that code point,
# so a string's first step usually needs no look-up.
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
