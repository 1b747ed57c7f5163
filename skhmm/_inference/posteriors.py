"""Forward-backward: how likely each label and each step is, given the whole sentence."""

import numpy as np

from skhmm._compile import inlined, kernel, unsigned
from skhmm._inference.forward import scratch_for, sweep
from skhmm._inference.lattice import Lattice


@kernel
def posteriors(lattice: Lattice, n_labels: int, flows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the marginals, positions by labels, and each sentence's log total weight.

    Unless `flows` is empty, it is shaped like ``lattice.steps``, and the expected number of uses
    of each step is added to it. A sentence with no path has marginals of zero.
    """
    bounds = lattice.bounds
    n_sentences = len(bounds) - 1
    marginals = np.zeros((bounds[-1] - n_sentences, n_labels), np.float64)
    totals = np.empty(n_sentences, np.float64)
    values, sources = scratch_for(lattice)
    # A node's value times its `onward` is its posterior.
    onward = np.empty(len(values), np.float64)
    for sentence in range(n_sentences):
        totals[sentence], here, _ = sweep(lattice, sentence, values, sources, True)
        if values[here] > 0:
            _go_back(lattice, sentence, here, values, sources, onward, marginals, flows)
    return marginals, totals


@inlined
def _go_back(
    lattice: Lattice,
    sentence: int,
    here: int,
    values: np.ndarray,
    rescaled: np.ndarray,
    onward: np.ndarray,
    marginals: np.ndarray,
    flows: np.ndarray,
) -> None:
    bounds, layers, labels, weights, steps = lattice
    for n in range(here):
        onward[n] = 0.0
    onward[here], last = 1 / values[here], bounds[sentence + 1] - 1
    for layer in range(last, bounds[sentence] - 1, -1):
        fan_in, groups, fan_out, first_node, first_step = layers[unsigned(layer)]
        before = here - groups * fan_in
        for choice in range(fan_out):
            for group in range(groups):
                node, source = choice * groups + group, before + group * fan_in
                place, step = unsigned(here + node), first_step + node * fan_in
                share = values[place] * onward[place]
                if layer < last:
                    label = unsigned(labels[unsigned(first_node + node)])
                    marginals[unsigned(layer - sentence), label] += share
                # Nothing bounds `onward` where no path arrives.
                leaving = onward[place] * weights[unsigned(first_node + node)] if share else 0.0
                onward[place] = leaving
                for a in range(fan_in if leaving else 0):
                    onward[unsigned(source + a)] += leaving * steps[unsigned(step + a)]
        total = 1.0
        if rescaled[unsigned(here)]:
            total = 0.0
            for n in range(before, here):
                total += values[n] * onward[n]
            for n in range(before, here):
                onward[n] = onward[n] / total if values[n] > 0 else 0.0
        for node in range(groups * fan_out if len(flows) else 0):
            source = before + (node % groups if groups > 1 else 0) * fan_in
            leaving, step = onward[unsigned(here + node)] / total, first_step + node * fan_in
            for a in range(fan_in):
                arriving = values[unsigned(source + a)] * steps[unsigned(step + a)]
                flows[unsigned(step + a)] += arriving * leaving
        here = before


@kernel
def spare_for_pruned(
    marginals: np.ndarray, lengths: np.ndarray, legal: np.ndarray, spared: float
) -> None:
    """Let the labels with no probability share `spared`, where `legal` lets them start or end."""
    n_labels, position = marginals.shape[1], 0
    for length in lengths:
        for place in range(length):
            n_pruned = 0
            for label in range(n_labels):
                is_legal = (place > 0 or legal[-1, label]) & (
                    place < length - 1 or legal[label, -1]
                )
                is_pruned = is_legal & (marginals[position, label] == 0)
                marginals[position, label] -= is_pruned
                n_pruned += is_pruned
            each = spared / max(n_pruned, 1)
            for label in range(n_labels if n_pruned else 0):
                marginal = marginals[position, label]
                marginals[position, label] = each if marginal < 0 else marginal * (1 - spared)
            position += 1
