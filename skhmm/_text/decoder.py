"""Decoding raw text. Words go from one model to the next as offsets, not as strings."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from skhmm._decoding.decoders import Chunk, SegmentDecoder, TagDecoder, split
from skhmm._decoding.parallel import run
from skhmm._decoding.tasks import best_labels
from skhmm._segmentation.answers import word_spans, word_units
from skhmm._segmentation.units import START, STOP, Units, as_given
from skhmm._structures.hashing import index_keys
from skhmm._structures.rows import PackedRows
from skhmm._structures.spans import Spans, index_spans
from skhmm._structures.symbols import to_codes
from skhmm._text.sentences import SentenceModel, Words
from skhmm._text.wrapping import unwrapped
from skhmm._validation.checks import Rows, lengths_of

_LINE_BREAK = r"(?:\r\n?+|[\n\v\f\x1c-\x1e\x85\u2028])"
BLANK_LINE = re.compile(rf"{_LINE_BREAK}[^\S\r\n\v\f\x1c-\x1e\x85\u2028]*+{_LINE_BREAK}|\u2029")
# A longer paragraph is decoded in windows of this many characters, so no sentence is longer.
WINDOW = 100_000


class Located(NamedTuple):
    """The words of some paragraphs. Offsets are into each word's own paragraph, as it was given."""

    starts: np.ndarray
    stops: np.ndarray
    labels: np.ndarray
    n_words: np.ndarray  # of each sentence
    n_sentences: np.ndarray  # of each paragraph


def paragraphs_of(texts: Sequence[str]) -> tuple[list[str], list[int], list[int]]:
    """Return all the paragraphs, where each starts in its text, and how many each text has."""
    paragraphs: list[str] = []
    offsets, counts = [], []
    for text in texts:
        stops = [] if text.isprintable() else [*map(re.Match.end, BLANK_LINE.finditer(text))]
        paragraphs += map(text.__getitem__, map(slice, [0, *stops], [*stops, None]))
        offsets += [0, *stops]
        counts.append(1 + len(stops))
    return paragraphs, offsets, counts


class TextDecoder:
    unit, max_length = "characters", 2**62
    chunk_size = 32_768  # Three models in a row have a large cost for each call.

    def __init__(self, words: SegmentDecoder, sentences: SentenceModel, tags: TagDecoder) -> None:
        self._words, self._sentences, self._tags = words, sentences, tags
        self.classes = np.array(tags.classes, object)

    def decode(self, texts: Sequence[str], n_jobs: int | None, as_spans: bool) -> list[list[Any]]:
        """Return the sentences of each text, of (word, tag) or else of (start, end, tag)."""
        paragraphs, offsets, counts = paragraphs_of(texts)
        task = _Task(np.array(offsets, np.int64) if as_spans else None)
        found = iter(run(task, self, Chunk(paragraphs), n_jobs))  # type: ignore[arg-type]
        if len(paragraphs) == len(texts):
            return list(found)
        return [[row for rows in islice(found, count) for row in rows] for count in counts]

    def answers(self, paragraphs: Sequence[str], offsets: np.ndarray | None) -> list[Any]:
        """Return each paragraph's sentences: of spans that start from `offsets`, or of words."""
        if max(map(len, paragraphs), default=0) <= WINDOW:
            return self._rows(paragraphs, self.locate(paragraphs), offsets)
        answers: list[Any] = []
        for index, paragraph in enumerate(paragraphs):
            answers.append([])
            for start, found in self.windows(paragraph):
                shift = None if offsets is None else offsets[index : index + 1] + start
                answers[-1] += self._rows([paragraph[start : start + WINDOW]], found, shift)[0]
        return answers

    def windows(self, paragraph: str) -> Iterator[tuple[int, Located]]:
        """Yield where each window starts, and those of its sentences that are surely whole."""
        start = 0
        while len(paragraph) - start > WINDOW:
            found = self.locate([paragraph[start : start + WINDOW]])
            starts, stops, labels, n_words, _ = found
            # The window may have cut the last sentence short, and misled the one before it.
            n_words = n_words[: -2 if len(n_words) > 2 else None]
            size = int(n_words.sum())
            if size == len(starts) and size > 1:
                size -= 1
                n_words = np.trim_zeros(np.append(n_words[:-1], n_words[-1] - 1))
            kept = starts[:size], stops[:size], labels[:size]
            yield start, Located(*kept, n_words, np.array([len(n_words)]))
            start += int(starts[size]) if size < len(starts) else WINDOW
        yield start, self.locate([paragraph[start:]])

    def locate(self, paragraphs: Sequence[str]) -> Located:
        texts, places = unwrapped(paragraphs)
        units, path = best_labels(self._words, Chunk(texts))
        firsts, lasts = word_units(units, path)
        starts, stops, lengths = word_spans(as_given(units, texts), firsts, lasts)
        if places is not None:
            new, old = (
                (np.cumsum(n) - n).repeat(lengths) for n in map(lengths_of, (texts, paragraphs))
            )
            starts, stops = places[starts + new] - old, places[stops + new - 1] + 1 - old
        edges = units.table[firsts, START], units.table[lasts, STOP]
        spans = Spans(units.codes, *(edge.astype(np.int64) for edge in edges))
        ends = np.flatnonzero(self._sentences.ends(Words(spans, lengths))) + 1
        n_words = np.diff(ends, prepend=0)
        labels = best_labels(self._tags, Chunk(_tokens(units, PackedRows(spans, n_words))))[1]
        n_sentences = np.diff(np.searchsorted(ends, np.cumsum(lengths), "right"), prepend=0)
        return Located(starts, stops, labels, n_words, n_sentences)

    def _rows(self, texts: Sequence[str], found: Located, offsets: np.ndarray | None) -> list[Any]:
        sizes = lengths_of(texts)
        shifts = np.cumsum(sizes) - sizes if offsets is None else offsets
        shifts = shifts.repeat(found.n_sentences).repeat(found.n_words)
        starts, stops = found.starts + shifts, found.stops + shifts
        if offsets is None:
            words = self._pairs("".join(texts), starts, stops, found.labels)
        else:
            tags = self.classes.take(found.labels).tolist()
            words = list(zip(starts.tolist(), stops.tolist(), tags, strict=True))
        return split(split(words, found.n_words.tolist()), found.n_sentences.tolist())

    def _pairs(
        self, text: str, starts: np.ndarray, stops: np.ndarray, labels: np.ndarray
    ) -> list[Any]:
        """Making strings and tuples costs most, so equal pairs of a word and a tag share one."""
        words = index_spans(Spans(to_codes(text), starts, stops))[1]
        _, numbers, firsts = index_keys(words * len(self.classes) + labels)
        edges = zip(starts.take(firsts).tolist(), stops.take(firsts).tolist(), strict=True)
        tags = self.classes.take(labels.take(firsts)).tolist()
        pairs = zip([text[start:stop] for start, stop in edges], tags, strict=True)
        return np.fromiter(pairs, object, len(firsts)).take(numbers).tolist()


class _Task(NamedTuple):
    offsets: np.ndarray | None

    def __call__(self, decoder: TextDecoder, chunk: Chunk) -> list[Any]:
        own = slice(chunk.first, chunk.first + len(chunk.items))
        return decoder.answers(chunk.items, None if self.offsets is None else self.offsets[own])


def _tokens(units: Units, rows: PackedRows) -> Rows:
    """Return the words for the tagger, which knows one space inside a word but not two."""
    starts, stops = units.table[1:, START], units.table[:-1, STOP]
    wide = stops[starts > stops + 1]
    if np.any(rows.tokens.stops[np.searchsorted(rows.tokens.stops, wide)] != wide):
        return [[" ".join(word.split()) for word in row] for row in rows]
    return rows
