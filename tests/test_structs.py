"""Dicts as Arrow's structs become in Python."""

from numpy.testing import assert_array_equal
from samples import POS, SEG, TEXTS, paired

from skhmm import CRFTagger, HMMSegmenter, HMMTagger
from skhmm.metrics import entity_f1_score, word_f1_score


def named(rows):
    return [[{"word": word, "tag": tag} for word, tag in row] for row in rows]


def test_a_feature_that_is_none_is_absent():
    X = [[{"word": word} for word in row] for row in POS[0]]
    padded = [[token | {"a": None, "b": {"c": None}} for token in row] for row in X]
    tables = [CRFTagger().fit(rows, POS[1]).predict_proba(rows)[0] for rows in (X, padded)]
    assert_array_equal(*tables)


def test_dicts_of_word_and_tag_are_pairs():
    pairs = paired(*POS)
    tagger = HMMTagger().fit(POS[0], named(pairs))
    assert tagger.predict(POS[0]) == HMMTagger().fit(POS[0], pairs).predict(POS[0])
    assert tagger.score(POS[0], named(pairs)) == tagger.score(POS[0], pairs)
    y = named([[(word, "x") for word in row] for row in SEG])
    assert HMMSegmenter().fit(TEXTS, y).score(TEXTS, y) == 1


def test_scores_take_them_also_in_sentences():
    gold, found = [[("a", "B-X"), ("b", "B-Y")]], [[("a", "B-X"), ("b", "B-X")]]
    for score in word_f1_score, entity_f1_score:
        assert score(named(gold), named(found)) == score(gold, found)
        assert score([named(gold)], [found]) == score(gold, found)
