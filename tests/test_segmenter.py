"""The segmenter's rules: whitespace, widths, graphemes, numbers and foreign words, word lists."""

import unicodedata
from itertools import accumulate

import numpy as np
import pytest
import regex
from hypothesis import example, given, settings
from hypothesis import strategies as st
from samples import SEG, SEGMENTATION_RULES, TEXTS, assert_same_model, segmented

from skhmm import HMMSegmenter

# Two or three from each class that Unicode's rules for grapheme clusters tell apart.
CLUSTER_PARTS = (
    "a我\0\u200b\u200c\u200d\u0301\ufe0f\u0600\u0903\u0e33🇩🇪🏽👨❤"
    "\u0915\u0937\u094d\u093c\u1100\u1161\u11a8가각\ud800 \r\n"
)


def cut(segmenter, text):
    return segmenter.predict([text])[0]


def trained(model, *sentences, **params):
    return HMMSegmenter(model=model, **params).fit(*segmented(*sentences * 5))


def possible_cuts(segmenter, text):
    """Return the offsets at which any segmentation at all ends a word."""
    ends_word = np.isin(segmenter.classes_, ["E", "S"])
    return (np.flatnonzero(segmenter.predict_proba([text])[0] @ ends_word > 1e-9) + 1).tolist()


def test_known_words_in_a_new_order(segmenter):
    assert cut(segmenter, "他们喜欢图书馆") == ["他们", "喜欢", "图书馆"]
    assert segmenter.transform(TEXTS) == segmenter.predict(TEXTS) == SEG


def test_fit_transform_takes_an_iterator(model):
    assert HMMSegmenter(model=model).fit_transform(iter(TEXTS), iter(SEG)) == SEG


def test_a_long_text(segmenter):
    assert cut(segmenter, "春天" * 50_000) == ["春天"] * 50_000


@pytest.mark.parametrize(("text", "whole"), SEGMENTATION_RULES)
def test_what_stays_whole(segmenter, text, whole):
    words, start = cut(segmenter, text), text.index(whole)
    assert "".join(words) == text
    assert not set(possible_cuts(segmenter, text)) & set(range(start + 1, start + len(whole)))
    assert any(whole in word for word in words)


def test_emoji_are_one_word_each(segmenter):
    emoji = ["👍🏽", "🇩🇪", "👨\u200d👩\u200d👧"]
    assert cut(segmenter, "我看" + "".join(emoji))[-3:] == emoji


@pytest.mark.parametrize(
    ("seen", "given"), [("３６号", "36号"), ("36号", "３６号"), ("36号", "９7号")]
)
def test_widths_and_digits_are_one_for_look_up(model, seen, given):
    segmenter = trained(model, *map(" ".join, SEG[:4]), f"我 看 {seen}")
    assert cut(segmenter, f"他们看{given}") == ["他们", "看", given]
    first, second = segmenter.score_samples([seen, given])
    assert first == second


def test_rare_han_is_learnt_like_any_word(model):
    segmenter = trained(model, *map(" ".join, SEG[:4]), "我 看 㐀𠀀", "𠀁 看 㐁")
    assert cut(segmenter, "他们看㐀𠀀") == ["他们", "看", "㐀𠀀"]
    assert cut(segmenter, "𠀁㐁") == ["𠀁", "㐁"]


def test_whitespace_ends_a_word(segmenter):
    assert cut(segmenter, "看 7 2.5\t书\u3000我") == ["看", "7", "2.5", "书", "我"]
    spaces = [chr(code) for code in range(0x3001) if chr(code).isspace()]
    assert segmenter.predict([f"我{space}们" for space in spaces]) == [["我", "们"]] * len(spaces)
    assert segmenter.predict(["", " \n", "书"]) == [[], [], ["书"]]
    assert segmenter.predict(["", " "]) == segmenter.predict_spans(["", " "]) == [[], []]


def test_in_unspaced_text_a_gold_word_with_a_space_teaches_its_parts(model):
    whole = HMMSegmenter(model=model).fit(["我看 图书 馆"], [["我", "看 图书", "", "馆"]])
    assert_same_model(whole, HMMSegmenter(model=model).fit(*segmented("我 看 图书 馆")))


def test_pairs_teach_their_words(segmenter):
    pairs = [[(word, "n") for word in row] for row in SEG]
    assert_same_model(HMMSegmenter(model=segmenter.model).fit(TEXTS, pairs), segmenter)
    assert segmenter.score(TEXTS, pairs) == 1


def test_score_is_weighted_f1_over_spans(segmenter):
    X, y = segmented("我 看书", "我们 喜欢 春天")
    assert segmenter.score(X, y) == pytest.approx(2 * 4 / (5 + 6))
    assert segmenter.score(X, y, sample_weight=[1, 0]) == pytest.approx(2 / 5)


def test_spans_are_offsets_into_the_text_as_given(segmenter):
    texts = ["\t 我们\u3000…书", "", "👍🏽 ｅ\u0301𠀀看书 "]
    spans = segmenter.predict_spans(texts)
    assert spans[0][0] == (2, 4)
    for text, row, words in zip(texts, spans, segmenter.predict(texts), strict=True):
        assert [text[start:end] for start, end in row] == words


def test_probabilities_are_by_character(segmenter):
    [table] = segmenter.predict_proba([" 我们 👨\u200d👩 书\n"])
    assert "".join(segmenter.classes_[table.argmax(axis=1)]) == "SBESBMESSS"
    np.testing.assert_allclose(table.sum(axis=1), 1)


@pytest.fixture(scope="module")
def unruled():
    """A segmenter for which Latin and Hangul are no guests, so only clusters are held whole."""
    return trained("classic", "a 가 \u0915 a 가 \u0915")


@settings(max_examples=400)
@given(text=st.text(CLUSTER_PARTS, max_size=12))
@example(text="🇩🇪🇩🇪🇩 👨🏽\u200d❤\u200d\u200d👨")
@example(text="\u0915\u093c\u094d\u200d\u0937\u094d\u0903\u0915")
def test_cuts_are_possible_exactly_between_grapheme_clusters(unruled, text):
    if not regex.fullmatch(r"\X", "\u094d\u0915"):
        text = text.replace("\u094d", "")  # The rule for conjuncts is that of Unicode 18.
    clusters = [
        cluster
        for piece in regex.split(r"(\s)", text)
        for cluster in regex.findall(r"\X", piece)  # Whitespace parts even a cluster.
    ]
    assert possible_cuts(unruled, text) == list(accumulate(map(len, clusters)))


def test_a_gold_cut_inside_a_cluster_is_passed_over(model):
    segmenter = trained(model, "我 看 👍 🏽", "书 \u0301 大")
    assert cut(segmenter, "我看👍🏽") == ["我", "看", "👍🏽"]


@pytest.mark.parametrize("text", ["あいうえお", "アイウエオ", "กขคงจ", "鹅鸭鸡狗猫"])
def test_unspaced_scripts_are_never_held_whole(segmenter, text):
    assert possible_cuts(segmenter, text) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("text", "cuts"),
    [
        ("1,234,567", [9]),
        ("12,34", [2, 3, 5]),
        ("12，345", [2, 3, 6]),
        ("１２．５", [4]),
        ("12.", [2, 3]),
        (".5", [1, 2]),
        ("abc12книга", [3, 5, 10]),
    ],
)
def test_where_numbers_and_foreign_words_end(segmenter, text, cuts):
    assert possible_cuts(segmenter, text) == cuts


def test_english_without_spaces_is_learnt(model):
    segmenter = trained(model, "the cat sleeps", "a dog runs", "the dog sleeps", "a cat runs")
    assert cut(segmenter, "thedogruns") == ["the", "dog", "runs"]


@pytest.mark.parametrize(
    ("latin", "is_guest"),
    [
        ("abcd", True),
        ("abcdefghijk", True),
        ("abcdefghijkl", False),  # A fifth of the characters.
        ("abc def", True),
        ("ab cde", False),  # A quarter of the joins are cut.
    ],
)
def test_a_guest_is_rare_and_seldom_cut(model, latin, is_guest):
    segmenter = trained(model, "我们 " * 24 + latin)
    assert possible_cuts(segmenter, "xyz") == ([3] if is_guest else [1, 2, 3])


def test_emissions_by_character(segmenter):
    table = segmenter.emission_log_prob(["春", "天", "鹅", "👍🏽"])
    assert segmenter.classes_[table[:2].argmax(axis=1)].tolist() == ["B", "E"]
    assert np.all(np.isfinite(table) & (table < 0))
    for bad in "春天", "", " ":
        with pytest.raises(ValueError, match="Item 1 of symbols"):
            segmenter.emission_log_prob(["春", bad])


@pytest.mark.parametrize(
    "word", ["Q-7型", "blue tea", "C++", "看书", "们喜", "👍🏽好", "上\n下", "\0\ud800", "Ｑ－７"]
)
def test_user_words_come_out_whole(segmenter, word):
    text = f"我{word}欢春天"
    segmenter.set_params(user_words=[word])
    assert cut(segmenter, text)[:2] == ["我", word]
    assert segmenter.predict_spans([text])[0][1] == (1, 1 + len(word))
    assert all(words[1] == word for words, _ in segmenter.predict_nbest([text], 20)[0])
    assert segmenter.predict_proba([text])[0][1, 0] == pytest.approx(1)
    narrow = unicodedata.normalize("NFKC", word)
    assert narrow in cut(segmenter, f"我{narrow}欢")


@pytest.mark.parametrize(
    ("user_words", "text", "expected"),
    [
        (["我看", "看书"], "我看书", ["我看", "书"]),
        (["我看", "我看书"], "我看书", ["我看书"]),
        (["我看", "我看书大"], "我看书", ["我看", "书"]),
        ([["图书", "馆"]], "图书馆很大", ["图书", "馆", "很", "大"]),
        ([["a", "b"]], "我ab", ["我", "a", "b"]),
        (["我"], "我们", ["我", "们"]),
        (["2.5"], "12.55", ["12.55"]),
        (["2.5"], "2.55", ["2.55"]),
        (["tea"], "steam", ["steam"]),
        (["看e"], "看 e", ["看", "e"]),
        (["👍"], "👍🏽", ["👍🏽"]),
        ([], "我们", ["我们"]),
    ],
)
def test_how_user_words_match(segmenter, user_words, text, expected):
    assert cut(segmenter.set_params(user_words=user_words), text) == expected


def test_user_words_do_not_match_across_texts_or_other_digits(segmenter):
    segmenter.set_params(user_words={"我看", "看7"})
    assert segmenter.predict(["我", "看"]) == [["我"], ["看"]]
    assert possible_cuts(segmenter, "看8") == [1, 2]


def test_word_lists_apply_at_once_and_to_one_instance(segmenter):
    other, words = HMMSegmenter(model=segmenter.model).fit(TEXTS, SEG), ["我看"]
    assert cut(segmenter, "我看书") == ["我", "看", "书"]
    assert cut(segmenter.set_params(user_words=words), "我看书") == ["我看", "书"]
    words[0] = "看书"
    assert cut(segmenter.set_params(user_words=words), "我看书") == ["我", "看书"]
    words.append("我看书")
    assert cut(segmenter, "我看书") == ["我看书"]
    assert cut(other, "我看书") == ["我", "看", "书"]
    assert cut(segmenter.fit(TEXTS, SEG), "我看书") == ["我看书"]
    segmenter.user_words = None
    assert cut(segmenter, "我看书") == ["我", "看", "书"]


def test_word_lists_leave_likelihoods_alone(segmenter):
    before = segmenter.score_samples(TEXTS)
    segmenter.set_params(user_words=["们喜"], lexicon=["看书"])
    assert np.array_equal(segmenter.score_samples(TEXTS), before)


@pytest.mark.parametrize("word", ["鹅鸭", "鹅鸭鸡", "鹅鸭鸡狗猫"])
def test_a_lexicon_makes_words_likelier_without_forcing_them(segmenter, word):
    def chance():
        ranking = segmenter.predict_nbest([f"我看{word}很大"], 1000)[0]
        return sum(np.exp(score) for words, score in ranking if word in words)

    before = chance()
    segmenter.set_params(lexicon=[word])
    assert before < chance() < 1
    assert segmenter.model == "classic" or word in cut(segmenter, f"我看{word}很大")
    segmenter.set_params(lexicon=[])
    assert chance() == pytest.approx(before)


def test_user_words_and_whitespace_outrank_the_lexicon(segmenter):
    segmenter.set_params(lexicon=["鹅鸭鸡"], user_words=["鸭"])
    assert segmenter.predict(["鹅鸭鸡"]) == [["鹅", "鸭", "鸡"]]
    assert cut(segmenter.set_params(user_words=None), "鹅鸭 鸡")[-1] == "鸡"


@pytest.mark.parametrize("name", ["user_words", "lexicon"])
@pytest.mark.parametrize(
    "words",
    ["图书馆", 7, iter(["书"]), ["书", None], [""], [" "], ["书" * 1001], [["书", 1]], [[]]],
)
def test_bad_word_lists_are_refused_in_fit_and_after(name, words):
    segmenter = HMMSegmenter(model="classic").fit(TEXTS, SEG).set_params(**{name: words})
    for call in lambda: segmenter.predict(TEXTS), lambda: segmenter.fit(TEXTS, SEG):
        with pytest.raises((TypeError, ValueError), match=name):
            call()
    assert segmenter.set_params(**{name: None}).predict(TEXTS) == SEG


def test_a_byte_order_mark_is_no_part_of_a_user_word(model):
    segmenter = trained(model, "我 看 书").set_params(user_words=["\ufeff看书"])
    assert cut(segmenter, "我看书") == ["我", "看书"]
