"""Decoding, searching and fitting on a real Dask cluster of two local processes."""

import os
import runpy
import signal
import threading
from collections import Counter
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from samples import assert_same_model, large_batch, random_tagged
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from skhmm import HMMTagger, merge
from skhmm.metrics import token_f1_scorer

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        # Without this the scheduler still serves its health pages, on port 8787.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        local_directory=str(tmp_path_factory.mktemp("dask")),
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture(autouse=True)
def watchdog():
    """joblib waits for ever for a task that Dask could not unpickle."""
    timer = threading.Timer(300, signal.raise_signal, [signal.SIGINT])
    timer.start()
    yield
    timer.cancel()


class Beacon:
    """Notes the process in a file whenever it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __setstate__(self, state):
        vars(self).update(state)
        with open(self.path, "a") as file:
            file.write(f"{os.getpid()}\n")


@pytest.mark.parametrize("model", ["contextual"])
def test_decoding_sends_the_model_once_for_each_worker(client, task, tmp_path):
    estimator, X, y = task
    batch = large_batch(estimator.fit(X, y))
    serial = estimator.predict(batch), estimator.score_samples(batch)
    estimator._decoder().model.beacon = Beacon(tmp_path / "arrivals")
    with joblib.parallel_config("dask", n_jobs=-1):
        assert estimator.predict(batch) == serial[0]
        arrivals = Counter(map(int, (tmp_path / "arrivals").read_text().split()))
        assert np.array_equal(estimator.score_samples(batch), serial[1])
    # The scheduler may give both shares to one worker.
    assert sum(arrivals[pid] for pid in client.run(os.getpid).values()) in (1, 2)


@pytest.mark.parametrize("model", ["contextual"])
def test_searching(client, task):
    estimator, X, y = task
    search = GridSearchCV(estimator, {"smoothing": [0.1, 30]}, scoring=token_f1_scorer, cv=2)
    serial = clone(search).fit(X, y)
    with joblib.parallel_config("dask", n_jobs=-1):
        search.fit(X, y)
    assert np.array_equal(*(s.cv_results_["mean_test_score"] for s in (search, serial)))
    assert search.predict(X) == serial.predict(X)


def test_sharded_fitting(client, task):
    estimator, X, y = task

    def fit(shard, X, y):
        return shard.fit(X, y), os.getpid()

    with joblib.parallel_config("dask", n_jobs=-1):
        jobs = (joblib.delayed(fit)(clone(estimator), X[i::3], y[i::3]) for i in range(3))
        shards, processes = zip(*joblib.Parallel()(jobs), strict=True)
    assert set(processes) <= set(client.run(os.getpid).values())
    assert_same_model(merge(shards), estimator.fit(X, y))


@pytest.fixture(scope="module")
def recipe():
    return runpy.run_path(str(Path(__file__).parents[1] / "examples" / "dask_cluster.py"))


@pytest.fixture
def corpus(tmp_path):
    """Twelve partitions in the folder "in", of which the first five are empty."""
    X, y = random_tagged(70)
    table = pa.table({"id": range(len(X)), "tokens": X, "tags": y})
    (tmp_path / "in").mkdir()
    for index in range(12):
        part = table[:0] if index < 5 else table.slice(10 * (index - 5), 10)
        pq.write_table(part, tmp_path / "in" / f"{index}.parquet")
    return X, y


def assert_all_tagged(folder, model, X):
    written = pd.read_parquet(folder)
    assert written["id"].tolist() == list(range(len(X)))
    assert list(map(list, written["predicted"])) == model.predict(X)


def test_parquet_to_parquet(client, recipe, corpus, tmp_path):
    model = recipe["fit"](HMMTagger(), str(tmp_path / "in"))
    assert_same_model(model, HMMTagger().fit(*corpus))
    model.beacon = Beacon(tmp_path / "arrivals")
    recipe["tag"](model, str(tmp_path / "in"), str(tmp_path / "out"))
    assert_all_tagged(tmp_path / "out", model, corpus[0])
    arrivals = Counter(map(int, (tmp_path / "arrivals").read_text().split()))
    assert max(arrivals[pid] for pid in client.run(os.getpid).values()) == 1


def test_a_killed_worker_costs_no_row(client, recipe, corpus, tmp_path):
    class Doomed(HMMTagger):
        """Kills the first worker that comes to the fourth partition with rows."""

        def predict_arrow(self, X):
            if X.to_pylist() == corpus[0][30:40] and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os._exit(1)
            return super().predict_arrow(X)

    model = Doomed().fit(*corpus)
    recipe["tag"](model, str(tmp_path / "in"), str(tmp_path / "out"))
    assert (tmp_path / "killed").exists()
    assert_all_tagged(tmp_path / "out", model, corpus[0])
