"""Forward-backward: how likely each label and each step is, given the whole sentence."""

import numpy as np

from skhmm._inference.faint import WEAK, log_ways
from skhmm._inference.forward import (
    ALL_VALUES,
    FAINT,
    RESCALED,
    Scratch,
    plain_ways,
    scratch_for,
    sweep,
)
from skhmm._inference.lattice import Lattice, first_way
from skhmm._numba.compile import inlined, kernel, unsigned
from skhmm._numba.vectors import BLOCK, load_at, splat, sum_of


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
    scratch = scratch_for(lattice, ALL_VALUES)
    # A node's posterior is its value times its `beta`, or just its `beta` if the value is faint.
    beta, spare = np.empty(len(scratch.values)), np.empty((2, len(scratch.odds)))
    for sentence in range(n_sentences):
        totals[sentence], here = sweep(lattice, sentence, scratch, True)
        if scratch.values[here] > 0:
            _backward(
                lattice, sentence, here, scratch, beta, spare, marginals, expected_transitions
            )
    return marginals, totals


@inlined
def _backward(
    lattice: Lattice,
    sentence: int,
    here: int,
    scratch: Scratch,
    beta: np.ndarray,
    spare: np.ndarray,
    marginals: np.ndarray,
    expected_transitions: np.ndarray,
) -> None:
    bounds, layers, labels, weights, _, _ = lattice
    values, kinds, _, plain_before, steps = scratch
    beta[here], last = 1 / values[here], bounds[sentence + 1] - 1
    for layer in range(last, bounds[sentence] - 1, -1):
        fan_in, groups, fan_out, first_node, first_step = layers[unsigned(layer)]
        before, faint = here - groups * fan_in, kinds[unsigned(here)] == FAINT
        for node in range(groups * fan_out):
            place = unsigned(here + node)
            share = beta[place] * (values[place] if values[place] >= 0 else 1.0)
            if layer < last:
                label = unsigned(labels[unsigned(first_node + node)])
                marginals[unsigned(layer - sentence), label] += share
            # Where no path arrives, `beta` could grow until it overflows.
            weighed = beta[place] * weights[unsigned(first_node + node)] if share else 0.0
            beta[place] = share if faint else weighed
        if faint:
            _share_out(lattice, layer, here, scratch, beta, spare, expected_transitions)
        group = 0
        for source in range(fan_in * groups):
            leaving, step = splat(0.0), first_step + source * fan_out
            for node in range(0, fan_out, BLOCK):
                count = min(fan_out - node, BLOCK)
                ways = load_at(beta, here + group * fan_out + node, count)
                leaving = leaving + ways * load_at(steps, step + node, count)
            beta[unsigned(before + source)] = sum_of(leaving)
            group = (group + 1) * (group + 1 < groups)
        total = 1.0
        if kinds[unsigned(here)] == RESCALED:
            total = 0.0
            for n in range(before, here):
                total += values[n] * beta[n]
            for n in range(before, here):
                beta[n] = beta[n] / total if values[n] > 0 else 0.0
        for source in range(fan_in * groups if len(expected_transitions) else 0):
            first = here + (source % groups if groups > 1 else 0) * fan_out
            arriving = plain_before[source] if faint else values[unsigned(before + source)]
            step = first_step + source * fan_out
            for node in range(fan_out):
                leaving = steps[unsigned(step + node)] * beta[unsigned(first + node)]
                expected_transitions[unsigned(step + node)] += arriving * leaving / total
        for source in range(fan_in * groups if faint else 0):
            value = values[before + source]
            share = plain_before[source] * beta[before + source] + spare[1, source]
            beta[before + source] = share / value if value > 0 else share
        here = before


@inlined
def _share_out(
    lattice: Lattice,
    layer: int,
    here: int,
    scratch: Scratch,
    beta: np.ndarray,
    spare: np.ndarray,
    expected_transitions: np.ndarray,
) -> None:
    """Divide the posteriors of a faint layer, which are in `beta`, by the sums of their ways in.

    A weak node's posterior goes straight to its sources, in ``spare[1]``, and leaves a zero.
    """
    fan_in, groups, fan_out, _, _ = lattice.layers[layer]
    before, found, direct = scratch.values[here - groups * fan_in : here], spare[0], spare[1]
    plain_ways(lattice, unsigned(layer), scratch, before, found, here, True)
    for source in range(len(before)):
        direct[source] = 0.0
    for node in range(groups * fan_out):
        share = beta[here + node]
        beta[here + node] = share / found[node] if found[node] >= WEAK else 0.0
        if found[node] < WEAK and share > 0:
            log_ways(lattice, layer, node, before, scratch.odds, True)
            source, step = first_way(lattice.layers, layer, node)
            for odds in scratch.odds[:fan_in]:
                direct[source] += share * odds
                if len(expected_transitions):
                    expected_transitions[step] += share * odds
                source, step = source + groups, step + groups * fan_out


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
