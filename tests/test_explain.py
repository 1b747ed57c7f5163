"""Seeing why a CRF chose its tags."""

import pickle
from html.parser import HTMLParser
from itertools import pairwise

import numpy as np
import pytest
from crf_samples import KINDS, tokens
from samples import paired, random_tagged

from skhmm import CRFTagger, HMMTagger

CHUNKS = {"D": "B-NP", "A": "B-AP", "N": "I-NP", "V": "O"}
SENTENCE = ["saw", "light", "Zorbs", "walking"]


def rich(word):
    return word, len(word) / 2, [len(word), word.count("a")], {"t": word.istitle()}, word < "m"


def fitted(kind, scheme):
    X, y = random_tagged(80)
    if kind == "rich":
        init = HMMTagger().fit(X[40:], y[40:])
        tagger = CRFTagger(gazetteer={"light zorbs": "odd", "light": "odd"}, init=init)
        return tagger.fit([[*map(rich, row)] for row in X[:40]], y[:40]), [*map(rich, SENTENCE)]
    y = [[CHUNKS[tag] for tag in row] for row in y] if scheme else y
    return CRFTagger(scheme=scheme).fit(tokens(kind, X), y), tokens(kind, [SENTENCE])[0]


@pytest.mark.parametrize("scheme", [None, "IOB2"])
@pytest.mark.parametrize("kind", [*KINDS, "rich"])
def test_the_figures_add_up_to_the_scores(kind, scheme):
    tagger, sentence = fitted(kind, scheme)
    [(best, top), *others] = tagger.predict_nbest([sentence], 256)[0]
    model, classes = tagger._decoder().model, list(tagger.classes_)
    scores = model.weights.scores(model.read([sentence], 0))
    explanation = tagger.explain(sentence)
    assert [decision.tag for decision in explanation] == best
    for at, (_, tag, rival, margin, features) in enumerate(explanation):
        tags, log = next(answer for answer in others if answer[0][at] != tag)
        assert (rival, margin) == (tags[at], pytest.approx(top - log, abs=1e-4))
        assert sum(features.values()) == pytest.approx(margin)
        paths = (np.array([*map(classes.index, answer)]) for answer in (best, tags))
        ours, theirs = (model.nodes.of_paths(path, [len(path)])[at] for path in paths)
        own = scores[at, ours] - scores[at, theirs]
        assert margin - features["other tags"] == pytest.approx(own, abs=1e-4)


def test_transition_weights_are_the_steps_scores():
    X, y = (
        [[{}] * 3] * 20,
        [["O", "B-X", "I-X"], ["B-X", "O", "O"], ["O", "O", "O"], ["B-X"] * 3] * 5,
    )
    tagger = CRFTagger().fit(X, y)
    weights, place = tagger.transition_weights_, list(tagger.classes_).index
    assert np.argwhere(weights == -np.inf).tolist() == [[place("O"), place("I-X")]]
    logs = {tuple(tags): log for tags, log in tagger.predict_nbest(X[:1], 27)[0]}
    paths = ("B-X", "I-X", "O"), ("B-X", "O", "O")
    first, second = (sum(weights[*map(place, step)] for step in pairwise(p)) for p in paths)
    assert logs[paths[0]] - logs[paths[1]] == pytest.approx(first - second)


@pytest.mark.parametrize(("scheme", "first"), [("IOB2", "B-X"), ("IOB1", "I-X")])
def test_nodes_for_the_ends_of_chunks_leave_one_path_for_each_legal_answer(scheme, first):
    X, y = [["a", "b", "c", "d"]] * 9, [[first, "I-X", "B-X", "O"]] * 9
    tagger, plain = (CRFTagger(scheme=scheme).fit(tokens(k, X), y) for k in ("words", "dicts"))
    assert len(tagger._state.weights.legal) > len(plain._state.weights.legal)
    [answers], [legal] = tagger.predict_nbest(X[:1], 99), plain.predict_nbest([[{}] * 4], 99)
    assert answers[0][0] == y[0]
    assert sorted(tags for tags, _ in answers) == sorted(tags for tags, _ in legal)
    assert (np.isinf(tagger.transition_weights_) == np.isinf(plain.transition_weights_)).all()
    assert pickle.loads(pickle.dumps(tagger)).predict_nbest(X[:1], 99) == [answers]


def test_the_feature_that_decides_is_named_from_where_the_token_stands():
    X = [[("a", cue), ("b", "-")] for cue in ("yes", "no")] * 30
    y = [["O", tag] for tag in ("Y", "N")] * 30
    decision = CRFTagger().fit(X, y).explain(X[0])[1]
    assert decision[:3] == ("b", "Y", "N")
    assert decision.features["column1[-1]='yes'"] > 0
    assert decision.features["caseless='b' & column1[-1]='yes'"] > 0
    tagger, sentence = fitted("rich", None)
    names = {name for decision in tagger.explain(sentence) for name in decision.features}
    assert {"column2", "column3:t", "listed='S-odd'", "column4=True", "shape='Xx'"} <= names


def test_user_tags_pairs_and_odd_sentences():
    X, y = random_tagged(30)
    tagger = CRFTagger(user_tags={"saw": "D", "light": ["A", "D"]}).fit(X, paired(X, y))
    fixed, narrowed = explanation = tagger.explain(["saw", "light"])
    assert fixed == ("saw", "D", None, np.inf, {})
    assert {narrowed.tag, narrowed.rival} == {"A", "D"}
    assert pickle.loads(pickle.dumps(explanation)) == explanation
    assert repr(explanation).splitlines()[1].split() == ["saw", "D", "inf"]
    assert tagger.explain([]) == []
    with pytest.raises(TypeError, match="sentence must be a list"):
        tagger.explain("saw light")
    with pytest.raises(ValueError, match="at most 10,000 tokens"):
        tagger.explain(["a"] * 10_001)


def test_users_text_stays_text_in_a_notebook():
    words = ["<script>alert(1)</script>", "$a&b$"]
    explanation = CRFTagger().fit([words] * 5, [["<b>", "<i>"]] * 5).explain(words)
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(explanation._repr_html_())
    assert tags == {"table", "thead", "tbody", "tr", "th", "td", "code"}
    assert {*words, "<b>", "<i>"} <= {*texts}
    shown = [float(text) for text in texts if text[0] in "+-"]
    assert sum(shown) == pytest.approx(sum(d.margin for d in explanation), abs=0.05)
