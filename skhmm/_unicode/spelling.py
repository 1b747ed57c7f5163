"""What a word's spelling shows: its shape, endings and beginnings, as keys for a hash table."""

import numpy as np

from skhmm._numba.compile import inlined, kernel, signed, unsigned
from skhmm._structures.hashing import ABSENT, mix
from skhmm._structures.spans import Spans
from skhmm._structures.symbols import INTEGER_MARK
from skhmm._unicode.characters import (
    CATEGORY,
    LETTER,
    LOWER,
    LOWER_CASE,
    MARK,
    N_CATEGORIES,
    PUNCTUATION,
    SCRIPT,
    UPPER_CASE,
)

LONGEST_AFFIX = 6
# A word's features. All but the last two and the beginnings include its shape.
SHAPE, LENGTH, ENDINGS, BEGINNINGS = 0, 1, 2, 2 + LONGEST_AFFIX
CASELESS, WORD_CLASS = BEGINNINGS + LONGEST_AFFIX, BEGINNINGS + LONGEST_AFFIX + 1
N_FEATURES = WORD_CLASS + 1

_SHAPE_RUNS, _LONG_WORD = 4, 8


@inlined
def _key(mixed: int, feature: int) -> int:
    """Keep 57 bits of a hash, which makes it unlikely that any two features share a key."""
    return signed(mixed >> unsigned(7)) * N_FEATURES + feature


@inlined
def _describe(
    characters: np.ndarray, codes: np.ndarray, start: int, stop: int, keys: np.ndarray
) -> None:
    """Fill `keys` with the features of ``codes[start:stop]``. One that it lacks is ABSENT."""
    if start < stop and codes[start] == INTEGER_MARK:
        stop = start + 1  # The digits of an integer token mean nothing.
    shape, n_runs, last, cases, caseless = 0, 0, -1, 0, unsigned(1)
    for feature in range(N_FEATURES):
        keys[feature] = ABSENT
    for index in range(start, stop):
        code = unsigned(codes[unsigned(index)])
        kind = characters[code, CATEGORY]
        cases |= 1 << kind
        if kind == LETTER:
            kind = N_CATEGORIES + characters[code, SCRIPT]
        elif kind == MARK and last >= 0:
            kind = last
        elif kind > MARK:
            kind = PUNCTUATION
        if kind != last and n_runs < _SHAPE_RUNS:
            shape, n_runs = shape * 64 + kind + 1, n_runs + 1
        last = kind
        caseless = mix(caseless, characters[code, LOWER])
        if index - start < LONGEST_AFFIX:
            keys[BEGINNINGS + index - start] = _key(caseless, BEGINNINGS + index - start)
    all_capitals = (cases >> UPPER_CASE & ~cases >> LOWER_CASE & 1) * (stop - start > 1)
    ending = mix(unsigned(1), 2 * shape + all_capitals)
    keys[SHAPE] = _key(ending, SHAPE)
    keys[LENGTH] = _key(mix(ending, min(stop - start, _LONG_WORD)), LENGTH)
    keys[CASELESS] = _key(caseless, CASELESS)
    keys[WORD_CLASS] = _key(ending, WORD_CLASS)
    for size in range(min(stop - start, LONGEST_AFFIX)):
        ending = mix(ending, characters[unsigned(codes[unsigned(stop - 1 - size)]), LOWER])
        keys[ENDINGS + size] = _key(ending, ENDINGS + size)
        if size == 0:
            keys[WORD_CLASS] = _key(ending, WORD_CLASS)


@inlined
def describe_some(characters: np.ndarray, words: Spans, some: np.ndarray, keys: np.ndarray) -> None:
    """Fill each row of `keys` with the features of the word that `some` names."""
    for row in range(len(keys)):
        _describe(
            characters, words.codes, words.starts[some[row]], words.stops[some[row]], keys[row]
        )


@kernel
def describe_words(characters: np.ndarray, words: Spans, some: np.ndarray) -> np.ndarray:
    keys = np.empty((len(some), N_FEATURES), np.int64)
    describe_some(characters, words, some, keys)
    return keys
