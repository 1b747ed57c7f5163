"""Streaming for ``tag`` and ``segment``: input in batches, output as it is ready."""

import codecs
import os
import stat
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, TypeVar

from tqdm import tqdm

from skhmm._cli.mistakes import refuse_other_formats
from skhmm.io._files import Lines, open_lines, open_output

# In characters: enough to spread the cost of a call to predict, at some tens of megabytes.
BATCH_SIZE = 500_000

T = TypeVar("T")


def batches(items: Iterable[T], size_of: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Group items by size rather than by number, so that memory does not depend on line length."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item) + 1
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def line_batches(lines: Lines, limit: int, stated: bool) -> Iterator[list[str]]:
    """Group the text of every line, blank ones included. Unless `stated`, check that it is text."""
    for index, texts in enumerate(batches((text for _, text in lines), len, limit)):
        if index == 0 and not stated:
            refuse_other_formats(lines.name, texts, "text")
        yield texts


def convert(args: Namespace, answer: Callable[[Lines, int], Iterable[str]]) -> None:
    """Write out the pieces of text that `answer` makes from the input and a batch size."""
    refuse_overwriting(args.output, [args.model])
    with ExitStack() as stack:
        # Entered first and so left last: Windows cannot replace an input that is still open.
        sink = stack.enter_context(open_sink(args.output))
        source = (
            sys.stdin.buffer if args.input == "-" else stack.enter_context(open(args.input, "rb"))
        )
        lines = stack.enter_context(open_lines(source, args.encoding))
        at_once = args.line_buffered or source.isatty()
        size = _size(source)
        shown = sys.stderr.isatty() and not at_once and not sink.isatty()
        bar = tqdm(total=size, unit="B", unit_scale=True, delay=1, leave=False, disable=not shown)
        stack.enter_context(bar)
        encoder = codecs.getincrementalencoder(args.encoding)()
        for text in answer(lines, 1 if at_once else BATCH_SIZE):
            data = encoder.encode(text)
            sink.write(data)
            sink.flush()
            bar.update(source.tell() - bar.n if size else len(data))


@contextmanager
def open_sink(path: str) -> Iterator[IO[bytes]]:
    """Write bytes to standard output for "-", or else to a file that is replaced on success."""
    if path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with open_output(path) as sink:
            yield sink


def refuse_overwriting(output: str, inputs: Iterable[str]) -> None:
    """Keep a slip of the hand from replacing a corpus with a model, or a model with text."""
    for path in inputs:
        if os.path.isfile(output) and os.path.isfile(path) and os.path.samefile(output, path):
            raise ValueError(f"The output would overwrite {path}; name another file.")


def _size(source: IO[bytes]) -> int | None:
    try:
        status = os.fstat(source.fileno())
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None
