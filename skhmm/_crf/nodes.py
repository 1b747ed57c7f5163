"""The nodes of a tagger's lattice, of which a tag may have two.

IOB tags do not say where a chunk ends, so no feature could learn what its last word looks like.
Each therefore gets one node for a token that ends its chunk and one for a token that does not.
Paths of nodes and of tags match one to one, so answers and probabilities are those of the tags.
"""

from collections.abc import Sequence

import numpy as np

from skhmm._crf.config import CRFConfig
from skhmm._validation.checks import Symbol
from skhmm._validation.schemes import ChunkTags, legal_steps

# With more tags than this, twice as many nodes would cost too much time.
_MOST_TAGS = 17


def should_mark_ends(scheme: str | None, classes: Sequence[Symbol], labels: np.ndarray) -> bool:
    """Next to an unknown tag, it would not be known which node is meant."""
    return bool(scheme in ("IOB1", "IOB2") and len(classes) <= _MOST_TAGS and labels.min() >= 0)


class Nodes:
    """The first nodes are the tags themselves. Any further ones are those whose chunk goes on."""

    def __init__(self, config: CRFConfig, classes: Sequence[Symbol]) -> None:
        self.legal = self.legal_tags = legal_steps(classes, config.scheme)
        self.n_tags = size = len(classes)
        self.labels = np.arange(size, dtype=np.int32)  # The tag of each node.
        if config.marks_ends:
            places = np.arange(size + 1)
            self._continues = ChunkTags(classes).continues(places[:, None], places)
            inner = np.flatnonzero(self._continues.any(axis=1))
            self.labels = np.append(self.labels, inner).astype(np.int32)
            tags = np.append(self.labels, size)
            goes_on = np.repeat([False, True, False], [size, len(inner), 1])
            pairs = np.ix_(tags, tags)
            self.legal = self.legal_tags[pairs] & (self._continues[pairs] == goes_on[:, None])

    @property
    def are_tags(self) -> bool:
        return len(self.labels) == self.n_tags

    def of_paths(self, labels: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Return the nodes that some sentences' labels pass through."""
        if self.are_tags:
            return labels
        following = np.roll(labels, -1)
        following[np.cumsum(lengths) - 1] = self.n_tags
        inner = self.n_tags + np.searchsorted(self.labels[self.n_tags :], labels)
        return np.where(self._continues[labels, following], inner, labels)

    def tag_steps(self, scores: np.ndarray) -> np.ndarray:
        """Return the mean score of the legal steps from tag to tag, or minus infinity."""
        tags, legal = self.labels.astype(np.int64), self.legal[:-1, :-1]
        cells, size = (tags[:, None] * self.n_tags + tags)[legal], self.n_tags**2
        sums, counts = (np.bincount(cells, w, size) for w in (scores[:-1, :-1][legal], None))
        means = np.divide(sums, counts, np.full(size, -np.inf), where=counts > 0)
        return means.reshape(self.n_tags, -1)
