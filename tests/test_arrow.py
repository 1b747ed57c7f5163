"""Arrow columns in and out. Lists are the reference."""

import pickle
import subprocess
import sys
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import (
    assert_same_model,
    large_batch,
    paired,
    random_documents,
    random_segmented,
    random_tagged,
    unseen_sentences,
)

import skhmm
from skhmm._entities.tokens import Tokens
from skhmm._structures.rows import PackedRows
from skhmm._text.decoder import WINDOW
from skhmm._validation.arrow import ArrowRows

NFD = unicodedata.normalize("NFD", "café")
ODD_TOKENS = [["", "é", NFD, "한", "😀", "a" * 40], [], ["\u0301", "the"], [""]]
ODD_TEXTS = [f"我看{NFD}书", " ", "", "我 看\n书😀", "见https://example.com/a吧", "a\0b"]


def array(rows, leaf=None, lists=pa.list_):
    leaf = leaf or pa.string()
    return pa.array(rows, leaf if isinstance(rows[0], str) else lists(leaf))


def chunked(rows):
    whole = array(rows)
    return pa.chunked_array([whole[:0], whole[:1], whole[1:3], whole[3:3], whole[3:]])


def encoded(rows):
    return pa.chunked_array(
        [array(part, pa.dictionary(pa.int16(), pa.string())) for part in (rows[:2], rows[2:])]
    )


FORMS = {
    "plain": array,
    "large": lambda rows: array(rows, pa.large_string(), pa.large_list),
    "string views": lambda rows: array(rows, pa.string_view()),
    "list views": lambda rows: array(rows[::-1], lists=pa.list_view).take(
        [*range(len(rows))][::-1]
    ),
    "sliced": lambda rows: array([rows[-1], None, *rows, None])[2:-1],
    "chunked": chunked,
    "dictionaries": encoded,
    "polars": pl.Series,
    "polars categories": lambda rows: pl.Series(rows).cast(
        pl.Categorical if isinstance(rows[0], str) else pl.List(pl.Categorical)
    ),
    "pandas": lambda rows: pd.Series(pd.arrays.ArrowExtensionArray(chunked(rows))),
}


def as_lists(answers):
    """Return an Arrow array's values with tuples for structs, as `predict` has them."""

    def plain(value):
        if isinstance(value, dict):
            return tuple(value.values())
        return list(map(plain, value)) if isinstance(value, list) else value

    assert isinstance(answers, pa.ListArray)
    answers.validate(full=True)
    return plain(answers.to_pylist())


def new_input(estimator):
    odd = ODD_TEXTS if hasattr(estimator, "tokenize") else ODD_TOKENS
    return unseen_sentences(estimator) + odd


def assert_as_predict(estimator, X, form=array):
    assert as_lists(estimator.predict_arrow(form(X))) == estimator.predict(X)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_column_reads_like_lists(task, form):
    estimator, X, y = task
    reference = pickle.loads(pickle.dumps(estimator.fit(X, y)))
    assert_same_model(estimator.fit(form(X), form(y)), reference)
    assert list(estimator.vocabulary_) == list(reference.vocabulary_)
    for new in unseen_sentences(estimator), new_input(estimator):
        assert_as_predict(estimator, new, form)
        assert estimator.predict(form(new)) == estimator.predict(new)
        assert np.array_equal(estimator.score_samples(form(new)), estimator.score_samples(new))
        assert np.array_equal(*(np.vstack(estimator.predict_proba(x)) for x in (form(new), new)))
        assert estimator.predict_nbest(form(new), 2) == estimator.predict_nbest(new, 2)
    assert estimator.score(form(X), form(y)) == estimator.score(X, y)


def test_lists_and_empty_input_give_the_same_type(task):
    estimator, X, y = task
    assert_as_predict(estimator.fit(X, y), new_input(estimator), list)
    for nothing in [], array(X)[:0], pa.chunked_array([], array(X).type), pa.array([]):
        assert estimator.predict_arrow(nothing) == pa.array([], pa.list_(pa.large_string()))
    assert_as_predict(estimator, [X[0][:0]] * 2)


@given(st.lists(st.lists(st.text("ae\u0301\u0323é\0\u1112\u1161😀", max_size=3)), min_size=1))
def test_any_tokens(tagger, X):
    tagger.fit([*X, ["é", "a"]], [[len(token) for token in row] for row in [*X, ["é", ""]]])
    assert_as_predict(tagger, X)
    assert np.array_equal(tagger.score_samples(array(X)), tagger.score_samples(X))


@given(st.lists(st.text("我们看书e\u0301é \n\0😀1."), min_size=1))
def test_any_texts(segmenter, X):
    assert_as_predict(segmenter, X)


@pytest.mark.parametrize("kind", [skhmm.CRFTagger, skhmm.CRFSegmenter])
def test_crfs(kind):
    X, y = (random_tagged if kind is skhmm.CRFTagger else random_segmented)(30)
    crf, new = kind().fit(chunked(X), encoded(y)), new_input(kind)
    assert as_lists(crf.predict_arrow(chunked(new))) == kind().fit(X, y).predict(new)


def test_structs_are_a_crfs_dicts():
    X, y = [[{"title": True}, {"title": False}]] * 9, [["NAME", "OTHER"]] * 9
    assert as_lists(skhmm.CRFTagger().fit(pa.array(X), y).predict_arrow(pa.array(X))) == y


def test_baum_welch_takes_nulls_for_unknown_labels(task):
    estimator, X, y = task
    y = [*y[:20], *[None] * 40]
    if isinstance(estimator, skhmm.HMMTagger):
        y[0] = [None, *y[0][1:]]
    learnt = skhmm.BaumWelch(estimator).fit(chunked(X), chunked(y))
    assert_same_model(learnt.estimator_, skhmm.BaumWelch(estimator).fit(X, y).estimator_)
    assert_as_predict(learnt, X)


def test_baum_welch_with_no_labels(task):
    estimator, X, _ = task
    learner = skhmm.BaumWelch(estimator, 4, n_init=1, max_iter=2, random_state=0)
    assert learner.fit(chunked(X)).score(chunked(X)) == learner.fit(X).score(X)


def test_text_tagger():
    X, y = random_documents(40)
    model = skhmm.TextTagger().fit(X, y)
    new = [
        *X,
        "",
        " \n\n ",
        f"The {NFD} sees.\n\nA ice\ncream 😀!",
        "Lee. " + "é" * WINDOW + " An owl.",
    ]
    for part in new, new[:-1]:
        assert_as_predict(model, part, chunked)
    assert model.predict_arrow([]).type == model.predict_arrow(X).type
    assert skhmm.TextTagger().fit(array(X), model.predict_arrow(X)).predict(X) == y
    with pytest.raises(ValueError, match="Item 1 of X has the lone surrogate"):
        model.predict_arrow(["a\n\nb", "\ud800"])


def test_entity_tagger(monkeypatch):
    X = ["Ada lives in Oslo.", "Kurt flew to Limaward.", "No one."] * 5
    y = [[(0, 3, "PER"), (13, 17, "LOC")], [(0, 4, "PER"), (13, 17, "LOC")], []] * 5
    model = skhmm.EntityTagger(skhmm.HMMTagger())
    answers = model.fit(X, y).predict_arrow(X)
    assert model.fit(array(X), answers).predict(X) == y
    tokens = [text[:-1].split() for text in X] + ODD_TOKENS
    expected = model.predict(tokens)
    assert expected[0] == [(0, 1, "PER"), (3, 4, "LOC")]
    for owner, maker in (ArrowRows, "flat"), (PackedRows, "flat"), (Tokens, "words"):
        monkeypatch.setattr(owner, maker, None)
    assert as_lists(model.predict_arrow(chunked([*X, ""]))) == [*y, []]
    assert as_lists(model.predict_arrow(chunked(tokens))) == expected


def test_pairs_are_structs_both_ways(tagger):
    X, y = random_tagged(20)
    for form in list, chunked:
        assert_as_predict(tagger.fit(X, paired(X, y)), X, form)
    answers = tagger.predict_arrow(X)
    assert list(answers[0][0].as_py()) == ["word", "tag"]
    assert tagger.score(X, pl.Series(answers)) == 1


def test_word_lists_apply(tagger, segmenter):
    tagger.set_params(user_tags={"café": "VB"})
    assert as_lists(tagger.predict_arrow(array([["the", NFD]]))) == [["DT", "VB"]]
    for lists in (
        {"user_words": ["看书", "看\n书"]},
        {"lexicon": ["看书"]},
        {"patterns": ["我 ?看"]},
    ):
        for X in ["我看书", "他们看书"], ODD_TEXTS:
            assert_as_predict(segmenter.set_params(**lists), X)
    assert as_lists(segmenter.predict_arrow(["我 看", "看书"])) == [["我 看"], ["看书"]]


def test_a_sentence_with_no_path_is_decoded_again():
    tagger = skhmm.HMMTagger(model="classic", smoothing=0).fit([["a", "b"]], [["A", "B"]])
    assert_as_predict(tagger, [["a", "b"], ["b", "a", "a"], ["a"]])


@pytest.mark.parametrize("model", ["contextual"])
def test_two_jobs(task):
    estimator, X, y = task
    assert_as_predict(estimator.fit(X, y).set_params(n_jobs=2), large_batch(estimator), chunked)


def test_a_worker_is_sent_only_its_share(task):
    estimator, X, _ = task
    share = estimator._sentences(array(X * 1000)).part(5, 9).items
    assert len(pickle.dumps(share)) < 2000
    assert list(pickle.loads(pickle.dumps(share))) == X[5:9]


def test_no_string_is_made_for_a_token(tagger, monkeypatch):
    monkeypatch.setattr(ArrowRows, "flat", None)
    X, y = random_tagged(20)
    tagger.set_params(user_tags={"the": "N"}).fit(array(X), array(y))
    assert_as_predict(tagger, X + ODD_TOKENS)


@pytest.mark.parametrize("kind", [pa.int8(), pa.uint32(), pa.uint64()])
def test_integers(tagger, kind):
    X, y = [[1, 2, 3], [3, 2, 100]], [[0, 1, -5], [-5, 1, 0]]
    fixed = pa.array(X, pa.list_(kind, 3))
    answers = tagger.fit(fixed, pa.array(y)).predict_arrow(fixed)
    assert answers == pa.array(y, pa.list_(pa.int64()))


def test_answers_that_arrow_cannot_hold(tagger, segmenter):
    with pytest.raises(TypeError, match="tags must be all strings"):
        tagger.fit([["a", "b"]], [["A", 1]]).predict_arrow([["a"]])
    with pytest.raises(ValueError, match="Item 1 of X has the lone surrogate"):
        segmenter.predict_arrow(["我", "我\udc80"])


@pytest.mark.parametrize("form", [array, chunked, encoded, pl.Series])
def test_a_null_is_named(tagger, segmenter, form):
    X = [["a"], [], ["b"], ["c"]]
    with pytest.raises(TypeError, match="Sentence 4 of X is null"):
        tagger.predict_arrow(form([*X, None]))
    with pytest.raises(TypeError, match="Sentence 4 of X has a null at position 1"):
        tagger.predict(form([*X, ["a", None]]))
    with pytest.raises(TypeError, match="Sentence 4 of y has None"):
        tagger.fit(form([*X, ["a"]]), form([*X, [None]]))
    with pytest.raises(TypeError, match="Item 4 of X is null"):
        segmenter.predict_arrow(form([*"abcd", None]))


def test_a_null_in_a_dictionary_is_named(segmenter):
    with pytest.raises(TypeError, match="Item 2 of X is null"):
        segmenter.predict(pa.DictionaryArray.from_arrays([0, 0, 1], ["a", None]))


# The last two would be one character if they were joined.
@pytest.mark.parametrize("bad", [[b"\xff", b"a"], [b"\xed\xa0\x80", b"a"], [b"\xc3", b"\xa9"]])
@pytest.mark.parametrize("encode", [lambda strings: strings, pa.Array.dictionary_encode])
def test_invalid_utf8_is_named(tagger, segmenter, bad, encode):
    strings = encode(pa.array([b"a", b"b", b"c", *bad]).view(pa.string()))
    rows = pa.ListArray.from_arrays([0, 2, 2, 4, 5], strings)
    for call in tagger.predict_arrow, lambda X: skhmm.CRFTagger().fit(X, X):
        with pytest.raises(ValueError, match="Sentence 4 of X is not valid UTF-8"):
            call(pa.chunked_array([rows[:2], rows]))
    for call in segmenter.predict_arrow, lambda X: segmenter.fit(X, X):
        with pytest.raises(ValueError, match="Item 3 of X is not valid UTF-8"):
            call(strings)
    assert len(tagger.predict_arrow(rows[:2])) == 2


@pytest.mark.parametrize("level", ["lists", "strings", "indices"])
def test_damaged_offsets_reach_no_kernel(tagger, level):
    numbers = {name: np.arange(4, dtype=np.int32) for name in ("lists", "strings", "indices")}
    buffers = {name: [None, pa.py_buffer(values)] for name, values in numbers.items()}
    strings = pa.Array.from_buffers(pa.string(), 3, [*buffers["strings"], pa.py_buffer(b"abc")])
    if level == "indices":
        indices = pa.Array.from_buffers(pa.int32(), 3, buffers["indices"])
        strings = pa.DictionaryArray.from_arrays(indices, strings)
    rows = pa.Array.from_buffers(pa.list_(strings.type), 3, buffers["lists"], children=[strings])
    numbers[level][2] = 10**9
    with pytest.raises(ValueError, match=f"Sentence {1 + (level == 'indices')} of X is damaged"):
        tagger.predict_arrow(rows)


def test_no_string_is_made_for_a_word(segmenter, monkeypatch):
    monkeypatch.setattr(ArrowRows, "flat", None)
    X, y = random_segmented(20)
    assert_as_predict(segmenter.fit(array(X), array(y)), X)


def test_the_wrong_nesting(tagger, segmenter):
    with pytest.raises(TypeError, match="Sentence 0 of X is 'a'"):
        tagger.predict_arrow(pa.array(["a"]))
    with pytest.raises(TypeError, match="Item 0 of X"):
        segmenter.predict_arrow(pa.array([["a"]]))
    with pytest.raises(TypeError, match=r"has 1\.5"):
        tagger.predict_arrow(pa.array([[1.5]]))
    with pytest.raises(TypeError, match="the one column"):
        tagger.predict_arrow(pa.table({"tokens": [["a"]]}))


def test_without_pyarrow():
    program = """if True:
        import sys
        sys.modules["pyarrow"] = None
        import polars, skhmm
        tagger = skhmm.HMMTagger(model="classic").fit(polars.Series([["a"]]), [["A"]])
        assert tagger.predict(polars.Series([["a"]])) == tagger.predict([["a"]]) == [["A"]]
        tagger.predict_arrow([["a"]])
    """
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stderr.endswith(
        "predict_arrow needs pyarrow 18 or later: pip install 'skhmm[arrow]'\n"
    )
