"""A fitted conditional random field."""

from dataclasses import dataclass

from skhmm._crf.config import CRFConfig
from skhmm._crf.weights import Weights
from skhmm._decoding.interface import SegmentModel, TagModel
from skhmm._hmm.state import HMMState
from skhmm._segmentation.lexicon import WeightedLexicon
from skhmm._segmentation.word_lists import Lexicon
from skhmm._validation.checks import Symbol


@dataclass(frozen=True, eq=False)
class CRFState:
    config: CRFConfig
    classes: list[Symbol]
    weights: Weights
    hmm: HMMState | None
    model: TagModel | SegmentModel  # Made from the above.

    @property
    def scheme(self) -> str | None:
        return self.config.scheme

    @property
    def paired(self) -> bool:
        return self.config.paired

    def weighted_lexicon(self, lexicon: Lexicon) -> WeightedLexicon:
        assert self.hmm is not None  # A segmenter always has one.
        return self.hmm.weighted_lexicon(lexicon)
