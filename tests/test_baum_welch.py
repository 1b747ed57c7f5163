import io
import math
import os
import pickle
import random
from collections import Counter
from itertools import pairwise
from pathlib import Path

import joblib
import numpy as np
import pytest
from enumeration import Textbook, bmes_allows, iob2_allows, states_of
from samples import (
    POS,
    SEG,
    TEXTS,
    assert_same_model,
    paired,
    random_segmented,
    random_tagged,
    tagged,
    unseen_sentences,
)
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline

from skhmm import BaumWelch, HMMSegmenter, HMMTagger
from skhmm._estimators import baum_welch
from skhmm._hmm.em import expectation
from skhmm.io import read_conllu
from skhmm.metrics import entity_f1_score, entity_f1_scorer, token_f1_scorer, word_f1_score

CHUNKS = tagged("new/B-LOC town/I-LOC is/O", "town/B-LOC is/O new/O", "is/O red/B-COL", "red/O")


def hidden(y, every=3):
    """Keep the labels of one sentence in `every`."""
    return [None if index % every else row for index, row in enumerate(y)]


def random_tables(n_states, n_symbols, seed=0):
    rng = np.random.default_rng(seed)
    start = rng.dirichlet(np.ones(n_states))
    return start, *(rng.dirichlet(np.ones(size), n_states) for size in (n_states, n_symbols))


def from_tables(start, steps, emissions):
    names = (range(size) for size in np.shape(emissions))
    return HMMTagger.from_probabilities(start, steps, emissions, *names)


def add_expected_counts(book, raw, weights):
    """Re-estimate a Textbook by listing every path of every raw sentence."""
    steps, cells = Counter(), Counter()
    for sentence, weight in zip(raw, weights, strict=True):
        paths = book.paths(sentence)
        total = sum(paths.values())
        for path, chance in paths.items():
            for step in pairwise([None, *path]):
                steps[step] += weight * chance / total
            for cell in zip(path, sentence, strict=True):
                cells[cell] += weight * chance / total
    book.steps.update(steps)
    book.cells.update(cells)


def assert_tables_match(model, book):
    states, symbols = model.classes_.tolist(), list(model.vocabulary_)
    steps = [[book.transition(a, b) for b in states] for a in [*states, None]]
    np.testing.assert_allclose(np.vstack([model.transmat_, model.startprob_]), steps, atol=1e-12)
    cells = [[book.cells[state, symbol] for symbol in symbols] for state in states]
    np.testing.assert_allclose(model.emission_counts_.toarray(), cells, atol=1e-12)


@pytest.mark.parametrize("smoothing", [0, 0.5])
@pytest.mark.parametrize("kind", ["tags", "chunks", "words"])
def test_one_step_adds_the_expected_counts_of_every_path(kind, smoothing):
    if kind == "words":
        X, y = TEXTS[:4], SEG[:4]
        estimator = HMMSegmenter(model="classic", smoothing=smoothing)
        book = Textbook(X, list(map(states_of, y)), smoothing, bmes_allows, list("BEMS"))
    else:
        X, y = random_tagged(12) if kind == "tags" else CHUNKS
        estimator = HMMTagger(model="classic", smoothing=smoothing)
        allows = iob2_allows if kind == "chunks" else lambda *_: True
        book = Textbook(X, y, smoothing, allows)
    rng = random.Random(0)
    raw = [rng.choices(sorted(book.symbols), k=length) for length in (1, 2, 3, 4, 4, 3, 2, 3)]
    raw = list(map("".join, raw)) if kind == "words" else raw
    if not smoothing:
        assert -math.inf in map(book.log_likelihood, raw)
    weights = [1, 1, 2, 2, 0.5, 0, 1, 3]
    model = BaumWelch(estimator, unlabeled_weight=0.25)
    model.fit(X + raw, y + [None] * len(raw), [1] * len(X) + weights)

    add_expected_counts(book, raw, [0.25 * weight for weight in weights])
    assert_tables_match(model, book)
    paths = map(states_of, y) if kind == "words" else y
    expected = sum(
        sum(map(math.log, [book.transition(*step) for step in pairwise([None, *path])]))
        + sum(math.log(book.emission(*cell)) for cell in zip(path, sentence, strict=True))
        for sentence, path in zip(X, paths, strict=True)
    )
    expected += sum(
        0.25 * w * book.log_likelihood(s) for s, w in zip(raw, weights, strict=True) if w
    )
    assert model.log_likelihoods_ == pytest.approx([expected])


@pytest.mark.parametrize("n_iter", [1, 4])
def test_steps_match_hmmlearn(n_iter):
    hmm = pytest.importorskip("hmmlearn.hmm")
    tables = random_tables(3, 6)
    rng = np.random.default_rng(1)
    X = [rng.integers(6, size=length).tolist() for length in rng.integers(1, 12, 40)]
    flat = np.concatenate(X)[:, None], list(map(len, X))
    theirs = hmm.CategoricalHMM(3, n_iter=n_iter, tol=0, init_params="")
    theirs.startprob_, theirs.transmat_, theirs.emissionprob_ = tables
    theirs.fit(*flat)
    ours = BaumWelch(FrozenEstimator(from_tables(*tables)), max_iter=n_iter, tol=0).fit(X)
    np.testing.assert_allclose(ours.startprob_, theirs.startprob_, rtol=1e-9)
    np.testing.assert_allclose(ours.transmat_, theirs.transmat_, rtol=1e-9)
    emissions = np.exp(ours.emission_log_prob(range(6))).T
    np.testing.assert_allclose(emissions, theirs.emissionprob_, rtol=1e-9)
    assert ours.log_likelihoods_[-1] == pytest.approx(theirs.score(*flat))


@pytest.mark.parametrize("start", ["random", "labels", "labels, then dropped"])
@pytest.mark.parametrize("kind", [HMMTagger, HMMSegmenter])
def test_the_likelihood_never_falls(kind, start):
    X, y = (random_tagged if kind is HMMTagger else random_segmented)(80)
    model = BaumWelch(kind(model="classic", smoothing=0), max_iter=25, tol=0, random_state=0)
    if start == "random":
        model.set_params(n_states=4).fit(X)
    else:
        model.set_params(unlabeled_weight=1 if start == "labels" else np.inf).fit(X, hidden(y, 10))
    history = model.log_likelihoods_
    assert len(history) == model.n_iter_ == 25
    assert not model.converged_
    assert np.diff(history).min() > -1e-9
    assert history[-1] > history[0] + 1
    if start != "labels":
        raw = X if start == "random" else [s for index, s in enumerate(X) if index % 10]
        assert history[-1] == pytest.approx(model.score_samples(raw).sum())


def test_n_states_recovers_the_model_that_drew_the_text():
    emissions = [[0.6, 0.4, 0, 0], [0, 0.05, 0.25, 0.7]]
    X, y = from_tables([0.9, 0.1], [[0.1, 0.9], [0.8, 0.2]], emissions).sample(300, 10, 0)
    model = BaumWelch(n_states=2, random_state=0).fit(X)
    assert model.classes_.tolist() == [0, 1]
    assert model.converged_
    assert 1 < model.n_iter_ < 100
    assert abs(model.score(X, y) - 0.5) > 0.45  # The states' names may be swapped.
    assert model.score(X) == pytest.approx(model.score_samples(X).mean())
    again, other = (BaumWelch(n_states=2, random_state=seed).fit(X) for seed in (0, 1))
    assert again.log_likelihoods_.tolist() == model.log_likelihoods_.tolist()
    assert other.log_likelihoods_[0] != model.log_likelihoods_[0]
    search = GridSearchCV(BaumWelch(random_state=0), {"n_states": [1, 2]}, cv=2).fit(X)
    assert search.best_params_ == {"n_states": 2}


def test_n_states_fits_a_contextual_model_on_the_classic_paths():
    X, _ = random_tagged(60)
    paths = BaumWelch(n_states=3, max_iter=5, random_state=0).fit(X).predict(X)
    model = BaumWelch(HMMTagger(), n_states=3, max_iter=5, random_state=0).fit(X)
    assert_same_model(model, HMMTagger().fit(X, paths))


@pytest.mark.parametrize("kind", [HMMTagger, HMMSegmenter])
def test_self_training_counts_the_best_paths_once(kind, monkeypatch):
    # A segmenter's search for new words, which moves those paths, has tests of its own.
    monkeypatch.setattr(baum_welch, "_new_cuts", baum_welch._answers)
    X, y = (random_tagged if kind is HMMTagger else random_segmented)(90)
    labelled, raw, weights = X[:8], X[8:], [1] * 8 + [0.1] * 82
    expected = kind().fit(labelled, y[:8])
    for n_iter in (1, 2):
        expected = kind().fit(X, y[:8] + expected.predict(raw), weights)
        model = BaumWelch(kind(), max_iter=n_iter).fit(X, y[:8] + [None] * 82)
        assert_same_model(model, expected)
    model.set_params(max_iter=50).fit(X, y[:8] + [None] * 82)
    assert model.converged_
    assert model.n_iter_ < 50
    assert model.log_likelihoods_.size == 0


def test_with_nothing_raw_it_is_the_estimator(task):
    estimator, X, y = task
    model = BaumWelch(estimator).fit(X, y)
    assert not hasattr(estimator, "classes_")
    assert model.n_iter_ == 0
    assert_same_model(model, estimator.fit(X, y))
    model = BaumWelch(clone(estimator), unlabeled_weight=0).fit(X, hidden(y))
    assert_same_model(model, estimator.fit(X[::3], y[::3]))


def test_a_fitted_start_stands_for_its_sentences_and_is_left_alone(task):
    estimator, X, y = task
    expected = BaumWelch(estimator).fit(X, y[:20] + [None] * 40)
    start = clone(estimator).fit(X[:20], y[:20])
    before = pickle.dumps(start)
    assert_same_model(clone(BaumWelch(FrozenEstimator(start))).fit(X[20:]), expected)
    assert_same_model(BaumWelch(start).fit(X[20:]), expected)
    assert pickle.dumps(start) == before
    half = FrozenEstimator(clone(estimator).fit(X[:10], y[:10]))
    assert_same_model(BaumWelch(half).fit(X[10:], y[10:20] + [None] * 40), expected)
    assert_same_model(BaumWelch(half.estimator).fit(X[10:], y[10:20] + [None] * 40), expected)
    assert half.emission_counts_.sum() < start.emission_counts_.sum()


def test_new_symbols_go_where_types_are_and_share_the_smoothing():
    X, y = tagged(*["a/D"] * 3, "x/N", "y/N", "z/N")
    model = BaumWelch(HMMTagger(model="classic", smoothing=2), unlabeled_weight=1)
    model.fit([*X, ["new"]], [*y, None])
    counts = model.emission_counts_.toarray()[:, model.vocabulary_["new"]]
    assert counts == pytest.approx([0.25, 0.75])
    assert model.estimator_.smoothing == pytest.approx(2 * 4 / 5)
    assert np.exp(model.emission_log_prob(["new"]))[0, 1] == pytest.approx((0.75 + 1.6) / 11.75)


def test_the_scheme_and_whole_runs_survive(model):
    X, y = CHUNKS
    tagger = BaumWelch(HMMTagger(model=model)).fit([*X, ["town", "town"]], [*y, None])
    assert tagger.scheme_ == "IOB2"
    # Labelled text that cuts its Latin runs must still be able to.
    texts, words = [*TEXTS, "ab", "cd"], [*SEG, ["a", "b"], ["c", "d"]]
    segmenter = BaumWelch(HMMSegmenter(model=model, smoothing=0.01))
    segmenter.fit([*texts, "我看书 12.5", " ", ""], [*words, None, None, None])
    assert segmenter.predict(["ab", "12.75"]) == [["a", "b"], ["12.75"]]


def test_methods_are_those_of_the_learnt_estimator(task):
    estimator, X, y = task
    model, test = BaumWelch(estimator), unseen_sentences(estimator)
    segments = isinstance(estimator, HMMSegmenter)
    for name in ("transform", "fit_transform", "predict_spans", "get_feature_names_out"):
        assert hasattr(model, name) == segments
    assert not hasattr(model, "classes_")
    with pytest.raises(NotFittedError):
        model.predict(test)
    inner = model.fit(X, hidden(y)).estimator_
    assert_same_model(model, inner)
    assert model.predict_nbest(test, 2) == inner.predict_nbest(test, 2)
    assert model.score(X, hidden(y)) == inner.score(X[::3], y[::3])
    if segments:
        assert model.fit_transform(iter(X), hidden(y)) == inner.predict(X)
        assert model.predict_spans(test) == inner.predict_spans(test)
    else:
        assert model.predict([["the"]], fixed=[["V"]]) == [["V"]]


def test_searches_score_only_the_labelled_sentences(task):
    estimator, X, y = task
    grid = {"estimator__smoothing": [0.1, 1000], "unlabeled_weight": [0.1, 1]}
    scores = [
        GridSearchCV(BaumWelch(estimator), grid, scoring=scoring, cv=2, error_score="raise")
        .fit(X, hidden(y))
        .cv_results_["mean_test_score"]
        for scoring in (None, token_f1_scorer)
    ]
    np.testing.assert_allclose(*scores)
    assert scores[0][0] != scores[0][2]
    assert len(cross_val_predict(BaumWelch(estimator), X, hidden(y), cv=2)) == len(X)


def test_nested_parameters_reach_the_default_estimator():
    assert BaumWelch().set_params(estimator__smoothing=3).fit(*POS).estimator_.smoothing == 3
    assert BaumWelch().set_params(estimator__smoothing=3, n_states=2).estimator.model == "classic"


def test_metrics_pass_over_sentences_without_labels():
    assert entity_f1_score([None, ["B-X", "O"]], [["B-X"], ["B-X", "O"]]) == 1
    assert word_f1_score([["a", "b"], None], [["a", "b"], ["c"]]) == 1
    with pytest.raises(ValueError, match="No sentence has labels"):
        word_f1_score([None], [["c"]])
    X, y = (rows * 6 for rows in CHUNKS)
    assert min(cross_val_score(BaumWelch(), X, hidden(y), scoring=entity_f1_scorer, cv=2)) == 1


def test_a_pipeline_learns_from_pairs_and_raw_text(model):
    pairs = paired(SEG, [[f"L{len(word)}" for word in row] for row in SEG])
    steps = [BaumWelch(kind(model=model, smoothing=0.1)) for kind in (HMMSegmenter, HMMTagger)]
    pipeline = make_pipeline(*steps).fit([*TEXTS, "他们看书"], [*pairs, None])
    assert pipeline.predict(["书很大"]) == [[("书", "L1"), ("很", "L1"), ("大", "L1")]]
    assert pipeline.score(TEXTS, hidden(pairs)) == token_f1_scorer(pipeline, TEXTS, pairs) == 1


def test_saved_models_name_no_private_module(task):
    estimator, X, y = task
    model = BaumWelch(estimator).fit(X, hidden(y))
    file = io.BytesIO()
    joblib.dump(model, file)
    assert b"skhmm._" not in file.getvalue()
    file.seek(0)
    assert_same_model(joblib.load(file), model)
    skops = pytest.importorskip("skops.io")
    trusted = ["skhmm.BaumWelch", f"skhmm.{type(estimator).__name__}"]
    assert_same_model(skops.loads(skops.dumps(model), trusted=trusted), model)


def test_workers_and_chunks_give_the_counts_of_one_batch(monkeypatch):
    X, _ = random_tagged(500)
    start = FrozenEstimator(BaumWelch(n_states=40, max_iter=1, random_state=0).fit(X).estimator_)
    model = BaumWelch(start, unlabeled_weight=np.inf, max_iter=2)
    weights = np.arange(500) // 100 + 1.0
    expected = clone(model).fit(X, sample_weight=80 * weights)

    workers, add_up = [], expectation._add_up
    monkeypatch.setattr(expectation, "_add_up", lambda *a: workers.append(a) or add_up(*a))
    model.set_params(n_jobs=2).fit(X * 80, sample_weight=np.tile(weights, 80))
    assert len(workers) == 4
    np.testing.assert_allclose(model.log_likelihoods_, expected.log_likelihoods_)
    np.testing.assert_allclose(model.transmat_, expected.transmat_)


def test_progress_is_shown_only_when_asked(task, capsys):
    estimator, X, y = task
    BaumWelch(estimator).fit(X, hidden(y))
    assert capsys.readouterr() == ("", "")
    BaumWelch(estimator, verbose=True).fit(X, hidden(y))
    assert "1/1" in capsys.readouterr().err


X3, Y3 = [["a"], ["b"], ["c"]], [["A"], None, ["B"]]


@pytest.mark.parametrize(
    ("params", "X", "y", "error", "message"),
    [
        ({}, X3, None, ValueError, "nothing to start from"),
        ({}, X3, Y3[:2], ValueError, "X has 3 sentences but y has 2"),
        ({}, X3, [None, None, ["A", "B"]], ValueError, "Sentence 2 has length 1 in X"),
        ({}, X3, [None, ["A"], "B"], TypeError, "Sentence 2 of y"),
        ({}, X3, [None, ["A"], [None, "A"]], ValueError, "Sentence 2 has length 1 in X"),
        ({}, [["a"], ["b", 1.5], ["c"]], Y3, TypeError, "Sentence 1 of X has 1.5"),
        ({}, [["a"], "b c", ["c"]], Y3, TypeError, "Sentence 1 of X"),
        ({"n_states": 2}, X3, [None, None, ["A"]], ValueError, "Sentence 2 has labels"),
        ({"n_states": 2}, [[], []], None, ValueError, "nothing to learn"),
        ({"n_states": 0}, X3, None, ValueError, "n_states"),
        ({"n_states": 5000}, [range(10_001)], None, ValueError, "10,001 symbols"),
        ({"n_states": 3, "estimator": HMMSegmenter()}, ["ab"], None, ValueError, "4 states"),
        ({"n_states": 2, "estimator": HMMTagger(smoothing=-1)}, X3, None, ValueError, "smoothing"),
        ({"n_states": 2, "estimator": FrozenEstimator(HMMTagger())}, X3, None, ValueError, "froz"),
        ({"estimator": FrozenEstimator(HMMTagger())}, X3, None, NotFittedError, "not fitted"),
        ({"estimator": 5}, X3, Y3, TypeError, "must be an HMMTagger"),
        ({"unlabeled_weight": math.nan}, X3, Y3, ValueError, "unlabeled_weight"),
        ({"max_iter": 0}, X3, Y3, ValueError, "max_iter"),
        ({"max_iter": "many"}, X3, Y3, TypeError, "max_iter"),
        ({"n_init": 0}, X3, Y3, ValueError, "n_init"),
        ({"fixed_tables": "te"}, X3, Y3, ValueError, "fixed_tables must hold some of"),
        ({"fixed_tables": ["transmat"]}, X3, Y3, ValueError, "needs tables to keep"),
        ({"tol": -1}, X3, Y3, ValueError, "tol"),
        ({"n_jobs": 0}, X3, Y3, ValueError, "n_jobs"),
    ],
)
def test_bad_input_is_named_and_leaves_the_model_as_it_was(params, X, y, error, message):
    model = BaumWelch().fit(*POS)
    before = model.estimator_
    with pytest.raises(error, match=message):
        model.set_params(**params).fit(X, y)
    assert model.estimator_ is before
    assert model.score(*POS) == 1


@pytest.mark.parametrize(("every", "least_gain"), [(33, 0.008), (2, -0.001)])
def test_raw_text_helps_on_ewt(model, every, least_gain):
    folder = Path(os.environ.get("SKHMM_CORPORA", "corpora"))
    paths = [folder / f"en_ewt-ud-{split}.conllu.gz" for split in ("train", "dev")]
    if not all(map(Path.exists, paths)):
        pytest.skip("needs English EWT in the folder that SKHMM_CORPORA names")
    (X, y), dev = map(read_conllu, paths)
    alone = HMMTagger(model=model).fit(X[::every], y[::every]).score(*dev)
    helped = BaumWelch(HMMTagger(model=model)).fit(X, hidden(y, every)).score(*dev)
    assert helped - alone > least_gain


def test_a_path_that_trails_far_and_then_wins_gets_the_counts():
    # The states never meet. After the zeros, the second trails by 286 orders of magnitude.
    start = from_tables([0.5, 0.5], np.eye(2), [[0.9, 0.1], [0.1, 0.9]])
    model = BaumWelch(FrozenEstimator(start), max_iter=1).fit([[0] * 300 + [1] * 250])
    counts = model.estimator_.emission_counts_.toarray()
    np.testing.assert_allclose(counts, np.outer([1, 9.0**-50], [300, 250]), rtol=1e-6)
    np.testing.assert_allclose(model.startprob_, [1, 9.0**-50], rtol=1e-6)
