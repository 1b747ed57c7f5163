"""Choosing the format of a labelled file, and reading it."""

import sys
from argparse import Namespace
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

from skhmm.io._columns import parse_columns
from skhmm.io._conllu import field_index, parse_conllu
from skhmm.io._corpus import Parser
from skhmm.io._files import open_lines
from skhmm.io._segmented import parse_bmes, parse_segmented
from skhmm.io._slashed import parse_slashed

_SUFFIXES = {".conllu": "conllu", ".bmes": "bmes"} | dict.fromkeys(
    (".conll", ".iob", ".iob2", ".bio", ".tsv"), "columns"
)


class Labelled(NamedTuple):
    """A file's sentences, with the line that each starts on. Segmented text has no tags."""

    name: str
    numbers: list[int]
    words: list[list[str]]
    tags: list[list[str]] | None


def format_by_suffix(path: str) -> str | None:
    """Return the format that a file's name stands for, if any."""
    return _SUFFIXES.get(PurePath(path.lower().removesuffix(".gz")).suffix)


def read_labelled(path: str, given: str | None, default: str, args: Namespace) -> Labelled:
    """Read a file in the given format, or else that of its suffix, or else the default."""
    stated = given or format_by_suffix(path)
    format = stated or default
    parsers: dict[str, Parser] = {
        "conllu": partial(parse_conllu, field=field_index(args.column)),
        "columns": partial(parse_columns, token=args.token_column, tag=args.tag_column),
        "slashed": partial(parse_slashed, sentence_end=args.sentence_end),
        "segmented": parse_segmented,
        "bmes": parse_bmes,
    }
    with open_lines(sys.stdin.buffer if path == "-" else path, args.encoding) as lines:
        try:
            sentences = list(parsers[format](lines))
        except ValueError as error:
            hint = "" if stated else f" It was read as {format}; --format names another format."
            raise ValueError(f"{error}{hint}") from error
    if not sentences:
        raise ValueError(f"{lines.name} holds no sentences.")
    numbers = [sentence.numbers[0] for sentence in sentences]
    X, y = [sentence.x for sentence in sentences], [sentence.y for sentence in sentences]
    if format not in ("segmented", "bmes"):
        return Labelled(lines.name, numbers, X, y)
    if not stated and _seems_labelled(y):
        raise ValueError(
            f"{lines.name} seems to hold tags as well as words; name its format with --format."
        )
    return Labelled(lines.name, numbers, y, None)


def _seems_labelled(rows: list[list[str]]) -> bool:
    """Any text parses as segmented, so a forgotten --format would otherwise pass unnoticed."""
    if all("/" in word for row in rows for word in row):
        return True
    # Columns give every line the same length, and end it with one of a few tags.
    rows = [row for row in rows if not row[0].startswith("#")]
    lengths, last = set(map(len, rows)), {row[-1] for row in rows}
    return (
        len(lengths) == 1
        and lengths != {1}
        and 2 * len(last) < len(rows)
        and all(tag.isascii() for tag in last)
    )
