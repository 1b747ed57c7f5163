"""Texts as tokens that know where they are.

Tokens are made of units: the grapheme clusters of a string, or the items of a list.
"""

import reprlib
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from skhmm._entities.tags import Chunks
from skhmm._segmentation.units import START, STOP, plain_alphabet
from skhmm._unicode.characters import N_SPACED, SCRIPT, character_table
from skhmm._validation.checks import Rows, lengths_of
from skhmm._validation.entities import Entity
from skhmm._validation.symbols import normalised

# In units. A longer part of a word is not likely to come again.
_LONGEST_AFFIX = 30
# An affix is cut off if entities cut it off at least this share of the words that have it.
_LEAST_SHARE = 0.05


class Affixes(NamedTuple):
    """The beginnings and the endings of words, in NFC, that are tokens of their own."""

    heads: frozenset[str] = frozenset()
    tails: frozenset[str] = frozenset()


class Tokens:
    """The tokens of some texts. Offsets run on through all the texts."""

    def __init__(self, texts: Rows, segmenter: Any = None) -> None:
        sizes = lengths_of(texts)
        self.bases = np.append(0, np.cumsum(sizes))
        self.source: Any
        if not isinstance(texts[0], str):
            self.source = list(chain.from_iterable(texts))
            self.unit_starts = np.arange(len(self.source))
            self.unit_stops = self.unit_starts + 1
            self.begins = np.ones(len(self.source) + 1, bool)
            return
        self.source = "".join(texts)  # type: ignore[arg-type]
        units = plain_alphabet().read_as_given(texts)  # type: ignore[arg-type]
        self.unit_starts, self.unit_stops = units.table[:, [START, STOP]].T.astype(np.int64)
        # Whether a token begins at each unit, and last at the end.
        self.begins = np.zeros(len(units.table) + 1, bool)
        if segmenter is None:
            firsts = units.codes[self.unit_starts]
            in_run = character_table(firsts)[firsts, SCRIPT] < N_SPACED
            touches = self.unit_starts[1:] == self.unit_stops[:-1]
            self.begins[1:-1] = ~(in_run[1:] & in_run[:-1] & touches)
        else:
            rows = zip(self.bases.tolist(), segmenter.predict_spans(texts), strict=False)
            self.cut([base + start for base, spans in rows for start, _ in spans])
        self.cut(self.bases)

    def cut(self, offsets: Any) -> None:
        """Begin a token at the first unit that ends after each of these offsets."""
        self.begins[np.searchsorted(self.unit_stops, offsets, "right")] = True

    def units_of(self, starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the first unit that each span touches, and the one after its last."""
        firsts = np.searchsorted(self.unit_stops, starts, "right")
        return firsts, np.searchsorted(self.unit_starts, stops)

    def extents(self) -> tuple[np.ndarray, np.ndarray]:
        """Return where each token starts and stops."""
        return self.unit_starts[self.begins[:-1]], self.unit_stops[self.begins[1:]]

    def words(self) -> list[Any]:
        if not isinstance(self.source, str):
            return self.source
        starts, stops = self.extents()
        return [self.source[i:j] for i, j in zip(starts.tolist(), stops.tolist(), strict=True)]

    def learn_affixes(self, cuts: np.ndarray) -> Affixes:
        """Return what to cut off words, so that new text has cuts like these, before units."""
        firsts = np.flatnonzero(self.begins)
        inner = cuts[~self.begins[cuts]]
        if not len(inner):
            return Affixes()
        tokens = np.searchsorted(firsts, inner) - 1
        wanted = {
            self._parts(firsts[t], c, firsts[t + 1]) for t, c in zip(tokens, inner, strict=True)
        }
        possible = {split[1:] for splits in self._splits().values() for split in splits}
        asked, seen = (
            [Counter(pair[side] for pair in pairs) for side in (0, 1)]
            for pairs in (wanted, possible | wanted)
        )
        kept: tuple[set[str], set[str]] = set(), set()
        for pair in wanted:
            shares = [asked[side][part] / seen[side][part] for side, part in enumerate(pair)]
            for side, part in enumerate(pair):
                if shares[side] >= min(_LEAST_SHARE, max(shares)):
                    kept[side].add(part)
        return Affixes(*map(frozenset, kept))

    def cut_affixes(self, affixes: Affixes) -> None:
        heads, tails = affixes
        if not (heads or tails) or not isinstance(self.source, str):
            return
        places = {
            word: [place for place, head, tail in splits if head in heads or tail in tails]
            for word, splits in self._splits().items()
        }
        rows = zip(np.flatnonzero(self.begins).tolist(), self.words(), strict=False)
        self.begins[[first + place for first, word in rows for place in places[word]]] = True

    def _splits(self) -> dict[str, Iterator[tuple[int, str, str]]]:
        """Return the ways to cut each distinct word in two: after how many units, and the parts."""
        firsts = np.flatnonzero(self.begins).tolist()

        def splits(first: int, end: int) -> Iterator[tuple[int, str, str]]:
            for cut in range(first + 1, end):
                if min(cut - first, end - cut) <= _LONGEST_AFFIX:
                    yield cut - first, *self._parts(first, cut, end)

        extents = dict(zip(self.words(), pairwise(firsts), strict=True))
        return {word: splits(*units) for word, units in extents.items()}

    def _parts(self, first: int, cut: int, end: int) -> tuple[str, str]:
        start, middle, stop = (
            self.unit_starts[first],
            self.unit_starts[cut],
            self.unit_stops[end - 1],
        )
        head, tail = normalised((self.source[start:middle], self.source[middle:stop]))
        return head, tail


def cut_at_entities(
    tokens: Tokens, texts: Rows, entities: list[list[Entity]]
) -> tuple[Chunks, Affixes]:
    """Make every entity whole tokens, and learn to cut new text in the same way."""
    flat = list(chain.from_iterable(entities))
    owners = np.arange(len(texts)).repeat(lengths_of(entities))
    starts, stops = np.array([entity[:2] for entity in flat]).T + tokens.bases[owners]
    firsts, ends = tokens.units_of(starts, stops)
    for at in np.flatnonzero((firsts >= ends) | (firsts < np.append(0, ends[:-1])))[:1]:
        raise ValueError(
            f"Text {owners[at]}, {reprlib.repr(texts[owners[at]])}, has a fault in y: the span "
            f"{flat[at]} is only whitespace, or shares a character with the one before it."
        )
    affixes = tokens.learn_affixes(np.append(firsts, ends))
    tokens.cut_affixes(affixes)
    tokens.begins[firsts] = tokens.begins[ends] = True
    numbers = np.cumsum(tokens.begins) - 1
    return Chunks(numbers[firsts], numbers[ends], [label for *_, label in flat]), affixes
