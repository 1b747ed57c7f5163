"""``skhmm tag``."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, tee

from skhmm._cli.corpora import Rows
from skhmm._cli.entities import tag_records
from skhmm._cli.formats import FORMATS, JSON_LINES, Column, format_by_suffix, named_column
from skhmm._cli.loading import Model, load_model
from skhmm._cli.mistakes import refuse_untokenised
from skhmm._cli.output import as_conllu, as_slashed
from skhmm._cli.running_text import Passage, passages
from skhmm._cli.streams import Input, batches, convert
from skhmm._cli.word_lists import add_word_lists
from skhmm.io._columns import cells_of, set_cell
from skhmm.io._conllu import FIELDS, check_column
from skhmm.io._conventions import is_header
from skhmm.io._corpus import Parser
from skhmm.io._files import Lines
from skhmm.io._slashed import render_slashed
from skhmm.io._treebank import column_for


def run(args: Namespace) -> None:
    """Write text as word/TAG or CoNLL-U, or a table or JSON Lines with the answers filled in."""
    model, stated = load_model(args, "tagger"), args.format or format_by_suffix(args.input)
    if model.kind == "entity tagger":
        return _tag_entities(model, stated, args)
    if stated == JSON_LINES:
        raise ValueError(f"JSON Lines take a model of entities, and {model.name} is none.")
    format = "columns" if stated == "bmes" else stated or "text"
    if format != "text" and args.output_format not in (None, format):
        raise ValueError(f"--output-format is for plain text; {format} is written as {format}.")
    add_word_lists(model, args, cuts=format == "text" and bool(model.segmenter), tags=True)
    for tag in map(str, model.tagger.classes_):
        if tag.split() != [tag]:
            raise ValueError(f"The tag {tag!r} is empty or holds whitespace, so cannot be written.")
    if format == "text":
        return _tag_text(model, args)

    named = named_column(format, args)
    if format == "conllu":
        named = check_column(str(named or _conllu_column(model)))
    parse = FORMATS[format].parser(args, None)
    own = model.column if isinstance(model.column, int) else -1
    convert(args, partial(_fill_column, model, parse, args.token_column, named, own))


def _tag_entities(model: Model, format: str | None, args: Namespace) -> None:
    if format not in (None, "text", JSON_LINES) or args.output_format:
        raise ValueError("A model of entities reads JSON Lines or text, and writes JSON Lines.")
    if args.user_words or args.lexicon or args.pattern:
        raise ValueError("A model of entities takes no word lists or patterns.")
    convert(args, partial(tag_records, model.steps[-1], args))


def _conllu_column(model: Model) -> str:
    if isinstance(model.column, str):
        return model.column
    if column_for(model.tagger.classes_) == "upos":
        return "upos"
    raise ValueError(
        f"{model.name} records no CoNLL-U column, and its tags are not UPOS. Name the column to "
        f"write, as in --column xpos."
    )


def _tag_text(model: Model, args: Namespace) -> None:
    is_running, stated = model.kind == "text tagger", bool(args.format)

    def read(source: Input) -> Iterator[list[Passage]]:
        if is_running:
            return passages(model.steps[-1], source, stated)
        return (list(map(_passage, *batch)) for batch in _tag_lines(model, source, stated))

    def slashed(source: Input) -> Iterator[str]:
        if model.segmenter:
            return as_slashed(read(source))
        # Tokens hold no whitespace, and pairs would take as long to make as the tags do.
        return ("".join(map(render_slashed, X, y)) for _, X, y in _tag_lines(model, source, stated))

    if (args.output_format or format_by_suffix(args.output)) == "conllu":
        # A new file has no column to protect, so there is no need to ask.
        own = model.column if model.column in FIELDS else column_for(model.tagger.classes_)
        column = str(named_column("conllu", args) or own)
        return convert(args, lambda source: as_conllu(read(source), column))
    for tag in map(str, model.tagger.classes_):
        if "/" in tag:
            raise ValueError(
                f"The tag {tag!r} cannot be written as word/TAG; pass --output-format conllu."
            )
    convert(args, slashed)


def _tag_lines(
    model: Model, source: Input, stated: bool
) -> Iterator[tuple[Sequence[str], Rows, Rows]]:
    """Take each line for one sentence, and yield batches of texts, words and tags."""
    for index, lines in enumerate(source.line_batches(stated)):
        texts = model.prepare(lines)
        X = model.cut(texts)
        if index == 0 and not stated and not model.segmenter:
            refuse_untokenised(source.name, X, getattr(model.tagger, "vocabulary_", ()))
        yield texts, X, model.tag(X)


def _passage(text: str, words: list[str], tags: list[str]) -> Passage:
    return Passage(text, [list(zip(words, tags, strict=True))], starts_paragraph=False)


def _fill_column(
    model: Model, parse: Parser, token: int, named: Column | None, own: int, table: Input
) -> Iterator[str]:
    """Copy the input, changing nothing but one cell on each token's line.

    With no `named` column, that is the model's `own` if it is blank, and otherwise a new one.
    """
    lines = table.lines()
    parsed, copied = tee(lines.raw)
    source = Lines(lines.name, parsed)
    # CoNLL-U Plus may declare other columns before any sentence.
    sentences = ((sentence, source.columns or FIELDS) for sentence in parse(source))
    done, column = 0, named if isinstance(named, int) else None
    # A token holds a whole line in memory, so it counts for more than its own characters.
    for batch in batches(sentences, lambda item: 10 * len(item[0].x), table.limit):
        numbers = [number for sentence, _ in batch for number in sentence.numbers]
        # The blank line goes out with its sentence, for a reader that is waiting for it.
        block = dict(enumerate(islice(copied, numbers[-1] + 1 - done), done + 1))
        if column is None:
            column = _spare_column([cells_of(block[number]) for number in numbers], token, own)
        y = model.tag([sentence.x for sentence, _ in batch])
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
