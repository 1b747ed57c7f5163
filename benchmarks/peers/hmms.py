"""The hidden Markov models of rustling, hmmlearn and NLTK."""

from itertools import accumulate, chain, pairwise

import numpy as np
from hmmlearn.hmm import CategoricalHMM
from nltk.tag.tnt import TnT
from rustling.hmm import HiddenMarkovModel
from rustling.wordseg import DAGHMMSegmenter, HiddenMarkovModelSegmenter

PSEUDO_COUNT = 0.1


class RustlingTagger:
    def fit(self, X, y):
        self.model = HiddenMarkovModel(n_states=1, gamma=PSEUDO_COUNT)
        self.model.fit(X, y)
        self.tags = sorted(set(chain.from_iterable(y)))
        return self

    def predict(self, X):
        tags = self.tags
        return [[tags[state] for state in row] for row in self.model.predict(X)]


class RustlingSegmenter:
    def __init__(self, dag=False):
        self.model = DAGHMMSegmenter() if dag else HiddenMarkovModelSegmenter()

    def fit(self, X, y):
        self.model.fit_segmented(y)
        return self

    def predict(self, X):
        return self.model.predict(X)


class TnTTagger:
    def fit(self, X, y):
        self.model = TnT(C=True)
        self.model.train([list(zip(*row, strict=True)) for row in zip(X, y, strict=True)])
        return self

    def predict(self, X):
        return [[tag for _, tag in self.model.tag(row)] for row in X]


class HmmlearnTagger:
    """hmmlearn cannot learn from labels, so its tables are counted here."""

    def __init__(self, implementation="log"):
        self.implementation = implementation

    def fit(self, X, y):
        self.numbers = {word: i for i, word in enumerate(dict.fromkeys(chain.from_iterable(X)))}
        self.tags, states = np.unique(list(chain.from_iterable(y)), return_inverse=True)
        symbols, lengths = self._encode(X)
        n, n_symbols = len(self.tags), len(self.numbers) + 1
        previous = np.roll(states, 1)
        previous[np.cumsum(lengths) - lengths] = n
        steps = _relative_counts((n + 1, n), previous, states)
        self.model = CategoricalHMM(n, n_features=n_symbols, implementation=self.implementation)
        self.model.startprob_, self.model.transmat_ = steps[n], steps[:n]
        self.model.emissionprob_ = _relative_counts((n, n_symbols), states, symbols[:, 0])
        return self

    def _encode(self, X):
        number, unknown = self.numbers.get, len(self.numbers)
        symbols = np.array([number(word, unknown) for row in X for word in row])
        return symbols[:, None], [len(row) for row in X]

    def predict(self, X):
        return _cut_like(X, self.tags[self.model.predict(*self._encode(X))].tolist())

    def predict_proba(self, X):
        return _cut_like(X, self.model.predict_proba(*self._encode(X)))

    def score_samples(self, X):
        # Only the total: a call for each sentence would check all the tables each time.
        return self.model.score(*self._encode(X))


class ByCharacter:
    """Segments with a tagger, by labelling characters B, M, E or S."""

    def __init__(self, tagger):
        self.tagger = tagger

    def fit(self, X, y):
        self.tagger.fit(X, to_states(y))
        return self

    def predict(self, X):
        return [_words(*row) for row in zip(X, self.tagger.predict(X), strict=True)]


def to_states(rows):
    return [[state for word in row for state in _states(word)] for row in rows]


def _states(word):
    return "S" if len(word) == 1 else "B" + "M" * (len(word) - 2) + "E"


def _words(text, states):
    cuts = [i for i, state in enumerate(states[:-1], 1) if state in "ES"]
    return [text[start:stop] for start, stop in pairwise([0, *cuts, len(text)])]


def _relative_counts(shape, rows, columns):
    counts = np.full(shape, PSEUDO_COUNT)
    np.add.at(counts, (rows, columns), 1)
    return counts / counts.sum(axis=1, keepdims=True)


def _cut_like(rows, flat):
    return [flat[start:stop] for start, stop in pairwise(accumulate(map(len, rows), initial=0))]
