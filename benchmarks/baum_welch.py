"""Learning from raw text: what it gains, and the time of an iteration beside the peers."""

import logging
import re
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
PARTS = ("all", "half the sentences", "half the tags")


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


def half_of_the_tags(name, metric):
    """Return the scores from all the tags, from half of the sentences and from half of the tags."""
    X, y, X_test, y_test = tagged(name)
    random = np.random.RandomState(0)
    known = [[tag if random.random_sample() < 0.5 else None for tag in row] for row in y]
    models = (
        learner.fit(*data)
        for tagger in (partial(HMMTagger, model=model) for model in ("contextual", "classic"))
        for learner, data in [
            (tagger(), (X, y)),
            (tagger(), (X[::2], y[::2])),
            (BaumWelch(tagger()), (X, known)),
        ]
    )
    return [f"{100 * metric(y_test, model.predict(X_test)):.2f}" for model in models]


def sticky(size, leave):
    return np.eye(size) * (1 - leave) + leave / size


BASES = [[0.3, 0.2, 0.2, 0.3], [0.2, 0.3, 0.3, 0.2], [0.35, 0.35, 0.15, 0.15], [0.1, 0.2, 0.3, 0.4]]
CASINO = [[0.95, 0.05], [0.1, 0.9]], [[1 / 6] * 6, [0.1] * 5 + [0.5]]
# The transitions, the emissions, and the number of sequences that share 10,000 tokens.
SOURCES = {
    "Two long regimes": (sticky(2, 0.001), BASES[:2], 1),
    "Four long regimes": (sticky(4, 0.004), BASES, 1),
    "The dishonest casino": (*CASINO, 1),
    "The same, in 500 sequences": (*CASINO, 500),
    "A cycle of three that slips": (np.roll(sticky(3, 0.03), 1, 1), BASES[:3], 1),
}


def drawn(transitions, emissions, n_sequences):
    size, names = len(transitions), map(range, np.shape(emissions))
    source = HMMTagger.from_probabilities(np.ones(size) / size, transitions, emissions, *names)
    X, _ = source.sample(n_sequences, 10_000 // n_sequences, random_state=0)
    goal = source.score_samples(X).sum()
    return ten_seeds(X, size, lambda model: model.log_likelihoods_[-1] > goal)


def letters():
    text = " ".join(word for row in tagged("ewt-upos").X_train for word in row)

    def parts_vowels(model):
        states = model.emission_log_prob(list("aeioutnsrld")).argmax(axis=1)
        return (states == states[0]).tolist() == [True] * 5 + [False] * 6

    return ten_seeds([list(re.sub("[^a-z]+", " ", text.lower())[:10_000])], 2, parts_vowels)


def ten_seeds(X, n_states, is_found):
    """Return how many seeds succeed and the mean CPU time, with five starts and with one."""
    BaumWelch(n_states=n_states, max_iter=2).fit(X)  # It loads the kernels.
    cells = []
    for n_init in (5, 1):
        start = time.process_time()
        models = [
            BaumWelch(None, n_states, n_init=n_init, random_state=s).fit(X) for s in range(10)
        ]
        cells += [f"{sum(map(is_found, models))}", f"{(time.process_time() - start) * 100:.0f}"]
    return cells


def fit_skhmm(X, n_states, n_iter):
    model = BaumWelch(n_states=n_states, n_init=1, max_iter=n_iter, tol=0, random_state=0)
    return partial(model.fit, X)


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
    header = [f"{m}, {part}" for m in ("Contextual", "Classic") for part in PARTS]
    rows = {row: partial(half_of_the_tags, *TAGGING[row]) for row in TAGGING}
    print_table("Partly labelled sentences", ["Corpus", *header], rows)
    rows = {row: partial(drawn, *SOURCES[row]) for row in SOURCES} | {"English letters": letters}
    print_table("Finding states", ["Data", "Seeds", "ms", "Seeds, one start", "ms"], rows)
    rows = {f"17 states, beside {peer}": partial(iteration, peer, 17) for peer in PEERS}
    for n_states in (4, 49):
        peer = "hmmlearn, scaling"
        rows[f"{n_states} states, beside {peer}"] = partial(iteration, peer, n_states)
    print_figures("A Baum-Welch iteration on EWT", rows)


if __name__ == "__main__":
    main()
