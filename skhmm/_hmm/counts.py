"""What training keeps: weighted counts of windows of symbols and labels. Counts add."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from skhmm._hmm.recipe import HASH, Window
from skhmm._structures.hashing import number_rows
from skhmm._validation.checks import Symbol
from skhmm._validation.symbols import places_in

# The symbol and the label outside a sentence. As an index it picks a table's last row.
BOUNDARY = -1


class CountTable(NamedTuple):
    """Rows of numbers, as columns, with a count for each."""

    columns: list[np.ndarray]
    counts: np.ndarray

    def select(self, wanted: np.ndarray) -> "CountTable":
        rows = np.flatnonzero(wanted)
        return CountTable([column.take(rows) for column in self.columns], self.counts.take(rows))

    @staticmethod
    def joined(parts: Sequence["CountTable"]) -> "CountTable":
        columns = zip(*(part.columns for part in parts), strict=True)
        counts = np.concatenate([part.counts for part in parts])
        return CountTable([np.concatenate(column) for column in columns], counts)

    def summed(self) -> "CountTable":
        """Return each distinct row once."""
        numbers, firsts = number_rows(*self.columns)
        counts = np.bincount(numbers, self.counts, len(firsts))
        return CountTable([column.take(firsts) for column in self.columns], counts)


class Counts(NamedTuple):
    """A table for each of a model's windows. Its numbers are places in the vocabularies."""

    vocabularies: Mapping[str, Sequence[Any]]
    tables: Mapping[Window, CountTable]
    n_sentences: float
    total_weight: float

    @property
    def n_rows(self) -> int:
        return sum(len(table.counts) for table in self.tables.values())


def count_windows(
    windows: Sequence[Window], lengths: np.ndarray, weights: np.ndarray, **sequences: np.ndarray
) -> dict[Window, CountTable]:
    """Count the windows that slide. `sequences` are the sentences end to end, by vocabulary."""
    padded = {
        name: np.insert(numbers, np.cumsum(lengths), BOUNDARY)
        for name, numbers in sequences.items()
    }
    ends = np.cumsum(lengths + 1) - 1

    def column(vocabulary: str, offset: int) -> np.ndarray:
        shifted = np.roll(padded[vocabulary], -offset)
        # Near either edge of a sentence, the roll brings in another sentence.
        for distance in range(abs(offset)):
            edges = ends - distance if offset > 0 else ends - lengths + distance
            shifted.put(edges, BOUNDARY, mode="clip")
        return shifted

    counts = np.repeat(weights, lengths + 1)
    return {
        window: CountTable([column(*place) for place in window.columns], counts).summed()
        for window in windows
        if window.slides
    }


def sum_counts(parts: Sequence[Counts]) -> Counts:
    """Add up the tables that the first part has. Symbols keep their order of appearance."""
    if len(parts) == 1:
        return parts[0]
    vocabularies, numbers = {}, {}
    for name in parts[0].vocabularies:
        known: dict[Symbol, int] = defaultdict(count().__next__)
        numbers[name] = [
            np.array([*map(known.__getitem__, part.vocabularies[name]), BOUNDARY], np.int32)
            for part in parts
        ]
        vocabularies[name] = list(known)

    def renumbered(window: Window, index: int) -> CountTable:
        columns, counts = parts[index].tables[window]
        pairs = zip(window.columns, columns, strict=True)
        new = [old if name == HASH else numbers[name][index].take(old) for (name, _), old in pairs]
        return CountTable(new, counts)

    def total(window: Window) -> CountTable:
        used = [index for index, part in enumerate(parts) if len(part.tables[window].counts)]
        tables = [renumbered(window, index) for index in used or [0]]
        return CountTable.joined(tables).summed() if len(tables) > 1 else tables[0]

    tables = {window: total(window) for window in parts[0].tables}
    n_sentences = sum(part.n_sentences for part in parts)
    return Counts(vocabularies, tables, n_sentences, sum(part.total_weight for part in parts))


class CountsView:
    """Counts as a model reads them: labels are numbered by their place in `classes`."""

    def __init__(self, counts: Counts, classes: Sequence[Symbol]) -> None:
        self._counts = counts
        self._windows = {window.name: window for window in counts.tables}
        self.n_labels = len(classes)
        places = places_in(classes, counts.vocabularies["labels"])
        self._places = np.append(places, BOUNDARY).astype(np.int32)

    def vocabulary(self, name: str) -> Sequence[Any]:
        return self._counts.vocabularies[name]

    def rows(self, name: str) -> CountTable:
        window = self._windows[name]
        columns, counts = self._counts.tables[window]
        return CountTable(
            [
                self._places.take(column) if vocabulary == "labels" else column
                for (vocabulary, _), column in zip(window.columns, columns, strict=True)
            ],
            counts,
        )

    def relative_rows(self, name: str) -> CountTable:
        """Return a table on the scale where the mean sentence weighs 1."""
        columns, counts = self.rows(name)
        counts = counts / (self._counts.total_weight / self._counts.n_sentences)
        # Single precision rounds away the noise that uniform weights leave in whole numbers.
        return CountTable(columns, np.maximum(counts, 1e-12).astype(np.float32).astype(np.float64))

    def label_pairs(self, relative: bool = False) -> np.ndarray:
        """Return the counts of [previous, next] labels, with the boundary last."""
        (*_, previous, following), counts = (self.relative_rows if relative else self.rows)(
            "transitions"
        )
        size = self.n_labels + 1
        return sum_cells(previous % size, following % size, counts, (size, size))

    @cached_property
    def emissions(self) -> CountTable:
        """The counts of (symbol, label) pairs."""
        columns, counts = self.rows("emissions")
        cells = CountTable(columns[-2:], counts).select(columns[-2] != BOUNDARY)
        return cells.summed() if len(columns) > 2 else cells


def sum_cells(
    rows: np.ndarray, columns: np.ndarray, counts: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    """Return the dense table in which `counts` are added up at (`rows`, `columns`)."""
    cells = rows.astype(np.int64, copy=False) * shape[1] + columns
    return np.bincount(cells, counts, shape[0] * shape[1]).astype(float, copy=False).reshape(shape)


def share(part: np.ndarray, total: np.ndarray, empty: float | np.ndarray = 0.0) -> np.ndarray:
    """Return part / total, or `empty` where the total is zero."""
    return np.where(total > 0, part / np.where(total > 0, total, 1), empty)
