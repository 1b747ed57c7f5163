"""Sentences whose tokens lie end to end in one array, so that no object need be made for each."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeGuard

import numpy as np

# Tokens are gone through this many at a time, which keeps the scratch arrays in the cache.
PIECE = 2**16


def batch_cuts(lengths: np.ndarray, size: int) -> np.ndarray:
    """Return where to cut a run of sentences, ends included, for batches of about `size`."""
    cuts = np.flatnonzero(np.diff(np.cumsum(lengths) // size)) + 1
    return np.concatenate([[0], cuts, [len(lengths)]])


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Return where each of some consecutive stretches starts, and last where they end."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the integers of some ranges, end to end."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(lengths)


class FlatRows(Sequence[Any]):
    """Its tokens are checked already. To code that knows no better, it is a list of lists."""

    def __init__(self, tokens: Any, lengths: np.ndarray) -> None:
        self.tokens, self.packed_lengths = tokens, lengths
        self._offsets = offsets_of(lengths)

    def _cut(self, start: int, stop: int) -> Any:
        """Return some of `tokens`."""
        return self.tokens[start:stop]

    def flat(self) -> list[Any]:
        """Return all the tokens as Python's own objects."""
        raise NotImplementedError

    def numbered(self) -> tuple[list[Any], np.ndarray] | None:
        """Return the distinct tokens in order of appearance and each one's number, or decline."""
        return None

    def __len__(self) -> int:
        return len(self.packed_lengths)

    def __getitem__(self, index: Any) -> Any:
        rows = range(len(self))[index]
        if isinstance(rows, int):
            return self[rows : rows + 1].flat()
        if rows.step != 1:
            return list(self)[index]
        tokens = self._cut(self._offsets[rows.start], self._offsets[max(rows.stop, rows.start)])
        return type(self)(tokens, self.packed_lengths[index])

    def __iter__(self) -> Iterator[list[Any]]:
        for start, stop in pairwise(batch_cuts(self.packed_lengths, PIECE).tolist()):
            part = self[start:stop]
            tokens, offsets = part.flat(), part._offsets.tolist()
            yield from map(tokens.__getitem__, map(slice, offsets, offsets[1:]))


def is_flat(rows: object) -> TypeGuard[FlatRows]:
    # Asking an abstract class takes a good part of a short call's time.
    return type(rows) is not list and isinstance(rows, FlatRows)


def pieces_of(rows: Any) -> Iterator[Any]:
    """Yield all the tokens in order, as batches of one short row."""
    if not is_flat(rows):
        yield from ([row[at : at + PIECE]] for row in rows for at in range(0, len(row), PIECE))
        return
    size = int(rows._offsets[-1])
    for start, stop in pairwise([*range(0, size, PIECE), size]):
        yield type(rows)(rows._cut(start, stop), np.array([stop - start]))


class IntegerRows(FlatRows):
    """`tokens` is an array of any type that int64 can hold."""

    @classmethod
    def of(cls, values: Any) -> "IntegerRows | None":
        """Take a table of integers, or a list of arrays of them, and decline anything else."""
        if _holds_integers(values, 2):
            return cls(values.ravel(), np.full(len(values), values.shape[1], np.int64))
        is_list = isinstance(values, list | tuple) and values and _holds_integers(values[0], 1)
        if not (is_list and all(_holds_integers(row, 1) for row in values)):
            return None
        lengths = np.fromiter(map(len, values), np.int64, len(values))
        return cls(np.concatenate(values) if len(values) > 1 else values[0], lengths)

    def flat(self) -> list[int]:
        return self.tokens.tolist()

    def few_values(self) -> np.ndarray | None:
        """Return the integers from 0 to the greatest token, if those hold all and are fewer."""
        if len(self.tokens) and self.tokens.min() >= 0:
            size = int(self.tokens.max()) + 1
            return np.arange(size) if size <= len(self.tokens) else None
        return None

    def numbered(self) -> tuple[list[int], np.ndarray]:
        values, size, distinct = self.tokens, len(self.tokens), self.few_values()
        if distinct is None:
            distinct, values = np.unique(values, return_inverse=True)
        places, seen = np.full(len(distinct), -1, np.int32), 0
        numbers = np.empty(size, np.int32)
        for start in range(0, size, PIECE):
            piece, found = values[start : start + PIECE], numbers[start : start + PIECE]
            if places.take(piece, out=found, mode="clip").min() < 0:
                new, firsts = np.unique(piece[found < 0], return_index=True)
                places[new[firsts.argsort()]] = seen + np.arange(len(new))
                seen += len(new)
                places.take(piece, out=found, mode="clip")
        return distinct[places.argsort()[len(places) - seen :]].tolist(), numbers


def _holds_integers(values: Any, ndim: int) -> bool:
    if type(values) not in (np.ndarray, np.memmap):  # A masked array has gaps.
        return False
    kind = values.dtype.kind
    return values.ndim == ndim and (kind == "i" or (kind == "u" and values.itemsize < 8))
