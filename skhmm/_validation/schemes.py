"""Chunk schemes: what a tag such as ``B-LOC`` means, and which tags may follow it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from skhmm._validation.checks import describe

# Strictest first.
SCHEMES = ("BIOES", "BILOU", "BMES", "IOB2", "IOB1")

_OUTSIDE, _BEGIN, _INSIDE, _END, _SINGLE = range(5)
_ROLES = {
    "O": _OUTSIDE,
    "B": _BEGIN,
    "I": _INSIDE,
    "M": _INSIDE,
    "E": _END,
    "L": _END,
    "S": _SINGLE,
    "U": _SINGLE,
}
# BMES takes O as well, as in the Chinese corpora of names.
_LETTERS = {"BIOES": "BIESO", "BILOU": "BILUO", "BMES": "BMESO", "IOB2": "BIO", "IOB1": "BIO"}
_TOLERATED_SHARE = 0.01


def split_tag(tag: object) -> tuple[str, str] | None:
    """Return a chunk tag's letter, in upper case, and its type; None for any other tag.

    ``B-LOC``, ``B_LOC`` and ``b-LOC`` give ("B", "LOC"). A bare ``B`` has the type "".
    """
    if not isinstance(tag, str) or not tag[:1].isascii() or tag[:1].upper() not in _ROLES:
        return None
    letter = tag[0].upper()
    if len(tag) == 1 or (len(tag) > 2 and tag[1] in "-_" and letter != "O"):
        return letter, tag[2:]
    return None


class ChunkTags:
    """A set of chunk tags as arrays. Methods take tag numbers; K is the sentence boundary.

    Raises ValueError for a tag that fits no scheme, or not the named one.
    """

    def __init__(self, tags: Iterable[Any], scheme: str | None = None) -> None:
        if scheme is not None and (not isinstance(scheme, str) or scheme not in SCHEMES):
            raise ValueError(f"scheme must be one of {', '.join(SCHEMES)}; got {describe(scheme)}.")
        allowed = _LETTERS[scheme] if scheme else "".join(_ROLES)
        parts = []
        for tag in tags:
            part = split_tag(tag)
            if part is None or part[0] not in allowed:
                raise ValueError(
                    f"The tag {describe(tag)} does not fit {scheme or 'any chunk scheme'}: a tag "
                    f"is O, or one of the letters {', '.join(allowed.replace('O', ''))}, "
                    f"alone or with a type as in 'B-LOC'."
                )
            parts.append(part)
        self.boundary = len(parts)
        self.letters = {letter for letter, _ in parts}
        self.type_names = sorted({name for letter, name in parts if letter != "O"})
        numbers = {name: number for number, name in enumerate(self.type_names)}
        parts.append(("O", ""))  # Every scheme treats the boundary as it treats O.
        self.types = np.array([-1 if letter == "O" else numbers[name] for letter, name in parts])
        self._roles = np.array([_ROLES[letter] for letter, _ in parts])
        self._leaves_open = (self._roles == _BEGIN) | (self._roles == _INSIDE)
        self._goes_on = (self._roles == _INSIDE) | (self._roles == _END)

    def fitting_schemes(self) -> list[str]:
        """Return the schemes that have all of these tags' letters, strictest first."""
        schemes = [name for name in SCHEMES if self.letters.issubset(_LETTERS[name])]
        if "O" not in self.letters:
            # B, E and S alone fit BIOES too, but with no O they are a segmentation.
            schemes.sort(key=lambda name: name != "BMES")
        return schemes

    def _adjoins(self, previous: Any, following: Any) -> np.ndarray:
        return self._leaves_open[previous] & (self.types[previous] == self.types[following])

    def continues(self, previous: Any, following: Any) -> np.ndarray:
        """Whether each step stays inside one chunk, as conlleval reads it."""
        return self._adjoins(previous, following) & self._goes_on[following]

    def is_legal(self, previous: Any, following: Any, scheme: str) -> np.ndarray:
        """Whether the scheme allows each step."""
        adjoins = self._adjoins(previous, following)
        if scheme == "IOB1":
            return adjoins | (self._roles[following] != _BEGIN)
        goes_on = self._goes_on[following]
        if scheme == "IOB2":
            return adjoins | ~goes_on
        return (adjoins & goes_on) | (~self._leaves_open[previous] & ~goes_on)

    def is_well_formed(self, before: Any, first: Any, last: Any, scheme: str) -> np.ndarray:
        """Whether each chunk, given by its outer tags and the tag before it, obeys the scheme."""
        if scheme != "IOB1":
            # A neighbour that was left open is no fault of this chunk.
            before = self.boundary
        return self.is_legal(before, first, scheme) & self.is_legal(last, self.boundary, scheme)


def legal_steps(tags: Any, scheme: str | None) -> np.ndarray:
    """Return a (K + 1, K + 1) table of legal steps, [previous, next]; K is the boundary."""
    size = len(tags) + 1
    if scheme is None:
        return np.ones((size, size), dtype=bool)
    numbers = np.arange(size)
    return ChunkTags(tags, scheme).is_legal(numbers[:, None], numbers, scheme)


def standalone(legal: np.ndarray) -> np.ndarray:
    """Mark the tags that can start and end a sentence and follow one another in any order."""
    alone = legal[-1, :-1] & legal[:-1, -1]
    clashes = ~legal[:-1, :-1] & alone & alone[:, None]
    return alone & ~clashes.any(axis=0) & ~clashes.any(axis=1)


def read_chunk_tags(tags: Any) -> ChunkTags | None:
    """Return the tags as chunk tags, or None unless their names clearly say that they are."""
    if not all(map(split_tag, tags)):
        return None
    chunk_tags = ChunkTags(tags)
    letters = chunk_tags.letters
    # Bare letters such as {B, S} or {I, O} are as likely to be anybody's state names.
    convincing = any(chunk_tags.type_names) or ("B" in letters and not letters.isdisjoint("IMEL"))
    return chunk_tags if convincing and chunk_tags.fitting_schemes() else None


def detect_scheme(tags: Any, steps: np.ndarray) -> str | None:
    """Return the strictest scheme that the tags' names fit and 99% of the chunks obey.

    `steps` holds the weighted counts of tag bigrams, laid out as in `legal_steps`.
    """
    chunk_tags = read_chunk_tags(tags)
    if chunk_tags is None:
        return None
    previous, following = np.divmod(np.flatnonzero(steps > 0), len(steps))
    counts = steps[previous, following]
    opens_chunk = (chunk_tags.types[following] >= 0) & ~chunk_tags.continues(previous, following)
    n_chunks = counts[opens_chunk].sum()
    if n_chunks == 0:
        return None
    # The margin keeps rounding in the weights from deciding a share of exactly 1%.
    tolerated = n_chunks * _TOLERATED_SHARE * (1 + 1e-9)
    boundary = chunk_tags.boundary
    every_tag = np.arange(boundary)
    for scheme in chunk_tags.fitting_schemes():
        faults = counts[~chunk_tags.is_legal(previous, following, scheme)].sum()
        # Without a tag that can stand alone, some sentence lengths would have no path.
        can_stand_alone = chunk_tags.is_well_formed(boundary, every_tag, every_tag, scheme)
        if faults <= tolerated and can_stand_alone.any():
            return scheme
    return None


def choose_scheme(scheme: str | None, classes: Any, label_pairs: np.ndarray) -> str | None:
    """Return the scheme that the `scheme` parameter stands for."""
    return detect_scheme(classes, label_pairs) if scheme == "auto" else scheme


def check_scheme(scheme: Any) -> str | None:
    """Return the `scheme` parameter as a plain value."""
    if scheme is not None and not (isinstance(scheme, str) and scheme == "auto"):
        ChunkTags([], scheme)
    return None if scheme is None else str(scheme)
