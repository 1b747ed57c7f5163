"""Checks on the nesting, types and lengths of input. Every error names its sentence."""

import reprlib
import sys
from collections.abc import Iterable, Mapping, Sequence, Set, Sized
from functools import cache
from importlib import import_module
from itertools import chain
from numbers import Integral, Real
from typing import Any

import numpy as np

from skhmm._validation.packed import IntegerRows, is_flat

Symbol = str | int
Rows = Sequence[Sequence[Any]]

_PLAIN_ROWS = {list, tuple}
_PAIRS = (tuple, list, np.ndarray)


def describe(value: object) -> str:
    """Show a value of any size, and its type, in an error message."""
    return f"{reprlib.repr(value)} ({type(value).__name__})"


def lengths_of(items: Sequence[Sized]) -> np.ndarray:
    """Return the length of each item."""
    if hasattr(items, "packed_lengths"):
        return items.packed_lengths
    return np.fromiter(map(len, items), np.int64, len(items))


def total_length(items: Sequence[Sized]) -> int:
    return sum(map(len, items)) if type(items) is list else int(lengths_of(items).sum())


def _arrow_reader(values: Any) -> Any:
    """Return the module that reads Arrow, if it holds this column's values."""
    arrow, polars = sys.modules.get("pyarrow"), sys.modules.get("polars")
    if polars and isinstance(values, polars.Series):
        kinds = polars.List, polars.Array, polars.String, polars.Categorical, polars.Enum
        is_arrow = isinstance(values.dtype, kinds)
    else:
        storage = getattr(getattr(values, "dtype", None), "storage", "")  # pandas
        is_arrow = bool(arrow and isinstance(values, arrow.Array | arrow.ChunkedArray))
        is_arrow |= str(storage).startswith("pyarrow")
    return _arrow_module() if is_arrow else None


@cache
def _arrow_module() -> Any:
    try:
        return import_module("skhmm._validation.arrow")
    except ImportError:
        return None  # With no pyarrow or an old one, columns are read as lists.


def pack_rows(values: Any, name: str, nulls: bool = False) -> Any:
    """Return an Arrow column or arrays of integers as `FlatRows`, and anything else as it is.

    A null is an error, unless `nulls` leaves it to the checks on lists.
    """
    if type(values) is list and values and type(values[0]) is list:
        return values
    reader = _arrow_reader(values)
    rows = reader.read_rows(values, name, nulls) if reader else IntegerRows.of(values)
    return values if rows is None else rows


def lazy_texts(values: Any, name: str = "X") -> Sequence[str]:
    """Like `check_texts`, but an Arrow column stays in its buffers until a text is asked for."""
    reader = type(values) is not list and _arrow_reader(values)
    return (reader and reader.read_texts(values, name)) or check_texts(values, name)


def is_ordered(value: object) -> bool:
    """Whether iterating over `value` gives its items, in a meaningful order."""
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | Set)


def as_list(values: Any, name: str, example: str) -> list[Any]:
    """Return the items of any ordered collection; `example` shows the right nesting."""
    if type(values) is list:
        return values
    if hasattr(type(values), "columns"):
        raise TypeError(
            f"{name} is a DataFrame, which iterates over its columns; "
            f"pass the one column that holds the sentences, as in df['column']."
        )
    if reader := _arrow_reader(values):
        return reader.read_list(values, name)
    if not is_ordered(values):
        raise TypeError(f"{name} must be a list such as {example}, got {describe(values)}.")
    return _items(values)


def _items(values: Any) -> list[Any]:
    # These two methods give Python's own strings and integers, where iterating may not.
    for method in ("tolist", "to_list"):
        if hasattr(values, method):
            return getattr(values, method)()
    return list(values)


def check_rows(values: Any, name: str, example: str = '[["the", "cat"], ["hi"]]') -> Rows:
    """Return one list or tuple for each sentence. The items inside are not looked at."""
    if is_flat(values):
        return values
    rows = as_list(values, name, example)
    if _PLAIN_ROWS.issuperset(map(type, rows)):
        return rows
    for index, row in enumerate(rows):
        if not is_ordered(row):
            raise TypeError(
                f"Sentence {index} of {name} is {describe(row)}, not a list. "
                f"{name} holds one list for each sentence, such as {example}."
            )
    return [_items(row) for row in rows]


def check_texts(values: Any, name: str = "X") -> list[str]:
    """Return one string for each text."""
    example = '["我们喜欢春天", "我看书"]'
    texts = as_list(values, name, example)
    if not {str}.issuperset(map(type, texts)):
        for index, text in enumerate(texts):
            if not isinstance(text, str):
                raise TypeError(
                    f"Item {index} of {name} is {describe(text)}, not a string. "
                    f"{name} holds one string for each text, such as {example}."
                )
    return texts


def check_symbols(
    rows: Rows, name: str, item: str, *, integers: bool = True, first: int = 0
) -> Rows:
    """Return the rows with every item a plain string or integer.

    `item` is "token" or such, and `first` the number of the first row, for the error message.
    """
    plain = {str, int} if integers else {str}
    if (integers and is_flat(rows)) or plain.issuperset(map(type, chain.from_iterable(rows))):
        return rows

    def symbol(value: object, sentence: int, position: int) -> Symbol:
        if isinstance(value, str):
            return str.__str__(value)
        if integers and isinstance(value, int | np.integer) and not isinstance(value, bool):
            return int(value)
        raise TypeError(
            f"Sentence {sentence} of {name} has {describe(value)} at position {position}; "
            f"a {item} must be a string{' or an integer' if integers else ''}."
        )

    return [[symbol(v, i, j) for j, v in enumerate(row)] for i, row in enumerate(rows, first)]


def is_named_pair(item: object) -> bool:
    """Whether this is a (word, tag) pair as Arrow's structs become in Python."""
    return isinstance(item, dict) and "word" in item and "tag" in item


def split_pairs(rows: Rows, name: str) -> tuple[Rows, Rows] | None:
    """Return the words and the tags if the rows hold (word, tag) pairs, or else None."""
    first = None if is_flat(rows) else next(chain.from_iterable(rows), None)
    if is_named_pair(first):
        rows = [[(p["word"], p["tag"]) if is_named_pair(p) else p for p in row] for row in rows]
    elif not isinstance(first, _PAIRS):
        return None
    for index, row in enumerate(rows):
        for position, pair in enumerate(row):
            if not isinstance(pair, _PAIRS) or len(pair) != 2:
                raise TypeError(
                    f"Sentence {index} of {name} has {describe(pair)} at position {position}, "
                    f"where a (word, tag) pair is expected."
                )
    return [[pair[0] for pair in row] for row in rows], [[pair[1] for pair in row] for row in rows]


def check_same_count(first: Sequence[Any], second: Sequence[Any], names: tuple[str, str]) -> None:
    """Refuse two collections with different numbers of sentences."""
    if len(first) != len(second):
        raise ValueError(f"{names[0]} has {len(first)} sentences but {names[1]} has {len(second)}.")


def check_same_lengths(first: Rows, second: Rows, names: tuple[str, str]) -> None:
    """Refuse two collections unless they match sentence by sentence."""
    check_same_count(first, second, names)
    for index in np.flatnonzero(lengths_of(first) != lengths_of(second))[:1].tolist():
        raise ValueError(
            f"Sentence {index} has length {len(first[index])} in {names[0]} "
            f"but length {len(second[index])} in {names[1]}."
        )


def check_weights(sample_weight: Any, n_sentences: int) -> np.ndarray:
    """Return one finite, non-negative weight for each sentence."""
    if sample_weight is None:
        return np.ones(n_sentences)
    try:
        weights = np.array(sample_weight, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(
            f"sample_weight must hold one number for each sentence, got {describe(sample_weight)}."
        ) from error
    if weights.ndim == 0:
        weights = np.full(n_sentences, weights)
    if weights.shape != (n_sentences,):
        raise ValueError(
            f"sample_weight must hold one number for each of the {n_sentences} sentences, "
            f"got shape {weights.shape}."
        )
    for index in np.flatnonzero(~((weights >= 0) & (weights <= 1e100)))[:1]:
        raise ValueError(
            f"Sentence {index} has sample_weight {weights[index]}; "
            f"a weight must be a number from 0 to 1e100."
        )
    return weights


def check_number(value: Any, name: str, low: float, high: float, kind: type = Real) -> None:
    """Refuse a parameter that is not a number in the closed range. NaN is in no range."""
    noun = "an integer" if kind is Integral else "a number"
    message = f"{name} must be {noun} from {low:,} to {high:,}, got {describe(value)}."
    if not isinstance(value, kind) or isinstance(value, bool):
        raise TypeError(message)
    if not low <= _exact(value) <= high:
        raise ValueError(message)


def _exact(number: Any) -> Any:
    # A huge integer overflows a float, and a huge bound overflows NumPy's single precision.
    return int(number) if isinstance(number, Integral) else float(number)


def check_n_jobs(n_jobs: Any) -> int | None:
    if n_jobs is not None:
        check_number(n_jobs, "n_jobs", -100_000, 100_000, Integral)
        if n_jobs == 0:
            raise ValueError("n_jobs must not be 0; None or 1 is serial and -1 is all cores.")
    return n_jobs
