"""Plain-text tables whose columns line up in a terminal, whatever the script."""

import unicodedata
from collections.abc import Sequence
from typing import Any


def _width(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me")
    )


def _show(value: Any) -> str:
    if value is None:
        return "--"
    if isinstance(value, float):
        return f"{value:.4f}"
    text = str(value)
    return text if text.isprintable() else repr(text)


def format_table(rows: Sequence[Sequence[Any]], align: str) -> str:
    """Lay out rows of values; `align` has "<" or ">" for each column. None shows as "--"."""
    cells = [[_show(value) for value in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def pad(cell: str, width: int, side: str) -> str:
        gap = " " * (width - _width(cell))
        return cell + gap if side == "<" else gap + cell

    return "\n".join("  ".join(map(pad, row, widths, align)).rstrip() for row in cells)
