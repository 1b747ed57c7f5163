"""What a word's spelling shows, as hashes: its affixes and its shape.

Saved CRFs hold these hashes, so what the functions return must never change.
"""

import numpy as np

from skhmm._numba.compile import inlined, signed, unsigned
from skhmm._structures.hashing import mix
from skhmm._unicode.characters import (
    CATEGORY,
    DIGIT,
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
_OUTLINE_RUNS, _ZERO = 4, ord("0")


@inlined
def hash_affixes(
    characters: np.ndarray,
    codes: np.ndarray,
    first: int,
    size: int,
    step: int,
    seed: int,
    folds_digits: bool,
    affixes: np.ndarray,
) -> int:
    """Hash `size` characters in lower case, from `first` forwards or backwards by `step`.

    `affixes` gets the hash of the first one, of the first two, and so on to the longest affix.
    """
    hashed = signed(seed)
    for offset in range(size):
        code = unsigned(codes[unsigned(first + step * offset)])
        is_zero = folds_digits and characters[code, CATEGORY] == DIGIT
        hashed = mix(hashed, _ZERO if is_zero else characters[code, LOWER])
        if offset < LONGEST_AFFIX:
            affixes[offset] = hashed
    return hashed


@inlined
def _kind(characters: np.ndarray, code: int) -> int:
    """Return a character's category or, for a letter without case, its script."""
    category = characters[code, CATEGORY]
    return N_CATEGORIES + characters[code, SCRIPT] if category == LETTER else category


@inlined
def hash_shape(
    characters: np.ndarray, codes: np.ndarray, start: int, stop: int, longest_run: int
) -> int:
    """Hash the kinds of a word's characters, at most `longest_run` of a kind in a row.

    A mark is of its letter's kind, and punctuation stands for itself.
    """
    hashed, last, run = signed(1), -1, 0
    for index in range(start, stop):
        code = unsigned(codes[unsigned(index)])
        kind = _kind(characters, code)
        if MARK <= kind < N_CATEGORIES:
            kind = last if kind == MARK else 256 + characters[code, LOWER]
        run, last = run + 1 if kind == last else 0, kind
        hashed = mix(hashed, kind) if run < longest_run else hashed
    return hashed


@inlined
def outline(characters: np.ndarray, codes: np.ndarray, start: int, stop: int) -> int:
    """Return a coarser shape: the first few runs, all punctuation alike, and a bit for CAPITALS."""
    shape, n_runs, last, seen = 0, 0, -1, 0
    for index in range(start, stop):
        kind = _kind(characters, unsigned(codes[unsigned(index)]))
        seen |= 1 << kind
        kind = PUNCTUATION if MARK < kind < N_CATEGORIES else kind
        if kind != last and n_runs < _OUTLINE_RUNS and (kind != MARK or last < 0):
            shape, n_runs, last = shape * 64 + kind + 1, n_runs + 1, kind
    # In capitals: more than one character, some in upper case and none in lower case.
    return 2 * shape + (seen >> UPPER_CASE & ~seen >> LOWER_CASE & 1) * (stop - start > 1)
