"""Maximum likelihood by AdaGrad, on small batches of sentences from which features are dropped.

Python runs the loop over batches, so Ctrl-C is heard between any two of them.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skhmm._crf.features import Features, window_of
from skhmm._crf.weights import (
    Weights,
    full_sizes,
    pack_rows,
    padded,
    score,
    step_weights,
    unpack_row,
)
from skhmm._inference.lattice import chain, chain_steps, chain_table
from skhmm._inference.posteriors import posteriors
from skhmm._inference.scores import to_weights
from skhmm._numba.compile import inlined, kernel, unsigned
from skhmm._structures.hashing import index_keys, mix
from skhmm._validation.packed import batch_cuts

# The label of a position whose tag is not known.
UNKNOWN = -1
# The weight of an illegal step between known labels, which is taken only if no path is legal.
_ILLEGAL = 1e-30
# The sum of squares that AdaGrad starts from, so that a faint first gradient takes a short step.
_FIRST_SQUARE = 0.1
# A feature keeps all its cells if it occurs at least once for every so many labels.
_LABELS_PER_OCCURRENCE = 4
# A feature with greater values is scaled down for training, since its steps would be too long.
_GREATEST_VALUE = 3.0
# A feature whose weights all stay below this is left out of the model.
_LEAST_WEIGHT = 0.01
# The positions in a batch: few, so that a small corpus takes many steps, but enough to outweigh
# the calls that a batch makes.
_BATCH_SIZES, _BATCHES_PER_EPOCH = (32, 512), 500

# A large corpus needs fewer epochs: as many as visit this number of positions.
_VISITS = 1_000_000


class Schedule(NamedTuple):
    rate: float
    dropped: float  # The share of features that each visit to a sentence leaves out.
    epochs: tuple[int, int] = (4, 10)  # The least and the most.
    negligible: float = 0.01  # A label that is this close to certain is not worth an update.


class Corpus(NamedTuple):
    features: Features  # The keys have become rows.
    starts: np.ndarray  # int64 (sentences,): the first position of each
    labels: np.ndarray  # int64 (positions,)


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
        self.corpus = Corpus(features, np.cumsum(features.lengths) - features.lengths, labels)

        self._padded = padded(np.zeros(len(self.places), np.float32))
        self.cells = self._padded[: len(self.places)]
        self.squares = np.full(len(self.places), _FIRST_SQUARE, np.float32)
        self.steps, self.step_squares = np.zeros(legal.size), np.full(legal.size, _FIRST_SQUARE)
        self._legal_steps = chain_steps(legal)
        self._step_numbers = chain_table(np.arange(legal.size), n_labels).astype(np.int64)

    def learn(self, sentences: np.ndarray, seed: int) -> None:
        """Take one step down the gradient of these sentences' negative log-likelihood."""
        rate, dropped, _, negligible = self.schedule
        *arrays, labels = _draw(self.corpus, sentences, dropped, seed)
        batch = Features(*arrays)
        nodes = to_weights(score(batch, self.places, self._padded, self.n_labels))
        steps = step_weights(self.steps, self._legal_steps)
        expected_transitions = np.zeros(len(self.steps))
        marginals, _ = posteriors(
            chain(batch.lengths, nodes, steps), self.n_labels, expected_transitions
        )
        gold, known = labels, labels != UNKNOWN
        if not known.all():
            nodes[:-1][known] = np.arange(self.n_labels) == labels[known, None]
            lattice = chain(batch.lengths, nodes, np.where(self._legal_steps, steps, _ILLEGAL))
            allowed_transitions = np.zeros(len(steps))
            marginals -= posteriors(lattice, self.n_labels, allowed_transitions)[0]
            expected_transitions -= allowed_transitions
            gold = np.full_like(labels, UNKNOWN)  # Nothing is left to subtract.
        errors = _subtract_gold(
            batch.lengths, gold, marginals, expected_transitions, self._step_numbers
        )
        _descend(batch, labels, errors, self.places, self.cells, self.squares, rate, negligible)
        self.step_squares += expected_transitions * expected_transitions
        self.steps -= rate * expected_transitions / np.sqrt(self.step_squares)

    def shrink(self, alpha: float) -> None:
        """Take the proximal step of the penalty ``alpha / 2 * sum(weight ** 2)``."""
        self.cells /= 1 + alpha * self.schedule.rate / np.sqrt(self.squares)
        self.steps /= 1 + alpha * self.schedule.rate / np.sqrt(self.step_squares)

    def train(
        self,
        sample_weight: np.ndarray,
        alpha: float,
        random: np.random.RandomState,
        report: Callable[[float], object],
    ) -> Weights:
        """Return the mean weights of the later epochs. `report` gets each part of an epoch done."""
        lengths, n_epochs = self.corpus.features.lengths, self.n_epochs
        size = int(np.clip(lengths.sum() // _BATCHES_PER_EPOCH, *_BATCH_SIZES))
        # Every label is a candidate, so with many of them even a small batch takes long.
        size = max(min(size, 10**8 // self.legal.size), 1)
        shares = sample_weight / sample_weight.max()
        shares = np.cumsum(shares / shares.mean())
        cells, steps = np.zeros_like(self.cells), np.zeros_like(self.steps)
        n_averaged = (n_epochs + 1) // 2
        for epoch in range(n_epochs):
            # A sentence's weight is the number of visits that it can expect.
            draws = np.arange(len(lengths)) + random.random_sample()
            order = random.permutation(np.searchsorted(shares[:-1], draws, "right"))
            parts, seed = batches(lengths[order], size), int(random.randint(2**30))
            for number, part in enumerate(parts):
                self.learn(order[part], seed + number)
                report(1 / len(parts))
            self.shrink(alpha)
            if epoch >= n_epochs - n_averaged:
                cells += self.cells / n_averaged
                steps += self.steps / n_averaged
        kept = np.zeros(len(self.keys), bool)
        owners = np.arange(len(self.keys), dtype=np.int32).repeat(self.sizes)
        kept[owners[np.abs(cells) >= _LEAST_WEIGHT]] = True
        cells /= self.scales[owners]
        rows = self.keys[kept], self.sizes[kept], self.places[kept[owners]], cells[kept[owners]]
        return Weights(*rows, chain_table(steps, self.n_labels), self.legal)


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


@kernel
def _draw(
    corpus: Corpus, sentences: np.ndarray, dropped: float, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the arrays of these sentences' features, less a random share, and their labels."""
    source, lengths = corpus.features, np.empty(len(sentences), np.int64)
    n_positions, size = 0, 0
    for index, sentence in enumerate(sentences):
        start, lengths[index] = corpus.starts[sentence], source.lengths[sentence]
        n_positions += lengths[index]
        size += source.offsets[start + lengths[index]] - source.offsets[start]
    offsets, labels = np.empty(n_positions + 1, np.int64), np.empty(n_positions, np.int64)
    rows, values = np.empty(size, np.int64), np.empty(size, np.float32)
    threshold, gain = int(dropped * 2**16), np.float32(1 / (1 - dropped))
    n_positions, size, salt = 0, 0, mix(0, seed)
    for sentence in sentences:
        start = corpus.starts[sentence]
        for position in range(start, start + source.lengths[sentence]):
            offsets[n_positions], labels[n_positions] = size, corpus.labels[position]
            n_positions += 1
            for feature in range(source.offsets[position], source.offsets[position + 1]):
                rows[unsigned(size)] = source.keys[unsigned(feature)]
                values[unsigned(size)] = source.values[unsigned(feature)] * gain
                size += (mix(mix(salt, feature), 0) & 0xFFFF) >= threshold
    offsets[n_positions] = size
    return lengths, offsets, rows[:size], values[:size], labels


@kernel
def _subtract_gold(
    lengths: np.ndarray,
    labels: np.ndarray,
    marginals: np.ndarray,
    expected_transitions: np.ndarray,
    step_numbers: np.ndarray,
) -> np.ndarray:
    """Turn `expected_transitions` into their gradient. Returns that of the scores, flattened."""
    n_labels, stop = marginals.shape[1], 0
    errors = np.empty(marginals.size, np.float32)
    for length in lengths:
        start, stop, previous = stop, stop + length, n_labels
        for position in range(start, stop):
            for label in range(n_labels):
                error = marginals[position, label] - (label == labels[position])
                # The square of a tiny error would be subnormal, which is slow.
                errors[unsigned(position * n_labels + label)] = error * (abs(error) > 1e-9)
            label = labels[position]
            expected_transitions[step_numbers[previous, label]] -= label != UNKNOWN
            previous = label
        expected_transitions[step_numbers[previous, n_labels]] -= previous != UNKNOWN
    return errors


@inlined
def _step(cells: np.ndarray, squares: np.ndarray, cell: int, gradient: float, rate: float) -> None:
    square = squares[unsigned(cell)] + gradient * gradient
    squares[unsigned(cell)] = square
    cells[unsigned(cell)] -= np.float32(rate) * gradient / np.sqrt(square)


@kernel
def _descend(
    batch: Features,
    labels: np.ndarray,
    errors: np.ndarray,
    places: np.ndarray,
    cells: np.ndarray,
    squares: np.ndarray,
    rate: float,
    negligible: float,
) -> None:
    """Move the weights of each feature against the errors in its window."""
    lengths, offsets, rows, values = batch
    n_labels = len(errors) // len(labels)
    # Before each position, how many are worth an update.
    n_wrong = np.zeros(len(labels) + 1, np.int64)
    for position, label in enumerate(labels):
        is_wrong = label == UNKNOWN or -errors[position * n_labels + label] > negligible
        n_wrong[position + 1] = n_wrong[position] + is_wrong
    stop = 0
    for length in lengths:
        start, stop = stop, stop + length
        low, high = start * n_labels, stop * n_labels
        for position in range(start, stop):
            for feature in range(offsets[position], offsets[position + 1]):
                row, value = rows[unsigned(feature)], values[unsigned(feature)]
                (first, size), (before, width) = unpack_row(row), window_of(row)
                left, right = max(position - before, start), min(position - before + width, stop)
                if n_wrong[unsigned(left)] == n_wrong[unsigned(right)]:
                    continue
                base = (position - before) * n_labels
                if size == width * n_labels:
                    first, base = first + left * n_labels - base, left * n_labels
                    for cell in range((right - left) * n_labels):
                        gradient = value * errors[unsigned(base + cell)]
                        _step(cells, squares, first + cell, gradient, rate)
                else:
                    for cell in range(first, first + size):
                        place = base + places[unsigned(cell)]
                        if low <= place < high:
                            _step(cells, squares, cell, value * errors[unsigned(place)], rate)
