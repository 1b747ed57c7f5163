"""The lattice: the one structure that every model builds and every algorithm reads."""

from typing import NamedTuple

import numpy as np

from skhmm._numba.compile import inlined, kernel, unsigned
from skhmm._numba.marks import MAX_MARK

# The columns of `Lattice.layers`.
FAN_IN, GROUPS, FAN_OUT, FIRST_NODE, FIRST_STEP = range(5)

# A positive weight below this is faint: a product of such weights could underflow.
LEAST_WEIGHT = 1e-60

# Viterbi keeps a node's number in the last bits of a float, which limits the nodes in a layer.
MAX_LAYER = MAX_MARK + 1

NO_FAINT_STEP = 2**62
_OWN_ROWS = np.empty(0, np.int64)


class Lattice(NamedTuple):
    """The weighted paths through a batch of sentences.

    A sentence has a layer of nodes for each position and a last layer with one node for its end.
    A path takes one node from each layer, and its weight is the product of the weights of its
    nodes and steps. Zero forbids a node or a step.

    A layer has ``groups * fan_out`` nodes, and the layer before it ``fan_in * groups``. Node `n`
    is entered, for each `a` below `fan_in`, from node ``a * groups + n // fan_out`` by the step
    ``first_step + a * groups * fan_out + n``. A first-order chain has one group. In a second-order
    chain a node is a pair of labels, and the group is the older of the two. A layer has at most
    `MAX_LAYER` nodes.

    Layers may share nodes and steps: a first-order chain stores its transitions once.

    A first-order chain may have faint weights. Each is stored as its logarithm, and is told from
    the plain ones by being negative. Other lattices keep their weights above `LEAST_WEIGHT`.
    """

    bounds: np.ndarray  # int64 (sentences + 1,): the first layer of each sentence
    layers: np.ndarray  # int32 (layers, 5)
    labels: np.ndarray  # int32 (nodes,)
    weights: np.ndarray  # float64 (nodes,)
    edge_weights: np.ndarray  # float32 or float64 (steps,)
    first_faint: int = NO_FAINT_STEP  # All steps before this one are plain.


@inlined
def set_layer(
    layers: np.ndarray, layer: int, fan_in: int, groups: int, fan_out: int, node: int, step: int
) -> None:
    layers[layer, FAN_IN] = fan_in
    layers[layer, GROUPS] = groups
    layers[layer, FAN_OUT] = fan_out
    layers[layer, FIRST_NODE] = node
    layers[layer, FIRST_STEP] = step


@inlined
def layer_size(layers: np.ndarray, layer: int) -> int:
    return layers[layer, GROUPS] * layers[layer, FAN_OUT]


@inlined
def first_way(layers: np.ndarray, layer: int, node: int) -> tuple[int, int]:
    """Return the node that the first way into `node` comes from, and its step."""
    return node // layers[layer, FAN_OUT], layers[layer, FIRST_STEP] + node


@kernel
def layer_bounds(lengths: np.ndarray) -> np.ndarray:
    bounds = np.empty(len(lengths) + 1, np.int64)
    bounds[0] = 0
    for sentence in range(len(lengths)):
        bounds[sentence + 1] = bounds[sentence] + lengths[sentence] + 1
    return bounds


def chain_steps(transitions: np.ndarray) -> np.ndarray:
    """Lay out a (K + 1, K + 1) table, [previous, next] with the boundary last, for `chain`."""
    return np.concatenate(
        [
            transitions[:-1, :-1].ravel(),
            transitions[-1, :-1],
            transitions[:-1, -1],
            transitions[-1:, -1],
        ]
    )


def chain_table(steps: np.ndarray, n_labels: int) -> np.ndarray:
    """Undo `chain_steps`."""
    table = np.empty((n_labels + 1) ** 2)
    table[chain_steps(np.arange(len(table)).reshape(n_labels + 1, -1))] = steps
    return table.reshape(n_labels + 1, -1)


def chain(
    lengths: np.ndarray, weights: np.ndarray, steps: np.ndarray, rows: np.ndarray = _OWN_ROWS
) -> Lattice:
    """Return the first-order lattice in which every label is a candidate at every position.

    `weights` is (positions + 1, labels). Its spare last row is overwritten to hold the end node.
    To share nodes, `rows` gives each position's row of `weights`; -1 is the one before the spare.
    """
    return Lattice(*chain_fields(lengths, weights, steps, rows))


@kernel
def chain_fields(
    lengths: np.ndarray, weights: np.ndarray, steps: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, int]:
    n_rows, width = weights.shape[0] - 1, weights.shape[1]
    bounds = layer_bounds(lengths)
    layers = np.empty((bounds[-1], 5), np.int32)
    labels = np.empty(weights.size, np.int32)
    for row in range(n_rows + 1):
        for label in range(width):
            labels[unsigned(row * width + label)] = label
    weights[n_rows, 0] = 1.0
    start, end, empty = width * width, width * (width + 1), width * (width + 2)
    for sentence in range(len(lengths)):
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        fan_in, step = 1, start
        for layer in range(first, last):
            row = rows[unsigned(layer - sentence)] if len(rows) else layer - sentence
            set_layer(layers, layer, fan_in, 1, width, (row + (row < 0) * n_rows) * width, step)
            fan_in, step = width, 0
        set_layer(layers, last, fan_in, 1, 1, n_rows * width, end if last > first else empty)
    first_faint = NO_FAINT_STEP
    for step in range(len(steps)):
        first_faint = min(first_faint, step if steps[step] < 0 else NO_FAINT_STEP)
    return bounds, layers, labels, weights.reshape(weights.size), steps, first_faint
