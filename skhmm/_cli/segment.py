"""``skhmm segment``."""

from argparse import Namespace
from collections.abc import Iterator

from skhmm._cli.formats import format_by_suffix
from skhmm._cli.loading import load_model
from skhmm._cli.output import join_lines
from skhmm._cli.running_text import passages
from skhmm._cli.streams import Input, convert
from skhmm._cli.word_lists import add_word_lists


def run(args: Namespace) -> None:
    """Write the words of each line or, with a `TextTagger`, of each sentence."""
    if not args.format and (format := format_by_suffix(args.input)):
        raise ValueError(f"{args.input} is named as a {format} file, and segment reads plain text.")
    model = load_model(args, "segmenter")
    add_word_lists(model, args, cuts=True, tags=False)

    def by_line(source: Input) -> Iterator[str]:
        for texts in source.line_batches(bool(args.format)):
            yield join_lines(model.cut(model.prepare(texts)), args.separator)

    def by_sentence(source: Input) -> Iterator[str]:
        for batch in passages(model.steps[-1], source, bool(args.format)):
            rows = (sentence for passage in batch for sentence in passage.sentences)
            yield join_lines([[word for word, _ in row] for row in rows], args.separator)

    convert(args, by_sentence if model.kind == "text tagger" else by_line)
