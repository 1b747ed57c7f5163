"""Forward-backward: how likely each label and each step is, given the whole sentence."""

import numpy as np

from skhmm._compile import inlined, kernel, unsigned
from skhmm._inference.forward import scratch_for, sweep
from skhmm._inference.lattice import (
    FAN_IN,
    FAN_OUT,
    FIRST_NODE,
    FIRST_STEP,
    GROUPS,
    Lattice,
    layer_size,
)


@kernel
def posteriors(lattice: Lattice, n_labels: int, flows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the marginals, positions by labels, and each sentence's log total weight.

    Unless `flows` is empty, it is shaped like ``lattice.steps``, and the expected number of uses
    of each step is added to it. A sentence with no path has marginals of zero.
    """
    bounds, layers = lattice.bounds, lattice.layers
    n_sentences = len(bounds) - 1
    marginals = np.zeros((bounds[-1] - n_sentences, n_labels), np.float64)
    totals = np.empty(n_sentences, np.float64)
    values, sources = scratch_for(lattice)
    # A node's value times its `onward` is its posterior.
    onward = np.empty(len(values), np.float64)
    for sentence in range(n_sentences):
        totals[sentence], here, _ = sweep(lattice, sentence, values, sources, True)
        if values[here] == 0:
            continue
        onward[here] = 1 / values[here]
        for layer in range(bounds[sentence + 1] - 1, bounds[sentence] - 1, -1):
            first = layers[layer, FIRST_NODE]
            if layer < bounds[sentence + 1] - 1:
                for node in range(layer_size(layers, layer)):
                    share = values[unsigned(here + node)] * onward[unsigned(here + node)]
                    label = unsigned(lattice.labels[unsigned(first + node)])
                    marginals[unsigned(layer - sentence), label] += share
            here = _retreat(lattice, layer, here, values, onward, flows)
    return marginals, totals


@inlined
def _retreat(
    lattice: Lattice,
    layer: int,
    here: int,
    values: np.ndarray,
    onward: np.ndarray,
    flows: np.ndarray,
) -> int:
    """Fill `onward` for the layer before this one, and return where that layer begins."""
    layers, steps = lattice.layers, lattice.steps
    fan_in, groups, fan_out = layers[layer, FAN_IN], layers[layer, GROUPS], layers[layer, FAN_OUT]
    first, before = layers[layer, FIRST_NODE], here - groups * fan_in
    for n in range(before, here):
        onward[unsigned(n)] = 0.0
    for choice in range(fan_out):
        for group in range(groups):
            node, source = choice * groups + group, before + group * fan_in
            leaving = onward[unsigned(here + node)] * lattice.weights[unsigned(first + node)]
            onward[unsigned(here + node)], step = leaving, layers[layer, FIRST_STEP] + node * fan_in
            for a in range(fan_in if leaving else 0):
                onward[unsigned(source + a)] += leaving * steps[unsigned(step + a)]
    total = 0.0
    for n in range(before, here):
        total += values[unsigned(n)] * onward[unsigned(n)]
    for n in range(before, here):
        # Nothing bounds `onward` where no path arrives.
        onward[unsigned(n)] = onward[unsigned(n)] / total if values[unsigned(n)] > 0 else 0.0
    if len(flows):
        for node in range(groups * fan_out):
            source = before + (node % groups if groups > 1 else 0) * fan_in
            leaving, step = onward[here + node] / total, layers[layer, FIRST_STEP] + node * fan_in
            for a in range(fan_in):
                arriving = values[unsigned(source + a)] * steps[unsigned(step + a)]
                flows[unsigned(step + a)] += arriving * leaving
    return before
