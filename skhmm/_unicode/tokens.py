"""Tokens as code points, with one spelling for all that are canonically equal."""

from typing import Literal

from skhmm._structures.spans import Spans
from skhmm._structures.symbols import spell
from skhmm._unicode.characters import is_composed
from skhmm._validation.checks import Rows
from skhmm._validation.symbols import normalised


def spell_tokens(rows: Rows, first: int = 0, form: Literal["NFC", "NFD"] = "NFC") -> Spans:
    """Check tokens and spell them in a normal form; `first` numbers the rows in errors."""
    spans = spell(rows, first)
    if form == "NFC" and is_composed(spans.codes):
        return spans
    return spell([normalised(row, form) for row in rows])
