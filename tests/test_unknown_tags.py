"""None inside a row of y: learning from such rows, and scoring against them."""

import math
import random
from collections import Counter
from itertools import chain, pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import paired, random_tagged, tagged
from sklearn.frozen import FrozenEstimator

from skhmm import BaumWelch, HMMTagger
from skhmm.metrics import entity_f1_score, segmentation_report, tagging_report, token_f1_score


def half_hidden(y):
    rng = random.Random(0)
    return [[tag if rng.random() < 0.5 else None for tag in row] for row in y]


def test_one_step_counts_the_paths_that_the_known_tags_allow():
    rng = np.random.default_rng(0)
    steps, cells = rng.dirichlet(np.ones(3), 4), rng.dirichlet(np.ones(4), 3)
    start = HMMTagger.from_probabilities(steps[-1], steps[:-1], cells, range(3), range(4))
    X = [[0, 1, 2, 3], [3, 3, 1], [2, 0], [1, 2, 0], [0, 3]]
    y = [[None, 2, None, 0], None, [1, 1], [0, None, None], [None, None]]
    weights = [1, 2, 0.5, 3, 1]
    stepped, emitted = np.zeros((4, 3)), np.zeros((3, 4))
    for row, known, weight in zip(X, y, weights, strict=True):
        allowed = [range(3) if tag is None else [tag] for tag in known or [None] * len(row)]
        paths = {
            path: math.prod(steps[step] for step in pairwise([-1, *path])) * cells[path, row].prod()
            for path in product(*allowed)
        }
        for path, chance in paths.items():
            np.add.at(stepped, ([-1, *path[:-1]], path), weight * chance / sum(paths.values()))
            np.add.at(emitted, (path, row), weight * chance / sum(paths.values()))
    model = BaumWelch(FrozenEstimator(start), max_iter=1).fit(X, y, weights)
    np.testing.assert_allclose(model.emission_counts_.toarray(), emitted)
    found = np.vstack([model.transmat_, model.startprob_])
    np.testing.assert_allclose(found, stepped / stepped.sum(axis=1, keepdims=True))
    assert np.diff(model.set_params(max_iter=9).fit(X, y, weights).log_likelihoods_).min() > -1e-9


@pytest.mark.parametrize("pairs", [False, True])
def test_half_of_the_tags_teach_nearly_as_much_as_all(model, pairs):
    X, y = random_tagged(600)
    test, X, y = (X[400:], y[400:]), X[:400], y[:400]
    known = half_hidden(y)
    learner = BaumWelch(HMMTagger(model=model)).fit(X, paired(X, known) if pairs else known)
    assert learner.score(*test) > HMMTagger(model=model).fit(X, y).score(*test) - 0.03
    assert isinstance(learner.predict(X)[0][0], tuple) == pairs
    counts, tags = learner.emission_counts_.toarray(), learner.classes_.tolist()
    for (word, tag), count in Counter(chain(*paired(X, known))).items():
        assert tag is None or counts[tags.index(tag), learner.vocabulary_[word]] > count - 1e-6


def test_the_scheme_comes_from_the_known_steps_and_survives_a_slip(model):
    X, y = tagged(*["in/O new/B-LOC town/I-LOC is/O red/B-COL"] * 600)
    X, y = [*X, X[0]], [*half_hidden(y), ["O", "I-LOC", None, None, None]]
    learner = BaumWelch(HMMTagger(model=model)).fit(X, y)
    assert learner.scheme_ == "IOB2"
    assert learner.predict(X[:1]) == [["O", "B-LOC", "I-LOC", "O", "B-COL"]]


def test_known_tags_may_be_new_to_a_fitted_start(model):
    start = HMMTagger(model=model).fit(*tagged("a/D cat/N"))
    learner = BaumWelch(start).fit([["a", "cat", "runs"]] * 5, [[None, None, "V"]] * 5)
    assert learner.predict([["a", "cat", "runs"]]) == [["D", "N", "V"]]


@pytest.mark.parametrize("y", [[["A", None]], [None], [[("a", "A"), ("b", None)]]])
def test_the_plain_tagger_names_those_that_can(y):
    with pytest.raises(TypeError, match=r"Sentence 0 of y .*BaumWelch and skhmm.CRFTagger"):
        HMMTagger().fit([["a", "b"]], y)


def test_scores_pass_over_unknown_tags():
    X, y = tagged("a/D cat/N runs/V")
    gold = [["D", None, "N"]]
    tagger = HMMTagger().fit(X, y)
    for model in tagger, BaumWelch().fit(X, y):
        assert model.score(X, gold) == model.score(X, paired(X, gold)) == 0.5
    assert token_f1_score(gold, [["D", "X", "N"]], average="macro") == 1
    report = tagging_report(gold, [["D", "X", "V"]], X=X, known_words=["a"], output_dict=True)
    assert (report["tokens"], list(report["tags"])) == (2, ["D", "N", "V"])
    assert report["confusions"][0]["words"] == ["runs"]
    with pytest.raises(ValueError, match="every tag is None"):
        tagger.score(X, [[None] * 3])


def test_words_that_overlap_an_unknown_tag_are_passed_over():
    gold = [[("ab", "X"), ("cd", None), ("e", "Y")]]
    predicted = [[("ab", "X"), ("c", "X"), ("de", "Y")]]
    assert token_f1_score(gold, predicted) == pytest.approx(2 / 3)
    report = segmentation_report(gold, predicted, output_dict=True)
    assert (report["gold_words"], report["span_and_tag"]["support"]) == (3, 2)


def clear_entities(tags, gold):
    found, start = set(), None
    for place, tag in enumerate([*tags, "O"]):
        if start is not None and tag != "I-" + tags[start][2:]:
            if None not in gold[max(start - 1, 0) : place + 1]:
                found.add((start, place, tags[start][2:]))
            start = None
        if start is None and tag not in ("O", None):
            start = place
    return found


TAGS = ["O", "B-X", "I-X", "B-Y"]
TOKENS = st.tuples(st.sampled_from([*TAGS, None]), st.sampled_from(TAGS))


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(st.lists(TOKENS, min_size=1, max_size=6), max_size=4))
def test_entities_that_touch_an_unknown_tag_do_not_count(rows):
    rows = [*rows, [("B-X", "B-X")]]
    gold, predicted = ([[pair[side] for pair in row] for row in rows] for side in (0, 1))
    ours, theirs = (
        {(i, entity) for i, row in enumerate(side) for entity in clear_entities(row, gold[i])}
        for side in (gold, predicted)
    )
    expected = 2 * len(ours & theirs) / (len(ours) + len(theirs))
    assert entity_f1_score(gold, predicted) == pytest.approx(expected)
    report = tagging_report(gold, predicted, output_dict=True)
    assert report["entities"]["f1-score"] == pytest.approx(expected)


def test_unknown_tags_have_no_say_in_the_strict_scheme():
    gold = [[None, "I-X", "O", None, "I-X", "O", "B-Y"]]
    assert entity_f1_score(gold, [["O"] * 6 + ["B-Y"]], strict=True) == 1
