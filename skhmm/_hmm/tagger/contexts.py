"""What its neighbours say about a tag: the contextual tagger's factors, each raised to its power.

Below, a word w has the tag t, the word before it has u, and the one before that v. The boundary is
the last word and the last tag.
"""

from typing import NamedTuple

import numpy as np

from skhmm._hmm.counts import CountsView, CountTable, sum_cells
from skhmm._hmm.recipe import Window
from skhmm._hmm.tagger.candidates import Candidates, owners_of
from skhmm._hmm.tagger.recipe import TAG_TRIPLES, TaggerRecipe
from skhmm._hmm.tagger.witten_bell import interpolate, split_mass
from skhmm._structures.entries import Entries, build_entries
from skhmm._structures.hashing import ABSENT, index_keys, number_rows, pair_keys, table_of

# A table by neighbouring tag has at most this many columns. The rarest tags share the last.
_MOST_COLUMNS = 32
# Bounds each factor, so that their product fits single precision.
_RANGE = 1e-10, 1e10

# The factors in which a word and its tag tell of another tag: the field of the recipe, the word's
# offset in that factor's window, and the other tag's.
_SIDES = (("next_tag", -1, 0), ("previous_tag", 0, -1), ("tag_after_next", -2, 0))
NEXT, PREVIOUS, AFTER_NEXT = range(len(_SIDES))
_N_SIDES = len(_SIDES)
# A pair's entry is numbered ``place of t * PLACES + place of u``, among the words' candidates.
PLACES = 16


class Contexts(NamedTuple):
    bigrams: np.ndarray  # float32 (t, u): P(t | u) over P(t), or zero if the step is illegal
    trigram_rows: np.ndarray  # int32 (t, u)
    trigrams: np.ndarray  # float32 (rows, columns): by v, P(t | v, u) over P(t | u)
    # By word and tag, how much likelier the word makes each tag on each side.
    neighbours: np.ndarray  # float32 (contexts, sides, columns)


def _raised(ratios: np.ndarray, power: float | np.ndarray) -> np.ndarray:
    ratios = np.clip(ratios, *_RANGE, dtype=np.float32)
    return np.power(ratios, np.asarray(power, np.float32), out=ratios)


def _window_counts(view: CountsView, window: Window) -> CountTable:
    """Return a window's counts, with the boundary numbered after the words or the tags."""
    sizes = [len(view.vocabulary(name)) for name, _ in window.columns]
    columns, counts = view.relative_rows(window.name)
    return CountTable(
        [np.where(c < 0, size, c) for c, size in zip(columns, sizes, strict=True)], counts
    )


class TagChain:
    """The probabilities of tags, given tags alone."""

    def __init__(self, view: CountsView, smoothing: float, recipe: TaggerRecipe) -> None:
        self.smoothing, self.recipe = smoothing, recipe
        self._triples, size = _window_counts(view, TAG_TRIPLES), view.n_labels + 1

        def tag_pairs(first: int, second: int) -> np.ndarray:
            """Count the tags at two offsets, each from -2 to 0."""
            tags, counts = self._triples
            return sum_cells(tags[2 + first], tags[2 + second], counts, (size, size))

        pairs = tag_pairs(-1, 0)
        totals = np.maximum(pairs.sum(axis=0), 1e-12)
        self.pairs, self.prior = pairs, totals / totals.sum()
        self.following = self._given_row(pairs)
        # The boundary always has a column to itself.
        ranks = np.argsort(np.argsort(np.append(-totals[:-1], -np.inf), kind="stable"))
        self.columns = np.minimum(ranks, _MOST_COLUMNS - 1).astype(np.int32)
        self.width = min(len(pairs), _MOST_COLUMNS)
        sides = [self._given_row(tag_pairs(own, other)) for _, own, other in _SIDES]
        in_column = np.eye(self.width)[self.columns]
        # By tag and side, the probability of each column.
        self.by_side = np.stack([side @ in_column for side in sides], axis=1).astype(np.float32)

    def _given_row(self, pairs: np.ndarray) -> np.ndarray:
        """Turn counts into P(column | row), backed off to the prior."""
        rows, columns = np.nonzero(pairs)
        lower = np.broadcast_to(self.prior, pairs.shape)
        return interpolate(
            lower, rows, columns, pairs[rows, columns], self.recipe.bigram.backoff * self.smoothing
        )

    def bigrams(self, legal: np.ndarray) -> np.ndarray:
        factors = _raised(self.following, self.recipe.bigram.power) * _raised(
            1 / self.prior, self.recipe.prior_power
        )
        return np.ascontiguousarray((factors * legal).T)

    def trigrams(self) -> tuple[np.ndarray, np.ndarray]:
        """Return `trigram_rows` and `trigrams`. All t that never followed u share row u."""
        (v, u, t), counts = self._triples
        (v, u, t), counts = CountTable([self.columns[v], u, t], counts).summed()
        size, backoff = len(self.prior), self.recipe.trigram.backoff * self.smoothing
        kept, left = split_mass(u * self.width + v, counts, size * self.width, backoff)
        numbers, firsts = number_rows(u, t)
        table = left.reshape(size, -1)[np.append(np.arange(size), u[firsts])]
        table[size + numbers, v] += kept / self.following[u, t]
        rows = np.tile(np.arange(size, dtype=np.int32), (size, 1))
        rows[t, u] = size + numbers
        return rows, _raised(table, self.recipe.trigram.power)


class WordPairs:
    """What words say of other tags, and of each other. A *cell* is a word with one of its tags."""

    def __init__(self, view: CountsView, recipe: TaggerRecipe) -> None:
        # A factor without power may have no counts, as in a model saved before it existed.
        tables = {w: _window_counts(view, w) for w in recipe.windows if w != TAG_TRIPLES}
        sides = {}
        for side, (name, own, other) in enumerate(_SIDES):
            if (window := getattr(recipe, name).window) in tables:
                wanted = ("symbols", own), ("labels", own), ("labels", other)
                columns, counts = tables[window]
                sides[side] = CountTable([columns[window.columns.index(c)] for c in wanted], counts)
        words, tags = (np.concatenate([s.columns[i] for s in sides.values()]) for i in range(2))
        numbers, firsts = number_rows(words, tags)
        by_side = np.split(numbers, np.cumsum([len(rows.counts) for rows in sides.values()])[:-1])
        # By side, the counts of (cell, other tag).
        self._sides = {
            side: CountTable([cells, rows.columns[2]], rows.counts)
            for (side, rows), cells in zip(sides.items(), by_side, strict=True)
        }
        # The two cells of each pair of neighbouring words.
        self.left, self.right, self.counts = by_side[NEXT], by_side[PREVIOUS], sides[NEXT].counts
        self.cells = CountTable(
            [words[firsts], tags[firsts]], np.bincount(self.right, self.counts, len(firsts))
        )

    def neighbours(self, chain: TagChain, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return `Contexts.neighbours`, and the table from a (word or class, tag) to its row.

        A cell backs off to its tag in its word's class, and one seen only once is left to that.
        """
        (words, tags), totals = self.cells
        width, recipe = chain.width, chain.recipe
        factors = [getattr(recipe, name) for name, _, _ in _SIDES]
        (cells, sides, outcomes), counts = CountTable.joined(
            [
                CountTable(
                    [cell, np.full(len(cell), side, np.int8), chain.columns[tag]], counts
                ).summed()
                for side, ((cell, tag), counts) in self._sides.items()
            ]
        )

        def smoothed(lower: np.ndarray, rows: CountTable, backoffs: list[float]) -> np.ndarray:
            (contexts, outcomes), counts = rows
            # Smoothing multiplies the odds of the part that is given up.
            discount = 1 / (1 + (1 / recipe.discount - 1) / chain.smoothing)
            flat, k = lower.reshape(-1, width), np.tile(backoffs, len(lower)) * chain.smoothing
            return interpolate(flat, contexts, outcomes, counts, k, discount).reshape(lower.shape)

        parents, firsts = number_rows(classes[words], tags)
        shape = _N_SIDES * len(firsts), width
        by_types = sum_cells(
            _N_SIDES * parents[cells] + sides, outcomes, np.minimum(counts, 1), shape
        )
        by_tag, seen = chain.by_side, np.nonzero(by_types)
        by_class = smoothed(
            by_tag[tags[firsts]],
            CountTable([*seen], by_types[seen]),
            [recipe.class_backoff] * _N_SIDES,
        )
        common = totals > 1
        rows = CountTable([_N_SIDES * (np.cumsum(common) - 1)[cells] + sides, outcomes], counts)
        backoffs = [factor.backoff for factor in factors]
        by_word = smoothed(by_class[parents[common]], rows.select(common[cells]), backoffs)

        # The first row is for a word and tag of which nothing is known.
        owners = np.concatenate([[ABSENT], classes[words[firsts]], words[common]])
        tags = np.concatenate([[ABSENT], tags[firsts], tags[common]])
        ratios = np.concatenate([by_tag[-1:], by_class, by_word])
        ratios /= by_tag[tags]
        powers = np.array([factor.power for factor in factors])[:, None]
        return _raised(ratios, powers), table_of(pair_keys(owners, tags))

    def entries(self, chain: TagChain, known: Candidates) -> Entries:
        """Return, by pair of words, a factor for each pair of candidates that they have had."""
        (words, tags), totals = self.cells
        owners = owners_of(known)
        numbers, _ = number_rows(np.append(words, owners), np.append(tags, known.cells["tag"]))
        places = np.full(len(numbers), ABSENT)
        places[numbers[len(words) :]] = np.arange(len(owners)) - known.offsets[owners]
        has_choice, is_candidate = (np.diff(known.offsets) > 1)[words], places != ABSENT
        left, right = self.left, self.right
        useful = (has_choice[left] | has_choice[right]) & is_candidate[left] & is_candidate[right]
        (left, right), counts = CountTable([left, right], self.counts).select(useful)

        keys = pair_keys(words[left], words[right])
        pairs = index_keys(keys, room=len(keys))[1]
        outcomes = np.bincount(pairs, np.minimum(counts, 1))[pairs]
        shares = totals / np.bincount(words, totals)[words]
        affinity = np.sqrt(chain.following / chain.prior)[tags[left], tags[right]]
        factor = chain.recipe.word_pair
        expected = outcomes * shares[left] * shares[right] * affinity
        return build_entries(
            keys,
            places[right] * PLACES + places[left],
            _raised(1 + counts / (expected * factor.backoff * chain.smoothing), factor.power),
        )
