"""The expectation step: the counts that a classic model expects of the raw sentences."""

from collections.abc import Iterable, Iterator
from functools import partial, reduce
from itertools import pairwise
from operator import add
from typing import Any, NamedTuple

import numpy as np

from skhmm._decoding import tasks
from skhmm._decoding.decoders import Chunk, Decoder, TagDecoder
from skhmm._decoding.parallel import run
from skhmm._hmm.em.family import Tables
from skhmm._hmm.state import HMMState
from skhmm._inference.lattice import Lattice, chain_table
from skhmm._inference.posteriors import posteriors
from skhmm._numba.compile import kernel, unsigned
from skhmm._validation.checks import lengths_of


class Raw(NamedTuple):
    """The user's sentences, with those that are wholly labelled or weigh nothing emptied."""

    sentences: Chunk  # Its fixed labels are the tags that are known.
    weights: np.ndarray
    n_jobs: int | None


class Expectation:
    """The raw sentences, looked up once: the models of a family number their symbols alike."""

    def __init__(self, model: HMMState, raw: Raw) -> None:
        self._raw, self._n_symbols = raw, len(model.vocabulary)
        symbols, lengths = zip(*run(_read, model.decoder, raw.sentences, raw.n_jobs), strict=True)
        self.symbols, self.lengths = np.concatenate(symbols), np.concatenate(lengths)
        self._offsets = np.append(0, np.cumsum(self.lengths))
        self.size = float(raw.weights @ self.lengths)
        self.mean_weight = self.size / max(len(self.symbols), 1)
        known = (self.symbols >= 0) & (self.symbols < self._n_symbols)
        weights = raw.weights.repeat(self.lengths)
        self.frequencies = np.bincount(self.symbols[known], weights[known], self._n_symbols)

    def _decoder(self, model: HMMState) -> Decoder:
        if isinstance(model.decoder, TagDecoder):
            return _NumberedDecoder(model.decoder, self.symbols, self._offsets)
        return model.decoder

    def log_likelihood(self, model: HMMState) -> float:
        sentences, weights, n_jobs = self._raw
        totals = np.array(run(tasks.likelihoods, self._decoder(model), sentences, n_jobs))
        return float(weights @ totals)

    def counts(self, model: HMMState) -> tuple[Tables, float]:
        """Return the expected counts, and the log-likelihood."""
        (sentences, weights, n_jobs), n_labels = self._raw, len(model.classes)
        task, fold = partial(_weighted_pieces, weights), partial(_add_up, self._n_symbols, n_labels)
        shares = run(task, self._decoder(model), sentences, n_jobs, fold=fold)
        steps, emissions, total = (reduce(add, parts) for parts in zip(*shares, strict=True))
        return Tables(chain_table(steps, n_labels)[:, :-1], emissions), total


def _read(decoder: Decoder, chunk: Chunk) -> list[tuple[np.ndarray, np.ndarray]]:
    read, lengths = decoder.read(chunk)
    return [(decoder.model.symbols(read), lengths)]


class _NumberedDecoder(TagDecoder):
    def __init__(self, decoder: TagDecoder, symbols: np.ndarray, offsets: np.ndarray) -> None:
        vars(self).update(vars(decoder))
        self._symbols, self._offsets = symbols, offsets

    def read(self, chunk: Chunk) -> tuple[Any, np.ndarray]:
        offsets = self._offsets[chunk.first : chunk.first + len(chunk.items) + 1]
        return self._symbols[offsets[0] : offsets[-1]], np.diff(offsets)


class _Piece(NamedTuple):
    """The posteriors of some sentences that weigh the same."""

    symbols: np.ndarray
    marginals: np.ndarray
    expected_transitions: np.ndarray
    log_likelihood: float
    weight: float


def _weighted_pieces(weights: np.ndarray, decoder: Decoder, chunk: Chunk) -> Iterator[_Piece]:
    """A lattice sums its sentences' expected transitions, so each run of equal weights gets one."""
    present = np.flatnonzero(lengths_of(chunk.items))
    weights = weights[chunk.first + present]
    firsts = np.flatnonzero(np.diff(weights, prepend=-1))
    runs = pairwise([*present[firsts].tolist(), len(chunk.items)])
    for (start, stop), weight in zip(runs, weights[firsts].tolist(), strict=True):
        # As in decoding, a sentence of probability zero takes the paths with the fewest zeros.
        for _, piece in tasks.attempts(partial(_piece, weight), decoder, chunk.part(start, stop)):
            yield piece


def _piece(
    weight: float, decoder: Decoder, chunk: Chunk, read: Any, lattice: Lattice
) -> tuple[_Piece, np.ndarray]:
    expected_transitions = np.zeros(len(lattice.edge_weights))
    marginals, totals = posteriors(lattice, decoder.n_labels, expected_transitions)
    symbols = decoder.model.symbols(read)
    return _Piece(symbols, marginals, expected_transitions, float(totals.sum()), weight), totals


def _add_up(n_symbols: int, n_labels: int, pieces: Iterable[_Piece]) -> list[Any]:
    expected_transitions, emissions = np.zeros((n_labels + 1) ** 2), np.zeros((n_symbols, n_labels))
    log_likelihood = 0.0
    for piece in pieces:
        expected_transitions += piece.weight * piece.expected_transitions
        _add_rows(emissions, piece.symbols, piece.marginals, piece.weight)
        log_likelihood += piece.weight * piece.log_likelihood
    return [(expected_transitions, emissions, log_likelihood)]


@kernel
def _add_rows(table: np.ndarray, symbols: np.ndarray, rows: np.ndarray, weight: float) -> None:
    for position in range(len(rows)):
        if 0 <= symbols[position] < len(table):
            symbol = unsigned(symbols[position])
            for label in range(rows.shape[1]):
                table[symbol, label] += weight * rows[position, label]
