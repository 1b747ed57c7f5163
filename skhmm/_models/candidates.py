"""The few tags that the contextual tagger considers for each token."""

from typing import NamedTuple

import numpy as np

from skhmm._compile import inlined, kernel, unsigned
from skhmm._models.guesser import N_WORK_ROWS, Guesser, tag_chances
from skhmm._text.hashing import ABSENT, Spans, find, pair_key
from skhmm._text.spelling import N_FEATURES, WORD_CLASS, describe_word

# A candidate has at least this part of the likeliest tag's probability, and is among the best few.
LEAST_ODDS, _MOST = 0.005, 8

# `context` is the row of `Contexts.neighbours` for this word with this tag.
CANDIDATE = np.dtype([("tag", np.int32), ("context", np.int32), ("chance", np.float32)])
NO_CONTEXT = 0


class Candidates(NamedTuple):
    """The candidates of some words, the likeliest first."""

    words: np.ndarray  # int64 (words,): places in the vocabulary, or ABSENT
    offsets: np.ndarray  # int64 (words + 1,)
    cells: np.ndarray  # CANDIDATE


def no_candidates() -> Candidates:
    return Candidates(np.empty(0, np.int64), np.zeros(1, np.int64), np.empty(0, CANDIDATE))


@inlined
def _select(chances: np.ndarray, standalone: np.ndarray, cells: np.ndarray) -> int:
    """Fill in the tags and chances of one word's candidates, and return how many there are."""
    least, safest = 0.0, standalone[0]
    for tag in range(len(chances)):
        least = max(least, chances[tag] * LEAST_ODDS)
    count = 0
    for tag in range(len(chances)):
        if not chances[tag] < least:
            place, count = count, min(count + 1, _MOST)
            while place > 0 and chances[unsigned(cells[place - 1].tag)] < chances[tag]:
                cells[place].tag = cells[place - 1].tag
                place -= 1
            cells[place].tag = tag
    # With a tag that can stand alone at every token, a chunk scheme leaves no dead end.
    if len(standalone) < len(chances):
        for tag in standalone:
            safest = tag if chances[tag] > chances[safest] else safest
        cells[count].tag, place = safest, 0
        while cells[place].tag != safest:
            place += 1
        count += place == count
    for place in range(count):
        cells[place].chance = max(chances[unsigned(cells[place].tag)], 1e-12)
    return count


@kernel
def find_candidates(
    spans: Spans,
    words: np.ndarray,
    known: Candidates,
    characters: np.ndarray,
    guesser: Guesser,
    context_rows: np.ndarray,
    standalone: np.ndarray,
    table: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the offsets and cells of the candidates of `words`, which `spans` spell.

    Those in `known` are copied. For the others, P(tag | word) also goes to `table`, if it has rows.
    """
    offsets = np.empty(len(words) + 1, np.int64)
    cells = np.empty(len(words) * (_MOST + 1), CANDIDATE)
    rows = np.empty(N_FEATURES, np.int64)
    work = np.empty((N_WORK_ROWS, guesser.kin.shape[1]), np.float64)
    size = offsets[0] = 0
    for token in range(len(words)):
        word = words[token]
        if 0 <= word < len(known.words):
            for cell in range(known.offsets[unsigned(word)], known.offsets[unsigned(word + 1)]):
                cells[unsigned(size)] = known.cells[unsigned(cell)]
                size += 1
        else:
            describe_word(characters, spans.codes, spans.starts[token], spans.stops[token], rows)
            for feature in range(N_FEATURES):
                rows[feature] = find(guesser.features, rows[feature])
            tag_chances(guesser, word, rows, work)
            for _ in range(_select(work[0], standalone, cells[size:])):
                context = find(context_rows, pair_key(word, cells[size].tag))
                if context == ABSENT:
                    context = find(context_rows, pair_key(rows[WORD_CLASS], cells[size].tag))
                cells[size].context = max(context, NO_CONTEXT)
                size += 1
            if len(table):
                for tag in range(work.shape[1]):
                    table[token, tag] = work[0, tag]
        offsets[token + 1] = size
    return offsets, cells[:size]


def owners_of(candidates: Candidates) -> np.ndarray:
    """Return the position that each cell belongs to."""
    return np.arange(len(candidates.words)).repeat(np.diff(candidates.offsets))


def widen(candidates: Candidates, labels: np.ndarray) -> Candidates:
    """Return a copy in which each label that is not negative is a candidate at its position."""
    words, offsets, cells = candidates
    owners = owners_of(candidates)
    missing = labels >= 0
    missing[owners[cells["tag"] == labels[owners]]] = False
    added = np.empty(missing.sum(), CANDIDATE)
    added["tag"], added["context"] = labels[missing], NO_CONTEXT
    added["chance"] = cells["chance"][offsets[:-1][missing]] * LEAST_ODDS
    cells = np.insert(cells, offsets[1:][missing], added)
    return Candidates(words, offsets + np.append(0, np.cumsum(missing)), cells)
