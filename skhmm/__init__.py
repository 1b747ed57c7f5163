"""Hidden Markov models for tagging and word segmentation, in scikit-learn's style."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from skhmm._crf.explanation import Decision, Explanation
    from skhmm._estimators.base import Predictions
    from skhmm._estimators.baum_welch import BaumWelch
    from skhmm._estimators.crf_segmenter import CRFSegmenter
    from skhmm._estimators.crf_tagger import CRFTagger
    from skhmm._estimators.decode import decode
    from skhmm._estimators.entity_tagger import EntityTagger
    from skhmm._estimators.hmm import merge
    from skhmm._estimators.hmm_segmenter import HMMSegmenter
    from skhmm._estimators.hmm_tagger import HMMTagger
    from skhmm._estimators.language import for_language
    from skhmm._estimators.text_tagger import TextTagger

__all__ = [
    "BaumWelch",
    "CRFSegmenter",
    "CRFTagger",
    "Decision",
    "EntityTagger",
    "Explanation",
    "HMMSegmenter",
    "HMMTagger",
    "Predictions",
    "TextTagger",
    "decode",
    "for_language",
    "merge",
]

# Importing scikit-learn and numba takes a second, which the readers and `skhmm --help` can skip.
_HOMES = {
    "BaumWelch": "baum_welch",
    "CRFSegmenter": "crf_segmenter",
    "CRFTagger": "crf_tagger",
    "Decision": "crf_tagger",
    "EntityTagger": "entity_tagger",
    "Explanation": "crf_tagger",
    "HMMSegmenter": "hmm_segmenter",
    "HMMTagger": "hmm_tagger",
    "Predictions": "base",
    "TextTagger": "text_tagger",
    "decode": "decode",
    "for_language": "language",
    "merge": "hmm",
}
_SUBMODULES = ("datasets", "io", "metrics", "plots")


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return importlib.import_module(f"skhmm.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'skhmm' has no attribute {name!r}")
    return getattr(importlib.import_module(f"skhmm._estimators.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_SUBMODULES, "__version__"]
