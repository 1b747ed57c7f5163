"""The left-to-right sweep, and the two answers that need no more: best paths and total weights."""

import math

import numpy as np

from skhmm._compile import inlined, kernel, signed, unsigned
from skhmm._inference.lattice import (
    FAN_IN,
    FAN_OUT,
    FIRST_NODE,
    FIRST_STEP,
    GROUPS,
    MAX_FAN_IN,
    Lattice,
    layer_size,
)
from skhmm._lanes import greater

# A layer is rescaled when its greatest value leaves this range.
_LOW, _HIGH = 1e-20, 1e20
# A path that falls ever further behind is lifted to this value, in case all the others end.
_FLOOR = 1e-180
# While the best step into a node is sought, its number rides in these last bits of its value.
_ENTRY_MASK = MAX_FAN_IN - 1


@kernel
def scratch_for(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """Return room for the `values` and `sources` of any one sentence."""
    most = 0
    for sentence in range(len(lattice.bounds) - 1):
        size = 1
        for layer in range(lattice.bounds[sentence], lattice.bounds[sentence + 1]):
            size += layer_size(lattice.layers, unsigned(layer))
        most = max(most, size)
    return np.empty(most, np.float64), np.empty(most, np.int32)


@inlined
def _advance(
    lattice: Lattice,
    values: np.ndarray,
    sources: np.ndarray,
    here: int,
    layer: int,
    fan_in: int,
    groups: int,
    fan_out: int,
    add: bool,
) -> tuple[float, bool]:
    """Fill the layer at `here`. Returns its greatest value, and whether any is below the floor."""
    node, step = lattice.layers[layer, FIRST_NODE], lattice.layers[layer, FIRST_STEP]
    before, steps = here - groups * fan_in, lattice.steps
    top, faint = 0.0, False
    for choice in range(fan_out):
        for group in range(groups):
            n = choice * groups + group
            source, first = before + group * fan_in, step + n * fan_in
            value = 0.0
            if add:
                for a in range(fan_in):
                    value += values[unsigned(source + a)] * steps[unsigned(first + a)]
            else:
                for a in range(fan_in):
                    arriving = values[unsigned(source + a)] * steps[unsigned(first + a)]
                    bits = (np.float64(arriving).view(np.int64) | _ENTRY_MASK) ^ a
                    value = greater(value, np.int64(bits).view(np.float64))
                bits = np.float64(value).view(np.int64)
                sources[unsigned(here + n)] = source + (~bits & _ENTRY_MASK)
                value = np.int64(bits & ~_ENTRY_MASK).view(np.float64)
            values[unsigned(here + n)] = value = value * lattice.weights[unsigned(node + n)]
            top, faint = greater(top, value), faint | (value > 0) & (value < _FLOOR)
    return top, faint


@inlined
def sweep(
    lattice: Lattice, sentence: int, values: np.ndarray, sources: np.ndarray, add: bool
) -> tuple[float, int, bool]:
    """Give each node the sum (`add`) or the maximum of the weights of the paths that reach it.

    `values` gets the layers one after another, each on a scale of its own. With a maximum,
    `sources` gets the place in `values` that each node's best path comes from. With a sum, it
    says at the start of each layer whether the scale changes there. Returns the log of the end
    node's unscaled value, that node's place, and whether a value had to be lifted.
    """
    layers = lattice.layers
    values[0] = 1.0
    here, log_scale, lifted = signed(1), 0.0, False
    for layer in range(lattice.bounds[sentence], lattice.bounds[sentence + 1]):
        row = unsigned(layer)
        fan_in, groups = signed(layers[row, FAN_IN]), signed(layers[row, GROUPS])
        fan_out, two, four = signed(layers[row, FAN_OUT]), signed(2), signed(4)
        if (fan_in == 2) & (groups == 4) & (fan_out == 2):
            # The shape of a segmenter's layers. As constants, they let the loops unroll.
            top, faint = _advance(lattice, values, sources, here, row, two, four, two, add)
        else:
            top, faint = _advance(lattice, values, sources, here, row, fan_in, groups, fan_out, add)
        size = groups * fan_out
        rescaled = faint or top > _HIGH or 0 < top < _LOW
        if add:
            sources[unsigned(here)] = rescaled
        if rescaled:
            log_scale += math.log(top)
            for n in range(here, here + size):
                value = values[unsigned(n)] / top
                lifted |= 0 < value < _FLOOR
                values[unsigned(n)] = max(value, _FLOOR) if value > 0 else 0.0
        here += size
    return log_scale + math.log(values[here - 1]), here - 1, lifted


@kernel
def best_paths(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """Viterbi: return the label at each position, and the log-weight of each sentence's path."""
    bounds, layers = lattice.bounds, lattice.layers
    n_sentences = len(bounds) - 1
    path = np.empty(bounds[-1] - n_sentences, np.int32)
    log_weights = np.empty(n_sentences, np.float64)
    values, sources = scratch_for(lattice)
    for sentence in range(n_sentences):
        log_weights[sentence], here, _ = sweep(lattice, sentence, values, sources, False)
        place = here
        for layer in range(bounds[sentence + 1] - 2, bounds[sentence] - 1, -1):
            place, here = sources[unsigned(place)], here - layer_size(layers, unsigned(layer))
            node = layers[unsigned(layer), FIRST_NODE] + place - here
            path[unsigned(layer - sentence)] = lattice.labels[unsigned(node)]
    return path, log_weights


@kernel
def log_totals(lattice: Lattice) -> np.ndarray:
    """The forward algorithm: return the log of the summed weight of each sentence's paths."""
    totals = np.empty(len(lattice.bounds) - 1, np.float64)
    values, sources = scratch_for(lattice)
    for sentence in range(len(totals)):
        totals[sentence] = sweep(lattice, sentence, values, sources, True)[0]
    return totals
