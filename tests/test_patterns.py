"""Tokens that are known by their form, and `tokenize`."""

import pickle
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import SEG, TEXTS
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer

from skhmm import CRFSegmenter, HMMSegmenter
from skhmm._segmentation import patterns
from skhmm._segmentation.units import plain_alphabet


@pytest.fixture(scope="module", params=["contextual", "classic", "crf"])
def fitted(request):
    kind = request.param
    return (CRFSegmenter() if kind == "crf" else HMMSegmenter(model=kind)).fit(TEXTS, SEG)


@pytest.fixture
def segmenter(fitted):
    return fitted.set_params(patterns=None, user_words=None)


def built_in(text):
    units = plain_alphabet().read_as_given([text])
    return [text[i:j] for i, j in patterns.built_in_matches(units.codes, units.sizes, True)]


WHOLE = [
    *("https://www.example.com/a?id=3", "www.example.de", "example.com.cn/a", "ftp://10.0.0.1:21/"),
    *("https://fr.example.org/wiki/Été_(saison)", "a_01@example.com", "o'neil+x@mail.example.uk"),
    *("2024-03-15", "2024/3/5", "15.03.2024", "08/16/00", "2024-03-15T08:30:00+08:00"),
    *("8:30", "23:59:59", "８：３０", "8：30"),
]


@pytest.mark.parametrize("token", WHOLE)
def test_addresses_dates_and_times_are_one_word(segmenter, token):
    frames = (
        "{}",
        "我看{}吧",
        "看{}，iPhone",
        "See {}.",
        "(at {}), or",
        '"{}"?!',
        "<{}>",
        "看：{}。",
    )
    texts = [frame.format(token) for frame in frames]
    texts += [unicodedata.normalize("NFD", text) for text in texts]
    rows = segmenter.predict(texts)
    assert all(token in [unicodedata.normalize("NFC", word) for word in row] for row in rows)
    assert [segmenter.tokenize(text) for text in texts] == rows
    for text, row, spans in zip(texts, rows, segmenter.predict_spans(texts), strict=True):
        assert [text[i:j] for i, j in spans] == row


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("8:30-9:45", ["8:30", "9:45", "-"]),
        ("010-2024-03-15 2024-03-15-7 1.2024.03.15", []),
        ("气温-6℃ 5日为-6℃ 电话010-12345678 型号AB-12号 共1-2-3个", []),
        ("2024-03-15 08:30", ["2024-03-15", "08:30"]),
        ("a@example.com,b@example.com", ["a@example.com", "b@example.com"]),
        ("3:1 98:95 25:23 1998-2000 010-12-3456 2024-13-01 1/2 1.2.3", []),
        ("end.Then it.commenced @home http:// me@home", []),
    ],
)
def test_what_counts_as_one(text, expected):
    assert built_in(text) == expected


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*WHOLE, *"-/.:@_ 看a1（", "://", "www", "com", "30"]), max_size=6))
def test_the_quick_search_misses_nothing(parts):
    text = "".join(parts)
    slow = patterns._BUILT_IN.finditer(text.translate(patterns._NARROWED))
    quick = [match for match in built_in(text) if match != "-"]
    assert quick == [text[slice(*match.span())] for match in slow]


@pytest.mark.parametrize(
    "text",
    [
        *("10月4-6日", "1-2月", "2010-2012年", "1日-6日", "3万元-5万元", "10%-20%", "１－２月"),
        *("比分3-1", "（2010-2012）", "1.5-2.5米", "2024/3/15-20", "2024/3/15-2024/3/20"),
    ],
)
def test_the_hyphen_of_a_range_is_a_word(segmenter, text):
    assert {"-", "－"} & {*built_in(text)} & {*segmenter.tokenize(text)}


@pytest.mark.parametrize("text", ["2010-2012", "看 1.5-3 书"])
def test_a_model_of_unspaced_text_cuts_a_range_that_stands_alone(segmenter, text):
    words = text.replace("-", " - ").split()
    assert segmenter.tokenize(text) == words
    assert [words for words, _ in segmenter.predict_nbest([text], 5)[0]] == [words]


@pytest.mark.parametrize("kind", [HMMSegmenter, CRFSegmenter])
def test_a_model_of_spaced_text_cuts_a_range_as_its_corpus_does(kind):
    y = [["from", f"{year}-{year + 2}", "on"] for year in range(1950, 1990)]
    segmenter = kind().fit(list(map(" ".join, y)), y)
    assert segmenter.tokenize("from 2010-2012 on") == ["from", "2010-2012", "on"]


@pytest.mark.parametrize("date", ["2024-03-15", "2024/3/15", "15.03.2024"])
def test_a_date_is_whole_in_a_range_or_after_a_number(segmenter, date):
    for mark in "-/":
        assert segmenter.tokenize(date + mark + date) == [date, mark, date]
    assert segmenter.tokenize(f"编号1{'-' if '.' in date else '.'}{date}")[-1] == date


def test_nothing_matches_across_texts(segmenter):
    segmenter.set_params(patterns=["我看", "^书.$"])
    assert segmenter.predict(["8:", "30", "我", "看", "书大"])[1:] == [
        ["30"],
        ["我"],
        ["看"],
        ["书大"],
    ]


@pytest.mark.parametrize(
    ("given", "text", "expected"),
    [
        (["#[^#]+#"], "我#看 书\n大#看", ["我", "#看 书\n大#", "看"]),
        (["看书", "我看"], "我看书", ["我看", "书"]),
        (["我看", "我看书"], "我看书", ["我看书"]),
        ([r"\s*看书\s*", r"\s", "x*"], "我 看书 我们", ["我", "看书", "我们"]),
        (["看👍"], "看👍🏽", ["看👍🏽"]),
        (["看é"], "看e\u0301书", ["看e\u0301", "书"]),
        ([r"@\w+", r"\d+"], "a@example.com 8:30", ["a@example.com", "8:30"]),
        ([r"8:30 am"], "8:30 am", ["8:30 am"]),
    ],
)
def test_how_patterns_match(segmenter, given, text, expected):
    segmenter.set_params(patterns=given)
    assert segmenter.tokenize(text) == expected
    assert segmenter.predict_nbest([text], 2)[0][0][0] == expected
    assert [text[i:j] for i, j in segmenter.predict_spans([text])[0]] == expected
    assert pickle.loads(pickle.dumps(segmenter)).tokenize(text) == expected


def test_a_user_word_does_not_break_an_address_but_may_split_all_of_it(segmenter):
    segmenter.set_params(user_words=["example", ["8", ":", "30"]])
    assert segmenter.tokenize("www.example.com 8:30") == ["www.example.com", "8", ":", "30"]


@pytest.mark.parametrize(
    "bad",
    [r"\d+", 7, *(["a", p] for p in ("(", None, re.compile("a"), "a{999999999}", "(a{999}){999}"))],
)
def test_bad_patterns_are_refused_in_fit_and_after(segmenter, bad):
    segmenter.set_params(patterns=bad)
    for call in lambda: segmenter.predict(TEXTS), lambda: clone(segmenter).fit(TEXTS, SEG):
        with pytest.raises((TypeError, ValueError), match=r"Entry 1 of patterns|patterns must"):
            call()


def test_endless_backtracking_is_stopped(segmenter, monkeypatch):
    monkeypatch.setattr(patterns, "_SECONDS", 0.05)
    with pytest.raises(ValueError, match=r"Entry 0 of patterns.*too long on text 1"):
        segmenter.set_params(patterns=["(a|aa)+$"]).predict(["书", "a" * 200 + "!"])


def test_tokenize_serves_a_vectorizer(segmenter):
    vectorizer = TfidfVectorizer(
        tokenizer=segmenter.tokenize, token_pattern=None, ngram_range=(1, 2), stop_words=["喜欢"]
    )
    for copy in vectorizer, clone(vectorizer), pickle.loads(pickle.dumps(vectorizer)):
        names = copy.fit(["我们喜欢春天 TEA"]).get_feature_names_out()
        assert set(names) == {"我们", "春天", "tea", "我们 春天", "春天 tea"}
    with pytest.raises(TypeError, match="one string"):
        segmenter.tokenize(["我们"])
