"""Raw text to sentences of tagged words."""

import io
import pickle
import textwrap
import unicodedata

import joblib
import numpy as np
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from samples import paired, random_documents, random_segmented, words_of
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, cross_val_predict

from skhmm import BaumWelch, CRFSegmenter, CRFTagger, HMMSegmenter, HMMTagger, TextTagger
from skhmm._text import decoder
from skhmm.metrics import token_f1_scorer, word_f1_score

X, y = random_documents(60)
NEW, GOLD = random_documents(20, seed=1)


@pytest.fixture(scope="module")
def tagger():
    return TextTagger().fit(X, y)


def spelt(text, sentences):
    return [[(text[start:stop], tag) for start, stop, tag in row] for row in sentences]


@pytest.mark.parametrize(
    "parts",
    [
        (None, None),
        (HMMSegmenter(model="classic", smoothing=0), HMMTagger(model="classic", smoothing=0)),
        (CRFSegmenter(), CRFTagger()),
        (FrozenEstimator(HMMSegmenter().fit(X, words_of(y))), BaumWelch()),
    ],
)
def test_it_finds_sentences_words_and_tags(parts):
    model = TextTagger(*parts).fit(X, y)
    assert model.predict(NEW) == GOLD
    assert [*map(spelt, NEW, model.predict_spans(NEW))] == GOLD
    assert model.score(NEW, GOLD) == token_f1_scorer(model, NEW, GOLD) == 1


def test_the_score_is_f1_over_spans_and_tags(tagger):
    gold = [[[("The", "DET"), ("cat", "VERB")], [("sees.", "VERB")]]]
    assert tagger.score(["The cat sees."], gold) == pytest.approx(2 / 7)
    assert word_f1_score(gold, tagger.predict(["The cat sees."])) == pytest.approx(4 / 7)


@pytest.mark.parametrize("blank", ["\n\n", "\r\n\r\n", "\n \t\n\n\n", "\r\r", "\u2029"])
def test_a_blank_line_always_ends_a_sentence(tagger, blank):
    text = f"{blank}The ice{blank}cream sees a cat.{blank}"
    [sentences] = tagger.predict([text])
    assert words_of([[row] for row in sentences]) == [
        ["The", "ice"],
        ["cream", "sees", "a", "cat", "."],
    ]
    assert spelt(text, tagger.predict_spans([text])[0]) == sentences


@pytest.mark.parametrize("line_break", ["\n", "\r\n", " \n\t  "])
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_wrapped_text_in_any_form_reads_as_running_text(tagger, line_break, form):
    texts = [
        unicodedata.normalize(
            form,
            line_break.join(textwrap.wrap(text, 7, break_long_words=False, break_on_hyphens=False)),
        )
        for text in NEW
    ]
    assert any(f"ice{line_break}cream" in text for text in texts)
    found = tagger.predict(texts)
    assert [*map(spelt, texts, tagger.predict_spans(texts))] == found
    plain = [
        [
            [(unicodedata.normalize("NFC", " ".join(w.split())), tag) for w, tag in row]
            for row in text
        ]
        for text in found
    ]
    assert plain == GOLD


@given(
    st.lists(st.text("aB. \n\r\t\0é\u0301我👍\u200d\ud83d@'(", max_size=40), max_size=4),
    st.sampled_from([5, 1000]),
)
def test_no_character_is_lost(tagger, monkeypatch, texts, window):
    monkeypatch.setattr(decoder, "WINDOW", window)
    for text, spans, sentences in zip(
        texts, tagger.predict_spans(texts), tagger.predict(texts), strict=True
    ):
        assert all(sentences)
        assert spelt(text, spans) == sentences
        assert "".join("".join(words_of([sentences])[0]).split()) == "".join(text.split())


def test_a_long_paragraph_is_read_in_windows_and_a_batch_on_workers(tagger, monkeypatch):
    sentences = [sentence for text in GOLD for sentence in text]
    monkeypatch.setattr(decoder, "WINDOW", 300)
    monkeypatch.setattr(decoder.TextDecoder, "chunk_size", 100)
    texts = [" ".join(NEW), "\n\n".join(NEW * 2), ""]
    threaded = pickle.loads(pickle.dumps(tagger)).set_params(n_jobs=2)
    assert threaded.predict(texts) == [sentences, sentences * 2, []]
    assert [*map(spelt, texts, threaded.predict_spans(texts))] == [sentences, sentences * 2, []]


def test_a_corpus_of_single_sentences_teaches_where_they_end():
    rows = [
        (text[row[0][0] : row[-1][1]], spelt(text, [row]))
        for text, spans in zip(X, TextTagger().fit(X, y).predict_spans(X), strict=True)
        for row in spans
    ]
    assert TextTagger().fit(*zip(*rows, strict=True)).predict(NEW) == GOLD

    words = [[*row, "。"] for row in random_segmented(80)[1]]
    pairs = paired(words, [[*map(len, row)] for row in words])
    chinese = TextTagger().fit([*map("".join, words)], [[row] for row in pairs])
    assert chinese.predict(["我们看。春天。"]) == [
        [[("我们", 2), ("看", 1), ("。", 1)], [("春天", 2), ("。", 1)]]
    ]


def test_what_never_began_a_sentence_does_so_only_after_a_space():
    words = ["Go", "-", "go", "-", "go", ".", "So", "?", "Oh", "."]
    pairs = paired([words[:6], words[6:8], words[8:]], ["XXXXXX", "XX", "XX"])
    tagger = TextTagger().fit(["Go-go-go. So? Oh."] * 60, [pairs] * 60)
    [sentences] = tagger.predict(["Go-go. -So?. Oh."])
    assert [sentence[0][0] for sentence in sentences] == ["Go", "-", "Oh"]


def test_spaces_line_breaks_and_new_marks_end_no_chinese_sentence():
    words = [[*row, "。"] for row in random_segmented(80)[1]]
    pairs = paired(words, [[*map(len, row)] for row in words])
    chinese = TextTagger().fit([*map("".join, words)], [[row] for row in pairs])
    for text in "我们 看 25 书。", '我们"看"书$3😀春天。', "我们（看。）", '我们"看。"':
        assert len(chinese.predict([text])[0]) == 1
    assert chinese.predict(["我们看图\r\n书馆。\n春天"]) == [
        [[("我们", 2), ("看", 1), ("图\r\n书馆", 3), ("。", 1)], [("春天", 2)]]
    ]


def test_a_crf_takes_unknown_tags_and_keeps_its_own_word_list(tagger):
    partly = [
        [[(word, None if word == "cat" else tag) for word, tag in row] for row in text]
        for text in y
    ]
    model = TextTagger(tagger=CRFTagger(init=clone(tagger.tagger_).fit([["a"]], [["DET"]])))
    assert model.fit(X, partly).score(NEW, GOLD) > 0.95
    assert model.set_params(tagger__init__user_tags={"a": "DET"}).tagger_.user_tags is None


def test_one_word_is_enough_to_fit():
    assert TextTagger().fit(["Hi", ""], [[[("Hi", "X")]], []]).predict(["Hi there"]) != [[]]


def test_a_text_of_weight_zero_is_left_out(tagger):
    odd = [[("The cat", "ODD")], [("sees", "ODD")]]
    model = TextTagger().fit(["The cat sees", *X], [odd, *y], [0] + [1] * len(X))
    assert "ODD" not in model.classes_
    np.testing.assert_array_equal(*(m.__getstate__()["arrays"]["cells"] for m in (model, tagger)))


def test_searches_and_word_lists():
    grid = {"segmenter__smoothing": [1, 1e6], "tagger__smoothing": [1, 2]}
    search = GridSearchCV(TextTagger(), grid, cv=2, scoring=token_f1_scorer).fit(X, y)
    assert (
        search.best_params_["segmenter__smoothing"] == search.best_estimator_.segmenter_.smoothing
    )
    assert min(search.cv_results_["mean_test_score"]) < search.best_score_ == 1
    assert list(cross_val_predict(TextTagger(), X, y, cv=2)) == y

    model = search.best_estimator_
    model.set_params(segmenter__user_words=["a cat"], tagger__user_tags={"a cat": "NUM"})
    assert model.predict(["Lee sees a cat"])[0][0][-1] == ("a cat", "NUM")
    assert clone(model).fit(X, y).predict(NEW) == model.predict(NEW)


def test_saving(tagger):
    file = io.BytesIO()
    joblib.dump(tagger, file)
    assert b"skhmm._" not in file.getvalue()
    trusted = [f"skhmm.{name}" for name in ("TextTagger", "HMMSegmenter", "HMMTagger")]
    for loaded in (
        joblib.load(io.BytesIO(file.getvalue())),
        skops.io.loads(skops.io.dumps(tagger), trusted=trusted),
    ):
        assert loaded.predict(NEW) == GOLD
    with pytest.raises(NotFittedError):
        pickle.loads(pickle.dumps(TextTagger())).predict(NEW)


@pytest.mark.parametrize(
    ("bad_X", "bad_y", "message"),
    [
        (["a b"], [[("a", "X"), ("b", "X")]], "Text 0 of y has 'a'.*pair is expected"),
        (["a", "b"], [[[("a", "X")]], [[("c", "X")]]], "1 is not the same text"),
        (["a"], [[[("a", 1.5)]]], "1.5.*tag must be"),
        ([["a"]], [[[("a", "X")]]], "Item 0 of X"),
        ([" "], [[]], "nothing to learn"),
        (["a"], None, "y must be a list"),
    ],
)
def test_a_failed_fit_names_the_fault_and_keeps_the_model(tagger, bad_X, bad_y, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tagger.fit(bad_X, bad_y)
    assert tagger.predict(NEW) == GOLD


def test_the_parts_must_be_of_the_right_kind():
    with pytest.raises(TypeError, match="segmenter must be one of skhmm's segmenters"):
        TextTagger(HMMTagger()).fit(X, y)
