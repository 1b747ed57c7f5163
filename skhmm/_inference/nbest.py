"""The n best paths.

Read from right to left, every path follows a better one up to some node, enters that node by a
step that is not the best, and from there on takes best steps only. So each path that is traced
offers its detours to a ranking, and the next entry in the ranking is the next best path.
"""

import numpy as np

from skhmm._inference.faint import log_product
from skhmm._inference.forward import ALL_VALUES, scratch_for, sweep
from skhmm._inference.lattice import FAN_IN, FIRST_NODE, GROUPS, Lattice, first_way, layer_size
from skhmm._numba.compile import inlined, kernel, signed

# The columns of a detour: the path that it leaves, the layer where it does, and the node before.
_PARENT, _LAYER, _SOURCE = range(3)


@kernel
def nbest_paths(lattice: Lattice, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return labels, n by positions, and log-weights, sentences by n, best first.

    Where a sentence has fewer than `n` paths, the other log-weights are minus infinity.
    """
    bounds, layers = lattice.bounds, lattice.layers
    n_sentences = len(bounds) - 1
    paths = np.zeros((n, bounds[-1] - n_sentences), np.int32)
    log_weights = np.full((n_sentences, n), -np.inf)
    scratch = scratch_for(lattice, ALL_VALUES)
    values, sources = scratch.values, scratch.sources
    detours = np.zeros((n, 3), np.int64)
    for sentence in range(n_sentences):
        ranking = log_weights[sentence]
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        ranking[0], end = sweep(lattice, sentence, scratch, False)
        detours[0, _LAYER] = last + 1
        found = 0
        while found < n and ranking[found] > -np.inf:
            parent, turn = detours[found, _PARENT], detours[found, _LAYER]
            here, node = end, 0
            for layer in range(last, first, -1):
                start, here = here, here - layer_size(layers, layer - 1)
                if layer > turn:
                    node = paths[parent, layer - 1 - sentence]
                elif layer == turn:
                    node = detours[found, _SOURCE]
                else:
                    other, step = first_way(layers, layer, node)
                    groups, size = layers[layer, GROUPS], layer_size(layers, layer)
                    node = signed(sources[start + node])
                    best_step = step + (node - other) // groups * size
                    top = log_product(values[here + node], lattice.edge_weights[best_step])
                    for _ in range(layers[layer, FAN_IN]):
                        if other != node:
                            way = log_product(values[here + other], lattice.edge_weights[step])
                            log_weight = ranking[found] + min(way - top, 0.0)
                            _offer(ranking, detours, log_weight, found, layer, other)
                        other, step = other + groups, step + size
                paths[found, layer - 1 - sentence] = node
            found += 1
        for rank in range(found):
            for layer in range(first, last):
                node = layers[layer, FIRST_NODE] + paths[rank, layer - sentence]
                paths[rank, layer - sentence] = lattice.labels[node]
    return paths, log_weights


@inlined
def _offer(
    ranking: np.ndarray,
    detours: np.ndarray,
    log_weight: float,
    parent: int,
    layer: int,
    source: int,
) -> None:
    """Insert a detour at its rank, which is below its parent's, unless that is past the end."""
    rank = len(ranking) - 1
    if rank == parent or log_weight <= ranking[rank]:
        return
    while rank - 1 > parent and ranking[rank - 1] < log_weight:
        ranking[rank] = ranking[rank - 1]
        for column in range(3):
            detours[rank, column] = detours[rank - 1, column]
        rank -= 1
    ranking[rank] = log_weight
    detours[rank, _PARENT], detours[rank, _LAYER], detours[rank, _SOURCE] = parent, layer, source
