"""Features and their weights together, as the models that the estimators decode with."""

import numpy as np

from skhmm._crf.dicts import DictReader
from skhmm._crf.features import Features
from skhmm._crf.fused import MOST_TOKENS, WeightTables, tag_words
from skhmm._crf.nodes import Nodes
from skhmm._crf.texts import TextReader
from skhmm._crf.tokens import TokenReader
from skhmm._crf.weights import Weights
from skhmm._decoding.interface import SegmentModel, TagModel, fix_labels
from skhmm._hmm.segmenter.counting import state_chain
from skhmm._inference.lattice import Lattice, chain
from skhmm._inference.scores import to_weights
from skhmm._numba.compile import DirectCall
from skhmm._segmentation.lexicon import WeightedLexicon
from skhmm._segmentation.units import STATE_OF_CUTS, SYMBOL, Units
from skhmm._structures.symbols import join_tokens
from skhmm._unicode.characters import CHARACTERS
from skhmm._validation.checks import Rows, lengths_of


class CRFTagModel(TagModel):
    """No legal path has weight zero, so there is never anything to relax."""

    prunes = False

    def __init__(self, reader: TokenReader | DictReader, weights: Weights, nodes: Nodes) -> None:
        self.reader, self.weights, self.nodes = reader, weights, nodes
        self.legal, self._call = nodes.legal_tags, DirectCall()
        self._words = reader.tables() if isinstance(reader, TokenReader) else None

    def best_path(self, rows: Rows) -> np.ndarray | None:
        if self._words is None or len(rows) > MOST_TOKENS:
            return None
        lengths = lengths_of(rows)
        if sum(lengths.tolist()) > MOST_TOKENS or not (spans := join_tokens(rows)):
            return None
        weights = self.weights
        tables = WeightTables(
            weights.rows, weights.places, weights.padded_cells, weights.steps, self.nodes.labels
        )
        return self._call(tag_words, self._words, tables, CHARACTERS, *spans, lengths)

    def read(self, rows: Rows, first: int) -> Features:
        return self.reader(rows, first)

    def lattice(
        self, tokens: Features, lengths: np.ndarray, fixed: np.ndarray | None, relaxed: bool
    ) -> Lattice:
        weights, labels = to_weights(self.weights.scores(tokens)), self.nodes.labels
        if fixed is not None:
            weights *= fix_labels(np.ones((len(weights), self.nodes.n_tags)), fixed)[:, labels]
        lattice = chain(lengths, weights, self.weights.steps)
        if not self.nodes.are_tags:
            lattice.labels.reshape(weights.shape)[:] = labels
        return lattice


class CRFSegmentModel(SegmentModel):
    """A lexicon sways the HMM, whose posteriors are features."""

    # A character's features take several times the memory that an HMM needs for it.
    max_length = 5_000_000

    def __init__(self, reader: TextReader, weights: Weights) -> None:
        self._reader, self._weights, self.alphabet = reader, weights, reader.alphabet
        self.words = reader.words

    def lattice(self, units: Units, lexicon: WeightedLexicon | None, relaxed: bool) -> Lattice:
        scores, symbols = self._weights.scores(self._reader(units, lexicon)), units.table[:, SYMBOL]
        # Features say little of unfamiliar characters, so the HMM's doubt of a join counts too.
        at, by_cuts = self._reader.changes.weights(symbols[:-1], symbols[1:])
        scores[at[:, None], STATE_OF_CUTS[:2]] += np.log(by_cuts[:, :2]) / 2
        nodes = to_weights(scores)
        return state_chain(units, nodes, self._weights.steps, None)
