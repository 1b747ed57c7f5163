"""Answers as Arrow arrays. Importing this imports pyarrow, so it waits for the first call."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

try:
    import pyarrow as pa
    import pyarrow.compute as pc

    from skhmm._validation.arrow import PAIR_FIELDS, ArrowRows
except ImportError as error:
    raise ImportError(
        "predict_arrow needs pyarrow 18 or later: pip install 'skhmm[arrow]'"
    ) from error

from skhmm._decoding.decoders import Chunk, Decoder, TagDecoder
from skhmm._decoding.parallel import run
from skhmm._decoding.tasks import best_labels
from skhmm._segmentation.answers import spell_words, word_spans, word_units
from skhmm._segmentation.units import as_given
from skhmm._structures.symbols import to_text
from skhmm._validation.checks import Rows, Symbol, describe, lengths_of
from skhmm._validation.packed import IntegerRows, offsets_of

ENTITIES = pa.list_(pa.struct({"start": pa.int64(), "end": pa.int64(), "label": pa.large_string()}))


def decode_to_arrow(decoder: Decoder, sentences: Chunk, n_jobs: int | None) -> pa.ListArray:
    if not isinstance(decoder, TagDecoder):
        try:
            return pa.concat_arrays(run(_words, decoder, sentences, n_jobs))
        except UnicodeEncodeError:
            check_encodable(sentences.items)
            raise
    classes, rows = symbol_array(decoder.classes, "tags"), sentences.items
    tags = pa.concat_arrays(run(_labels, decoder, sentences, n_jobs, fold=partial(_tags, classes)))
    return nested(pairs(_tokens(rows), tags) if decoder.paired else tags, lengths_of(rows))


def nested(items: pa.Array, lengths: np.ndarray) -> pa.ListArray:
    # polars 1 crashes on a large list. A plain one holds two billion items, of any size.
    return pa.ListArray.from_arrays(pa.array(offsets_of(lengths), pa.int32()), items)


def pairs(words: pa.Array, tags: pa.Array) -> pa.StructArray:
    return pa.StructArray.from_arrays([words, tags], PAIR_FIELDS)


def symbol_array(symbols: Sequence[Symbol], name: str) -> pa.Array:
    is_text = all(isinstance(symbol, str) for symbol in symbols)
    try:
        return pa.array(symbols, pa.large_string() if is_text else pa.int64())
    except (pa.ArrowException, OverflowError, UnicodeError):
        raise TypeError(
            f"For predict_arrow the {name} must be all strings that UTF-8 can hold, or all "
            f"64-bit integers, got {describe(symbols)}. predict takes any."
        ) from None


def slices(texts: Sequence[str], starts: Any, stops: Any, counts: np.ndarray) -> pa.Array:
    """Return `counts` slices of each text. They are in order, and do not overlap."""
    sizes = lengths_of(texts)
    data = np.frombuffer(("".join(texts) + " ").encode(), np.int8)
    edges = np.column_stack([starts, stops]) + (np.cumsum(sizes) - sizes).repeat(counts)[:, None]
    # The bytes from 0x80 to 0xBF go on with a character, and all others begin one.
    offsets = np.flatnonzero(data >= -0x40).take(np.append(0, edges))
    with_gaps = pa.LargeStringArray.from_buffers(edges.size, *map(pa.py_buffer, (offsets, data)))
    return with_gaps.take(np.arange(1, edges.size, 2))


def check_encodable(texts: Sequence[str]) -> None:
    for index, text in enumerate(texts):
        if lone := re.search("[\ud800-\udfff]", text):
            raise ValueError(
                f"Item {index} of X has the lone surrogate {lone[0]!r}, which Arrow cannot hold."
            ) from None


def _labels(decoder: Any, chunk: Chunk) -> list[np.ndarray]:
    path = decoder.path_at_once(chunk)
    return [best_labels(decoder, chunk)[1] if path is None else path]


def _tags(classes: pa.Array, paths: Iterable[np.ndarray]) -> list[pa.Array]:
    return [classes.take(np.concatenate([np.empty(0, np.int32), *paths]))]


def _tokens(rows: Rows) -> pa.Array:
    if isinstance(rows, ArrowRows):
        return rows.tokens.cast(pa.large_string()).combine_chunks()
    if isinstance(rows, IntegerRows):
        return pa.array(rows.tokens.astype(np.int64))
    return symbol_array(list(chain.from_iterable(rows)), "tokens of (word, tag) pairs")


def _words(decoder: Any, chunk: Chunk) -> list[pa.Array]:
    chunk = Chunk(list(chunk.items), chunk.first)
    if not (found := decoder.words_at_once(chunk)):
        units, path = best_labels(decoder, chunk)
        units = as_given(units, chunk.items)
        if decoder.patterns:  # A match may hold any separator.
            starts, stops, n_words = word_spans(units, *word_units(units, path))
            return [nested(slices(chunk.items, starts, stops, n_words), n_words)]
        found = spell_words(units, path, ord(decoder.separator))
    spelt, numbers, n_words = found
    joined = pa.array([to_text(spelt).encode()], pa.large_string())
    words = pc.split_pattern(joined, decoder.separator).values
    return [nested(words.take(numbers), n_words)]
