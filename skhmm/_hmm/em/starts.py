"""Where to start with no labels. From random tables, EM is blind to most kinds of structure."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.cluster.vq import vq

from skhmm._hmm.counts import share, sum_cells
from skhmm._hmm.em.expectation import Expectation
from skhmm._hmm.em.family import Family, Tables

# Clustering tells this many symbols apart. The rarer ones are as one.
_COMMONEST = 128
# The most points that are clustered, and the tries and rounds of k-means.
_MOST_POINTS, _TRIES, _ROUNDS = 2000, 3, 8
# The lengths of the stretches in which regimes are looked for.
_WIDTHS = (8, 32, 128, 512, 4096)
# The share of a guess that is spread evenly, since EM never leaves a zero.
_DOUBT = 0.1


def starts(
    family: Family, expectation: Expectation, random: np.random.RandomState
) -> Iterator[Tables]:
    """Yield tables without end: one of each kind, the likeliest first, and so again."""
    guess = _Guesses(expectation, len(family.classes), random)

    def likeliest(tables: Iterator[Tables]) -> tuple[float, Tables]:
        scored = ((expectation.log_likelihood(family.model(each, 0.0)), each) for each in tables)
        return max(scored, key=lambda pair: pair[0])

    while True:
        kinds = guess.regimes, guess.classes, guess.cycles, guess.sticky, guess.anything
        ranked = sorted((likeliest(kind()) for kind in kinds), key=lambda pair: -pair[0])
        yield from (tables for _, tables in ranked)


class _Guesses:
    """Each public method yields the tables of some guesses of one kind."""

    def __init__(self, text: Expectation, n_states: int, random: np.random.RandomState) -> None:
        self._size, self._random, self._frequencies = n_states, random, text.frequencies
        self._symbols = text.symbols.clip(0, len(text.frequencies) - 1)
        self._lengths = lengths = text.lengths[text.lengths > 0]
        self._places = np.arange(lengths.sum()) - (np.cumsum(lengths) - lengths).repeat(lengths)
        self._ranks = np.argsort(np.argsort(-text.frequencies)).clip(max=_COMMONEST)
        self._common = self._ranks[self._symbols]
        self._scales = np.bincount(self._common).clip(1) ** -0.5

    def regimes(self) -> Iterator[Tables]:
        """States that last long: once each in order, or for stretches with like frequencies."""
        yield self._counted(self._places * self._size // self._lengths.repeat(self._lengths))
        for width in _WIDTHS:
            stretches = np.cumsum(self._places % width == 0) - 1
            states = self._cluster(stretches, [self._common])[stretches]
            yield self._counted(states, _DOUBT / width)
            if width >= self._lengths.max() or stretches[-1] < 8 * self._size:
                return

    def classes(self) -> Iterator[Tables]:
        """States that have their own symbols: those with like neighbours share one."""
        neighbours = [np.roll(self._common, 1), np.roll(self._common, -1)]
        for features in neighbours, neighbours[:1], neighbours[1:]:
            yield self._counted(self._cluster(self._symbols, features)[self._symbols])

    def cycles(self) -> Iterator[Tables]:
        """States that come in turn. A cycle may slip, so each guess is from one short stretch."""
        transitions = np.roll(np.eye(self._size + 1, self._size), 1, 1) + _DOUBT / 2 / self._size
        for first in self._random.randint(len(self._symbols), size=4):
            near = self._symbols[first : first + 12 * self._size]
            yield Tables(transitions, self._emissions(near, np.arange(len(near)) % self._size, 1))

    def sticky(self) -> Iterator[Tables]:
        for transitions, emissions in self.anything():
            stay = np.eye(self._size + 1, self._size) * 10 * self._size
            yield Tables(transitions + stay, emissions)

    def anything(self) -> Iterator[Tables]:
        transitions = self._random.exponential(size=(self._size + 1, self._size))
        parts = self._random.exponential(size=(len(self._frequencies), self._size))
        yield Tables(transitions, self._frequencies[:, None] * parts)

    def _counted(self, states: np.ndarray, doubt: float = _DOUBT) -> Tables:
        """Return the tables that a guess at each position's state gives."""
        size = self._size
        previous = np.where(self._places == 0, size, np.roll(states, 1))
        steps = sum_cells(previous, states, np.ones(len(states)), (size + 1, size))
        steps = share(steps, steps.sum(axis=1, keepdims=True)) + doubt / size
        steps[-1] += 1 / size
        return Tables(steps, self._emissions(self._symbols, states, _DOUBT))

    def _emissions(self, symbols: np.ndarray, states: np.ndarray, doubt: float) -> np.ndarray:
        shape = len(self._frequencies), self._size
        counts = sum_cells(symbols, states, np.ones(len(states)), shape)
        # The noise parts states that the guess left alike.
        even = self._frequencies[:, None] * self._random.uniform(0.5, 1.5, shape)
        return share(counts, counts.sum(axis=0)) + doubt * even / even.sum(axis=0)

    def _cluster(self, owners: np.ndarray, features: list[np.ndarray]) -> np.ndarray:
        """Give each owner of positions a state, by the frequencies of the symbols in `features`."""
        sizes = np.bincount(owners)
        shape = len(sizes), len(self._scales)
        blocks = [(self._scales[f] / sizes[owners], (owners, f)) for f in features]
        points = sparse.hstack([sparse.csr_array(block, shape) for block in blocks], format="csr")
        some = np.argsort(-sizes + self._random.random_sample(len(sizes)))[:_MOST_POINTS]
        tries = [self._k_means(points[some].toarray(), sizes[some]) for _ in range(_TRIES)]
        _, centres = min(tries, key=lambda pair: pair[0])
        return np.argmax(points @ centres.T - (centres**2).sum(axis=1) / 2, axis=1)

    def _k_means(self, points: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the weighted squared error and the centres, seeded as in k-means++."""
        centres, far = np.empty((self._size, points.shape[1])), np.full(len(points), np.inf)
        for state in range(self._size):
            odds = weights * (far if state else 1) + 1e-300
            centres[state] = points[self._random.choice(len(points), p=odds / odds.sum())]
            far = np.minimum(far, ((points - centres[state]) ** 2).sum(axis=1))
        for _ in range(_ROUNDS):
            nearest, distances = vq(points, centres, check_finite=False)
            members = (nearest == np.arange(self._size)[:, None]) * weights
            centres = share(members @ points, members.sum(axis=1, keepdims=True), centres)
        return weights @ distances**2, centres
