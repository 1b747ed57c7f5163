"""The command line on JSON Lines of entities."""

import io
import json

import joblib
import pytest
from commands import write

from skhmm import EntityTagger
from skhmm.io import read_entities, write_entities

X = ["Ada lives in Oslo.", "Kurt flew to Lima.", "😀 in Oslo.", "It rains."] * 5
Y = [[(0, 3, "PER"), (13, 17, "LOC")], [(0, 4, "PER"), (13, 17, "LOC")], [(5, 9, "LOC")], []] * 5
TEXT, FOUND = X[2], [{"start": 5, "end": 9, "label": "LOC"}]


@pytest.fixture(scope="module")
def names():
    return EntityTagger().fit(X, Y)


@pytest.fixture
def run(run, names):
    joblib.dump(names, "model")
    write_entities("gold.jsonl", X, Y, "doccano")
    return run


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("options", ["--alpha 0.1", "--model contextual --smoothing 0.5,1"])
def test_train_tag_and_score(run, options):
    rejected = lines({"text": "Oslo", "spans": [[0, 4, "WRONG"]], "answer": "reject"})
    run(f"train entities gold.jsonl - -o new {options}", rejected)
    assert "20 texts and 25 entities" in run.said
    assert list(joblib.load("new").classes_) == ["LOC", "PER"]
    run("tag new --format text -o out.jsonl", "\n".join(X))
    assert read_entities("out.jsonl") == (X, Y)
    assert json.loads(run("score gold.jsonl out.jsonl --json"))["entities"]["f1-score"] == 1


@pytest.mark.parametrize(
    "gold",
    [
        {"label": [[0, 2, "FACE"]]},
        {"label": []},
        {"spans": [{"start": 0, "end": 1, "label": "FACE"}], "label": "NER"},
        {"ents": []},
        {"entities": [[0, 1, "FACE"]]},
        {"entities": [{"start_offset": 0, "end_offset": 2, "label": "FACE"}]},
        {"answer": "accept"},
    ],
)
def test_labels_are_replaced_only_on_request(run, gold):
    record = {"id": 7, "text": TEXT, "meta": {"é": ["\u2028", None]}, **gold}
    kept = run("tag model", lines(record))
    assert [*map(json.loads, kept.splitlines())] == [record | {"predicted_spans": FOUND}]
    replaced = run("tag model --overwrite", kept)
    assert read_entities(io.StringIO(replaced)) == ([TEXT], [Y[2]])
    assert {*json.loads(replaced)} - {*record} == ({"spans"} if "answer" in gold else set())


def test_score_reads_the_answers_and_not_the_copy_of_gold(run):
    wrong = {"text": X[0], "label": [[0, 3, "LOC"], [13, 17, "LOC"]]}
    write("in.jsonl", lines(wrong, {"text": TEXT, "answer": "ignore"}))
    run("tag model in.jsonl -o in.jsonl")
    assert json.loads(run("score in.jsonl in.jsonl --json"))["entities"]["f1-score"] == 0.5


@pytest.mark.parametrize(
    ("command", "stdin", "message"),
    [
        ("tag model", "Ada lives in Oslo.", "--format text"),
        ("tag model --format conllu", "", "reads JSON Lines"),
        ("tag model --pattern a", "", "no word lists"),
        ("segment model", "", "an entity tagger, not a segmenter"),
        ("train tagger gold.jsonl -o new", "", "entities"),
        ("train entities - -o new", lines({"text": "a"}), "any of the keys"),
        (
            "train entities gold.jsonl - -o new --search",
            "\n" + lines({"text": "a b", "label": [[0, 3, "A"], [2, 3, "B"]]}),
            "<file>, line 2",
        ),
        ("score gold.jsonl -", lines({"text": "a", "spans": []}), "gold.jsonl, line 1"),
        ("score gold.jsonl -", lines({"text": X[0], "spans": []}), "has 20 records"),
    ],
)
def test_errors_name_their_cause(run, command, stdin, message):
    assert message in run(command, stdin, status=1)
