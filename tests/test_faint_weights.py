"""Tables and scores across the whole range of a float, against plain arithmetic on logarithms."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import segmented, tagged
from scipy.special import logsumexp
from sklearn.frozen import FrozenEstimator

from skhmm import BaumWelch, HMMSegmenter, HMMTagger, decode
from skhmm._inference.lattice import chain, chain_steps, chain_table
from skhmm._inference.posteriors import posteriors
from skhmm._inference.scores import as_weights

N_SYMBOLS = 4


def log(table):
    with np.errstate(divide="ignore"):
        return np.log(table)


def random_tables(seed, n_states, zeros=0.0):
    """Return start, transition and emission probabilities, of which many are tiny or denormal."""
    rng = np.random.default_rng(seed)
    tables = []
    for shape in [(1, n_states), (n_states, n_states), (n_states, N_SYMBOLS)]:
        powers = rng.choice([0, 0, 30, 59, 61, 100, 179, 250, 300, 318], shape) + rng.random(shape)
        table = 10**-powers * (rng.random(shape) >= zeros)
        table[range(shape[0]), rng.integers(shape[1], size=shape[0])] = 1
        tables.append(table / table.sum(axis=1, keepdims=True))
    return tables[0][0], tables[1], tables[2]


def tagger_of(start, steps, emissions):
    names = (list(range(size)) for size in np.shape(emissions))
    return HMMTagger.from_probabilities(start, steps, emissions, *names)


def factors(tables, row, path):
    start, steps, emissions = tables
    path = np.array(path)
    return np.concatenate([start[path[:1]], steps[path[:-1], path[1:]], emissions[path, row]])


def every_path(tables, row):
    """Return the paths, each one's number of zero factors, and the log of its other factors."""
    paths = np.array(list(product(range(len(tables[0])), repeat=len(row))))
    found = np.array([factors(tables, row, path) for path in paths])
    return paths, (found == 0).sum(axis=1), np.log(np.where(found > 0, found, 1)).sum(axis=1)


def shares(paths, logs, n_states):
    chances = np.exp(logs - logsumexp(logs))
    return np.array([np.bincount(column, chances, n_states) for column in paths.T])


@pytest.mark.parametrize("zeros", [0, 0.3, 0.7])
@pytest.mark.parametrize("seed", range(8))
def test_every_answer_against_all_paths(seed, zeros):
    tables = random_tables(seed, 3, zeros)
    tagger, rng = tagger_of(*tables), np.random.default_rng(seed)
    X = [rng.integers(N_SYMBOLS, size=length).tolist() for length in (1, 2, 5, 4)]
    answers = tagger.predict(X), tagger.predict_proba(X), tagger.predict_nbest(X, 300)
    for row, likelihood, best, marginals, ranking in zip(
        X, tagger.score_samples(X), *answers, strict=True
    ):
        paths, n_zeros, logs = every_path(tables, row)
        place = {tuple(path): index for index, path in enumerate(paths)}
        fewest = np.where(n_zeros == n_zeros.min(), logs, -np.inf)
        assert likelihood == pytest.approx(-np.inf if n_zeros.min() else logsumexp(fewest))
        assert fewest[place[tuple(best)]] == pytest.approx(fewest.max(), abs=1e-8)
        assert_allclose(marginals, shares(paths, fewest, 3), rtol=1e-8, atol=1e-160)

        expected = np.sort(fewest[fewest > -np.inf])[::-1] - logsumexp(fewest)
        found = [place[tuple(path)] for path, _ in ranking[: len(expected)]]
        assert len(set(found)) == len(expected)
        assert_allclose(fewest[found] - logsumexp(fewest), expected, atol=1e-7)
        assert_allclose([score for _, score in ranking[: len(found)]], expected, atol=1e-7)

        for state in range(3):
            [held] = tagger.predict([row], [[None] * (len(row) - 1) + [state]])
            agree, own = paths[:, -1] == state, place[tuple(held)]
            assert (held[-1], n_zeros[own]) == (state, n_zeros[agree].min())
            assert logs[own] == pytest.approx(logs[agree & (n_zeros == n_zeros[own])].max())


@pytest.mark.parametrize("seed", range(8))
def test_expected_transitions_against_all_paths(seed):
    tables = start, steps, emissions = random_tables(seed, 3)
    row = np.random.default_rng(seed).integers(N_SYMBOLS, size=5)
    edges = as_weights(chain_steps(np.c_[np.vstack([steps, start]), np.ones(4)]))
    found = np.zeros(len(edges))
    nodes = as_weights(np.ascontiguousarray(emissions.T[[*row, 0]]))
    posteriors(chain(np.array([5]), nodes, edges), 3, found)
    paths, _, logs = every_path(tables, row)
    expected = np.zeros((3, 3))
    np.add.at(expected, (paths[:, :-1], paths[:, 1:]), np.exp(logs - logsumexp(logs))[:, None])
    assert_allclose(chain_table(found, 3)[:3, :3], expected, rtol=1e-8, atol=1e-160)


def reference_of(tables, **options):
    hmm = pytest.importorskip("hmmlearn.hmm")
    model = hmm.CategoricalHMM(
        len(tables[0]), n_features=N_SYMBOLS, implementation="log", init_params="", **options
    )
    model.startprob_, model.transmat_, model.emissionprob_ = tables
    return model


@pytest.mark.parametrize("n_states", [2, 5, 19])
@pytest.mark.parametrize("seed", range(4))
def test_long_sequences_against_hmmlearn(seed, n_states):
    tables = start, steps, emissions = random_tables(seed, n_states)
    tagger, reference = tagger_of(*tables), reference_of(tables)
    row = np.random.default_rng(seed).integers(N_SYMBOLS, size=2000)
    likelihood, marginals = reference.score_samples(row[:, None])
    assert tagger.score_samples([row]) == pytest.approx([likelihood], rel=1e-10)
    decoded = decode([log(emissions.T[row])], log(steps), start=log(start), return_marginals=True)
    for [path], [found] in [(tagger.predict([row]), tagger.predict_proba([row])), decoded]:
        own = log(factors(tables, row, path)).sum()
        assert own == pytest.approx(reference.decode(row[:, None])[0], rel=1e-10)
        assert_allclose(found, marginals, rtol=1e-5, atol=1e-160)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(4))
def test_a_step_of_em_against_hmmlearn(seed):
    tables = random_tables(seed, 4)
    X = np.random.default_rng(seed).integers(N_SYMBOLS, size=(20, 30))
    reference = reference_of(tables, n_iter=1).fit(X.reshape(-1, 1), [30] * 20)
    found = BaumWelch(FrozenEstimator(tagger_of(*tables)), max_iter=1).fit(X.tolist())
    expected = [reference.score(row[:, None]) for row in X]
    assert found.score_samples(X.tolist()) == pytest.approx(expected, rel=1e-8)


def test_the_likelier_of_two_tiny_emissions_wins():
    tagger = tagger_of([0.5, 0.5], [[0.5, 0.5]] * 2, [[1, 1e-200], [1, 1e-100]])
    assert tagger.predict([[1]]) == [[1]]
    assert_allclose(tagger.predict_proba([[1]])[0], [[1e-100, 1]])


def test_no_number_of_tiny_factors_is_worse_than_one_zero():
    # State 0 never emits symbol 2, and neither does state 1, which also never starts.
    tagger = tagger_of([1, 0], np.eye(2), [[5e-324, 1, 0], [1, 0, 0]])
    assert tagger.predict([[0] * 1000 + [2]]) == [[0] * 1001]


def test_a_path_that_trails_without_bound_wins_in_the_end():
    tagger = tagger_of([0.5, 0.5], np.eye(2), [[1, 0], [1e-300, 1]])
    row = [0] * 100_000 + [1]
    assert tagger.score_samples([row]) == pytest.approx([np.log(0.5) + 100_000 * np.log(1e-300)])
    assert_allclose(tagger.predict_proba([row])[0], [[0, 1]] * len(row))


@pytest.mark.parametrize("mask", [-5000, -1e9, -1e30, np.finfo(float).min])
@pytest.mark.parametrize("scale", [0.01, 3, 2000])
def test_decode_with_wide_gaps_and_masks(scale, mask):
    rng = np.random.default_rng(0)
    paths = np.array(list(product(range(3), repeat=5)))
    for _ in range(10):
        scores, steps = scale * rng.normal(size=(5, 3)), scale * rng.normal(size=(3, 3))
        scores[2, 0] = scores[3, 1] = steps[0, 1] = steps[2, 2] = mask
        with np.errstate(over="ignore"):
            logs = scores[range(5), paths].sum(axis=1) + steps[paths[:, :-1], paths[:, 1:]].sum(1)
        [path], [marginals] = decode([scores], steps, return_marginals=True)
        assert path == paths[logs.argmax()].tolist()
        assert_allclose(marginals, shares(paths, logs, 3), rtol=1e-8, atol=1e-160)


@pytest.mark.parametrize("scale", [1, 1e7])
def test_decode_chooses_between_paths_that_both_cross_a_gap(scale):
    scores, steps = scale * np.array([[0, -200], [-300, 0]]), log(np.eye(2))
    paths, [marginals] = decode([scores], steps, return_marginals=True)
    assert paths == [[1, 1]]
    assert_allclose(marginals, [[np.exp(-100 * scale), 1]] * 2)


def test_a_lexicon_gives_faint_weights_the_same_gain_as_plain_ones():
    def odds(smoothing, lexicon):
        segmenter = HMMSegmenter(model="classic", smoothing=smoothing, lexicon=lexicon)
        [table] = segmenter.fit(*segmented("丙 丙 甲丁乙", "甲乙")).predict_proba(["丁丁"])
        return table[0, 0] / table[0, 3]

    plain, *faint = (odds(each, ["丁丁"]) / odds(each, None) for each in (1, 1e-200, 0))
    assert plain > 1
    assert faint == pytest.approx([plain, plain])


def test_samples_follow_tiny_steps_where_nothing_else_ends_legally():
    X, y = tagged("a/B-X c/E-X", "a/B-X b/I-X c/E-X")
    tagger = HMMTagger(model="classic", smoothing=0, scheme="BIOES")
    tagger.fit(X, y, sample_weight=[1, 1e-320])
    _, tags = tagger.sample(50, 5, random_state=0)
    assert {"".join(tag[0] for tag in row) for row in tags} == {"BIEBE", "BEBIE"}
