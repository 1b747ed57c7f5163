"""Texts as tokens that know where they are.

Tokens are made of units: the grapheme clusters of a string, or the items of a list.
"""

import reprlib
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from skhmm._crf.initial import InitialModel
from skhmm._decoding.decoders import Chunk
from skhmm._decoding.parallel import run
from skhmm._decoding.tasks import best_labels
from skhmm._entities.tags import Chunks
from skhmm._segmentation.answers import word_units
from skhmm._segmentation.units import START, STOP, as_given, plain_alphabet
from skhmm._structures.spans import Spans, index_spans
from skhmm._structures.symbols import spell, to_strings
from skhmm._unicode.characters import N_SPACED, SCRIPT, character_table
from skhmm._validation.checks import Rows, lengths_of
from skhmm._validation.entities import Entity
from skhmm._validation.packed import is_flat, offsets_of, ranges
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

    def __init__(self, texts: Rows, segmenter: InitialModel | None = None) -> None:
        sizes = lengths_of(texts)
        self.bases = np.append(0, np.cumsum(sizes))
        self.source: Any
        if is_flat(texts) or not isinstance(texts[0], str):
            is_arrow = hasattr(texts, "joined")
            self.source = spell(texts) if is_arrow else list(chain.from_iterable(texts))
            self.unit_starts = np.arange(self.bases[-1])
            self.unit_stops = self.unit_starts + 1
            self.begins = np.ones(self.bases[-1] + 1, bool)
            return
        self.source = "".join(texts)  # type: ignore[arg-type]
        units = plain_alphabet().read_as_given(texts)  # type: ignore[arg-type]
        self._codes = units.codes
        self.unit_starts, self.unit_stops = units.table[:, [START, STOP]].T.astype(np.int64)
        # Whether a token begins at each unit, and last at the end.
        self.begins = np.zeros(len(units.table) + 1, bool)
        if segmenter is None:
            firsts = units.codes[self.unit_starts]
            in_run = character_table(firsts)[firsts, SCRIPT] < N_SPACED
            touches = self.unit_starts[1:] == self.unit_stops[:-1]
            self.begins[1:-1] = ~(in_run[1:] & in_run[:-1] & touches)
        else:
            task, n_jobs = partial(_word_starts, self.bases), segmenter.estimator.n_jobs
            self.cut(np.concatenate(run(task, segmenter.decoder, Chunk(texts), n_jobs)))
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

    def spans(self) -> Spans | None:
        """Return the tokens' characters, unless the tokens were given as Python's objects."""
        if isinstance(self.source, str):
            return Spans(self._codes, *self.extents())
        return self.source if isinstance(self.source, Spans) else None

    def words(self) -> list[Any]:
        return to_strings(spans) if (spans := self.spans()) else self.source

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
        possible = {split[1:] for splits in self._splits()[1] for split in splits}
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
        numbers, distinct = self._splits()
        places = [
            [at for at, head, tail in each if head in heads or tail in tails] for each in distinct
        ]
        counts, flat = lengths_of(places), np.fromiter(chain.from_iterable(places), np.int64)
        own = ranges(offsets_of(counts)[numbers], counts[numbers])
        self.begins[np.flatnonzero(self.begins)[:-1].repeat(counts[numbers]) + flat[own]] = True

    def _splits(self) -> tuple[np.ndarray, Iterator[Iterator[tuple[int, str, str]]]]:
        """Number the distinct words, and return the ways to cut each in two.

        A way is after how many units, and the parts.
        """
        firsts, same = (
            np.flatnonzero(self.begins),
            index_spans(Spans(self._codes, *self.extents()))[1],
        )
        is_new = same == np.arange(len(same))

        def splits(first: int, end: int) -> Iterator[tuple[int, str, str]]:
            for cut in range(first + 1, end):
                if min(cut - first, end - cut) <= _LONGEST_AFFIX:
                    yield cut - first, *self._parts(first, cut, end)

        ends = firsts[:-1][is_new].tolist(), firsts[1:][is_new].tolist()
        return np.cumsum(is_new)[same] - 1, map(splits, *ends)

    def _parts(self, first: int, cut: int, end: int) -> tuple[str, str]:
        start, middle, stop = (
            self.unit_starts[first],
            self.unit_starts[cut],
            self.unit_stops[end - 1],
        )
        head, tail = normalised((self.source[start:middle], self.source[middle:stop]))
        return head, tail


def _word_starts(bases: np.ndarray, decoder: Any, chunk: Chunk) -> list[np.ndarray]:
    units, path = best_labels(decoder, chunk)
    starts = as_given(units, chunk.items).table[word_units(units, path)[0], START]
    return [bases[chunk.first] + starts.astype(np.int64)]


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
