"""Learning from raw text: what it gains, and the time of an iteration beside the peers."""

import logging
import time
from functools import partial

import numpy as np
from hmmlearn.hmm import CategoricalHMM
from rustling.hmm import HiddenMarkovModel

from benchmarks.accuracy import SEGMENTING, TAGGING
from benchmarks.corpora import segmented, tagged
from benchmarks.options import options
from benchmarks.tables import Figure, print_figures, print_table
from skhmm import BaumWelch, HMMSegmenter, HMMTagger

SHARES = (0.03, 0.5)
DRAWS = 3


def gain(estimator, corpus, metric, share, seed):
    """Return the score from a random share of the labels, and what the other sentences add."""
    X, y, X_test, y_test = corpus
    chosen = np.random.RandomState(seed).permutation(len(X)) < share * len(X)
    hidden = [row if keep else None for row, keep in zip(y, chosen, strict=True)]
    alone, helped = (
        100 * metric(y_test, model.fit(X, hidden).predict(X_test))
        for model in (BaumWelch(estimator, unlabeled_weight=0), BaumWelch(estimator))
    )
    return alone, helped - alone


def gains(kind, load, name, metric):
    cells = []
    for model in ("contextual", "classic"):
        for share in SHARES:
            draws = [gain(kind(model=model), load(name), metric, share, s) for s in range(DRAWS)]
            alone, added = np.mean(draws, axis=0)
            cells.append(f"{alone:.2f} {added:+.2f}")
    return cells


def fit_skhmm(X, n_states, n_iter):
    return partial(BaumWelch(n_states=n_states, max_iter=n_iter, tol=0, random_state=0).fit, X)


def fit_hmmlearn(X, n_states, n_iter, implementation):
    numbers = {}
    symbols = np.array([[numbers.setdefault(token, len(numbers))] for row in X for token in row])
    model = CategoricalHMM(
        n_states, n_iter=n_iter, tol=-np.inf, random_state=0, implementation=implementation
    )
    return partial(model.fit, symbols, list(map(len, X)))


def fit_rustling(X, n_states, n_iter):
    model = HiddenMarkovModel(n_states=n_states, n_iter=n_iter, tolerance=0, random_seed=0)
    return partial(model.fit, X)


PEERS = {
    "hmmlearn, scaling": partial(fit_hmmlearn, implementation="scaling"),
    "hmmlearn, log (its default)": partial(fit_hmmlearn, implementation="log"),
    "rustling": fit_rustling,
}


def iteration_seconds(prepare, X, n_states, extra):
    """Return the CPU time of an iteration, by how much longer `extra` more of them take."""

    def seconds(n_iter):
        job = prepare(X, n_states, n_iter)
        start = time.process_time()
        job()
        return time.process_time() - start

    rounds = [(seconds(1), seconds(1 + extra)) for _ in range(options.repeats)]
    short, long = np.min(rounds, axis=0)
    return (long - short) / extra


def iteration(peer, n_states):
    X, prepare = tagged("ewt-upos").X_train, PEERS[peer]
    ours = iteration_seconds(fit_skhmm, X, n_states, 10)
    return Figure(ours, "s", peer, iteration_seconds(prepare, X, n_states, 2))


def main():
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)  # It warns of the number of parameters.
    header = [f"{model}, {share:.0%}" for model in ("Contextual", "Classic") for share in SHARES]
    for title, kind, load, corpora in [
        ("Raw text for a tagger", HMMTagger, tagged, TAGGING),
        ("Raw text for a segmenter", HMMSegmenter, segmented, SEGMENTING),
    ]:
        rows = {row: partial(gains, kind, load, *corpora[row]) for row in corpora}
        print_table(title, ["Corpus", *header], rows)
    rows = {f"17 states, beside {peer}": partial(iteration, peer, 17) for peer in PEERS}
    for n_states in (4, 49):
        peer = "hmmlearn, scaling"
        rows[f"{n_states} states, beside {peer}"] = partial(iteration, peer, n_states)
    print_figures("A Baum-Welch iteration on EWT", rows)


if __name__ == "__main__":
    main()
