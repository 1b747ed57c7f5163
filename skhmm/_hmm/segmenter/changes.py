"""The factor for a gap where the script changes, or that has a mark on either side.

A language model that meets unfamiliar characters tends to make one long word of them, whatever
they are. This factor does not depend on how familiar they are.
"""

import numpy as np

from skhmm._hmm.counts import CountTable, sum_cells
from skhmm._hmm.segmenter.recipe import ContextualRecipe
from skhmm._structures.hashing import pair_keys
from skhmm._unicode.characters import N_CATEGORIES, N_SCRIPTS, NO_SCRIPT

# Each of the commonest marks is a group of its own: one may join names, and another never does.
MOST_MARKS = 64
# The script of each group. The boundary has a script of its own.
_SCRIPTS = np.append(np.arange(N_SCRIPTS + 1), np.full(MOST_MARKS, NO_SCRIPT))
N_GROUPS = len(_SCRIPTS)
_GROUPS = np.arange(N_GROUPS)
_IS_CHANGE = (_GROUPS[:, None] != _GROUPS) | (_GROUPS >= NO_SCRIPT)


class Changes:
    """Weights for the gap between two units, by the cuts before (1) and after (2) the first.

    The likelier of a join and a cut weighs 1. A bigram backs off to its groups, which count their
    distinct bigrams, and those back off to their scripts.
    """

    def __init__(self, trigrams: CountTable, kinds: np.ndarray, recipe: ContextualRecipe) -> None:
        (_, b, c, patterns), counts = trigrams
        self.groups = groups = _group_units(kinds, np.bincount(c, counts, len(kinds)))
        rows = np.flatnonzero(_IS_CHANGE[groups[b], groups[c]])
        self._keys, firsts, numbers = np.unique(
            pair_keys(b[rows], c[rows]), return_index=True, return_inverse=True
        )
        left, right = groups[b[rows[firsts]]], groups[c[rows[firsts]]]
        counts = sum_cells(numbers, patterns[rows] >> 1 & 3, counts[rows], (len(firsts), 4))
        counts = counts.reshape(-1, 2, 2)

        by_groups = _pooled((left, right), np.minimum(counts, 1))
        by_groups += recipe.change.backoff * _script_shares(_pooled((left, right), counts))
        by_bigram = counts + recipe.change_count * _shares(by_groups)[left, right]
        by_groups[~_IS_CHANGE] = 1
        self._by_bigram = _odds(by_bigram) ** recipe.change.power
        self.by_groups = _odds(by_groups) ** recipe.change.power

    def weights(self, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return which of these pairs of units are changes, and the weights of each that is."""
        at = np.flatnonzero(_IS_CHANGE[self.groups[left], self.groups[right]])
        keys = pair_keys(left[at], right[at])
        rows = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        unseen = self.by_groups[self.groups[left[at]], self.groups[right[at]]]
        return at, np.where((self._keys[rows] == keys)[:, None], self._by_bigram[rows], unseen)


def _group_units(kinds: np.ndarray, counts: np.ndarray) -> np.ndarray:
    groups = kinds // N_CATEGORIES
    marks = np.flatnonzero((groups == NO_SCRIPT) & (counts > 0))
    marks = marks[np.argsort(-counts[marks], kind="stable")[:MOST_MARKS]]
    groups[marks] = N_SCRIPTS + 1 + np.arange(len(marks))
    return groups


def _pooled(cells: tuple[np.ndarray, ...], counts: np.ndarray) -> np.ndarray:
    table = np.zeros((N_GROUPS, N_GROUPS, *counts.shape[-2:]))
    np.add.at(table, cells, counts)
    return table


def _script_shares(by_groups: np.ndarray) -> np.ndarray:
    """Return the shares of joins and cuts between the scripts of each two groups.

    Neither a few marks that join nor one common mark may speak for an unknown one. So joins get
    the lesser of their share of all occurrences, and of one vote for each pair of groups.
    """
    counts, cells = by_groups.sum(axis=-1, keepdims=True), np.ix_(_SCRIPTS, _SCRIPTS)
    votes = counts / np.maximum(counts.sum(axis=-2, keepdims=True), 1)
    joins = np.minimum(*(_shares(_pooled(cells, c)[cells] + 1) for c in (counts, votes)))[
        ..., :1, :
    ]
    return np.concatenate([joins, 1 - joins], axis=-2)


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=-2, keepdims=True)


def _odds(counts: np.ndarray) -> np.ndarray:
    return (counts / counts.max(axis=-2, keepdims=True)).reshape(*counts.shape[:-2], 4)
