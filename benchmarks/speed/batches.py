"""Fitted models, and held-out text in batches large enough to time steadily."""

from functools import cache

from benchmarks.corpora import repeated, segmented, size, tagged
from benchmarks.tables import Figure
from benchmarks.timing import race
from skhmm import HMMSegmenter, HMMTagger


def sentences(name="ewt-upos", n_tokens=1_000_000):
    return repeated(tagged(name).X_test, n_tokens)


def texts(n_characters=2_000_000):
    """Wikipedia's sentences. Text from the training corpus would flatter the segmenter."""
    gsd = segmented("chinese-gsd")
    return repeated(gsd.X_train + gsd.X_test, n_characters)


def tagger(name="ewt-upos", **parameters):
    return HMMTagger(**parameters).fit(*tagged(name)[:2])


def segmenter(**parameters):
    return HMMSegmenter(**parameters).fit(*segmented("peoples-daily")[:2])


@cache
def peer_tagger(kind, name="ewt-upos", *arguments):
    return kind(*arguments).fit(*tagged(name)[:2])


def _warm_race(jobs, batch):
    for job in jobs:
        job(batch[:10])
    return race(jobs, batch)


def throughput(ours, peer, theirs, batch):
    """Race two functions of a batch."""
    unit = "M characters/s" if isinstance(batch[0], str) else "M tokens/s"
    rates = [size(batch) / 1e6 / best for best in _warm_race([ours, theirs], batch)]
    return Figure(rates[0], unit, peer, rates[1])


def latency(ours, peer, theirs, batch, per_call=1):
    """Race two functions of a batch that are given `per_call` sentences at a time."""
    calls = [batch[start : start + per_call] for start in range(0, len(batch), per_call)]
    jobs = [lambda calls, job=job: list(map(job, calls)) for job in (ours, theirs)]
    times = [1e6 * best / len(calls) for best in _warm_race(jobs, calls)]
    return Figure(times[0], "µs", peer, times[1])
