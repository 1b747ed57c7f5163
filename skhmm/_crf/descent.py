"""The gradient of a batch, and the moves that it and the penalty make the weights take.

Each weight has a rate of its own. As in AdaGrad it falls with the weight's past gradients, which
alone would let rare features learn the corpus by heart before the common ones have grown. So it
can also rise with the size of the weight: then what matters grows fast, and L1 prunes the rest.
"""

from typing import Any

import numpy as np

from skhmm._crf.corpus import UNKNOWN
from skhmm._crf.features import Features, window_of
from skhmm._crf.weights import add_multiple, prefetch_row, unpack_row
from skhmm._inference.lattice import FAN_OUT, FIRST_STEP
from skhmm._numba.compile import inlined, kernel, unsigned
from skhmm._numba.hints import no_unroll, prefetch
from skhmm._numba.vectors import N_LANES, load, maximum, splat, sqrt, store
from skhmm._structures.hashing import AHEAD

# The square of a smaller error could be subnormal, which is slow.
_LEAST_ERROR = 1e-9
# A weight's rate rises no further beyond this size.
_GROWN = 2.0


@kernel
def subtract_gold(
    bounds: np.ndarray,
    layers: np.ndarray,
    labels: np.ndarray,
    marginals: np.ndarray,
    expected_transitions: np.ndarray,
) -> np.ndarray:
    """Turn `expected_transitions` into their gradient. Returns that of the scores, flat and padded.

    The labels of each sentence of the chain are all known, or none is.
    """
    n_labels = marginals.shape[1]
    errors = np.zeros(marginals.size + N_LANES, np.float32)
    for sentence in range(len(bounds) - 1):
        previous, last = 0, bounds[sentence + 1] - 1
        for position in range(bounds[sentence] - sentence, last - sentence):
            for label in range(n_labels):
                error = marginals[position, label] - (label == labels[position])
                errors[unsigned(position * n_labels + label)] = error * (abs(error) > _LEAST_ERROR)
        for layer in range(bounds[sentence], last + 1):
            node = labels[layer - sentence] if layer < last else 0
            if node == UNKNOWN:
                break
            step = layers[layer, FIRST_STEP] + previous * layers[layer, FAN_OUT] + node
            expected_transitions[step] -= 1
            previous = node
    return errors


@kernel
def add_gradient(
    batch: Features,
    labels: np.ndarray,
    errors: np.ndarray,
    places: np.ndarray,
    gradient: np.ndarray,
    is_touched: np.ndarray,
    negligible: float,
) -> np.ndarray:
    """Add the errors in each feature's window to its cells. Returns the rows that got any."""
    lengths, offsets, rows, values = batch
    n_labels = (len(errors) - N_LANES) // len(labels)
    # Before each position, how many are worth an update.
    n_wrong = np.zeros(len(labels) + 1, np.int64)
    for position, label in enumerate(labels):
        is_wrong = label == UNKNOWN or -errors[position * n_labels + label] > negligible
        n_wrong[position + 1] = n_wrong[position] + is_wrong
    touched, n_touched, stop = np.empty(len(rows), np.int64), 0, 0
    for length in lengths:
        start, stop = stop, stop + length
        low, high = start * n_labels, stop * n_labels
        for position in range(start, stop):
            for feature in range(offsets[position], offsets[position + 1]):
                first, size = unpack_row(rows[unsigned(min(feature + AHEAD, len(rows) - 1))])
                prefetch(is_touched, first)
                prefetch_row(gradient, first, size)
                row, value = rows[unsigned(feature)], values[unsigned(feature)]
                (first, size), (before, width) = unpack_row(row), window_of(row)
                left, right = max(position - before, start), min(position - before + width, stop)
                if n_wrong[unsigned(left)] == n_wrong[unsigned(right)] or size == 0:
                    continue
                touched[unsigned(n_touched)] = row
                n_touched += not is_touched[unsigned(first)]
                is_touched[unsigned(first)] = True
                base = (position - before) * n_labels
                if size == width * n_labels:
                    first, base = first + left * n_labels - base, left * n_labels
                    add_multiple(gradient, first, errors, base, (right - left) * n_labels, value)
                else:
                    for cell in range(first, first + size):
                        no_unroll()
                        place = base + places[unsigned(cell)]
                        if low <= place < high:
                            gradient[unsigned(cell)] += value * errors[unsigned(place)]
    return touched[:n_touched]


@inlined
def _negated(vector: Any) -> Any:
    return vector * splat(np.float32(-1))


@inlined
def _own_rates(weights: Any, squares: Any, rate: float, growth: float) -> Any:
    """Return the rates of a vector of weights."""
    minus_sizes = maximum(_negated(maximum(weights, _negated(weights))), splat(np.float32(-_GROWN)))
    gains = splat(np.float32(-rate * growth)) * minus_sizes
    return (splat(np.float32(rate)) + gains) / sqrt(squares)


@inlined
def _move(
    weights: np.ndarray,
    squares: np.ndarray,
    gradient: np.ndarray,
    first: int,
    size: int,
    rate: float,
    growth: float,
) -> None:
    """Move `size` weights. Any that share a vector with them just take their move early."""
    for block in range(first // N_LANES, (first + size - 1) // N_LANES + 1):
        no_unroll()
        old, slopes = load(weights, block), load(gradient, block)
        sums = load(squares, block) + slopes * slopes
        store(weights, block, old + _negated(slopes) * _own_rates(old, sums, rate, growth))
        store(squares, block, sums)
        store(gradient, block, splat(np.float32(0)))


@kernel
def descend(
    rows: np.ndarray,
    step_errors: np.ndarray,
    weights: np.ndarray,
    squares: np.ndarray,
    gradient: np.ndarray,
    is_touched: np.ndarray,
    rate: float,
    growth: float,
) -> None:
    """Move the cells of `rows`, and the steps, against their gradient, and clear it."""
    n_cells = len(is_touched)
    for step, error in enumerate(step_errors):
        gradient[unsigned(n_cells + step)] = error * (abs(error) > _LEAST_ERROR)
    _move(weights, squares, gradient, n_cells, len(step_errors), rate, growth)
    for index, row in enumerate(rows):
        first, size = unpack_row(rows[unsigned(min(index + AHEAD, len(rows) - 1))])
        prefetch_row(squares, first, size)
        first, size = unpack_row(row)
        is_touched[unsigned(first)] = False
        _move(weights, squares, gradient, first, size, rate, growth)


@kernel
def shrink(
    weights: np.ndarray, squares: np.ndarray, rate: float, growth: float, l1: float, l2: float
) -> None:
    """Take the proximal step of the penalty ``l1 * abs(weight) + l2 / 2 * weight ** 2``."""
    zeros, ones = splat(np.float32(0)), splat(np.float32(1))
    for block in range(len(weights) // N_LANES):
        old = load(weights, block)
        rates = _own_rates(old, load(squares, block), rate, growth)
        pulls = rates * splat(np.float32(-l1))
        new = maximum(old + pulls, zeros) + _negated(maximum(_negated(old) + pulls, zeros))
        store(weights, block, new / (ones + rates * splat(np.float32(l2))))
