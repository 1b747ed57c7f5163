"""The contextual segmenter's tables: a Kneser-Ney trigram model of (unit, state) pairs, and some
factors that ask outright where words end.

At unit c, after a and b, a *pattern* is four gaps as bits that are set for a cut: 1 before a,
2 before b, 4 before c and 8 after c. So ``pattern & 7`` is the states of a and b, and
``pattern >> 1``, a *pair*, is those of b and c. The boundary is a unit with a cut on each side.
"""

from typing import NamedTuple

import numpy as np

from skhmm._hmm.counts import share, sum_cells
from skhmm._hmm.segmenter.changes import MOST_MARKS, N_GROUPS, Changes
from skhmm._hmm.segmenter.recipe import ContextualRecipe
from skhmm._numba.compile import inlined, uncompiled
from skhmm._numba.hints import aligned
from skhmm._structures.entries import Entries, build_entries
from skhmm._structures.hashing import index_keys, pair_keys

MAX_UNITS = 2**21

_PAIRS = np.arange(8)
_GAP_OF_PAIR = _PAIRS >> 1 & 1


class TrigramTables(NamedTuple):
    """A pattern's weight is ``(bigram_backoff * unigram + bigram) * backoff + trigram``.

    The factors for a and b and the gap between them are multiplied into `backoff` and `trigram`.
    """

    # By pair, `bigram_backoff` as b and then `unigram` as c.
    by_unit: np.ndarray  # float32 (units, 16)
    classes: np.ndarray  # int32 (units,): numbered by kind, bin and group
    n_classes: int
    bigram_rows: np.ndarray  # a hash table
    # By pair, `bigram` as (b, c) and then `backoff` as (a, b). Unseen bigrams go by their classes.
    by_bigram: np.ndarray  # float32 (bigrams + classes * classes, 16)
    trigrams: Entries  # numbered by pattern


@inlined
def trigram_key(a: int, b: int, c: int) -> int:
    return (a * MAX_UNITS + b) * MAX_UNITS + c


def _by_history(by_pair: np.ndarray) -> np.ndarray:
    """Sum over the last gap of a pair, keeping the shape."""
    return by_pair + by_pair[..., _PAIRS ^ 4]


def _discount(counts: np.ndarray, sizes: tuple[float, float], smoothing: float) -> np.ndarray:
    usual = np.interp(counts, (0, 1, 2), (0, *sizes))
    if smoothing == 1:
        return usual
    # Smoothing multiplies the odds of the part that is given up.
    return share(counts * smoothing * usual, smoothing * usual + counts - usual)


def build_tables(
    trigrams: list[np.ndarray],
    patterns: np.ndarray,
    counts: np.ndarray,
    kinds: np.ndarray,
    changes: Changes,
    smoothing: float,
    recipe: ContextualRecipe,
) -> TrigramTables:
    """Smooth the counts of distinct (a, b, c, pattern) rows. `kinds` numbers each unit's kind."""
    # The largest table is made last, when the smoothing has freed its own arrays.
    lower, weights = _smooth(trigrams, patterns, counts, kinds, changes, smoothing, recipe)
    keys = uncompiled(trigram_key)(trigrams[0].astype(np.int64), *trigrams[1:])
    return TrigramTables(*lower, build_entries(keys, patterns, weights))


def _smooth(
    trigrams: list[np.ndarray],
    patterns: np.ndarray,
    counts: np.ndarray,
    kinds: np.ndarray,
    changes: Changes,
    smoothing: float,
    recipe: ContextualRecipe,
) -> tuple[tuple[np.ndarray, np.ndarray, int, np.ndarray, np.ndarray], np.ndarray]:
    """Return all the tables but that of the trigrams, and the weight of each trigram."""
    n_units, n_kinds = len(kinds), int(kinds.max()) + 1
    keys = np.concatenate([pair_keys(*trigrams[1:]), pair_keys(*trigrams[:2])])
    bigram_rows, rows, firsts = index_keys(keys, room=len(keys) // 8)
    del keys  # Here and below, freeing the large arrays early lowers the peak of memory.
    bc, ab = rows.reshape(2, -1)
    n_bigrams, n_classes = len(firsts), 4 * n_kinds
    left, right = (
        np.concatenate(columns)[firsts] for columns in (trigrams[1::-1], trigrams[:0:-1])
    )
    # A mark with a group of its own adds a class.
    by_bigram = aligned((n_bigrams + (n_classes + MOST_MARKS) ** 2, 16), 0, np.float32)
    by_bigram[:, 8:] = 1

    discounts = _discount(counts, recipe.discounts, smoothing)
    histories = ab * 8 + (patterns & 7)
    totals = np.bincount(histories, counts)[histories]
    backoffs = ab * 16 + (8 + (patterns & 7))
    by_bigram.ravel()[backoffs] = np.bincount(histories, discounts)[histories] / totals
    weights = ((counts - discounts) / totals).astype(np.float32)
    del backoffs, totals, discounts

    # Lower orders count the contexts that something has been seen in, not how often.
    contexts = np.bincount(bc * 8 + (patterns >> 1), np.minimum(counts, 1))
    cells = np.flatnonzero(contexts > 0)
    bigram, pair, counts = cells >> 3, cells & 7, contexts[cells]
    del contexts, cells, rows, bc, ab
    b, c, seen = left[bigram], right[bigram], np.minimum(counts, 1)

    def by_pair(index: np.ndarray, values: np.ndarray, size: int = n_units) -> np.ndarray:
        return sum_cells(index, pair, values, (size, 8))

    before, after = by_pair(c, seen), by_pair(b, seen)
    steps = before.sum(axis=0)
    step = (steps + recipe.step_count) / _by_history(steps + recipe.step_count)
    discounts = _discount(before, recipe.unit_discounts, smoothing)
    spare = share(_by_history(discounts.sum(axis=0)), _by_history(steps), 1)
    n_outcomes = np.count_nonzero(before.any(axis=1)) + n_kinds
    unigram = share(before - discounts, _by_history(steps)) + spare * step / n_outcomes
    states, prior = before.reshape(-1, 4, 2).sum(axis=2), recipe.state_of_unit.backoff
    odds = (share(states * steps.sum(), states.sum(axis=0)) + prior) / (
        states.sum(axis=1, keepdims=True) + prior
    )
    unigram_odds = odds.repeat(2, axis=1) ** recipe.state_of_unit.power * recipe.backoff_odds

    discounts = _discount(counts, recipe.discounts, smoothing)
    totals = _by_history(by_pair(b, counts))
    by_bigram[bigram, pair] = (counts - discounts) / totals[b, pair]
    prior = recipe.step_after_unit.backoff * smoothing
    step_odds = (after / step + prior) / (_by_history(after) + prior)
    bigram_backoff = (
        share(_by_history(by_pair(b, discounts)), totals, 1)
        * step_odds**recipe.step_after_unit.power
    )

    alone = (before[:, 6:].sum(axis=1) + 0.1) / (before.sum(axis=1) + 1)
    classes = kinds * 4 + np.digitize(alone, recipe.alone_bins)
    pair_prior = (steps + 1) / (steps.sum() + 8)
    in_classes = by_pair(classes[b] * n_classes + classes[c], seen, n_classes**2)
    prior = recipe.classes.backoff
    odds = (in_classes / pair_prior + prior) / (in_classes.sum(axis=1, keepdims=True) + prior)
    by_classes = odds**recipe.classes.power * recipe.cut_odds ** (_PAIRS >> 2)

    def gap_probs(index: np.ndarray, values: np.ndarray, prior: np.ndarray) -> np.ndarray:
        cuts = sum_cells(index, _GAP_OF_PAIR[pair], values, prior.shape) + prior
        return cuts / (cuts[:, :1] + cuts[:, 1:])

    kind_pairs = kinds[left] * n_kinds + kinds[right]
    gap_prior = np.tile(2 * np.bincount(_GAP_OF_PAIR, pair_prior), (n_kinds**2, 1))
    by_kinds = gap_probs(kind_pairs[bigram], seen, gap_prior)
    gaps = gap_probs(
        bigram, counts, (recipe.gap.backoff * smoothing * by_kinds).take(kind_pairs, axis=0)
    )

    # An unseen bigram goes by the class and the group of each unit.
    keys, numbers = np.unique(classes * N_GROUPS + changes.groups, return_inverse=True)
    of_class, of_group = np.divmod(keys, N_GROUPS)
    unseen = (of_class[:, None] * n_classes + of_class).ravel()
    class_pairs = np.append(classes[left] * n_classes + classes[right], unseen)
    by_bigram = by_bigram[: len(class_pairs)]
    by_kinds = by_kinds.reshape(n_kinds, n_kinds, 2).repeat(4, axis=0).repeat(4, axis=1)
    gaps = np.vstack([gaps, by_kinds.reshape(-1, 2)[unseen]]).astype(np.float32) ** np.float32(
        recipe.gap.power
    )
    factors = by_classes.astype(np.float32).take(class_pairs, axis=0) * gaps[:, _GAP_OF_PAIR]
    at, by_cuts = changes.weights(left, right)
    factors[at] *= np.tile(by_cuts, 2)
    factors[n_bigrams:] *= np.tile(changes.by_groups[np.ix_(of_group, of_group)].reshape(-1, 4), 2)
    by_bigram[:, 8:] *= factors
    weights *= factors.ravel().take(histories)

    by_unit = aligned((n_units, 16), 0, np.float32)
    by_unit[:, :8], by_unit[:, 8:] = bigram_backoff, unigram * unigram_odds
    return (by_unit, numbers.astype(np.int32), len(keys), bigram_rows, by_bigram), weights
