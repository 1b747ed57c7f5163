"""BaumWelch with no labels: its starts, when it stops, fixed tables and information criteria."""

import codecs
import pickle
import re
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import POS, random_tagged
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from skhmm import BaumWelch, HMMSegmenter, HMMTagger

BASES = [[0.3, 0.2, 0.2, 0.3], [0.2, 0.3, 0.3, 0.2], [0.35, 0.35, 0.15, 0.15], [0.1, 0.2, 0.3, 0.4]]
DICE = [[1 / 6] * 6, [0.1] * 5 + [0.5]]


def from_tables(steps, emissions, start=None):
    start = np.full(len(steps), 1 / len(steps)) if start is None else start
    return HMMTagger.from_probabilities(start, steps, emissions, *map(range, np.shape(emissions)))


def sticky(size, leave):
    return np.eye(size) * (1 - leave) + leave / size


def two_regimes():
    rng = np.random.default_rng(0)
    return [np.concatenate([rng.choice(4, 5000, p=probs) for probs in BASES[:2]]).tolist()]


CASINO = from_tables([[0.95, 0.05], [0.1, 0.9]], DICE)
SOURCES = {
    "two regimes": (from_tables(sticky(2, 2e-4), BASES[:2]), None),
    "four regimes": (from_tables(sticky(4, 0.004), BASES), (1, 6000)),
    "casino": (CASINO, (1, 3000)),
    "short sequences": (CASINO, (150, 20)),
    "cycle": (from_tables(np.roll(sticky(3, 0.02), 1, 1), BASES[1:]), (1, 4000)),
}


@pytest.mark.parametrize("name", SOURCES)
def test_every_seed_does_as_well_as_the_model_that_drew_the_data(name):
    source, shape = SOURCES[name]
    X = two_regimes() if shape is None else source.sample(*shape, random_state=0)[0]
    size, goal = len(source.classes_), source.score_samples(X).sum()
    assert BaumWelch(n_states=1).fit(X).log_likelihoods_[-1] < goal - 15
    for seed in range(10):
        model = BaumWelch(n_states=size, random_state=seed).fit(X)
        assert model.log_likelihoods_[-1] > goal - 1
        assert model.converged_
        assert model.emission_counts_.sum() == pytest.approx(np.size(X))


def test_every_seed_parts_vowels_from_consonants():
    import this

    text = re.sub("[^a-z]+", " ", codecs.decode(this.s, "rot13").lower())
    for seed in range(10):
        model = BaumWelch(n_states=2, random_state=seed).fit([list(text)])
        states = model.emission_log_prob(list("aeiotnsrl")).argmax(axis=1)
        assert (states == states[0]).tolist() == [True] * 4 + [False] * 5


def test_more_starts_never_do_worse():
    X, _ = random_tagged(40)
    fits = [BaumWelch(n_states=4, n_init=n, random_state=0).fit(X) for n in (1, 2, 5, 11)]
    totals = [fit.log_likelihoods_[-1] for fit in fits]
    assert totals == sorted(totals)
    assert totals[-1] > totals[0]


def test_a_plateau_is_not_convergence():
    X = two_regimes()
    start = from_tables(sticky(2, 1), [[0.26, 0.24, 0.24, 0.26], [0.24, 0.26, 0.26, 0.24]])
    model = BaumWelch(start, max_iter=30).fit(X)
    assert np.diff(model.log_likelihoods_).max() < model.tol * np.size(X)
    assert (model.n_iter_, model.converged_) == (30, False)


def test_the_shape_of_hmmlearn_is_refused():
    x = np.array([0, 1, 2, 1, 0, 3])
    for model in BaumWelch(n_states=2), BaumWelch(FrozenEstimator(CASINO)):
        with pytest.raises(ValueError, match="Every sequence has length 1"):
            model.fit(x[:, None])
        with pytest.raises(TypeError, match="column and lengths"):
            model.fit(x[:, None], [2, 4])
        with pytest.raises(ValueError, match="Every sequence has length 1"):
            model.fit([x]).bic(x[:, None])
        with pytest.warns(UserWarning, match="Every sequence has length 1"):
            model.predict(x[:, None])
    with pytest.raises(ValueError, match="Every sequence has length 1"):
        BaumWelch(HMMSegmenter(), n_states=4).fit(list("我们看书"))


def tables_of(model, symbols):
    return model.startprob_, model.transmat_, np.exp(model.emission_log_prob(symbols)).T


NAMES = {"s": "startprob", "t": "transmat", "e": "emissionprob"}


@pytest.mark.parametrize("learnt", ["ste", "st", "se", "te", "e", "t"])
def test_a_ported_hmmlearn_script(learnt):
    hmm = pytest.importorskip("hmmlearn.hmm")
    X, lengths = np.array(CASINO.sample(1, 300, 0)[0]).T, [100, 150, 50]
    theirs = hmm.CategoricalHMM(2, n_iter=5, tol=0, init_params="", params=learnt)
    theirs.startprob_, theirs.transmat_, theirs.emissionprob_ = tables_of(CASINO, range(6))
    theirs.fit(X, lengths)

    rows = np.split(X[:, 0], np.cumsum(lengths)[:-1])
    fixed = [name for letter, name in NAMES.items() if letter not in learnt]
    ours = BaumWelch(FrozenEstimator(CASINO), fixed_tables=fixed, max_iter=5, tol=0).fit(rows)
    expected = theirs.startprob_, theirs.transmat_, theirs.emissionprob_
    for found, table in zip(tables_of(ours, range(6)), expected, strict=True):
        np.testing.assert_allclose(found, table, rtol=1e-9)
    assert np.concatenate(ours.predict(rows)).tolist() == theirs.predict(X, lengths).tolist()
    # hmmlearn counts the fixed tables' parameters too.
    n_fixed = sum({"startprob": 1, "transmat": 2, "emissionprob": 10}[name] for name in fixed)
    assert ours.aic(rows) == pytest.approx(theirs.aic(X, lengths) - 2 * n_fixed)
    assert ours.bic(rows) == pytest.approx(theirs.bic(X, lengths) - np.log(300) * n_fixed)


@pytest.mark.parametrize("name", NAMES.values())
def test_a_smoothed_table_stays_fixed_beside_new_symbols(name):
    X, y = random_tagged(40)
    start = HMMTagger(model="classic").fit(X[:5], y[:5])
    model = BaumWelch(start, fixed_tables=[name], max_iter=3).fit([*X, ["new"]])
    tables = (tables_of(each, list(start.vocabulary_)) for each in (start, model))
    for other, before, after in zip(NAMES.values(), *tables, strict=True):
        assert np.allclose(before, after, rtol=1e-12, atol=0) == (other == name)


def test_bic_finds_the_number_of_states():
    X, _ = from_tables(sticky(3, 0.01), BASES[1:]).sample(1, 4000, 0)
    scores = [BaumWelch(n_states=n, random_state=0).fit(X).bic(X) for n in (1, 2, 3, 4)]
    assert np.argmin(scores) == 2
    with pytest.raises(ValueError, match="classic"):
        BaumWelch().fit(*POS).aic(POS[0])


def test_a_fit_is_seen_whole_or_not_at_all():
    X, _ = CASINO.sample(2, 20, 0)
    model = BaumWelch(CASINO, max_iter=1).fit(X).set_params(max_iter=2)
    names, seen = ("estimator_", "n_iter_", "log_likelihoods_"), set()
    old = dict(vars(model))

    def look(frame, event, argument):
        frame.f_trace_opcodes = True
        seen.add(tuple(vars(model)[name] is old[name] for name in names))
        return look if "_estimators" in frame.f_code.co_filename else None

    tracer = sys.gettrace()
    sys.settrace(look)
    try:
        model.fit(X)
    finally:
        sys.settrace(tracer)
    assert seen == {(True,) * 3, (False,) * 3}


def test_a_learner_of_format_1_clones_and_fits_again():
    model = joblib.load(Path(__file__).parent / "fixtures/format-1/models.joblib")["em"]
    X, _ = random_tagged(25)
    assert model.get_params() == BaumWelch(n_states=2, max_iter=3, random_state=0).get_params()
    assert model.aic(X) < model.bic(X)
    expected = clone(model).fit(X).predict(X)
    assert pickle.loads(pickle.dumps(model.fit(X))).predict(X) == expected


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.lists(st.text("ab 我1", max_size=5), max_size=3), st.integers(0, 6), st.floats(1e-9, 1e9))
def test_any_small_text_gives_a_proper_model(texts, n_states, weight):
    texts = [*texts, "我我"]
    estimator, X = (None, list(map(list, texts))) if n_states else (HMMSegmenter(), texts)
    model = BaumWelch(estimator, n_states or 4, max_iter=12, random_state=0)
    history = model.fit(X, sample_weight=weight).log_likelihoods_
    assert np.isfinite(history).all()
    assert np.diff(history).min(initial=0) >= -1e-9 * weight
    assert model.startprob_.sum() == pytest.approx(1)
