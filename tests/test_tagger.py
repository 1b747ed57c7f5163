"""What a tagger takes and gives, its chunk schemes, and fixed tags."""

import json
import random
import warnings
from itertools import pairwise, product

import numpy as np
import pytest
from enumeration import iob2_allows
from samples import POS, assert_same_model, paired, random_tagged, tagged

from skhmm import HMMTagger
from skhmm._validation.schemes import SCHEMES, legal_steps


def test_an_unseen_word_spoils_nothing(tagger):
    assert tagger.predict([["the", "zorb", "runs", "."]]) == [["DT", "NN", "VB", "P"]]


def test_a_state_with_no_outgoing_counts(model):
    with warnings.catch_warnings(action="error"):
        tagger = HMMTagger(model=model).fit(*tagged("hi/A", "ok/B"))
        assert tagger.predict([["hi", "ok"]]) == [["A", "B"]]
        assert np.isfinite(tagger.predict_proba([["hi", "ok"]])[0]).all()
        np.testing.assert_allclose(tagger.transmat_.sum(axis=1), 1)


def test_sentence_ends_count():
    tagger = HMMTagger().fit(*tagged(*["a/A x/B"] * 5, *["a/A x/C y/D"] * 6))
    assert tagger.predict([["a", "x"], ["a", "x", "y"]]) == [["A", "B"], ["A", "C", "D"]]


def test_empty_items_keep_their_places(tagger):
    X = [["", "cat"], [], ["dog"]]
    assert list(map(len, tagger.predict(X))) == [2, 0, 1]
    assert [table.shape for table in tagger.predict_proba(X)] == [(2, 4), (0, 4), (1, 4)]
    assert tagger.predict_nbest(X, 2)[1] == [([], pytest.approx(0))]
    assert np.isfinite(tagger.score_samples(X)).all()
    assert tagger.predict([[], []]) == [[], []]


def test_empty_training_sentences_change_nothing(task):
    estimator, X, y = task
    padded = type(estimator)(model=estimator.model).fit([X[0][:0], *X, X[0][:0]], [[], *y, []])
    assert_same_model(padded, estimator.fit(X, y))


def test_an_empty_batch(task):
    estimator, X, y = task
    estimator.fit(X, y)
    assert estimator.predict([]) == estimator.predict_proba([]) == []
    assert estimator.predict_nbest([], 2) == []
    assert estimator.score_samples([]).shape == (0,)
    assert estimator.emission_log_prob([]).shape == (0, 4)


def test_a_refit_forgets(model):
    tagger = HMMTagger(model=model).fit(*tagged("go/A on/A"))
    assert tagger.predict([["go"]]) == [["A"]]
    assert tagger.fit(*tagged("go/B")).predict([["go"]]) == [["B"]]
    assert (tagger.classes_.tolist(), tagger.vocabulary_) == (["B"], {"go": 0})


@pytest.mark.parametrize("size", [1, 3])
def test_equal_lengths_give_the_same_form_as_ever(tagger, size):
    answers = tagger.predict(np.array(POS[0][:size]))
    assert json.loads(json.dumps(answers)) == answers == POS[1][:size]
    assert {type(row) for row in answers} == {list}
    assert np.asarray(answers).shape == np.asarray(tagger.predict_proba(POS[0][:size])).shape
    assert np.asarray(answers).shape == (size,)


def test_integers_and_strings_stay_apart(model):
    X, y = [[1, "1", -1, 2**70, "#1"]] * 3, [["1", 1, 2**70, -5, ""]] * 3
    tagger = HMMTagger(model=model, smoothing=0.01).fit(X, y)
    assert tagger.predict(X) == y
    assert tagger.classes_.tolist() == [-5, 1, 2**70, "", "1"]
    assert len(tagger.vocabulary_) == 5


def test_numpy_scalars_are_plain_values(model):
    X, y = np.array([[3, 4], [4, 3]], np.uint8), np.array([[10, 20], [20, 10]])
    tagger = HMMTagger(model=model).fit([list(row) for row in X], [list(row) for row in y])
    assert json.dumps(tagger.predict(X)) == "[[10, 20], [20, 10]]"
    assert tagger.classes_.dtype == np.int64


def test_tokens_are_compared_in_full(model):
    words = ["a", "a\0", "\0a", "a\0\0", "", "\ud83d", "\ud83d\ude00", "😀", "a" * 99, "a" * 100]
    X, y = [[word] for word in words], [[tag] for tag in range(len(words))]
    assert HMMTagger(model=model).fit(X * 9, y * 9).predict(X) == y


def test_pairs_are_learnt_and_predicted(tagger):
    pairs = paired(*POS)
    of_pairs = HMMTagger(model=tagger.model).fit(POS[0], [list(map(list, row)) for row in pairs])
    assert of_pairs.predict(POS[0]) == pairs
    assert of_pairs.predict_nbest(POS[0], 2)[0][0][0] == pairs[0]
    assert of_pairs.predict([["a", "cat"]], [[None, ("cat", "P")]])[0][1] == ("cat", "P")
    assert of_pairs.score(*POS) == of_pairs.score(POS[0], pairs) == tagger.score(POS[0], pairs) == 1


@pytest.mark.parametrize("row", [list, tuple, np.array])
def test_pairs_of_integers(row):
    tagger = HMMTagger().fit([row([1, 2])], [[(1, 7), (2, 8)]])
    assert tagger.predict([row([1, 2])]) == [[(1, 7), (2, 8)]]
    assert tagger.score([row([1, 2])], [[(1, 7), (2, 7)]]) == 0.5
    with pytest.raises(ValueError, match="Sentence 1 has other tokens"):
        tagger.fit([row([1]), row([2])], [[(1, 7)], [(3, 8)]])


def test_pairs_that_cut_the_text_otherwise_win():
    tagger = HMMTagger().fit([["ab", "c"]], [[("a", "X"), ("bc", "Y")]])
    assert set(tagger.vocabulary_) == {"a", "bc"}
    gold = [[("a", "X"), ("b", "Y"), ("c", "Y")]]
    assert tagger.score([["a", "bc"]], gold) == pytest.approx(2 / 5)


def test_score_is_weighted_token_accuracy(tagger):
    X, y = tagged("the/DT cat/NN sleeps/NN", "a/unseen")
    assert tagger.score(X, y) == 2 / 4
    assert tagger.score(X, y, sample_weight=[1, 5]) == 2 / 8


def test_editing_the_attributes_changes_no_answer(task):
    estimator, X, y = task
    estimator.fit(X[:30], y[:30]).partial_fit(X[30:], y[30:])
    estimator.vocabulary_.clear()
    estimator.classes_[:] = "?"
    for table in estimator.startprob_, estimator.transmat_, estimator.emission_counts_.data:
        table[:] = 0
    fresh = type(estimator)(model=estimator.model).fit(X, y)
    assert_same_model(estimator, fresh)
    assert (estimator.emission_counts_ != fresh.emission_counts_).nnz == 0


def test_model_and_smoothing_wait_for_the_next_fit(task):
    estimator, X, y = task
    before = estimator.fit(X, y).score_samples(X)
    other = {"classic": "contextual", "contextual": "classic"}[estimator.model]
    for change in {"smoothing": 5}, {"model": other}:
        assert np.array_equal(estimator.set_params(**change).score_samples(X), before)
        earlier, before = before, estimator.fit(X, y).score_samples(X)
        assert not np.allclose(before, earlier)


@pytest.mark.parametrize("smoothing", [1e-300, 1e-6, 1e6, 1e100])
def test_extreme_smoothing_gives_proper_answers(task, smoothing):
    estimator, X, y = task
    estimator.set_params(smoothing=smoothing).fit(X[:40], y[:40])
    assert np.isfinite(estimator.score_samples(X)).all()
    np.testing.assert_allclose(np.vstack(estimator.predict_proba(X)).sum(axis=1), 1)
    assert 0 < estimator.score(X, y) <= 1


def test_pruned_tags_keep_a_probability():
    X, y = random_tagged(2000)
    assert np.vstack(HMMTagger().fit(X, y).predict_proba(X[:50])).min() > 0


def test_a_thousand_tags(model):
    X = [[f"w{(i * 7 + j) % 1000}" for j in range(5)] for i in range(1000)]
    y = [[word.upper() for word in row] for row in X]
    tagger = HMMTagger(model=model, smoothing=0.1).fit(X, y)
    assert tagger.predict(X[:3]) == y[:3]
    assert tagger.emission_counts_.nnz == len(tagger.classes_) == 1000


def test_an_entity_never_goes_on_with_another_type(model):
    tagger = HMMTagger(model=model).fit(*tagged("red/B-COL ink/O", "new/B-LOC town/I-LOC"))
    assert tagger.scheme_ == "IOB2"
    X = [["red", "town"], ["town"]]
    for ranking in tagger.predict_nbest(X, 100):
        for tags, _ in ranking:
            assert all(iob2_allows(*step) for step in pairwise([None, *tags]))
    assert tagger.predict_proba(X)[1][0, tagger.classes_.tolist().index("I-LOC")] == 0


def chunked(scheme):
    """Return a corpus in which each word has one tag, so that pruning leaves dead ends."""
    letters = {"BIOES": "BIES", "BILOU": "BILU", "BMES": "BMES", "IOB2": "BIIB", "IOB1": "IIII"}
    begin, inside, end, single = letters[scheme]
    rng, y = random.Random(0), []
    for _ in range(400):
        tags = []
        for kind in rng.choices("XY-", k=4):
            shape = rng.choice([single, begin + end, begin + inside + end])
            if scheme == "IOB1" and tags and tags[-1].endswith(kind):
                shape = "B" + shape[1:]
            tags += ["O"] if kind == "-" else [f"{letter}-{kind}" for letter in shape]
        y.append(tags)
    return [[tag.lower() for tag in row] for row in y], y


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_answer_obeys_the_scheme(model, scheme):
    tagger = HMMTagger(model=model, smoothing=0.01 * (model != "classic")).fit(*chunked(scheme))
    assert tagger.scheme_ == scheme
    classes = tagger.classes_.tolist()
    legal = legal_steps(classes, scheme)

    def obeys(tags):
        return all(legal[step] for step in pairwise([-1, *map(classes.index, tags), -1]))

    X = list(product(tagger.vocabulary_, repeat=3))
    assert all(map(obeys, tagger.predict(X)))
    assert all(obeys(tags) for ranking in tagger.predict_nbest(X, 3) for tags, _ in ranking)
    np.testing.assert_allclose(np.vstack(tagger.predict_proba(X)).sum(axis=1), 1)

    # Any tag can be fixed anywhere that the scheme allows, however unlikely it is for the word.
    paths = list(filter(obeys, product(classes, repeat=3)))
    fixed = [[None, middle, None] for _, middle, _ in paths] + [[a, None, c] for a, _, c in paths]
    for tags, wanted in zip(tagger.predict([["o"] * 3] * len(fixed), fixed), fixed, strict=True):
        assert obeys(tags)
        assert all(tag in (None, own) for tag, own in zip(wanted, tags, strict=True))


def test_dead_ends_leave_contextual_likelihoods_finite():
    tagger = HMMTagger(smoothing=0.01).fit(*chunked("BIOES"))
    assert np.isfinite(tagger.score_samples(list(product(tagger.vocabulary_, repeat=2)))).all()


def test_fixed_tags_that_break_the_scheme_name_their_sentence(model):
    tagger = HMMTagger(model=model).fit(*chunked("IOB2"))
    with pytest.raises(ValueError, match=r"Sentence 1 .*fixed tags"):
        tagger.predict([["o", "o"]] * 3, [[None, None], ["O", "I-X"], ["O", None]])


def test_a_fixed_tag_moves_its_neighbours(tagger):
    X = [["zorb", "zorb"]] * 2
    assert tagger.predict(X, [["DT", None], ["VB", None]]) == [["DT", "NN"], ["VB", "P"]]
    assert tagger.predict(X, [[None, None]] * 2) == tagger.predict(X)


def test_the_scheme_can_be_named_or_switched_off(model):
    X, y = tagged(*["red/B-COL ink/O", "new/B-LOC town/I-LOC"] * 9)
    free = HMMTagger(model=model, scheme=None, smoothing=0.01).fit(X, y)
    assert free.scheme_ is None
    assert free.predict([["town"]], fixed=[["I-LOC"]]) == [["I-LOC"]]
    named = HMMTagger(model=model, scheme="IOB1").fit(X, y)
    assert named.scheme_ == "IOB1"
    assert named.predict([["red"]])[0][0] in ("O", "I-LOC")


def test_a_few_faulty_chunks_do_not_switch_the_scheme_off(model):
    def fitted(n_faults):
        corpus = tagged(*["new/B-X town/I-X"] * 200, *["old/O town/I-X"] * n_faults)
        return HMMTagger(model=model).fit(*corpus)

    assert fitted(2).scheme_ == "IOB2"
    assert fitted(2).predict([["old", "town"]]) != [["O", "I-X"]]
    assert fitted(3).scheme_ is None


def test_a_length_that_the_scheme_cannot_tag_is_named(model):
    tagger = HMMTagger(model=model, scheme="BIOES").fit(*tagged("a/B-X b/E-X"))
    assert tagger.predict([["b", "a"]]) == [["B-X", "E-X"]]
    for method in tagger.predict, tagger.predict_proba, lambda X: tagger.predict_nbest(X, 2):
        with pytest.raises(ValueError, match="Sentence 1 has no legal"):
            method([["a", "b"], ["a"]])
    assert tagger.score_samples([["a"]]) == -np.inf
