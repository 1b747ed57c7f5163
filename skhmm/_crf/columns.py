"""What comes with a word: further columns of symbols, numbers, vectors or features."""

import zlib
from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from itertools import chain, compress, pairwise
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from skhmm._crf.config import Column
from skhmm._crf.dicts import GREATEST_VALUE, flatten_rows, hash_features
from skhmm._crf.evidence import NamedFeatures
from skhmm._crf.features import MISSING, Features, Template, around, hash_spans, to_keys
from skhmm._unicode.tokens import spell_tokens
from skhmm._validation.checks import Rows, describe, lengths_of

MAX_COLUMNS = 100

_N_BINS = 10
# In standard deviations, so that no outlier overrules all other features.
_FARTHEST = 5
# The length of a usual vector after scaling, against 1 for any other feature.
_VECTOR_LENGTH = 4.0
# A number scores its own token and one on either side.
_WINDOW = 1 << 2 | 1
# The attribute of a token that has None in place of numbers.
_NO_NUMBER = -2
_EXPECTED = {
    "symbols": "a string, an integer or a bool",
    "integers": "a number",
    "numbers": "a number",
    "vectors": "a vector of {} numbers",
}


def split_columns(rows: Rows, n_columns: int | None, first: int = 0) -> list[Rows]:
    """Return the sentences of each column. Plain tokens have None for their number of columns."""
    if n_columns is None:
        return [rows]
    tokens = list(chain.from_iterable(rows))
    if not ({tuple, list}.issuperset(map(type, tokens)) and {n_columns} >= {*map(len, tokens)}):
        for index, row in enumerate(rows, first):
            for position, token in enumerate(row):
                if not isinstance(token, tuple | list) or len(token) != n_columns:
                    raise TypeError(
                        f"Sentence {index} of X has {describe(token)} at position {position}; "
                        f"like the first training token, each must be a tuple of {n_columns} "
                        f"columns. Features that vary in number go in a set or a dict."
                    )
    return [[[token[column] for token in row] for row in rows] for column in range(n_columns)]


def column_templates(name: str, column: Column) -> list[Template]:
    if column.kind == "features":
        return []
    if column.kind == "vectors":
        return [Template(name)]
    if column.kind == "numbers":
        return [around(name, 1), Template(f"best {name}")]
    return [
        around(name, 2),
        Template(f"{name}[-1] {name}", before=2, after=1),
        Template(f"{name}[-2] {name}[-1] {name}", before=2),
        around(f"caseless {name}", 1),
        Template(f"caseless {name}[-1]", before=1),
        Template(f"caseless {name}[+1]", after=1),
    ]


def fit_column(rows: Rows, number: int) -> Column:
    """Tell what a column of the training data holds, and where its numbers lie."""
    values = [value for value in chain.from_iterable(rows) if value is not None]
    kind = _kind_of(values)
    if kind in ("symbols", "features"):
        return Column(kind)
    size = len(next(filter(np.size, values), ())) if kind == "vectors" else 1
    numbers = _numbers(Column(kind, (0.0,) * size), rows, number, 0)[1]
    spread = numbers.std(axis=0)
    scale = np.divide(1, spread, np.zeros(size), where=spread > 1e-9 * np.abs(numbers).max(axis=0))
    scale *= min(_VECTOR_LENGTH / np.sqrt(size), 1)
    edges = np.quantile(numbers, np.arange(1, _N_BINS) / _N_BINS) if kind == "numbers" else []
    parts = numbers.mean(axis=0), scale, np.unique(edges)
    return Column(kind, *(tuple(part.tolist()) for part in parts))


def _kind_of(values: Sequence[Any]) -> Any:
    if not values or isinstance(values[0], str):
        return "symbols"
    if isinstance(values[0], Mapping | Set):
        return "features"
    if isinstance(values[0], np.ndarray | list | tuple):
        items = chain.from_iterable(v for v in values if np.iterable(v))
        return "features" if isinstance(next(items, ""), str) else "vectors"
    types = set(map(type, values))
    if any(issubclass(kind, Real) and not issubclass(kind, Integral) for kind in types):
        return "numbers"
    if not all(issubclass(kind, Integral) and kind is not bool for kind in types):
        return "symbols"
    # Integers may be names or sizes, so they are read as both, unless they are hashes or flags.
    is_size = len({*values}) > 2 and max(abs(int(v)) for v in values) <= GREATEST_VALUE
    return "integers" if is_size else "symbols"


class ColumnReading(NamedTuple):
    attribute: np.ndarray | int  # For the templates.
    own: NamedFeatures | None  # The features that no template makes.


def read_column(column: Column, rows: Rows, number: int, first: int, form: Any) -> ColumnReading:
    """Check one column of some sentences. None is a value that is missing."""
    name = f"column{number}"
    if column.kind == "features":
        wrapped = [[{} if value is None else {name: value} for value in row] for row in rows]
        return ColumnReading(MISSING, hash_features(flatten_rows(wrapped, first), rows, (form,)))
    if column.kind == "symbols":
        return ColumnReading(_symbols(column, rows, number, first, form), None)
    present, numbers = _numbers(column, rows, number, first)
    attribute = np.where(present, MISSING, _NO_NUMBER)
    if column.kind == "integers":
        whole = [[_as_symbol(value) for value in row] for row in rows]
        attribute = _symbols(column, whole, number, first, form)
    elif column.kind == "numbers":
        attribute[present] = 1 + np.searchsorted(column.edges, numbers[:, 0])
    size = len(column.centre)
    scaled = ((numbers - column.centre) * column.scale).clip(-_FARTHEST, _FARTHEST)
    hashes = np.arange(size) + (zlib.crc32(name.encode()) << 24)
    keys = np.tile(to_keys(hashes) | _WINDOW, len(numbers))
    offsets = np.append(0, np.cumsum(present) * size)
    features = Features(lengths_of(rows), offsets, keys, scaled.astype(np.float32).ravel())
    return ColumnReading(attribute, NamedFeatures(features, name))


def name_values(column: Column, values: Sequence[Any], attribute: np.ndarray) -> Sequence[Any]:
    """Return what a sentence's attributes stand for."""
    if column.kind != "numbers":
        return values
    ends = pairwise([-np.inf, *column.edges, np.inf])
    names = [f"({low:.4g}, {high:.4g}]" for low, high in ends]
    return [names[number - 1] if number > 0 else None for number in attribute.tolist()]


def _as_symbol(value: Any) -> Any:
    if isinstance(value, str | None):
        return value
    return int(value) if value % 1 == 0 else None


def _symbols(column: Column, rows: Rows, number: int, first: int, form: Any) -> np.ndarray:
    with suppress(TypeError):
        return hash_spans(spell_tokens(rows, first, form))
    _check(column, rows, number, first, lambda value: isinstance(value, str | Integral | np.bool_))
    spelt = [
        [f"\0{v}" if isinstance(v, bool | np.bool_ | None) else v for v in row] for row in rows
    ]
    return hash_spans(spell_tokens(spelt, first, form))


def _numbers(column: Column, rows: Rows, number: int, first: int) -> tuple[np.ndarray, np.ndarray]:
    """Mark the tokens that have numbers, and return a row of them for each."""
    size = len(column.centre)
    shape = (size,) if column.kind == "vectors" else ()
    # A column of integers takes strings too, as names.
    absent = str | None if column.kind == "integers" else type(None)

    def table(values: list[Any]) -> np.ndarray | None:
        try:
            numbers = np.array(values)
        except ValueError:
            return None
        fits = numbers.dtype.kind in "biuf" and (not values or numbers.shape[1:] == shape)
        return numbers.astype(np.float64).reshape(-1, size) if fits else None

    values = list(chain.from_iterable(rows))
    present = [not isinstance(value, absent) for value in values]
    numbers = table(list(compress(values, present)))
    if numbers is None or not (np.abs(numbers) <= GREATEST_VALUE).all():

        def is_right(value: Any) -> bool:
            row = table([] if isinstance(value, absent) else [value])
            return row is not None and bool((np.abs(row) <= GREATEST_VALUE).all())

        _check(column, rows, number, first, is_right)
    assert numbers is not None
    return np.array(present, bool), numbers


def _check(
    column: Column, rows: Rows, number: int, first: int, is_right: Callable[[Any], bool]
) -> None:
    for index, row in enumerate(rows, first):
        for position, value in enumerate(row):
            if value is not None and not is_right(value):
                expected = _EXPECTED[column.kind].format(len(column.centre))
                is_numeric = column.centre and isinstance(value, Real | np.ndarray | list | tuple)
                bounds = f", and no number may be NaN or beyond ±{GREATEST_VALUE:g}"
                raise (ValueError if is_numeric else TypeError)(
                    f"Sentence {index} of X has {describe(value)} at position {position}; as in "
                    f"training, column {number} must be {expected}, or None where it is missing"
                    f"{bounds if is_numeric else ''}."
                )
