"""From scores, which add along a path, to a lattice's weights, which multiply."""

import math

import numpy as np

from skhmm._compile import inlined, kernel
from skhmm._inference.lattice import LEAST_WEIGHT

# The most that a finite score can count as being below the best of its row.
WIDEST_GAP = -math.log(LEAST_WEIGHT)


@inlined
def exponentiate(scores: np.ndarray) -> float:
    """Turn scores into weights of at most 1, and return the score that weighs 1."""
    top = -1e308
    for index in range(len(scores)):
        top = max(top, scores[index])
    for index in range(len(scores)):
        score = scores[index]
        scores[index] = math.exp(max(score - top, -WIDEST_GAP)) if score > -np.inf else 0.0
    return top


@kernel
def to_weights(scores: np.ndarray) -> np.ndarray:
    """Exponentiate each row in place, on a scale of its own. Minus infinity becomes zero."""
    for row in range(len(scores)):
        exponentiate(scores[row])
    return scores
