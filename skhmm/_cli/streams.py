"""Streaming for ``tag`` and ``segment``: input in batches, output as it is ready."""

import codecs
import gzip
import io
import os
import stat
import sys
import zlib
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any, TypeVar

from tqdm import tqdm

from skhmm._cli.mistakes import refuse_other_formats
from skhmm.io._files import _GZIP_MAGIC, Lines, open_lines, open_output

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


class Input:
    """The input, to be read as lines or as pieces. `limit` is the size of a batch."""

    def __init__(self, source: Any, encoding: str, limit: int, stack: ExitStack) -> None:
        self._source, self._encoding, self._stack = source, encoding, stack
        name = getattr(source, "name", None)
        self.name, self.limit = name if isinstance(name, str) else "<file>", limit

    def lines(self) -> Lines:
        return self._stack.enter_context(open_lines(self._source, self._encoding))

    def line_batches(self, stated: bool) -> Iterator[list[str]]:
        """Group the lines, blank ones included. Unless `stated`, check that they are text."""
        for index, texts in enumerate(batches((text for _, text in self.lines()), len, self.limit)):
            if index == 0 and not stated:
                refuse_other_formats(self.name, texts, "text")
            yield texts

    def pieces(self) -> Iterator[str]:
        """Yield text as it arrives, waiting for neither a full batch nor the end of a line."""
        source = self._source
        if not hasattr(source, "peek"):
            source = io.BufferedReader(source)
            self._stack.callback(source.detach)
        if not (start := source.peek(2)):  # A terminal would wait for a second Ctrl-D.
            return
        if start.startswith(_GZIP_MAGIC):
            source = self._stack.enter_context(gzip.GzipFile(fileobj=source))
        decoder, number, data = codecs.getincrementaldecoder(self._encoding)(), 1, start
        while data:
            try:
                data = source.read1(BATCH_SIZE)
                piece = decoder.decode(data, not data)
            except (UnicodeError, EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise self._unreadable(number, error) from error
            number += piece.count("\n")
            yield piece

    def _unreadable(self, number: int, error: Exception) -> ValueError:
        cause = f"the gzip data is damaged ({error})"
        if isinstance(error, UnicodeError):
            cause = f"the text is not valid {self._encoding}; name its encoding with --encoding"
        if isinstance(error, UnicodeDecodeError):
            number += error.object.count(b"\n", 0, error.start)
        return Lines(self.name, ()).error(number, cause)


def convert(args: Namespace, answer: Callable[[Input], Iterable[str]]) -> None:
    """Write out the pieces of text that `answer` makes from the input."""
    refuse_overwriting(args.output, [args.model or "", *args.user_words, *args.lexicon])
    with ExitStack() as stack:
        # Entered first and so left last: Windows cannot replace an input that is still open.
        sink = stack.enter_context(open_sink(args.output))
        source = (
            sys.stdin.buffer if args.input == "-" else stack.enter_context(open(args.input, "rb"))
        )
        at_once = args.line_buffered or source.isatty()
        size = _size(source)
        shown = sys.stderr.isatty() and not at_once and not sink.isatty()
        bar = tqdm(total=size, unit="B", unit_scale=True, delay=1, leave=False, disable=not shown)
        stack.enter_context(bar)
        encoder = codecs.getincrementalencoder(args.encoding)()
        for text in answer(Input(source, args.encoding, 1 if at_once else BATCH_SIZE, stack)):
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
