"""The textbook model: its tables, given tables, and drawing from them."""

import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from samples import POS, segmented, tagged
from scipy import sparse

from skhmm import HMMSegmenter, HMMTagger

# Starts: N 1, V 2. Steps: N→N 1, N→V 1, V→N 1. N: dogs 2, fish 1. V: fish 2, swim 1.
SMALL = tagged("dogs/N fish/V", "fish/V fish/N dogs/N", "swim/V")
WEATHER = {
    "startprob": [0.6, 0.4],
    "transmat": [[0.7, 0.3], [0.4, 0.6]],
    "emissionprob": [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]],
    "classes": ["wet", "dry"],
    "symbols": ["walk", "shop", "clean"],
}


def classic(smoothing=1.0):
    return HMMTagger(model="classic", smoothing=smoothing)


def test_counts(model):
    tagger = HMMTagger(model=model).fit(*SMALL, sample_weight=[1, 1, 2.5])
    assert tagger.classes_.tolist() == ["N", "V"]
    assert sparse.issparse(tagger.emission_counts_)
    columns = [tagger.vocabulary_[word] for word in ("dogs", "fish", "swim")]
    assert tagger.emission_counts_.toarray()[:, columns].tolist() == [[2, 1, 0], [0, 2, 2.5]]
    assert tagger.emission_counts_.nnz == 4


@pytest.mark.parametrize(
    ("smoothing", "start", "steps", "emissions"),
    [
        (0, [1 / 3, 2 / 3], [[1 / 2, 1 / 2], [1, 0]], np.array([[2, 0], [1, 2], [0, 1]]) / 3),
        (
            1,
            [2 / 5, 3 / 5],
            [[1 / 2, 1 / 2], [2 / 3, 1 / 3]],
            np.array([[3, 1], [2, 3], [1, 2]]) / 6,
        ),
    ],
)
def test_a_taggers_tables(smoothing, start, steps, emissions):
    tagger = classic(smoothing).fit(*SMALL)
    np.testing.assert_allclose(tagger.startprob_, start)
    np.testing.assert_allclose(tagger.transmat_, steps)
    found = np.exp(tagger.emission_log_prob(["dogs", "fish", "swim", "unseen"]))
    np.testing.assert_allclose(found[:3], emissions)
    # The median of the four cells that have a count.
    np.testing.assert_allclose(found[3], (emissions[0, 0] + emissions[1, 0]) / 2)


def test_a_segmenters_tables_give_illegal_steps_nothing():
    segmenter = HMMSegmenter(model="classic").fit(*segmented("图书馆 大", "看 图书"))
    assert segmenter.classes_.tolist() == ["B", "E", "M", "S"]
    np.testing.assert_allclose(segmenter.startprob_, [1 / 2, 0, 0, 1 / 2])
    expected = [
        [0, 1 / 2, 1 / 2, 0],
        [1 / 3, 0, 0, 2 / 3],
        [0, 2 / 3, 1 / 3, 0],
        [2 / 3, 0, 0, 1 / 3],
    ]
    np.testing.assert_allclose(segmenter.transmat_, expected)
    found = np.exp(segmenter.emission_log_prob(["书"]))
    np.testing.assert_allclose(found, [[1 / 7, 2 / 7, 2 / 6, 1 / 7]])


def test_a_row_without_counts_is_uniform():
    np.testing.assert_allclose(classic(0).fit(*tagged("hi/A", "ok/B")).transmat_, 0.5)
    segmenter = HMMSegmenter(model="classic", smoothing=0).fit(*segmented("我 看 书"))
    np.testing.assert_allclose(segmenter.transmat_[0], [0, 0.5, 0.5, 0])
    np.testing.assert_allclose(np.exp(segmenter.emission_log_prob(["书"])), 1 / 3)


def test_an_impossible_sentence_still_gets_answers():
    tagger = classic(0).fit(*POS)
    X = [["the", "cat"], ["cat", "runs", "."], ["a", "dog"]]
    assert np.isneginf(tagger.score_samples(X)).tolist() == [False, True, False]
    assert tagger.predict(X) == [["DT", "NN"], ["NN", "VB", "P"], ["DT", "NN"]]


@pytest.mark.parametrize("smoothing", [0, 0.3, 1])
@pytest.mark.parametrize("length", [1, 4])
def test_likelihoods_sum_to_one(smoothing, length):
    tagger = classic(smoothing).fit(*SMALL)
    X = list(product(tagger.vocabulary_, repeat=length))
    assert np.exp(tagger.score_samples(X)).sum() == pytest.approx(1)


def test_likelihoods_of_texts_sum_to_the_chance_of_a_legal_end():
    segmenter = HMMSegmenter(model="classic").fit(*segmented("图书馆 大", "看 图书"))
    X = list(map("".join, product(segmenter.vocabulary_, repeat=3)))
    _, end, _, single = segmenter.startprob_ @ segmenter.transmat_ @ segmenter.transmat_
    assert np.exp(segmenter.score_samples(X)).sum() == pytest.approx(end + single)


def test_given_tables_come_back():
    tagger = HMMTagger.from_probabilities(**WEATHER)
    assert tagger.classes_.tolist() == WEATHER["classes"]
    np.testing.assert_allclose(tagger.startprob_, WEATHER["startprob"])
    np.testing.assert_allclose(tagger.transmat_, WEATHER["transmat"])
    found = np.exp(tagger.emission_log_prob(WEATHER["symbols"])).T
    np.testing.assert_allclose(found, WEATHER["emissionprob"])
    [[(path, score)]] = tagger.predict_nbest([WEATHER["symbols"]], 1)
    assert path == ["dry", "wet", "wet"]
    joint = math.exp(score + tagger.score_samples([WEATHER["symbols"]])[0])
    assert joint == pytest.approx(0.4 * 0.6 * 0.4 * 0.4 * 0.7 * 0.5)


def assert_agrees_with_hmmlearn(start, steps, emissions, X):
    n_states, n_symbols = emissions.shape
    tagger = HMMTagger.from_probabilities(
        start, steps, sparse.csr_array(emissions), range(n_states), range(n_symbols)
    )
    peer = CategoricalHMM(n_states)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = start, steps, emissions
    for row in X:
        column = np.reshape(row, (-1, 1))
        assert tagger.score_samples([row])[0] == pytest.approx(peer.score(column))
        np.testing.assert_allclose(
            tagger.predict_proba([row])[0], peer.predict_proba(column), atol=1e-8
        )
        # Paths can tie, so compare their probabilities.
        [path] = tagger.predict([row])
        factors = [start[path[0]], *steps[path[:-1], path[1:]], *emissions[path, row]]
        assert np.log(factors).sum() == pytest.approx(peer.decode(column)[0])


@pytest.mark.parametrize("n_states", [1, 3, 20])
def test_given_tables_agree_with_hmmlearn(n_states):
    rng = np.random.default_rng(n_states)
    start, *steps = rng.dirichlet(np.full(n_states, 0.5), n_states + 1)
    X = [rng.integers(7, size=length) for length in (1, 2, 30, 2000)]
    assert_agrees_with_hmmlearn(start, np.array(steps), rng.dirichlet(np.ones(7), n_states), X)


def test_a_left_to_right_model_agrees_with_hmmlearn():
    # The first state falls hundreds of orders of magnitude behind, and cannot be entered again.
    steps, emissions = np.array([[0.99, 0.01], [0, 1]]), np.array([[0.9, 0.1], [0.1, 0.9]])
    X = [[0] * 5 + [1] * 400 + [0] * 300, [0] * 5 + [1] * 400 + [0] * 500]
    assert_agrees_with_hmmlearn(np.array([1.0, 0]), steps, emissions, X)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"startprob": [0.6, 0.6]}, "startprob sums to 1.2"),
        ({"startprob": [1.5, -0.5]}, "negative"),
        ({"startprob": [np.nan, 1]}, "NaN"),
        ({"startprob": None}, "startprob"),
        ({"transmat": [[0.7, 0.3], [0, 0]]}, "Row 1 of transmat"),
        ({"transmat": [[1], [0.5, 0.5]]}, "transmat must be a table"),
        ({"emissionprob": [[1, 0], [0, 1]]}, r"shape \(2, 3\)"),
        ({"emissionprob": [[np.inf, 0, 0], [0, 1, 0]]}, "Row 0 of emissionprob"),
        ({"classes": ["wet", "wet"]}, "none twice"),
        ({"classes": []}, "at least one"),
        ({"symbols": "abc"}, "symbols must be a list"),
        ({"symbols": [1, 2, 0.5]}, "string or an integer"),
    ],
)
def test_bad_tables(change, message):
    with pytest.raises((TypeError, ValueError), match=message):
        HMMTagger.from_probabilities(**WEATHER | change)


def test_samples_follow_the_joint_distribution():
    tagger = classic(0.5).fit(*SMALL)
    X, y = tagger.sample(20_000, 2, random_state=0)
    drawn = Counter((*words, *tags) for words, tags in zip(X, y, strict=True))
    sentences = list(product(tagger.vocabulary_, repeat=2))
    rankings, likelihoods = tagger.predict_nbest(sentences, 4), tagger.score_samples(sentences)
    for words, ranking, likelihood in zip(sentences, rankings, likelihoods, strict=True):
        for tags, score in ranking:
            expected = len(X) * math.exp(likelihood + score)
            assert abs(drawn[*words, *tags] - expected) < 4 * math.sqrt(expected)


def test_sampling_is_repeatable_and_has_the_asked_shape():
    tagger = HMMTagger.from_probabilities(**WEATHER)
    assert tagger.sample(5, 9, 1) == tagger.sample(5, 9, 1) != tagger.sample(5, 9, 2)
    assert tagger.sample(2, 0) == ([[], []], [[], []])
    assert tagger.sample(0, 3) == ([], [])


def test_samples_end_legally():
    corpus = tagged("a/B-X b/E-X c/O", "a/S-X", "a/B-X b/I-X b/E-X")
    _, y = classic().fit(*corpus).sample(200, 3, random_state=0)
    assert {tags[-1] for tags in y} == {"E-X", "O", "S-X"}
    with pytest.raises(ValueError, match="no legal sentence of length 3"):
        classic(0).set_params(scheme="BIOES").fit(*tagged("a/B-X b/E-X")).sample(1, 3)


def test_bad_sampling():
    with pytest.raises(ValueError, match='model="classic"'):
        HMMTagger().fit(*POS).sample(1, 1)
    tagger = classic().fit(*POS)
    for sizes in (-1, 1), (1, -1), (1, 10**9), (10**9, 100), (1.5, 1):
        with pytest.raises((TypeError, ValueError), match="must be an integer"):
            tagger.sample(*sizes)


@pytest.mark.parametrize("method", ["predict", "predict_proba", "score_samples"])
def test_a_symbol_outside_given_tables_is_named_in_a_warning(method):
    tagger = HMMTagger.from_probabilities([1], [[1]], [[0.25] * 4], ["x"], list("ACGT"))
    with pytest.warns(UserWarning, match="Sentence 2 has 'a'"):
        getattr(tagger, method)([list("ACG"), [], list("TaC")])
