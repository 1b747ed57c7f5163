"""``skhmm tag``."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, tee
from typing import Any

from skhmm._cli.corpora import cells_of
from skhmm._cli.formats import FORMATS, format_by_suffix, named_column
from skhmm._cli.mistakes import refuse_untokenised
from skhmm._cli.models import load_model
from skhmm._cli.streams import batches, convert, line_batches
from skhmm.io._columns import set_cell
from skhmm.io._conllu import field_index
from skhmm.io._corpus import Parser
from skhmm.io._files import Lines
from skhmm.io._slashed import render_slashed

_UPOS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X _"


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
    token, column = args.token_column, None if named is None or format == "conllu" else int(named)
    if format == "conllu":
        token = field_index("form")
        column = field_index(str(named or _conllu_column(tagger, args.model)))
    parse = FORMATS[format].parser(args, None)
    own = own if isinstance(own, int) else -1
    convert(args, partial(_fill_column, tagger, parse, token, column, own))


def _conllu_column(tagger: Any, path: str) -> str:
    if isinstance(own := getattr(tagger, "column_", None), str):
        return own
    if set(tagger.classes_) <= set(_UPOS.split()):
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
    tagger: Any, parse: Parser, token: int, named: int | None, own: int, lines: Lines, limit: int
) -> Iterator[str]:
    """Copy the input, changing nothing but one cell on each token's line.

    With no `named` column, that is the model's `own` if it is blank, and otherwise a new one.
    """
    parsed, copied = tee(lines.raw)
    done, column = 0, named
    # A token holds a whole line in memory, so it counts for more than its own characters.
    for batch in batches(parse(Lines(lines.name, parsed)), lambda s: 10 * len(s.x), limit):
        # The blank line goes out with its sentence, for a reader that is waiting for it.
        block = list(islice(copied, batch[-1].numbers[-1] + 1 - done))
        places = [number - done - 1 for sentence in batch for number in sentence.numbers]
        if column is None:
            column = _spare_column([cells_of(block[place]) for place in places], token, own)
        tags = chain.from_iterable(_predict(tagger, [sentence.x for sentence in batch]))
        for place, tag in zip(places, tags, strict=True):
            try:
                if named is None and cells_of(block[place])[column : column + 1] not in ([], ["_"]):
                    raise ValueError(
                        f"column {column} is blank above but not here; name the column to "
                        f"write with --tag-column"
                    )
                block[place] = set_cell(block[place], column, tag, token)
            except ValueError as error:
                raise lines.error(done + place + 1, str(error)) from None
        done += len(block)
        yield "".join(block)
    yield "".join(copied)


def _spare_column(rows: list[list[str]], token: int, own: int) -> int:
    width = len(rows[0])
    exists = -width <= own < width and (own - token) % width != 0
    return own % width if exists and all(row[own] == "_" for row in rows) else width
