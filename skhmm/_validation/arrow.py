"""Reading Arrow columns. Importing this imports pyarrow, so it waits for the first column."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skhmm._validation.packed import FlatRows, IntegerRows, offsets_of

if int(pa.__version__.partition(".")[0]) < 18:
    raise ImportError(f"pyarrow {pa.__version__} cannot convert string views.")

PAIR_FIELDS = ["word", "tag"]
_LISTS = (
    pa.ListType,
    pa.LargeListType,
    pa.FixedSizeListType,
    pa.ListViewType,
    pa.LargeListViewType,
)
# Each type of string, and the same layout with no promise of UTF-8.
_STRINGS = {
    pa.string(): pa.binary(),
    pa.large_string(): pa.large_binary(),
    pa.string_view(): pa.binary_view(),
}


class ArrowRows(FlatRows):
    """`tokens` is a chunked array of strings or large strings."""

    def __reduce__(self) -> tuple[Any, ...]:
        return ArrowRows, (_copied(self.tokens), self.packed_lengths)

    def flat(self) -> list[str]:
        words, numbers = self.numbered()
        return np.array(words, object).take(numbers).tolist()

    def numbered(self) -> tuple[list[str], np.ndarray]:
        if not len(self.tokens):
            return [], np.empty(0, np.int32)
        chunks = self.tokens.dictionary_encode().chunks  # They share one dictionary.
        numbers = np.concatenate([chunk.indices.to_numpy() for chunk in chunks])
        return _strings(chunks[-1].dictionary), numbers

    def joined(self) -> tuple[str, np.ndarray]:
        """Return the tokens as one string, and their offsets in it."""
        text = "".join([str(_bytes_of(chunk), "utf-8") for chunk in self.tokens.chunks if chunk])
        measure = pc.binary_length if text.isascii() else pc.utf8_length
        return text, offsets_of(measure(self.tokens).to_numpy())


class ArrowTexts(Sequence[str]):
    """A column of texts, of which only the slice in hand becomes strings."""

    def __init__(self, texts: pa.ChunkedArray, lengths: np.ndarray) -> None:
        self._texts, self.packed_lengths = texts, lengths

    def __reduce__(self) -> tuple[Any, ...]:
        return ArrowTexts, (_copied(self._texts), self.packed_lengths)

    def __len__(self) -> int:
        return len(self._texts)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return ArrowTexts(self._texts[index], self.packed_lengths[index])
        return self._texts[index].as_py()

    def __iter__(self) -> Iterator[str]:
        return iter(_strings(self._texts))


def _copied(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Pickled for a worker, a slice would bring along all that it was cut from."""
    return pa.chunked_array([pa.concat_arrays([chunk]) for chunk in column.chunks], column.type)


def _strings(array: Any) -> list[str]:
    return array.to_numpy(zero_copy_only=False).tolist()


def _bytes_of(strings: pa.Array) -> pa.Buffer:
    _, offsets, data = strings.buffers()
    offsets = np.frombuffer(offsets, np.int32 if strings.type == pa.string() else np.int64)
    return data[offsets[strings.offset] : offsets[strings.offset + len(strings)]]


def read_rows(values: Any, name: str, nulls: bool) -> FlatRows | None:
    """Read lists of strings or of integers. Declines other types, and `nulls` if allowed."""
    column = _column(values)
    if not isinstance(column.type, _LISTS):
        return None
    kind = _plain_type(column.type.value_type)
    if kind not in _STRINGS and not (pa.types.is_integer(kind) and kind != pa.uint64()):
        return None
    tokens = _checked_items(column, name)
    lengths = pc.list_value_length(column).fill_null(0).to_numpy().astype(np.int64)
    if column.null_count or tokens.null_count:
        if nulls:
            return None
        _refuse_null(column, name)
        offsets, at = offsets_of(lengths), pc.index(tokens.is_null(), True).as_py()
        row = np.searchsorted(offsets, at, "right") - 1
        raise TypeError(f"{_place(column, row, name)} has a null at position {at - offsets[row]}.")
    if kind in _STRINGS:
        return ArrowRows(tokens, lengths)
    return IntegerRows(tokens.to_numpy(), lengths)


def read_texts(values: Any, name: str) -> ArrowTexts | None:
    """Read strings, and decline other types."""
    column = _column(values)
    if _plain_type(column.type) not in _STRINGS:
        return None
    texts = _checked_items(column, name)
    _refuse_null(texts, name)
    return ArrowTexts(texts, pc.utf8_length(texts).to_numpy().astype(np.int64))


def read_list(values: Any, name: str) -> list[Any]:
    """Return the rows of any column as Python's objects, with None for a null."""
    column = _column(values)
    if (rows := read_rows(column, name, nulls=True)) is not None:
        return list(rows)
    _checked_items(column, name)
    kind, depth = column.type, 0
    while isinstance(kind, _LISTS):
        kind, depth = kind.value_type, depth + 1
    is_paired = pa.types.is_struct(kind) and [field.name for field in kind] == PAIR_FIELDS
    return _as_pairs(column.to_pylist(), depth) if is_paired else column.to_pylist()


def _as_pairs(items: list[Any], depth: int) -> list[Any]:
    return [item and (_as_pairs(item, depth - 1) if depth else (*item.values(),)) for item in items]


def _column(values: Any) -> pa.ChunkedArray:
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        values = values.to_arrow() if hasattr(type(values), "to_arrow") else pa.array(values)
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def _plain_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _decoded(items: pa.ChunkedArray) -> pa.ChunkedArray:
    """Undo dictionaries and views, whose strings may be far longer than their buffers."""
    kind = _plain_type(items.type)
    if kind == items.type != pa.string_view():
        return items
    kind = pa.large_string() if kind in _STRINGS else kind
    if not pa.types.is_dictionary(items.type):
        return items.cast(kind)
    return pa.chunked_array([c.dictionary.cast(kind).take(c.indices) for c in items.chunks], kind)


def _place(column: pa.ChunkedArray, row: Any, name: str) -> str:
    """Name a row as the checks on lists do."""
    return f"{'Sentence' if isinstance(column.type, _LISTS) else 'Item'} {row} of {name}"


def _refuse_null(column: pa.ChunkedArray, name: str) -> None:
    if column.null_count:
        row = pc.index(column.is_null(), True).as_py()
        raise TypeError(f"{_place(column, row, name)} is null.")


def _checked_items(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    """Return what a column's lists hold, or else the column, with every buffer validated."""
    try:
        return _validated(column)
    except pa.ArrowException as error:
        row = bisect_left(range(len(column)), True, key=lambda n: not _is_valid(column[: n + 1]))
        cause = "is not valid UTF-8" if "UTF8" in str(error) else f"is damaged ({error})"
        raise ValueError(f"{_place(column, row, name)} {cause}.") from None


def _validated(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Validate level by level. Arrow would go through all the items, also those outside a slice."""
    column.validate()
    kind = column.type
    if isinstance(kind, _LISTS):
        for chunk in filter(len, column.chunks):
            _validate_offsets(chunk)
        items = pa.chunked_array([c.flatten() for c in column.chunks if len(c)], kind.value_type)
        return _validated(items)
    if pa.types.is_struct(kind):
        for field in column.flatten():
            _validated(field)
    elif pa.types.is_dictionary(kind):
        # Bad UTF-8 is the fault of the row that uses it.
        layout = _STRINGS.get(kind.value_type, kind.value_type)
        for chunk in column.chunks:
            chunk.dictionary.view(layout).validate(full=True)
        return _validated(_decoded(column))
    else:
        column.validate(full=True)
    return _decoded(column)


def _validate_offsets(lists: pa.Array) -> None:
    if isinstance(lists.type, pa.ListViewType | pa.LargeListViewType):
        starts, sizes = lists.offsets.to_numpy(False), lists.sizes.to_numpy(False)
        if min(starts.min(), sizes.min(), (len(lists.values) - starts - sizes).min()) < 0:
            raise pa.ArrowInvalid("a list lies outside its items")
    elif not isinstance(lists.type, pa.FixedSizeListType):
        offsets = lists.offsets.to_numpy()
        if offsets[0] < 0 or (offsets[1:] < offsets[:-1]).any():
            raise pa.ArrowInvalid("a list ends before it starts")


def _is_valid(column: pa.ChunkedArray) -> bool:
    try:
        _validated(column)
    except pa.ArrowException:
        return False
    return True
