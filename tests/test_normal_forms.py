"""Canonically equal text is the same text, and answers keep the characters that were given."""

import unicodedata
from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import paired, random_segmented, random_tagged

from skhmm import BaumWelch, CRFSegmenter, CRFTagger, HMMSegmenter, HMMTagger, metrics
from skhmm._structures.symbols import to_codes
from skhmm._unicode.characters import is_composed

FORMS = ("NFC", "NFD")
MARKED = str.maketrans({"a": "ậ", "e": "é", "书": "が", "天": "학", "大": "கொ"})
# Letters, marks of several classes, jamo, vowel signs that join, and characters that NFC replaces.
TRICKY = "aâạ \u0302\u0323\u0301\u0344か\u3099\u1112\u1161\u11ab하க\u0bc6\u0bbeÅ\u212b\uf900\u0958"
TRICKY += "\u0e01\u0e38\u0e48↔\u0338\u200d👍"


def spelt(value, form):
    if isinstance(value, str):
        return unicodedata.normalize(form, value.translate(MARKED))
    return type(value)(spelt(item, form) for item in value)


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        (HMMTagger, "words"),
        (partial(HMMTagger, model="classic"), "words"),
        *((CRFTagger, shape) for shape in ("words", "columns", "dicts")),
    ],
)
def test_taggers(kind, shape):
    def rows(X, form):
        if shape == "dicts":
            return [[{"word": word} for word in row] for row in spelt(X, form)]
        return spelt([[(w, w[:2]) for w in row] for row in X] if shape == "columns" else X, form)

    (X, y), new = random_tagged(40), random_tagged(20, seed=1)[0]
    answers = [
        (tagger.predict(rows(new, form)), np.vstack(tagger.predict_proba(rows(new, form))).tolist())
        for tagger in (kind().fit(rows(X, form), y) for form in FORMS)
        for form in FORMS
    ]
    assert answers == answers[:1] * 4


def test_both_forms_of_a_word_are_one_entry_and_pairs_keep_their_own():
    X = [[spelt("cafe", form)] for form in FORMS]
    tagger = BaumWelch().fit(X + X, [*paired(X[::-1], [["N"], ["N"]]), None, None])
    assert tagger.vocabulary_ == {X[0][0]: 0}
    assert tagger.predict(X) == paired(X, [["N"], ["N"]])


@pytest.mark.parametrize(
    "kind", [HMMSegmenter, partial(HMMSegmenter, model="classic"), CRFSegmenter]
)
def test_segmenters(kind):
    (texts, words), (new, gold) = random_segmented(40), random_segmented(20, seed=1)
    answers, scores = [], []
    for of_texts, of_words, of_lists, of_new in product(FORMS, repeat=4):
        if of_lists == of_new == "NFC":
            segmenter = kind().fit(spelt(texts, of_texts), spelt(words, of_words))
        lists = spelt([["书大"], ["天我", "大天"]], of_lists)
        X = spelt(new, of_new)
        found = segmenter.set_params(user_words=lists[0], lexicon=lists[1]).predict(X)
        spans = segmenter.predict_spans(X)
        assert found == [[x[i:j] for i, j in row] for x, row in zip(X, spans, strict=True)]
        assert found == [row[0][0] for row in segmenter.predict_nbest(X, 2)]
        assert [*map("".join, found)] == X
        assert [*map(len, segmenter.predict_proba(X))] == [*map(len, X)]
        answers.append(spelt(found, "NFC"))
        scores.append(segmenter.score(X, spelt(gold, of_words)))
    assert answers == answers[:1] * 16
    assert scores == scores[:1] * 16


def test_scores_and_reports():
    X, y = random_tagged(20)
    gold, predicted = (paired(spelt(X, form), y) for form in FORMS)
    assert metrics.token_f1_score(gold, predicted) == 1
    assert metrics.word_f1_score(gold, predicted) == 1
    known = {word for row in spelt(X, "NFD") for word in row}
    report = metrics.tagging_report(gold, predicted, known_words=known, output_dict=True)
    assert (report["accuracy"], report["unknown"]["tokens"]) == (1, 0)
    report = metrics.segmentation_report(gold, predicted, known_words=known, output_dict=True)
    assert (report["f1-score"], report["oov_rate"]) == (1, 0)


def test_the_quick_check_passes_nothing_that_nfc_changes():
    for letters in product(TRICKY, repeat=3):
        text = "".join(letters)
        assert not is_composed(to_codes(text)) or unicodedata.is_normalized("NFC", text)
    assert is_composed(to_codes("Tiếng Việt 학교 がっこう தமிழ்நாடு বাংলা น้ำที่ हिन्दी"))


@given(st.lists(st.text(TRICKY, max_size=8), max_size=3))
def test_no_character_is_lost(segmenter, texts):
    texts += ["↔\u0338\u200d👍"]
    words = segmenter.predict(texts)
    assert [*map("".join, words)] == [text.replace(" ", "") for text in texts]


def test_an_endless_pile_of_marks_is_refused(segmenter):
    assert segmenter.predict(["a" + "\u0301\u0323" * 500]) == [["a" + "\u0301\u0323" * 500]]
    with pytest.raises(ValueError, match="more than 1,000 combining marks"):
        segmenter.predict(["a" + "\u0301\u0323" * 501])
