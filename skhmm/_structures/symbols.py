"""Strings and integer tokens as arrays of code points."""

import codecs
import sys
from itertools import chain
from typing import Any

import numpy as np

from skhmm._numba.compile import kernel, unsigned
from skhmm._structures.spans import Spans
from skhmm._validation.checks import Rows, check_symbols, lengths_of

# Begins the digits of an integer token. It is past Unicode, so 1 and "1" stay apart.
INTEGER_MARK = 0x110000

_decode: Any = codecs.getdecoder(f"utf-32-{sys.byteorder[0]}e")


def to_codes(text: str) -> np.ndarray:
    # Python encodes "utf-32" faster than "utf-32-le". The offset skips its byte-order mark.
    return np.frombuffer(bytearray(text, "utf-32", "surrogatepass"), np.int32, -1, 4)


def to_text(codes: np.ndarray) -> str:
    return _decode(codes, "surrogatepass")[0]


def to_strings(spans: Spans) -> list[str]:
    text = to_text(spans.codes)
    return [text[i:j] for i, j in zip(spans.starts.tolist(), spans.stops.tolist(), strict=True)]


def join_tokens(rows: Rows) -> np.ndarray | None:
    """Return the code points of all tokens with NUL between them, or None unless all are strings.

    Splitting those is far quicker than measuring each token, and right unless a token holds a NUL.
    """
    try:
        return to_codes("\0".join(map("\0".join, filter(None, rows))))
    except TypeError:
        return None


def spell(rows: Rows, first: int = 0) -> Spans:
    """Return the tokens of all rows as code points; `first` numbers the rows in errors."""
    if hasattr(rows, "spans"):  # PackedRows
        return rows.spans
    codes = join_tokens(rows)
    if codes is not None:
        starts, stops = split_at_nul(codes)
        if len(starts) == sum(map(len, rows)):
            return Spans(codes, starts, stops)
    tokens = list(chain.from_iterable(check_symbols(rows, "X", "token", first=first)))
    strings = [token if isinstance(token, str) else f"#{token:x}" for token in tokens]
    lengths = lengths_of(strings)
    stops = np.cumsum(lengths)
    spans = Spans(to_codes("".join(strings)), stops - lengths, stops)
    integers = np.array([not isinstance(token, str) for token in tokens], bool)
    spans.codes[spans.starts[integers]] = INTEGER_MARK
    return spans


@kernel
def split_at_nul(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    n_spans = 1
    for index in range(len(codes)):
        n_spans += codes[index] == 0
    starts, stops = np.empty(n_spans, np.int64), np.empty(n_spans, np.int64)
    span = 0
    for index in range(len(codes)):
        # Always writing, and advancing only at a NUL, avoids a mispredicted branch.
        stops[unsigned(span)] = index
        span += codes[index] == 0
    stops[span] = len(codes)
    starts[0] = 0
    for span in range(1, n_spans):
        starts[span] = stops[span - 1] + 1
    return starts, stops
