"""The left-to-right sweep, and the two answers that need no more: best paths and total weights."""

import math
from typing import Any, NamedTuple

import numpy as np

from skhmm._inference.faint import LEAST_VALUE, WEAK, log_ways, plain, rescale, times
from skhmm._inference.lattice import (
    FAN_IN,
    FIRST_NODE,
    FIRST_STEP,
    GROUPS,
    MAX_LAYER,
    NO_FAINT_STEP,
    Lattice,
    layer_size,
)
from skhmm._numba.compile import inlined, kernel, signed, unsigned
from skhmm._numba.marks import MARK_BASE, MAX_MARK, marked, store_marks, unmarked
from skhmm._numba.vectors import (
    BLOCK,
    any_between,
    any_nonzero_below,
    load_at,
    maximum,
    picker,
    splat,
    store_at,
)

# A layer is rescaled when its greatest value leaves this range.
_LOW, _HIGH = 1e-100, 1e20
# What a sum notes of each layer, for the backward pass.
PLAIN, RESCALED, FAINT = range(3)
# Enough values for a sweep that never looks back further than one layer, and for one that does.
_FEW_VALUES, ALL_VALUES = 4 * MAX_LAYER, 2**62
# In a segmenter's layer each of eight nodes has two ways in. These are the nodes they come from.
_low_twice, _high_twice = picker([0, 0, 1, 1, 2, 2, 3, 3]), picker([4, 4, 5, 5, 6, 6, 7, 7])
_EACH_TWICE = MARK_BASE + np.arange(BLOCK).repeat(2)


class Scratch(NamedTuple):
    """The arrays that a sweep works in. The last three serve the layers that are faint."""

    # The layers one after another, each on a scale of its own. It starts again when it is full.
    values: np.ndarray
    # With maxima, the node that each node's best path comes from. With sums, `PLAIN`, `RESCALED`
    # or `FAINT` at the start of each layer.
    sources: np.ndarray
    odds: np.ndarray  # Of the ways into one node.
    plain_before: np.ndarray  # The values of the layer before, as ordinary floats.
    plain_steps: np.ndarray  # The lattice's steps, as ordinary floats.


@kernel
def scratch_for(lattice: Lattice, most_values: int) -> Scratch:
    """Return room for any one sentence."""
    most = 0
    for sentence in range(len(lattice.bounds) - 1):
        size = 1
        for layer in range(lattice.bounds[sentence], lattice.bounds[sentence + 1]):
            size += layer_size(lattice.layers, unsigned(layer))
        most = max(most, size)
    steps, widest = lattice.edge_weights, min(most, MAX_LAYER) + BLOCK
    if lattice.first_faint != NO_FAINT_STEP:
        steps = np.empty(len(steps), steps.dtype)
        for step in range(len(steps)):
            steps[step] = plain(lattice.edge_weights[step])
    values, sources = np.empty(min(most + BLOCK, most_values)), np.empty(most + BLOCK, np.uint16)
    return Scratch(values, sources, np.empty(widest), np.empty(widest), steps)


@inlined
def _noted(found: Any, sources: np.ndarray, here: int, add: bool) -> Any:
    """Each maximum carries the number of its source in its last bits. Move it to `sources`."""
    if add:
        return found
    store_marks(sources, here, found)
    return unmarked(found)


@inlined
def _into_four_pairs(lattice: Lattice, layer: int, last: Any, add: bool) -> Any:
    """Return the values of a segmenter's layer of eight nodes, given the `last` layer's eight."""
    step = lattice.layers[layer, FIRST_STEP]
    weights = load_at(lattice.weights, lattice.layers[layer, FIRST_NODE], BLOCK)
    # Steps times weights does not depend on `last`, so the processor can work it out early.
    low = _low_twice(last) * (load_at(lattice.edge_weights, step, BLOCK) * weights)
    high = _high_twice(last) * (load_at(lattice.edge_weights, step + BLOCK, BLOCK) * weights)
    if add:
        return low + high
    low_marks, high_marks = load_at(_EACH_TWICE, 0, BLOCK), load_at(_EACH_TWICE, BLOCK, BLOCK)
    return maximum(marked(low, low_marks), marked(high, high_marks))


@inlined
def _into_groups(
    lattice: Lattice,
    layer: int,
    scratch: Scratch,
    old: np.ndarray,
    before: int,
    values: np.ndarray,
    start: int,
    here: int,
    add: bool,
    weighed: bool,
) -> tuple[Any, bool]:
    """Fill the `values` of any layer from `start`, up to eight nodes of one group at a time.

    The layer before is in `old` from `before`. Unless `weighed`, nodes' weights are left out.
    Returns the greatest value in each lane, and whether any value is faint.
    """
    fan_in, groups, fan_out, first_node, first_step = lattice.layers[layer]
    size, stop = groups * fan_out, before + fan_in * groups
    node, group, choice, tops, faint = signed(0), 0, 0, splat(0.0), False
    while node < size:
        count, found, marks = min(fan_out - choice, BLOCK), splat(0.0), splat(MARK_BASE + group)
        source, step = before + group, first_step + node
        # Reading these first lets the loop reuse their mask of `count` lanes.
        weights = load_at(lattice.weights, first_node + node, count) if weighed else splat(1.0)
        while True:
            arriving = splat(old[unsigned(source)]) * load_at(scratch.plain_steps, step, count)
            found = found + arriving if add else maximum(found, marked(arriving, marks))
            source, step, marks = source + groups, step + size, marks + splat(groups)
            if source >= stop:
                break
        found = _noted(found, scratch.sources, here + node, add) * weights
        store_at(values, start + node, found)
        tops, faint = maximum(tops, found), faint | any_nonzero_below(found, LEAST_VALUE)
        node, choice = node + count, choice + count
        group, choice = group + (choice == fan_out), choice * (choice < fan_out)
    return tops, faint


@inlined
def plain_ways(
    lattice: Lattice,
    layer: int,
    scratch: Scratch,
    before: np.ndarray,
    found: np.ndarray,
    here: int,
    add: bool,
) -> None:
    """Fill `found` with the sum or the maximum of the ways into each node, in ordinary floats."""
    old, zero = scratch.plain_before, signed(0)
    for source in range(len(before)):
        old[source] = plain(before[source])
    _into_groups(lattice, layer, scratch, old, zero, found, zero, here, add, False)


@inlined
def _into_faint(
    lattice: Lattice,
    layer: int,
    scratch: Scratch,
    before: np.ndarray,
    values: np.ndarray,
    here: int,
    add: bool,
) -> None:
    """Fill the `values` of a layer, with logarithms where they are needed."""
    plain_ways(lattice, layer, scratch, before, values, here, add)
    for node in range(layer_size(lattice.layers, layer)):
        found, weight = values[node], lattice.weights[lattice.layers[layer, FIRST_NODE] + node]
        if found < WEAK and weight != 0:
            found, source = log_ways(lattice, layer, node, before, scratch.odds, add)
            found, scratch.sources[here + node] = found if found > -math.inf else 0.0, source
        values[node] = times(found, weight)


@inlined
def sweep(lattice: Lattice, sentence: int, scratch: Scratch, add: bool) -> tuple[float, int]:
    """Give each node the sum (`add`) or the maximum of the weights of the paths that reach it.

    Like a faint weight, a faint value is stored as its logarithm. Returns the log of the end
    node's unscaled value, and that node's place in `scratch.sources`.
    """
    values, sources = scratch.values, scratch.sources
    layers, last = lattice.layers, splat(1.0)
    store_at(values, 0, last)
    before, free, here, log_scale, faint = signed(0), signed(1), signed(1), 0.0, False
    for layer in range(lattice.bounds[sentence], lattice.bounds[sentence + 1]):
        row, tops = unsigned(layer), last
        size = layer_size(layers, row)
        start = free if free + size + BLOCK - 1 <= len(values) else 0
        if faint | (layers[row, FIRST_STEP] + layers[row, FAN_IN] * size > lattice.first_faint):
            faint = True
        elif (layers[row, FAN_IN] == 2) & (layers[row, GROUPS] == 4) & (size == BLOCK):
            last = _noted(_into_four_pairs(lattice, row, last, add), sources, here, add)
            store_at(values, start, last)
            tops, faint = last, any_nonzero_below(last, LEAST_VALUE)
        else:
            tops, faint = _into_groups(
                lattice, row, scratch, values, before, values, start, here, add, True
            )
            last = load_at(values, start, BLOCK)
        kind = PLAIN
        if faint | any_between(tops, _HIGH, math.inf) | ~any_between(tops, _LOW, math.inf):
            redone = faint
            if redone:
                _into_faint(lattice, row, scratch, values[before:free], values[start:], here, add)
            log_top, faint = rescale(values[start : start + size])
            log_scale, kind = log_scale + log_top, FAINT if redone | faint else RESCALED
            last = load_at(values, start, BLOCK)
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
    scratch = scratch_for(lattice, _FEW_VALUES)
    for sentence in range(n_sentences):
        log_weights[sentence], here = sweep(lattice, sentence, scratch, False)
        # A sentence with no path may have any `sources`, so it stays on node 0.
        node, kept = signed(0), MAX_MARK * (log_weights[sentence] > -math.inf)
        for layer in range(bounds[sentence + 1] - 2, bounds[sentence] - 1, -1):
            node = signed(scratch.sources[unsigned(here + node)]) & kept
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
    scratch = scratch_for(lattice, _FEW_VALUES)
    for sentence in range(len(totals)):
        totals[sentence] = sweep(lattice, sentence, scratch, True)[0]
    return totals
