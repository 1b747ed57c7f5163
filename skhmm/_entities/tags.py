"""From entities to a tagger's tags, and from its answers back to entities."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from skhmm._validation.schemes import ChunkTags

# The letters of a first token, a middle one, a last one and one that is alone.
_LETTERS = {"IOB2": "BIIB", "BIOES": "BIES", "BILOU": "BILU", "BMES": "BMES"}
_SUREST = 1e-4


class Chunks(NamedTuple):
    """Entities by their tokens, whose numbers run on through all the sentences."""

    firsts: np.ndarray
    ends: np.ndarray
    labels: list[str]

    def as_list(self) -> list[tuple[int, int, str]]:
        return list(zip(self.firsts.tolist(), self.ends.tolist(), self.labels, strict=True))


def to_tags(chunks: Chunks, n_tokens: int, scheme: Any) -> list[str]:
    """`scheme` is the tagger's parameter. If it names none, tags mark the ends too, which helps."""
    if scheme == "IOB1":
        raise ValueError(f"EntityTagger writes tags in {', '.join(_LETTERS)}, and not in IOB1.")
    letters, tags = _LETTERS.get(str(scheme), _LETTERS["BIOES"]), ["O"] * n_tokens
    for first, end, label in chunks.as_list():
        begin, inside, last, alone = (
            f"{letter}-{label}" if label else letter for letter in letters
        )
        tags[first:end] = (
            [begin, *[inside] * (end - first - 2), last] if end - first > 1 else [alone]
        )
    return tags


class Tagged:
    """The entities that some sentences' labels mark."""

    def __init__(self, labels: np.ndarray, lengths: np.ndarray, classes: Sequence[Any]) -> None:
        self._tags = tags = ChunkTags(classes)
        self._labels = labels
        self._is_start = np.zeros(len(labels) + 1, bool)
        self._is_start[np.append(0, np.cumsum(lengths))] = True
        breaks = self._is_start.copy()
        breaks[1:-1] |= ~tags.continues(labels[:-1], labels[1:])
        inside = tags.types[labels] >= 0
        firsts, lasts = np.flatnonzero(inside & breaks[:-1]), np.flatnonzero(inside & breaks[1:])
        names = [tags.type_names[number] for number in tags.types[labels[firsts]]]
        self.chunks = Chunks(firsts, lasts + 1, names)

    def log_odds(self, marginals: np.ndarray) -> np.ndarray:
        """Judge each entity by the most doubtful of its tags, or by the doubt that it ends."""
        firsts, ends, _ = self.chunks
        if not len(firsts):
            return np.empty(0)
        labels, classes = self._labels, np.arange(marginals.shape[1])
        own = np.append(marginals[np.arange(len(labels)), labels], 1)
        least = np.minimum.reduceat(own, np.column_stack([firsts, ends]).ravel())[::2]
        goes_on = (
            self._tags.continues(labels[ends - 1, None], classes) & ~self._is_start[ends, None]
        )
        longer = (marginals[ends % len(labels)] * goes_on).sum(axis=1)
        return logit(np.minimum(least, 1 - longer).clip(_SUREST, 1 - _SUREST))
