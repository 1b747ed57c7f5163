"""The table of corpus formats. Parsers are imported on use, so that help comes at once."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from skhmm.io._corpus import Parser

# A column of tags goes by name in CoNLL-U and by number in other tables.
Column = str | int


def _conllu(args: Namespace, column: Column | None) -> "Parser":
    from skhmm.io._conllu import check_column, parse_conllu

    # Reading the words as their own tags lets every other column hold anything.
    return partial(parse_conllu, field=check_column(str(column or "form")))


def _columns(args: Namespace, column: Column | None) -> "Parser":
    from skhmm.io._columns import parse_columns

    tag = None if column is None else int(column)
    return partial(parse_columns, token=args.token_column, tag=tag)


def _slashed(args: Namespace, column: Column | None) -> "Parser":
    from skhmm.io._slashed import parse_slashed

    return partial(parse_slashed, sentence_end=args.sentence_end)


def _segmented(args: Namespace, column: Column | None) -> "Parser":
    from skhmm.io._segmented import parse_segmented

    return parse_segmented


def _bmes(args: Namespace, column: Column | None) -> "Parser":
    from skhmm.io._segmented import parse_bmes

    return parse_bmes


class Format(NamedTuple):
    """What the commands know of a format. A table has a token a line, and `tag` can fill it in."""

    parser: Callable[[Namespace, Column | None], "Parser"]  # with no column, only tokens are read
    suffixes: tuple[str, ...] = ()
    tagged: bool = True  # whether sentences are (words, tags), and not (text, words)
    column_option: str | None = None  # for a table, the option that names the tags' column
    default_column: Column | None = None


FORMATS = {
    "conllu": Format(_conllu, (".conllu",), True, "--column", "upos"),
    "columns": Format(
        _columns, (".conll", ".iob", ".iob2", ".bio", ".tsv"), True, "--tag-column", -1
    ),
    "slashed": Format(_slashed),
    "segmented": Format(_segmented, tagged=False),
    "bmes": Format(_bmes, (".bmes",), tagged=False),
}
# Its records are texts with spans, which are no sentences of words.
JSON_LINES = "jsonl"
TABLES = tuple(name for name, format in FORMATS.items() if format.column_option)


def format_by_suffix(path: str) -> str | None:
    """Return the format that a file's name stands for, if any."""
    suffix = PurePath(path.lower().removesuffix(".gz")).suffix
    if suffix == ".jsonl":
        return JSON_LINES
    return next((name for name, format in FORMATS.items() if suffix in format.suffixes), None)


def named_column(format: str, args: Namespace) -> Column | None:
    """Return the column that the options name for a file in this format, if any."""
    own = FORMATS[format].column_option
    if own is None:
        return None
    values = {"--column": args.column, "--tag-column": args.tag_column}
    for option, value in values.items():
        if value is not None and values[own] is None:
            raise ValueError(f"The {format} format takes {own}, not {option}.")
    return values[own]
