"""Arrow columns, arrays of integers, and Parquet on Dask."""

import runpy
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from hmmlearn.hmm import CategoricalHMM

from benchmarks.corpora import repeated, segmented, size, tagged
from benchmarks.peers.hmms import RustlingSegmenter, RustlingTagger
from benchmarks.peers.jiebas import rjieba_predict
from benchmarks.speed.batches import peer_tagger, segmenter, sentences, tagger, texts, throughput
from benchmarks.speed.fitting import fit
from benchmarks.tables import Figure, number, print_figures, print_table
from benchmarks.timing import in_new_process, peak_megabytes, race
from skhmm import BaumWelch, HMMSegmenter, HMMTagger

TABLES = [0.5, 0.5], [[0.999, 0.001], [0.001, 0.999]], [[0.3, 0.2, 0.2, 0.3], [0.2, 0.3, 0.3, 0.2]]


def from_column(job, batch):
    """Return a job that is given the lists, as its peer is, but works on their column."""
    column = pa.array(batch)
    return lambda rows: job(column[: len(rows)])


def tagging(name, **parameters):
    batch, theirs = sentences(name, 2_000_000), peer_tagger(RustlingTagger, name).predict
    ours = from_column(tagger(name, **parameters).predict_arrow, batch)
    return throughput(ours, "rustling", theirs, batch)


def tagging_polars():
    batch, model, peer = sentences(), tagger(n_jobs=2), peer_tagger(RustlingTagger)
    column = pl.Series(batch)

    def ours(rows):
        return pl.Series(model.predict_arrow(column[: len(rows)]))

    def theirs(rows):
        return pl.Series(peer.predict(column[: len(rows)].to_list()))

    return throughput(ours, "rustling", theirs, batch)


def segmenting(**parameters):
    batch = texts(4_000_000)
    ours = from_column(segmenter(**parameters).predict_arrow, batch)
    return throughput(ours, "rjieba", rjieba_predict, batch)


def fitting(kind, peer, load, name):
    X, y = load(name)[:2]
    columns = pa.array(X), pa.array(y)
    fit(kind, *columns)
    ours, theirs = race([lambda X, y: fit(kind, *columns), partial(fit, peer)], X, y)
    return Figure(ours, "s", "rustling", theirs)


@cache
def genome(length=1_000_000):
    """Return bases and their states, which change every thousand bases."""
    random, states = np.random.default_rng(0), np.arange(length) // 1000 % 2
    is_gc = random.random(length) < 0.4 + 0.2 * states
    return np.where(random.integers(2, size=length), 3 - is_gc, 0 + is_gc), states


def two_states(symbols=range(4)):
    return HMMTagger.from_probabilities(*TABLES, [0, 1], symbols)


def hmmlearn(**parameters):
    # "scaling" is not hmmlearn's default, but is the faster of its two forward algorithms.
    model = CategoricalHMM(2, implementation="scaling", init_params="", **parameters)
    model.startprob_, model.transmat_, model.emissionprob_ = map(np.array, TABLES)
    return model


def beside_hmmlearn(ours, theirs, sequence=None):
    bases = genome()[0]
    jobs = [
        partial(ours, [bases if sequence is None else sequence]),
        partial(theirs, bases[:, None]),
    ]
    race(jobs, repeats=1)
    ours, theirs = race(jobs)
    return Figure(ours, "s", "hmmlearn", theirs)


def method(ours, theirs):
    return beside_hmmlearn(getattr(two_states(), ours), getattr(hmmlearn(), theirs))


def letters():
    sequence = np.array(list("ACGT"), object)[genome()[0]].tolist()
    return beside_hmmlearn(two_states(list("ACGT")).predict, hmmlearn().predict, sequence)


def baum_welch():
    ours = BaumWelch(two_states(), max_iter=5, tol=0).fit
    return beside_hmmlearn(ours, lambda X: hmmlearn(n_iter=5, tol=-np.inf).fit(X))


def counting():
    arrays = [[part] for part in genome()]
    lists = [[part.tolist()] for part in genome()]
    ours, theirs = race(
        [partial(HMMTagger(model="classic").fit, *rows) for rows in (arrays, lists)]
    )
    return Figure(ours, "s", "lists", theirs)


def _decode_genome(length):
    model, bases = two_states(), np.tile(genome()[0].astype(np.int8), length // 1_000_000)
    model.predict([bases[:100]])
    return race([partial(model.predict, [bases])], repeats=1)[0], peak_megabytes()


def long_genome(length):
    seconds, peak = in_new_process(_decode_genome, length)
    return [f"{number(seconds)} s", f"{number(peak)} MB"]


def write_partitions(folder, n_files, n_tokens=1_000_000):
    X, y = (repeated(rows, n_tokens) for rows in tagged("ewt-upos")[:2])
    Path(folder).mkdir()
    for index in range(n_files):
        pq.write_table(pa.table({"tokens": X, "tags": y}), Path(folder, f"{index}.parquet"))
    return n_files * size(X)


def _on_dask(folder, n_workers):
    """Return the seconds to fit and to tag, and the driver's peak memory."""
    from distributed import Client, LocalCluster

    recipe = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "dask_cluster.py"))
    cluster = LocalCluster(
        n_workers=n_workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster), tempfile.TemporaryDirectory() as target:
        model = recipe["fit"](HMMTagger(), folder)
        jobs = [
            lambda: recipe["fit"](HMMTagger(), folder),
            partial(recipe["tag"], model, folder, target),
        ]
        return *race(jobs, repeats=2), peak_megabytes()


@cache
def on_dask(n_files, n_workers):
    with tempfile.TemporaryDirectory() as parent:
        folder = str(Path(parent, "corpus"))
        millions = write_partitions(folder, n_files) / 1e6
        fitting, tagging, peak = in_new_process(_on_dask, folder, n_workers)
    return {"fit": millions / fitting, "tag": millions / tagging, "peak": peak}


def two_workers(job):
    return Figure(on_dask(40, 2)[job], "M tokens/s", "one worker", on_dask(40, 1)[job])


def driver_memory():
    return Figure(on_dask(40, 2)["peak"], "MB", "a tenth of the data", on_dask(4, 2)["peak"])


def main():
    print_figures(
        "Arrow in and out",
        {
            "17 tags": partial(tagging, "ewt-upos"),
            "17 tags, n_jobs=2": partial(tagging, "ewt-upos", n_jobs=2),
            "49 tags, n_jobs=2": partial(tagging, "ewt-xpos", n_jobs=2),
            "A polars column, n_jobs=2": tagging_polars,
            "Segmenting": segmenting,
            "Segmenting, n_jobs=2": partial(segmenting, n_jobs=2),
            "Fitting the tagger": partial(fitting, HMMTagger, RustlingTagger, tagged, "ewt-upos"),
            "Fitting the segmenter": partial(
                fitting, HMMSegmenter, RustlingSegmenter, segmented, "peoples-daily"
            ),
        },
    )
    print_figures(
        "A million integers, two states",
        {
            "predict": partial(method, "predict", "predict"),
            "predict, on a list of letters": letters,
            "predict_proba": partial(method, "predict_proba", "predict_proba"),
            "score_samples": partial(method, "score_samples", "score"),
            "BaumWelch, five iterations": baum_welch,
            "fit": counting,
        },
    )
    print_table(
        "One genome",
        ["Bases", "predict", "Peak memory of the process"],
        {f"{length:,}": partial(long_genome, length) for length in (5_000_000, 50_000_000)},
    )
    print_figures(
        "Parquet on two Dask workers",
        {
            "Fitting": partial(two_workers, "fit"),
            "Tagging, to Parquet": partial(two_workers, "tag"),
            "Peak memory of the driver": driver_memory,
        },
    )
