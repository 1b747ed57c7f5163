"""Features and their weights together, as the models that the estimators decode with."""

import numpy as np

from skhmm._crf.dicts import DictReader
from skhmm._crf.features import Features
from skhmm._crf.texts import TextReader
from skhmm._crf.tokens import TokenReader
from skhmm._crf.weights import Weights
from skhmm._decoding.interface import SegmentModel, TagModel, fix_labels
from skhmm._hmm.segmenter.counting import state_chain
from skhmm._inference.lattice import Lattice, chain
from skhmm._inference.scores import to_weights
from skhmm._segmentation.lexicon import WeightedLexicon
from skhmm._segmentation.units import Units
from skhmm._validation.checks import Rows


class CRFTagModel(TagModel):
    """No legal path has weight zero, so there is never anything to relax."""

    prunes = False

    def __init__(self, reader: TokenReader | DictReader, weights: Weights) -> None:
        self.reader, self.weights, self.legal = reader, weights, weights.legal

    def read(self, rows: Rows, first: int) -> Features:
        return self.reader(rows, first)

    def lattice(
        self, tokens: Features, lengths: np.ndarray, fixed: np.ndarray | None, relaxed: bool
    ) -> Lattice:
        nodes = fix_labels(to_weights(self.weights.scores(tokens)), fixed)
        return chain(lengths, nodes, self.weights.steps)


class CRFSegmentModel(SegmentModel):
    """A lexicon sways the HMM, whose posteriors are features."""

    # A character's features take several times the memory that an HMM needs for it.
    max_length = 5_000_000

    def __init__(self, reader: TextReader, weights: Weights) -> None:
        self._reader, self._weights, self.alphabet = reader, weights, reader.alphabet

    def lattice(self, units: Units, lexicon: WeightedLexicon | None, relaxed: bool) -> Lattice:
        nodes = to_weights(self._weights.scores(self._reader(units, lexicon)))
        return state_chain(units, nodes, self._weights.steps, None)
