"""Forward-backward: how likely each label and each step is, given the whole sentence."""

import numpy as np

from skhmm._inference.faint import all_ways, plain, plain_ways, weak_below
from skhmm._inference.forward import ALL_VALUES, FAINT, RESCALED, scratch_for, sweep
from skhmm._inference.lattice import Lattice, first_way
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
    values, kinds, odds = scratch_for(lattice, ALL_VALUES)
    # A node's posterior is its value times its `beta`, or just its `beta` if the value is faint.
    beta = np.empty(len(values), np.float64)
    scratch = values, kinds, odds, np.empty_like(odds), beta
    for sentence in range(n_sentences):
        totals[sentence], here = sweep(lattice, sentence, values, kinds, odds, True)
        if values[here] > 0:
            _backward(lattice, sentence, here, scratch, marginals, expected_transitions)
    return marginals, totals


@inlined
def _backward(
    lattice: Lattice,
    sentence: int,
    here: int,
    scratch: tuple[np.ndarray, ...],
    marginals: np.ndarray,
    expected_transitions: np.ndarray,
) -> None:
    bounds, layers, labels, weights, steps, _ = lattice
    values, kinds, _, _, beta = scratch
    beta[here], last = 1 / values[here], bounds[sentence + 1] - 1
    for layer in range(last, bounds[sentence] - 1, -1):
        fan_in, groups, fan_out, first_node, first_step = layers[unsigned(layer)]
        before = here - groups * fan_in
        if kinds[unsigned(here)] == FAINT:
            _back_from_faint(lattice, layer, here, scratch, expected_transitions)
            for node in range(groups * fan_out if layer < last else 0):
                no_unroll()
                marginals[layer - sentence, labels[first_node + node]] += beta[here + node]
            here = before
            continue
        for node in range(groups * fan_out):
            no_unroll()
            place = unsigned(here + node)
            share = values[place] * beta[place]
            if layer < last:
                label = unsigned(labels[unsigned(first_node + node)])
                marginals[unsigned(layer - sentence), label] += share
            # Where no path arrives, `beta` could grow until it overflows.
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
        if kinds[unsigned(here)] == RESCALED:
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


@inlined
def _back_from_faint(
    lattice: Lattice,
    layer: int,
    here: int,
    scratch: tuple[np.ndarray, ...],
    expected_transitions: np.ndarray,
) -> None:
    """Turn a layer's `beta` into posteriors, and share each among the ways into its node."""
    values, _, odds, plain_before, beta = scratch
    fan_in, groups, fan_out, _, _ = lattice.layers[layer]
    before, beta_before = values[here - groups * fan_in : here], beta[here - groups * fan_in : here]
    weak = weak_below(before)
    for source in range(len(before)):
        plain_before[source], beta_before[source] = plain(before[source]), 0.0
    for node in range(groups * fan_out):
        value = values[here + node]
        beta[here + node] = share = beta[here + node] * (value if value >= 0 else 1.0)
        if share == 0:
            continue
        found = plain_ways(lattice, layer, node, before, True)[0]
        if found <= weak:
            all_ways(lattice, layer, node, before, odds, True)
        source, step = first_way(lattice.layers, layer, node)
        for way in range(fan_in):
            no_unroll()
            if found > weak:
                odds[way] = plain_before[source] * plain(lattice.edge_weights[step]) / found
            beta_before[source] += share * odds[way]
            if len(expected_transitions):
                expected_transitions[step] += share * odds[way]
            source, step = source + groups, step + groups * fan_out
    for source in range(len(before)):
        no_unroll()
        beta_before[source] /= before[source] if before[source] > 0 else 1.0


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
