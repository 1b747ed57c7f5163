"""How every kernel is compiled."""

import zlib
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Indexing with an unsigned number skips the test for a negative index, which would stop a loop
# from being vectorised.
unsigned: Callable[[Any], Any] = numba.uint64
# A helper is compiled again for each constant and each width that it is given, unless cast.
signed: Callable[[Any], Any] = numba.int64

# Kernels multiply probabilities and never meet NaN, so sums and maxima may be reordered.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "fastmath": {"nnan", "nsz", "reassoc"},
}
# Without numba's runtime a helper cannot allocate, and counts no references to arrays. Counting
# takes an atomic write, which is slow, and slower still when threads share a model.
_INLINE_OPTIONS: dict[str, Any] = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True}

_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_CHECKSUM = zlib.crc32(b"".join(map(Path.read_bytes, _SOURCES)))


def kernel(function: Function) -> Function:
    """Compile `function` on first use, to run without the GIL, and keep the result on disk."""
    # numba files a kernel under this name. By itself it would notice only a change in the kernel's
    # own module, and go on running old copies of helpers and constants from the others.
    function.__qualname__ += f"_{_CHECKSUM:08x}"
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        # numba found no writable cache folder, so each process compiles for itself.
        return numba.njit(**_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """Compile `function` as a part of each kernel that calls it, so a call costs nothing."""
    return numba.njit(**_OPTIONS, **_INLINE_OPTIONS)(function)


class DirectCall:
    """Calls one kernel with the same types every time, and so need not look at them again.

    numba takes longer to tell the types of a model's tables than to decode a sentence. The
    kernel is given at each call, because a pickled one would lose its cache.
    """

    def __init__(self) -> None:
        self._compiled: Any = None

    def __call__(self, function: Any, *arguments: Any) -> Any:
        if self._compiled is None:
            self._compiled = function.compile(tuple(map(numba.typeof, arguments)))
        return self._compiled(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return DirectCall, ()  # Machine code stays in its process.


def interruptible(function: Function) -> Function:
    """Unwrap a Ctrl-C, which numba turns into SystemError if a kernel returns several arrays."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except SystemError as error:
            cause: BaseException = error
            while cause.__cause__ is not None:
                cause = cause.__cause__
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
            raise

    return cast(Function, call)
