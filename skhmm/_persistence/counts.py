"""A hidden Markov model's counts as arrays."""

from collections.abc import Sequence

import numpy as np

from skhmm._hmm.counts import BOUNDARY, Counts, CountTable
from skhmm._hmm.recipe import HASH, Window
from skhmm._persistence.arrays import Arrays, narrowed, pack_symbols, require, unpack_symbols

# No fit reaches these counts, in all and in mean weights, and smoothing them could overflow.
_MOST, _MOST_RELATIVE = 1e150, 1e18


def pack_counts(counts: Counts) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {
        "totals": np.array([counts.n_sentences, counts.total_weight], np.float64)
    }
    for name, vocabulary in counts.vocabularies.items():
        arrays |= pack_symbols(f"vocabulary.{name}", vocabulary)
    for (name, _, _), (columns, values) in counts.tables.items():
        arrays |= {f"{name}.{index}": narrowed(column) for index, column in enumerate(columns)}
        with np.errstate(over="ignore"):
            single = values.astype(np.float32)
        arrays[f"{name}.counts"] = single if np.array_equal(single, values) else values
    return arrays


def unpack_counts(arrays: Arrays, windows: Sequence[Window], relative: bool) -> Counts:
    """`relative` says that the model divides the counts by the mean weight."""
    n_sentences, total_weight = map(float, arrays["totals"])
    require(0 < n_sentences < np.inf and 0 < total_weight < _MOST, "bad totals")
    most = min(_MOST, _MOST_RELATIVE * (total_weight / n_sentences)) if relative else _MOST
    names = dict.fromkeys(name for window in windows for name, _ in window.columns)
    names.pop(HASH, None)
    vocabularies = {name: unpack_symbols(f"vocabulary.{name}", arrays) for name in names}
    sizes = {name: len(vocabulary) for name, vocabulary in vocabularies.items()} | {HASH: 2**30}
    tables = {window: _unpack_table(arrays, window, sizes, most) for window in windows}
    found = {name.partition(".")[0] for name in arrays} - {"totals", "vocabulary"}
    require(found == {window.name for window in windows}, "it has another model's arrays")
    counts = Counts(vocabularies, tables, n_sentences, total_weight)
    _check_contexts(counts)
    return counts


def _unpack_table(arrays: Arrays, window: Window, sizes: dict[str, int], most: float) -> CountTable:
    name = window.name
    values = np.array(arrays[f"{name}.counts"], np.float64)
    require(values.ndim == 1 and np.all((values > 0) & (values < most)), f"bad {name} counts")
    require(f"{name}.{len(window.columns)}" not in arrays, f"{name} is too wide")
    least, columns = BOUNDARY if window.slides else 0, []
    outside: dict[int, np.ndarray] = {}
    for index, (vocabulary, offset) in enumerate(window.columns):
        column = arrays[f"{name}.{index}"]
        require(column.shape == values.shape and column.dtype.kind == "i", f"{name} is ragged")
        require(np.all((column >= least) & (column < sizes[vocabulary])), f"{name} is out of range")
        ends = column == BOUNDARY
        agree = np.array_equal(outside.setdefault(offset, ends), ends)
        require(agree, f"{name} has a label without a symbol")
        columns.append(np.array(column, np.int32))
    return CountTable(columns, values)


def _check_contexts(counts: Counts) -> None:
    """A symbol and label that come earlier in some window must have a count of their own."""

    def cells(window: Window, offset: int) -> np.ndarray:
        columns = dict(zip(window.columns, counts.tables[window].columns, strict=True))
        size = len(counts.vocabularies["labels"]) + 1
        return columns["symbols", offset].astype(np.int64) * size + columns["labels", offset]

    [emitted] = (cells(window, 0) for window in counts.tables if window.name == "emissions")
    require(np.any(emitted >= 0), "nothing was counted")
    for window in counts.tables:
        for vocabulary, offset in window.columns:
            if vocabulary == "symbols" and offset and ("labels", offset) in window.columns:
                known = np.isin(cells(window, offset), emitted)
                require(known.all(), f"{window.name} has a context that was never counted")
