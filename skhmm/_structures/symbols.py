"""Strings and integer tokens as arrays of code points."""

import codecs
import sys
from itertools import chain
from typing import Any

import numpy as np

from skhmm._numba.compile import kernel, unsigned
from skhmm._structures.spans import Spans
from skhmm._validation.checks import Rows, check_symbols, lengths_of
from skhmm._validation.packed import IntegerRows, is_flat

# Begins the digits of an integer token. It is past Unicode, so 1 and "1" stay apart.
INTEGER_MARK = 0x110000
_MINUS, _DIGITS = ord("-"), np.array([*b"0123456789abcdef"], np.int32)
_NO_ENDS = np.empty(0, np.int64)

_decode: Any = codecs.getdecoder(f"utf-32-{sys.byteorder[0]}e")


def to_codes(text: str) -> np.ndarray:
    # Python encodes "utf-32" faster than "utf-32-le". The offset skips its byte-order mark.
    return np.frombuffer(bytearray(text, "utf-32", "surrogatepass"), np.int32, -1, 4)


def to_text(codes: np.ndarray) -> str:
    return _decode(codes, "surrogatepass")[0]


def to_strings(spans: Spans) -> list[str]:
    text = to_text(spans.codes)
    return [text[i:j] for i, j in zip(spans.starts.tolist(), spans.stops.tolist(), strict=True)]


def join_tokens(rows: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Return all tokens for `with_ends`, or None unless they are flat rows or lists of strings.

    Strings get a NUL between them, and no ends yet. Splitting those is far quicker than measuring
    each token, and right unless a token holds a NUL.
    """
    if is_flat(rows):
        return _spell_flat(rows)
    try:
        codes = to_codes("\0".join(map("\0".join, filter(None, rows))))
    except TypeError:
        return None
    return codes, _NO_ENDS, _NO_ENDS  # Naming the fields would slow a short call.


def _spell_flat(rows: Any) -> Spans:
    if isinstance(rows.tokens, Spans):
        return rows.tokens
    if isinstance(rows, IntegerRows):
        return Spans(*_spell_integers(rows.tokens.astype(np.int64)))
    text, offsets = rows.joined()
    return Spans(to_codes(text), offsets[:-1], offsets[1:])


def spell(rows: Rows, first: int = 0) -> Spans:
    """Return the tokens of all rows as code points; `first` numbers the rows in errors."""
    if is_flat(rows):
        return _spell_flat(rows)
    if joined := join_tokens(rows):
        starts, stops = with_ends(*joined)
        if len(starts) == sum(map(len, rows)):
            return Spans(joined[0], starts, stops)
    tokens = list(chain.from_iterable(check_symbols(rows, "X", "token", first=first)))
    strings = [token if isinstance(token, str) else f"#{token:x}" for token in tokens]
    lengths = lengths_of(strings)
    stops = np.cumsum(lengths)
    spans = Spans(to_codes("".join(strings)), stops - lengths, stops)
    integers = np.array([not isinstance(token, str) for token in tokens], bool)
    spans.codes[spans.starts[integers]] = INTEGER_MARK
    return spans


@kernel
def _spell_integers(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Spell each as `spell` does: the mark, any minus sign, and its hexadecimal digits."""
    offsets = np.empty(len(values) + 1, np.int64)
    offsets[0] = 0
    for index in range(len(values)):
        size, rest = 2 + (values[index] < 0), unsigned(abs(values[index]))
        while rest := rest >> unsigned(4):
            size += 1
        offsets[index + 1] = offsets[index] + size
    codes = np.empty(offsets[-1], np.int32)
    for index in range(len(values)):
        start, rest = offsets[index], unsigned(abs(values[index]))
        codes[start], codes[start + 1] = INTEGER_MARK, _MINUS
        for place in range(offsets[index + 1] - 1, start + (values[index] < 0), -1):
            codes[place], rest = _DIGITS[rest & unsigned(15)], rest >> unsigned(4)
    return codes, offsets[:-1], offsets[1:]


@kernel
def with_ends(
    codes: np.ndarray, starts: np.ndarray, stops: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the starts and the stops. If none are given, they are found at each NUL."""
    if len(starts):
        return starts, stops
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
