"""Arrays of integers, and long sequences. Short lists are the reference."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import assert_same_model

import skhmm
from skhmm._structures.symbols import spell
from skhmm._validation.packed import PIECE, IntegerRows

INTEGERS = st.integers(-(2**63), 2**63 - 1) | st.integers(0, 5) | st.just(-(2**63))


@given(st.lists(INTEGERS) | st.lists(st.integers(0, 5)))
def test_arrays_are_spelt_and_numbered_as_lists_are(values):
    rows = IntegerRows.of([np.array(values, np.int64)])
    ours, theirs = spell(rows), spell([values])
    assert not values or all(map(np.array_equal, ours, theirs))
    distinct, numbers = rows.numbered()
    assert distinct == list(dict.fromkeys(values))
    assert [distinct[number] for number in numbers] == values


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, ">i4", np.int64, np.uint64])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, list])
def test_arrays_give_the_model_of_lists(model, dtype, form):
    random = np.random.default_rng(0)
    X, y, new = (random.integers(0, size, (6, 30)).astype(dtype) for size in (5, 3, 7))
    ours = skhmm.HMMTagger(model=model).fit(form(X), form(y))
    theirs = skhmm.HMMTagger(model=model).fit(X.tolist(), y.tolist())
    assert ours.vocabulary_ == theirs.vocabulary_
    assert_same_model(ours, theirs, form(new))
    assert ours.predict(form(new)) == theirs.predict(new.tolist())
    assert {type(tag) for tag in ours.predict(form(new))[0]} == {int}


def test_arrays_that_do_not_hold_tokens(tagger):
    for row in np.array([True]), np.array([1.0]), np.ma.array([1], mask=True):
        with pytest.raises(TypeError, match="Sentence 1 of X has"):
            tagger.predict([np.array([1]), row])


def coins(symbols):
    tables = [0.5, 0.5], [[0.99, 0.01], [0.02, 0.98]], [[0.3, 0.2, 0.5], [0.2, 0.7, 0.1]]
    return skhmm.HMMTagger.from_probabilities(*tables, [0, 1], symbols)


@pytest.mark.parametrize("symbols", [[0, 1, 2], [-7, 1, 10**12], ["A", "C", "G"]])
def test_a_long_sequence_agrees_with_hmmlearn(symbols):
    hmm = pytest.importorskip("hmmlearn.hmm")
    ours, theirs = coins(symbols), hmm.CategoricalHMM(2, implementation="scaling")
    theirs.startprob_, theirs.transmat_ = ours.startprob_, ours.transmat_
    theirs.emissionprob_ = np.exp(ours.emission_log_prob(symbols)).T
    numbers = np.random.default_rng(0).integers(0, 3, PIECE + 99)
    sequence = np.array(symbols)[numbers]
    for X in [sequence], [sequence.tolist()]:
        assert ours.predict(X) == [theirs.predict(numbers[:, None]).tolist()]
        assert ours.score_samples(X) == pytest.approx([theirs.score(numbers[:, None])])
        np.testing.assert_allclose(ours.predict_proba(X)[0], theirs.predict_proba(numbers[:, None]))


def test_a_bad_token_far_into_a_sequence_is_named():
    with pytest.raises(TypeError, match=f"Sentence 1 of X has None .* at position {PIECE + 1}"):
        coins([*"ACG"]).predict([["A"], ["A"] * (PIECE + 1) + [None]])


def test_a_symbol_that_first_comes_late_is_numbered_last():
    distinct, numbers = IntegerRows.of([np.array([3] * PIECE + [1, 3, 0])]).numbered()
    assert (distinct, numbers[-4:].tolist()) == ([3, 1, 0], [0, 1, 0, 2])


def test_the_limits_of_a_classic_tagger():
    model, zeros = coins([0, 1, 2]), np.zeros(100_000_001, np.int8)
    assert model.score_samples([zeros[:2_000_001]]) < 0
    with pytest.raises(ValueError, match="limit for this call is 100,000,000"):
        model.predict([zeros])
    with pytest.raises(ValueError, match="limit for this call is 2,000,000"):
        model.predict_nbest([zeros[:2_000_001]], 10)


def test_baum_welch():
    X = list(np.random.default_rng(0).integers(0, 4, (3, 200)))
    learner = skhmm.BaumWelch(n_states=2, max_iter=3, random_state=0)
    assert learner.fit(X).bic(X) == learner.fit([row.tolist() for row in X]).bic(X)
