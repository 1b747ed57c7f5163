"""Wrapped text as running text."""

from collections.abc import Sequence

import numpy as np

from skhmm._decoding.decoders import split
from skhmm._structures.symbols import to_codes, to_text
from skhmm._unicode.characters import (
    CATEGORY,
    MARK,
    N_SPACED,
    NO_SCRIPT,
    SCRIPT,
    SPACE,
    character_table,
)
from skhmm._validation.checks import lengths_of


def unwrapped(texts: Sequence[str]) -> tuple[Sequence[str], np.ndarray | None]:
    """Make each line break, with the whitespace around it, one space.

    Between letters of a script without spaces it becomes nothing. Also returns where each
    character was in the joined texts, or None if nothing has changed.
    """
    joined = "".join(texts)
    if "\n" not in joined and "\r" not in joined:
        return texts, None
    codes = to_codes(f".{joined}.")
    table = character_table(codes)
    edges = np.flatnonzero(np.diff(table[codes, CATEGORY] == SPACE)) + 1
    breaks = np.flatnonzero((codes == ord("\n")) | (codes == ord("\r")))
    starts, stops = edges.reshape(-1, 2)[np.unique(edges.searchsorted(breaks, "right") // 2)].T
    sides = table[codes[np.array([starts - 1, stops])]]
    is_unspaced = (sides[..., SCRIPT] >= N_SPACED) & (sides[..., SCRIPT] < NO_SCRIPT)
    vanishes = (is_unspaced | (sides[..., CATEGORY] == MARK)).all(axis=0) & is_unspaced.any(axis=0)
    codes[starts] = ord(" ")
    changes = np.zeros(len(codes), np.int8)
    changes[starts + ~vanishes] += 1
    changes[stops] -= 1
    kept = np.flatnonzero(np.cumsum(changes[1:-1]) == 0)
    sizes = np.diff(kept.searchsorted(np.cumsum(lengths_of(texts))), prepend=0)
    return split(to_text(codes[1:][kept]), sizes.tolist()), kept
