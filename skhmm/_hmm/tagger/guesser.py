"""P(tag | word) for any word, seen or not: its own counts, over a guess from its spelling.

The guess is learnt from word types, each weighing 1, since a new word is more like the average
entry of a vocabulary than the average token.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from skhmm._hmm.counts import CountTable
from skhmm._hmm.tagger.clues import (
    BEGINNINGS,
    CASELESS,
    ENDINGS,
    LENGTH,
    N_FEATURES,
    SHAPE,
    WORD_CLASS,
    describe_words,
)
from skhmm._hmm.tagger.recipe import GuessRecipe
from skhmm._hmm.tagger.witten_bell import split_mass
from skhmm._numba.compile import inlined
from skhmm._numba.hints import no_unroll, prefetch
from skhmm._numba.vectors import N_LANES, load, splat, sqrt, store, sum_of
from skhmm._structures.hashing import ABSENT, index_keys
from skhmm._structures.spans import Spans
from skhmm._unicode.characters import character_table

# A row is one word's or one feature's counts: the range of its cells, the probability that they
# leave to the back-off, and their total.
_ROW = np.dtype([("start", "u4"), ("stop", "u4"), ("left", "f4"), ("total", "f4")], align=True)
# A cell is one tag of a row, with its probability before the back-off is added.
_CELL = np.dtype([("tag", "u4"), ("kept", "f4")], align=True)
# The rows of the scratch array that `tag_probs` works in.
PROBS, _BY_SHAPE, _BY_ENDING, _BY_BEGINNING, _BY_LENGTH, N_WORK_ROWS = range(6)


class Guesser(NamedTuple):
    """Sparse rows over the tags: one for each word, the boundary and each feature, in that order.

    The last row is empty, so that ABSENT can be used as an index.
    """

    features: np.ndarray  # a hash table, from a feature's key to its row
    rows: np.ndarray
    cells: np.ndarray
    # By tag, which other tags its words have. The last row is P(tag) over word types. Zeros pad
    # the rows to whole vectors.
    kin: np.ndarray  # float32 (tags + 1, padded tags)
    casing_part: float
    kin_part: float


def build_guesser(
    words: Spans, cells: CountTable, prior: np.ndarray, smoothing: float, recipe: GuessRecipe
) -> tuple[Guesser, np.ndarray]:
    """Learn from the counts of (word, tag). Also returns the row of each word's class."""
    (owners, tags), counts = cells
    n_words, n_tags = len(words.starts), len(prior)
    shape = first_feature, _ = n_words + 1, n_tags
    by_word = sparse.csr_array((counts, (owners, tags)), shape=shape)
    as_type = counts / np.maximum(np.bincount(owners, counts), 1)[owners]
    by_type = sparse.csr_array((as_type, (owners, tags)), shape=shape)

    keys = describe_words(character_table(words.codes), words, np.arange(n_words))
    present = keys != ABSENT
    keys, bounds = keys[present], np.append(0, np.cumsum(present.sum(axis=1)))
    features, numbers, firsts = index_keys(keys, room=len(keys) // 2)
    has = sparse.csr_array((np.ones(len(keys)), numbers, bounds), shape=(n_words, len(firsts)))
    rows = sparse.vstack([by_word, (by_type[:-1].T.tocsr() @ has).T.tocsr(), by_word[[-1]]], "csr")
    features[:, 1] += first_feature * (features[:, 1] != ABSENT)

    contexts = np.arange(rows.shape[0]).repeat(np.diff(rows.indptr))
    by_feature = np.zeros(N_FEATURES)
    by_feature[SHAPE], by_feature[LENGTH] = recipe.shape_backoff, recipe.length_backoff
    by_feature[ENDINGS:BEGINNINGS] = recipe.ending_backoff
    by_feature[BEGINNINGS:CASELESS] = recipe.beginning_backoff
    of_words = np.full(first_feature, recipe.word_backoff)
    backoff = np.concatenate([of_words, by_feature[keys[firsts] % N_FEATURES], [0]]) * smoothing
    kept, left = split_mass(contexts, rows.data, len(backoff), backoff)
    totals = np.bincount(contexts, rows.data, len(left))

    kin = (by_type.T @ by_word.minimum(1)).toarray()
    np.fill_diagonal(kin, 0)
    kin = np.vstack([kin + prior, np.bincount(tags, as_type, n_tags) + n_tags * prior])
    kin = np.pad(kin / kin.sum(axis=1, keepdims=True), [(0, 0), (0, -n_tags % N_LANES)])
    guesser = Guesser(
        features,
        _records(_ROW, rows.indptr[:-1], rows.indptr[1:], left, totals),
        _records(_CELL, rows.indices, kept),
        np.ascontiguousarray(kin, np.float32),
        float(recipe.casing_part),
        float(recipe.kin_part),
    )
    return guesser, first_feature + numbers[bounds[1:] - N_FEATURES + WORD_CLASS]


def _records(dtype: np.dtype, *columns: np.ndarray) -> np.ndarray:
    return np.asarray(np.rec.fromarrays(columns, dtype)).view(dtype)


@inlined
def prefetch_words(guesser: Guesser, features: np.ndarray, word: int) -> None:
    """Start fetching the cells of the word after this one, and the rows of the word after that."""
    for feature in range(N_FEATURES):
        row = features[min(word + 1, len(features) - 1), feature]
        prefetch(guesser.cells, guesser.rows[row].start)
        prefetch(guesser.rows, features[min(word + 2, len(features) - 1), feature])


@inlined
def _add_row(guesser: Guesser, row: int, scale: float, probs: np.ndarray) -> None:
    for cell in range(guesser.rows[row].start, guesser.rows[row].stop):
        no_unroll()
        probs[guesser.cells[cell].tag] += np.float32(scale) * guesser.cells[cell].kept


@inlined
def _add_chain(guesser: Guesser, features: np.ndarray, probs: np.ndarray) -> float:
    """Add the estimate of features that each back off to the one before.

    Returns the probability that is left for the first one's back-off.
    """
    scale = 1.0
    for link in range(len(features) - 1, -1, -1):
        _add_row(guesser, features[link], scale, probs)
        scale *= guesser.rows[features[link]].left
    return max(scale, 1e-12)


@inlined
def _splat(number: float) -> np.ndarray:
    return splat(np.float32(number))


@inlined
def tag_probs(guesser: Guesser, word: int, features: np.ndarray, work: np.ndarray) -> None:
    """Put P(tag | word) into ``work[PROBS]``, given the rows of the word and its features."""
    probs, n_blocks = work[PROBS], work.shape[1] // N_LANES
    for block in range(n_blocks):
        for row in range(_BY_SHAPE, N_WORK_ROWS):
            store(work[row], block, _splat(0))
    shape_left = _add_chain(guesser, features[SHAPE : SHAPE + 1], work[_BY_SHAPE])
    length_left = _add_chain(guesser, features[LENGTH : LENGTH + 1], work[_BY_LENGTH])
    ending_left = _add_chain(guesser, features[ENDINGS:BEGINNINGS], work[_BY_ENDING])
    beginning_left = _add_chain(guesser, features[BEGINNINGS:CASELESS], work[_BY_BEGINNING])
    # The guess from the spelling, not yet normalised.
    total = 1e-35
    for block in range(n_blocks):
        by_type = load(guesser.kin[-1], block) + _splat(1e-12)
        by_shape = load(work[_BY_SHAPE], block) + _splat(shape_left) * by_type
        by_ending = load(work[_BY_ENDING], block) + _splat(ending_left) * by_shape
        beginning_odds = load(work[_BY_BEGINNING], block) / by_type + _splat(beginning_left)
        length_odds = load(work[_BY_LENGTH], block) / by_shape + _splat(length_left)
        store(probs, block, by_ending * sqrt(beginning_odds * length_odds))
        total += sum_of(load(probs, block))

    # Mix it with the word's other casings, its own counts and their kin.
    own, casings = guesser.rows[word], guesser.rows[features[CASELESS]]
    guessed = 1.0 if word == ABSENT else own.left * (1 - guesser.kin_part)
    # The word is one of its own casings, and is taken out again below.
    as_type = min(own.total, 1.0)
    others = casings.total - as_type
    each = guessed * guesser.casing_part / max(others, 1.0) if others > 1e-3 * as_type else 0.0
    for block in range(n_blocks):
        store(probs, block, load(probs, block) * _splat((guessed - each * others) / total))
    _add_row(guesser, features[CASELESS], each * casings.total, probs)
    if word != ABSENT:
        all_kept = 1e-35
        for cell in range(own.start, own.stop):
            all_kept += guesser.cells[cell].kept
        _add_row(guesser, word, 1 - each * as_type / all_kept, probs)
        for cell in range(own.start, own.stop):
            scale = _splat(own.left * guesser.kin_part * guesser.cells[cell].kept / all_kept)
            kin = guesser.kin[guesser.cells[cell].tag]
            for block in range(n_blocks):
                store(probs, block, load(probs, block) + scale * load(kin, block))
