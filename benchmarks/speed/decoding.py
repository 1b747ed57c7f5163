"""`predict`: large batches, one sentence a call, and workers."""

from functools import partial

import rjieba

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
from benchmarks.tables import print_figures


def tagging(name, **parameters):
    theirs = peer_tagger(RustlingTagger, name).predict
    return throughput(tagger(name, **parameters).predict, "rustling", theirs, sentences(name))


def tagging_beside(peer, kind):
    return throughput(
        tagger().predict, peer, peer_tagger(kind).predict, sentences(n_tokens=100_000)
    )


def segmenting(**parameters):
    return throughput(segmenter(**parameters).predict, "rjieba", rjieba_predict, texts())


def segmenting_beside_jieba():
    return throughput(segmenter().predict, "jieba", jieba_predict, texts(1))


def tagging_one():
    theirs = peer_tagger(RustlingTagger).predict
    return latency(tagger().predict, "rustling", theirs, sentences(n_tokens=100_000))


def segmenting_one():
    text = "".join(texts(1))
    batch = [text[start : start + 30] for start in range(0, len(text), 30)]
    return latency(segmenter().predict, "rjieba", lambda one: rjieba.cut(one[0]), batch)


def two_jobs(make, batch):
    return throughput(make(n_jobs=2).predict, "n_jobs=1", make().predict, batch())


def two_jobs_on_little(make, batch):
    ours, theirs = make(n_jobs=2).predict, make().predict
    return latency(ours, "n_jobs=1", theirs, batch(), per_call=100)


def main():
    print_figures(
        "Tagging EWT",
        {
            "17 tags": partial(tagging, "ewt-upos"),
            "49 tags": partial(tagging, "ewt-xpos"),
            "17 tags, n_jobs=2": partial(tagging, "ewt-upos", n_jobs=2),
            "49 tags, n_jobs=2": partial(tagging, "ewt-xpos", n_jobs=2),
            "17 tags, classic": partial(tagging, "ewt-upos", model="classic"),
            "17 tags, classic, n_jobs=2": partial(tagging, "ewt-upos", model="classic", n_jobs=2),
            "49 tags, classic": partial(tagging, "ewt-xpos", model="classic"),
            "17 tags, beside hmmlearn": partial(tagging_beside, "hmmlearn", HmmlearnTagger),
            "17 tags, beside TnT": partial(tagging_beside, "TnT", TnTTagger),
            "One sentence a call": tagging_one,
        },
    )
    print_figures(
        "Segmenting Chinese",
        {
            "Default": segmenting,
            "n_jobs=2": partial(segmenting, n_jobs=2),
            "Classic": partial(segmenting, model="classic"),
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
            "Segmenting 100 sentences a call": partial(two_jobs_on_little, segmenter, texts),
        },
    )
