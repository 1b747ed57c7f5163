"""Sentences whose tokens are slices of one array of code points."""

from skhmm._structures.spans import Spans
from skhmm._structures.symbols import to_strings
from skhmm._validation.packed import FlatRows


class PackedRows(FlatRows):
    """`tokens` are `Spans`."""

    def _cut(self, start: int, stop: int) -> Spans:
        codes, starts, stops = self.tokens
        starts, stops = starts[start:stop], stops[start:stop]
        first, last = (starts.min(), stops.max()) if len(starts) else (0, 0)
        return Spans(codes[first:last], starts - first, stops - first)

    def flat(self) -> list[str]:
        return to_strings(self.tokens)
