"""Metrics and readers."""

import gzip
import tempfile
from functools import partial
from pathlib import Path

import conllu
import seqeval.metrics
from seqeval.scheme import IOB2

from benchmarks.corpora import path_of, repeated, size, tagged
from benchmarks.speed.batches import tagger
from benchmarks.tables import Figure, print_figures
from benchmarks.timing import race
from skhmm import io
from skhmm.metrics import entity_f1_score


def entity_f1(strict):
    corpus = tagged("conll2000")
    gold = repeated(corpus.y_test, 200_000)
    predicted = repeated(tagger("conll2000").predict(corpus.X_test), 200_000)
    mode = {"mode": "strict", "scheme": IOB2} if strict else {}
    jobs = [partial(entity_f1_score, strict=strict), partial(seqeval.metrics.f1_score, **mode)]
    ours, theirs = (size(gold) / 1e6 / best for best in race(jobs, gold, predicted))
    return Figure(ours, "M tokens/s", "seqeval", theirs)


def read_with_conllu(path):
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as file:
        return [
            [(token["form"], token["upos"]) for token in row if isinstance(token["id"], int)]
            for row in conllu.parse_incr(file)
        ]


def reading_conllu():
    ours, theirs = race([io.read_conllu, read_with_conllu], str(path_of("en_ewt-ud-train.conllu")))
    return Figure(ours, "s", "conllu", theirs)


def reading(name):
    X, y = (rows[:5000] for rows in tagged("peoples-daily")[:2])
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "corpus"))
        getattr(io, f"write_{name}")(path, *([X] if name in ("segmented", "bmes") else [X, y]))
        (best,) = race([getattr(io, f"read_{name}")], path)
    return Figure(size(X) / 1e6 / best, "M words/s")


def main():
    print_figures(
        "Metrics and readers",
        {
            "Entity F1 on CoNLL-2000": partial(entity_f1, False),
            "Strict entity F1": partial(entity_f1, True),
            "read_conllu on EWT's training file": reading_conllu,
        }
        | {
            f"read_{name} on People's Daily": partial(reading, name)
            for name in ("columns", "slashed", "segmented", "bmes")
        },
    )
