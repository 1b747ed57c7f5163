"""Decoders take a chunk of sentences to a model's lattice, and paths back to users' answers."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from skhmm._decoding.interface import MAX_TOKENS, PRUNED_SHARE, UNFIXED, SegmentModel, TagModel
from skhmm._decoding.user_tags import UserTags
from skhmm._inference.lattice import Lattice
from skhmm._inference.posteriors import spare_for_pruned
from skhmm._segmentation.answers import (
    SpeltWords,
    character_marginals,
    spell_words,
    word_spans,
    word_units,
)
from skhmm._segmentation.lexicon import WeightedLexicon
from skhmm._segmentation.patterns import Patterns, impose_patterns
from skhmm._segmentation.units import GAP, JOIN, STATES, Units, as_given
from skhmm._segmentation.user_words import NOTHING_FORCED, UserWords, impose_words
from skhmm._structures.symbols import to_text
from skhmm._unicode.characters import character_table
from skhmm._validation.checks import Symbol, lengths_of
from skhmm._validation.packed import is_flat

# The most tokens times tags in one sentence, where every tag is a candidate.
MAX_NODES = 250_000_000

# A chunk's lattice should stay in the processor's cache, and outweigh the calls that make it.
_CHUNK_POSITIONS, _CHUNK_NODES = 6144, 65_536
# What a cut keeps where a rule forbids it: too little to see, but the log-loss is finite.
_HELD_SHARE = 1e-10


class Chunk(NamedTuple):
    """Some of the sentences that the user passed."""

    items: Sequence[Any]
    first: int = 0  # The number of the first of them.
    fixed: Sequence[Sequence[int]] | None = None  # A tagger's fixed labels.

    def part(self, start: int, stop: int) -> "Chunk":
        fixed = None if self.fixed is None else self.fixed[start:stop]
        return Chunk(self.items[start:stop], self.first + start, fixed)


class Decoder(Protocol):
    model: Any
    n_labels: int
    chunk_size: int
    max_length: int
    max_ranked: int  # The most answers times positions in a sentence's n-best list.
    unit: str  # What a length counts.

    def best_at_once(self, chunk: Chunk) -> list[Any] | None:
        """Return the best answers, if the model gives them without the steps below."""

    def probabilities_at_once(self, chunk: Chunk) -> list[Any] | None: ...

    def read(self, chunk: Chunk) -> tuple[Any, np.ndarray]:
        """Return what the model reads, and each sentence's number of positions."""

    def lattice(self, chunk: Chunk, read: Any, lengths: np.ndarray, relaxed: bool) -> Lattice: ...

    def answers(self, chunk: Chunk, read: Any, path: np.ndarray) -> list[Any]: ...

    def probabilities(self, chunk: Chunk, read: Any, marginals: np.ndarray) -> list[Any]: ...


def split(flat: Any, lengths: Any) -> list[Any]:
    """Cut a list or an array into consecutive pieces."""
    pieces, stop = [], 0
    for length in lengths:
        pieces.append(flat[stop : (stop := stop + length)])
    return pieces


def _by_sentence(flat: Any, rows: Sequence[Any]) -> list[Any]:
    if len(rows) == 1:  # A copy of one long sequence would take as long as decoding it.
        return [flat]
    return split(flat, rows.packed_lengths.tolist() if is_flat(rows) else map(len, rows))


class TagDecoder:
    unit = "tokens"

    def __init__(
        self,
        model: TagModel,
        classes: Sequence[Symbol],
        paired: bool,
        user_tags: UserTags | None = None,
    ) -> None:
        self.model, self.user_tags = model, user_tags
        self.n_labels = len(classes)
        self.chunk_size, self.max_length = _CHUNK_POSITIONS, MAX_TOKENS
        if not model.prunes:
            self.chunk_size = min(_CHUNK_POSITIONS, _CHUNK_NODES // len(classes))
            self.max_length = min(model.max_length, MAX_NODES // len(classes))
        self.max_ranked = 10 * min(self.max_length, MAX_TOKENS)
        self.classes, self.paired = classes, paired
        self._classes = np.array(classes, dtype=object)
        self._are_bytes = list(classes) == list(range(min(len(classes), 256)))

    def path_at_once(self, chunk: Chunk) -> np.ndarray | None:
        is_free = chunk.fixed is None and self.user_tags is None
        return self.model.best_path(chunk.items) if is_free else None

    def best_at_once(self, chunk: Chunk) -> list[Any] | None:
        path = self.path_at_once(chunk)
        return None if path is None else self.answers(chunk, None, path)

    def probabilities_at_once(self, chunk: Chunk) -> list[Any] | None:
        is_free = chunk.fixed is None and self.user_tags is None
        table = self.model.marginals(chunk.items) if is_free else None
        return None if table is None else _by_sentence(table, chunk.items)

    def read(self, chunk: Chunk) -> tuple[Any, np.ndarray]:
        return self.model.read(chunk.items, chunk.first), lengths_of(chunk.items)

    def lattice(self, chunk: Chunk, read: Any, lengths: np.ndarray, relaxed: bool) -> Lattice:
        fixed = None if self.user_tags is None else self.user_tags.labels(chunk.items, chunk.first)
        if chunk.fixed is not None:
            own = np.array([label for row in chunk.fixed for label in row], np.int64)[:, None]
            fixed = own if fixed is None else np.where(own == UNFIXED, fixed, own)
        return self.model.lattice(read, lengths, fixed, relaxed)

    def answers(self, chunk: Chunk, read: Any, path: np.ndarray) -> list[Any]:
        if self._are_bytes:  # Python lists these fastest.
            rows = _by_sentence(list(path.astype(np.uint8).tobytes()), chunk.items)
        else:
            rows = _by_sentence(self._classes.take(path).tolist(), chunk.items)
        if self.paired:
            return [list(zip(*row, strict=True)) for row in zip(chunk.items, rows, strict=True)]
        return rows

    def probabilities(self, chunk: Chunk, read: Any, marginals: np.ndarray) -> list[Any]:
        lengths = lengths_of(chunk.items)
        if self.model.prunes:
            spare_for_pruned(marginals, lengths, self.model.legal, PRUNED_SHARE)
        return split(marginals, lengths.tolist())


class SegmentDecoder:
    unit = "characters"
    n_labels = len(STATES)
    chunk_size = _CHUNK_POSITIONS

    def __init__(
        self,
        model: SegmentModel,
        user_words: UserWords | None = None,
        lexicon: WeightedLexicon | None = None,
        patterns: Patterns = (),
    ) -> None:
        self.model = model
        self.max_length, self.max_ranked = model.max_length, 10 * model.max_length
        self.user_words = user_words
        self.lexicon = lexicon
        self.patterns = patterns
        self._forced = NOTHING_FORCED if user_words is None else user_words.forced
        self.separator = "\n" if user_words is None else user_words.separator

    @property
    def parts(self) -> tuple[SegmentModel, UserWords | None, WeightedLexicon | None, Patterns]:
        """What another decoder of the same segmenter is made from."""
        return self.model, self.user_words, self.lexicon, self.patterns

    def words_at_once(self, chunk: Chunk) -> SpeltWords | None:
        if self.patterns:
            return None
        return self.model.best_words(chunk.items, self.lexicon, self._forced, ord(self.separator))

    def best_at_once(self, chunk: Chunk) -> list[Any] | None:
        words = self.words_at_once(chunk)
        return None if words is None else self._rows(*words)

    def probabilities_at_once(self, chunk: Chunk) -> None:
        return None

    def read(self, chunk: Chunk) -> tuple[Units, np.ndarray]:
        units = self.model.alphabet.read(chunk.items)
        impose_patterns(units, self.model.alphabet.is_spaced, self.patterns, chunk.first)
        if self.user_words is not None:
            impose_words(character_table(units.codes), units, self._forced)
        return units, units.lengths

    def lattice(self, chunk: Chunk, read: Units, lengths: np.ndarray, relaxed: bool) -> Lattice:
        return self.model.lattice(read, self.lexicon, relaxed)

    def answers(self, chunk: Chunk, read: Units, path: np.ndarray) -> list[Any]:
        if self.patterns:  # A match may hold any separator.
            rows = zip(chunk.items, self.spans(chunk, read, *word_units(read, path)), strict=True)
            return [[text[start:stop] for start, stop in spans] for text, spans in rows]
        return self._rows(*spell_words(as_given(read, chunk.items), path, ord(self.separator)))

    def spans(self, chunk: Chunk, read: Units, firsts: np.ndarray, lasts: np.ndarray) -> list[Any]:
        """Return the offsets of some words, given by their units and sorted, for each text."""
        starts, stops, n_words = word_spans(as_given(read, chunk.items), firsts, lasts)
        return split(list(zip(starts.tolist(), stops.tolist(), strict=True)), n_words.tolist())

    def _rows(self, spelt: np.ndarray, numbers: np.ndarray, n_words: np.ndarray) -> list[Any]:
        # Making strings costs most, so equal words share one, and one split makes them all.
        words = to_text(spelt).split(self.separator)
        if len(words) <= len(numbers):
            words = np.fromiter(words, object, len(words)).take(numbers).tolist()
        return split(words, n_words.tolist())

    def probabilities(self, chunk: Chunk, read: Units, marginals: np.ndarray) -> list[Any]:
        joined = read.table[:, GAP] == JOIN
        held = np.flatnonzero(joined | np.roll(joined, 1))
        marginals[held] = np.maximum(marginals[held], _HELD_SHARE)
        spread = character_marginals(as_given(read, chunk.items), marginals)
        return split(spread, map(len, chunk.items))


class SpanDecoder(SegmentDecoder):
    """Answers with offsets in place of words."""

    def best_at_once(self, chunk: Chunk) -> None:
        return None

    def answers(self, chunk: Chunk, read: Units, path: np.ndarray) -> list[Any]:
        return self.spans(chunk, read, *word_units(read, path))
