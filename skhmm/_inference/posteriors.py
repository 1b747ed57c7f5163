"""Forward-backward: how likely each label and each step is, given the whole sentence."""

import numpy as np

from skhmm._inference.forward import ALL_VALUES, scratch_for, sweep
from skhmm._inference.lattice import Lattice
from skhmm._numba.blocks import BLOCK, read, splat, total_of
from skhmm._numba.compile import inlined, kernel, unsigned
from skhmm._numba.hints import no_unroll


@kernel
def posteriors(
    lattice: Lattice, n_labels: int, expected_transitions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the marginals, positions by labels, and each sentence's log total weight.

    Unless `expected_transitions` is empty, it is shaped like ``lattice.edge_weights``, and the
    expected number of uses of each step is added to it. A sentence with no path gets zeros.
    """
    bounds = lattice.bounds
    n_sentences = len(bounds) - 1
    marginals = np.zeros((bounds[-1] - n_sentences, n_labels), np.float64)
    totals = np.empty(n_sentences, np.float64)
    values, sources = scratch_for(lattice, ALL_VALUES)
    # A node's value times its `beta` is its posterior.
    beta = np.empty(len(values), np.float64)
    for sentence in range(n_sentences):
        totals[sentence], here, _ = sweep(lattice, sentence, values, sources, True)
        if values[here] > 0:
            _backward(
                lattice, sentence, here, values, sources, beta, marginals, expected_transitions
            )
    return marginals, totals


@inlined
def _backward(
    lattice: Lattice,
    sentence: int,
    here: int,
    values: np.ndarray,
    rescaled: np.ndarray,
    beta: np.ndarray,
    marginals: np.ndarray,
    expected_transitions: np.ndarray,
) -> None:
    bounds, layers, labels, weights, steps = lattice
    beta[here], last = 1 / values[here], bounds[sentence + 1] - 1
    for layer in range(last, bounds[sentence] - 1, -1):
        fan_in, groups, fan_out, first_node, first_step = layers[unsigned(layer)]
        before = here - groups * fan_in
        for node in range(groups * fan_out):
            no_unroll()
            place = unsigned(here + node)
            share = values[place] * beta[place]
            if layer < last:
                label = unsigned(labels[unsigned(first_node + node)])
                marginals[unsigned(layer - sentence), label] += share
            # Nothing bounds `beta` where no path arrives.
            beta[place] = beta[place] * weights[unsigned(first_node + node)] if share else 0.0
        group = 0
        for source in range(fan_in * groups):
            leaving, step = splat(0.0), first_step + source * fan_out
            for node in range(0, fan_out, BLOCK):
                no_unroll()
                count = min(fan_out - node, BLOCK)
                ways = read(beta, here + group * fan_out + node, count)
                leaving = leaving + ways * read(steps, step + node, count)
            beta[unsigned(before + source)] = total_of(leaving)
            group = (group + 1) * (group + 1 < groups)
        total = 1.0
        if rescaled[unsigned(here)]:
            total = 0.0
            for n in range(before, here):
                total += values[n] * beta[n]
            for n in range(before, here):
                beta[n] = beta[n] / total if values[n] > 0 else 0.0
        for source in range(fan_in * groups if len(expected_transitions) else 0):
            first = here + (source % groups if groups > 1 else 0) * fan_out
            arriving, step = values[unsigned(before + source)], first_step + source * fan_out
            for node in range(fan_out):
                leaving = steps[unsigned(step + node)] * beta[unsigned(first + node)]
                expected_transitions[unsigned(step + node)] += arriving * leaving / total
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
