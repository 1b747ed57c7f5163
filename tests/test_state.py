"""A fitted state never changes in place: every thread, file and interrupt sees a whole model."""

import copy
import pickle
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import SEG, TEXTS, assert_same_model, random_tagged, unseen_sentences

from skhmm import CRFSegmenter, CRFTagger, HMMSegmenter, HMMTagger
from skhmm._hmm import state as states
from skhmm._hmm.counts import BOUNDARY, count_windows
from skhmm._hmm.recipe import Window


@pytest.fixture
def quick_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("quick_switches")
def test_readers_and_savers_see_whole_models_while_batches_stream_in(task):
    estimator, X, y = task
    new, done = unseen_sentences(estimator, 3), threading.Event()
    estimator.fit(X[:2], y[:2]).predict(new)
    totals = np.cumsum([len(row) for row in X])
    steps = [copy.copy(estimator).fit(X[:n], y[:n]).score_samples(new) for n in range(2, 61)]

    def read():
        while not done.is_set():
            assert np.isclose(estimator.score_samples(new), steps).all(axis=1).any()

    def save():
        while not done.is_set():
            assert pickle.loads(pickle.dumps(estimator)).emission_counts_.sum() in totals

    with ThreadPoolExecutor(3) as pool:
        others = [pool.submit(job) for job in (read, read, save)]
        try:
            for index in range(2, len(X)):
                estimator.partial_fit(X[index : index + 1], y[index : index + 1])
        finally:
            done.set()
    for other in others:
        other.result()
    assert_same_model(estimator, copy.copy(estimator).fit(X, y))


@pytest.mark.usefixtures("quick_switches")
def test_several_writers_lose_no_counts():
    X, y = random_tagged(200)
    tagger = HMMTagger()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(tagger.partial_fit, ([row] for row in X), ([row] for row in y)))
    assert_same_model(tagger, HMMTagger().fit(X, y))


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_an_interrupt_at_any_line_leaves_the_old_model_or_the_new(method, monkeypatch):
    monkeypatch.setattr(states, "_MOST_PARTS", 1)
    X, y = random_tagged(6)
    start = HMMTagger(model="classic").fit(X[:3], y[:3])
    whole = [start, getattr(copy.copy(start), method)(X[3:], y[3:])]
    expected, outcomes = [model.score_samples(X).tolist() for model in whole], set()

    def interrupt(frame, event, _):
        nonlocal left
        if "skhmm" not in frame.f_code.co_filename or frame.f_code.co_name.startswith("<"):
            return None
        left -= event == "line"
        if left == 0:
            raise KeyboardInterrupt
        return interrupt

    for lines in range(1, 10_000, 3):
        tagger, left = copy.copy(start), lines
        sys.settrace(interrupt)
        try:
            getattr(tagger, method)(X[3:], y[3:])
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(None)
        outcomes.add(expected.index(tagger.score_samples(X).tolist()))
        if left > 0:
            break
    assert outcomes == {0, 1}


def test_a_fit_during_the_first_prediction_wins(monkeypatch):
    tagger = pickle.loads(pickle.dumps(HMMTagger().fit([["a"]], [["old"]])))
    make = HMMTagger._new_decoder

    def refit_meanwhile(self, state, **live):
        monkeypatch.undo()
        self.fit([["a"]], [["new"]])
        return make(self, state, **live)

    monkeypatch.setattr(HMMTagger, "_new_decoder", refit_meanwhile)
    assert tagger.predict([["a"]]) == [["old"]]
    assert tagger.predict([["a"]]) == [["new"]]


def test_batches_are_summed_only_a_few_times_each(monkeypatch):
    summed, add_up = [], states.sum_counts
    monkeypatch.setattr(states, "sum_counts", lambda p: summed.extend(p[:-1]) or add_up(p))
    tagger = HMMTagger(model="classic").fit([range(50_000)], [[0] * 50_000])
    for token in range(300):
        tagger.partial_fit([[-token]], [[0]])
    assert 0 < sum(part.n_rows for part in summed) < 10_000


@pytest.mark.parametrize("kind", [HMMSegmenter, CRFSegmenter])
def test_a_list_edited_in_place_is_the_same_to_the_live_and_the_saved_model(kind):
    words = ["欢春", ["我", "们"]]
    segmenter = kind(user_words=words).fit(TEXTS, SEG)
    first = segmenter.predict(TEXTS)
    words[0], words[1][:] = "欢音", ["他", "们"]
    assert pickle.loads(pickle.dumps(segmenter)).predict(TEXTS) == first == segmenter.predict(TEXTS)
    second = segmenter.set_params(user_words=words).predict(TEXTS)
    assert pickle.loads(pickle.dumps(segmenter)).predict(TEXTS) == second != first


@given(
    st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=5), min_size=1, max_size=4),
    st.lists(st.integers(-6, 6), min_size=1, max_size=4),
)
def test_windows_of_any_width_stop_at_the_ends_of_sentences(sentences, offsets):
    window = Window("any name", tuple(("symbols", offset) for offset in offsets))
    lengths, weights = np.array([*map(len, sentences)]), np.arange(len(sentences)) + 1.0
    expected = Counter()
    for row, weight in zip(sentences, weights, strict=True):
        for end in range(len(row) + 1):
            cell = [row[end + at] if 0 <= end + at < len(row) else BOUNDARY for at in offsets]
            expected[tuple(cell)] += weight
    tables = count_windows([window], lengths, weights, symbols=np.concatenate(sentences))
    columns, counts = tables[window]
    assert dict(zip(zip(*columns, strict=True), counts, strict=True)) == expected


@pytest.mark.parametrize("kind", [HMMTagger, CRFTagger])
def test_swapped_x_and_y_are_warned_of(kind):
    X = [[f"word{3 * row + place}" for place in range(3)] for row in range(25)]
    y = [["D", "N", "V"]] * 25
    with pytest.warns(UserWarning, match="75 distinct tags but only 3 distinct tokens.*swapped"):
        kind().fit(y, X)


def test_too_many_probabilities_are_refused_at_once():
    tagger = HMMTagger().fit([range(1000)], [range(1000)])
    for X in [[0] * 1_000_000], [[0] * 1000] * 1000:
        with pytest.raises(ValueError, match="1,000,000 tokens times 1,000 classes is over"):
            tagger.predict_proba(X)
