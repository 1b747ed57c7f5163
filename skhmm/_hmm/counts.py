"""What training keeps: weighted counts of windows of symbols and labels. Counts add."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from skhmm._structures.hashing import number_rows
from skhmm._validation.checks import Symbol

# The symbol and the label outside a sentence. As an index it picks a table's last row.
BOUNDARY = -1

# For each tally that a model keeps, its columns: the vocabulary, and the offset in the window.
# Every model has "emissions", which ends with a symbol and its label, and "transitions", which
# ends with two labels in a row.
Layout = dict[str, tuple[tuple[str, int], ...]]


class CountTable(NamedTuple):
    """CountTable of numbers, as columns, with a count for each."""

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


class Counts:
    """The vocabularies and tallies of one model."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        names = {name for columns in layout.values() for name, _ in columns}
        self.vocabularies: dict[str, dict[Any, int]] = {name: {} for name in sorted(names)}
        self.n_sentences = 0.0
        self.total_weight = 0.0
        self._blocks: dict[str, list[CountTable]] = {
            name: [CountTable([np.empty(0, np.int32) for _ in columns], np.empty(0))]
            for name, columns in layout.items()
        }
        self._n_waiting = dict.fromkeys(layout, 0)

    def number(self, vocabulary: str, items: Iterable[Symbol]) -> np.ndarray:
        """Add distinct items to a vocabulary. Returns their numbers, followed by BOUNDARY."""
        known = self.vocabularies[vocabulary]
        if not known:
            known.update(zip(items, count()))
            return np.append(np.arange(len(known), dtype=np.int32), np.int32(BOUNDARY))
        numbers = [known.setdefault(item, len(known)) for item in items]
        return np.array([*numbers, BOUNDARY], np.int32)

    def add_rows(self, name: str, rows: CountTable) -> None:
        """Add rows, each of them distinct, to a tally."""
        blocks = self._blocks[name]
        if not len(blocks[0].counts):
            blocks[0] = rows
            return
        blocks.append(rows)
        # Summing only once the tally has doubled keeps the cost in proportion to what is added.
        self._n_waiting[name] += len(rows.counts)
        if self._n_waiting[name] > len(blocks[0].counts):
            self.rows(name)

    def add_sentences(
        self, lengths: np.ndarray, weights: np.ndarray, **sequences: np.ndarray
    ) -> None:
        """Count the window that ends at each position, and at the end of each sentence.

        `sequences` are the sentences end to end, by vocabulary. They fill "emissions",
        "transitions" and, if there is one, "skips".
        """
        ends = np.cumsum(lengths)
        firsts = ends - lengths + np.arange(len(ends))
        padded = {name: np.insert(numbers, ends, BOUNDARY) for name, numbers in sequences.items()}

        def column(vocabulary: str, offset: int) -> np.ndarray:
            shifted = np.roll(padded[vocabulary], -offset)
            if offset < 0:
                shifted[firsts] = BOUNDARY
            return shifted

        counts = np.repeat(weights, lengths + 1)
        for name in self.layout.keys() & {"emissions", "transitions", "skips"}:
            self.add_rows(
                name, CountTable([column(*c) for c in self.layout[name]], counts).summed()
            )
        self.n_sentences += len(lengths)
        self.total_weight += float(weights.sum())

    def add(self, other: "Counts", weight: float = 1.0) -> None:
        """Add the counts of a model with the same layout."""
        numbers = {name: self.number(name, known) for name, known in other.vocabularies.items()}
        for name, layout in self.layout.items():
            columns, counts = other.rows(name)
            columns = [numbers[v][column] for (v, _), column in zip(layout, columns, strict=True)]
            self.add_rows(name, CountTable(columns, counts * weight))
        self.n_sentences += other.n_sentences
        self.total_weight += other.total_weight * weight

    def rows(self, name: str) -> CountTable:
        """Return a tally, each row once."""
        blocks = self._blocks[name]
        if len(blocks) > 1:
            blocks = [CountTable.joined(blocks).summed()]
            self._blocks[name], self._n_waiting[name] = blocks, 0
        return blocks[0]


class CountsView:
    """Counts as a model reads them: labels are numbered by their place in `classes`."""

    def __init__(self, counts: Counts, classes: Sequence[Symbol]) -> None:
        self._counts = counts
        self.n_labels = len(classes)
        places = {label: place for place, label in enumerate(classes)}
        labels = counts.vocabularies["labels"]
        self._places = np.array([*map(places.__getitem__, labels), BOUNDARY], np.int32)

    def vocabulary(self, name: str) -> list[Any]:
        return list(self._counts.vocabularies[name])

    def rows(self, name: str) -> CountTable:
        columns, counts = self._counts.rows(name)
        layout = self._counts.layout[name]
        return CountTable(
            [
                self._places.take(column) if vocabulary == "labels" else column
                for (vocabulary, _), column in zip(layout, columns, strict=True)
            ],
            counts,
        )

    def relative_rows(self, name: str) -> CountTable:
        """Return a tally on the scale where the mean sentence weighs 1."""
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
