"""The contextual models give the answers of slow references, and each tuned number matters."""

import math
from dataclasses import fields, is_dataclass, replace
from functools import cache

import numpy as np
import pytest
from enumeration import Textbook, bmes_allows, iob2_allows, marginals_of, states_of
from reference_segmenter import ReferenceSegmenter, word_gains
from reference_tagger import ReferenceTagger
from samples import SEG, TEXTS, random_segmented, random_tagged, segmented, tagged

from skhmm import HMMSegmenter, HMMTagger
from skhmm._hmm.classic import ClassicSegmenter
from skhmm._hmm.recipe import Window
from skhmm._hmm.segmenter.model import ContextualSegmenter
from skhmm._hmm.tagger.model import ContextualTagger

# The models work in single precision.
TOLERANCE = 2e-5


def numbers_in(value, path=()):
    """Yield the path to each number of a recipe, as field names and indices."""
    if is_dataclass(value):
        for field in fields(value):
            yield from numbers_in(getattr(value, field.name), (*path, field.name))
    elif type(value) is tuple:
        for index, item in enumerate(value):
            yield from numbers_in(item, (*path, index))
    elif not isinstance(value, Window):
        yield path


def scaled(value, path, scale):
    """Return a recipe in which the number at `path` is multiplied by `scale`."""
    if not path:
        return type(value)(value * scale)
    key, *rest = path
    if is_dataclass(value):
        return replace(value, **{key: scaled(getattr(value, key), rest, scale)})
    return (*value[:key], scaled(value[key], rest, scale), *value[key + 1 :])


def changes(recipe, thresholds):
    """List each number made a tenth less, and each power switched off.

    A threshold has to move until it passes something in the data, so its scale is given.
    """
    return [
        pytest.param(path, scale, id=f"{'.'.join(map(str, path))}*{scale}")
        for path in numbers_in(recipe)
        for scale in [thresholds.get(path[0], 0.9), *[0] * str(path[-1]).endswith("power")]
        if scale is not None
    ]


def uneven(n_sentences):
    return [(0.3, 1, 2.5)[index % 3] for index in range(n_sentences)]


def answers(model, X, as_path):
    """Return, for each sentence, its paths' log-probabilities, its marginals and its likelihood."""
    ranked = [
        {as_path(answer): score for answer, score in row} for row in model.predict_nbest(X, n=2000)
    ]
    return [*zip(ranked, model.predict_proba(X), model.score_samples(X), strict=True)]


def expected_answers(reference, X, classes):
    rows = []
    for sentence in X:
        paths = reference.paths(sentence)
        total = sum(paths.values())
        ranked = {path: math.log(weight / total) for path, weight in paths.items()}
        rows.append((ranked, marginals_of(paths, classes), reference.log_likelihood(sentence)))
    return rows


def distance(found, expected):
    """Return the greatest difference between two lists of answers."""
    differences = []
    for (paths, *rest), (right_paths, *right_rest) in zip(found, expected, strict=True):
        if paths.keys() != right_paths.keys():
            return math.inf
        differences += [paths[path] - right_paths[path] for path in paths]
        for value, right in zip(rest, right_rest, strict=True):
            differences += np.ravel(value - right).tolist()
    return np.abs(differences).max()


SEGMENTER_RECIPE = ContextualSegmenter.default_recipe
WORDS = [
    *random_segmented(60)[1],
    *segmented("中华人民共和国 很 大 。", "他们 看 A B 书", "１２ 本 书 ， 很 大")[1],
]
LEXICON = {"看图": 9, "鹅书": 0, "天大学": 1, "书馆大学": 30, "春天": 2, "鹅": 4, "书": 5}
NEW_TEXTS = [
    *("我们看图书馆", "春天大学生", "鹅看25本书。", "书馆大学鹅书", "看DNA和é", "大", "本很，3α"),
    "中华人民共和国",
]


def segmenter_answers(monkeypatch, recipe, weights=None, smoothing=1.0):
    monkeypatch.setattr(ContextualSegmenter, "default_recipe", recipe)
    model = HMMSegmenter(smoothing=smoothing, lexicon=LEXICON)
    model.fit(["".join(row) for row in WORDS], WORDS, weights)
    found = answers(model, NEW_TEXTS, states_of)
    assert [*map(states_of, model.predict(NEW_TEXTS))] == [next(iter(row[0])) for row in found]
    return found


@cache
def segmenter_reference(recipe, weights=None, smoothing=1.0):
    reference = ReferenceSegmenter(WORDS, weights or [1] * len(WORDS), smoothing, recipe, LEXICON)
    return expected_answers(reference, NEW_TEXTS, "BEMS")


@pytest.mark.parametrize("smoothing", [1.0, 0.2, 4.0])
@pytest.mark.parametrize("weights", [None, tuple(uneven(len(WORDS)))], ids=["even", "uneven"])
def test_segmenter_matches_its_reference(monkeypatch, weights, smoothing):
    case = SEGMENTER_RECIPE, weights, smoothing
    assert distance(segmenter_answers(monkeypatch, *case), segmenter_reference(*case)) < TOLERANCE


# `first_order_gain` is the classic model's, and has the next test.
SEGMENTER_THRESHOLDS = {
    "guest_share": 0.1,
    "guest_cuts": 0.01,
    "alone_bins": 2.5,
    "first_order_gain": None,
    # These are for text with spaces, which has its reference in test_spaces.py.
    **dict.fromkeys(("spaced_share", "gap_powers", "gap_backoff", "gap_priors")),
}


@pytest.mark.parametrize(("path", "scale"), changes(SEGMENTER_RECIPE, SEGMENTER_THRESHOLDS))
def test_each_number_of_the_segmenter_matters(monkeypatch, path, scale):
    changed = scaled(SEGMENTER_RECIPE, path, scale)
    found = segmenter_answers(monkeypatch, changed)
    assert distance(found, segmenter_reference(SEGMENTER_RECIPE)) > 10 * TOLERANCE
    assert distance(found, segmenter_reference(changed)) < TOLERANCE


@pytest.mark.parametrize("gain", [5.0, 4.5])
def test_a_lexicon_word_gains_evenly_under_the_classic_segmenter(monkeypatch, gain):
    recipe = replace(ClassicSegmenter.default_recipe, first_order_gain=gain)
    monkeypatch.setattr(ClassicSegmenter, "default_recipe", recipe)
    text, lexicon = "我看书馆很大", ["看书", "书馆很", "大"]
    plain = Textbook(TEXTS, [*map(states_of, SEG)], 1.0, bmes_allows).paths(text)
    gains = dict.fromkeys(lexicon, gain)
    paths = {p: w * word_gains(text, p, gains, lambda _: True, reach=0) for p, w in plain.items()}
    [found] = HMMSegmenter(model="classic", lexicon=lexicon).fit(TEXTS, SEG).predict_proba([text])
    np.testing.assert_allclose(found, marginals_of(paths, "BEMS"), atol=TOLERANCE)


TAGGER_RECIPE = ContextualTagger.default_recipe
SENTENCES, TAGS = (
    [*made_up, *written]
    for made_up, written in zip(
        random_tagged(70),
        tagged("The/D Light/N SAW/V ROME/N", "rome/A LIGHT/A Dogs/N light/V 3rd-rate/A owls/N"),
        strict=True,
    )
)
_CHUNKS = {"D": "B-NP", "A": "I-NP", "N": "I-NP", "V": "O"}
TAG_SETS = {
    "plain": TAGS,
    "chunks": [
        [
            "B-NP" if tag != "V" and before == "V" else _CHUNKS[tag]
            for before, tag in zip(["V", *row], row, strict=False)
        ]
        for row in TAGS
    ],
    # More than have a column each, and more than may be candidates.
    "many": [
        [f"{tag}{(index + place) % 11}" for place, tag in enumerate(row)]
        for index, row in enumerate(TAGS)
    ],
}
NEW_SENTENCES = [
    sentence.split()
    for sentence in (
        *("the light saw that fish", "Walking owls", "some Zorbing 7", "LIGHTS jumping"),
        *("that", "a well-read rome", "dogs is reds", "42 sleeps this", "quiet cat run"),
    )
]


def new_sentences(tag_set):
    """With many tags, only short sentences have few enough paths to list."""
    return [words[: 2 if tag_set == "many" else None] for words in NEW_SENTENCES] + [
        ["Rome", "is", "red"]
    ]


def tagger_answers(monkeypatch, recipe, tag_set, weights=None, smoothing=1.0):
    monkeypatch.setattr(ContextualTagger, "default_recipe", recipe)
    model = HMMTagger(smoothing=smoothing).fit(SENTENCES, TAG_SETS[tag_set], weights)
    found = answers(model, new_sentences(tag_set), tuple)
    assert [*map(tuple, model.predict(new_sentences(tag_set)))] == [next(iter(r[0])) for r in found]
    return found


@cache
def tagger_reference(recipe, tag_set, weights=None, smoothing=1.0):
    allows = iob2_allows if tag_set == "chunks" else None
    weights = weights or [1] * len(SENTENCES)
    reference = ReferenceTagger(SENTENCES, TAG_SETS[tag_set], weights, smoothing, recipe, allows)
    rows = expected_answers(reference, new_sentences(tag_set), reference.tags)
    for _, marginals, _ in rows:
        pruned = marginals == 0
        pruned[0] &= [not allows or allows(None, tag) for tag in reference.tags]
        n_pruned = pruned.sum(axis=1, keepdims=True)
        marginals += 0.001 * (pruned / np.maximum(n_pruned, 1) - marginals * (n_pruned > 0))
    return rows


@pytest.mark.parametrize("tag_set", TAG_SETS)
@pytest.mark.parametrize(
    ("weights", "smoothing"),
    [(None, 1.0), (None, 4.0), (tuple(uneven(len(SENTENCES))), 0.2)],
    ids=["default", "smooth", "uneven"],
)
def test_tagger_matches_its_reference(monkeypatch, tag_set, weights, smoothing):
    case = TAGGER_RECIPE, tag_set, weights, smoothing
    assert distance(tagger_answers(monkeypatch, *case), tagger_reference(*case)) < TOLERANCE


TAGGER_THRESHOLDS = {"least_odds": 2, "least_chunk_odds": 10}


@pytest.mark.parametrize(("path", "scale"), changes(TAGGER_RECIPE, TAGGER_THRESHOLDS))
def test_each_number_of_the_tagger_matters(monkeypatch, path, scale):
    tag_set = "chunks" if "chunk" in path[0] else "plain"
    changed = scaled(TAGGER_RECIPE, path, scale)
    found = tagger_answers(monkeypatch, changed, tag_set)
    assert distance(found, tagger_reference(TAGGER_RECIPE, tag_set)) > 10 * TOLERANCE
    assert distance(found, tagger_reference(changed, tag_set)) < TOLERANCE
