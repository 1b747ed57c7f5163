"""Cutting documents into the sentences that a tagger gets."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np

from skhmm._entities.tags import Chunks
from skhmm._entities.tokens import Tokens
from skhmm._structures.rows import PackedRows
from skhmm._structures.spans import Spans
from skhmm._validation.checks import Rows
from skhmm._validation.packed import ranges

_STOPS, _WIDE_STOPS = frozenset(".!?…।؟"), frozenset("。！？")
# A full stop after a capitalised word that is no longer, such as "Prof", may end no sentence.
_ABBREVIATION = 4
# In tokens. A CRF's HMM needs many sentences, to be tested on some and trained on the others.
_TRAINING_PIECE = 256
# A longer stretch is tagged in windows, which see this much more on either side.
_WINDOW, _MARGIN = 10_000, 500
# Sentences are cut apart unless more than this share of the cuts would be inside an entity.
_TOLERATED_SHARE = 0.01
_SPACINGS = np.array(["apart", "joined left", "joined right", "joined"], object)
_PLACE = re.compile(r"Sentence (\d+) of X has (.*?) at position (\d+)", re.DOTALL)


class Document:
    """The tokens of some texts, end to end, and where texts and sentences start among them."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens, self._spans = tokens, tokens.spans()
        self.starts, self.stops = tokens.extents()
        self.bases = tokens.bases
        self._first_tokens = np.searchsorted(self.starts, tokens.bases)
        self._is_text, self._is_sentence = np.zeros((2, len(self.starts) + 1), bool)
        self._is_text[self._first_tokens] = True
        if self._spans and isinstance(tokens.source, str):
            marked = _sentence_starts(tokens.source, self._spans)
            self._is_sentence = marked & ~self._is_text

    def sentences(self, starts: np.ndarray, stops: np.ndarray) -> Rows:
        """Return these stretches of tokens, with no string made for any."""
        if self._spans is None:
            words = self._tokens.words()
            return [words[i:j] for i, j in zip(starts.tolist(), stops.tolist(), strict=True)]
        (codes, firsts, ends), wanted = self._spans, ranges(starts, stops - starts)
        # The slice leaves out the characters of other stretches.
        return PackedRows(Spans(codes, firsts[wanted], ends[wanted]), stops - starts)[:]

    def with_spacing(self) -> list[tuple[Any, str | None]]:
        """Return each token with the sides on which it touches another, if that is known."""
        words = self._tokens.words()
        if not isinstance(self._tokens.source, str):
            return [(word, None) for word in words]
        touches = np.concatenate([[False], self.starts[1:] == self.stops[:-1], [False]])
        touches = touches[: len(self._is_text)] & ~self._is_text
        return list(zip(words, _SPACINGS[touches[:-1] + 2 * touches[1:]].tolist(), strict=True))

    def owners(self, tokens: np.ndarray) -> np.ndarray:
        """Return the text that each of these tokens is in."""
        return np.searchsorted(self._first_tokens, tokens, "right") - 1

    def training_pieces(self, chunks: Chunks) -> tuple[bool, np.ndarray]:
        """Return whether sentences are cut apart, and rows of a start and a stop.

        Long stretches are cut as well, but no cut is inside an entity.
        """
        is_inside = np.zeros_like(self._is_text)
        for first, end, _ in chunks.as_list():
            is_inside[first + 1 : end] = True
        is_wrong = is_inside[self._is_sentence]
        cuts_sentences = bool(is_wrong.sum() <= _TOLERATED_SHARE * len(is_wrong))
        is_start = self._is_text | self._is_sentence & cuts_sentences
        places = np.arange(len(is_start))
        since = places - np.maximum.accumulate(places * is_start)
        cuts = np.flatnonzero((since % _TRAINING_PIECE == 0) & ~is_inside)
        return cuts_sentences, np.column_stack([cuts[:-1], cuts[1:]])

    def windows(self, cuts_sentences: bool) -> np.ndarray:
        """Return four rows: the ends of what a tagger sees, and of where its entities may start."""
        cuts = np.flatnonzero(self._is_text | self._is_sentence & cuts_sentences).tolist()
        rows = [
            (max(at - _MARGIN, start), min(at + _WINDOW + _MARGIN, stop), at, at + _WINDOW)
            for start, stop in pairwise(cuts)
            for at in range(start, stop, _WINDOW)
        ]
        return np.array(rows, np.int64).reshape(-1, 4).T

    @contextmanager
    def placing_errors(self, starts: np.ndarray, first: int) -> Iterator[None]:
        """Make a tagger's error about a token count the user's texts, and not these pieces."""

        def placed(match: re.Match[str]) -> str:
            token = starts[int(match[1])] + int(match[3])
            text = self.owners(token)
            position = token - self._first_tokens[text]
            return f"Text {first + text} of X has {match[2]} at position {position}"

        try:
            yield
        except (TypeError, ValueError) as error:
            if _PLACE.match(str(error)):
                error.args = (_PLACE.sub(placed, str(error), 1),)
            raise


def _sentence_starts(source: str, words: Spans) -> np.ndarray:
    """Mark the tokens that clearly begin a sentence, and so would be in no entity's middle."""
    codes, starts, stops = words
    marked = np.zeros(len(starts) + 1, bool)
    after_stop = (
        (stops - starts == 1) & np.isin(codes[starts], [*map(ord, _STOPS | _WIDE_STOPS)])
    )[:-1]
    for at in (1 + np.flatnonzero(after_stop | (starts[1:] - stops[:-1] > 1))).tolist():
        gap, mark, following = (
            source[stops[at - 1] : starts[at]],
            source[starts[at - 1]],
            source[starts[at]],
        )
        if not after_stop[at - 1]:
            marked[at] = gap.count("\n") > 1
        elif "\n" in gap:
            marked[at] = not following.islower()
        elif (gap or mark in _WIDE_STOPS) and following.isalpha() and not following.islower():
            before = max(at - 2, 0)
            word = unicodedata.normalize("NFC", source[starts[before] : stops[before]])
            is_short = len(word) <= (_ABBREVIATION if word[0].isupper() else 1)
            marked[at] = mark != "." or not is_short
    return marked
