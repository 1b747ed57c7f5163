"""What a CRF reads besides words: columns, lists of features, gazetteers and unknown tags."""

import pickle
import random
import unicodedata

import numpy as np
import pytest
import skops.io
from crf_samples import KINDS, chances, tokens
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import paired, random_tagged, tagged

from skhmm import CRFTagger
from skhmm._crf.gazetteer import Gazetteer

COLUMNS = {
    "number": lambda size: size,
    "far number": lambda size: np.float64(1e9 + size),
    "tiny number": lambda size: size * 1e-12,
    "integer": lambda size: int(size * 1000),
    "bool": lambda size: size > 0,
    "numpy bool": lambda size: np.bool_(size > 0),
    "array": lambda size: np.array([7, size, size % 0.1], np.float32),
    "list": lambda size: [size, 0],
    "dict": lambda size: {"sign": {"is": "plus" if size > 0 else "minus"}},
    "names": lambda size: ["a", "plus"] if size > 0 else [],
    "missing symbol": lambda size: "plus" if size > 0 else None,
    "missing vector": lambda size: [size, 1] if size > -1.5 else None,
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_is_learnt_beside_the_words(name):
    rng = random.Random(0)
    X, y = random_tagged(260)
    sizes = [[rng.choice([-1, 1]) * rng.uniform(0.5, 2) for _ in row] for row in X]
    X = [[(w, COLUMNS[name](size)) for w, size in row] for row in paired(X, sizes)]
    y = [[("D" if t == "D" else "+-"[size < 0]) for t, size in row] for row in paired(y, sizes)]
    tagger = CRFTagger().fit(X[:200], y[:200])
    assert tagger.score(X[200:], y[200:]) > 0.9
    assert_array_equal(chances(pickle.loads(pickle.dumps(tagger)), X), chances(tagger, X))
    assert tagger.predict([[], X[0]]) == [[], tagger.predict(X)[0]]
    assert tagger.predict([]) == []


def test_a_number_may_matter_in_the_middle_of_its_range():
    sizes = np.random.default_rng(0).uniform(-1, 1, (200, 5))
    X, y = [[("w", s) for s in row] for row in sizes.tolist()], (abs(sizes) < 0.4).astype(int)
    assert CRFTagger().fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.9


@pytest.mark.parametrize(
    ("good", "bad", "error", "cause"),
    [
        (0.5, "0.5", TypeError, "must be a number"),
        (0.5, np.nan, ValueError, "NaN"),
        (0.5, 10**400, ValueError, "beyond"),
        ("NN", np.nan, TypeError, "must be a string"),
        ([1.0, 2.0], [1.0], ValueError, "a vector of 2 numbers"),
        ([1.0, 2.0], [1.0, np.inf], ValueError, "beyond"),
        ([1.0, 2.0], ["1", "2"], ValueError, "a vector of 2 numbers"),
        ([1.0, 2.0], np.ones((2, 1)), ValueError, "a vector of 2 numbers"),
        ({"a": 1}, {"a": object()}, TypeError, "feature 'a'"),
    ],
)
def test_a_bad_value_is_named(good, bad, error, cause):
    X, y = [[("a", good)], [("a", good), ("b", bad)]], [["x"], ["x", "y"]]
    fitted = CRFTagger().fit(X[:1], y[:1])
    for call in (lambda: CRFTagger().fit(X, y), lambda: fitted.predict(X)):
        with pytest.raises(error, match=f"(?s)Sentence 1 of X has .* at position 1; .*{cause}"):
            call()


@pytest.mark.parametrize(
    "names",
    [
        lambda word: [word, *["title"] * word.istitle(), *["long"] * (len(word) > 4)],
        lambda word: ["bias", word],
        lambda word: [f"word={word}", f"size={len(word)}"],
        lambda word: {f"word={word}"},
    ],
)
def test_lists_of_names_are_dicts_of_ones(names):
    X, y = random_tagged(40)
    lists = [[names(word) for word in row] for row in X]
    dicts = [[dict.fromkeys(token, 1) for token in row] for row in lists]
    expected = chances(CRFTagger().fit(dicts, y), dicts)
    assert_array_equal(chances(CRFTagger().fit(lists, y), lists), expected)


def test_lists_of_a_word_and_its_columns_are_tuples():
    X, y = random_tagged(60)
    tuples = [[(word, f"size={len(word)}") for word in row] for row in X]
    lists = [[*map(list, row)] for row in tuples]
    expected = chances(CRFTagger().fit(tuples, y), tuples)
    assert_array_equal(chances(CRFTagger().fit(lists, y), lists), expected)
    lists[9][0].pop()
    with pytest.raises(TypeError, match=r"Sentence 9 .* 2 columns"):
        CRFTagger().fit(lists, y)


def test_phrases_match_however_they_are_cut_cased_or_composed():
    phrases = {"St. Louis": "city", "St": "street", "Huế": ["city", "river"], "北京": "city"}
    words = ["St", ".", "Louis", "st", unicodedata.normalize("NFD", "Huế"), "北", "京", "Stop", 7]
    exact, caseless = Gazetteer(phrases).names([words, ["北"], ["京", ""]])
    assert exact[:9] == [
        "B-city",
        "I-city",
        "E-city",
        "",
        "S-city|river",
        "B-city",
        "E-city",
        "",
        "",
    ]
    assert caseless[3] == "S-street"
    assert not any(caseless[7:])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sets(st.text("ab", min_size=1, max_size=4)), st.lists(st.sampled_from(["a", "b", "ab"])))
def test_the_leftmost_and_longest_phrase_wins(phrases, words):
    expected = []
    while (start := len(expected)) < len(words):
        sizes = [
            n for n in range(1, len(words) - start + 1) if "".join(words[start:][:n]) in phrases
        ]
        size = max(sizes, default=0)
        expected += [""] if not size else ["S"] if size == 1 else ["B", *"I" * (size - 2), "E"]
    assert [name[:1] for name in Gazetteer(phrases).names([words])[0]] == expected


def test_a_gazetteer_is_trusted_as_far_as_it_deserves_and_may_grow():
    rng = random.Random(0)
    names = ["".join(rng.choices("abcdefgh", k=5)) for _ in range(160)]
    X, y = [["see", n, "now"] for n in names], [["O", "B-LOC", "O"], ["O", "O", "O"]] * 80
    gazetteer = dict.fromkeys(names[::2], "place") | {"see": "place", "now": "noise"}
    tagger = CRFTagger(gazetteer=gazetteer).fit(X[:120], y[:120])
    assert tagger.predict(X[120:]) == y[120:]
    gazetteer[names[-1]] = "place"
    assert tagger.predict(X[-1:]) == y[:1]
    saved = skops.io.dumps(tagger)
    assert skops.io.loads(saved, trusted=["skhmm.CRFTagger"]).predict(X[-3:]) == y[1:3] + y[:1]
    with pytest.raises(ValueError, match="fitted with a gazetteer"):
        tagger.set_params(gazetteer=None).predict(X)
    with pytest.raises(ValueError, match="fitted without a gazetteer"):
        tagger.fit(X[:9], y[:9]).set_params(gazetteer=gazetteer).predict(X)
    with pytest.raises(ValueError, match="gazetteer needs words"):
        tagger.fit(tokens("dicts", X), y)


@pytest.mark.parametrize("gazetteer", ["Rome", {"Rome": 1}, {"Rome": []}, {1: "a"}, {" ": "a"}])
def test_a_bad_gazetteer_is_refused(gazetteer):
    with pytest.raises((TypeError, ValueError), match="gazetteer"):
        CRFTagger(gazetteer=gazetteer).fit([["a"]], [["x"]])


@pytest.mark.parametrize("kind", KINDS)
def test_half_of_the_tags_teach_about_as_much_as_half_of_the_sentences(kind):
    rng, (X, y) = random.Random(0), random_tagged(700)
    X, hidden = tokens(kind, X), [[rng.choice([tag, None]) for tag in row] for row in y[:300]]
    tagger = CRFTagger().fit(X[:300], hidden)
    assert list(tagger.classes_) == ["A", "D", "N", "V"]
    half = CRFTagger().fit(X[:150], y[:150])
    assert tagger.score(X[300:], y[300:]) > half.score(X[300:], y[300:]) - 0.03


def test_unknown_tags_in_chunks_and_pairs():
    X, y = tagged(*["in/O New/? York/I-L", "New/B-L York/I-L is/O", "a/? b/?", "in/O Rome/B-L"] * 4)
    y = [[None if tag == "?" else tag for tag in row] for row in y]
    tagger = CRFTagger().fit(X, paired(X, y))
    assert tagger.scheme_ == "IOB2"
    assert tagger.predict(X[:1]) == paired(X[:1], [["O", "B-L", "I-L"]])
    assert_allclose(chances(CRFTagger().fit(X[:3], [[None] * 3, y[1], y[2]]), X).sum(axis=1), 1)
    # No legal path has these tags.
    CRFTagger(scheme="IOB2").fit(X[:2], [["O", None, "I-L"], ["I-L", "O", None]])
    with pytest.raises(ValueError, match="every tag is None"):
        CRFTagger().fit(X[2:3], y[2:3])
