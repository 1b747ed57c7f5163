"""The conditional random fields, beside the HMMs and CRFsuite. Times are the process's CPU time."""

import time
from functools import cache, partial

from benchmarks.accuracy import SEGMENTING, SLICE, TAGGING
from benchmarks.corpora import path_of, segmented, size, tagged
from benchmarks.options import options
from benchmarks.peers.crfsuite import CRFsuiteTagger, character_features
from benchmarks.peers.hmms import ByCharacter
from benchmarks.speed.batches import latency
from benchmarks.tables import number, print_figures, print_table
from benchmarks.timing import fresh
from skhmm import CRFSegmenter, CRFTagger, HMMSegmenter, HMMTagger
from skhmm.io import read_columns
from skhmm.metrics import entity_f1_score

# CRFsuite's trainers that take seconds, with as many epochs as ours.
QUICK_TRAINERS = {"averaged perceptron": "ap", "passive-aggressive": "pa", "SGD": "l2sgd"}


def timed(job, *data):
    copies = fresh(data)
    start = time.process_time()
    result = job(*copies)
    return result, time.process_time() - start


def crfsuite_segmenter(**trainer):
    return ByCharacter(CRFsuiteTagger(character_features, **trainer))


def rivals(load):
    """Return makers of our CRF, our HMM and CRFsuite."""
    if load is tagged:
        return CRFTagger, HMMTagger, CRFsuiteTagger
    return CRFSegmenter, HMMSegmenter, crfsuite_segmenter


@cache
def measure(make, load, name, metric, sliced):
    """Return the score, the seconds of training, and the positions decoded in a second."""
    corpus = load(name).first(SLICE) if sliced else load(name)
    make().fit(corpus.X_train[:20], corpus.y_train[:20]).predict(corpus.X_test[:1])  # Compiles.
    model, training = timed(make().fit, corpus.X_train, corpus.y_train)
    runs = [timed(model.predict, corpus.X_test) for _ in range(options.repeats)]
    speed = size(corpus.X_test) / min(seconds for _, seconds in runs)
    return 100 * metric(corpus.y_test, runs[0][0]), training, speed


def scores(load, name, metric, sliced):
    makers = rivals(load)[: 3 if sliced or options.crfsuite else 2]
    cells = [f"{measure(make, load, name, metric, sliced)[0]:.2f}" for make in makers]
    return cells + [""] * (3 - len(makers))


def two_columns():
    X, y = read_columns(path_of("conll2000-train.txt"), token=(0, 1))
    if options.split == "test":
        X_test, y_test = read_columns(path_of("conll2000-test.txt"), token=(0, 1))
    else:
        n = len(tagged("conll2000").X_train)
        X, y, X_test, y_test = X[:n], y[:n], X[n:], y[n:]
    score = 100 * entity_f1_score(y_test, CRFTagger().fit(X, y).predict(X_test))
    return [f"{score:.2f}", "", ""]


def costs(make, load, name, metric):
    score, training, speed = measure(make, load, name, metric, False)
    _, our_training, our_speed = measure(rivals(load)[0], load, name, metric, False)
    ratios = [f"{number(ratio)}×" for ratio in (training / our_training, our_speed / speed)]
    return [f"{score:.2f}", number(training), number(speed / 1e6), *ratios]


def one_a_call():
    X, y, X_test, _ = tagged("ewt-upos")
    crf, hmm = (make().fit(X, y).predict for make in (CRFTagger, HMMTagger))
    return latency(crf, "the HMM", hmm, X_test)


def print_costs(title, load, name, metric, unit):
    crf, hmm, crfsuite = rivals(load)
    makers = {"CRF": crf, "Contextual HMM": hmm, "Classic HMM": partial(hmm, model="classic")}
    for label, algorithm in QUICK_TRAINERS.items():
        makers[f"CRFsuite, {label}"] = partial(crfsuite, algorithm=algorithm)
    if options.crfsuite:
        makers["CRFsuite, L-BFGS"] = crfsuite
    print_table(
        title,
        ["Model", "Score", "Training, s", f"M {unit}/s", "CRF trains faster", "CRF decodes faster"],
        {label: partial(costs, make, load, name, metric) for label, make in makers.items()},
    )


def main():
    header = ["Corpus", "CRF", "HMM", "CRFsuite"]
    for sliced, suffix in ((False, ""), (True, f" from {SLICE:,} words")):
        rows = {
            f"{label}{ending}": partial(scores, load, name, metric, sliced)
            for load, corpora, ending in ((tagged, TAGGING, ""), (segmented, SEGMENTING, ", words"))
            for label, (name, metric) in corpora.items()
        }
        if not sliced:
            rows["CoNLL-2000 chunks, from words and POS"] = two_columns
        print_table(f"CRF scores{suffix}", header, rows)
    print_figures("CRF latency on EWT", {"One sentence a call": one_a_call})
    print_costs("CRF costs on EWT", tagged, *TAGGING["English EWT, UPOS"], "tokens")
    print_costs(
        "CRF costs on People's Daily", segmented, *SEGMENTING["People's Daily"], "characters"
    )
