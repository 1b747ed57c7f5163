"""A token a line, in columns: CoNLL-2000, CoNLL-2003, IOB2 and their like."""

import re
import reprlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from numbers import Integral
from typing import Any, NamedTuple, overload

from skhmm._validation.checks import check_rows, check_same_lengths, describe

from ._corpus import Corpus, Sentence, check_strings, check_tagged, read_corpus, write_corpus
from ._files import File, Lines, trim

Columns = int | Sequence[int]

_BREAK = re.compile(r"\s*(-DOCSTART-(\s.*)?)?")
_METADATA = re.compile(r"# +(new(doc|par)\b|[\w.]+ +=( |$))")
_COMMENT = re.compile(r"#+$|# +[^ \t]|#[^ \t]* [^\t]*$")


@overload
def read_columns(
    path: File, token: Columns = ..., tag: int = ..., *, encoding: str = ..., batch_size: None = ...
) -> Corpus: ...
@overload
def read_columns(
    path: File, token: Columns = ..., tag: int = ..., *, encoding: str = ..., batch_size: int
) -> Iterator[Corpus]: ...
def read_columns(
    path: File,
    token: Columns = 0,
    tag: int = -1,
    *,
    encoding: str = "utf-8",
    batch_size: int | None = None,
) -> Corpus | Iterator[Corpus]:
    """Read a file with a token a line and blank lines between sentences.

    The first token's line sets the number of columns, and whether tabs or spaces part them.
    ``-DOCSTART-`` lines count as blank. A ``#`` line before a sentence is a comment if it reads
    ``# key = value`` or does not have the file's columns; otherwise it is a token.

    Parameters
    ----------
    path : path or open file
        The file, plain or gzipped.
    token : int or tuple of int, default=0
        The column of the tokens, counting from 0. Several columns give tuples as tokens.
    tag : int, default=-1
        The column of the tags. Negative numbers count from the right.
    encoding : str, default="utf-8"
        The file's encoding.
    batch_size : int, optional
        If given, return an iterator over ``(X, y)`` batches of this many sentences.

    Returns
    -------
    X : list of lists of str, or of tuples of str
        The tokens of each sentence.
    y : list of lists of str
        Their tags.
    """
    columns = token if isinstance(token, tuple | list) and token else [token]
    if not all(isinstance(column, Integral) for column in [*columns, tag]):
        raise TypeError(
            f"token and tag must be column numbers, got {describe(token)} and {describe(tag)}."
        )
    return read_corpus(path, partial(parse_columns, token=token, tag=tag), encoding, batch_size)


def write_columns(path: File, X: Any, y: Any, *, encoding: str = "utf-8") -> None:
    """Write a token, a tab and its tag on each line, and a blank line after each sentence.

    Parameters
    ----------
    path : path or open file
        Where to write. A path that ends in ``.gz`` is gzipped.
    X : list of lists of str, or of tuples of str
        The tokens of each sentence. A tuple fills several columns.
    y : list of lists of str
        Their tags.
    encoding : str, default="utf-8"
        The file's encoding.
    """
    X = check_rows(X, "X")
    first = next(chain.from_iterable(X), None)
    token: Columns = 0
    sentences: Sequence[tuple[list[Any], list[str]]]
    if isinstance(first, tuple):
        token = range(len(first))
        y = check_strings(y, "y", "tag")
        check_same_lengths(X, y, ("X", "y"))
        sentences = [(list(tokens), list(tags)) for tokens, tags in zip(X, y, strict=True)]
    else:
        sentences = check_tagged(X, y)

    def render(tokens: list[Any], tags: list[str]) -> str:
        cells = ("\t".join(map(str, t)) if isinstance(t, tuple) else t for t in tokens)
        return "".join(f"{cell}\t{tag}\n" for cell, tag in zip(cells, tags, strict=True)) + "\n"

    rule = (
        "All tokens need the same number of columns, each a string that is not empty, holds no "
        "tab or line break, has no space at either end, and is not a comment or -DOCSTART-"
    )
    write_corpus(path, sentences, render, partial(parse_columns, token=token), encoding, rule)


class _Layout(NamedTuple):
    tabs: bool
    width: int

    @classmethod
    def of(cls, line: str) -> "_Layout":
        tabs = "\t" in line.lstrip(" \t")
        return cls(tabs, len(_split(line, tabs)))


def _split(line: str, tabs: bool) -> list[str]:
    if tabs:
        cells = line.split("\t")
        return [cell.strip(" ") for cell in cells] if " " in line else cells
    # Not str.split(): wide and no-break spaces are tokens, or parts of them.
    cells = line.replace("\t", " ").split(" ")
    return [cell for cell in cells if cell] if "" in cells else cells


def _find_layout(lines: Iterator[tuple[int, str]]) -> tuple[_Layout, list[tuple[int, str]]]:
    """Look ahead to a line that is surely a token's; return its layout and the lines passed."""
    passed, example = [], ""
    for number, line in lines:
        passed.append((number, line))
        if not _BREAK.fullmatch(line) and not _METADATA.match(line):
            example = line
            if not _COMMENT.match(line):
                break
    return _Layout.of(example), passed


def _is_comment(line: str, layout: _Layout) -> bool:
    return bool(_METADATA.match(line) or (_COMMENT.match(line) and _Layout.of(line) != layout))


def parse_columns(lines: Lines, token: Columns = 0, tag: int | None = -1) -> Iterator[Sentence]:
    """Yield each sentence's tokens and tags. With `tag=None`, only the tokens are read."""
    # Many files begin each line with its number, which would train without any error.
    n_sentences, n_tokens, all_numbered = 0, 0, token == 0
    for sentence in _parse(lines, token, tag):
        if all_numbered:
            all_numbered = sentence.x == [str(i + 1) for i in range(len(sentence.x))]
            n_sentences, n_tokens = n_sentences + 1, n_tokens + len(sentence.x)
        if all_numbered and n_sentences >= 3 and n_tokens >= n_sentences + 10:
            raise lines.error(
                sentence.numbers[0],
                "column 0 counts 1, 2, 3 in each sentence, so it holds no tokens; name the columns "
                "with token= and tag=, or --token-column and --tag-column",
            )
        yield sentence


def _parse(lines: Lines, token: Columns, tag: int | None) -> Iterator[Sentence]:
    remaining = iter(lines)
    layout, passed = _find_layout(remaining)
    tabs, width = layout
    several = isinstance(token, Sequence)
    wanted = list(token) if isinstance(token, Sequence) else [token]
    n_token_columns = len(wanted)
    if tag is not None:
        wanted.append(tag)
    fault = _column_fault(wanted, width)

    numbers, tokens, tags = sentence = Sentence([], [], [])
    for number, line in chain(passed, remaining):
        if _BREAK.fullmatch(line):
            if tokens:
                yield sentence
                numbers, tokens, tags = sentence = Sentence([], [], [])
        elif tokens or not _is_comment(line, layout):
            cells = _split(line, tabs)
            if len(cells) != width or (not tabs and "\t" in line.lstrip(" \t")):
                kind = "tabs" if tabs else "spaces"
                cause = f"expected {width} columns apart by {kind}, found {reprlib.repr(line)}"
                raise lines.error(number, cause)
            if fault:
                raise lines.error(number, fault)
            values = [cells[column] for column in wanted]
            if "" in values:
                raise lines.error(number, f"column {wanted[values.index('')] % width} is empty")
            numbers.append(number)
            tokens.append(tuple(values[:n_token_columns]) if several else values[0])
            if tag is not None:
                tags.append(values[-1])
    if tokens:
        yield sentence


def _column_fault(wanted: list[int], width: int) -> str | None:
    """Say why the wanted columns cannot be read from such lines, if they cannot."""
    for column in wanted:
        if not -width <= column < width:
            return f"there is no column {column}; the line has {width}, counted from 0"
    if len({column % width for column in wanted}) < len(wanted):
        return f"the token and the tag need a column each, and the line has {width}"
    return None


def set_cell(line: str, column: int, value: str, token: int) -> str:
    """Return a token's line, as it came from the file, with the value in one column.

    The column is added if it is just past the last, or if -1 would overwrite the token.
    """
    text = trim(line)
    before, _, after = line.partition(text)
    tabs, width = _Layout.of(text)
    if column == width or (column == -1 and token % width == width - 1):
        return before + text + ("\t" if tabs or width == 1 else " ") + value + after
    if fault := _column_fault([token, column], width):
        raise ValueError(fault)
    if tabs:
        cells = text.split("\t")
        cells[column] = value
        return before + "\t".join(cells) + after
    cell = list(re.finditer(r"[^ \t]+", text))[column]
    return before + text[: cell.start()] + value + text[cell.end() :] + after
