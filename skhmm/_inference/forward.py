"""The left-to-right sweep, and the two answers that need no more: best paths and total weights."""

import math

import numpy as np

from skhmm._compile import inlined, kernel, unsigned
from skhmm._inference.lattice import (
    FAN_IN,
    FAN_OUT,
    FIRST_NODE,
    FIRST_STEP,
    GROUPS,
    Lattice,
    layer_size,
)

# A layer is rescaled when its greatest value leaves this range.
_LOW, _HIGH = 1e-20, 1e20
# A path that falls ever further behind stays alive at this value, in case all the others end.
_FLOOR = 1e-180


@kernel
def scratch_for(lattice: Lattice) -> np.ndarray:
    """Return room for a value at the start and at each node of any one sentence."""
    most = 0
    for sentence in range(len(lattice.bounds) - 1):
        size = 1
        for layer in range(lattice.bounds[sentence], lattice.bounds[sentence + 1]):
            size += layer_size(lattice.layers, layer)
        most = max(most, size)
    return np.empty(most, np.float64)


@inlined
def _advance(
    weights: np.ndarray,
    steps: np.ndarray,
    values: np.ndarray,
    here: int,
    node: int,
    step: int,
    fan_in: int,
    groups: int,
    fan_out: int,
    add: bool,
) -> float:
    """Fill the layer whose values begin at `here`, and return the greatest of them."""
    before = here - groups * fan_in
    top = 0.0
    for choice in range(fan_out):
        for group in range(groups):
            n = choice * groups + group
            source, first = before + group * fan_in, step + n * fan_in
            value, bits = 0.0, np.int64(0)
            if add:
                for a in range(fan_in):
                    value += values[unsigned(source + a)] * steps[unsigned(first + a)]
            else:
                # Weights order as their bits do, and only a maximum of integers is vectorised.
                for a in range(fan_in):
                    arriving = values[unsigned(source + a)] * steps[unsigned(first + a)]
                    bits = max(bits, np.float64(arriving).view(np.int64))
                value = np.int64(bits).view(np.float64)
            value *= weights[unsigned(node + n)]
            value = max(value, _FLOOR if value > 0 else 0.0)
            values[unsigned(here + n)] = value
            top = max(top, value)
    return top


@inlined
def sweep(lattice: Lattice, sentence: int, values: np.ndarray, add: bool) -> tuple[float, int]:
    """Give each node the sum (`add`) or the maximum of the weights of the paths that reach it.

    `values` gets the layers one after another, each on a scale of its own. Returns the logarithm
    of the end node's unscaled value, and that node's place in `values`.
    """
    layers, weights, steps = lattice.layers, lattice.weights, lattice.steps
    values[0] = 1.0
    here, log_scale = 1, 0.0
    for layer in range(lattice.bounds[sentence], lattice.bounds[sentence + 1]):
        row = unsigned(layer)
        fan_in, groups, fan_out = layers[row, FAN_IN], layers[row, GROUPS], layers[row, FAN_OUT]
        node, step = layers[row, FIRST_NODE], layers[row, FIRST_STEP]
        if (fan_in == 2) & (groups == 4) & (fan_out == 2):
            # The shape of a segmenter's layers. As constants, they let the loops unroll.
            top = _advance(weights, steps, values, here, node, step, 2, 4, 2, add)
        else:
            top = _advance(weights, steps, values, here, node, step, fan_in, groups, fan_out, add)
        size = groups * fan_out
        if top > _HIGH or 0 < top < _LOW:
            log_scale += math.log(top)
            for n in range(here, here + size):
                values[unsigned(n)] /= top
        here += size
    return log_scale + math.log(values[here - 1]), here - 1


@inlined
def entries(layers: np.ndarray, layer: int, here: int, node: int) -> tuple[int, int, int]:
    """Return how a node is entered, its layer's values beginning at `here`.

    That is: where the values of the layer before begin, the first of its nodes that leads to this
    one, and the first of those steps.
    """
    fan_in, groups = layers[layer, FAN_IN], layers[layer, GROUPS]
    group = np.int64(np.uint32(node) % np.uint32(groups))
    return here - groups * fan_in, group * fan_in, layers[layer, FIRST_STEP] + node * fan_in


@inlined
def best_entry(
    values: np.ndarray, source: int, steps: np.ndarray, step: int, fan_in: int
) -> tuple[int, float]:
    """Return which of the steps into a node is the best, and the value that arrives by it."""
    best, top = 0, 0.0
    for a in range(fan_in):
        arriving = values[unsigned(source + a)] * steps[unsigned(step + a)]
        if arriving > top:
            best, top = a, arriving
    return best, top


@kernel
def best_paths(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """Viterbi: return the label at each position, and the log-weight of each sentence's path."""
    bounds, layers = lattice.bounds, lattice.layers
    n_sentences = len(bounds) - 1
    path = np.empty(bounds[-1] - n_sentences, np.int32)
    log_weights = np.empty(n_sentences, np.float64)
    values = scratch_for(lattice)
    for sentence in range(n_sentences):
        log_weights[sentence], here = sweep(lattice, sentence, values, False)
        node = 0
        for layer in range(bounds[sentence + 1] - 1, bounds[sentence], -1):
            here, node, step = entries(layers, layer, here, node)
            node += best_entry(values, here + node, lattice.steps, step, layers[layer, FAN_IN])[0]
            path[layer - 1 - sentence] = lattice.labels[layers[layer - 1, FIRST_NODE] + node]
    return path, log_weights


@kernel
def log_totals(lattice: Lattice) -> np.ndarray:
    """The forward algorithm: return the log of the summed weight of each sentence's paths."""
    totals = np.empty(len(lattice.bounds) - 1, np.float64)
    values = scratch_for(lattice)
    for sentence in range(len(totals)):
        totals[sentence] = sweep(lattice, sentence, values, True)[0]
    return totals
