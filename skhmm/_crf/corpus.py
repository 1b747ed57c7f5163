"""Labelled sentences as the trainer visits them: in short pieces, with features dropped."""

from typing import NamedTuple, Self

import numpy as np

from skhmm._crf.features import Features
from skhmm._numba.compile import kernel, unsigned
from skhmm._structures.hashing import mix

# The label of a position whose tag is not known.
UNKNOWN = -1
# A longer sentence is cut into pieces, or it would give a few huge steps in place of many.
_LONGEST_PIECE = 256


class Corpus(NamedTuple):
    features: Features  # The keys have become rows, and the lengths are those of the pieces.
    starts: np.ndarray  # int64 (pieces,): the first position of each
    labels: np.ndarray  # int64 (positions,)
    sentences: np.ndarray  # int64 (pieces,): the one that each is a part of
    is_cut: np.ndarray  # bool (pieces + 1,): whether each goes on from the piece before

    @classmethod
    def of(cls, features: Features, labels: np.ndarray) -> Self:
        lengths = features.lengths
        n_pieces = -(-lengths // _LONGEST_PIECE)
        sentences = np.arange(len(lengths)).repeat(n_pieces)
        ranks = np.arange(len(sentences)) - (np.cumsum(n_pieces) - n_pieces)[sentences]
        lengths = (lengths[sentences] + ranks) // n_pieces[sentences]
        starts, is_cut = np.cumsum(lengths) - lengths, np.append(ranks > 0, False)
        return cls(features._replace(lengths=lengths), starts, labels, sentences, is_cut)


@kernel
def draw(
    corpus: Corpus, pieces: np.ndarray, dropped: float, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the arrays of these pieces' features, less a random share, and their labels."""
    source, lengths = corpus.features, np.empty(len(pieces), np.int64)
    n_positions, size = 0, 0
    for index, piece in enumerate(pieces):
        start, lengths[index] = corpus.starts[piece], source.lengths[piece]
        n_positions += lengths[index]
        size += source.offsets[start + lengths[index]] - source.offsets[start]
    offsets, labels = np.empty(n_positions + 1, np.int64), np.empty(n_positions, np.int64)
    rows, values = np.empty(size, np.int64), np.empty(size, np.float32)
    threshold, gain = int(dropped * 2**16), np.float32(1 / (1 - dropped))
    n_positions, size, salt = 0, 0, mix(0, seed)
    for piece in pieces:
        start = corpus.starts[piece]
        for position in range(start, start + source.lengths[piece]):
            offsets[n_positions], labels[n_positions] = size, corpus.labels[position]
            n_positions += 1
            for feature in range(source.offsets[position], source.offsets[position + 1]):
                rows[unsigned(size)] = source.keys[unsigned(feature)]
                values[unsigned(size)] = source.values[unsigned(feature)] * gain
                size += (mix(mix(salt, feature), 0) & 0xFFFF) >= threshold
    offsets[n_positions] = size
    return lengths, offsets, rows[:size], values[:size], labels
