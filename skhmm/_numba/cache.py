"""Compiled kernels on disk.

numba's own cache is passed over when it is read-only, stops the program at a damaged file or a
full disk, and misses changes in other modules. Here each compiled kernel is one file, named after
everything that went into it, so processes never disagree about a file's contents.
"""

import hashlib
import os
import pickle
import sys
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.extending import is_jitted

_HERE = Path(__file__).parent
# `_fingerprint` cannot see into intrinsics or options, so any edit in this folder renews all keys.
_OWN_SOURCE = zlib.crc32(b"".join(map(Path.read_bytes, sorted(_HERE.glob("*.py")))))

# Why each kernel that this process compiled but could not keep was lost.
unsaved: list[str] = []


def cache_folders() -> list[Path]:
    """Return where kernels are looked for. The first that can be written gets the new ones."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "skhmm")]
    return [_HERE / "__pycache__", platformdirs.user_cache_path("skhmm") / "kernels"]


class KernelCache:
    """Stands in for a dispatcher's cache, which is private to numba and may change.

    Whatever goes wrong here only costs a compilation. A hook that this class lacks is answered by
    `null_cache`, the one that the dispatcher came with.
    """

    def __init__(self, function: Callable[..., object], null_cache: object) -> None:
        self._function, self._null_cache = function, null_cache

    def __getattr__(self, name: str) -> object:
        return getattr(self._null_cache, name)

    def _file_name(self, signature: Any, codegen: Any) -> str:
        versions = sys.implementation.cache_tag, numba.__version__, np.__version__, _OWN_SOURCE
        target = codegen.magic_tuple(), numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
        parts = versions, target, _fingerprint(self._function), [*map(_describe_type, signature)]
        return f"{self._function.__name__}-{_digest(parts)}.kernel"

    def load_overload(self, *arguments: Any, **_: object) -> Any:
        for folder in cache_folders():
            with suppress(Exception):
                signature, context = arguments
                context.refresh()
                # zlib checks the contents, since damaged machine code would end the process.
                data = zlib.decompress(
                    (folder / self._file_name(signature, context.codegen())).read_bytes()
                )
                return numba.core.compiler.CompileResult._rebuild(context, *pickle.loads(data))
        return None

    def save_overload(self, *arguments: Any, **_: object) -> None:
        errors = []
        for folder in cache_folders():
            try:
                return self._save(folder, *arguments)
            except Exception as error:
                errors.append(str(error))
        unsaved.append(errors[-1])

    def _save(self, folder: Path, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:
            raise ValueError(f"{self._function.__name__} holds addresses of this process")
        folder.mkdir(parents=True, exist_ok=True)
        temporary = folder / f"{uuid.uuid4().hex}.tmp"
        try:
            temporary.write_bytes(zlib.compress(numba.core.serialize.dumps(compiled._reduce()), 0))
            temporary.replace(folder / self._file_name(signature, compiled.codegen))
        finally:
            temporary.unlink(missing_ok=True)


def _digest(parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@cache
def _fingerprint(function: Any) -> str:
    """Digest a function's code, and the helpers and constants that it names."""
    code = [*_describe_code(function.__code__, function.__globals__)]
    return _digest([function.__module__, function.__qualname__, function.__defaults__, code])


def _describe_code(code: CodeType, names: dict[str, Any]) -> Iterator[object]:
    yield code.co_code, code.co_names, code.co_varnames
    for value in (*code.co_consts, *(names[name] for name in code.co_names if name in names)):
        if isinstance(value, CodeType):
            yield from _describe_code(value, names)
        elif is_jitted(value):
            yield _fingerprint(value.py_func), sorted(value.targetoptions)
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape, value.tobytes()
        elif isinstance(value, ModuleType):
            yield value.__name__
        else:
            yield value, getattr(value, "_fields", None)


def _describe_type(kind: Any) -> object:
    """A named tuple's type does not show the order of its fields."""
    if hasattr(kind, "instance_class") and hasattr(kind, "fields"):
        return kind.instance_class, kind.fields, [*map(_describe_type, kind.types)]
    return str(kind)
