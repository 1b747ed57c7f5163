"""The few tags that the contextual tagger considers for each token."""

from typing import NamedTuple

import numpy as np

from skhmm._hmm.tagger.clues import N_FEATURES, WORD_CLASS, describe_some
from skhmm._hmm.tagger.guesser import N_WORK_ROWS, PROBS, Guesser, prefetch_words, tag_probs
from skhmm._numba.compile import inlined, kernel, signed, unsigned
from skhmm._numba.hints import prefetch
from skhmm._numba.vectors import N_LANES, load, max_of, maximum, splat
from skhmm._structures.hashing import ABSENT, AHEAD, find, find_all, pair_key
from skhmm._structures.spans import Spans

# The most candidates of a token, besides a fixed tag and one that can stand alone.
_MOST = 8
# Scales the probability of a tag that was pruned, but is needed as a fixed tag or for a legal path.
RARE_PROB = 0.012

# `column` is the tag's in the tables of `Contexts`, and `context` the row for the word and tag.
CANDIDATE = np.dtype(
    [("tag", "i2"), ("column", "u2"), ("context", "i4"), ("prob", "f4")], align=True
)
NO_CONTEXT = 0


class Candidates(NamedTuple):
    """The candidates of some words."""

    words: np.ndarray  # int64 (words,): places in the vocabulary, or ABSENT
    offsets: np.ndarray  # int64 (words + 1,)
    cells: np.ndarray  # CANDIDATE


class TagFacts(NamedTuple):
    context_rows: np.ndarray  # a hash table, from a word or a class with a tag
    columns: np.ndarray  # int32 (tags + 1,)
    standalone: np.ndarray  # int64: the tags that fit anywhere, under a chunk scheme
    least_odds: float


def no_candidates() -> Candidates:
    return Candidates(np.empty(0, np.int64), np.zeros(1, np.int64), np.empty(0, CANDIDATE))


@inlined
def _select(probs: np.ndarray, facts: TagFacts, tags: np.ndarray) -> int:
    """Put a word's candidates at the start of `tags`, and return how many there are."""
    best_probs = splat(np.float32(0))
    for block in range(len(probs) // N_LANES):
        best_probs = maximum(best_probs, load(probs, block))
    least, count = max_of(best_probs) * np.float32(facts.least_odds), 0
    for tag in range(len(tags) - 1):
        tags[unsigned(count)] = tag
        count += probs[tag] >= least
    # If there are too many, a partial selection sort brings the likeliest to the front.
    for place in range(_MOST * (count > _MOST)):
        best = place
        for other in range(place + 1, count):
            best = other if probs[tags[other]] > probs[tags[best]] else best
        tags[place], tags[best] = tags[best], tags[place]
    count = max(min(count, _MOST), 1)
    # Add the best tag that can stand alone, so that a chunk scheme always leaves a legal path.
    if len(facts.standalone):
        tags[count], place = facts.standalone[0], 0
        for tag in facts.standalone:
            tags[count] = tag if probs[tag] > probs[tags[count]] else tags[count]
        while tags[place] != tags[count]:
            place += 1
        count += place == count
    return count


@kernel
def find_candidates(
    spans: Spans,
    words: np.ndarray,
    known: Candidates,
    characters: np.ndarray,
    guesser: Guesser,
    facts: TagFacts,
    table: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the offsets and cells of the candidates of `words`, which `spans` spell.

    Those in `known` are copied. For the others, P(tag | word) also goes to `table`, if it has rows.
    """
    new, n_new = np.empty(len(words) + 1, np.int64), 0
    for token in range(len(words)):
        new[unsigned(n_new)] = token
        n_new += unsigned(words[token]) >= unsigned(len(known.words))
        prefetch(known.offsets, words[token])
    features = np.empty((n_new, N_FEATURES), np.int64)
    describe_some(characters, spans, new, features)
    find_all(guesser.features, features.reshape(features.size))

    offsets = np.empty(len(words) + 1, np.int64)
    found = Candidates(words, offsets, np.empty(len(words) * (_MOST + 1), CANDIDATE))
    work = np.empty((N_WORK_ROWS, guesser.kin.shape[1]), np.float32)
    tags = np.empty(len(facts.columns), np.uint32)
    _fill(found, known, new, features, guesser, facts, work, tags, table)
    return offsets, found.cells[: offsets[-1]]


@inlined
def _fill(
    found: Candidates,
    known: Candidates,
    new: np.ndarray,
    features: np.ndarray,
    guesser: Guesser,
    facts: TagFacts,
    work: np.ndarray,
    tags: np.ndarray,
    table: np.ndarray,
) -> None:
    """Guess the candidates of the tokens that `new` lists, and copy those in between."""
    found.offsets[0], first = 0, signed(0)
    for index in range(len(features)):
        token = new[index]
        _copy_known(known, found, first, token)
        prefetch_words(guesser, features, index)
        tag_probs(guesser, found.words[token], features[index], work)
        _add_new(facts, work, features[index, WORD_CLASS], tags, found, token)
        for tag in range(table.shape[1]):
            table[token, tag] = work[PROBS, tag]
        first = token + 1
    _copy_known(known, found, first, len(found.words))


@inlined
def _copy_known(known: Candidates, found: Candidates, first: int, stop: int) -> None:
    size = found.offsets[first]
    for token in range(first, stop):
        word = found.words[unsigned(token)]
        ahead = found.words[unsigned(min(token + AHEAD, len(found.words) - 1))]
        prefetch(known.cells, known.offsets[ahead])  # ABSENT picks the last offset.
        start, end = known.offsets[unsigned(word)], known.offsets[unsigned(word + 1)]
        # Most words have at most four candidates, and always copying four avoids a mispredicted
        # branch. The next word overwrites the extra ones. `end` is in range: the boundary follows.
        for cell in range(4):
            found.cells[unsigned(size + cell)] = known.cells[unsigned(min(start + cell, end))]
        for cell in range(4, end - start):
            found.cells[unsigned(size + cell)] = known.cells[unsigned(start + cell)]
        size += end - start
        found.offsets[unsigned(token + 1)] = size


@inlined
def _add_new(
    facts: TagFacts,
    work: np.ndarray,
    word_class: int,
    tags: np.ndarray,
    found: Candidates,
    token: int,
) -> None:
    """Append a token's candidates, each with the context of its word or else of its class."""
    probs, word = work[PROBS], found.words[token]
    count = _select(probs, facts, tags)
    found.offsets[token + 1] = found.offsets[token] + count
    for place in range(count):
        tag, cell = tags[place], found.cells[found.offsets[token] + place]
        context = ABSENT if word == ABSENT else find(facts.context_rows, pair_key(word, tag))
        if context == ABSENT:
            context = find(facts.context_rows, pair_key(word_class, tag))
        cell.tag, cell.column, cell.context = tag, facts.columns[tag], max(context, NO_CONTEXT)
        cell.prob = max(probs[tag], 1e-12)


def owners_of(candidates: Candidates) -> np.ndarray:
    """Return the position that each cell belongs to."""
    return np.arange(len(candidates.words)).repeat(np.diff(candidates.offsets))


def widen(candidates: Candidates, labels: np.ndarray, columns: np.ndarray) -> Candidates:
    """Return a copy in which each label that is not negative is a candidate at its position."""
    words, offsets, cells = candidates
    owners = owners_of(candidates)
    missing = labels >= 0
    missing[owners[cells["tag"] == labels[owners]]] = False
    added = np.empty(missing.sum(), CANDIDATE)
    added["tag"], added["context"] = labels[missing], NO_CONTEXT
    added["column"] = columns[added["tag"]]
    added["prob"] = RARE_PROB / _MOST
    cells = np.insert(cells, offsets[1:][missing], added)
    return Candidates(words, offsets + np.append(0, np.cumsum(missing)), cells)
