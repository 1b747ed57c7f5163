"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, overload

from skhmm._validation.checks import describe

from ._conventions import is_blank, unquote
from ._corpus import Corpus, Sentence, check_tagged, read_corpus, write_corpus
from ._files import File, Lines

FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")

_RANGE_OR_EMPTY_NODE = re.compile(r"[0-9]+[-.][0-9]+")
_GLOBAL_COLUMNS = re.compile(r"# *global\.columns *=(.*)")


@overload
def read_conllu(
    path: File, column: str = ..., *, encoding: str = ..., batch_size: None = ...
) -> Corpus: ...
@overload
def read_conllu(
    path: File, column: str = ..., *, encoding: str = ..., batch_size: int
) -> Iterator[Corpus]: ...
def read_conllu(
    path: File, column: str = "upos", *, encoding: str = "utf-8", batch_size: int | None = None
) -> Corpus | Iterator[Corpus]:
    """Read the words of a CoNLL-U file, with one of its columns as their tags.

    Comments, multiword ranges (``1-2``) and empty nodes (``2.1``) are not words. An
    underscore is returned as it stands. CoNLL-U Plus's ``# global.columns`` is obeyed.

    Parameters
    ----------
    path : path or open file
        The file, plain or gzipped.
    column : str, default="upos"
        The column that holds the tags: "upos", "xpos", "feats", "deprel" or any other.
    encoding : str, default="utf-8"
        The file's encoding.
    batch_size : int, optional
        If given, return an iterator over ``(X, y)`` batches of this many sentences.

    Returns
    -------
    X : list of lists of str
        The words of each sentence.
    y : list of lists of str
        Their tags.
    """
    parse = partial(parse_conllu, field=check_column(column))
    return read_corpus(path, parse, encoding, batch_size)


def write_conllu(
    path: File, X: Any, y: Any, column: str = "upos", *, encoding: str = "utf-8"
) -> None:
    """Write words and tags as CoNLL-U, with an underscore in every other column.

    Parameters
    ----------
    path : path or open file
        Where to write. A path that ends in ``.gz`` is gzipped.
    X : list of lists of str
        The words of each sentence.
    y : list of lists of str
        Their tags.
    column : str, default="upos"
        The column for the tags.
    encoding : str, default="utf-8"
        The file's encoding.
    """
    field = field_index(column)

    def render(words: list[str], tags: list[str]) -> str:
        rows = [[str(i), word, *"________"] for i, word in enumerate(words, 1)]
        for row, tag in zip(rows, tags, strict=True):
            # An empty field does not read back, so the sentence is refused.
            row[field] = (
                tag if fits_field(tag, FIELDS[field]) and fits_field(row[1], "form") else ""
            )
        return "".join("\t".join(row) + "\n" for row in rows) + "\n"

    rule = (
        "A field must not be empty. Only FORM, LEMMA and MISC may hold whitespace: single "
        "spaces, and not at either end"
    )
    parse = partial(parse_conllu, field=field)
    write_corpus(path, check_tagged(X, y), render, parse, encoding, rule)


def field_index(column: str) -> int:
    """Return the position of a named column."""
    if not isinstance(column, str) or column.lower() not in FIELDS:
        raise ValueError(f"column must be one of {', '.join(FIELDS)}; got {describe(column)}.")
    return FIELDS.index(column.lower())


def check_column(column: str) -> str:
    """Return a column's name in lower case. CoNLL-U Plus's own names hold a colon."""
    is_plus = isinstance(column, str) and ":" in column
    return column.lower() if is_plus else FIELDS[field_index(column)]


def fits_field(value: str, column: str) -> bool:
    """Whether the format allows the value's whitespace in that column."""
    parts = value.split()
    if column in ("form", "lemma", "misc"):
        return bool(parts) and len(" ".join(parts)) == len(value)
    return parts == [value]


class Block(NamedTuple):
    """The lines of one sentence."""

    comments: list[str]
    numbers: list[int]
    words: list[str]
    tags: list[str]
    misc: list[str]
    # Of each multiword token: its line number, ID, form and MISC.
    ranges: list[tuple[int, str, str, str]]


def parse_conllu(lines: Lines, field: int | str) -> Iterator[Sentence]:
    """Yield each sentence's words, and the values of a field: its name, or its usual position."""
    for block in parse_blocks(lines, field if isinstance(field, str) else FIELDS[field]):
        yield Sentence(block.numbers, block.words, block.tags)


def parse_blocks(lines: Lines, column: str) -> Iterator[Block]:
    """Yield each sentence, with the named column as its tags."""
    names: Sequence[str] = FIELDS
    width, id, form, field, misc = _positions(names, column)
    comments, numbers, words, tags, notes, ranges = block = Block([], [], [], [], [], [])
    for number, line in lines:
        fields = line.split("\t")
        if '"' in line:
            fields = _unquoted(fields, form)
        if len(fields) == width and (id is None or fields[id] == str(len(words) + 1)):
            if field is None:
                raise lines.error(number, f"there is no {column.upper()} among {' '.join(names)}")
            word, tag = fields[form].strip(" "), fields[field].strip(" ")
            if not word or not tag:
                name = column.upper() if word else "FORM"
                raise lines.error(number, f"{name} is empty; CoNLL-U writes _ for no value")
            numbers.append(number)
            words.append(word)
            tags.append(tag)
            notes.append("_" if misc is None else fields[misc])
        elif is_blank(line):
            if words:
                yield block
                comments, numbers, words, tags, notes, ranges = block = Block(
                    [], [], [], [], [], []
                )
        elif declared := _declared_columns(fields):
            if "form" not in declared:
                raise lines.error(number, "the columns that are named here lack FORM")
            lines.columns = names = declared
            width, id, form, field, misc = _positions(names, column)
        elif fields[0].startswith("#"):
            comments.append(fields[0])
        elif len(fields) != width or id is None:
            raise lines.error(number, f"expected {width} fields apart by tabs, found {len(fields)}")
        elif not _RANGE_OR_EMPTY_NODE.fullmatch(fields[id]):
            cause = f"expected the ID {len(words) + 1}, found {fields[id][:20]!r}"
            hint = "; a blank line must end each sentence" if fields[id] == "1" else ""
            raise lines.error(number, cause + hint)
        elif "-" in fields[id]:
            ranges.append((number, fields[id], fields[form], "_" if misc is None else fields[misc]))
    if words:
        yield block


def _positions(
    names: Sequence[str], column: str
) -> tuple[int, int | None, int, int | None, int | None]:
    """Return the number of columns, and where ID, FORM, the tags and MISC are."""
    where = {name: position for position, name in enumerate(names)}
    return len(names), where.get("id"), where["form"], where.get(column), where.get("misc")


def _declared_columns(fields: list[str]) -> list[str] | None:
    """Return the names in CoNLL-U Plus's first line, or in a header row."""
    if fields[0].startswith("#"):
        match = _GLOBAL_COLUMNS.match(" ".join(fields))
        return match[1].lower().split() if match else None
    names = [field.strip().lower() for field in fields]
    return names if names[:2] == ["id", "form"] else None


def _unquoted(fields: list[str], form: int) -> list[str]:
    # CoNLL-U has no quoting, and treebanks do have words such as "a". So quotes are taken for a
    # spreadsheet's only round what it must quote, or where it has quoted the whole line.
    if fields[0].startswith('"') and form:
        return list(map(unquote, fields))
    return [unquote(field) if '""' in field else field for field in fields]
