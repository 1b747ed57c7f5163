"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from skhmm._numba.cache import KernelCache
from skhmm._numba.pipeline import HelperCompiler, KernelCompiler

_CONFIG: Any = numba.config
if _CONFIG.DISABLE_JIT:
    raise ImportError(
        "skhmm cannot run with NUMBA_DISABLE_JIT set: its kernels use vector instructions that "
        "exist only when they are compiled. Unset that variable."
    )

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

# Indexing with an unsigned number skips the test for a negative index, which would stop a loop
# from being vectorised.
unsigned: Callable[[Any], Any] = numba.uint64
# numba compiles a helper again for each literal and each integer width that it gets. Casting the
# argument avoids that.
signed: Callable[[Any], Any] = numba.int64


def _supported(**options: bool) -> dict[str, Any]:
    """Keep the private options that this numba has. They only make kernels faster."""
    known = getattr(getattr(numba.core, "cpu", None), "CPUTargetOptions", None)
    return {name: value for name, value in options.items() if hasattr(known, name)}


# Kernels multiply probabilities and never meet NaN, so sums and maxima may be reordered.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"nnan", "nsz", "reassoc"},
    **_supported(no_cfunc_wrapper=True),
}
# Without numba's runtime a helper cannot allocate, and counts no references to arrays. Counting
# takes an atomic write, which is slow, and slower still when threads share a model.
_INLINE_OPTIONS = _supported(_nrt=False, forceinline=True, no_cpython_wrapper=True)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, to run without the GIL, and keep the result on disk."""
    compiled: Any = numba.njit(pipeline_class=KernelCompiler, **_OPTIONS)(function)
    compiled._cache = KernelCache(function, getattr(compiled, "_cache", None))
    return compiled


def inlined(function: Function) -> Function:
    """Compile `function` as a part of each kernel that calls it, so a call costs nothing."""
    return numba.njit(pipeline_class=HelperCompiler, **_OPTIONS, **_INLINE_OPTIONS)(function)


def uncompiled(helper: Callable[..., Any]) -> Callable[..., Any]:
    """Return the Python function of an `inlined` helper, for NumPy to apply to whole arrays."""
    return cast(Any, helper).py_func


class DirectCall:
    """Calls one kernel with the same types every time, and so need not look at them again.

    numba takes longer to tell the types of a model's tables than to decode a sentence. The
    kernel is given at each call, because a pickled one would lose its cache.
    """

    def __init__(self) -> None:
        self._compiled: tuple[tuple[object, ...], Callable[..., Any]] | None = None

    def __call__(self, function: Callable[..., Result], *arguments: object) -> Result:
        if self._compiled is None or _CONFIG.BOUNDSCHECK:
            types = tuple(map(numba.typeof, arguments))
            if self._compiled is None:
                # numba returns the machine code's entry point, but does not promise to.
                entry = cast(Any, function).compile(types)
                self._compiled = types, entry if callable(entry) else function
            if types != self._compiled[0]:
                raise TypeError(f"This kernel was compiled for {self._compiled[0]}, not {types}.")
        return self._compiled[1](*arguments)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return DirectCall, ()  # Machine code stays in its process.


def on_compiling(tell: Callable[[str], object]) -> AbstractContextManager[object]:
    """Inside this context, call `tell` with the name of each function that starts to compile."""

    class Listener(event.Listener):
        def on_start(self, started: Any) -> None:
            tell(started.data["dispatcher"].py_func.__qualname__)

        def on_end(self, ended: Any) -> None:
            pass

    return event.install_listener("numba:compile", Listener())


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
