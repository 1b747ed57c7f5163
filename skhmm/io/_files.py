"""Paths and open files: numbered lines in, complete files out."""

import gzip
import io
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from skhmm._validation.checks import describe

File = str | os.PathLike[str] | IO[Any] | io.IOBase

# In characters. Without a limit, a file with no line breaks would be read whole into memory.
MAX_LINE_LENGTH = 30_000_000

_GZIP_MAGIC = b"\x1f\x8b"


def trim(line: str) -> str:
    """Remove what editors leave around a line's text."""
    # Joining files leaves byte-order marks at the start of any line, not just the first.
    return line.lstrip("\ufeff").rstrip(" \t\r\n")


class Lines:
    """The lines of a named file. Iterating gives each one's number and its trimmed text."""

    def __init__(self, name: str, raw: Iterable[str]) -> None:
        self.name = name
        self.raw = raw
        # The columns' names in lower case, once a parser has passed a line of them.
        self.columns: list[str] | None = None

    def __iter__(self) -> Iterator[tuple[int, str]]:
        return enumerate(map(trim, self.raw), 1)

    def error(self, number: int, cause: str) -> ValueError:
        """Return the error to raise for a malformed line."""
        return _line_error(self.name, number, cause)


def _line_error(name: str, number: int, cause: str) -> ValueError:
    return ValueError(f"{name}, line {number}: {cause}.")


@contextmanager
def open_lines(file: File, encoding: str) -> Iterator[Lines]:
    """Read a path or an open file, plain or gzipped. A file that came open is left open."""
    with ExitStack() as stack:
        stream: Any = file
        if isinstance(file, str | os.PathLike):
            stream = stack.enter_context(open(file, "rb"))
        elif not hasattr(file, "read"):
            raise TypeError(f"path must be a path or an open file, got {describe(file)}.")
        name = getattr(stream, "name", None)
        name = name if name and isinstance(name, str) else "<file>"
        if isinstance(stream.read(0), bytes):
            if not hasattr(stream, "peek"):
                stream = io.BufferedReader(stream)
                stack.callback(stream.detach)
            if stream.peek(2).startswith(_GZIP_MAGIC):
                stream = stack.enter_context(gzip.GzipFile(fileobj=stream, mode="rb"))
            stream = io.TextIOWrapper(stream, encoding, newline="")
            stack.callback(stream.detach)
        yield Lines(name, _raw_lines(stream, name))


def _raw_lines(stream: IO[str], name: str) -> Iterator[str]:
    number, previous = 0, ""
    try:
        for line in iter(partial(stream.readline, MAX_LINE_LENGTH + 1), ""):
            # Writing CRLF in Windows' text mode gives CR CR LF, which is still one line break.
            if line == "\r\n" and previous.endswith("\r"):
                previous = line
                continue
            number, previous = number + 1, line
            if len(line) > MAX_LINE_LENGTH:
                cause = f"the line is longer than the limit of {MAX_LINE_LENGTH:,} characters"
                raise _line_error(name, number, cause)
            yield line
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            # Text is decoded a block ahead of the lines that were handed out.
            number += error.object.count(b"\n", 0, error.start)
        cause = (
            f"the text is not valid {getattr(stream, 'encoding', 'Unicode')}; name the file's "
            f"encoding with encoding= or --encoding, such as gb18030, cp950, cp1252 or utf-16"
        )
        raise _line_error(name, number + 1, cause) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise _line_error(name, number + 1, f"the gzip data is damaged ({error})") from error


def _takes_text(file: File) -> bool:
    if not isinstance(file, str | os.PathLike) and not hasattr(file, "write"):
        raise TypeError(f"path must be a path or an open file, got {describe(file)}.")
    return isinstance(file, io.TextIOBase) or hasattr(file, "encoding")


def output_encoding(file: File, encoding: str) -> str:
    """Return the encoding that text will get: a file that is open for text has its own."""
    return (getattr(file, "encoding", None) or "utf-8") if _takes_text(file) else encoding


def write_text(file: File, text: str, encoding: str) -> None:
    """Write to a path or an open file."""
    stream: Any = file
    if isinstance(file, str | os.PathLike):
        with open_output(file) as output:
            output.write(text.encode(encoding))
    else:
        stream.write(text if _takes_text(file) else text.encode(encoding))


@contextmanager
def open_output(path: str | os.PathLike[str]) -> Iterator[Any]:
    """Write bytes to a path, gzipped if it ends in .gz. A failure leaves the old file intact."""
    with _replacing(Path(path)) as stream:
        if os.fspath(path).lower().endswith(".gz"):
            # With no name or time in the header, the same text gives the same bytes.
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0) as zipped:
                yield zipped
        else:
            yield stream


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    if path.exists() and not path.is_file():
        # Devices and pipes must be written to, not replaced.
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".skhmm-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as stream:
            if target.exists():
                # Renaming would get past the protection of a read-only file.
                open(path, "ab").close()
                shutil.copymode(target, temporary)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(temporary, target)
    except OSError as error:
        if error.filename == str(temporary):
            error.filename = str(path)
        raise
    finally:
        if temporary.exists():
            temporary.unlink()
