"""The weights of features and steps, and the scores that they give.

A feature's weights are a row with a cell for each label at each position of its window. A rare
feature keeps only the cells that it was seen with, so that memory follows the size of the corpus
and not the number of labels.
"""

from functools import cached_property

import numpy as np

from skhmm._crf.features import WINDOW_BITS, Features, window_of
from skhmm._inference.lattice import chain_steps
from skhmm._inference.scores import to_weights
from skhmm._numba.compile import inlined, kernel, uncompiled, unsigned
from skhmm._numba.hints import no_unroll, prefetch
from skhmm._numba.vectors import N_LANES, load, splat, store
from skhmm._structures.hashing import ABSENT, AHEAD, find_all, table_of

# A row is one number. From the top: its first cell, its number of cells, and its window.
_SIZE_BITS = 16
# By how many lanes are in use, 1 for those and 0 for the rest.
_IN_USE = np.tri(N_LANES + 1, N_LANES, -1, np.float32)


def pack_rows(keys: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the rows of features whose cells lie end to end."""
    starts = np.cumsum(sizes) - sizes
    return (starts << _SIZE_BITS | sizes) << WINDOW_BITS | keys & (2**WINDOW_BITS - 1)


def padded(cells: np.ndarray) -> np.ndarray:
    """Return the cells followed by zeros, for `score`, which reads whole vectors."""
    return np.concatenate([cells, np.zeros(N_LANES, np.float32)])


@inlined
def unpack_row(row: int) -> tuple[int, int]:
    """Return a row's first cell and its number of cells."""
    return row >> (_SIZE_BITS + WINDOW_BITS), row >> WINDOW_BITS & (2**_SIZE_BITS - 1)


def full_sizes(keys: np.ndarray, n_labels: int | np.ndarray) -> np.ndarray:
    """Return the number of cells that each feature has if it keeps them all."""
    return uncompiled(window_of)(keys)[1] * n_labels


class Weights:
    """Everything that training sets."""

    def __init__(
        self,
        keys: np.ndarray,  # int64 (features,)
        sizes: np.ndarray,  # int64 (features,)
        places: np.ndarray,  # uint16 (cells,): unless the row is full, where in it each cell is
        cells: np.ndarray,  # float32 (cells,)
        transitions: np.ndarray,  # float64 (K + 1, K + 1), laid out as `legal` is
        legal: np.ndarray,
    ) -> None:
        self.keys, self.sizes, self.places, self.padded_cells = keys, sizes, places, padded(cells)
        self.transitions, self.legal = transitions, legal
        self.steps = to_weights(chain_steps(np.where(legal, transitions, -np.inf))[None])[0]

    @property
    def cells(self) -> np.ndarray:
        return self.padded_cells[:-N_LANES]

    @cached_property
    def rows(self) -> np.ndarray:
        """A hash table from key to row."""
        table = table_of(self.keys)
        table[:, 1] = np.append(pack_rows(self.keys, self.sizes), ABSENT)[table[:, 1]]
        return table

    def extended(self, keys: np.ndarray, rows: np.ndarray) -> "Weights":
        """Return these weights and those of more features, whose `rows` are full."""
        return Weights(
            np.append(self.keys, keys),
            np.append(self.sizes, np.full(len(keys), rows.shape[1])),
            np.append(self.places, np.zeros(rows.size, np.uint16)),
            np.append(self.cells, rows.astype(np.float32)),
            self.transitions,
            self.legal,
        )

    def scores(self, features: Features) -> np.ndarray:
        """Return the score of each label at each position, with a spare last row."""
        found = features._replace(keys=features.keys.copy())
        find_rows(self.rows, found.keys)
        return score(found, self.places, self.padded_cells, len(self.legal) - 1)


@kernel
def find_rows(table: np.ndarray, keys: np.ndarray) -> None:
    find_all(table, keys)
    for index in range(len(keys)):
        keys[index] = max(keys[index], 0)  # Row 0 has no cells.


@inlined
def prefetch_row(cells: np.ndarray, first: int, size: int) -> None:
    for line in range(6):  # A fixed number, so that there is no branch to guess.
        prefetch(cells, first + min(line * N_LANES, size))


@inlined
def add_multiple(
    sums: np.ndarray, base: int, cells: np.ndarray, first: int, size: int, value: float
) -> None:
    """Add a multiple of `size` cells to as many sums. Rows are too short for numba's vectors."""
    sums, cells = sums[unsigned(base) :], cells[unsigned(first) :]
    for block in range((size + N_LANES - 1) // N_LANES):
        no_unroll()
        factors = splat(np.float32(value)) * load(_IN_USE, min(size - block * N_LANES, N_LANES))
        store(sums, block, load(sums, block) + factors * load(cells, block))


@kernel
def score(features: Features, places: np.ndarray, cells: np.ndarray, n_labels: int) -> np.ndarray:
    """Return scores, positions by labels, with a spare last row.

    The keys have become rows, and the cells are `padded`.
    """
    lengths, offsets, rows, values = features
    scores = np.zeros(len(offsets) * n_labels + N_LANES, np.float32)
    stop = 0
    for length in lengths:
        start, stop = stop, stop + length
        low, high = start * n_labels, stop * n_labels
        for position in range(start, stop):
            for feature in range(offsets[position], offsets[position + 1]):
                first, size = unpack_row(rows[unsigned(min(feature + AHEAD, len(rows) - 1))])
                prefetch(places, first)
                prefetch_row(cells, first, size)
                row, value = rows[unsigned(feature)], values[unsigned(feature)]
                (first, size), (before, width) = unpack_row(row), window_of(row)
                base = (position - before) * n_labels
                if size == width * n_labels:
                    skipped = max(low - base, 0)
                    first, base = first + skipped, base + skipped
                    add_multiple(
                        scores, base, cells, first, min(size - skipped, high - base), value
                    )
                else:
                    for cell in range(first, first + size):
                        no_unroll()
                        place = base + places[unsigned(cell)]
                        if low <= place < high:
                            scores[unsigned(place)] += value * cells[unsigned(cell)]
    table = np.empty((len(offsets), n_labels), np.float64)
    for position in range(len(table)):
        for label in range(n_labels):
            table[position, label] = scores[unsigned(position * n_labels + label)]
    return table
