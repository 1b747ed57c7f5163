"""The algorithms on random lattices, against a list of all their paths."""

import math
from itertools import pairwise

import numpy as np
import pytest
from enumeration import lattice_walks

from skhmm._inference.forward import best_paths, log_totals
from skhmm._inference.lattice import Lattice
from skhmm._inference.nbest import nbest_paths
from skhmm._inference.posteriors import posteriors

N_LABELS = 5


def shapes_of(widths, order):
    """Return each layer's fan-in, groups and fan-out, given the candidates at each position."""
    widths = [1, 1, *widths]
    if order == 1:
        return [(before, 1, here) for before, here in pairwise([*widths[1:], 1])]
    triples = [tuple(widths[i : i + 3]) for i in range(len(widths) - 2)]
    return [*triples, (widths[-2] * widths[-1], 1, 1)]


def random_lattice(seed, zeros, spread):
    """Mix sentences of first order, of second order, and of a segmenter's shape."""
    rng = np.random.default_rng(seed)
    sentences = [
        shapes_of(rng.integers(1, 4, length), order) for length in (4, 0, 1, 5) for order in (1, 2)
    ]
    # Groups that take several vectors, or only part of one.
    sentences += [shapes_of([9, 17], 1), shapes_of([2, 11, 3], 2), shapes_of([16, 16], 2)]
    sentences.append([(1, 1, 8), (2, 4, 2), (2, 4, 2), (2, 4, 2), (8, 1, 1)])
    layers, n_nodes, n_steps = [], 0, 0
    for fan_in, groups, fan_out in (shape for shapes in sentences for shape in shapes):
        layers.append((fan_in, groups, fan_out, n_nodes, n_steps))
        n_nodes, n_steps = n_nodes + groups * fan_out, n_steps + fan_in * groups * fan_out

    def draw(size):
        return 10 ** rng.uniform(-spread, spread / 4, size) * (rng.random(size) >= zeros)

    return Lattice(
        np.cumsum([0, *map(len, sentences)], dtype=np.int64),
        np.array(layers, np.int32),
        rng.integers(N_LABELS, size=n_nodes).astype(np.int32),
        draw(n_nodes),
        draw(n_steps).astype(np.float32 if seed % 2 else np.float64),
    )


@pytest.fixture(
    scope="module",
    params=[(seed, *kind) for seed in range(4) for kind in [(0, 1), (0.25, 1), (0.05, 20)]],
    ids=str,
)
def case(request):
    """A lattice, and for each sentence its positions and its paths, best first."""
    lattice = random_lattice(*request.param)
    stops = lattice.bounds - np.arange(len(lattice.bounds))
    return lattice, [
        (slice(*ends), sorted(lattice_walks(lattice, index), key=lambda walk: -walk[2]))
        for index, ends in enumerate(pairwise(stops))
    ]


def log(weight):
    return math.log(weight) if weight else -math.inf


def total(walks):
    return sum(weight for *_, weight in walks)


def test_best_paths(case):
    lattice, sentences = case
    path, log_weights = best_paths(lattice)
    expected = [log(total(walks[:1])) for _, walks in sentences]
    assert log_weights == pytest.approx(expected, abs=1e-6)
    for positions, walks in sentences:
        assert not walks or tuple(path[positions]) == walks[0][0]


def test_totals(case):
    lattice, sentences = case
    expected = [log(total(walks)) for _, walks in sentences]
    assert log_totals(lattice) == pytest.approx(expected, abs=1e-6)


def test_marginals_and_flows(case):
    lattice, sentences = case
    flows = np.zeros(len(lattice.edge_weights))
    marginals, totals = posteriors(lattice, N_LABELS, flows)
    expected, expected_flows = np.zeros_like(marginals), np.zeros_like(flows)
    for positions, walks in sentences:
        whole = total(walks)
        for labels, steps, weight in walks:
            expected[positions][range(len(labels)), list(labels)] += weight / whole
            expected_flows[list(steps)] += weight / whole
    np.testing.assert_allclose(marginals, expected, rtol=1e-5, atol=1e-12)
    np.testing.assert_allclose(flows, expected_flows, rtol=1e-5, atol=1e-12)
    assert totals == pytest.approx([log(total(walks)) for _, walks in sentences], abs=1e-6)


@pytest.mark.parametrize("n", [1, 3, 300])
def test_nbest_paths(case, n):
    lattice, sentences = case
    paths, log_weights = nbest_paths(lattice, n)
    for (positions, walks), found in zip(sentences, log_weights, strict=True):
        best = walks[:n]
        expected = [log(weight) for *_, weight in best] + [-math.inf] * (n - len(best))
        assert found == pytest.approx(expected, abs=1e-6)
        assert [tuple(path) for path in paths[: len(best), positions]] == [w[0] for w in best]
