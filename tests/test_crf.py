"""The conditional random fields."""

import copy
import pickle
from functools import partial
from itertools import pairwise
from pathlib import Path

import joblib
import numpy as np
import pytest
from crf_oracles import log_partition_and_scores, node_scores
from crf_samples import KINDS, NAMES, chances, job, tokens
from numpy.testing import assert_allclose, assert_array_equal
from samples import SEGMENTATION_RULES, paired, random_segmented, random_tagged
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline

from skhmm import CRFSegmenter, CRFTagger, HMMSegmenter, HMMTagger
from skhmm._cli import main
from skhmm._cli.models import RECIPES
from skhmm._crf.config import CRFConfig
from skhmm._crf.dicts import read_dicts
from skhmm._crf.hmm_posteriors import POSTERIOR_ATTRIBUTES, with_hmm_posteriors
from skhmm._crf.tokens import TokenReader
from skhmm._estimators.crf import out_of_fold
from skhmm._inference.lattice import chain
from skhmm._validation.schemes import legal_steps
from skhmm.metrics import token_f1_scorer


@pytest.fixture(scope="module", params=NAMES)
def fitted(request):
    model, X, y, new = job(request.param)
    return model.fit(X, y), X, y, new


@pytest.mark.parametrize("kind", KINDS)
def test_a_tagger_matches_brute_force(kind):
    X, y = random_tagged(60)
    chunks = {"D": "B-NP", "A": "B-AP", "N": "I-NP", "V": "O"}
    tagger = CRFTagger(scheme="IOB2").fit(tokens(kind, X), [[chunks[t] for t in row] for row in y])
    rows = tokens(kind, [["saw", "light", "zorbs", "walking"], ["fish"], ["some", "that"]])
    learnt, tags = tagger._state, list(tagger.classes_)
    w = learnt.weights
    # A new reader spells out the words that the model's own has summaries of.
    read = partial(read_dicts, learnt.config)
    if kind != "dicts":
        read = TokenReader(learnt.config, learnt.hmm, np.arange(len(tags)))
    # With words, B-NP and I-NP each have a second node, for when the chunk goes on.
    nodes = tags if kind == "dicts" else ["S-AP", "S-NP", "E-NP", "O", "B-NP", "I-NP"]
    labels, legal = (
        np.array([0, 1, 2, 3, 1, 2]),
        legal_steps(nodes, "IOB2" if nodes is tags else "BIOES"),
    )
    tables = node_scores(read(rows, 0), w.keys, w.sizes, w.places, w.cells, len(nodes))
    for row, table in zip(rows, tables, strict=True):
        total, scores = log_partition_and_scores(table, w.transitions, legal)
        ranked = sorted(scores, key=scores.get, reverse=True)
        named = [[tags[labels[node]] for node in path] for path in ranked]
        marginals = np.zeros((len(row), len(tags)))
        for path, score in scores.items():
            marginals[range(len(path)), labels[[*path]]] += np.exp(score - total)
        assert tagger.predict([row]) == named[:1]
        assert_allclose(chances(tagger, [row]), marginals, atol=1e-5)
        answers, logs = zip(*tagger.predict_nbest([row], 3)[0], strict=True)
        assert list(answers) == named[:3]
        assert_allclose(logs, [scores[path] - total for path in ranked[:3]], atol=1e-4)
        fixed = [None] * (len(row) - 1) + ["B-AP"]
        assert tagger.predict([row], [fixed]) == [next(p for p in named if p[-1] == "B-AP")]


def test_a_segmenters_answers_agree_with_one_another():
    segmenter, text = CRFSegmenter().fit(*random_segmented(60)), "大学生看书"
    [ranking] = segmenter.predict_nbest([text], 100)
    assert len({tuple(words) for words, _ in ranking}) == 2 ** (len(text) - 1)
    marginals = np.zeros((len(text), 4))
    for words, log in ranking:
        states = "".join("B" + "M" * (len(w) - 2) + "E" if len(w) > 1 else "S" for w in words)
        marginals[range(len(text)), [*map("BEMS".index, states)]] += np.exp(log)
    assert_allclose(chances(segmenter, [text]), marginals, atol=1e-9)
    assert [text[i:j] for i, j in segmenter.predict_spans([text])[0]] == ranking[0][0]
    assert segmenter.transform([text]) == [ranking[0][0]]


@pytest.mark.parametrize("name", NAMES)
def test_it_learns_as_much_as_the_hmm(name):
    model, X, y, _ = job(name, 600)
    hmm, plain = (HMMSegmenter(), X) if name == "segmenter" else (HMMTagger(), job("words", 600)[1])
    rival = hmm.fit(plain[:300], y[:300]).score(plain[300:], y[300:])
    assert model.fit(X[:300], y[:300]).score(X[300:], y[300:]) > rival - 0.03


@pytest.mark.parametrize(
    "token",
    [
        lambda size: ("word", "big" if size > 0 else "small"),
        lambda size: {"size": size},
        lambda size: {"size": 1e12 * size},
        lambda size: {"vector": np.array([1, size], np.float32)},
        lambda size: {"outer": {"tags": {"big"} if size > 0 else []}},
    ],
)
def test_it_learns_from_what_comes_with_a_token(token):
    sizes = np.random.default_rng(0).choice([-2.0, -1.0, 1.0, 2.0], (100, 4)).tolist()
    X, y = [[*map(token, row)] for row in sizes], [[int(s > 0) for s in row] for row in sizes]
    assert CRFTagger().fit(X[:80], y[:80]).predict(X[80:]) == y[80:]


def test_dicts_mean_what_they_do_to_crfsuite():
    nested = {"a": "x", "b": True, "c": False, "d": {"e": 0.5, "f": "y"}, "g": ["p", "q"], "h": 0}
    flat = {"a:x": 1, "b": 1.0, "d:e": 0.5, "d:f:y": np.True_, "g:p": 1, "g:q": np.int8(1)}
    read = partial(read_dicts, CRFConfig((), None))
    for ours, theirs in zip(read([[nested]], 0), read([[flat]], 0), strict=True):
        assert_array_equal(ours, theirs)


def test_no_hmm_gives_opinions_on_sentences_that_it_has_seen():
    sentences = [[f"w{i % 7}"] * (i % 7) for i in range(20)]
    numbers = []
    for counted, chunks in out_of_fold(np.flatnonzero, sentences, 3):
        for chunk in chunks:
            assert not any(sentences[i] in sentences[chunk] for i in counted)
            numbers += range(20)[chunk]
    assert numbers == list(range(20))


def test_answers_do_not_depend_on_the_batch_or_the_workers(fitted):
    model, _, _, new = fitted
    alone = [model.predict([row])[0] for row in new]
    assert model.predict([]) == []
    assert model.predict(new) == alone
    times = 1 if isinstance(new[0][0], dict) else 2000
    assert copy.copy(model).set_params(n_jobs=2).predict(new * times) == alone * times


def test_scikit_learns_tools(fitted):
    model, X, y, _ = fitted
    search = GridSearchCV(model, {"alpha": [1, 100]}, scoring=token_f1_scorer, cv=2).fit(X, y)
    assert search.best_score_ > 0.6
    assert len(cross_val_predict(model, X, y, cv=2)) == len(X)
    with pytest.raises(NotFittedError):
        clone(model).predict(X)


def test_a_pipeline_from_raw_text():
    texts, words = random_segmented(100)
    y = paired(words, [[len(word) for word in row] for row in words])
    pipeline = make_pipeline(CRFSegmenter(), CRFTagger()).fit(texts, y)
    assert pipeline.predict(["我们看图书馆"]) == [[("我们", 2), ("看", 1), ("图书馆", 3)]]
    assert pipeline.score(texts, y) > 0.9


def test_the_scheme_is_detected_and_obeyed():
    X, y = [["New", "York", "is"], ["in", "Rome"]] * 5, [["B-L", "I-L", "O"], ["O", "B-L"]] * 5
    for kind in KINDS:
        tagger = CRFTagger().fit(tokens(kind, X), y)
        assert tagger.scheme_ == "IOB2"
        assert chances(tagger, tokens(kind, [["York"]]))[0, 1] == 0
    assert CRFTagger(scheme=None).fit(X, y).scheme_ is None
    with pytest.raises(ValueError, match="Sentence 0 has no legal tag sequence"):
        CRFTagger().fit(X, y).predict([["York"]], fixed=[["I-L"]])


def test_a_segmenter_keeps_the_rules_and_the_word_lists():
    _, words = random_segmented(200)
    # Without the corpus's few numbers and foreign words, which are cut where two of them meet.
    words = [[word for word in row if not word.isascii()] for row in words]
    segmenter = CRFSegmenter().fit(["".join(row) for row in words], words)
    for text, whole in SEGMENTATION_RULES:
        assert any(whole in word for word in segmenter.predict([text])[0])
    assert segmenter.predict(["我 们", " "]) == [["我", "们"], []]
    assert segmenter.predict(["我们看图书馆"]) == [["我们", "看", "图书馆"]]
    before = chances(segmenter, ["馆我"])[0, 0]
    assert chances(segmenter.set_params(lexicon=["馆我"]), ["馆我"])[0, 0] > 2 * before
    segmenter.set_params(user_words=["们看", ["图", "书馆"]])
    assert segmenter.predict(["我们看图书馆"]) == [["我", "们看", "图", "书馆"]]


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([["a"]], [["x"]]),
        ([["a", "b"]], [["x", "y"]]),
        ([[1, "1", ""], [2**70, "\0", "\ud800"]], [[1, "1", 2], [2, 1, "1"]]),
        ([[("a",), ["b"]]], [["x", "y"]]),
        ([[{}, {}]], [["x", "y"]]),
        ([[f"w{i}" for i in range(70)]], [list(range(70))]),
    ],
)
def test_the_smallest_and_oddest_corpora(X, y):
    assert pickle.loads(pickle.dumps(CRFTagger().fit(X, y))).predict(X) == y


def test_the_smallest_text():
    assert CRFSegmenter().fit(["我", " "], [["我"], []]).predict(["我"]) == [["我"]]


def circular():
    token = {}
    token["self"] = token
    return token


@pytest.mark.parametrize(
    ("kind", "token", "error", "cause"),
    [
        ("words", ("a", "b"), TypeError, "must be a string"),
        ("words", {"a": 1}, TypeError, "must be a string"),
        ("words", 1.5, TypeError, "must be a string"),
        ("columns", "ab", TypeError, "tuple of 2 columns"),
        ("columns", ("a", "b", "c"), TypeError, "tuple of 2 columns"),
        ("columns", (None, "b"), TypeError, "must be a string"),
        ("columns", ("a", b"b"), TypeError, "column 1 must be a"),
        ("dicts", "a", TypeError, "must be a dict"),
        ("dicts", {"f": b"x"}, TypeError, "feature 'f'"),
        ("dicts", {"f": np.nan}, ValueError, "feature 'f' is NaN"),
        ("dicts", {"f": 10**400}, ValueError, "feature 'f'"),
        ("dicts", {"f": np.float16("inf")}, ValueError, "feature 'f'"),
        ("dicts", circular(), ValueError, "recursion"),
    ],
)
def test_a_bad_token_is_named_and_the_model_is_kept(kind, token, error, cause):
    model, X, y, new = job(kind, 12)
    before = chances(model.fit(X, y), new)
    X[11], y[11] = [X[0][0], token], ["N", "V"]
    for call in (lambda: model.fit(X, y, [0] + [1] * 11), lambda: model.predict(X)):
        with pytest.raises(error, match=f"Sentence 11 of X has .* at position 1; .*{cause}"):
            call()
    assert_array_equal(chances(model, new), before)


def test_bad_training_data(fitted):
    model, X, y, _ = fitted
    for arguments, message in [
        (([], []), "nothing to learn"),
        ((X, y, np.zeros(len(X))), "nothing to learn"),
        ((X, None), "requires y"),
        ((X, y[1:]), "sentences"),
        ((X[:2], [y[0], y[1] * 2]), "Sentence 1"),
        ((X[:2], y[:2], [1, -1]), "Sentence 1 has sample_weight"),
    ]:
        with pytest.raises(ValueError, match=message):
            clone(model).fit(*arguments)


def test_input_beyond_the_limits():
    with pytest.raises(ValueError, match="Sentence 0 has 5,000,001 characters"):
        CRFSegmenter().fit(["我"], [["我"]]).predict_spans(["我" * 5_000_001])
    with pytest.raises(ValueError, match="number of columns in sentence 1"):
        CRFTagger().fit([[], [()]], [[], ["x"]])
    with pytest.raises(ValueError, match="Sentence 0 has length 1,000,001"):
        CRFTagger().fit([["a"] * 1_000_001], [["x"] * 1_000_001])


@pytest.mark.parametrize(
    ("model", "name", "value"),
    [
        *((CRFTagger, "alpha", value) for value in (-1, np.nan, np.inf, "1", None)),
        (CRFTagger, "verbose", "yes"),
        (CRFTagger, "scheme", "IOB3"),
        (CRFTagger, "random_state", "seed"),
        (CRFTagger, "n_jobs", 0),
        (CRFSegmenter, "user_words", "我们"),
        (CRFSegmenter, "lexicon", [1]),
    ],
)
def test_bad_parameters(model, name, value):
    _, X, y, _ = job("words" if model is CRFTagger else "segmenter", 5)
    with pytest.raises((TypeError, ValueError), match=name):
        model(**{name: value}).fit(X, y)


@pytest.mark.parametrize(
    ("task", "corpus", "command", "text", "answer"),
    [
        ("tagger", "the/D cat/N\na/D dog/N runs/V\n", "tag", "a cat\n", "a/D cat/N\n"),
        ("segmenter", "我们 看 书\n他们 喜欢 书\n", "segment", "他们看书\n", "他们 看 书\n"),
    ],
)
def test_the_command_line(task, corpus, command, text, answer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("corpus").write_text(corpus * 5, encoding="utf-8")
    Path("text").write_text(text, encoding="utf-8")
    train = ["train", task, "corpus", "-o", "model"]
    assert main([*train, "--model", "crf", "--alpha", "0.5"]) == 0
    assert joblib.load("model").alpha == 0.5
    assert main([*train, "--model", "crf", "--search"]) == 0
    assert joblib.load("model").alpha in RECIPES["crf"].grid
    assert main([command, "model", "text", "-o", "answer"]) == 0
    assert Path("answer").read_text(encoding="utf-8") == answer
    for options in (["--alpha", "1"], ["--model", "crf", "--smoothing", "1"]):
        with pytest.raises(SystemExit, match="2"):
            main([*train, *options])


@pytest.mark.parametrize("noise", [-1e-15, 0, 1e-15])
def test_rounding_does_not_rank_labels_that_are_as_likely(noise):
    weights = np.array([[0.2, 0.2 + noise, 0.6], [1, 1, 1]])
    lattice = chain(np.array([1]), weights, np.ones(16))
    assert with_hmm_posteriors(lattice, np.arange(3), len(POSTERIOR_ATTRIBUTES))[
        0, :3
    ].tolist() == [
        3,
        1,
        2,
    ]


@pytest.mark.parametrize("chunks", [False, True])
def test_one_kernel_answers_a_short_call_as_the_steps_do(chunks):
    X, y = random_tagged(150)
    if chunks:
        steps = (pairwise(["V", *row]) for row in y)
        y = [["O" if b == "V" else "B-X" if a == "V" else "I-X" for a, b in row] for row in steps]
    tagger = CRFTagger(scheme="IOB2" if chunks else None).fit(X[:60], y[:60])
    model, new = tagger._decoder().model, [*X[60:], ["ROME", "Zorbs", ""]]
    by_steps = tagger.predict(new, fixed=[[None] * len(row) for row in new])
    assert [tagger.classes_[model.best_path([row])].tolist() for row in new] == by_steps
    for declined in (["a\0b"], ["e\u0301"], [1], ["a"] * 201):
        assert model.best_path([declined]) is None
