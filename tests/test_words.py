"""Finding listed words in text, and making the words of an answer."""

from functools import partial

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from skhmm import HMMSegmenter
from skhmm._segmentation.lexicon import WeightedLexicon
from skhmm._segmentation.units import CUT, GAP, JOIN, START, STOP, Alphabet
from skhmm._segmentation.word_lists import spell_as
from skhmm._unicode.characters import FOLDED, LATIN

# Units of one code point, of one beyond 16 bits and of two; and letters, whose runs stay whole.
UNITS = ["我", "们", "\U00020000", "กั", "ก", "a"]


def strings_of(units, least, most):
    return st.lists(st.sampled_from(units), min_size=least, max_size=most).map("".join)


def gains_by_search(text, table, gains):
    """For each unit and each pattern of four gaps, try every word that might hold the unit."""
    expected = np.ones((len(table) + 1, 16))
    for first, last in zip(*np.triu_indices(len(table)), strict=True):
        gain = gains.get(text[table[first, START] : table[last, STOP]])
        joined = JOIN in (table[last, GAP], table[first - 1, GAP])
        if gain is None or joined:
            continue
        for unit in range(first, last + 1):
            # Bit 3 is the gap after the unit. A word says nothing of the gaps before its own first.
            cuts = {
                3 - (unit - gap): gap in (first - 1, last) for gap in range(first - 1, unit + 1)
            }
            for pattern in range(16):
                if all(pattern >> bit & 1 == cut for bit, cut in cuts.items() if bit >= 0):
                    expected[unit, pattern] = max(expected[unit, pattern], gain)
    return expected


@given(
    st.dictionaries(strings_of(UNITS, 1, 3), st.integers(2, 9), max_size=40),
    st.lists(strings_of([*UNITS, " "], 0, 12), min_size=1, max_size=3),
    st.integers(0, 6),
)
@example({"a": 2}, ["aa", "a我"], 6)
def test_gains_are_those_of_the_words_that_a_pattern_agrees_with(gains, texts, start):
    # Long words hardly match by chance.
    gains |= dict.fromkeys(texts[0][start:].split(), 10)
    alphabet, favoured = (
        Alphabet(whole=[LATIN]),
        WeightedLexicon(spell_as(list(gains), FOLDED), np.array([*gains.values()]), True),
    )
    tables = [alphabet.read([text]).table for text in texts]
    assert all(table[-1, GAP] == CUT for table in tables if len(table))
    expected = [gains_by_search(*pair, gains) for pair in zip(texts, tables, strict=True)]
    np.testing.assert_array_equal(favoured.gains(alphabet.read(texts)), np.vstack(expected))


@pytest.mark.parametrize("n_distinct", [3, 70, 20_000])
def test_every_word_is_its_own_slice_however_many_are_alike(segmenter, n_distinct):
    # Numbers stay whole. Only the short ones can share a string.
    words = [str(number**power) for number in range(n_distinct) for power in (1, 3, 1)]
    assert (segmenter.predict([" ".join(words)]) == [words]) is True


@given(st.lists(strings_of(["我", "们", "好", "鹅", " ", "\n"], 0, 4), min_size=1, max_size=80))
@example(["我", "我们好", "好"])
@example(["我\n我", "\n好", "我们", "好我们"] * 30)
def test_a_text_with_no_path_leaves_its_neighbours_alone(texts):
    words = [["我们", "好"], ["好", "我们"]]
    segmenter = HMMSegmenter(model="classic", smoothing=0).fit(list(map("".join, words)), words)
    for method in segmenter.predict, segmenter.predict_spans, partial(segmenter.predict_nbest, n=2):
        assert method(texts) == [method([text])[0] for text in texts]
    assert list(map("".join, segmenter.predict(texts))) == ["".join(t.split()) for t in texts]
