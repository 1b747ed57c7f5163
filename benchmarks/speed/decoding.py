"""`predict`: large batches, one sentence a call, and workers."""

import warnings
from functools import partial

import rjieba
from joblib import parallel_config

from benchmarks.corpora import size
from benchmarks.peers.hmms import HmmlearnTagger, RustlingTagger, TnTTagger
from benchmarks.peers.jiebas import jieba_predict, rjieba_predict
from benchmarks.speed.batches import (
    latency,
    peer_tagger,
    segmenter,
    sentences,
    tagger,
    texts,
    throughput,
)
from benchmarks.tables import Figure, print_figures
from benchmarks.timing import race

# Small batches take the same path for any n_jobs, so this only allows for noise.
NO_SLOWER = 0.95


def tagging(name, target, **parameters):
    theirs = peer_tagger(RustlingTagger, name).predict
    return throughput(
        tagger(name, **parameters).predict, "rustling", theirs, sentences(name), target
    )


def tagging_beside(peer, kind):
    return throughput(
        tagger().predict, peer, peer_tagger(kind).predict, sentences(n_tokens=100_000)
    )


def segmenting(target, **parameters):
    return throughput(segmenter(**parameters).predict, "rjieba", rjieba_predict, texts(), target)


def segmenting_beside_jieba():
    return throughput(segmenter().predict, "jieba", jieba_predict, texts(1))


def tagging_one():
    theirs = peer_tagger(RustlingTagger).predict
    return latency(tagger().predict, "rustling", theirs, sentences(n_tokens=100_000), 0.5)


def segmenting_one():
    text = "".join(texts(1))
    batch = [text[start : start + 30] for start in range(0, len(text), 30)]
    return latency(segmenter().predict, "rjieba", lambda one: rjieba.cut(one[0]), batch, 0.5)


def two_jobs(make, batch):
    return throughput(make(n_jobs=2).predict, "n_jobs=1", make().predict, batch(), 1.5)


def two_jobs_on_little(make, batch):
    ours, theirs = make(n_jobs=2).predict, make().predict
    return latency(ours, "n_jobs=1", theirs, batch(), NO_SLOWER, per_call=100)


def dask_workers():
    from distributed import Client, LocalCluster

    warnings.filterwarnings("ignore", "Sending large graph")  # That is the cost being measured.
    model, batch = segmenter(), texts(10_000_000)
    model.predict(batch[:10])
    # Timed apart, because the cluster's scheduler runs in this process and would slow it.
    (serial,) = race([model.predict], batch)
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster), parallel_config(backend="dask"):
        model.set_params(n_jobs=2).predict(texts())  # The workers load the kernels.
        (spread,) = race([model.predict], batch)
    millions = size(batch) / 1e6
    return Figure(millions / spread, "M characters/s", "n_jobs=1", millions / serial)


def main():
    print_figures(
        "Tagging EWT",
        {
            "17 tags": partial(tagging, "ewt-upos", 2),
            "49 tags": partial(tagging, "ewt-xpos", 5),
            "17 tags, n_jobs=2": partial(tagging, "ewt-upos", 4, n_jobs=2),
            "49 tags, n_jobs=2": partial(tagging, "ewt-xpos", 10, n_jobs=2),
            "17 tags, classic": partial(tagging, "ewt-upos", 2, model="classic"),
            "17 tags, classic, n_jobs=2": partial(
                tagging, "ewt-upos", 2, model="classic", n_jobs=2
            ),
            "49 tags, classic": partial(tagging, "ewt-xpos", 2, model="classic"),
            "17 tags, beside hmmlearn": partial(tagging_beside, "hmmlearn", HmmlearnTagger),
            "17 tags, beside TnT": partial(tagging_beside, "TnT", TnTTagger),
            "One sentence a call": tagging_one,
        },
    )
    print_figures(
        "Segmenting People's Daily",
        {
            "Default": partial(segmenting, 1.5),
            "n_jobs=2": partial(segmenting, 2.5, n_jobs=2),
            "Classic": partial(segmenting, None, model="classic"),
            "Beside jieba": segmenting_beside_jieba,
            "30 characters a call": segmenting_one,
        },
    )
    print_figures(
        "Two workers",
        {
            "Tagging a large batch": partial(two_jobs, tagger, sentences),
            "Segmenting a large batch": partial(two_jobs, segmenter, texts),
            "Tagging 100 sentences a call": partial(two_jobs_on_little, tagger, sentences),
            "Segmenting 100 paragraphs a call": partial(two_jobs_on_little, segmenter, texts),
            "Segmenting on two local Dask processes": dask_workers,
        },
    )
