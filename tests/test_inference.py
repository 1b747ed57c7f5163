"""Every question that the estimators answer, against a list of all paths."""

import math
import random

import numpy as np
import pytest
from enumeration import (
    Textbook,
    bmes_allows,
    iob2_allows,
    lattice_walks,
    marginals_of,
    states_of,
)
from samples import random_segmented, random_tagged, segmented, tagged

from skhmm import HMMSegmenter, HMMTagger
from skhmm._decoding.decoders import Chunk

TAGGED = random_tagged(40)
SENTENCES = [row[:4] for row in random_tagged(8, seed=1)[0]]
SENTENCES += [["zorb"], ["the", "Zorb", "saw"], ["sleeps", "the", "a", "saw"], []]
CHUNKED = tagged("new/B-L town/I-L", "red/B-C ink/O", "the/O red/B-L town/I-L", "ink/B-C red/I-C")
CHUNK_SENTENCES = [["town"], ["red", "town"], ["ink", "red", "zorb", "town"], ["town", "new"], []]
SEGMENTED = segmented(
    "我们 看 图书馆", "大学生 看书", "学生 们 看 图书", "我 天天 学", "大学 图书馆 大", "书 生"
)
TEXTS = ["我", "鹅", "看书", "大学生们", "图书馆学生", "馆图鹅鸭天", "天天天天天", ""]


def lattice_paths(estimator, sentence):
    decoder, chunk, classes = estimator._decoder(), Chunk([sentence]), estimator.classes_
    lattice = decoder.lattice(chunk, *decoder.read(chunk), False)
    walks = [(tuple(classes[list(labels)]), weight) for labels, _, weight in lattice_walks(lattice)]
    assert len(dict(walks)) == len(walks), "two paths have the same labels"
    return dict(walks)


def classic_tagger(smoothing, corpus=TAGGED, X=SENTENCES, **rules):
    oracle = Textbook(*corpus, smoothing, **rules)
    return HMMTagger(model="classic", smoothing=smoothing).fit(*corpus), X, oracle


def classic_segmenter(smoothing):
    texts, words = SEGMENTED
    oracle = Textbook(texts, list(map(states_of, words)), smoothing, bmes_allows, list("BEMS"))
    return HMMSegmenter(model="classic", smoothing=smoothing).fit(texts, words), TEXTS, oracle


CLASSIC = {
    "tagger": lambda: classic_tagger(1),
    "tagger, s=0.1": lambda: classic_tagger(0.1),
    "tagger, s=0": lambda: classic_tagger(0),
    "chunker": lambda: classic_tagger(0.5, CHUNKED, CHUNK_SENTENCES, allows=iob2_allows),
    "chunker, s=0": lambda: classic_tagger(0, CHUNKED, CHUNK_SENTENCES, allows=iob2_allows),
    "segmenter": lambda: classic_segmenter(1),
    "segmenter, s=0": lambda: classic_segmenter(0),
}
CONTEXTUAL = {
    "tagger": lambda: (HMMTagger().fit(*TAGGED), SENTENCES),
    "chunker": lambda: (HMMTagger().fit(*CHUNKED), CHUNK_SENTENCES),
    "segmenter": lambda: (HMMSegmenter().fit(*SEGMENTED), TEXTS),
    "lexicon": lambda: (HMMSegmenter(lexicon=["鹅鸭", "生们"]).fit(*SEGMENTED), TEXTS),
}
CASES = [("classic", name) for name in CLASSIC] + [("contextual", name) for name in CONTEXTUAL]
TAGGERS = [case for case in CASES if case[1].startswith(("tagger", "chunker"))]


@pytest.fixture(scope="module", params=CASES, ids=" ".join)
def case(request):
    """A fitted estimator, sentences, and the weights of the paths of each."""
    model, name = request.param
    if model == "classic":
        estimator, X, oracle = CLASSIC[name]()
        return estimator, X, [oracle.paths(sentence) for sentence in X]
    estimator, X = CONTEXTUAL[name]()
    return estimator, X, [lattice_paths(estimator, sentence) for sentence in X]


def path_of(estimator, answer):
    return states_of(answer) if isinstance(estimator, HMMSegmenter) else tuple(answer)


def test_predict(case):
    estimator, X, oracle = case
    for answer, paths in zip(estimator.predict(X), oracle, strict=True):
        assert paths[path_of(estimator, answer)] / max(paths.values()) == pytest.approx(1)


def test_predict_proba(case):
    estimator, X, oracle = case
    for table, paths in zip(estimator.predict_proba(X), oracle, strict=True):
        expected = marginals_of(paths, estimator.classes_.tolist())
        np.testing.assert_allclose(table.sum(axis=1), 1)
        if isinstance(estimator, HMMTagger) and estimator.model == "contextual":
            # The pruned tags share a small remainder.
            kept = (table * (expected > 0)).sum(axis=1, keepdims=True)
            assert np.all(kept > 0.98)
            table = table * (expected > 0) / kept
        np.testing.assert_allclose(table, expected, atol=1e-6)


@pytest.mark.parametrize("n", [1, 4, 1000])
def test_predict_nbest(case, n):
    estimator, X, oracle = case
    for ranking, paths in zip(estimator.predict_nbest(X, n), oracle, strict=True):
        total = sum(paths.values())
        expected = [math.log(weight / total) for weight in sorted(paths.values())[::-1][:n]]
        if estimator.smoothing == 0:
            # Paths with more zero factors may follow, far behind.
            assert all(score < -50 for _, score in ranking[len(expected) :])
            ranking = ranking[: len(expected)]
        found = [path_of(estimator, answer) for answer, _ in ranking]
        assert len(set(found)) == len(found)
        assert [score for _, score in ranking] == pytest.approx(expected, abs=1e-5)
        assert [math.log(paths[path] / total) for path in found] == pytest.approx(
            expected, abs=1e-5
        )


def test_the_first_of_the_nbest_is_the_prediction(case):
    estimator, X, _ = case
    assert [ranking[0][0] for ranking in estimator.predict_nbest(X, 3)] == estimator.predict(X)


@pytest.mark.parametrize("case", TAGGERS, indirect=True, ids=" ".join)
def test_fixed_tags(case):
    tagger, X, oracle = case
    rng = random.Random(0)
    for _ in range(8):
        chosen = [rng.choice(list(paths)) for paths in oracle]
        fixed = [[rng.choice([tag, None]) for tag in path] for path in chosen]
        for answer, wanted, paths in zip(tagger.predict(X, fixed), fixed, oracle, strict=True):
            agreeing = {
                path: weight
                for path, weight in paths.items()
                if all(tag in (None, own) for tag, own in zip(wanted, path, strict=True))
            }
            assert agreeing[tuple(answer)] / max(agreeing.values()) == pytest.approx(1)


@pytest.mark.parametrize("name", CLASSIC)
def test_classic_likelihoods(name):
    estimator, X, oracle = CLASSIC[name]()
    expected = [oracle.log_likelihood(sentence) for sentence in X]
    assert estimator.score_samples(X) == pytest.approx(expected)
    assert (-math.inf in expected) == (estimator.smoothing == 0)


def test_contextual_likelihoods_add_the_words_own_probability_to_all_paths():
    tagger = HMMTagger().fit(*TAGGED)
    X = [["the", "light", "zorb"], ["zorb", "the", "light"], ["light", "zorb", "the"]]
    totals = np.log([sum(lattice_paths(tagger, sentence).values()) for sentence in X])
    own = tagger.score_samples(X) - totals
    assert own == pytest.approx(own[0], abs=1e-4)
    assert own[0] < 0 < np.ptp(totals)


def test_contextual_likelihoods_of_texts_follow_the_sum_of_all_paths():
    segmenter = HMMSegmenter().fit(*SEGMENTED)
    totals = np.log([sum(lattice_paths(segmenter, text).values()) for text in TEXTS])
    # The lattice may be flattened by a power, for the sake of calibration.
    powers = segmenter.score_samples(TEXTS) / totals
    assert powers == pytest.approx(powers[0], rel=1e-5)
    assert powers[0] > 0


def test_a_batch_gives_what_its_sentences_give_alone(task):
    estimator, X, y = task
    estimator.fit(X, y)
    X = [*X[:5], X[0][:0], *X[5:10]]
    assert estimator.predict(X) == [estimator.predict([row])[0] for row in X]
    assert estimator.predict_nbest(X, 3) == [estimator.predict_nbest([row], 3)[0] for row in X]
    assert estimator.score_samples(X) == pytest.approx([estimator.score_samples([r])[0] for r in X])
    for table, row in zip(estimator.predict_proba(X), X, strict=True):
        np.testing.assert_allclose(table, estimator.predict_proba([row])[0])


@pytest.mark.parametrize("kind", ["tagger", "segmenter"])
def test_a_million_positions_do_not_underflow(kind, model):
    if kind == "tagger":
        estimator, period = HMMTagger(model=model).fit(*TAGGED), ["the", "cat", "saw", "zorb"]
    else:
        estimator, period = HMMSegmenter(model=model).fit(*random_segmented(60)), "我们看鹅"
    long, short = [period * 250_000], [period * 50]
    first, second = estimator.score_samples([period * 50, period * 100])
    expected = first + (second - first) * (250_000 / 50 - 1)
    assert estimator.score_samples(long) == pytest.approx([expected], rel=1e-6)
    [table], [reference] = estimator.predict_proba(long), estimator.predict_proba(short)
    np.testing.assert_allclose(table[500_000:500_004], reference[100:104], atol=1e-6)
    np.testing.assert_allclose(table.sum(axis=1), 1)
    [[(best, score), (other, lower)]] = estimator.predict_nbest(long, 2)
    assert -math.inf < lower <= score <= 0
    assert other != best == estimator.predict(long)[0]
    assert best[-20:] == estimator.predict(short)[0][-20:]
