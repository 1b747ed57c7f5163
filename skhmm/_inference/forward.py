"""The left-to-right sweep, and the two answers that need no more: best paths and total weights."""

import math
from typing import Any

import numpy as np

from skhmm._inference.lattice import (
    FAN_IN,
    FIRST_NODE,
    FIRST_STEP,
    GROUPS,
    MAX_LAYER,
    Lattice,
    layer_size,
)
from skhmm._numba.blocks import (
    BLOCK,
    MARK_BASE,
    MAX_MARK,
    any_between,
    high_twice,
    larger,
    low_twice,
    marked,
    read,
    splat,
    unmarked,
    write,
)
from skhmm._numba.compile import inlined, kernel, signed, unsigned

# A layer is rescaled when its greatest value leaves this range.
_LOW, _HIGH = 1e-100, 1e20
# A path that falls ever further behind is lifted to this value, in case all the others end.
_FLOOR = 1e-180
# Enough values for a sweep that never looks back further than one layer, and for one that does.
_FEW_VALUES, ALL_VALUES = 4 * MAX_LAYER, 2**62
# The marks of the sixteen ways into a layer of four pairs: the nodes that they come from.
_EACH_TWICE = MARK_BASE + np.arange(BLOCK).repeat(2)


@kernel
def scratch_for(lattice: Lattice, most_values: int) -> tuple[np.ndarray, np.ndarray]:
    """Return room for the `values` and `sources` of any one sentence."""
    most = 0
    for sentence in range(len(lattice.bounds) - 1):
        size = 1
        for layer in range(lattice.bounds[sentence], lattice.bounds[sentence + 1]):
            size += layer_size(lattice.layers, unsigned(layer))
        most = max(most, size)
    return np.empty(min(most + BLOCK, most_values), np.float64), np.empty(most + BLOCK, np.uint16)


@inlined
def _noted(found: Any, sources: np.ndarray, here: int, add: bool) -> Any:
    """Move the marks of maxima into `sources`."""
    if add:
        return found
    write(sources, here, found)
    return unmarked(found)


@inlined
def _into_four_pairs(lattice: Lattice, layer: int, last: Any, add: bool) -> Any:
    """Enter a layer of a segmenter's shape. It is one block, and so is the `last` before it."""
    step = lattice.layers[layer, FIRST_STEP]
    weights = read(lattice.weights, lattice.layers[layer, FIRST_NODE], BLOCK)
    # Weighing the steps first shortens what must wait for the last layer.
    low = low_twice(last) * (read(lattice.edge_weights, step, BLOCK) * weights)
    high = high_twice(last) * (read(lattice.edge_weights, step + BLOCK, BLOCK) * weights)
    if add:
        return low + high
    low_marks, high_marks = read(_EACH_TWICE, 0, BLOCK), read(_EACH_TWICE, BLOCK, BLOCK)
    return larger(marked(low, low_marks), marked(high, high_marks))


@inlined
def _into_groups(
    lattice: Lattice,
    layer: int,
    values: np.ndarray,
    before: int,
    start: int,
    sources: np.ndarray,
    here: int,
    add: bool,
) -> tuple[Any, bool]:
    """Fill the `values` of any layer from `start`, up to eight nodes of one group at a time.

    Returns the greatest value in each lane, and whether any is below the floor.
    """
    fan_in, groups, fan_out, first_node, first_step = lattice.layers[layer]
    size, stop = groups * fan_out, before + fan_in * groups
    node, group, choice, tops, faint = signed(0), 0, 0, splat(0.0), False
    while node < size:
        count, found, marks = min(fan_out - choice, BLOCK), splat(0.0), splat(MARK_BASE + group)
        source, step = before + group, first_step + node
        while True:
            arriving = splat(values[unsigned(source)]) * read(lattice.edge_weights, step, count)
            found = found + arriving if add else larger(found, marked(arriving, marks))
            source, step, marks = source + groups, step + size, marks + splat(groups)
            if source >= stop:
                break
        found = _noted(found, sources, here + node, add)
        found = found * read(lattice.weights, first_node + node, count)
        write(values, start + node, found)
        tops, faint = larger(tops, found), faint | any_between(found, 0.0, _FLOOR)
        node, choice = node + count, choice + count
        group, choice = group + (choice == fan_out), choice * (choice < fan_out)
    return tops, faint


@inlined
def _rescale(values: np.ndarray) -> tuple[float, bool]:
    """Make the greatest value 1. Returns the log of what it was, and whether any was lifted."""
    top, lifted = 0.0, False
    for node in range(len(values)):
        top = max(top, values[node])
    for node in range(len(values)):
        value = values[node] / top if top else 0.0
        lifted |= (value > 0) & (value < _FLOOR)
        values[node] = max(value, _FLOOR) if value > 0 else 0.0
    return math.log(top), lifted


@inlined
def sweep(
    lattice: Lattice, sentence: int, values: np.ndarray, sources: np.ndarray, add: bool
) -> tuple[float, int, bool]:
    """Give each node the sum (`add`) or the maximum of the weights of the paths that reach it.

    `values` gets the layers one after another, each on a scale of its own, and starts again when
    it is full. With a maximum, `sources` gets the node that each node's best path comes from. With
    a sum, it says at the start of each layer whether the scale changes there. Returns the log of
    the end node's unscaled value, that node's place in `sources`, and whether a value was lifted.
    """
    layers, last = lattice.layers, splat(1.0)
    write(values, 0, last)
    before, free, here, log_scale, lifted = signed(0), signed(1), signed(1), 0.0, False
    for layer in range(lattice.bounds[sentence], lattice.bounds[sentence + 1]):
        row = unsigned(layer)
        size = layer_size(layers, row)
        start = free if free + size + BLOCK - 1 <= len(values) else 0
        if (layers[row, FAN_IN] == 2) & (layers[row, GROUPS] == 4) & (size == BLOCK):
            last = _noted(_into_four_pairs(lattice, row, last, add), sources, here, add)
            write(values, start, last)
            tops, faint = last, any_between(last, 0.0, _FLOOR)
        else:
            tops, faint = _into_groups(lattice, row, values, before, start, sources, here, add)
            last = read(values, start, BLOCK)
        rescaled = faint | any_between(tops, _HIGH, math.inf) | ~any_between(tops, _LOW, math.inf)
        if add:
            sources[unsigned(here)] = rescaled
        if rescaled:
            log_top, was_lifted = _rescale(values[start : start + size])
            log_scale, lifted = log_scale + log_top, lifted | was_lifted
            last = read(values, start, BLOCK)
        before, free, here = start, start + size, here + size
    return log_scale + math.log(values[before]), here - 1, lifted


@kernel
def best_paths(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """Viterbi: return the label at each position, and the log-weight of each sentence's path."""
    bounds, layers = lattice.bounds, lattice.layers
    n_sentences = len(bounds) - 1
    path = np.empty(bounds[-1] - n_sentences, np.int32)
    log_weights = np.empty(n_sentences, np.float64)
    values, sources = scratch_for(lattice, _FEW_VALUES)
    for sentence in range(n_sentences):
        log_weights[sentence], here, _ = sweep(lattice, sentence, values, sources, False)
        # With no path the marks are denormal, which a process may have set itself to flush.
        node, kept = signed(0), MAX_MARK * (log_weights[sentence] > -math.inf)
        for layer in range(bounds[sentence + 1] - 2, bounds[sentence] - 1, -1):
            node = signed(sources[unsigned(here + node)]) & kept
            here -= layer_size(layers, unsigned(layer))
            label = lattice.labels[unsigned(layers[unsigned(layer), FIRST_NODE] + node)]
            path[unsigned(layer - sentence)] = label
    return path, log_weights


@inlined
def any_dead_end(log_weights: np.ndarray) -> bool:
    found = False
    for log_weight in log_weights:
        found |= log_weight == -math.inf
    return found


@kernel
def log_totals(lattice: Lattice) -> np.ndarray:
    """The forward algorithm: return the log of the summed weight of each sentence's paths."""
    totals = np.empty(len(lattice.bounds) - 1, np.float64)
    values, sources = scratch_for(lattice, _FEW_VALUES)
    for sentence in range(len(totals)):
        totals[sentence] = sweep(lattice, sentence, values, sources, True)[0]
    return totals
