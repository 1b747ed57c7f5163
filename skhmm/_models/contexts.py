"""What its neighbours say about a tag: the contextual tagger's factors, each raised to its power.

Below, a word w has the tag t, the word before it has u, and the one before that v. The factors
overlap, so each counts for less than it claims. The boundary is the last word and the last tag.
"""

from typing import NamedTuple

import numpy as np

from skhmm._models.candidates import Candidates, owners_of
from skhmm._models.counts import Tally, sum_cells
from skhmm._models.entries import Entries, build_entries
from skhmm._models.witten_bell import lean_on, split_mass
from skhmm._text.hashing import ABSENT, number_rows, pair_keys, table_of

_PRIOR_POWER, _BIGRAM_POWER, _TRIGRAM_POWER, _PAIR_POWER = 0.75, 0.67, 0.55, 0.65
_NEXT_POWER, _PREVIOUS_POWER = 0.55, 0.45
_BIGRAM_LEANING, _TRIGRAM_LEANING, _CLASS_LEANING, _WORD_LEANING = 20.0, 5.0, 3.0, 1.0
_DISCOUNT = 0.8
# As the outcome of a context, the rarest tags of a large set share the last of these columns.
_MOST_COLUMNS = 32
# Bounds each factor, so that their product fits single precision.
_RANGE = 1e-10, 1e10

NEXT, PREVIOUS = range(2)
# A pair's entry is numbered ``place of t * PLACES + place of u``, among the words' candidates.
PLACES = 16


class Contexts(NamedTuple):
    bigrams: np.ndarray  # float32 (t, u): P(t | u) over P(t), or zero if the step is illegal
    trigram_rows: np.ndarray  # int32 (t, u)
    trigrams: np.ndarray  # float32 (rows, columns): by v, P(t | v, u) over P(t | u)
    # By word and tag, how much likelier the word makes each NEXT and each PREVIOUS tag.
    neighbours: np.ndarray  # float32 (contexts, 2, columns)


def _raised(ratios: np.ndarray, power: float | np.ndarray) -> np.ndarray:
    ratios = np.clip(ratios, *_RANGE, dtype=np.float32)
    return np.power(ratios, np.asarray(power, np.float32), out=ratios)


class TagChain:
    """The probabilities of tags, given tags alone. `pairs` counts (u, t)."""

    def __init__(self, pairs: np.ndarray, smoothing: float) -> None:
        self.smoothing = smoothing
        totals = np.maximum(pairs.sum(axis=0), 1e-12)
        self.prior = totals / totals.sum()
        self.following, self.preceding = self._given_row(pairs), self._given_row(pairs.T)
        # The boundary always has a column to itself.
        ranks = np.argsort(np.argsort(np.append(-totals[:-1], -np.inf), kind="stable"))
        self.columns = np.minimum(ranks, _MOST_COLUMNS - 1).astype(np.int32)
        self.width = min(len(pairs), _MOST_COLUMNS)

    def _given_row(self, pairs: np.ndarray) -> np.ndarray:
        cells = np.nonzero(pairs)
        lower = np.broadcast_to(self.prior, pairs.shape)
        return lean_on(lower, *cells, pairs[cells], _BIGRAM_LEANING * self.smoothing)

    def bigrams(self, legal: np.ndarray) -> np.ndarray:
        factors = _raised(self.following, _BIGRAM_POWER) * _raised(1 / self.prior, _PRIOR_POWER)
        return np.ascontiguousarray((factors * legal).T)

    def trigrams(self, triples: Tally) -> tuple[np.ndarray, np.ndarray]:
        """Return `trigram_rows` and `trigrams`. Row u serves each t that never followed u."""
        (v, u, t), counts = triples
        (v, u, t), counts = Tally([self.columns[v], u, t], counts).summed()
        size, leaning = len(self.prior), _TRIGRAM_LEANING * self.smoothing
        kept, left = split_mass(u * self.width + v, counts, size * self.width, leaning)
        numbers, firsts = number_rows(u, t)
        table = left.reshape(size, -1)[np.append(np.arange(size), u[firsts])]
        table[size + numbers, v] += kept / self.following[u, t]
        rows = np.tile(np.arange(size, dtype=np.int32), (size, 1))
        rows[t, u] = size + numbers
        return rows, _raised(table, _TRIGRAM_POWER)

    def by_column(self) -> np.ndarray:
        """Return the chances of each tag's NEXT and PREVIOUS column."""
        sides = np.stack([self.following, self.preceding], axis=1)
        return (sides @ np.eye(self.width)[self.columns]).astype(np.float32)


class WordPairs:
    """The counts of (word before, u, w, t), with each distinct (word, tag) numbered as a cell."""

    def __init__(self, rows: Tally) -> None:
        (before, u, w, t), self.counts = rows
        words, tags = np.append(before, w), np.append(u, t)
        numbers, firsts = number_rows(words, tags)
        self.left, self.right = numbers.reshape(2, -1)
        totals = np.bincount(numbers, np.tile(self.counts / 2, 2))
        self.cells = Tally([words[firsts], tags[firsts]], totals)

    def neighbours(self, chain: TagChain, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return `Contexts.neighbours`, and the table from a (word or class, tag) to its row.

        A cell backs off to its tag in its word's class, and one seen only once is left to that.
        """
        (words, tags), totals = self.cells
        columns, width = chain.columns[tags], chain.width
        sides = np.append(2 * self.left + NEXT, 2 * self.right + PREVIOUS)
        outcomes = np.append(columns[self.right], columns[self.left])
        (sides, outcomes), counts = Tally([sides, outcomes], np.tile(self.counts, 2)).summed()
        cells, sides = sides >> 1, sides & 1

        def smoothed(lower: np.ndarray, rows: Tally, leaning: float) -> np.ndarray:
            (contexts, outcomes), counts = rows
            # Smoothing multiplies the odds of the part that is given up.
            discount = 1 / (1 + (1 / _DISCOUNT - 1) / chain.smoothing)
            flat, k = lower.reshape(-1, width), leaning * chain.smoothing
            return lean_on(flat, contexts, outcomes, counts, k, discount).reshape(lower.shape)

        parents, firsts = number_rows(classes[words], tags)
        shape = 2 * len(firsts), width
        by_types = sum_cells(2 * parents[cells] + sides, outcomes, np.minimum(counts, 1), shape)
        by_tag, seen = chain.by_column(), np.nonzero(by_types)
        by_class = smoothed(by_tag[tags[firsts]], Tally([*seen], by_types[seen]), _CLASS_LEANING)
        common = totals > 1
        rows = Tally([2 * (np.cumsum(common) - 1)[cells] + sides, outcomes], counts)
        by_word = smoothed(by_class[parents[common]], rows.select(common[cells]), _WORD_LEANING)

        # The first row is for a word and tag of which nothing is known.
        owners = np.concatenate([[ABSENT], classes[words[firsts]], words[common]])
        tags = np.concatenate([[ABSENT], tags[firsts], tags[common]])
        ratios = np.concatenate([by_tag[-1:], by_class, by_word])
        ratios /= by_tag[tags]
        powers = np.array([[_NEXT_POWER], [_PREVIOUS_POWER]])
        return _raised(ratios, powers), table_of(pair_keys(owners, tags))

    def entries(self, chain: TagChain, known: Candidates) -> Entries:
        """Return, by pair of words, a factor for each pair of candidates that they have had."""
        (words, tags), totals = self.cells
        owners = owners_of(known)
        numbers, _ = number_rows(np.append(words, owners), np.append(tags, known.cells["tag"]))
        places = np.full(len(numbers), ABSENT)
        places[numbers[len(words) :]] = np.arange(len(owners)) - known.offsets[owners]
        has_choice = (np.diff(known.offsets) > 1)[words]
        left, right = self.left, self.right
        useful = (has_choice[left] | has_choice[right]) & ((places[left] | places[right]) >= 0)
        left, right, counts = left[useful], right[useful], self.counts[useful]

        pairs, _ = number_rows(words[left], words[right])
        outcomes = np.bincount(pairs, np.minimum(counts, 1))[pairs]
        shares = totals / np.bincount(words, totals)[words]
        affinity = np.sqrt(chain.following / chain.prior)[tags[left], tags[right]]
        expected = outcomes * shares[left] * shares[right] * affinity * chain.smoothing
        return build_entries(
            pair_keys(words[left], words[right]),
            places[right] * PLACES + places[left],
            _raised(1 + counts / expected, _PAIR_POWER),
        )
