"""Tokens as code points, with one spelling for all that are canonically equal."""

import unicodedata
from typing import Literal

import numpy as np

from skhmm._structures.spans import Spans
from skhmm._structures.symbols import spell, to_codes, to_text, with_ends
from skhmm._unicode.characters import is_composed
from skhmm._validation.checks import Rows
from skhmm._validation.packed import IntegerRows, is_flat, ranges
from skhmm._validation.symbols import normalised


def spell_tokens(rows: Rows, first: int = 0, form: Literal["NFC", "NFD"] = "NFC") -> Spans:
    """Check tokens and spell them in a normal form; `first` numbers the rows in errors."""
    spans = spell(rows, first)
    if (form == "NFC" and is_composed(spans.codes)) or type(rows) is IntegerRows:
        return spans
    if is_flat(rows) and spans.codes.all():
        # NUL joins no neighbour, so one string of all the tokens is normalised as each would be.
        codes = to_codes(unicodedata.normalize(form, to_text(_with_nuls(spans))))
        return Spans(codes, *(ends[:-1] for ends in with_ends(codes, *[spans.starts[:0]] * 2)))
    return spell([normalised(row, form) for row in rows])


def _with_nuls(spans: Spans) -> np.ndarray:
    """Return the strings end to end, with a NUL after each."""
    sizes = spans.stops - spans.starts + 1
    codes = np.append(spans.codes, np.int32(0)).take(ranges(spans.starts, sizes))
    codes[sizes.cumsum() - 1] = 0
    return codes
