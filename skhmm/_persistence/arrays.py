"""The saved format: plain arrays and values that name no module of this package.

Kernels do not check bounds, so whatever is read here is checked before it is used.
"""

import zlib
from collections.abc import Iterable, Mapping
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from skhmm._hmm.counts import BOUNDARY, Counts, CountTable, Layout
from skhmm._validation.checks import Symbol

FORMAT_VERSION = 1

# No fit reaches these counts, in all and in mean weights, and smoothing them could overflow.
_MOST, _MOST_RELATIVE = 1e150, 1e18


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def checksum(arrays: Mapping[str, np.ndarray]) -> int:
    """Return a CRC of the arrays' contents, whatever the machine's byte order."""
    crc = 0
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
        f"{name}.lengths": _narrowed(np.array([len(string) for string in strings], np.int64)),
        f"{name}.integers": np.flatnonzero([not isinstance(symbol, str) for symbol in symbols]),
    }


def unpack_symbols(name: str, arrays: Mapping[str, np.ndarray]) -> list[Any]:
    text = arrays[f"{name}.text"].tobytes().decode("utf-8", "surrogatepass")
    lengths = arrays[f"{name}.lengths"].tolist()
    require(sum(lengths) == len(text) and min(lengths, default=0) >= 0, f"{name} is cut wrongly")
    symbols: list[Any] = [text[i:j] for i, j in pairwise(accumulate(lengths, initial=0))]
    for index in arrays[f"{name}.integers"].tolist():
        symbols[index] = int(symbols[index], 16)
    require(len(set(symbols)) == len(symbols), f"{name} has an entry twice")
    return symbols


def _narrowed(numbers: np.ndarray) -> np.ndarray:
    return numbers.astype(np.min_scalar_type(-int(numbers.max(initial=0)) - 1))


def pack_counts(counts: Counts) -> dict[str, np.ndarray]:
    arrays = {"totals": np.array([counts.n_sentences, counts.total_weight])}
    for name, vocabulary in counts.vocabularies.items():
        arrays |= pack_symbols(f"vocabulary.{name}", vocabulary)
    for name in counts.layout:
        columns, values = counts.rows(name)
        arrays |= {f"{name}.{index}": _narrowed(column) for index, column in enumerate(columns)}
        with np.errstate(over="ignore"):
            single = values.astype(np.float32)
        arrays[f"{name}.counts"] = single if np.array_equal(single, values) else values
    return arrays


def unpack_counts(arrays: Mapping[str, np.ndarray], layout: Layout, relative: bool) -> Counts:
    """`relative` says that the model divides the counts by the mean weight."""
    counts = Counts(layout)
    counts.n_sentences, counts.total_weight = map(float, arrays["totals"])
    require(0 < counts.n_sentences < np.inf and 0 < counts.total_weight < _MOST, "bad totals")
    most = _MOST
    if relative:
        most = min(most, _MOST_RELATIVE * (counts.total_weight / counts.n_sentences))
    for name, vocabulary in counts.vocabularies.items():
        symbols = unpack_symbols(f"vocabulary.{name}", arrays)
        vocabulary.update(zip(symbols, range(len(symbols)), strict=True))
    for name, windows in layout.items():
        values = np.array(arrays[f"{name}.counts"], np.float64)
        require(values.ndim == 1 and np.all((values > 0) & (values < most)), f"bad {name} counts")
        # Only a window that moves along whole sentences meets their boundary.
        least = BOUNDARY if name == "emissions" or any(offset for _, offset in windows) else 0
        columns = []
        outside: dict[int, np.ndarray] = {}
        for index, (vocabulary_name, offset) in enumerate(windows):
            column = arrays[f"{name}.{index}"]
            size = len(counts.vocabularies[vocabulary_name])
            require(column.shape == values.shape and column.dtype.kind == "i", f"{name} is ragged")
            require(np.all((column >= least) & (column < size)), f"{name} is out of range")
            ends = column == BOUNDARY
            agree = np.array_equal(outside.setdefault(offset, ends), ends)
            require(agree, f"{name} has a label without a symbol")
            columns.append(np.array(column, np.int32))
        counts.add_rows(name, CountTable(columns, values))
    require(arrays.keys() == pack_counts(Counts(layout)).keys(), "it has another model's arrays")
    require(np.any(counts.rows("emissions").columns[-1] != BOUNDARY), "nothing was counted")
    _check_contexts(counts)
    return counts


def _check_contexts(counts: Counts) -> None:
    """A symbol and label that come earlier in some window must have a count of their own."""

    def cells(name: str, offset: int) -> np.ndarray:
        columns = dict(zip(counts.layout[name], counts.rows(name).columns, strict=True))
        size = len(counts.vocabularies["labels"]) + 1
        return columns["symbols", offset].astype(np.int64) * size + columns["labels", offset]

    for name, windows in counts.layout.items():
        for vocabulary, offset in windows:
            if vocabulary == "symbols" and offset < 0 and ("labels", offset) in windows:
                known = np.isin(cells(name, offset), cells("emissions", 0))
                require(known.all(), f"{name} has a context that was never counted")
