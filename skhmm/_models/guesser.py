"""P(tag | word) for any word, seen or not: its own counts, over a guess from its spelling.

The guess is learnt from word types, each weighing 1, since a new word is more like the average
entry of a vocabulary than the average token.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from skhmm._compile import inlined, unsigned
from skhmm._models.counts import Tally
from skhmm._models.witten_bell import split_mass
from skhmm._text.characters import character_table
from skhmm._text.hashing import ABSENT, Spans, index_keys
from skhmm._text.spelling import (
    BEGINNINGS,
    CASELESS,
    ENDINGS,
    LENGTH,
    LONGEST_AFFIX,
    N_FEATURES,
    SHAPE,
    WORD_CLASS,
    describe_words,
)

# Witten-Bell's k for each feature, and for a word's own counts.
_LEANING = np.zeros(N_FEATURES)
_LEANING[SHAPE], _LEANING[LENGTH] = 15, 1
_LEANING[ENDINGS:BEGINNINGS], _LEANING[BEGINNINGS:CASELESS] = 6, 2.5
_WORD_LEANING = 1.0
# The parts of a guess that go to the word's other casings, and to the kin of its known tags.
_CASING_PART, _KIN_PART = 1 / 2, 1 / 6

# The columns of `Guesser.masses`.
_BACKOFF, _TOTAL = range(2)
# The rows of the room that `tag_chances` works in. The first holds its result.
_CHANCES, _BY_SHAPE, _BY_BEGINNING, _BY_LENGTH, N_WORK_ROWS = range(5)


class Guesser(NamedTuple):
    """Sparse rows over the tags: one for each word, the boundary, and then each feature."""

    features: np.ndarray  # a hash table, from a feature's key to its row
    offsets: np.ndarray  # int64 (rows + 1,)
    tags: np.ndarray  # int32 (cells,)
    kept: np.ndarray  # float32 (cells,): what a count keeps of its row's probability
    masses: np.ndarray  # float32 (rows, 2): the rest of that probability, and the total count
    kin: np.ndarray  # float32 (tags + 1, tags): other tags of words with a tag; last, of any word


def build_guesser(
    words: Spans, cells: Tally, prior: np.ndarray, smoothing: float
) -> tuple[Guesser, np.ndarray]:
    """Learn from the counts of (word, tag). Also returns the row of each word's class."""
    (owners, tags), counts = cells
    n_words, n_tags = len(words.starts), len(prior)
    shape = first_feature, _ = n_words + 1, n_tags
    by_word = sparse.csr_array((counts, (owners, tags)), shape=shape)
    as_type = counts / np.maximum(np.bincount(owners, counts), 1)[owners]
    by_type = sparse.csr_array((as_type, (owners, tags)), shape=shape)

    keys = describe_words(character_table(words.codes), words)
    present = keys != ABSENT
    keys, bounds = keys[present], np.append(0, np.cumsum(present.sum(axis=1)))
    features, numbers, firsts = index_keys(keys, room=len(keys) // 2)
    has = sparse.csr_array((np.ones(len(keys)), numbers, bounds), shape=(n_words, len(firsts)))
    rows = sparse.vstack([by_word, has.T.tocsr() @ by_type[:-1]], "csr")
    features[:, 1] += first_feature * (features[:, 1] != ABSENT)

    contexts = np.arange(rows.shape[0]).repeat(np.diff(rows.indptr))
    leaning = np.append(np.full(first_feature, _WORD_LEANING), _LEANING[keys[firsts] % N_FEATURES])
    kept, left = split_mass(contexts, rows.data, len(leaning), leaning * smoothing)
    masses = np.column_stack([left, np.bincount(contexts, rows.data, len(left))])

    kin = (by_type.T @ by_word.minimum(1)).toarray()
    np.fill_diagonal(kin, 0)
    kin = np.vstack([kin + prior, np.bincount(tags, as_type, n_tags) + n_tags * prior])
    guesser = Guesser(
        features,
        rows.indptr.astype(np.int64),
        rows.indices.astype(np.int32),
        kept.astype(np.float32),
        masses.astype(np.float32),
        (kin / kin.sum(axis=1, keepdims=True)).astype(np.float32),
    )
    return guesser, first_feature + numbers[bounds[1:] - N_FEATURES + WORD_CLASS]


@inlined
def _add_row(guesser: Guesser, row: int, scale: float, chances: np.ndarray) -> None:
    for cell in range(guesser.offsets[unsigned(row)], guesser.offsets[unsigned(row + 1)]):
        chances[unsigned(guesser.tags[unsigned(cell)])] += scale * guesser.kept[unsigned(cell)]


@inlined
def _refine(guesser: Guesser, rows: np.ndarray, lower: np.ndarray, chances: np.ndarray) -> None:
    """Set `chances` by a chain of rows, each backing off to the one before, and that to `lower`."""
    scale = 1.0
    for row in rows:
        if row != ABSENT:
            scale *= guesser.masses[unsigned(row), _BACKOFF]
    for tag in range(len(chances)):
        chances[tag] = scale * lower[tag]
    scale = 1.0
    for link in range(len(rows) - 1, -1, -1):
        if rows[link] != ABSENT:
            _add_row(guesser, rows[link], scale, chances)
            scale *= guesser.masses[unsigned(rows[link]), _BACKOFF]


@inlined
def _scale(chances: np.ndarray, factor: float) -> None:
    for tag in range(len(chances)):
        chances[tag] *= factor


@inlined
def tag_chances(guesser: Guesser, word: int, rows: np.ndarray, work: np.ndarray) -> None:
    """Put P(tag | word) into ``work[0]``, given the rows of its features. `word` may be ABSENT."""
    chances, by_shape, root = work[_CHANCES], work[_BY_SHAPE], guesser.kin[-1]
    _refine(guesser, rows[SHAPE : SHAPE + 1], root, by_shape)
    _refine(guesser, rows[ENDINGS : ENDINGS + LONGEST_AFFIX], by_shape, chances)
    _refine(guesser, rows[LENGTH : LENGTH + 1], by_shape, work[_BY_LENGTH])
    _refine(guesser, rows[BEGINNINGS : BEGINNINGS + LONGEST_AFFIX], root, work[_BY_BEGINNING])
    total = 0.0
    for tag in range(len(chances)):
        odds = work[_BY_BEGINNING, tag] * work[_BY_LENGTH, tag] / (root[tag] * by_shape[tag])
        chances[tag] *= np.sqrt(odds)
        total += chances[tag]

    # A word's own counts are `kept`, which sum to `own`.
    own = 0.0 if word == ABSENT else max(1.0 - guesser.masses[word, _BACKOFF], 1e-7)
    as_type = 0.0 if word == ABSENT else min(guesser.masses[word, _TOTAL], 1.0)
    casings = 0.0 if rows[CASELESS] == ABSENT else guesser.masses[rows[CASELESS], _TOTAL]
    guessed = 1.0 if word == ABSENT else guesser.masses[word, _BACKOFF] * (1 - _KIN_PART)
    part = _CASING_PART * min(casings - as_type, 1.0) if casings > 1.001 * as_type else 0.0
    _scale(chances, guessed * (1 - part) / total)
    each = guessed * part / max(casings - as_type, 1e-30)
    if part > 0:
        _add_row(guesser, rows[CASELESS], each * casings, chances)
    if word != ABSENT:
        _add_row(guesser, word, 1 - each * as_type / own, chances)
        for cell in range(guesser.offsets[word], guesser.offsets[word + 1]):
            kin = guesser.kin[guesser.tags[cell]]
            weight = guesser.masses[word, _BACKOFF] * _KIN_PART * guesser.kept[cell] / own
            for tag in range(len(chances)):
                chances[tag] += weight * kin[tag]
