"""Finding entities in raw text."""

import copy
import pickle
import pickletools
import random
import re
import unicodedata

import numpy as np
import pytest
import skops.io
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import SEG, TEXTS
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skhmm import CRFTagger, EntityTagger, HMMSegmenter, HMMTagger
from skhmm._entities import document
from skhmm._entities.tokens import Tokens
from skhmm._estimators import entity_tagger
from skhmm.metrics import entity_f1_score, entity_f1_scorer, tagging_report

NAMES = {
    "PER": ["Ada Byron", "José", "Dr. Nguyễn", "Emmy van Dyke", "Kurt", "J. R. Ewing"],
    "LOC": ["São Paulo", "St. Louis", "Oslo", "Huế", "Stoke-on-Trent", "서울"],
}
FRAMES = ["Then PER flew to LOC today.", "We like PER!", "Is LOC far, or near?", "No news today."]


def marked(*texts):
    """Turn texts such as "in [Oslo|LOC]" into X and y."""
    X, y = [], []
    for text in texts:
        X.append("")
        y.append([])
        for before, name, label in re.findall(r"([^\[]*)(?:\[([^|]*)\|([^\]]*)\])?", text):
            X[-1] += before + name
            y[-1] += [(len(X[-1]) - len(name), len(X[-1]), label)] if name else []
    return X, y


def corpus(n_texts, seed=0, form="NFC", joint=" ", n_sentences=1):
    rng = random.Random(seed)
    texts = (joint.join(rng.choices(FRAMES, k=n_sentences)) for _ in range(n_texts))
    texts = (re.sub("PER|LOC", lambda m: f"[{rng.choice(NAMES[m[0]])}|{m[0]}]", t) for t in texts)
    return marked(*(unicodedata.normalize(form, text) for text in texts))


@pytest.fixture(scope="module")
def fitted():
    return EntityTagger().fit(*corpus(120))


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_offsets_are_into_the_text_as_given(fitted, form):
    X, y = corpus(40, 1, form)
    entities, confidences = fitted.predict(X, return_confidence=True)
    assert entities == fitted.predict(X) == y
    assert confidences == fitted.predict(corpus(40, 1)[0], True)[1]
    assert confidences == EntityTagger().fit(*corpus(120, 0, form)).predict(X, True)[1]
    assert fitted.score(X, y) == 1
    assert list(fitted.classes_) == ["LOC", "PER"]


def test_texts_without_tokens(fitted):
    assert fitted.predict([]) == []
    assert fitted.predict(["", " \n"], True) == ([[], []], [[], []])
    assert fitted.predict(["", "We like Kurt!", " "]) == [[], [(8, 12, "PER")], []]


def test_the_default_tokens():
    texts = ["B2B's  cafe\u0301—北京ก็ 👍🏽 서울에서", "x", "y"]
    words = ["B2B", "'", "s", "cafe\u0301", "—", "北", "京", "ก็", "👍🏽", "서울에서", "x", "y"]
    assert Tokens(texts).words() == words


@pytest.mark.parametrize("joint", [" ", "\n", "\r\n\r\n"])
def test_a_document_is_read_as_its_sentences(fitted, joint):
    X, y = corpus(2, 2, joint=joint, n_sentences=300)
    assert fitted.predict(X) == y
    assert EntityTagger().fit(X[:1], y[:1]).predict(X[1:]) == y[1:]


def test_windows_and_batches_lose_nothing(monkeypatch):
    X, y = marked(*["and [a b c|X] or [d|Y] so " * 200] * 3)
    model = EntityTagger(HMMTagger()).fit(X[:1], y[:1])
    monkeypatch.setattr(document, "_WINDOW", 10)
    monkeypatch.setattr(document, "_MARGIN", 6)
    monkeypatch.setattr(entity_tagger, "_BATCH_SIZE", 3000)
    monkeypatch.setattr(entity_tagger, "_BATCH_CELLS", 500)
    assert model.predict(X) == y


def test_entities_may_hold_several_sentences():
    X, y = marked(*["She said: [Leave today. Never return|QUOTE] and left. Nobody spoke."] * 9)
    assert EntityTagger().fit(X, y).predict(X) == y


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_spans_inside_words_are_learnt_and_carry_over_to_new_words(form):
    places = ["서울", "부산", "대구", "인천", "광주", "제주"]
    frames = "그는 [%s|LOC]에서 왔다", "visit[%s|LOC]now ok", "나는 집에서 잔다 [%s|LOC] 좋다"
    X, y = marked(*(unicodedata.normalize(form, f % p) for p in places for f in frames))
    model = EntityTagger().fit(X[:-3] * 2, y[:-3] * 2)
    assert pickle.loads(pickle.dumps(model)).predict(X) == y


def test_a_span_is_widened_to_whole_characters_and_trimmed():
    X, y = ["to Hue\u0302\u0301 now", "to  Oslo now"] * 5, [[(3, 6, "L")], [(2, 9, "L")]] * 5
    assert EntityTagger().fit(X, y).predict(X[:2]) == [[(3, 8, "L")], [(4, 8, "L")]]


@pytest.mark.parametrize("scheme", ["auto", "IOB2", "BILOU", None])
def test_labels_may_be_any_strings_and_entities_may_touch(scheme):
    labels = ["O", "", "B-X", "two words", "地名", "_"]
    X, y = marked(*(f"x [a{i} b|{k}] [c{i}|{k}] y" for i, k in enumerate(labels)))
    assert EntityTagger(CRFTagger(scheme=scheme)).fit(X * 8, y * 8).predict(X) == y


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.text("Kurt. Oslo\n!é\u0301北\0\ud800👍", max_size=30), max_size=4))
def test_answers_are_ordered_spans_of_any_text(fitted, texts):
    for text, row, odds in zip(texts, *fitted.predict(texts, True), strict=True):
        offsets = [0, *(offset for entity in row for offset in entity[:2]), len(text)]
        assert offsets == sorted(offsets)
        assert all(text[i:j] == text[i:j].strip() != "" for i, j, _ in row)
        assert len(odds) == len(row)
        assert all(0 < p < 1 for p in odds)


def test_lists_of_tokens_of_any_kind():
    X, y = [["to", "New", "York"], [], ["Rome", "is"]] * 5, [[(1, 3, "L")], [], [(0, 1, "L")]] * 5
    for token in (str, lambda word: (word, len(word) / 2), lambda word: {"word": word}):
        rows = [[*map(token, row)] for row in X]
        assert EntityTagger().fit(rows, y).predict(rows) == y
    features = FunctionTransformer(lambda X: [[{"w": w} for w in row] for row in X])
    assert EntityTagger(make_pipeline(features, CRFTagger())).fit(X, y).predict(X) == y
    assert EntityTagger().fit(X, y).predict(["to New York"]) == [[(3, 11, "L")]]


@pytest.mark.parametrize("wrap", [FrozenEstimator, lambda model: model])
def test_a_segmenter_gives_the_tokens(wrap):
    segmenter = HMMSegmenter().fit(TEXTS, SEG)
    X, y = marked(*["我们喜欢[图书馆|LOC]", "[他|PER]们看书"] * 5)
    model = clone(EntityTagger(HMMTagger(), wrap(segmenter))).fit(X, y)
    assert {"图书馆", "他"} <= {*model.tagger_.vocabulary_}
    assert model.__getstate__()["config"]["segmenter"] == "parameter"
    segmenter.fit(["我们"], [["我", "们"]])
    assert pickle.loads(pickle.dumps(model)).predict(X) == model.predict(X) == y


@pytest.mark.parametrize("tagger", [None, HMMTagger()])
def test_confidence_is_calibrated(tagger):
    rng = random.Random(0)

    def text():
        cue, share = rng.choice([("in", 0.95), ("by", 0.75), ("of", 0.6)])
        name = "".join(rng.choices("ABCDEFGH", k=4))
        return f"it is {cue} [{name}|{'LOC' if rng.random() < share else 'PER'}] now"

    X, y = marked(*(text() for _ in range(2500)))
    entities, odds = EntityTagger(tagger).fit(X[:700], y[:700]).predict(X[700:], True)
    is_right = [e in gold for row, gold in zip(entities, y[700:], strict=True) for e in row]
    errors = np.bincount((np.concatenate(odds) * 5).astype(int), np.concatenate(odds) - is_right)
    assert np.abs(errors).sum() / len(is_right) < 0.05


def test_spacing_is_evidence_and_explain_shows_it():
    X, y = marked(*["go [a-b|X] now", "go a - b now"] * 9)
    model = EntityTagger().fit(X, y)
    assert model.predict(X) == y
    assert len(model.predict([["go", "a", "-", "b"], []])) == 2
    explanation = model.explain("go a-b now\n\ngo")
    assert [row.tag for row in explanation] == ["O", "B-X", "I-X", "E-X", "O", "O"]
    assert explanation[2].features["column1='joined'"] > 0
    assert model.explain("") == []
    with pytest.raises(TypeError, match="needs a CRFTagger"):
        EntityTagger(HMMTagger()).fit(X, y).explain("go")


def test_weights_count_by_text():
    X, y = marked(*["See [Oslo|A] today. Then [Oslo|A]!", "See [Oslo|B] today. Then [Oslo|B]!"] * 9)
    assert EntityTagger().fit(X, y, [9, 1] * 9).predict(X[:1]) == y[:1]
    assert list(EntityTagger().fit(X, y, [0, 1] * 9).classes_) == ["B"]


def test_scikit_learns_tools():
    X, y = corpus(30)
    grid = {"tagger__alpha": [0.3, 1e6]}
    search = GridSearchCV(EntityTagger(), grid, scoring=entity_f1_scorer, cv=2).fit(X, y)
    assert search.best_estimator_.tagger_.alpha == 0.3
    assert entity_f1_score(y, cross_val_predict(EntityTagger(), X, y, cv=2)) > 0.5
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_).predict(X)
    assert not hasattr(EntityTagger(), "tagger_")


def test_saving(fitted):
    X, _ = corpus(9, 3)
    words = {argument for _, argument, _ in pickletools.genops(pickle.dumps(fitted))}
    assert {word for word in words if isinstance(word, str) and "skhmm" in word} == {"skhmm"}
    loaded = skops.io.loads(
        skops.io.dumps(fitted), trusted=["skhmm.EntityTagger", "skhmm.CRFTagger"]
    )
    assert loaded.predict(X, True) == fitted.predict(X, True)
    saved = fitted.__getstate__()
    saved["config"]["calibration"][0] += 1
    with pytest.raises(ValueError, match="damaged"):
        EntityTagger().__setstate__(saved)


def test_an_interrupted_fit_keeps_the_model(fitted, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    model, (X, y) = copy.copy(fitted), corpus(9)
    monkeypatch.setattr(entity_tagger, "calibrate", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*marked("[other|X] text"))
    assert model.predict(X) == y


@pytest.mark.parametrize(
    ("spans", "cause"),
    [
        ([(0, 4, "A"), (3, 6, "B")], "overlap"),
        ([(0, 4, "A"), (0, 4, "B")], "overlap"),
        ([(4, 0, "A")], "reversed"),
        ([(-1, 3, "A")], "outside"),
        ([(5, 99, "A")], "outside the text's 12 characters"),
        ([(4, 5, "A")], "only whitespace"),
        ([(0.5, 4, "A")], "needs a start"),
        ([(0, 4, 7)], "string as label"),
        (["B-A"], "needs a start"),
    ],
)
def test_a_bad_span_names_its_text(spans, cause):
    with pytest.raises(ValueError, match=f"Text 1, 'Oslo is cold', .*{cause}"):
        EntityTagger().fit(["Rome", "Oslo is cold"], [[(0, 4, "A")], spans])


def test_other_bad_input(fitted):
    X, y = corpus(5)
    for model, data, message in [
        (EntityTagger(), (X, y[1:]), "X has 5 sentences but y has 4"),
        (EntityTagger(), (X, [[]] * 5), "no text has an entity"),
        (EntityTagger(), (X, None), "requires y"),
        (EntityTagger(), (["a", ["b"]], y[:2]), "Item 1 of X"),
        (EntityTagger(HMMSegmenter()), (X, y), "tagger must be"),
        (EntityTagger(CRFTagger(scheme="IOB1")), (X, y), "IOB1"),
        (EntityTagger(None, HMMSegmenter()), (X, y), "segmenter must be fitted"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            model.fit(*data)
    with pytest.raises(TypeError, match="X must be a list"):
        fitted.predict("Oslo")
    rows = [["a"] * 300, [], ["a", "b", 1.5]]
    for call in (fitted.predict, lambda X: EntityTagger().fit(X, [[(0, 1, "A")], [], []])):
        with pytest.raises(TypeError, match=r"Text 2 of X has 1\.5 .* at position 2;"):
            call(rows)


def test_scores_and_reports_on_spans():
    X = ["Ada in New York", "Kurt", "none"]
    gold = [[(0, 3, "PER"), (7, 15, "LOC"), (11, 15, "LOC")], [(0, 4, "PER")], []]
    found = [[{"start": 7, "end": 15, "label": "LOC"}, [0, 3, "LOC"]], [], []]
    assert entity_f1_score(gold, found) == pytest.approx(2 * 1 / (4 + 2))
    assert entity_f1_score(gold, found, average=None).tolist() == [0.5, 0]
    assert entity_f1_score(gold, found, sample_weight=[1, 0, 1]) == 0.4
    assert entity_f1_score(gold, [[]] * 3) == entity_f1_score([[]] * 3, found) == 0
    report = tagging_report(gold, found, X=X, output_dict=True)
    assert report["entity_types"]["LOC"]["recall"] == 0.5
    assert {(c["true"], c["predicted"], *c["words"]) for c in report["confusions"]} == {
        ("PER", "LOC", "Ada"),
        ("LOC", None, "York"),
        ("PER", None, "Kurt"),
    }
    assert "0.3333" in tagging_report(gold, found)
    with pytest.raises(ValueError, match="Text 0 has a fault in y_pred"):
        entity_f1_score(gold, [["O"], [], []])
