"""Penalised maximum likelihood by stochastic gradient descent, at a rate that falls to zero.

Python runs the loop over batches, so Ctrl-C is heard between any two of them.
"""

import math
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from skhmm._crf.corpus import UNKNOWN, Corpus, draw
from skhmm._crf.descent import add_gradient, descend, shrink, subtract_gold
from skhmm._crf.features import Features, window_of
from skhmm._crf.weights import Weights, full_sizes, pack_rows, padded, score
from skhmm._inference.lattice import FIRST_STEP, chain, chain_steps, chain_table
from skhmm._inference.posteriors import posteriors
from skhmm._inference.scores import to_weights
from skhmm._numba.compile import kernel
from skhmm._structures.hashing import index_keys
from skhmm._validation.packed import batch_cuts

# The weight of an illegal step between known labels, which is taken only if no path is legal.
_ILLEGAL = 1e-30
# A feature keeps all its cells if it occurs at least once for every so many labels.
_LABELS_PER_OCCURRENCE = 4
# A feature with greater values is scaled down for training, since its steps would be too long.
_GREATEST_VALUE = 3.0
# A feature whose weights all stay below this is left out of the model.
_LEAST_WEIGHT = 0.01
# The most positions in a batch. A small corpus has smaller ones, so that it takes many steps.
_BATCH_SIZE = 512
# A large corpus needs fewer epochs: as many as visit this number of positions.
_VISITS = 1_000_000
# L1 starts this many times too high and is right from half way, which clears out sooner what the
# first noisy steps leave.
_FIRST_L1 = 3.0
# The weights that a margin has inflated are scaled back on this many batches, by at most so much.
_SCALING_BATCHES, _LEAST_SCALE = 32, 0.25


class Schedule(NamedTuple):
    rate: float
    dropped: float = 0.0  # The share of features that each visit to a sentence leaves out.
    epochs: tuple[int, int] = (4, 10)  # The least and the most.
    negligible: float = 0.01  # A label that is this close to certain is not worth an update.
    # The sum of squares that AdaGrad starts from, so that a faint gradient takes a short step.
    first_square: float = 0.1
    margin: float = 0.0  # How far each wrong label's score is raised in training.
    l1_ratio: float = 0.0  # The share of L1 in the penalty.
    growth: float = 0.0  # A weight's rate is in proportion to 1 plus this times its size.


def batches(lengths: np.ndarray, size: int) -> list[slice]:
    """Cut a run of sentences into batches of about `size` positions."""
    return [slice(*ends) for ends in pairwise(batch_cuts(lengths, size).tolist())]


class Trainer:
    """Weights, and the sum of the squared gradients of each. No sentence may be empty.

    Where labels are `UNKNOWN`, the likelihood is that of all the paths that the others allow.
    """

    def __init__(
        self, features: Features, labels: np.ndarray, legal: np.ndarray, schedule: Schedule
    ) -> None:
        self.legal, self.schedule = legal, schedule
        self.n_labels = n_labels = len(legal) - 1
        self.n_epochs = int(np.clip(_VISITS // len(labels), *schedule.epochs))
        labels = labels.astype(np.int64)
        _, numbers, firsts = index_keys(features.keys)
        self.keys = features.keys[firsts]
        counts = np.bincount(numbers, minlength=len(firsts))
        is_full = counts * _LABELS_PER_OCCURRENCE >= n_labels
        room = full_sizes(self.keys, np.where(is_full, n_labels, counts))
        starts = np.cumsum(room) - room
        self.sizes, places = room * is_full, np.zeros(room.sum(), np.uint16)
        _find_places(features, numbers, labels, n_labels, starts, self.sizes, places)
        self.places = places[np.arange(len(places)) < (starts + self.sizes).repeat(room)]

        self.scales, values = np.ones(len(firsts), np.float32), features.values
        if (great := np.abs(values) > _GREATEST_VALUE).any():
            np.maximum.at(self.scales, numbers[great], np.abs(values[great]) / _GREATEST_VALUE)
            values = values / self.scales[numbers]
        features = features._replace(keys=pack_rows(self.keys, self.sizes)[numbers], values=values)
        self.corpus = Corpus.of(features, labels)
        self._is_partial, self._is_cut = UNKNOWN in labels, self.corpus.is_cut.any()

        # The cells, the steps, and zeros, which are the scores of the steps across a cut.
        n_cells, n_steps = len(self.places), legal.size
        self.weights = padded(np.zeros(n_cells + n_steps + n_labels, np.float32))
        self.squares = np.full_like(self.weights, schedule.first_square)
        self._scratch = np.zeros_like(self.weights), np.zeros(n_cells, bool)
        self._steps = self.weights[n_cells : n_cells + n_steps + n_labels]
        self._legal_steps = chain_steps(legal)
        self._bans = np.append(np.where(self._legal_steps, 0, -np.inf), np.zeros(n_labels))[None]

    def _visit(self, pieces: np.ndarray, seed: int) -> tuple[Features, np.ndarray, np.ndarray]:
        """Return the features, the labels and the scores of these pieces."""
        *arrays, labels = draw(self.corpus, pieces, self.schedule.dropped, seed)
        batch = Features(*arrays)
        return batch, labels, score(batch, self.places, self.weights, self.n_labels)

    def _errors(
        self, pieces: np.ndarray, labels: np.ndarray, scores: np.ndarray, steps: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradients of the negative log-likelihood by `scores` and by `steps`."""
        nodes, steps = to_weights(scores), to_weights(steps + self._bans)[0]
        lattice = chain(self.corpus.features.lengths[pieces], nodes, steps)
        bounds, layers, n_steps = lattice.bounds, lattice.layers, self.legal.size
        if self._is_cut:
            layers[bounds[:-1][self.corpus.is_cut[pieces]], FIRST_STEP] = n_steps
            layers[bounds[1:][self.corpus.is_cut[pieces + 1]] - 1, FIRST_STEP] = n_steps
        expected = np.zeros(len(steps))
        marginals, _ = posteriors(lattice, self.n_labels, expected)
        if self._is_partial and not (known := labels != UNKNOWN).all():
            nodes[:-1][known] = np.arange(self.n_labels) == labels[known, None]
            steps[steps == 0] = _ILLEGAL
            allowed = np.zeros(len(steps))
            marginals -= posteriors(lattice, self.n_labels, allowed)[0]
            expected -= allowed
            labels = np.full_like(labels, UNKNOWN)  # Nothing is left to subtract.
        errors = subtract_gold(bounds, layers, labels, marginals, expected)
        return errors, expected[:n_steps] * self._legal_steps

    def learn(self, pieces: np.ndarray, rate: float, seed: int) -> None:
        """Take one step down the gradient of these pieces' loss."""
        schedule = self.schedule
        batch, labels, scores = self._visit(pieces, seed)
        if schedule.margin:
            known = (labels != UNKNOWN).nonzero()[0]
            scores[known, labels[known]] -= schedule.margin
        errors, step_errors = self._errors(pieces, labels, scores, self._steps)
        rows = add_gradient(batch, labels, errors, self.places, *self._scratch, schedule.negligible)
        descend(
            rows, step_errors, self.weights, self.squares, *self._scratch, rate, schedule.growth
        )

    def train(
        self,
        sample_weight: np.ndarray,
        alpha: float,
        random: np.random.RandomState,
        report: Callable[[float], object] = float,
    ) -> Weights:
        """Return the weights after the last epoch. `report` gets each part of an epoch done."""
        lengths = self.corpus.features.lengths
        l1, l2 = alpha * self.schedule.l1_ratio, alpha * (1 - self.schedule.l1_ratio)
        size = min(math.isqrt(lengths.sum()), _BATCH_SIZE)
        # Every label is a candidate, so with many of them even a small batch takes long.
        size = max(min(size, 10**8 // self.legal.size), 1)
        shares = sample_weight[self.corpus.sentences] / sample_weight.max()
        shares = np.cumsum(shares / shares.mean())
        for epoch in range(self.n_epochs):
            # A sentence's weight is the number of visits that it can expect.
            draws = np.arange(len(lengths)) + random.random_sample()
            order = random.permutation(np.searchsorted(shares[:-1], draws, "right"))
            parts = [order[part] for part in batches(lengths[order], size)]
            left = 1 - (epoch + np.arange(len(parts)) / len(parts)) / self.n_epochs
            rates, seed = self.schedule.rate * left, int(random.randint(2**30))
            for number, rate in enumerate(rates.tolist()):
                self.learn(parts[number], rate, seed + number)
                report(1 / len(parts))
            excess = _FIRST_L1 ** max(1 - 2 * epoch / self.n_epochs, 0)
            shrink(self.weights, self.squares, rates.mean(), self.schedule.growth, excess * l1, l2)
        if self.schedule.margin:
            share = min(_SCALING_BATCHES / len(parts), 1)
            self.weights *= self._best_scale(parts[:_SCALING_BATCHES], share * l1, share * l2)
        return self._pruned()

    def _best_scale(self, parts: list[np.ndarray], l1: float, l2: float) -> float:
        """Return the multiple of the weights with the greatest penalised likelihood on `parts`.

        A margin finds better paths but is too sure of them. Scaling changes no best path.
        """
        visits = [(pieces, *self._visit(pieces, 0)[1:]) for pieces in parts]
        l1, l2 = l1 * np.abs(self.weights).sum(), l2 * np.square(self.weights).sum()

        @cache
        def slope(scale: float) -> float:
            total = l1 + l2 * scale
            for pieces, labels, scores in visits:
                errors, steps = self._errors(pieces, labels, scale * scores, scale * self._steps)
                total += errors[: scores[:-1].size] @ scores[:-1].ravel()
                total += steps @ self._steps[: len(steps)]
            return float(total)

        if slope(1.0) <= 0:
            return 1.0
        return (
            _LEAST_SCALE
            if slope(_LEAST_SCALE) >= 0
            else brentq(slope, _LEAST_SCALE, 1.0, xtol=0.02)
        )

    def _pruned(self) -> Weights:
        cells, kept = self.weights[: len(self.places)], np.zeros(len(self.keys), bool)
        owners = np.arange(len(self.keys), dtype=np.int32).repeat(self.sizes)
        kept[owners[np.abs(cells) >= _LEAST_WEIGHT]] = True
        cells = cells / self.scales[owners]
        rows = self.keys[kept], self.sizes[kept], self.places[kept[owners]], cells[kept[owners]]
        return Weights(
            *rows, chain_table(self._steps[: self.legal.size], self.n_labels), self.legal
        )


@kernel
def _find_places(
    features: Features,
    numbers: np.ndarray,
    labels: np.ndarray,
    n_labels: int,
    starts: np.ndarray,
    sizes: np.ndarray,
    places: np.ndarray,
) -> None:
    """Give each row that is not full a cell for each label that occurs in its window."""
    stop = 0
    for length in features.lengths:
        start, stop = stop, stop + length
        for position in range(start, stop):
            for feature in range(features.offsets[position], features.offsets[position + 1]):
                number, (before, width) = numbers[feature], window_of(features.keys[feature])
                if sizes[number] == width * n_labels:
                    continue
                left = position - before
                for at in range(max(left, start), min(left + width, stop)):
                    if labels[at] == UNKNOWN:
                        continue
                    place = (at - left) * n_labels + labels[at]
                    cell, end = starts[number], starts[number] + sizes[number]
                    while cell < end and places[cell] != place:
                        cell += 1
                    places[cell] = place
                    sizes[number] += cell == end
