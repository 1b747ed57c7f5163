"""Training the conditional random fields."""

import pickle
import signal
import sys

import numpy as np
import pytest
from crf_oracles import log_partition_and_scores, node_scores
from crf_samples import KINDS, NAMES, chances, job, tokens
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import clone

from skhmm import CRFTagger
from skhmm._crf.corpus import Corpus
from skhmm._crf.features import Features, Template, apply_templates, around, compile_templates
from skhmm._crf.training import Schedule, Trainer
from skhmm._inference.lattice import chain_steps, chain_table
from skhmm._validation.schemes import legal_steps


@pytest.fixture(scope="module", params=NAMES)
def fitted(request):
    model, X, y, new = job(request.param)
    return model.fit(X, y), X, y, new


@pytest.mark.parametrize(("scheme", "margin"), [(None, 0), ("IOB2", 0), ("IOB2", 1.5)])
@pytest.mark.parametrize(
    "labels",
    [[0, 2, 4, 1, 1, 3], [-1, 2, -1, 1, 1, 3], [0, -1, 3, -1, -1, -1], [4, 2, -1, 3, -1, 3]],
    ids=["all known", "some known", "sentences unknown", "illegal"],
)
def test_the_gradient_matches_finite_differences(scheme, margin, labels):
    rng, lengths = np.random.default_rng(0), np.array([3, 1, 2])
    legal = legal_steps(["B-X", "B-Y", "I-X", "I-Y", "O"], scheme)
    attributes = np.array([[1, 1, 2, 1, 3, 2], [1, 2, 0, 3, 4, 5], [500, -900, 0, 2000, 7, 1024]])
    templates = [around("a", 1), Template("b", 2, 1, value="c"), Template("a[-1] a")]
    features = apply_templates(compile_templates(templates, "abc"), attributes.T.copy(), lengths)
    schedule = Schedule(1.0, negligible=0.0, first_square=1e12, margin=margin, growth=10.0)
    trainer = Trainer(features, np.array(labels), legal, schedule)
    assert {5, 15} & {*trainer.sizes}, "some rows should be full"
    assert {1, 2, 3} & {*trainer.sizes}, "and some not"
    own = trainer.weights[: len(trainer.places) + 36]
    own[:] = rng.normal(size=len(own))

    def loss(weights):
        cells, transitions = weights[:-36], chain_table(weights[-36:], 5)
        tables = node_scores(features, trainer.keys, trainer.sizes, trainer.places, cells, 5)
        total = 0
        for table, gold in zip(tables, np.split(labels, np.cumsum(lengths)[:-1]), strict=True):
            allowed = (gold[:, None] < 0) | (gold[:, None] == np.arange(5))
            # Known labels take as few illegal steps as they can.
            parts = np.where(allowed, table, -np.inf), np.where(legal, transitions, -70)
            total += log_partition_and_scores(table + margin * ~allowed, transitions, legal)[0]
            total -= log_partition_and_scores(*parts, legal | True)[0]
        return total

    before = own.astype(float)
    expected = [(loss(before + h) - loss(before - h)) / 2e-5 for h in 1e-5 * np.eye(len(before))]
    # With those sums of squares and this rate, a step is the gradient times the gain for size.
    trainer.learn(np.arange(3), 1e6, seed=0)
    assert np.abs(expected).max() > 0.5
    used = np.append(np.ones(len(trainer.places), bool), chain_steps(legal))
    found = (before - own) / (1 + 10 * np.minimum(np.abs(before), 2))
    assert_allclose(found, np.array(expected) * used, atol=1e-5)


def overlapping(n, seed=0):
    """Return short records whose tags follow from two features, among many rare ones."""
    rng, X, y = np.random.default_rng(seed), [], []
    for _ in range(n):
        kinds, words = rng.integers(0, 3, 4).tolist(), rng.integers(0, 300, 4).tolist()
        X.append([])
        for kind, word in zip(kinds, words, strict=True):
            X[-1].append({"kind": str(kind), **{f"part{i}": str(word) for i in range(20)}})
        y.append([a if a else 3 + b % 2 for a, b in zip(kinds, [0, *kinds], strict=False)])
    return X, y


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_training_finds_the_optimum_of_the_penalised_likelihood(l1_ratio):
    # Sentences of one token are a logistic regression, with two intercepts.
    rng = np.random.default_rng(0)
    table = rng.normal(size=(100, 6)).clip(-3, 3)
    labels = (table[:, :3] + rng.gumbel(size=(100, 3))).argmax(axis=1)
    design = np.column_stack([table, np.ones((100, 2))])

    def objective(parts):
        weights = (parts[:24] - parts[24:]).reshape(8, 3)
        logs = log_softmax(design @ weights, axis=1)[range(100), labels]
        return 4 * (l1_ratio * parts.sum() + (1 - l1_ratio) / 2 * np.sum(weights**2)) - logs.sum()

    best = minimize(objective, np.zeros(48), bounds=[(0, None)] * 48).x
    tagger = CRFTagger(alpha=4, l1_ratio=l1_ratio)
    tagger._SCHEDULE_WITHOUT_HMM = Schedule(rate=0.1, epochs=(250, 250), growth=10.0)
    X = [[{"x": row}] for row in table]
    expected = softmax(design @ (best[:24] - best[24:]).reshape(8, 3), axis=1)
    assert_allclose(chances(tagger.fit(X, labels[:, None]), X), expected, atol=0.02)


@pytest.mark.parametrize("times", [1, 5])
def test_rare_features_do_not_crowd_out_a_rule(times):
    X, y = overlapping(100)
    assert CRFTagger().fit(X * times, y * times).score(*overlapping(200, 1)) > 0.99


def test_l1_shrinks_the_file():
    X, y = overlapping(100)
    sizes = [len(pickle.dumps(CRFTagger(l1_ratio=ratio).fit(X, y))) for ratio in (0, "auto")]
    assert sizes[1] < sizes[0] / 2


@pytest.mark.parametrize("value", [-0.1, 1.1, np.nan, "l1", None, np.zeros(2)])
def test_a_bad_l1_ratio(value):
    with pytest.raises((TypeError, ValueError), match="l1_ratio"):
        CRFTagger(l1_ratio=value).fit([["a"]], [["x"]])


def test_a_margin_leaves_probabilities_near_the_frequencies():
    tagger = CRFTagger().fit([[{"bias": 1}]] * 400, [["a"]] * 280 + [["b"]] * 120)
    assert chances(tagger, [[{"bias": 1}]])[0, 0] == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize("length", [257, 5000])
def test_a_long_sentence_teaches_as_much_as_many_short_ones(length):
    # Only the steps tell the tags, and no piece but the first may start a chunk at will.
    tags = ["B-X", "I-X", "E-X", "O"] * 1250
    X = [[{"bias": 1, "first": i == 0} for i in range(length)]]
    y = [[*tags[: length - length % 4], *["O"] * (length % 4)]]
    tagger = CRFTagger(scheme="BIOES").fit(X, y)
    assert tagger.predict([X[0][:40]]) == [tags[:40]]
    assert chances(tagger, [X[0][:40]]).max(axis=1).min() > 0.8


@given(st.lists(st.integers(1, 2000), min_size=1, max_size=6))
def test_pieces_cover_the_sentences(lengths):
    empty = np.zeros(0)
    corpus = Corpus.of(Features(np.array(lengths), empty, empty, empty), empty)
    pieces = corpus.features.lengths
    assert 0 < pieces.min() <= pieces.max() <= 256
    assert np.bincount(corpus.sentences, pieces).tolist() == lengths
    assert corpus.is_cut.tolist() == [False, *(np.diff(corpus.sentences) == 0), False]


def test_fits_repeat_under_random_state(fitted):
    model, X, y, new = fitted
    assert_array_equal(chances(clone(model).fit(X, y), new), chances(model, new))
    other = clone(model).set_params(random_state=1).fit(X, y)
    assert not np.array_equal(chances(other, new), chances(model, new))


def test_alpha_flattens_the_probabilities(fitted):
    model, X, y, new = fitted
    tight = clone(model).set_params(alpha=1000).fit(X, y)
    assert chances(tight, new).max(axis=1).mean() < chances(model, new).max(axis=1).mean() - 0.05


def test_only_the_ratios_of_weights_matter_and_zero_drops_a_sentence(fitted):
    model, X, y, new = fitted
    extra = ([X[0], X[1][:0]], [y[0], []])
    weighted = clone(model).fit(extra[0] + X, extra[1] + y, [0, 3] + [8] * len(X))
    assert_allclose(chances(weighted, new), chances(model, new), atol=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_the_heavier_sentences_win(kind):
    X, y = tokens(kind, [["a", "b"]] * 20), [["x", "y"], ["y", "x"]] * 10
    assert CRFTagger().fit(X, y, [9, 1] * 10).predict(X[:1]) == y[:1]
    assert CRFTagger().fit(X, y, [1, 9] * 10).predict(X[:1]) == y[1:2]


def test_progress_is_shown_only_when_asked_for(capsys):
    model, X, y, _ = job("words", 5)
    model.fit(X, y)
    assert capsys.readouterr() == ("", "")
    model.set_params(verbose=True).fit(X, y)
    assert "100%" in capsys.readouterr().err


def test_an_interrupted_fit_keeps_the_model(fitted, monkeypatch):
    model, X, y, new = fitted
    before = chances(model, new)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Trainer, "learn", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X[:9], y[:9])
    assert_array_equal(chances(model, new), before)


@pytest.mark.skipif(sys.platform == "win32", reason="needs an interval timer")
def test_ctrl_c_inside_a_kernel_is_a_keyboard_interrupt():
    # With this many tags, nearly all of a long fit is spent in the forward-backward kernel.
    X, y = [[{"a": 1}] * 400] * 200, [list(range(400))] * 200
    CRFTagger().fit([X[0][:2]], [y[0][:2]])
    handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.5)
    try:
        with pytest.raises(KeyboardInterrupt):
            CRFTagger().fit(X, y)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
