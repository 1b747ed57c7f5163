"""``skhmm tag``."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from itertools import islice, tee
from typing import Any

from skhmm._cli.corpora import format_by_suffix
from skhmm._cli.models import load_model
from skhmm._cli.streams import batches, convert, line_batches
from skhmm.io._columns import parse_columns, set_cell
from skhmm.io._conllu import field_index, parse_conllu
from skhmm.io._corpus import Parser
from skhmm.io._files import Lines
from skhmm.io._slashed import render_slashed


def run(args: Namespace) -> None:
    """Write text as word/TAG, or a file in columns with its tag column filled in."""
    format = args.format or format_by_suffix(args.input)
    tagger = load_model(args.model, "tagger", args.jobs)
    for tag in map(str, tagger.classes_):
        if tag.split() != [tag]:
            raise ValueError(f"The tag {tag!r} is empty or holds whitespace, so cannot be written.")
        if "/" in tag and format not in ("conllu", "columns"):
            raise ValueError(f"The tag {tag!r} cannot be written as word/TAG; tag columns instead.")

    if format == "conllu":
        form = field_index("form")
        # Reading the words as their own tags lets the tag column hold anything.
        parse = partial(parse_conllu, field=form)
        convert(args, partial(_fill_column, tagger, parse, form, field_index(args.column)))
    elif format == "columns":
        parse = partial(parse_columns, token=args.token_column, tag=None)
        convert(args, partial(_fill_column, tagger, parse, args.token_column, args.tag_column))
    else:
        convert(args, partial(_tag_text, tagger))


def _predict(tagger: Any, X: list[list[str]]) -> list[list[str]]:
    # A tagger that was fitted on (word, tag) pairs predicts pairs.
    return [
        [str(tag[1] if isinstance(tag, tuple) else tag) for tag in row] for row in tagger.predict(X)
    ]


def _tag_text(tagger: Any, lines: Lines, limit: int) -> Iterator[str]:
    for texts in line_batches(lines, limit):
        X = [text.split() for text in texts]
        yield "".join(map(render_slashed, X, _predict(tagger, X)))


def _fill_column(
    tagger: Any, parse: Parser, token: int, column: int, lines: Lines, limit: int
) -> Iterator[str]:
    """Copy the input, changing nothing but one cell on each token's line."""
    parsed, copied = tee(lines.raw)
    done = 0
    # A token holds a whole line in memory, so it counts for more than its own characters.
    for batch in batches(parse(Lines(lines.name, parsed)), lambda s: 10 * len(s.x), limit):
        # The blank line goes out with its sentence, for a reader that is waiting for it.
        block = list(islice(copied, batch[-1].numbers[-1] + 1 - done))
        for sentence, tags in zip(batch, _predict(tagger, [s.x for s in batch]), strict=True):
            for number, tag in zip(sentence.numbers, tags, strict=True):
                index = number - done - 1
                try:
                    block[index] = set_cell(block[index], column, tag, token)
                except ValueError as error:
                    raise lines.error(number, str(error)) from None
        done += len(block)
        yield "".join(block)
    yield "".join(copied)
