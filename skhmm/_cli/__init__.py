"""The ``skhmm`` command. A subcommand's module is imported on use, so that help comes at once."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from importlib import import_module

from skhmm._cli.arguments import parse_arguments

# What a shell reports for a process that SIGINT or SIGPIPE ended.
_INTERRUPTED = 130
_BROKEN_PIPE = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    args = parse_arguments(sys.argv[1:] if argv is None else argv)
    try:
        with _compiling_notice(args.command):
            import_module(f"skhmm._cli.{args.command}").run(args)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output on exit, and would report the same pipe again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except (OSError, ValueError, TypeError, MemoryError, ImportError) as error:
        print(f"skhmm {args.command}: error: {_one_line(error)}", file=sys.stderr)
        return 1
    return 0


def as_process() -> int:
    """Run `main` in a process of its own, which may handle signals and tune the collector."""
    received = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    # Left alone, these would end the process before it removed its temporary file.
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, interrupt)
    # scikit-learn and numba make so many lasting objects that going through them, while importing
    # and again on exit, would take a fifth of a short run.
    gc.set_threshold(50_000)
    status = main()
    if received:
        # A service manager tells a clean stop from a failure by how the process ended.
        signal.signal(received[0], signal.SIG_DFL)
        signal.raise_signal(received[0])
    gc.freeze()
    return status


def _compiling_notice(command: str) -> AbstractContextManager[object]:
    """At a terminal, explain the wait when the first kernel starts to compile."""
    if command in ("compile", "score") or not sys.stderr.isatty():
        return nullcontext()
    from tqdm import tqdm

    from skhmm._numba.compile import on_compiling

    notice = "Compiling kernels, which later runs will reuse. See skhmm compile --help."
    say_once = cache(lambda: tqdm.write(notice, file=sys.stderr))
    return on_compiling(lambda name: say_once())


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return " ".join(str(error).splitlines()) or type(error).__name__
