"""Sentences whose tokens are slices of one array, so that no string need be made for them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from skhmm._structures.spans import Spans
from skhmm._structures.symbols import to_strings


class PackedRows(Sequence[Any]):
    """Kernels read `spans` and `packed_lengths`. To anything else it is lists of strings."""

    def __init__(self, spans: Spans, lengths: np.ndarray) -> None:
        self.spans, self.packed_lengths = spans, lengths
        self._offsets = np.append(0, np.cumsum(lengths))

    def __len__(self) -> int:
        return len(self.packed_lengths)

    def __getitem__(self, index: Any) -> Any:
        rows = range(len(self))[index]
        if isinstance(rows, int):
            return next(iter(self[rows : rows + 1]))
        codes, starts, stops = self.spans
        tokens = slice(self._offsets[rows.start], self._offsets[max(rows.stop, rows.start)])
        starts, stops = starts[tokens], stops[tokens]
        first, last = (starts[0], stops[-1]) if len(starts) else (0, 0)
        spans = Spans(codes[first:last], starts - first, stops - first)
        return PackedRows(spans, self.packed_lengths[index])

    def __iter__(self) -> Iterator[list[str]]:
        tokens, offsets = to_strings(self.spans), self._offsets.tolist()
        return map(tokens.__getitem__, map(slice, offsets, offsets[1:]))
