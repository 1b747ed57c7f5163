"""``skhmm segment``."""

from argparse import Namespace
from collections.abc import Iterator

from skhmm._cli.formats import format_by_suffix
from skhmm._cli.models import load_model
from skhmm._cli.streams import convert, line_batches
from skhmm.io import read_words
from skhmm.io._files import Lines


def run(args: Namespace) -> None:
    """Write each line's words."""
    if not args.format and (format := format_by_suffix(args.input)):
        raise ValueError(f"{args.input} is named as a {format} file, and segment reads plain text.")
    segmenter = load_model(args.model, "segmenter", args.jobs)
    for name in ("user_words", "lexicon"):
        paths = getattr(args, name)
        if words := [word for path in paths for word in read_words(path, encoding=args.encoding)]:
            saved = getattr(segmenter, name)
            segmenter.set_params(**{name: words if saved is None else [*saved, *words]})

    def answer(lines: Lines, limit: int) -> Iterator[str]:
        for texts in line_batches(lines, limit, bool(args.format)):
            yield "\n".join(map(args.separator.join, segmenter.predict(texts))) + "\n"

    convert(args, answer)
