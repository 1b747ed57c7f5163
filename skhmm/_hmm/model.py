"""What every hidden Markov model has, besides a lattice."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from skhmm._hmm.counts import CountsView
from skhmm._hmm.recipe import Recipe
from skhmm._validation.checks import check_number

# Beyond this range a contextual model's answers stop changing, and its tables could underflow.
_CONTEXTUAL_SMOOTHING = (1e-6, 1e6)


class HMM(ABC):
    """Tables that are smoothed from counts. `read` is a tagger's tokens or a segmenter's units."""

    name: ClassVar[str]  # The value of the `model` parameter.
    default_recipe: ClassVar[Recipe]
    # Whether it is a true distribution, in which a weight is a number of repeats. Only such a
    # model can draw sentences, or learn from expected counts.
    is_normalised: ClassVar[bool]

    transitions: np.ndarray  # (K + 1, K): P(next | previous), with the start last

    @abstractmethod
    def __init__(self, view: CountsView, legal: np.ndarray, smoothing: float, recipe: Any) -> None:
        """`recipe` is of the same class as `default_recipe`."""

    @classmethod
    def check_smoothing(cls, smoothing: Any) -> float:
        check_number(smoothing, "smoothing", 0, 1e100)
        return float(smoothing)

    @abstractmethod
    def log_likelihoods(self, read: Any, lengths: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """Turn the log total weights of a lattice into log-likelihoods."""

    @abstractmethod
    def emission_probabilities(self, read: Any) -> np.ndarray:
        """Return P(symbol | label), positions by labels."""


class ContextualHMM(HMM):
    name, is_normalised = "contextual", False

    @classmethod
    def check_smoothing(cls, smoothing: Any) -> float:
        if super().check_smoothing(smoothing) == 0:
            raise ValueError('smoothing must be above 0 unless model="classic".')
        return float(np.clip(float(smoothing), *_CONTEXTUAL_SMOOTHING))
