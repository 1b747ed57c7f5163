import pickle
from copy import deepcopy
from itertools import accumulate, chain, pairwise

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval import metrics as seqeval
from seqeval import scheme as seqeval_schemes
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline

import skhmm
from skhmm._kinds import unwrap
from skhmm._scoring import span_f1, token_accuracy
from skhmm._validation.words import check_spelling
from skhmm.metrics import (
    entity_f1_score,
    entity_f1_scorer,
    token_f1_score,
    token_f1_scorer,
    word_f1_score,
)

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)
AVERAGES = ["micro", "macro", "weighted", None]


def rows(*sentences):
    return [sentence.split() for sentence in sentences]


def pairs(*sentences):
    return [[tuple(item.split("/")) for item in row] for row in rows(*sentences)]


def random_tags(letters, seed):
    """Return gold and predicted rows, mostly alike, full of illegal steps and empty sentences."""
    rng = np.random.default_rng(seed)
    tags = ["O", *(f"{letter}-{name}" for letter in letters for name in ("X", "Y-Z"))]
    gold = [rng.choice(tags, rng.integers(8)).tolist() for _ in range(300)]
    return gold, [[t if rng.random() < 0.8 else str(rng.choice(tags)) for t in r] for r in gold]


def test_strict_and_lenient_differ():
    gold, predicted = rows("B-X I-X O B-Y"), rows("I-X I-X O B-Y")
    assert entity_f1_score(gold, predicted) == 1
    assert entity_f1_score(gold, predicted, strict=True) == pytest.approx(2 / 3)


def test_parts_of_speech_are_not_chunk_tags():
    gold, predicted = rows("NOUN NOUN VERB"), rows("NOUN VERB VERB")
    assert token_f1_score(gold, predicted) == pytest.approx(2 / 3)
    with pytest.raises(ValueError, match=r"'NOUN'.*does not fit any chunk scheme"):
        entity_f1_score(gold, predicted)


def test_hyphens_in_types_are_kept():
    assert entity_f1_score([["B-SRC-CITY"]], [["B-DST-CITY"]]) == 0


def test_words_match_by_span_and_counts_are_summed():
    score = word_f1_score(rows("a aa", "d e f g"), rows("aa a", "d e f g"))
    assert score == pytest.approx(2 / 3)


@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize("letters", ["BI", "BIES"])
def test_entities_agree_with_seqeval(letters, average):
    gold, predicted = random_tags(letters, 0)
    expected = seqeval.f1_score(gold, predicted, average=average)
    assert entity_f1_score(gold, predicted, average=average) == pytest.approx(expected)


@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize(
    ("letters", "scheme", "theirs"),
    [("BI", "IOB2", "IOB2"), ("BIES", "BIOES", "IOBES"), ("BILU", "BILOU", "BILOU")],
)
def test_strict_entities_agree_with_seqeval(letters, scheme, theirs, average):
    gold, predicted = random_tags(letters, 1)
    theirs = getattr(seqeval_schemes, theirs)
    expected = seqeval.f1_score(gold, predicted, mode="strict", scheme=theirs, average=average)
    score = entity_f1_score(gold, predicted, strict=True, scheme=scheme, average=average)
    assert score == pytest.approx(expected)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("letters", ["BILU", "BMES"])
def test_schemes_that_only_rename_letters_score_alike(letters, strict):
    expected = entity_f1_score(*random_tags("BIES", 2), strict=strict)
    assert 0 < entity_f1_score(*random_tags(letters, 2), strict=strict) == expected


def test_strict_scoring_reads_iob1_from_the_gold_tags():
    gold, predicted = rows("I-X B-X O I-Y I-Y"), rows("I-X B-X O B-Y I-Y")
    assert entity_f1_score(gold, predicted) == 1
    assert entity_f1_score(gold, predicted, strict=True) == pytest.approx(4 / 5)


@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [
        ("I-X E-X O E-Y", "I-X E-X O E-Y", 1),
        ("I-X E-X O E-Y", "I-X I-X O E-Y", 2 / 3),
        ("I-X E-X O E-Y", "B-X E-X O E-Y", 2 / 3),
        ("I-X E-X I-X O I-Y", "I-X E-X I-X O I-Y", 1),
        ("I-X E-X I-X O I-Y", "I-X E-X I-X O E-Y", 4 / 5),
        ("B-X I-X O B-Y", "B-X I-X O S-Y", 2 / 3),
    ],
)
def test_strict_scoring_follows_the_gold_tags_scheme(gold, predicted, expected):
    assert entity_f1_score(rows(gold), rows(predicted), strict=True) == pytest.approx(expected)


def test_strict_ioe2_agrees_with_seqeval():
    gold, predicted = random_tags("IE", 1)
    expected = seqeval.f1_score(gold, predicted, mode="strict", scheme=seqeval_schemes.IOE2)
    assert entity_f1_score(gold, predicted, strict=True, scheme="IOE2") == pytest.approx(expected)


def test_gold_tags_of_no_scheme_are_not_scored_strictly():
    with pytest.raises(ValueError, match="No gold entity obeys"):
        entity_f1_score(rows("M-X M-X"), rows("M-X M-X"), strict=True)


def test_an_estimator_with_a_kind_is_not_unwrapped():
    class Composite:
        _kind = "text tagger"
        estimator_ = skhmm.HMMSegmenter()

    composite = Composite()
    assert unwrap(make_pipeline(None, FrozenEstimator(composite))) == [composite]


def test_entities_end_with_their_sentence():
    assert entity_f1_score(rows("B-X", "", "I-X"), rows("B-X", "", "O")) == pytest.approx(2 / 3)


def test_entities_of_different_words_match_by_characters():
    gold = [[("New York", "B-LOC"), ("is", "O"), ("Gotham", "B-LOC")]]
    predicted = pairs("New/B-LOC York/I-LOC isGotham/B-LOC")
    assert entity_f1_score(gold, predicted) == 0.5


@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({}, ["B-X", "B-Y-Z"]),
        ({"ignore": None}, ["B-X", "B-Y-Z", "O"]),
        ({"ignore": {"B-X", "O"}}, ["B-Y-Z"]),
        ({"labels": ["O", "absent", "B-X"]}, ["O", "absent", "B-X"]),
    ],
)
def test_tokens_agree_with_scikit_learn(options, labels, average):
    gold, predicted = random_tags("B", 3)
    weights = np.arange(len(gold)) / 7
    expected = f1_score(
        list(chain(*gold)),
        list(chain(*predicted)),
        labels=labels,
        average=average,
        sample_weight=np.repeat(weights, list(map(len, gold))),
        zero_division=0,
    )
    score = token_f1_score(gold, predicted, average=average, sample_weight=weights, **options)
    assert score == pytest.approx(expected)


def test_integer_tags_are_not_strings():
    assert token_accuracy([[1, "1", 2]], [np.array([1, 1, 2])]) == pytest.approx(2 / 3)
    assert token_f1_score([[0, 1, 1]], [[0, 1, 0]], ignore=0) == pytest.approx(2 / 3)


def test_containers_are_read_in_order():
    gold = pd.Series([("A", "B"), np.array(["A"])], index=[5, 2])
    assert token_f1_score(gold, iter(rows("A A", "A"))) == pytest.approx(2 / 3)


def test_pairs():
    gold = pairs("我/r 看/v 书/n 了/u")
    retagged, recut = pairs("我/r 看/n 书/n 了/u"), pairs("我/r 看书/v 了/y")
    assert token_accuracy(gold, retagged) == token_f1_score(gold, retagged) == 3 / 4
    assert span_f1(gold, recut) == token_f1_score(gold, recut) == pytest.approx(2 / 7)
    assert word_f1_score(gold, recut) == span_f1(gold, rows("我 看书 了")) == pytest.approx(4 / 7)
    assert span_f1([[list(pair) for pair in gold[0]]], retagged) == 3 / 4
    with pytest.raises(ValueError, match="Sentence 0 has other words"):
        token_accuracy(gold, recut)


def test_a_word_with_whitespace_is_one_word():
    assert word_f1_score([["10 000", "", "\u3000", "a"]], rows("10000 a")) == 1
    assert word_f1_score([["10 000", "a"]], rows("10 000 a")) == pytest.approx(2 / 5)
    assert span_f1([[("10 000", "m"), ("a", "q")]], pairs("10/m 000/m a/q")) == pytest.approx(2 / 5)


@st.composite
def two_cuts(draw):
    text = draw(st.text("a我\0\ud800😀", max_size=8))
    cuts = [sorted({0, len(text), *draw(st.sets(st.integers(0, len(text))))}) for _ in range(2)]
    return [[text[start:end] for start, end in pairwise(places)] for places in cuts]


@quick
@given(st.lists(two_cuts(), max_size=4))
def test_word_f1_agrees_with_sets_of_spans(sentences):
    sides = [[sentence[side] for sentence in sentences] for side in (0, 1)]
    gold, predicted = (
        {
            (i, span)
            for i, row in enumerate(side)
            for span in pairwise([0, *accumulate(map(len, row))])
        }
        for side in sides
    )
    expected = 2 * len(gold & predicted) / max(len(gold) + len(predicted), 1)
    assert word_f1_score(*sides) == pytest.approx(expected)


@quick
@given(st.lists(st.integers(0, 3), min_size=3, max_size=3))
def test_a_weight_is_a_number_of_repeats(weights):
    tags = rows("B-X I-X O", "B-Y O", "B-X B-Z"), rows("B-X I-X B-X", "B-Y O", "B-X O")
    words = rows("a b c", "de", "f gh"), rows("a bc", "de", "fg h")
    for score, sides, options in [
        (token_accuracy, tags, {}),
        (token_f1_score, tags, {"average": "macro"}),
        (entity_f1_score, tags, {"average": "macro"}),
        (word_f1_score, words, {}),
    ]:
        repeated = ([side[i] for i in np.repeat(range(3), weights)] for side in sides)
        expected = score(*repeated, **options)
        assert score(*sides, sample_weight=weights, **options) == pytest.approx(expected)


@pytest.mark.parametrize("score", [token_f1_score, word_f1_score, entity_f1_score])
@pytest.mark.parametrize("empty", [[], [[], []]])
def test_nothing_to_count_scores_zero(score, empty):
    assert score(empty, empty) == 0


@pytest.mark.parametrize(
    ("score", "gold", "predicted", "error", "message"),
    [
        (token_f1_score, rows("A B", "C"), rows("A", "B C"), ValueError, "Sentence 0 has length 2"),
        (token_f1_score, rows("A"), rows("A", "B"), ValueError, "1 sentences but y_pred has 2"),
        (token_f1_score, ["A", "B"], ["A", "B"], TypeError, "Sentence 0 of y_true.*not a list"),
        (token_f1_score, rows("A", "B"), [["A"], [None]], TypeError, "Sentence 1 of y_pred"),
        (entity_f1_score, [["O", ["O"]]], rows("O O"), TypeError, "Sentence 0 of y_true"),
        (word_f1_score, rows("a", "b"), [["a"], [2]], TypeError, "Sentence 1 of y_pred"),
        (word_f1_score, rows("a", "b c"), rows("a", "b d"), ValueError, "Sentence 1.*'c'.*'d'"),
        (word_f1_score, rows("ab", "c"), rows("a", "bc"), ValueError, "Sentence 0.*has nothing"),
    ],
)
def test_bad_input_names_the_sentence(score, gold, predicted, error, message):
    with pytest.raises(error, match=message):
        score(gold, predicted)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"average": "samples"}, "average must be one of"),
        ({"scheme": "IOB2"}, "unless strict=True"),
        ({"strict": "IOB2"}, "True or False"),
        ({"strict": True, "scheme": None}, "needs a scheme"),
        ({"strict": True, "scheme": "BIO"}, "scheme must be one of"),
        ({"strict": True, "scheme": "BIOES"}, "'U-X'.*does not fit BIOES"),
        ({"strict": True}, "No one scheme"),
        ({"sample_weight": [-1]}, "Sentence 0 has sample_weight"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        entity_f1_score([["S-X"]], [["U-X"]], **options)


def test_spelling_leaves_whitespace_aside():
    check_spelling(["a\u3000b c\x1f"], [["ab", " c"]], ("X", "y"))
    with pytest.raises(ValueError, match=r"Sentence 0 .* after 2 characters.* X has '\\u200bc'"):
        check_spelling(["a b\u200bc"], [["ab", "c"]], ("X", "y"))


NAMES_X = rows("red ink", "new town here", "red town", "old ink here") * 2
NAMES_Y = rows("B-COL O", "B-LOC I-LOC O", "B-COL B-LOC", "O O O") * 2
NAMES_Y[-1] = ["B-COL", "O", "B-LOC"]
TAGGED = pairs("我们/r 喜欢/v 春天/n", "我/r 看/v 书/O") * 3
TEXTS = ["".join(word for word, _ in row) for row in TAGGED]


def wrappings(estimator):
    """Yield the estimator bare, in a pipeline and in a search."""
    yield estimator
    yield make_pipeline(estimator)
    yield GridSearchCV(make_pipeline(estimator), {}, cv=2, scoring=token_f1_scorer)


def test_scorers_on_a_tagger():
    for estimator in wrappings(skhmm.HMMTagger()):
        estimator.fit(NAMES_X[:4] * 3, NAMES_Y[:4] * 3)
        X, y = rows("new town here"), rows("B-LOC O O")
        assert token_f1_scorer(estimator, X, y) == pytest.approx(2 / 3)
        assert token_f1_scorer(estimator, X, rows("O O O")) == 0
        assert entity_f1_scorer(estimator, X, y) == 0


def test_scorer_on_a_tagger_of_pairs_leaves_out_o():
    X = [[word for word, _ in row] for row in TAGGED]
    tagger = skhmm.HMMTagger().fit(X, TAGGED)
    assert token_f1_scorer(tagger, X[1:2], pairs("我/r 看/n 书/O")) == 0.5


def test_scorer_on_a_segmenter():
    for estimator in wrappings(skhmm.HMMSegmenter()):
        estimator.fit(TEXTS, TAGGED)
        for model in estimator, FrozenEstimator(estimator):
            for y in rows("我 看书"), pairs("我/n 看书/v"):
                assert token_f1_scorer(model, ["我看书"], y) == pytest.approx(2 / 5)


def test_scorer_on_a_segmenter_and_a_tagger():
    for estimator in wrappings(make_pipeline(skhmm.HMMSegmenter(), skhmm.HMMTagger())):
        estimator.fit(TEXTS, TAGGED)
        y = pairs("我/r 看/n 书/O", "我们/r 喜欢春天/v")
        assert token_f1_scorer(estimator, ["我看书", "我们喜欢春天"], y) == pytest.approx(6 / 11)


def test_scorers_in_a_parallel_search():
    scoring = {
        "token": pickle.loads(pickle.dumps(token_f1_scorer)),
        "entity": entity_f1_scorer,
        "macro": make_scorer(token_f1_score, average="macro"),
    }
    search = GridSearchCV(
        skhmm.HMMTagger(), {"smoothing": [1.0]}, scoring=scoring, refit=False, cv=2, n_jobs=2
    )
    results = search.fit(NAMES_X, NAMES_Y).cv_results_
    for name, scorer in scoring.items():
        serial = cross_val_score(skhmm.HMMTagger(), NAMES_X, NAMES_Y, scoring=scorer, cv=2)
        assert 0 < results[f"mean_test_{name}"][0] == serial.mean() < 1


def test_a_weighted_search_takes_several_scorers():
    scoring = {"token": token_f1_scorer, "entity": entity_f1_scorer}
    search = GridSearchCV(
        skhmm.HMMTagger(), {}, scoring=scoring, refit=False, cv=2, error_score="raise"
    )
    search.fit(NAMES_X, NAMES_Y, sample_weight=np.arange(1.0, 9))
    assert 0 < search.cv_results_["mean_test_token"][0] < 1


def test_metadata_routing_weighs_the_scores():
    with sklearn.config_context(enable_metadata_routing=True):
        scoring = {
            "token": deepcopy(token_f1_scorer).set_score_request(sample_weight=True),
            "entity": deepcopy(entity_f1_scorer).set_score_request(sample_weight=True),
            "unweighted": deepcopy(token_f1_scorer).set_score_request(sample_weight=False),
        }
        results = cross_validate(
            skhmm.HMMTagger().set_fit_request(sample_weight=False),
            NAMES_X,
            NAMES_Y,
            scoring=scoring,
            cv=[(np.tile(range(4), 5), np.arange(4, 8))],
            params={"sample_weight": np.array([1] * 7 + [0])},
        )
    assert results["test_token"] == results["test_entity"] == 1 > results["test_unweighted"]
