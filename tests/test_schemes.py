import re
from itertools import pairwise, product

import numpy as np
import pytest

from skhmm._validation.schemes import SCHEMES, detect_scheme, legal_steps, split_tag, standalone

# Each scheme as a grammar, written apart from the step rules. A tag is its letter and its type.
GRAMMARS = {
    "IOB1": r"(O|I(.)([IB]\2)*)*",
    "IOB2": r"(O|B(.)(I\2)*)*",
    "BIOES": r"(O|S.|B(.)(I\2)*E\2)*",
    "BILOU": r"(O|U.|B(.)(I\2)*L\2)*",
    "BMES": r"(O|S.|B(.)(M\2)*E\2)*",
}


def tags_of(scheme):
    letters = [letter for letter in scheme if letter not in "O12"]
    return ["O", *(f"{letter}-{name}" for letter in letters for name in "xy")]


def detect(*sentences, weights=None):
    rows = [sentence.split() for sentence in sentences]
    tags = sorted({tag for row in rows for tag in row})
    steps = np.zeros((len(tags) + 1, len(tags) + 1))
    for row, weight in zip(rows, weights or [1] * len(rows), strict=True):
        for step in pairwise([-1, *map(tags.index, row), -1]):
            steps[step] += weight
    return detect_scheme(tags, steps)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_legal_paths_are_those_of_the_grammar(scheme):
    tags = tags_of(scheme)
    legal = legal_steps(tags, scheme)
    for length in range(5):
        for path in product(range(len(tags)), repeat=length):
            text = "".join(tags[i].replace("-", "") for i in path)
            allowed = all(legal[step] for step in pairwise([-1, *path, -1]))
            assert allowed == bool(re.fullmatch(GRAMMARS[scheme], text)), text


def test_bare_bmes_is_the_segmenters_table():
    names = "BMES."
    legal = legal_steps(list("BMES"), "BMES")
    steps = {names[i] + names[j] for i, j in np.argwhere(legal)}
    assert steps == {"BM", "BE", "MM", "ME", "EB", "ES", "SB", "SS", ".B", ".S", "E.", "S.", ".."}


def test_no_scheme_allows_everything():
    legal = legal_steps([3, "I-X"], None)
    assert legal.tolist() == [[True] * 3] * 3
    assert standalone(legal).tolist() == [True, True]


@pytest.mark.parametrize(
    ("tag", "parts"),
    [
        ("B-SRC-CITY", ("B", "SRC-CITY")),
        ("I_PER", ("I", "PER")),
        ("m", ("M", "")),
        ("B-人名", ("B", "人名")),
        ("O", ("O", "")),
        *((tag, None) for tag in ["", "B-", "O-X", "IN", "SYM", "X-B", "ſ", 1]),
    ],
)
def test_split_tag(tag, parts):
    assert split_tag(tag) == parts


@pytest.mark.parametrize("tag", ["NOUN", "E-X", 7])
def test_a_tag_that_does_not_fit_is_named(tag):
    with pytest.raises(ValueError, match=f"{tag}.*does not fit IOB2"):
        legal_steps(["O", "B-X", tag], "IOB2")


@pytest.mark.parametrize("scheme", ["BIO", "", 2, ["IOB2"]])
def test_an_unknown_scheme_lists_the_choices(scheme):
    with pytest.raises(ValueError, match="BIOES, BILOU, BMES, IOB2, IOB1"):
        legal_steps(["O"], scheme)


@pytest.mark.parametrize(
    ("scheme", "letter"), [("IOB1", "I"), ("IOB2", "B"), ("BIOES", "S"), ("BILOU", "U")]
)
def test_standalone_tags(scheme, letter):
    tags = np.array(tags_of(scheme))
    alone = tags[standalone(legal_steps(tags, scheme))]
    assert alone.tolist() == ["O", f"{letter}-x", f"{letter}-y"]


def test_standalone_tags_must_follow_each_other():
    legal = np.ones((4, 4), dtype=bool)
    legal[0, 1] = False
    assert standalone(legal).tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("sentence", "scheme"),
    [
        ("B-X I-X O B-Y", "IOB2"),
        ("B-X O", "IOB2"),
        ("B I O", "IOB2"),
        ("B I B", "IOB2"),
        ("I-X I-X B-X O I-Y", "IOB1"),
        ("I-X O", "IOB1"),
        ("B-X I-X E-X O S-Y", "BIOES"),
        ("B-X E-X O", "BIOES"),
        ("B-X L-X U-Y", "BILOU"),
        ("B M E S", "BMES"),
        ("b e s", "BMES"),
        ("B-NAME M-NAME E-NAME O", "BMES"),
    ],
)
def test_detection(sentence, scheme):
    assert detect(sentence) == scheme


@pytest.mark.parametrize(
    "sentence",
    ["", "A B", "B", "B S", "O", "I O", "B O", "S O", "B E", "B M E", "S M L", "B M O", "E B S"],
)
def test_lookalikes_have_no_scheme(sentence):
    assert detect(sentence) is None


@pytest.mark.parametrize("sentence", ["B-X E-X", "B-X I-X NOUN", "B-X L-X S-X", "B-X O I-X"])
def test_no_scheme_without_a_standalone_tag_or_a_fit(sentence):
    assert detect(sentence) is None


def test_integer_tags_have_no_scheme():
    assert detect_scheme([0, 1], np.ones((3, 3))) is None


@pytest.mark.parametrize("scale", [1, 1 / 3, 1e-9])
def test_one_chunk_in_a_hundred_may_break_the_scheme(scale):
    sentences = "B-X I-X O O O", "O I-X"
    assert detect(*sentences, weights=[99 * scale, scale]) == "IOB2"
    assert detect(*sentences, weights=[98 * scale, scale]) is None
