"""The features of a word's spelling that the guesser learns from, as keys for a hash table."""

import numpy as np

from skhmm._numba.compile import inlined, kernel
from skhmm._structures.hashing import ABSENT, mix
from skhmm._structures.spans import Spans
from skhmm._structures.symbols import INTEGER_MARK
from skhmm._unicode.spelling import LONGEST_AFFIX, hash_affixes, outline

# The columns of a word's features. The shape is hashed into all but BEGINNINGS and CASELESS.
SHAPE, LENGTH, ENDINGS, BEGINNINGS = 0, 1, 2, 2 + LONGEST_AFFIX
CASELESS, WORD_CLASS = BEGINNINGS + LONGEST_AFFIX, BEGINNINGS + LONGEST_AFFIX + 1
N_FEATURES = WORD_CLASS + 1

_LONG_WORD = 8


@inlined
def describe_some(characters: np.ndarray, words: Spans, some: np.ndarray, keys: np.ndarray) -> None:
    """Fill each row of `keys` with the features of the word that `some` names, or ABSENT."""
    codes = words.codes
    for index in range(len(keys)):
        row, start, stop = keys[index], words.starts[some[index]], words.stops[some[index]]
        if start < stop and codes[start] == INTEGER_MARK:
            stop = start + 1  # The digits of an integer token mean nothing.
        size, shape = stop - start, mix(1, outline(characters, codes, start, stop))
        for feature in range(N_FEATURES):
            row[feature] = ABSENT
        row[SHAPE], row[LENGTH] = shape, mix(shape, min(size, _LONG_WORD))
        row[CASELESS] = hash_affixes(characters, codes, start, size, 1, 1, False, row[BEGINNINGS:])
        n_last = min(size, LONGEST_AFFIX)
        hash_affixes(characters, codes, stop - 1, n_last, -1, shape, False, row[ENDINGS:])
        row[WORD_CLASS] = row[ENDINGS] if size else shape
        for feature in range(N_FEATURES):
            # 57 bits of a hash make it unlikely that any two features share a key.
            key = (row[feature] & (2**57 - 1)) * N_FEATURES + feature
            row[feature] = ABSENT if row[feature] == ABSENT else key


@kernel
def describe_words(characters: np.ndarray, words: Spans, some: np.ndarray) -> np.ndarray:
    keys = np.empty((len(some), N_FEATURES), np.int64)
    describe_some(characters, words, some, keys)
    return keys
