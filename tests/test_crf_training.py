"""Training the conditional random fields."""

import signal
import sys

import numpy as np
import pytest
from crf_oracles import log_partition_and_scores, node_scores
from crf_samples import KINDS, NAMES, chances, job, tokens
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from skhmm import CRFTagger
from skhmm._crf.features import Template, apply_templates, around, compile_templates
from skhmm._crf.training import Schedule, Trainer
from skhmm._inference.lattice import chain_steps, chain_table
from skhmm._validation.schemes import legal_steps


@pytest.fixture(scope="module", params=NAMES)
def fitted(request):
    model, X, y, new = job(request.param)
    return model.fit(X, y), X, y, new


@pytest.mark.parametrize("scheme", [None, "IOB2"])
@pytest.mark.parametrize(
    "labels",
    [[0, 2, 4, 1, 1, 3], [-1, 2, -1, 1, 1, 3], [0, -1, 3, -1, -1, -1], [4, 2, -1, 3, -1, 3]],
    ids=["all known", "some known", "sentences unknown", "illegal"],
)
def test_the_gradient_matches_finite_differences(scheme, labels):
    rng, lengths = np.random.default_rng(0), np.array([3, 1, 2])
    legal = legal_steps(["B-X", "B-Y", "I-X", "I-Y", "O"], scheme)
    attributes = np.array([[1, 1, 2, 1, 3, 2], [1, 2, 0, 3, 4, 5], [500, -900, 0, 2000, 7, 1024]])
    templates = [around("a", 1), Template("b", 2, 1, value="c"), Template("a[-1] a")]
    features = apply_templates(compile_templates(templates, "abc"), attributes.T.copy(), lengths)
    trainer = Trainer(features, np.array(labels), legal, Schedule(1e4, 0.0, negligible=0.0))
    assert {5, 15} & {*trainer.sizes}, "some rows should be full"
    assert {1, 2, 3} & {*trainer.sizes}, "and some not"
    trainer.cells[:], trainer.steps[:] = rng.normal(size=len(trainer.cells)), rng.normal(size=36)

    def loss(weights):
        cells, transitions = weights[:-36], chain_table(weights[-36:], 5)
        tables = node_scores(features, trainer.keys, trainer.sizes, trainer.places, cells, 5)
        total = 0
        for table, gold in zip(tables, np.split(labels, np.cumsum(lengths)[:-1]), strict=True):
            allowed = (gold[:, None] < 0) | (gold[:, None] == np.arange(5))
            # Known labels take as few illegal steps as they can.
            parts = np.where(allowed, table, -np.inf), np.where(legal, transitions, -70)
            total += log_partition_and_scores(table, transitions, legal)[0]
            total -= log_partition_and_scores(*parts, legal | True)[0]
        return total

    before = np.append(trainer.cells, trainer.steps)
    expected = [(loss(before + h) - loss(before - h)) / 2e-5 for h in 1e-5 * np.eye(len(before))]
    # With these sums of squares and that rate, AdaGrad's step is the gradient itself.
    trainer.squares[:] = trainer.step_squares[:] = 1e8
    trainer.learn(np.arange(3), seed=0)
    assert np.abs(expected).max() > 0.5
    used = np.append(np.ones(len(trainer.cells), bool), chain_steps(legal))
    found = before - np.append(trainer.cells, trainer.steps)
    assert_allclose(found[used], np.array(expected)[used], atol=1e-5)


def test_training_finds_the_optimum_of_the_penalised_likelihood():
    # One feature and one token a sentence: the odds of a tag rest on six weights of equal size,
    # and at the optimum alpha times one of them is the gap between seen and expected counts.
    tagger = CRFTagger(alpha=2)
    tagger._SCHEDULE_WITHOUT_HMM = Schedule(
        rate=0.05, dropped=0.0, epochs=(300, 300), negligible=0.0
    )
    tagger.fit([[{"bias": 1}]] * 10, [["a"]] * 9 + [["b"]])
    [[chance, _]] = chances(tagger, [[{"bias": 1}]])
    assert 2 * np.log(chance / (1 - chance)) / 6 == pytest.approx(9 - 10 * chance, rel=0.1)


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

    monkeypatch.setattr(Trainer, "shrink", interrupt)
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
