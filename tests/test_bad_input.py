"""Bad input and limits: each gets a ValueError or TypeError that says where and why."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import POS, SEG, TEXTS
from sklearn.exceptions import NotFittedError

from skhmm import HMMSegmenter, HMMTagger

NAN = float("nan")


def refused(message):
    return pytest.raises((TypeError, ValueError), match=message)


def readers(estimator):
    """Return every method that takes X alone."""
    names = "predict", "predict_proba", "score_samples", "transform", "predict_spans"
    methods = [getattr(estimator, name) for name in names if hasattr(estimator, name)]
    return [*methods, lambda X: estimator.predict_nbest(X, 2)]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (["the cat"], r"Sentence 0 of X is 'the cat'.*\[\["),
        ("the cat", r"X must be a list such as \[\["),
        (None, "X must be a list"),
        ({"a": ["cat"]}, "X must be a list"),
        (np.array(3), "X must be a list"),
        ([["a"], NAN], "Sentence 1 of X is nan"),
        ([["a"], {"b"}], "Sentence 1 of X"),
        ([["a"], b"b"], "Sentence 1 of X"),
        ([["a"], ["b", NAN]], "Sentence 1 of X has nan .* position 1"),
        ([["a"], ["b", None]], "Sentence 1 of X has None"),
        ([["a"], [b"b"]], "Sentence 1 of X has b'b'"),
        ([[1], [1.0]], "Sentence 1 of X has 1.0"),
        ([[1], [True]], "Sentence 1 of X has True"),
        ([["a"], [["b"]]], r"Sentence 1 of X has \['b'\]"),
        ([["a"], [{"word": "b"}]], "Sentence 1 of X has {"),
        (pd.DataFrame({"words": [["a"]]}), "DataFrame"),
        (pl.DataFrame({"words": [["a"]]}), "DataFrame"),
    ],
)
def test_bad_sentences(tagger, X, message):
    y = [["A"] * (len(row) if isinstance(row, list) else 1) for row in X] if type(X) is list else []
    for method in readers(tagger):
        with refused(message):
            method(X)
    for method in tagger.fit, tagger.partial_fit, tagger.score:
        with refused(message):
            method(X, y)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("我们", r"X must be a list such as \["),
        (["我们", NAN], "Item 1 of X is nan"),
        (pd.Series(["我们", None]), "Item 1 of X"),
        (["我们", "书".encode()], "Item 1 of X"),
        ([["我们"]], "Item 0 of X"),
        ({"我们"}, "X must be a list"),
        (pd.DataFrame({"text": ["我们"]}), "DataFrame"),
    ],
)
def test_bad_texts(segmenter, X, message):
    for method in readers(segmenter):
        with refused(message):
            method(X)
    for method in segmenter.fit, segmenter.partial_fit, segmenter.score, segmenter.fit_transform:
        with refused(message):
            method(X, SEG[:2])


def test_a_fault_deep_in_a_large_batch_has_its_own_number(tagger):
    with refused("Sentence 40000 of X has None"):
        tagger.predict([["a"]] * 40_000 + [[None]])


@pytest.mark.parametrize("method", ["fit", "partial_fit", "score"])
@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([["A"], ["B", "C"]], "Sentence 0 has length 2 in X but length 1 in y"),
        ([["A", "B"]], "X has 2 sentences but y has 1"),
        (["AB", "C"], "Sentence 0 of y is 'AB'"),
        ([["A", "B"], None], "Sentence 1 of y is None"),
        ([["A", "B"], [NAN]], r"Sentence 1 of y has nan"),
        ([[0, 1], [True]], r"Sentence 1 of y has True"),
        ([[0, 1], [1.0]], r"Sentence 1 of y has 1.0"),
        ([[("a", "A"), ("b", "B")], ["C"]], "Sentence 1 of y .* pair"),
        ([[("a", "A"), ("b", "B")], [("c", "C", "D")]], "Sentence 1 of y .* pair"),
        ([[("a", "A"), ("b", "B")], [("d", "C")]], "Sentence 1 is not the same text in X and y"),
        ([[("a", "A"), ("b", "B")], [("c", NAN)]], r"Sentence 1 of y has nan"),
        ([[("a", "A"), ("b", "B")]], "X has 2 sentences but y has 1"),
        (None, "y"),
    ],
)
def test_bad_tags(method, y, message):
    with refused(message):
        getattr(HMMTagger(model="classic").fit(*POS), method)([["a", "b"], ["c"]], y)


@pytest.mark.parametrize("method", ["fit", "partial_fit", "score"])
@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([["我们"], ["看"]], "Sentence 1 is not the same text in X and y"),
        ([["我们"], ["看", "书", "大"]], "Sentence 1 is not the same text"),
        ([["我们", "看"], ["书"]], "Sentence 0 is not the same text"),
        ([["我们"], ["看", 7]], "Sentence 1 of y has 7"),
        ([["我们"]], "X has 2 sentences but y has 1"),
        (["sport", "news"], "FrozenEstimator"),
        ([0, 1], "FrozenEstimator"),
        (None, "requires y"),
    ],
)
def test_bad_words(method, y, message):
    with refused(message):
        getattr(HMMSegmenter(model="classic").fit(TEXTS, SEG), method)(["我们", "看书"], y)


@pytest.mark.parametrize("model", ["classic"])
@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1], "Sentence 1 has sample_weight -1"),
        ([1, NAN], "Sentence 1 has sample_weight nan"),
        ([np.inf, 1], "Sentence 0 has sample_weight inf"),
        ([1, 10**400], "sample_weight"),
        ([1], "each of the 2 sentences"),
        ([[1, 1], [1, 1]], "each of the 2 sentences"),
        ([[1], [1, 1]], "one number for each"),
        (["a", "b"], "one number for each"),
    ],
)
def test_bad_weights(task, weights, message):
    estimator, X, y = task
    for method in estimator.fit(X, y).fit, estimator.partial_fit, estimator.score:
        with refused(message):
            method(X[:2], y[:2], sample_weight=weights)


def test_nothing_to_learn_from(task):
    estimator, X, y = task
    for arguments in ([], []), ([X[0][:0]], [[]]), (X, y, np.zeros(len(X))):
        for method in estimator.fit, estimator.partial_fit:
            with refused("nothing to learn"):
                method(*arguments)
    assert not hasattr(estimator, "classes_")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("model", ["Classic", None, ["classic"]]),
        ("smoothing", [-1, NAN, np.inf, 10**400, "1", None, True, [1], 1j]),
        ("n_jobs", [0, 1.5, "2", True, 10**400]),
    ],
)
def test_bad_parameters(task, name, values):
    estimator, X, y = task
    for value in values:
        with refused(f"{name} must"):
            estimator.set_params(**{name: value}).fit(X, y)


def test_bad_n_jobs_is_refused_after_fitting_too(task):
    estimator, X, y = task
    for value in 0, "2":
        for method in readers(estimator.set_params(n_jobs=1).fit(X, y).set_params(n_jobs=value)):
            with refused("n_jobs must"):
                method(X)


def test_only_the_classic_model_takes_no_smoothing():
    with refused('above 0 unless model="classic"'):
        HMMTagger(smoothing=0).fit(*POS)


@pytest.mark.parametrize("scheme", ["BIO2", "", 2, ["IOB2"], np.array(["IOB1", "IOB2"])])
def test_bad_schemes(scheme):
    with refused("scheme must be one of"):
        HMMTagger(scheme=scheme).fit([["a"]], [["O"]])


@pytest.mark.parametrize("n", [0, -1, 1.0, None, True, 10_001, pytest.param(10**400, id="huge")])
def test_bad_n(n):
    with refused("n must be an integer from 1 to 10,000"):
        HMMTagger(model="classic").fit(*POS).predict_nbest(POS[0], n)


@pytest.mark.parametrize(
    ("fixed", "message"),
    [
        ([[None], [None]], "Sentence 1 has length 2 in X but length 1 in fixed"),
        ([[None]], "X has 2 sentences but fixed has 1"),
        ([[None], None], "Sentence 1 of fixed"),
        *[
            ([[0], [0, tag]], "Sentence 1 of fixed .* position 1")
            for tag in (2, "1", 1.0, True, [])
        ],
    ],
)
def test_bad_fixed_tags(fixed, message):
    tagger = HMMTagger(model="classic").fit([["a", "b"]], [[0, 1]])
    with refused(message):
        tagger.predict([["a"], ["a", "b"]], fixed)


def test_swapped_arguments_are_refused_at_once(model):
    words = [[f"w{i}" for i in range(5001)]]
    with refused("5,001 distinct tags.*swapped"):
        HMMTagger(model=model).fit([["N"] * 5001], words)


@pytest.mark.parametrize("model", ["contextual"])
def test_sentences_that_are_too_long(tagger, segmenter):
    with refused("Sentence 1 has 2,000,001 tokens, and the limit"):
        tagger.predict([["a"], ["a"] * 2_000_001])
    with refused("Sentence 1 has 30,000,001 characters, and the limit"):
        segmenter.predict(["a", "a" * 30_000_001])
    with refused("Sentence 0 has 100,000 tokens, and the limit"):
        tagger.predict_nbest([["a"] * 100_000], 10_000)


def test_nothing_answers_before_fit(task):
    estimator, X, y = task
    for method in *readers(estimator), estimator.emission_log_prob, lambda X: estimator.score(X, y):
        with pytest.raises(NotFittedError):
            method(X)
    for name in "classes_", "vocabulary_", "startprob_", "transmat_", "emission_counts_":
        assert not hasattr(estimator, name)
