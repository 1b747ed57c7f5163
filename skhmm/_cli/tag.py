"""``skhmm tag``."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from itertools import islice, tee
from typing import Any

from skhmm._cli.formats import FORMATS, Column, format_by_suffix, named_column
from skhmm._cli.mistakes import refuse_untokenised
from skhmm._cli.models import load_model
from skhmm._cli.streams import batches, convert, line_batches
from skhmm.io._columns import cells_of, set_cell
from skhmm.io._conllu import FIELDS, check_column
from skhmm.io._conventions import UPOS, is_header
from skhmm.io._corpus import Parser
from skhmm.io._files import Lines
from skhmm.io._slashed import render_slashed


def run(args: Namespace) -> None:
    """Write text as word/TAG, or a table with its tag column filled in."""
    format = args.format or format_by_suffix(args.input) or "text"
    format = "columns" if format == "bmes" else format
    tagger = load_model(args.model, "tagger", args.jobs)
    for tag in map(str, tagger.classes_):
        if tag.split() != [tag]:
            raise ValueError(f"The tag {tag!r} is empty or holds whitespace, so cannot be written.")
        if "/" in tag and format == "text":
            raise ValueError(f"The tag {tag!r} cannot be written as word/TAG; tag columns instead.")
    if format == "text":
        return convert(args, partial(_tag_text, tagger, bool(args.format)))

    named, own = named_column(format, args), getattr(tagger, "column_", None)
    if format == "conllu":
        named = check_column(str(named or _conllu_column(tagger, args.model)))
    parse = FORMATS[format].parser(args, None)
    own = own if isinstance(own, int) else -1
    convert(args, partial(_fill_column, tagger, parse, args.token_column, named, own))


def _conllu_column(tagger: Any, path: str) -> str:
    if isinstance(own := getattr(tagger, "column_", None), str):
        return own
    if set(tagger.classes_) <= UPOS | {"_"}:
        return "upos"
    raise ValueError(
        f"{path} records no CoNLL-U column, and its tags are not UPOS. Name the column to "
        f"write, as in --column xpos."
    )


def _predict(tagger: Any, X: list[list[str]]) -> list[list[str]]:
    # A tagger that was fitted on (word, tag) pairs predicts pairs.
    return [
        [str(tag[1] if isinstance(tag, tuple) else tag) for tag in row] for row in tagger.predict(X)
    ]


def _tag_text(tagger: Any, stated: bool, lines: Lines, limit: int) -> Iterator[str]:
    for index, texts in enumerate(line_batches(lines, limit, stated)):
        X = [text.split() for text in texts]
        if index == 0 and not stated:
            refuse_untokenised(lines.name, X, getattr(tagger, "vocabulary_", ()))
        yield "".join(map(render_slashed, X, _predict(tagger, X)))


def _fill_column(
    tagger: Any, parse: Parser, token: int, named: Column | None, own: int, lines: Lines, limit: int
) -> Iterator[str]:
    """Copy the input, changing nothing but one cell on each token's line.

    With no `named` column, that is the model's `own` if it is blank, and otherwise a new one.
    """
    parsed, copied = tee(lines.raw)
    source = Lines(lines.name, parsed)
    # CoNLL-U Plus may declare other columns before any sentence.
    sentences = ((sentence, source.columns or FIELDS) for sentence in parse(source))
    done, column = 0, named if isinstance(named, int) else None
    # A token holds a whole line in memory, so it counts for more than its own characters.
    for batch in batches(sentences, lambda item: 10 * len(item[0].x), limit):
        numbers = [number for sentence, _ in batch for number in sentence.numbers]
        # The blank line goes out with its sentence, for a reader that is waiting for it.
        block = dict(enumerate(islice(copied, numbers[-1] + 1 - done), done + 1))
        if column is None:
            column = _spare_column([cells_of(block[number]) for number in numbers], token, own)
        y = _predict(tagger, [sentence.x for sentence, _ in batch])
        for (sentence, names), tags in zip(batch, y, strict=True):
            if isinstance(named, str):
                if named not in names:
                    raise lines.error(sentence.numbers[0], f"there is no column {named.upper()}")
                token, column = names.index("form"), names.index(named)
            for number, tag in zip(sentence.numbers, tags, strict=True):
                try:
                    if named is None:
                        _require_blank(block[number], column)
                    block[number] = set_cell(block[number], column, tag, token)
                except ValueError as error:
                    raise lines.error(number, str(error)) from None
        for number in block.keys() - numbers:
            block[number] = _widen_header(block[number], column, token)
        done += len(block)
        yield "".join(block.values())
    yield "".join(copied)


def _require_blank(line: str, column: int) -> None:
    if cells_of(line)[column : column + 1] not in ([], ["_"]):
        raise ValueError(
            f"column {column} is blank above but not here; name the column with --tag-column"
        )


def _widen_header(line: str, column: int, token: int) -> str:
    """Name an added column, if the line is a header row."""
    cells = cells_of(line)
    if len(cells) != column or line.startswith("#") or not cells or not is_header(cells):
        return line
    return set_cell(line, column, "label" if "tag" in cells else "tag", token)


def _spare_column(rows: list[list[str]], token: int, own: int) -> int:
    width = len(rows[0])
    exists = -width <= own < width and (own - token) % width != 0
    return own % width if exists and all(row[own] == "_" for row in rows) else width
