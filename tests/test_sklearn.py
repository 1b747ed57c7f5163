"""The estimators inside scikit-learn's tools."""

import copy
import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from samples import assert_same_model, paired, random_segmented
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    cross_val_predict,
    cross_val_score,
    cross_validate,
    learning_curve,
)
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks, estimator_html_repr
from sklearn.utils.validation import check_is_fitted

from skhmm import HMMSegmenter, HMMTagger
from skhmm.metrics import token_f1_score, token_f1_scorer, word_f1_score

DEFAULT_MODEL = pytest.mark.parametrize("model", ["contextual"])


def take(rows, indices):
    return [rows[index] for index in indices]


def folds(estimator, X, y, weights=None):
    """Yield each of three folds' fitted estimator, test data and test rows."""
    for train, test in KFold(3).split(X):
        fitted = clone(estimator).fit(
            take(X, train), take(y, train), None if weights is None else weights[train]
        )
        yield fitted, take(X, test), take(y, test), test


def tagged_texts(n_texts, seed=0):
    texts, words = random_segmented(n_texts, seed)
    return texts, paired(words, [[f"n{len(word)}" for word in row] for row in words])


# The other checks feed an estimator tables of numbers. The tests below stand in for them.
@pytest.mark.parametrize(
    "check",
    [
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_get_params_invariance",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_set_params",
        "check_valid_tag_types",
    ],
)
@pytest.mark.parametrize("kind", [HMMTagger, HMMSegmenter])
def test_estimator_checks(kind, check):
    getattr(estimator_checks, check)(kind.__name__, kind())


def test_fit_returns_self_and_changes_no_parameter_or_input(task):
    estimator, X, y = task
    weights = np.linspace(1, 2, len(X))
    before = copy.deepcopy((estimator.get_params(), X, y, weights.tolist()))
    assert estimator.fit(X, y, weights) is estimator.partial_fit(X, y, weights) is estimator
    check_is_fitted(estimator)
    saved = pickle.dumps(estimator)
    estimator.score(X, y, weights)
    assert pickle.dumps(estimator) == saved
    assert (estimator.get_params(), X, y, weights.tolist()) == before


def test_a_clone_is_unfitted_and_a_copy_is_independent(task):
    estimator, X, y = task
    estimator.set_params(smoothing=0.5, n_jobs=2).fit(X, y)
    assert clone(estimator).get_params() == estimator.get_params()
    assert not hasattr(clone(estimator), "classes_")
    for duplicate in copy.copy, copy.deepcopy:
        duplicate(estimator).partial_fit(X, y)
    assert_same_model(estimator, clone(estimator).fit(X, y))


def test_notebooks_can_show_an_estimator(task):
    estimator, X, y = task
    assert type(estimator).__name__ in estimator_html_repr(estimator)
    assert type(estimator).__name__ in estimator_html_repr(estimator.fit(X, y))


def test_cross_validation(task):
    estimator, X, y = task
    fitted = list(folds(estimator, X, y))
    scores = [model.score(X_test, y_test) for model, X_test, y_test, _ in fitted]
    assert cross_val_score(estimator, X, y, cv=3).tolist() == scores
    answers = [row for model, X_test, *_ in fitted for row in model.predict(X_test)]
    assert list(cross_val_predict(estimator, X, y, cv=3)) == answers


@DEFAULT_MODEL
def test_cross_val_predict_when_a_fold_has_equal_lengths(task):
    estimator, X, y = task
    X, y = [X[0], X[0], X[1], X[2]] * 2, [y[0], y[0], y[1], y[2]] * 2
    assert list(cross_val_predict(estimator, X, y, cv=4)) == y
    assert list(cross_val_predict(estimator, X[:2] * 2, y[:2] * 2, cv=2)) == y[:2] * 2


def test_learning_curve(task):
    estimator, X, y = task
    curve = partial(learning_curve, estimator, X, y, cv=3, train_sizes=[3, 40])
    _, _, scores = curve()
    assert scores[1].tolist() == cross_val_score(estimator, X, y, cv=3).tolist()
    assert scores[0].mean() < scores[1].mean()
    np.testing.assert_allclose(curve(exploit_incremental_learning=True)[2], scores)


@DEFAULT_MODEL
def test_a_parallel_search_with_several_metrics(task):
    estimator, X, y = task
    own = token_f1_score if isinstance(estimator, HMMTagger) else word_f1_score
    search = GridSearchCV(
        estimator,
        {"smoothing": np.array([0.3, 1000]), "model": np.array(["classic", "contextual"])},
        scoring={"f1": token_f1_scorer, "own": make_scorer(own)},
        refit="f1",
        cv=3,
        n_jobs=2,
        error_score="raise",
    ).fit(X, y)
    results = search.cv_results_
    serial = [
        cross_val_score(clone(estimator).set_params(**params), X, y, cv=3).mean()
        for params in results["params"]
    ]
    assert results["mean_test_f1"] == pytest.approx(serial)
    assert results["mean_test_own"] == pytest.approx(serial)
    assert len(set(serial)) > 2
    assert search.predict(X) == estimator.set_params(**search.best_params_).fit(X, y).predict(X)


def test_a_segmenter_and_a_tagger_are_searched_on_raw_text(model):
    X, y = tagged_texts(60)
    pipeline = make_pipeline(HMMSegmenter(model=model), HMMTagger(model=model))
    grid = {"hmmsegmenter__smoothing": [0.1, 1000], "hmmtagger__smoothing": [0.1, 1000]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(X, y)
    assert len(set(search.cv_results_["mean_test_score"])) > 2

    X, y = tagged_texts(30, seed=1)
    answers = search.predict(X)
    assert [[word for word, _ in row] for row in answers] == search.best_estimator_[0].predict(X)

    def spans(rows):
        return {
            (index, len("".join(word for word, _ in row[:place])), pair)
            for index, row in enumerate(rows)
            for place, pair in enumerate(row)
        }

    f1 = 2 * len(spans(y) & spans(answers)) / (len(spans(y)) + len(spans(answers)))
    assert 0.5 < f1 < 1
    assert search.score(X, y) == pytest.approx(f1) == token_f1_scorer(search, X, y)
    assert len(cross_val_predict(pipeline, X, y, cv=3)) == len(X)


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_a_frozen_segmenter_feeds_a_classifier(output):
    texts, words = random_segmented(90)
    labels = ["books" if "图书馆" in row else "other" for row in words]
    segmenter = HMMSegmenter().fit(texts, words)
    steps = TfidfVectorizer(analyzer=list), LogisticRegression()
    pipeline = make_pipeline(FrozenEstimator(segmenter), *steps)
    search = GridSearchCV(pipeline, {"logisticregression__C": [0.01, 100]}, cv=3)
    assert search.fit(texts, labels).best_score_ > 0.9
    assert "图书馆" in search.best_estimator_[:-1].get_feature_names_out()
    with pytest.raises(TypeError, match="FrozenEstimator"):
        make_pipeline(segmenter, *steps).fit(texts, labels)
    with sklearn.config_context(transform_output=output):
        assert segmenter.transform(texts) == segmenter.fit_transform(texts, words)
        assert isinstance(segmenter.transform(texts), list)


def test_set_output_leaves_a_pipeline_working():
    X, y = tagged_texts(20)
    pipeline = make_pipeline(HMMSegmenter(), HMMTagger())
    expected = clone(pipeline).fit(X, y).predict(X)
    with sklearn.config_context(transform_output="pandas"):
        assert pipeline.fit(X, y).predict(X) == expected


@DEFAULT_MODEL
def test_metadata_routing(task):
    estimator, X, y = task
    weights = np.resize([0.0, 1, 9], len(X))
    expected = [
        model.score(X_test, y_test, weights[test])
        for model, X_test, y_test, test in folds(estimator, X, y, weights)
    ]
    with sklearn.config_context(enable_metadata_routing=True):
        assert make_pipeline(estimator).fit(X, y).score(X, y) == estimator.score(X, y)
        estimator.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        pipeline = make_pipeline(estimator).set_score_request(sample_weight=True)
        for routed in estimator, pipeline, pickle.loads(pickle.dumps(estimator)):
            results = cross_validate(routed, X, y, cv=3, params={"sample_weight": weights})
            assert results["test_score"].tolist() == expected


def test_a_pipeline_routes_weights_and_fixed_tags():
    X, y = tagged_texts(30)
    weights = np.resize([1.0, 9], len(X))
    with sklearn.config_context(enable_metadata_routing=True):
        steps = [kind().set_fit_request(sample_weight=True) for kind in (HMMSegmenter, HMMTagger)]
        steps[1].set_predict_request(fixed=True)
        pipeline = make_pipeline(*steps).fit(X, y, sample_weight=weights)
        assert pipeline.predict(["我"], fixed=[["n3"]]) == [[("我", "n3")]]
    assert_same_model(pipeline[0], HMMSegmenter().fit(X, y, weights))
    words = [[word for word, _ in row] for row in y]
    assert_same_model(pipeline[1], HMMTagger().fit(words, y, weights), words)


def nested(convert):
    return lambda rows: [row if isinstance(row, str) else convert(row) for row in rows]


CONTAINERS = {
    "tuples": lambda rows: tuple(nested(tuple)(rows)),
    "object array": lambda rows: np.fromiter(rows, object),
    "arrays": nested(np.array),
    "pandas": lambda rows: pd.Series(rows, index=range(len(rows), 0, -1)),
    "pandas rows": nested(lambda row: pd.Series(row, index=[7] * len(row))),
    "polars": pl.Series,
}


@DEFAULT_MODEL
@pytest.mark.parametrize("convert", CONTAINERS.values(), ids=CONTAINERS)
def test_containers(task, convert):
    estimator, X, y = task
    weights = np.resize([1.0, 3], len(X))
    series = pd.Series(weights, index=range(len(X), 0, -1))
    converted = clone(estimator).fit(convert(X), convert(y), series)
    assert_same_model(converted, estimator.fit(X, y, weights))
    assert converted.predict(convert(X)) == estimator.predict(X)
    scores = cross_val_score(estimator, convert(X), convert(y), cv=2, error_score="raise")
    assert scores.tolist() == cross_val_score(estimator, X, y, cv=2).tolist()


@DEFAULT_MODEL
def test_predictions_make_a_column(task):
    estimator, X, y = task
    answers = estimator.fit(iter(X), iter(y)).predict(iter(X))
    assert pd.DataFrame({"X": X}).assign(y=answers)["y"].tolist() == answers
    assert pl.Series(answers).to_list() == answers
