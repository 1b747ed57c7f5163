"""Workers, threads and Ctrl-C. Nothing here depends on how long anything takes."""

import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from samples import large_batch

from skhmm import HMMTagger

DEFAULT_MODEL = pytest.mark.parametrize("model", ["contextual"])


@pytest.fixture
def on_each_chunk(monkeypatch):
    """Have a function called whenever the estimator starts on a chunk of sentences."""

    def watch(estimator, function):
        kind = type(estimator._decoder())
        first = kind.best_at_once
        monkeypatch.setattr(kind, "best_at_once", lambda *args: (function(), first(*args))[1])

    return watch


def test_answers_are_identical_for_any_n_jobs(task):
    estimator, X, y = task
    batch = large_batch(estimator.fit(X, y))

    def answers(n_jobs):
        estimator.set_params(n_jobs=n_jobs)
        return (
            estimator.predict(batch),
            estimator.predict_nbest(batch[: len(batch) // 20], 20),
            estimator.score_samples(batch).tolist(),
            np.vstack(estimator.predict_proba(batch)).tobytes(),
        )

    serial = answers(None)
    assert serial[0][-3:] == estimator.predict(batch[-3:])
    # Compared here, since pytest would take minutes to show how such long lists differ.
    assert [a == b for a, b in zip(answers(3), serial, strict=True)] == [True] * 4


def test_fixed_tags_and_errors_keep_their_sentences_across_workers(tagger):
    X = large_batch(tagger.set_params(n_jobs=2))
    fixed = [[tagger.classes_[index % 4], *[None] * (len(row) - 1)] for index, row in enumerate(X)]
    assert [tags[0] for tags in tagger.predict(X, fixed)] == [tags[0] for tags in fixed]
    with pytest.raises(TypeError, match=f"Sentence {len(X)} of X"):
        tagger.predict([*X, [None]])


def test_word_lists_and_spans_reach_the_workers(segmenter):
    X = large_batch(segmenter.set_params(user_words=["书我"], lexicon=["天看"]))
    assert segmenter.predict_spans(X) == segmenter.set_params(n_jobs=2).predict_spans(X)
    assert all(("书我" in t) == ("书我" in w) for t, w in zip(X, segmenter.predict(X), strict=True))


@DEFAULT_MODEL
def test_only_large_batches_start_workers(task, on_each_chunk):
    estimator, X, y = task
    threads = set()
    on_each_chunk(estimator.fit(X, y), lambda: threads.add(threading.current_thread()))

    def runs_here(batch, n_jobs):
        threads.clear()
        estimator.set_params(n_jobs=n_jobs).predict(batch)
        return threads == {threading.current_thread()}

    batch = large_batch(estimator)
    assert runs_here(X[:3], -1)
    assert runs_here(batch, None)
    assert not runs_here(batch, 2)
    with joblib.parallel_config(n_jobs=2):
        assert not runs_here(batch, None)
        assert runs_here(batch, 1)


@DEFAULT_MODEL
def test_worker_processes(task):
    estimator, X, y = task
    batch = large_batch(estimator.fit(X, y))
    serial = estimator.predict(batch)
    with joblib.parallel_config("loky", n_jobs=2):
        assert estimator.predict(batch) == serial


def test_threads_share_a_model_whose_tables_are_not_built_yet(task):
    estimator, X, y = task
    if not isinstance(estimator, HMMTagger):
        estimator.set_params(user_words=["书我"], lexicon=["天看"])
    start = threading.Barrier(4, timeout=120)
    # Each thread also meets characters that no other has had looked up.
    new = [chr(0x20000 + 0x400 * index) * 2 for index in range(4)]
    batches = [[*X * 5, [word] if isinstance(estimator, HMMTagger) else word] for word in new]

    def answers(shared, batch):
        return shared.predict(batch), shared.score_samples(batch).tolist()

    def at_once(shared, batch):
        start.wait()
        return answers(shared, batch)

    estimator.partial_fit(X[:50], y[:50]).partial_fit(X[50:], y[50:])
    with ThreadPoolExecutor(4) as pool:
        for shared in estimator, pickle.loads(pickle.dumps(estimator)):
            found = list(pool.map(at_once, [shared] * 4, batches))
            estimator.fit(X, y)
            assert found == [answers(estimator, batch) for batch in batches]


@DEFAULT_MODEL
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_long_predict(task, on_each_chunk, n_jobs):
    estimator, X, y = task
    batch = large_batch(estimator.set_params(n_jobs=n_jobs).fit(X, y))
    expected, started, caught = estimator.predict(X), [], threading.Event()
    first = threading.Lock()

    def press_ctrl_c():
        started.append(threading.current_thread())
        if first.acquire(blocking=False):
            signal.raise_signal(signal.SIGINT)
        assert caught.wait(60)

    on_each_chunk(estimator, press_ctrl_c)
    # A test run in the background inherits an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            estimator.predict(batch)
    finally:
        signal.signal(signal.SIGINT, previous)
        caught.set()
    for thread in set(started) - {threading.current_thread()}:
        thread.join(60)
    assert len(started) <= n_jobs  # No worker takes up another chunk.
    assert estimator.predict(X) == expected


def test_ctrl_c_inside_a_kernel_is_still_ctrl_c(task, on_each_chunk):
    estimator, X, y = task

    def as_numba_reports_it():
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    on_each_chunk(estimator.fit(X, y), as_numba_reports_it)
    with pytest.raises(KeyboardInterrupt):
        estimator.predict(X)
