"""A token a line, in columns: CoNLL-2000, CoNLL-2003, IOB2 and their like."""

import re
import reprlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, takewhile
from numbers import Integral
from typing import Any, NamedTuple, overload

from skhmm._validation.checks import check_rows, check_same_lengths, describe

from ._conventions import is_blank, is_comment, is_header, named_columns, quote, unquote
from ._corpus import Corpus, Sentence, check_strings, check_tagged, read_corpus, write_corpus
from ._files import File, Lines, trim

Columns = int | Sequence[int]
Line = tuple[int, str]

_DOCSTART = re.compile(r'\s*"?-DOCSTART-"?(\s.*)?')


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
    ``-DOCSTART-`` lines count as blank. A header row and comments before a sentence are passed
    over, and a cell in a spreadsheet's quotes reads as its value.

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
        rows = (
            (*token, tag) if isinstance(token, tuple) else (token, tag)
            for token, tag in zip(tokens, tags, strict=True)
        )
        return "".join("\t".join(quote(str(cell)) for cell in row) + "\n" for row in rows) + "\n"

    rule = (
        "All tokens need the same number of columns, each a string that is not empty, holds no "
        "tab or line break, has no space at either end, and is not a comment, header or -DOCSTART-"
    )
    write_corpus(path, sentences, render, partial(parse_columns, token=token), encoding, rule)


class _Layout(NamedTuple):
    tabs: bool
    width: int

    @classmethod
    def of(cls, line: str) -> "_Layout":
        tabs = "\t" in line.lstrip(" \t") or (line.startswith(" \t") and " " not in line[1:])
        return cls(tabs, len(_split(line, tabs)))


def _split(line: str, tabs: bool) -> list[str]:
    if tabs:
        cells = line.split("\t")
        if " " in line:
            # A space alone is a token, in files that label every character.
            cells = [cell.strip(" ") or cell[:1] for cell in cells]
    else:
        # Not str.split(): wide and no-break spaces are tokens, or parts of them.
        cells = line.replace("\t", " ").split(" ")
        if "" in cells:
            cells = [cell for cell in cells if cell]
        if len(cells) == 1 and line == f"  {cells[0]}":
            cells.insert(0, " ")
    return list(map(unquote, cells)) if '"' in line else cells


def cells_of(line: str) -> list[str]:
    """Return the cells of a token's line, as it came from a file in columns."""
    return _split(trim(line), _Layout.of(trim(line)).tabs)


def _blocks(lines: Lines) -> Iterator[list[Line]]:
    """Yield each run of lines between blank ones."""
    block: list[Line] = []
    for number, line in lines:
        if not is_blank(line) and not ("-DOCSTART-" in line and _DOCSTART.fullmatch(line)):
            block.append((number, line))
        elif block:
            yield block
            block = []
    if block:
        yield block


def _may_be_comment(line: str) -> bool:
    return line.startswith(("#", '"#')) and is_comment(_plain(line), could_be_data=False)


def _plain(line: str) -> str:
    return "\t".join(map(unquote, line.split("\t")))


def _token_lines(lines: Lines, tokens_come_first: bool) -> Iterator[tuple[_Layout, list[Line]]]:
    """Yield the file's layout with each sentence's lines, less comments and headers."""
    layout, header = None, None
    # Blocks of nothing but # lines wait for a line that is surely a token's to show the layout.
    waiting: list[list[Line]] = []
    for block in _blocks(lines):
        if layout is None and header is None:
            top = next((line for _, line in block if not _may_be_comment(line)), None)
            if top is not None and is_header(cells_of(top)):
                header = top
                lines.columns = [name.lower() for name in cells_of(top)]
        if header is not None:
            # Everywhere, since joined files repeat it.
            block = [item for item in block if item[1] != header]
        waiting.append(block)
        if layout is None:
            example = next((line for _, line in block if not _may_be_comment(line)), None)
            if example is None:
                continue
            layout = _Layout.of(example)
        for block in waiting:
            yield layout, _without_comments(block, layout, tokens_come_first)
        waiting = []
    for block in waiting:
        if block:
            layout = layout or _Layout.of(waiting[-1][-1][1] if waiting[-1] else "")
            yield layout, _without_comments(block, layout, tokens_come_first)


def _without_comments(block: list[Line], layout: _Layout, tokens_come_first: bool) -> list[Line]:
    n_remarks = sum(1 for _ in takewhile(lambda item: _may_be_comment(item[1]), block))
    if not n_remarks:
        return block
    # Where the first column numbers the tokens, no token's line starts with #.
    rest = block[n_remarks:]
    is_numbered = len(rest) > tokens_come_first and all(
        _split(line, layout.tabs)[0] == str(i) for i, (_, line) in enumerate(rest, 1)
    )
    for position, (_, line) in enumerate(block[:n_remarks]):
        if not is_comment(_plain(line), not is_numbered and _could_be_token(line, layout)):
            return block[position:]
    return rest


def _could_be_token(line: str, layout: _Layout) -> bool:
    """Whether a line that starts with # has the file's columns, and no prose in them."""
    if _Layout.of(line) != layout:
        return False
    cells = cells_of(line)
    if layout.tabs:
        return " " not in cells[0] and " " not in cells[-1]
    return cells[0] != "##" or cells[-1].isupper()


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
    several = isinstance(token, Sequence)
    wanted = list(token) if isinstance(token, Sequence) else [token]
    n_token_columns = len(wanted)
    blocks = _token_lines(lines, 0 in wanted)
    if tag is not None:
        wanted = [*wanted, tag]

    first_number = 0
    for (tabs, width), block in blocks:
        if block and not first_number:
            first_number = block[0][0]
            if fault := _column_fault(wanted, width):
                has_commas = width == 1 and re.search("[,;|]", block[0][1])
                hint = "; only tabs or spaces part columns" if has_commas else ""
                raise lines.error(first_number, fault + hint)
            if lines.columns and len(lines.columns) == width:
                _check_defaults(lines, first_number, lines.columns, token, tag)
        numbers, tokens, tags = sentence = Sentence([], [], [])
        for number, line in block:
            cells = _split(line, tabs)
            if len(cells) != width or (not tabs and "\t" in line.lstrip(" \t")):
                raise lines.error(
                    number,
                    f"expected {width} columns apart by {'tabs' if tabs else 'spaces'}, as on "
                    f"line {first_number}, found {reprlib.repr(line)}",
                )
            values = [cells[column] for column in wanted]
            if "" in values:
                raise lines.error(number, f"column {wanted[values.index('')] % width} is empty")
            numbers.append(number)
            tokens.append(tuple(values[:n_token_columns]) if several else values[0])
            if tag is not None:
                tags.append(values[-1])
        if tokens:
            yield sentence


def _check_defaults(
    lines: Lines, number: int, names: list[str], token: Columns, tag: int | None
) -> None:
    """Refuse the default columns where the header puts the tokens or the tags elsewhere."""
    tokens, tags = named_columns(names)
    if token == 0 and tokens and 0 not in tokens:
        raise lines.error(
            number,
            f"by the header, the tokens are in column {tokens[0]}; name the columns with token= "
            f"and tag=, or --token-column and --tag-column",
        )
    if tag == -1 and tags and len(names) - 1 not in tags:
        raise lines.error(
            number,
            f"by the header, column {tags[-1]} holds tags and the last holds {names[-1][:20]!r}; "
            f"name the one to read with tag= or --tag-column",
        )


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
