"""Any string at all, NUL and lone surrogates included, is fit for every public method."""

import pickle

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from samples import SEG, TEXTS, assert_same_model, paired

from skhmm import HMMSegmenter, HMMTagger, merge
from skhmm._validation.symbols import normalised
from skhmm.metrics import word_f1_score

AWKWARD = (
    "\0\ud800\udfff\U0010ffff\uffff \n\x1c\x85\u3000\u200d\u0301\u0600İßǅﷺ´①½０12.,aZ我们🇩🏽👨"
)
characters = st.sampled_from(AWKWARD) | st.integers(0, 0x10FFFF).map(chr)
strings = st.lists(characters, max_size=6).map("".join)
words = strings.filter(str.strip)
tokens = strings | st.integers()
tags = st.sampled_from(["O", "", "\0", "\ud800", 0, -1]) | strings
sentences = st.lists(st.lists(tokens, max_size=5), max_size=4)
texts = st.lists(st.lists(strings, max_size=3).map("".join), max_size=4)
tagged_corpora = st.lists(st.lists(st.tuples(tokens, tags), min_size=1), min_size=2, max_size=4)
segmented_corpora = st.lists(st.lists(words, min_size=1, max_size=5), min_size=2, max_size=4)


def check_answers(estimator, X):
    """Check what holds for any model and any input, and return the predictions."""
    answers = estimator.predict(X)
    rankings, tables = estimator.predict_nbest(X, 3), estimator.predict_proba(X)
    for sentence, answer, ranking, table in zip(X, answers, rankings, tables, strict=True):
        assert table.shape == (len(sentence), len(estimator.classes_))
        assert np.all(table >= 0)
        np.testing.assert_allclose(table.sum(axis=1), 1)
        scores = [score for _, score in ranking]
        assert ranking[0][0] == answer
        assert scores == sorted(scores, reverse=True)
        assert 0 < np.exp(scores).sum() < 1 + 1e-6
    assert np.isfinite(estimator.score_samples(X)).all()
    return answers


def check_learning(estimator, X, y, new):
    kind, params = type(estimator), estimator.get_params()
    first, rest = kind(**params).fit(X[:1], y[:1]), kind(**params).fit(X[1:], y[1:])
    loaded = pickle.loads(pickle.dumps(estimator))
    assert loaded.vocabulary_ == estimator.vocabulary_
    for other in loaded, merge([first, rest]), first.partial_fit(X[1:], y[1:]):
        assert_same_model(other, estimator, X + new)


@given(corpus=tagged_corpora, new=sentences)
def test_tagger(model, corpus, new):
    X, y = ([[pair[side] for pair in row] for row in corpus] for side in (0, 1))
    tagger = HMMTagger(model=model, scheme=None).fit(X, y)
    answers = check_answers(tagger, X + new)
    assert {tag for row in answers for tag in row} <= {tag for row in y for tag in row}
    assert tagger.score(X + new, answers) == 1
    assert tagger.predict(X, fixed=y) == y
    assert set(tagger.vocabulary_) == {*normalised(token for row in X for token in row)}
    assert np.isfinite(tagger.emission_log_prob([t for row in X + new for t in row])).all()
    check_learning(tagger, X, y, new)
    assert tagger.fit(X, corpus).predict(X + new) == paired(X + new, answers)


@given(symbols=st.lists(tokens, min_size=1, max_size=5, unique=True))
def test_given_tables_and_sampling(symbols):
    size = len(symbols)
    uniform = np.full((size, size), 1 / size)
    tagger = HMMTagger.from_probabilities(uniform[0], uniform, np.eye(size), symbols, symbols)
    X, y = tagger.sample(3, 4, random_state=0)
    assert X == y == tagger.predict(X)


def check_cuts(segmenter, X):
    answers = check_answers(segmenter, X)
    assert segmenter.transform(X) == answers
    for text, row, spans in zip(X, answers, segmenter.predict_spans(X), strict=True):
        assert [text[start:end] for start, end in spans] == row
        assert "".join("".join(row).split()) == "".join(text.split())
        assert all(word and word == word.strip() for word in row)
    return answers


@given(y=segmented_corpora, new=texts)
@example(y=[["\0"], ["\0\u3000\0", " \0"]], new=[])
def test_segmenter(model, y, new):
    X = ["".join(row) for row in y]
    segmenter = HMMSegmenter(model=model).fit(X, y)
    answers = check_cuts(segmenter, X + new)
    if not any(len(word.split()) > 1 for row in y for word in row):
        assert all(word.split() == [word] for row in answers for word in row)
    assert segmenter.score(X, y) == word_f1_score(y, answers[: len(X)])
    assert np.isfinite(segmenter.emission_log_prob([c for c in X[0] if not c.isspace()])).all()
    check_learning(segmenter, X, y, new)


@pytest.fixture(scope="module", params=["contextual", "classic"])
def shared_segmenter(request):
    return HMMSegmenter(model=request.param).fit(TEXTS, SEG)


@given(
    user_words=st.lists(words | st.lists(words, min_size=1, max_size=3), max_size=3),
    lexicon=st.lists(words, max_size=4),
    new=texts,
)
def test_word_lists(shared_segmenter, user_words, lexicon, new):
    segmenter = shared_segmenter.set_params(user_words=user_words, lexicon=lexicon)
    listed = ["".join(entry) for entry in user_words + lexicon]
    check_cuts(segmenter, [*new, *listed, "".join(new + listed)])


@given(word=words)
def test_a_user_word_is_obeyed_whatever_it_holds(shared_segmenter, word):
    segmenter = shared_segmenter.set_params(user_words=[word], lexicon=None)
    assert segmenter.predict([word]) == [[word.strip()]]
