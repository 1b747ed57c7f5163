"""What the estimators ask of a model."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from skhmm._inference.lattice import Lattice
from skhmm._segmentation.answers import SpeltWords
from skhmm._segmentation.lexicon import WeightedLexicon
from skhmm._segmentation.units import Alphabet, Units
from skhmm._segmentation.user_words import Forced
from skhmm._validation.checks import Rows

# Fixed labels are a row for each position, of those that it may have. A row of this leaves it free.
UNFIXED = -1
MAX_TOKENS = 2_000_000
# The probability that a token's pruned tags share.
PRUNED_SHARE = 1e-3


class TagModel(Protocol):
    legal: np.ndarray  # (K + 1, K + 1), as `legal_steps` gives it
    prunes: bool  # Whether some legal tags are no candidates.
    max_length: int = MAX_TOKENS

    def read(self, rows: Rows, first: int) -> Any:
        """Check tokens and turn them into arrays; `first` numbers the rows in errors."""

    def lattice(
        self, tokens: Any, lengths: np.ndarray, fixed: np.ndarray | None, relaxed: bool
    ) -> Lattice:
        """`relaxed` asks that no legal path has weight zero."""

    def best_path(self, rows: Rows) -> np.ndarray | None:
        """Read, build the lattice and find its best paths in one kernel, or decline with None.

        Each return to Python costs a short call much of its time, and makes a thread wait.
        """
        return None

    def marginals(self, rows: Rows) -> np.ndarray | None:
        """Like `best_path`, for the marginals. The pruned tags have their share."""
        return None


class SegmentModel(Protocol):
    alphabet: Alphabet
    max_length: int = 30_000_000  # in characters
    words: WeightedLexicon | None = None  # Those of training, if the model keeps them.

    def lattice(self, units: Units, lexicon: WeightedLexicon | None, relaxed: bool) -> Lattice:
        """`lexicon` is a lexicon, prepared for this model."""

    def best_words(
        self, texts: Sequence[str], lexicon: WeightedLexicon | None, forced: Forced, separator: int
    ) -> SpeltWords | None:
        """Like a tagger's `best_path`, with `spell_words` as the last step."""
        return None


def fix_labels(weights: np.ndarray, fixed: np.ndarray | None) -> np.ndarray:
    """Zero the weights, positions by labels, of all but the fixed labels."""
    if fixed is not None:
        positions = np.flatnonzero(fixed[:, 0] != UNFIXED)
        allowed = np.zeros((len(positions), weights.shape[1]), bool)
        np.put_along_axis(allowed, fixed[positions], True, axis=1)
        weights[positions] *= allowed
    return weights
