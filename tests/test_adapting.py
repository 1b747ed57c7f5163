"""What helps a segmenter outside its training domain: changes of script, counts and raw text."""

import pickle
from collections import Counter
from itertools import chain

import joblib
import numpy as np
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from samples import SEG, TEXTS, random_segmented, segmented

from skhmm import BaumWelch, CRFSegmenter, HMMSegmenter, HMMTagger
from skhmm._hmm.segmenter import new_words
from skhmm._persistence.word_lists import pack_lists, unpack_lists


def probability(segmenter, text, word):
    return sum(np.exp(p) for words, p in segmenter.predict_nbest([text], 999)[0] if word in words)


@pytest.fixture(scope="module", params=[HMMSegmenter, CRFSegmenter])
def punctuated(request):
    """Its one mark that joins letters is the dot in names, and its numbers hold commas."""
    words = [[*row[:1], "、", *row[1:], "。"] for row in random_segmented(300)[1]]
    words += segmented(*(f"我 看 {a}·{b} 。" for a in "约汤玛乔安" for b in "翰姆丽治娜"))[1] * 2
    words += segmented("我 看 1,200 本 书", "3,500 本 书 很 大")[1] * 20
    return request.param().fit(list(map("".join, words)), words)


@pytest.mark.parametrize("mark", ["#", "......", "~~", "、", "。"])
def test_unfamiliar_letters_do_not_join_a_mark_that_never_joined(punctuated, mark):
    words = punctuated.tokenize(f"我看{mark}鹅鸭{mark}鸡{mark}")
    assert all(word.isalpha() or set(word) <= set(mark) for word in words)


def test_a_mark_that_training_joins_still_does(punctuated):
    assert punctuated.tokenize("我看汤·丽。") == ["我", "看", "汤·丽", "。"]


def test_a_full_width_comma_parts_narrow_numbers(punctuated):
    assert punctuated.tokenize("看95，100本书")[1:4] == ["95", "，", "100"]
    assert punctuated.tokenize("看95,100本书")[1] == "95,100"


@pytest.mark.parametrize("word", ["春天", "图书馆", "看书", "鹅鸭", "鹅", "书"])
@pytest.mark.parametrize("count", [None, 0, 5])
def test_an_entry_always_makes_its_word_likelier(segmenter, word, count):
    text = f"我{word}鸡"
    before = probability(segmenter, text, word)
    segmenter.set_params(lexicon=[word] if count is None else {word: count})
    assert before < probability(segmenter, text, word) < 1


def test_the_commoner_of_two_entries_wins():
    segmenter = HMMSegmenter().fit(*random_segmented(200))
    for common, rare, expected in [
        ("鹅鸭", "鸭鸡", ["鹅鸭", "鸡"]),
        ("鸭鸡", "鹅鸭", ["鹅", "鸭鸡"]),
    ]:
        assert segmenter.set_params(lexicon={common: 1000, rare: 1}).tokenize("鹅鸭鸡") == expected


def test_only_the_ratios_of_counts_matter_and_equal_spellings_add():
    segmenter = HMMSegmenter().fit(TEXTS, SEG)
    lexicons = [
        {"鹅鸭": 3, "鸭A": 1},
        Counter({"鹅鸭": 0.75, "鸭A": np.float32(0.25)}),
        {" 鹅鸭": 2, "鸭Ａ": 0.5, "鹅鸭 鸭A": 1, "\ufeff鹅鸭": 1.5},
    ]
    first, *others = (segmenter.set_params(lexicon=d).predict_proba(["鹅鸭A"])[0] for d in lexicons)
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-6)


@pytest.mark.parametrize("count", [-1, np.nan, np.inf, 10**400, None, [1], "nz"])
def test_a_bad_count_is_named(segmenter, count):
    with pytest.raises((TypeError, ValueError), match="lexicon gives '微信' the count") as caught:
        segmenter.set_params(lexicon={"鹅鸭": 2, "微信": count}).predict(TEXTS)
    assert ("user_tags" in str(caught.value)) == (count == "nz")


@pytest.mark.parametrize("words", [{"微信": "nz"}, [("微信", "nz")], [("微信", "PROPN")]])
def test_tags_in_user_words_point_to_user_tags(segmenter, words):
    with pytest.raises((TypeError, ValueError), match="user_tags"):
        segmenter.set_params(user_words=words).predict(TEXTS)


@pytest.mark.parametrize("split", [["微信", "nz"], ("卡拉", "OK"), ("图书", "馆"), ("do", "nt")])
def test_other_pairs_are_still_forced_splits(segmenter, split):
    assert segmenter.set_params(user_words=[split]).tokenize("".join(split)) == list(split)


WORDS = [f"词{number}\ud800" for number in range(1500)]


@pytest.mark.parametrize(
    ("words", "is_packed"),
    [
        *((kind(WORDS), True) for kind in (list, tuple, set, frozenset, Counter)),
        *((dict.fromkeys(WORDS, value) | {"": 2 * value}, True) for value in (3, 0.1, "nz")),
        (dict.fromkeys(WORDS, 0.5) | {"a": 2}, True),
        (WORDS * 2, True),
        *(([*WORDS, odd], False) for odd in ("a\0b", ["a", "b"], 1)),
        *((dict.fromkeys(WORDS, 1) | {"a": odd}, False) for odd in (2**64 + 1, "n", None)),
    ],
)
def test_large_lists_come_back_equal(words, is_packed):
    plain, packed = pack_lists({"words": words})
    assert bool(packed) == is_packed
    [back] = (plain | unpack_lists(packed)).values()
    assert (back == words, type(back)) == (True, type(words))


def test_a_large_lexicon_is_saved_as_arrays_and_checked(tmp_path):
    lexicon = {f"鹅{chr(0x4E00 + number)}": number for number in range(2000)}
    segmenter = HMMSegmenter(lexicon=lexicon).fit(TEXTS, SEG)
    joblib.dump(segmenter, tmp_path / "model")
    data = skops.io.dumps(segmenter)
    for loaded in joblib.load(tmp_path / "model"), skops.io.loads(data, ["skhmm.HMMSegmenter"]):
        assert list(loaded.lexicon.items()) == list(lexicon.items())
        assert np.array_equal(*(m.predict_proba(["看鹅丁书"])[0] for m in (loaded, segmenter)))
    saved = segmenter.__getstate__()
    saved["lists"]["lexicon"]["arrays"]["numbers"][7] += 1
    with pytest.raises(ValueError, match="checksum"):
        HMMSegmenter().__setstate__(saved)


def terms(segmenter, text):
    return [text[i:j] for i, j in segmenter.predict_spans([text], overlapping=True)[0]]


def test_an_index_gets_known_words_inside_and_across_whole_ones_but_not_astride():
    rows = "他 进入 住宅区", "他 入住 住宅", "他 看 书", "看书 很 好"
    segmenter = HMMSegmenter().fit(*segmented(*rows * 30))
    assert terms(segmenter, "他进入住宅区") == ["他", "进入", "住宅", "住宅区"]
    assert terms(segmenter, "他看书") == ["他", "看", "看书", "书"]
    assert terms(segmenter, "他看 书") == ["他", "看", "书"]
    assert "宅区" in terms(segmenter.set_params(lexicon=["宅区", "cat"]), "他进入住宅区")
    assert terms(segmenter, "cats") == ["cats"]


def test_an_index_gets_an_unknown_word_by_its_probability():
    segmenter, text = HMMSegmenter().fit(TEXTS, SEG), "鹅鸭鸡狗"
    words = [text[i:j] for i in range(4) for j in range(i + 1, 5)]
    chances = {word: probability(segmenter, text, word) for word in words}
    found = set(terms(segmenter, text)) - set(segmenter.tokenize(text))
    assert found
    assert {word for word in words if chances[word] > 0.2} <= set(terms(segmenter, text))
    assert all(chances[word] > 0.1 for word in found)


@given(texts=st.lists(st.text("我看图书馆鹅 a1e\u0301👍", max_size=9), max_size=4))
def test_overlapping_spans_are_sorted_and_hold_the_best_ones(punctuated, texts):
    rows = punctuated.predict_spans(texts, overlapping=True)
    for text, row, best in zip(texts, rows, punctuated.predict_spans(texts), strict=True):
        assert row == sorted({*row, *best}) == punctuated.predict_spans([text], True)[0]
        assert all(text[i:j].split() == [text[i:j]] for i, j in row)


@pytest.fixture(scope="module")
def story():
    """A model, and raw text about someone whose name it cuts in two."""
    texts, words = random_segmented(200)
    model = HMMSegmenter().fit(texts, words)
    return model, [
        "".join([*row[:1], "鹅看鸭", *row[1:]]) for row in random_segmented(60, seed=1)[1]
    ]


@pytest.mark.parametrize("params", [{}, {"lexicon": {"鸡狗": 2}, "patterns": ["猫+"]}])
def test_raw_text_teaches_a_recurring_word(story, params):
    model, raw = story
    model = pickle.loads(pickle.dumps(model)).set_params(**params)
    assert "鹅看鸭" not in chain(*model.predict(raw))
    learner = BaumWelch(model).fit(raw)
    assert learner.new_words_ == {"鹅看鸭": len(raw)}
    loaded = pickle.loads(pickle.dumps(learner))
    assert loaded.new_words_ == learner.new_words_
    assert loaded.tokenize("我们鹅看鸭") == ["我们", "鹅看鸭"]
    assert (0, 3) in loaded.predict_spans(["鹅看鸭"], overlapping=True)[0]
    assert loaded.estimator_.get_params() == model.get_params()


def test_words_are_sought_in_a_sample_of_a_large_text(story, monkeypatch):
    model, raw = story
    monkeypatch.setattr(new_words, "_SAMPLE", sum(map(len, raw)) // 2 + 1)
    assert BaumWelch(model).fit(raw).new_words_ == {"鹅看鸭": len(raw)}


@pytest.mark.parametrize("raw", [TEXTS * 5, ["鹅"], ["", " "], ["tea 12 tea 12"] * 3])
def test_there_may_be_no_new_words(segmenter, raw):
    assert BaumWelch(segmenter).fit(raw).new_words_ == {}


def test_a_tagger_has_no_new_words():
    assert BaumWelch(HMMTagger()).fit([["a"], ["b"]], [["x"], None]).new_words_ == {}
