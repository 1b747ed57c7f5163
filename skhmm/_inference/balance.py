"""Keeping within floating point's range the paths that fall behind without bound.

Where zeros keep paths apart, as in a left-to-right model, one may trail by more than a number can
say and still win in the end. Dividing each node's incoming steps by the node's own value, and
multiplying its outgoing steps by it, changes no path's weight and makes every value about 1.
"""

import math

import numpy as np

from skhmm._inference.forward import ALL_VALUES, scratch_for, sweep
from skhmm._inference.lattice import (
    FAN_IN,
    FAN_OUT,
    FIRST_NODE,
    FIRST_STEP,
    GROUPS,
    Lattice,
    first_way,
    layer_size,
)
from skhmm._numba.compile import kernel

_MAX_STEPS = 200_000_000


def in_range(lattice: Lattice, add: bool) -> Lattice:
    """Return a lattice with the same paths whose sums (`add`) or maxima need no lifting."""
    if not _lifts(lattice, add):
        return lattice
    layers = lattice.layers.copy()
    n_nodes = layers[:, GROUPS].astype(np.int64) * layers[:, FAN_OUT]
    n_steps = n_nodes * layers[:, FAN_IN]
    if n_steps.sum() > _MAX_STEPS:
        raise ValueError(
            f"With probabilities of zero, this sentence needs {n_steps.sum():,} steps of its own, "
            f"and the limit is {_MAX_STEPS:,}. Pass it as several shorter sentences."
        )
    layers[:, FIRST_NODE] = np.cumsum(n_nodes) - n_nodes
    layers[:, FIRST_STEP] = np.cumsum(n_steps) - n_steps
    shifts = (lattice.layers[:, FIRST_NODE] - layers[:, FIRST_NODE]).repeat(n_nodes)
    nodes = np.arange(len(shifts)) + shifts
    balanced = Lattice(
        lattice.bounds,
        layers,
        lattice.labels[nodes],
        lattice.weights[nodes],
        np.empty(n_steps.sum()),
    )
    _balance(lattice, balanced, add)
    return balanced


def own_transitions(
    lattice: Lattice, balanced: Lattice, expected_transitions: np.ndarray
) -> np.ndarray:
    """Turn the flows of what `in_range` returned into those of the lattice that it was given."""
    return (
        expected_transitions
        if balanced is lattice
        else _gather(lattice, balanced.layers, expected_transitions)
    )


@kernel
def _gather(lattice: Lattice, layers: np.ndarray, expected_transitions: np.ndarray) -> np.ndarray:
    own = np.zeros(len(lattice.edge_weights))
    for layer in range(len(layers)):
        first, given = lattice.layers[layer, FIRST_STEP], layers[layer, FIRST_STEP]
        for step in range(layers[layer, FAN_IN] * layer_size(layers, layer)):
            own[first + step] += expected_transitions[given + step]
    return own


@kernel
def _lifts(lattice: Lattice, add: bool) -> bool:
    values, sources = scratch_for(lattice, ALL_VALUES)
    for sentence in range(len(lattice.bounds) - 1):
        if sweep(lattice, sentence, values, sources, add)[2]:
            return True
    return False


@kernel
def _balance(lattice: Lattice, balanced: Lattice, add: bool) -> None:
    bounds, layers, _, weights, steps = balanced
    logs = np.empty(len(weights))
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        for layer in range(first, last + 1):
            fan_in, here = layers[layer, FAN_IN], layers[layer, FIRST_NODE]
            groups, size = layers[layer, GROUPS], layer_size(layers, layer)
            before = here - fan_in * groups
            for node in range(size):
                ways, top, total = steps[layers[layer, FIRST_STEP] + node :: size], -1e300, 1e-300
                source, step = first_way(lattice.layers, layer, node)
                for a in range(fan_in):
                    log_value = logs[before + source + a * groups] if layer > first else 0.0
                    ways[a] = math.log(lattice.edge_weights[step + a * size]) + log_value
                    top = max(top, ways[a])
                for a in range(fan_in):
                    ways[a] = math.exp(ways[a] - top)
                    total = total + ways[a] if add else 1.0
                for a in range(fan_in):
                    ways[a] /= total
                reached = top > -1e300 and weights[here + node] > 0
                logs[here + node] = (
                    top + math.log(total * weights[here + node]) if reached else -np.inf
                )
        # The whole weight of the sentence is now missing. Each layer takes an equal part.
        part = math.exp(logs[layers[last, FIRST_NODE]] / (last + 1 - first))
        for node in range(layers[first, FIRST_NODE], layers[last, FIRST_NODE] + 1):
            weights[node] = part if logs[node] > -np.inf else 0.0
