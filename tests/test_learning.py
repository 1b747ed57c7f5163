"""Counts add: weights, `partial_fit` and `merge` give what one `fit` would."""

import pickle

import numpy as np
import pytest
from samples import POS, SEG, TEXTS, assert_same_model, paired, segmented, tagged
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from skhmm import HMMSegmenter, HMMTagger, merge

CONTEXTUAL = pytest.mark.parametrize("model", ["contextual"])
CLASSIC = pytest.mark.parametrize("model", ["classic"])


@CLASSIC
def test_a_classic_weight_is_a_number_of_repeats(task):
    estimator, X, y = task
    weights = np.arange(len(X)) % 4
    rows = np.arange(len(X)).repeat(weights)
    repeated = clone(estimator).fit([X[i] for i in rows], [y[i] for i in rows])
    assert_same_model(estimator.fit(X, y, weights), repeated)


@CONTEXTUAL
@pytest.mark.parametrize("scale", [1 / 60, 11, 100, 1e-200, 1e99])
@pytest.mark.parametrize("period", [1, 3])
def test_only_the_ratios_of_contextual_weights_matter(task, scale, period):
    estimator, X, y = task
    weights = 1.0 + np.arange(len(X)) % period
    assert_same_model(clone(estimator).fit(X, y, weights * scale), estimator.fit(X, y, weights))


def test_weights_decide_between_sentences(model):
    for weights, winner in ([9, 1], 0), ([1, 9], 1):
        X, y = tagged("go/A", "go/B")
        assert HMMTagger(model=model).fit(X, y, weights).predict(X[:1]) == [y[winner]]
        X, y = segmented("看书", "看 书")
        assert HMMSegmenter(model=model).fit(X, y, weights).predict(X[:1]) == [y[winner]]


def test_weight_zero_is_absence(task):
    estimator, X, y = task
    row = (["new"], ["NEW"]) if isinstance(estimator, HMMTagger) else ("鹅a", ["鹅", "a"])
    weighted = clone(estimator).fit([row[0], *X], [row[1], *y], [0] + [1] * len(X))
    assert_same_model(weighted, estimator.fit(X, y))
    assert weighted.vocabulary_ == estimator.vocabulary_


@pytest.mark.parametrize("weights", [[1e-300, 1e100], [1e-305, 1e-305], [5e-324, 1], [1e100, 1]])
def test_extreme_weights_give_proper_answers(task, weights):
    estimator, X, y = task
    estimator.fit(X, y, np.resize(weights, len(X)))
    assert np.isfinite(estimator.score_samples(X)).all()
    np.testing.assert_allclose(np.vstack(estimator.predict_proba(X)).sum(axis=1), 1)
    assert_same_model(pickle.loads(pickle.dumps(estimator)), estimator)


def test_repeating_the_corpus_keeps_the_guesses_from_endings():
    X, y = tagged(*[f"{stem}ing/V" for stem in "bcdfg"], *[f"{stem}ness/N" for stem in "hjklmn"])
    for repeats in 1, 50:
        tagger = HMMTagger().fit(X * repeats, y * repeats)
        assert tagger.predict([["zing"], ["zness"]]) == [["V"], ["N"]]


@pytest.mark.parametrize("size", [1, 7, 59])
def test_partial_fit_equals_fit(task, size):
    estimator, X, y = task
    weights = np.random.default_rng(0).choice([0.1, 1, 2.5], len(X))
    streamed = clone(estimator)
    for start in range(0, len(X), size):
        rows = slice(start, start + size)
        streamed.partial_fit(X[rows], y[rows], weights[rows])
        if start in (0, 21):
            streamed.predict(X)  # Tables that are built on the way must not go stale.
    assert_same_model(streamed, estimator.fit(X, y, weights))
    assert streamed.vocabulary_ == estimator.vocabulary_
    np.testing.assert_allclose(
        streamed.emission_counts_.toarray(), estimator.emission_counts_.toarray()
    )


def test_partial_fit_learns_new_words_tags_and_schemes(model):
    tagger = HMMTagger(model=model).fit(*tagged("ink/O"))
    assert (tagger.scheme_, tagger.predict([["new"]]), len(tagger.vocabulary_)) == (
        None,
        [["O"]],
        1,
    )
    tagger.partial_fit(*tagged("new/B-X town/I-X"))
    assert (tagger.scheme_, tagger.classes_.tolist()) == ("IOB2", ["B-X", "I-X", "O"])
    assert tagger.predict([["new", "town"]]) == [["B-X", "I-X"]]
    assert len(tagger.vocabulary_) == 3


def test_partial_fit_can_make_a_guest_script_native(segmenter):
    X, y = segmented(*["the cat sleeps", "a dog runs"] * 20)
    assert segmenter.predict(["thecatruns"]) == [["thecatruns"]]
    whole = clone(segmenter).fit(TEXTS + X, SEG + y)
    assert_same_model(segmenter.partial_fit(X, y), whole, ["thecatruns", "我看dog"])
    assert len(segmenter.predict(["thecatruns"])[0]) > 1


def test_an_empty_batch_adds_nothing(task):
    estimator, X, y = task
    padded = clone(estimator).fit(X, y).partial_fit([], []).partial_fit(X, y, np.zeros(len(X)))
    assert_same_model(padded, estimator.fit(X, y))


def test_a_loaded_model_goes_on_learning(task):
    estimator, X, y = task
    loaded = pickle.loads(pickle.dumps(clone(estimator).fit(X[:20], y[:20])))
    assert_same_model(loaded.partial_fit(X[20:], y[20:]), estimator.fit(X, y))


def test_merge_equals_fit_in_any_order(task):
    estimator, X, y = task
    weights = np.repeat([0.5, 1, 3], 20)
    shards = [
        clone(estimator).fit(X[start:stop], y[start:stop], weights[start:stop])
        for start, stop in [(0, 1), (1, 25), (25, 60)]
    ]
    before = [pickle.dumps(shard) for shard in shards]
    estimator.fit(X, y, weights)
    assert_same_model(merge(shards), estimator)
    assert_same_model(merge(reversed(shards)), estimator)
    merge(shards[:1]).partial_fit(X, y)
    assert [pickle.dumps(shard) for shard in shards] == before


def test_merge_takes_the_parameters_of_the_first():
    first = HMMSegmenter(smoothing=3, user_words=["看书"]).fit(TEXTS, SEG)
    merged = merge([first, HMMSegmenter().fit(TEXTS, SEG)])
    assert merged.get_params() == first.get_params()
    assert_same_model(merged, clone(first).fit(TEXTS * 2, SEG * 2))


def test_counts_that_do_not_add_are_refused():
    tagger = HMMTagger().fit(*POS)
    for others, error, message in [
        ([HMMTagger(model="classic").fit(*POS)], ValueError, "model 1 has model='classic'"),
        ([HMMTagger().fit(POS[0], paired(*POS))], ValueError, "pairs"),
        ([HMMSegmenter().fit(TEXTS, SEG)], TypeError, "all of one kind"),
        (["model.joblib"], TypeError, "model 1 is 'model.joblib'"),
        ([HMMTagger()], NotFittedError, "not fitted"),
    ]:
        with pytest.raises(error, match=message):
            merge([tagger, *others])
    with pytest.raises(ValueError, match="at least one"):
        merge([])
    with pytest.raises(TypeError, match="models must be a list"):
        merge(tagger)
    with pytest.raises(ValueError, match="pairs"):
        tagger.partial_fit(POS[0], paired(*POS))
    with pytest.raises(ValueError, match="do not add"):
        tagger.set_params(model="classic").partial_fit(*POS)
    assert_same_model(tagger, HMMTagger().fit(*POS))


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_failed_fit_loses_nothing(task, method):
    estimator, X, y = task
    reference = clone(estimator).fit(X, y)
    estimator.fit(X, y)
    for arguments in [(X, [*y[:-1], [None] * len(y[-1])]), (X, y[1:]), (X, y, -np.ones(len(X)))]:
        with pytest.raises((TypeError, ValueError)):
            getattr(estimator, method)(*arguments)
    with pytest.raises(ValueError, match="smoothing"):
        getattr(estimator.set_params(smoothing=-1), method)(X, y)
    assert_same_model(estimator, reference)
    estimator.set_params(smoothing=1.0)
    assert_same_model(estimator.partial_fit(X, y), reference.partial_fit(X, y))


def test_tags_that_pass_a_limit_only_in_total_add_nothing():
    tagger = HMMTagger(model="classic").fit(*POS)
    with pytest.raises(ValueError, match="5,003 distinct tags"):
        tagger.partial_fit([["new"] * 4999], [range(4999)])
    with pytest.raises(ValueError, match="does not fit IOB2"):
        tagger.set_params(scheme="IOB2").partial_fit(*tagged("new/B-X"))
    assert_same_model(tagger, HMMTagger(model="classic").fit(*POS))
