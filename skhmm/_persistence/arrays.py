"""Plain arrays, in which a model is saved.

Kernels do not check bounds, so whatever this package reads is checked before it is used.
"""

import zlib
from collections.abc import Iterable, Mapping
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from skhmm._validation.checks import Symbol

Arrays = Mapping[str, np.ndarray]


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def checksum(arrays: Arrays, crc: int = 0) -> int:
    """Return a CRC of the arrays' contents, whatever the machine's byte order."""
    for name in sorted(arrays):
        array = np.ascontiguousarray(arrays[name], arrays[name].dtype.newbyteorder("<"))
        crc = zlib.crc32(array.data, crc)
    return crc


def pack_symbols(name: str, symbols: Iterable[Symbol]) -> dict[str, np.ndarray]:
    """Store strings and integers as UTF-8. (NumPy's string arrays pad, and drop trailing NULs.)"""
    symbols = list(symbols)
    strings = [symbol if isinstance(symbol, str) else f"{symbol:x}" for symbol in symbols]
    return {
        f"{name}.text": np.frombuffer("".join(strings).encode("utf-8", "surrogatepass"), np.uint8),
        f"{name}.lengths": narrowed(np.array([len(string) for string in strings], np.int64)),
        f"{name}.integers": np.flatnonzero([not isinstance(symbol, str) for symbol in symbols]),
    }


def unpack_symbols(name: str, arrays: Arrays) -> list[Any]:
    text = arrays[f"{name}.text"].tobytes().decode("utf-8", "surrogatepass")
    lengths = arrays[f"{name}.lengths"].tolist()
    require(sum(lengths) == len(text) and min(lengths, default=0) >= 0, f"{name} is cut wrongly")
    symbols: list[Any] = [text[i:j] for i, j in pairwise(accumulate(lengths, initial=0))]
    for index in arrays[f"{name}.integers"].tolist():
        symbols[index] = int(symbols[index], 16)
    require(len(set(symbols)) == len(symbols), f"{name} has an entry twice")
    return symbols


def narrowed(numbers: np.ndarray) -> np.ndarray:
    return numbers.astype(np.min_scalar_type(-int(numbers.max(initial=0)) - 1))
