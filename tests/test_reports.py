import json

import numpy as np
import pytest

from skhmm.metrics import segmentation_report, tagging_report

X = [["New", "York", "is", "big"], ["red", "is", "new"]]
GOLD = [["B-LOC", "I-LOC", "O", "O"], ["B-COL", "O", "O"]]
PREDICTED = [["B-LOC", "I-LOC", "O", "B-COL"], ["O", "O", "B-COL"]]


def paired(words, tags):
    return [list(zip(*row, strict=True)) for row in zip(words, tags, strict=True)]


def scores(*values):
    keys = "precision", "recall", "f1-score", "support", "predicted"
    return pytest.approx(dict(zip(keys, values, strict=True)))


def test_tagging_figures():
    report = tagging_report(GOLD, PREDICTED, X=X, known_words={"is", "red"}, output_dict=True)
    assert json.loads(json.dumps(report)) == {
        "sentences": 2,
        "tokens": 7,
        "accuracy": 4 / 7,
        "known": {"tokens": 3, "accuracy": 2 / 3},
        "unknown": {"tokens": 4, "accuracy": 2 / 4},
        "tags": {
            "B-COL": scores(0, 0, 0, 1, 2),
            "B-LOC": scores(1, 1, 1, 1, 1),
            "I-LOC": scores(1, 1, 1, 1, 1),
            "O": scores(2 / 3, 2 / 4, 4 / 7, 4, 3),
        },
        "entities": scores(1 / 3, 1 / 2, 2 / 5, 2, 3),
        "entity_types": {"COL": scores(0, 0, 0, 1, 2), "LOC": scores(1, 1, 1, 1, 1)},
        "confusions": [
            {"true": "O", "predicted": "B-COL", "count": 2, "words": ["big", "new"]},
            {"true": "B-COL", "predicted": "O", "count": 1, "words": ["red"]},
        ],
    }


def test_tagging_text():
    lines = tagging_report(GOLD, PREDICTED, X=X, known_words=[]).splitlines()
    assert lines[:4] == [
        "words    accuracy  tokens",
        "all        0.5714       7",
        "known          --       0",
        "unknown    0.5714       7",
    ]
    assert "(all)      0.3333  0.5000    0.4000        2          3" in lines
    assert "O      B-COL          2  big new" in lines


def test_pairs_stand_in_for_x():
    expected = tagging_report(GOLD, PREDICTED, X=X, known_words={"is": 0})
    assert tagging_report(paired(X, GOLD), paired(X, PREDICTED), known_words=["is"]) == expected


@pytest.mark.parametrize("tags", [["NOUN", "VERB"], ["B", "S"], [1, 2]])
def test_ordinary_tags_have_no_entities(tags):
    gold = np.array([tags])
    report = tagging_report(gold, gold[:, ::-1], X=np.array([[7, 8]]), output_dict=True)
    assert list(report["tags"]) == tags
    assert "entities" not in report
    assert json.loads(json.dumps(report))["confusions"][0]["words"] == [7]


def test_columns_line_up_with_wide_and_combining_characters():
    tags = [["名词", "e\u0301", "a\tb"]]
    assert tagging_report(tags, tags).splitlines()[3:] == [
        "tag     precision  recall  f1-score  support  predicted",
        "'a\\tb'     1.0000  1.0000    1.0000        1          1",
        "e\u0301          1.0000  1.0000    1.0000        1          1",
        "名词       1.0000  1.0000    1.0000        1          1",
    ]


def test_segmentation_figures():
    gold = [["我", "看", "书"], ["图书馆", "很 大"]]
    predicted = [["我", "看书"], ["图书馆", "很", "大"]]
    known = np.array(["我", "看", "很 大"])
    report = segmentation_report(gold, predicted, known_words=known, output_dict=True)
    assert json.loads(json.dumps(report)) == {
        "sentences": 2,
        "gold_words": 5,
        "predicted_words": 5,
        "correct_words": 2,
        "recall": 2 / 5,
        "precision": 2 / 5,
        "f1-score": 2 / 5,
        "oov_rate": 2 / 5,
        "oov_recall": 1 / 2,
        "iv_recall": 1 / 3,
    }


def test_segmentation_text_with_tags_and_no_oov_words():
    gold = paired([["我", "看", "书", "了"]], ["rvnu"])
    predicted = paired([["我", "看书", "了"]], ["rvy"])
    lines = segmentation_report(gold, predicted, known_words=set("我看书了")).splitlines()
    assert "f1-score                0.5714" in lines
    assert "OOV recall                  --" in lines
    assert "span-and-tag f1-score   0.2857" in lines


def test_empty_input():
    assert tagging_report([[]], [[]], output_dict=True)["accuracy"] is None
    assert "gold words            0" in segmentation_report([], [], known_words=[])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"known_words": ["is"]}, ValueError, "pass X"),
        ({"X": X, "known_words": X}, TypeError, "flat collection"),
        ({"X": X, "known_words": "words.txt"}, TypeError, "flat collection"),
        ({"X": X[::-1]}, ValueError, "Sentence 0 has length 3 in X"),
    ],
)
def test_bad_input(options, error, message):
    with pytest.raises(error, match=message):
        tagging_report(GOLD, PREDICTED, **options)
