"""Tagged text as an Arrow array. Importing this imports pyarrow."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from skhmm._decoding.arrow import check_encodable, nested, pa, pairs, slices, symbol_array
from skhmm._decoding.decoders import Chunk
from skhmm._decoding.parallel import run
from skhmm._text.decoder import WINDOW, Located, TextDecoder, paragraphs_of
from skhmm._validation.packed import offsets_of


def tag_to_arrow(decoder: TextDecoder, texts: Sequence[str], n_jobs: int | None) -> Any:
    paragraphs, _, counts = paragraphs_of(texts)
    task = partial(_sentences, symbol_array(decoder.classes.tolist(), "tags"))
    try:
        found = pa.concat_arrays(run(task, decoder, Chunk(paragraphs), n_jobs))  # type: ignore[arg-type]
    except UnicodeEncodeError:
        check_encodable(texts)
        raise
    return nested(found.values, np.diff(found.offsets.to_numpy()[offsets_of(np.array(counts))]))


def _sentences(classes: Any, decoder: Any, chunk: Chunk) -> list[Any]:
    """Return arrays that have a row of sentences for each paragraph."""

    def rows(texts: Sequence[str], found: Located) -> Any:
        counts = np.diff(offsets_of(found.n_words)[offsets_of(found.n_sentences)])
        words = pairs(slices(texts, found.starts, found.stops, counts), classes.take(found.labels))
        return nested(nested(words, found.n_words), found.n_sentences)

    def long_row(text: str) -> Any:
        parts = [
            rows([text[at : at + WINDOW]], found).values for at, found in decoder.windows(text)
        ]
        return nested(pa.concat_arrays(parts), np.array([sum(map(len, parts))]))

    if max(map(len, chunk.items), default=0) <= WINDOW:
        return [rows(chunk.items, decoder.locate(chunk.items))]
    return list(map(long_row, chunk.items))
