"""The left-to-right sweep, and the two answers that need no more: best paths and total weights."""

import math
from typing import Any

import numpy as np

from skhmm._inference.faint import (
    LEAST_VALUE,
    all_ways,
    log_product,
    plain_ways,
    rescale,
    weak_below,
)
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
# What a sum notes of each layer, for the backward pass.
PLAIN, RESCALED, FAINT = range(3)
# Enough values for a sweep that never looks back further than one layer, and for one that does.
_FEW_VALUES, ALL_VALUES = 4 * MAX_LAYER, 2**62
# In a segmenter's layer each of eight nodes has two ways in. These are the nodes they come from.
_EACH_TWICE = MARK_BASE + np.arange(BLOCK).repeat(2)


@kernel
def scratch_for(lattice: Lattice, most_values: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return room for the `values` and `sources` of any one sentence, and a node's `odds`."""
    most = 0
    for sentence in range(len(lattice.bounds) - 1):
        size = 1
        for layer in range(lattice.bounds[sentence], lattice.bounds[sentence + 1]):
            size += layer_size(lattice.layers, unsigned(layer))
        most = max(most, size)
    values = np.empty(min(most + BLOCK, most_values), np.float64)
    return values, np.empty(most + BLOCK, np.uint16), np.empty(min(most, MAX_LAYER), np.float64)


@inlined
def _noted(found: Any, sources: np.ndarray, here: int, add: bool) -> Any:
    """Each maximum carries the number of its source in its last bits. Move it to `sources`."""
    if add:
        return found
    write(sources, here, found)
    return unmarked(found)


@inlined
def _into_four_pairs(lattice: Lattice, layer: int, last: Any, add: bool) -> Any:
    """Return the values of a segmenter's layer of eight nodes, given the `last` layer's eight."""
    step = lattice.layers[layer, FIRST_STEP]
    weights = read(lattice.weights, lattice.layers[layer, FIRST_NODE], BLOCK)
    # Steps times weights does not depend on `last`, so the processor can work it out early.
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

    Returns the greatest value in each lane, and whether any value is faint.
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
        tops = larger(tops, found)
        faint |= any_between(found, 0.0, LEAST_VALUE) | any_between(found, -math.inf, 0.0)
        node, choice = node + count, choice + count
        group, choice = group + (choice == fan_out), choice * (choice < fan_out)
    return tops, faint


@inlined
def _into_faint(
    lattice: Lattice,
    layer: int,
    before: np.ndarray,
    values: np.ndarray,
    sources: np.ndarray,
    odds: np.ndarray,
    add: bool,
) -> None:
    """Fill the `values` of a layer node by node, with logarithms where they are needed."""
    weak = weak_below(before)
    for node in range(len(values)):
        weight = lattice.weights[lattice.layers[layer, FIRST_NODE] + node]
        found, sources[node] = plain_ways(lattice, layer, node, before, add)
        if found <= weak and weight != 0:
            found, sources[node] = all_ways(lattice, layer, node, before, odds, add)
            found = found if found > -math.inf else 0.0
        is_plain = found == 0 or weight == 0 or (found > 0 and weight > 0)
        values[node] = found * weight if is_plain else log_product(found, weight)


@inlined
def sweep(
    lattice: Lattice,
    sentence: int,
    values: np.ndarray,
    sources: np.ndarray,
    odds: np.ndarray,
    add: bool,
) -> tuple[float, int]:
    """Give each node the sum (`add`) or the maximum of the weights of the paths that reach it.

    `values` gets the layers one after another, each on a scale of its own, and starts again when
    it is full. Like a faint weight, a faint value is stored as its logarithm. With a maximum,
    `sources` gets the node that each node's best path comes from. With a sum, it gets `PLAIN`,
    `RESCALED` or `FAINT` at the start of each layer.

    Returns the log of the end node's unscaled value, and that node's place in `sources`.
    """
    layers, last = lattice.layers, splat(1.0)
    write(values, 0, last)
    before, free, here, log_scale, faint = signed(0), signed(1), signed(1), 0.0, False
    for layer in range(lattice.bounds[sentence], lattice.bounds[sentence + 1]):
        row, tops = unsigned(layer), last
        size = layer_size(layers, row)
        start = free if free + size + BLOCK - 1 <= len(values) else 0
        if faint | (layers[row, FIRST_STEP] + layers[row, FAN_IN] * size > lattice.first_faint):
            faint = True
        elif (layers[row, FAN_IN] == 2) & (layers[row, GROUPS] == 4) & (size == BLOCK):
            last = _noted(_into_four_pairs(lattice, row, last, add), sources, here, add)
            write(values, start, last)
            tops, faint = last, any_between(last, 0.0, LEAST_VALUE)
        else:
            tops, faint = _into_groups(lattice, row, values, before, start, sources, here, add)
            last = read(values, start, BLOCK)
        kind = PLAIN
        if faint | any_between(tops, _HIGH, math.inf) | ~any_between(tops, _LOW, math.inf):
            new, redone = values[start : start + size], faint
            if redone:
                _into_faint(lattice, row, values[before:free], new, sources[here:], odds, add)
            log_top, faint = rescale(new)
            log_scale, kind = log_scale + log_top, FAINT if redone | faint else RESCALED
            last = read(values, start, BLOCK)
        if add:
            sources[unsigned(here)] = kind
        before, free, here = start, start + size, here + size
    return log_scale + math.log(values[before]), here - 1


@kernel
def best_paths(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """Viterbi: return the label at each position, and the log-weight of each sentence's path."""
    bounds, layers = lattice.bounds, lattice.layers
    n_sentences = len(bounds) - 1
    path = np.empty(bounds[-1] - n_sentences, np.int32)
    log_weights = np.empty(n_sentences, np.float64)
    values, sources, odds = scratch_for(lattice, _FEW_VALUES)
    for sentence in range(n_sentences):
        log_weights[sentence], here = sweep(lattice, sentence, values, sources, odds, False)
        # A sentence with no path may have any `sources`, so it stays on node 0.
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
    values, sources, odds = scratch_for(lattice, _FEW_VALUES)
    for sentence in range(len(totals)):
        totals[sentence] = sweep(lattice, sentence, values, sources, odds, True)[0]
    return totals
