"""A conditional random field that builds on another model."""

import pickle

import joblib
import numpy as np
import pytest
import skops.io
from crf_samples import NAMES, chances, job, tokens
from numpy.testing import assert_array_equal
from samples import random_segmented, random_tagged
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skhmm import CRFSegmenter, CRFTagger, HMMSegmenter, HMMTagger

COARSE = {"D": "other", "A": "other", "N": "noun", "V": "verb"}


def built_on(name, wrap=FrozenEstimator):
    """Return a CRF of a few sentences that builds on one of more, that one, and their data."""
    first, X, y, new = job(name, 120)
    first.fit(X[20:], y[20:])
    return type(first)(init=wrap(first)).fit(X[:20], y[:20]), first, X, y, new


@pytest.mark.parametrize("n_sentences", [1, 4, 30])
@pytest.mark.parametrize("name", NAMES)
def test_it_is_as_good_as_either_source(name, n_sentences):
    alone, X, y, _ = job(name, 500)
    first = clone(alone).fit(X[30:300], y[30:300])
    few, test = (X[:n_sentences], y[:n_sentences]), (X[300:], y[300:])
    both = clone(alone).set_params(init=first).fit(*few)
    assert both.score(*test) > max(first.score(*test), alone.fit(*few).score(*test)) - 0.02


@pytest.mark.parametrize("kind", ["words", "columns"])
def test_the_tags_may_differ(kind):
    X, y = random_tagged(500)
    first = HMMTagger().fit(X[:300], y[:300])
    X, y = tokens(kind, X), [[COARSE[tag] for tag in row] for row in y]
    alone, both = (CRFTagger(init=init).fit(X[300:306], y[300:306]) for init in (None, first))
    assert list(both.classes_) == ["noun", "other", "verb"]
    assert both.score(X[306:], y[306:]) > alone.score(X[306:], y[306:]) + 0.03


def test_a_tag_that_was_left_out_on_purpose_stays_out_and_a_new_one_is_learnt():
    X, y = random_tagged(300)
    merged = [["D" if tag == "A" else tag for tag in row] for row in y]
    fewer = CRFTagger(init=HMMTagger().fit(X[60:], y[60:])).fit(X[:60], merged[:60])
    assert list(fewer.classes_) == ["D", "N", "V"]
    more = CRFTagger(init=HMMTagger().fit(X[60:], merged[60:])).fit(X[:60], y[:60])
    assert more.score(X[60:], y[60:]) > CRFTagger().fit(X[:60], y[:60]).score(X[60:], y[60:]) - 0.01


def test_the_word_standard_may_differ():
    texts, words = random_segmented(300)
    first = HMMSegmenter().fit(texts[40:], words[40:])
    finer = [[p for w in row for p in ([w[0], w[1]] if w == "我们" else [w])] for row in words]
    both = CRFSegmenter(init=first).fit(texts[:40], finer[:40])
    assert first.predict(["我们看图书馆"]) == [["我们", "看", "图书馆"]]
    assert both.predict(["我们看图书馆"]) == [["我", "们", "看", "图书馆"]]


@pytest.mark.parametrize("wrap", [FrozenEstimator, lambda model: model, make_pipeline])
def test_clones_and_searches_keep_it(wrap):
    model, first, X, y, new = built_on("words", wrap)
    assert_array_equal(chances(clone(model).fit(X[:20], y[:20]), new), chances(model, new))
    search = GridSearchCV(model, {"alpha": [1, 3]}, cv=2).fit(X[:4], y[:4])
    assert search.score(X[4:20], y[4:20]) > first.score(X[4:20], y[4:20]) - 0.03


@pytest.mark.parametrize("name", NAMES)
def test_it_is_saved_once(name, tmp_path):
    model, first, X, y, new = built_on(name)
    joblib.dump(model, tmp_path / "model")
    saved = skops.io.dumps(model)
    names = skops.io.get_untrusted_types(data=saved)
    assert not [name for name in names if name.startswith("skhmm._")]
    for loaded in joblib.load(tmp_path / "model"), skops.io.loads(saved, trusted=names):
        assert_array_equal(chances(loaded, new), chances(model, new))
        assert pickle.dumps(loaded).count(first._state.weights.keys.tobytes()) == 1
    third = type(model)(init=model).fit(X[:9], y[:9])
    assert_array_equal(chances(pickle.loads(pickle.dumps(third)), new), chances(third, new))


@pytest.mark.parametrize("change", ["refit", "edit a list", "set a list", "replace"])
def test_later_changes_do_not_reach_the_fitted_model(change):
    (texts, words), new = random_segmented(60), ["我们看图书馆"]
    first = HMMSegmenter(user_words=["们看"]).fit(texts, words)
    model = CRFSegmenter(init=first).fit(texts[:1], words[:1])
    before = chances(model, new)
    assert "们看" in model.predict(new)[0]
    if change == "refit":
        first.fit(["我们"], [["我", "们"]])
    elif change == "edit a list":
        first.user_words[:] = ["看图", "书馆"]
    elif change == "set a list":
        first.set_params(user_words=None)
    else:
        model.set_params(init=None)
    first.predict(new)
    assert_array_equal(chances(model, new), before)
    assert_array_equal(chances(pickle.loads(pickle.dumps(model)), new), before)


def test_an_initial_model_with_dead_ends_still_has_a_say():
    first = HMMTagger(model="classic", smoothing=0).fit([["a", "b"]], [["x", "y"]])
    model = CRFTagger(init=first).fit([["a", "b"]], [["x", "y"]])
    assert model.predict([["b", "a", "a"]]) == first.predict([["b", "a", "a"]])
    assert np.isfinite(chances(model, [["b", "c"], []])).all()


def test_a_wrong_init_is_refused():
    X, y = random_tagged(9)
    segmenter = HMMSegmenter().fit(*random_segmented(9))
    foreign = make_pipeline(FunctionTransformer(), HMMTagger()).fit(X, y)
    for init in "model.joblib", segmenter, foreign:
        with pytest.raises(TypeError, match="init must be a fitted tagger"):
            CRFTagger(init=init).fit(X, y)
    with pytest.raises(NotFittedError, match="FrozenEstimator"):
        CRFTagger(init=HMMTagger()).fit(X, y)
    with pytest.raises(TypeError, match=r"init cannot read these tokens\. Sentence 0"):
        CRFTagger(init=HMMTagger().fit(X, y)).fit(tokens("dicts", X), y)
