"""`decode`, against the enumeration of every path."""

from itertools import pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from skhmm import HMMTagger, decode

IOB = ["B-X", "I-X", "O"]


def enumerate_paths(table, transitions, start, end, is_legal=lambda path: True):
    """Return the best path and the marginals."""
    paths = list(filter(is_legal, product(range(table.shape[1]), repeat=len(table))))
    totals = [
        table[range(len(path)), path].sum()
        + sum(transitions[step] for step in pairwise(path))
        + start[path[0]]
        + end[path[-1]]
        for path in paths
    ]
    marginals = np.zeros(table.shape)
    for path, chance in zip(paths, softmax(totals), strict=True):
        marginals[range(len(path)), path] += chance
    return list(paths[np.argmax(totals)]), marginals


def random_scores(seed, scale=1.0):
    rng = np.random.default_rng(seed)
    tables = [scale * rng.normal(size=(length, 3)) for length in (1, 2, 5, 4)]
    return tables, *(scale * rng.normal(size=shape) for shape in [(3, 3), 3, 3])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("forbid", [False, True])
def test_paths_and_marginals(seed, forbid):
    tables, transitions, start, end = random_scores(seed, 3)
    if forbid:
        transitions[0, 1] = start[2] = tables[2][1, 0] = -np.inf
    paths, marginals = decode(tables, transitions, start=start, end=end, return_marginals=True)
    for table, path, found in zip(tables, paths, marginals, strict=True):
        best, expected = enumerate_paths(table, transitions, start, end)
        assert path == best
        assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_a_scheme_forbids_its_illegal_steps(seed):
    tables, transitions, start, end = random_scores(seed)
    paths, marginals = decode(
        tables, transitions, start=start, end=end, classes=IOB, scheme="IOB2", return_marginals=True
    )
    for table, path, found in zip(tables, paths, marginals, strict=True):
        best, expected = enumerate_paths(
            table, transitions, start, end, lambda path: (2, 1) not in pairwise((2, *path))
        )
        assert path == [IOB[label] for label in best]
        assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("scale", [1e-6, 1e3, 1e6, 1e12, 1e100])
@pytest.mark.parametrize("seed", range(3))
def test_the_best_path_is_right_on_any_scale(seed, scale):
    tables, transitions, start, end = random_scores(seed, scale)
    expected = [enumerate_paths(table, transitions, start, end)[0] for table in tables]
    assert decode(tables, transitions, start=start, end=end) == expected


@pytest.mark.parametrize("mask", [-1e4, -1e9, -1e30, float(np.finfo(np.float32).min)])
def test_a_large_negative_number_works_as_a_mask(mask):
    tables, transitions, *_ = random_scores(0, 0.01)
    answers = []
    for value in (mask, -np.inf):
        transitions[0, 0] = transitions[2, 1] = tables[2][3, 2] = value
        answers.append(decode(tables, transitions))
    assert answers[0] == answers[1]


def test_it_agrees_with_a_classic_hmm():
    rng = np.random.default_rng(0)
    start, steps, emissions = (rng.dirichlet(np.ones(n), k) for n, k in [(3, 1), (3, 3), (4, 3)])
    tagger = HMMTagger.from_probabilities(start[0], steps, emissions, [*"abc"], [0, 1, 2, 3])
    # Long enough to underflow, and to fill several chunks.
    X = rng.integers(4, size=(8, 3000)).tolist()
    paths, marginals = decode(
        [np.log(emissions.T[row]) for row in X],
        np.log(steps),
        start=np.log(start[0]),
        classes=[*"abc"],
        return_marginals=True,
    )
    assert_allclose(marginals, list(tagger.predict_proba(X)), atol=1e-6)
    # Paths may tie, so their probabilities are compared.
    for row, ours, theirs in zip(X, paths, tagger.predict(X), strict=True):
        totals = []
        for path in (np.searchsorted([*"abc"], tags) for tags in (ours, theirs)):
            factors = [start[0, path[:1]], steps[path[:-1], path[1:]], emissions[path, row]]
            totals.append(np.log(np.concatenate(factors)).sum())
        assert totals[0] == pytest.approx(totals[1], abs=1e-4)


def test_kinds_of_input():
    batch = np.random.default_rng(0).integers(1000, size=(2, 4, 3))
    expected = batch.argmax(axis=2).tolist()
    for given in (batch, batch.tolist(), batch.astype(np.float16), iter(batch.astype(np.uint16))):
        assert decode(given) == expected


def test_the_input_is_left_alone():
    tables, transitions, *_ = random_scores(0)
    for array in (*tables, transitions):
        array.flags.writeable = False
    assert len(decode(tables, transitions, return_marginals=True)[0]) == len(tables)


def test_empty_input():
    assert decode([]) == []
    paths, marginals = decode([[], [[0, 1]], np.empty((0, 2))], return_marginals=True)
    assert paths == [[], [1], []]
    assert [table.shape for table in marginals] == [(0, 2), (1, 2), (0, 2)]


GOOD = [[0.0, 1.0, 2.0]]


@pytest.mark.parametrize(
    ("scores", "options", "error", "message"),
    [
        ("abc", {}, TypeError, "scores must be a list"),
        (GOOD, {}, ValueError, "Sentence 0 of scores has shape"),
        ([GOOD, [[0, 1]]], {}, ValueError, r"Sentence 1 of scores has shape \(1, 2\)"),
        ([GOOD, [[0, 1], [2]]], {}, TypeError, "Sentence 1 of scores is not a table"),
        ([GOOD, [["a", "b", "c"]]], {}, TypeError, "Sentence 1 of scores"),
        ([GOOD, [[0, np.nan, 1]]], {}, ValueError, "Sentence 1 of scores has NaN"),
        ([GOOD, [[0, np.inf, 1]]], {}, ValueError, "Sentence 1 of scores has NaN, plus infinity"),
        ([GOOD, [[-np.inf] * 3]], {}, ValueError, "Sentence 1 has no path"),
        ([[[-np.inf, 0, -np.inf]]], {"classes": IOB, "scheme": "IOB2"}, ValueError, "no path"),
        ([GOOD], {"transitions": np.zeros((2, 2))}, ValueError, "transitions must have shape"),
        ([GOOD], {"start": [0, np.nan, 0]}, ValueError, "start has NaN"),
        ([GOOD], {"end": [0]}, ValueError, "end must have shape"),
        ([GOOD], {"scheme": "IOB2"}, ValueError, "needs classes"),
        ([GOOD], {"classes": IOB, "scheme": "IOB3"}, ValueError, "scheme must be one of"),
        ([GOOD], {"classes": ["x", "y", "z"], "scheme": "IOB2"}, ValueError, "does not fit IOB2"),
        ([GOOD], {"classes": ["x", "y", "x"]}, ValueError, "none twice"),
        ([GOOD], {"classes": ["x", "y"]}, ValueError, r"not \(n_tokens, 2\)"),
        ([np.empty((2, 0))], {}, ValueError, "from 1 to"),
    ],
)
def test_bad_input(scores, options, error, message):
    with pytest.raises(error, match=message):
        decode(scores, **options)


def test_transposed_tables_are_read_by_their_indices():
    rng = np.random.default_rng(0)
    scores, steps = rng.normal(size=(3, 5)).T, rng.normal(size=(3, 3)).T
    paths, [table] = decode([scores], steps, return_marginals=True)
    right_paths, [right] = decode([scores.tolist()], steps.tolist(), return_marginals=True)
    assert paths == right_paths
    np.testing.assert_array_equal(table, right)
