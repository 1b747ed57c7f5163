"""From scores, which add along a path, to a lattice's weights, which multiply."""

import math

import numpy as np

from skhmm._inference.lattice import LEAST_WEIGHT
from skhmm._numba.compile import kernel

# The most that a finite score can count as being below the best of its row.
WIDEST_GAP = -math.log(LEAST_WEIGHT)


def to_weights(scores: np.ndarray) -> np.ndarray:
    """Exponentiate each row in place, on a scale of its own. Minus infinity becomes zero."""
    _lower(scores)
    return np.exp(scores, out=scores)  # NumPy's is vectorised, and numba's is not.


@kernel
def _lower(scores: np.ndarray) -> None:
    for row in range(len(scores)):
        top = -1e308
        for column in range(scores.shape[1]):
            top = max(top, scores[row, column])
        for column in range(scores.shape[1]):
            score = scores[row, column]
            scores[row, column] = max(score - top, -WIDEST_GAP) if score > -np.inf else score
