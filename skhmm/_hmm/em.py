"""Expectation-maximisation for the classic model: expected counts, and the models made of them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import pairwise
from operator import add
from typing import Any, NamedTuple, cast

import numpy as np

from skhmm._decoding import tasks
from skhmm._decoding.decoders import Chunk, Decoder, TagDecoder
from skhmm._decoding.parallel import run
from skhmm._hmm.classic import counts_of_tables
from skhmm._hmm.counts import CountsView, CountTable, share, sum_cells
from skhmm._hmm.state import HMMConfig, HMMState
from skhmm._inference.lattice import Lattice, chain_table
from skhmm._inference.posteriors import posteriors
from skhmm._numba.compile import kernel, unsigned
from skhmm._validation.checks import Symbol, lengths_of

# The most symbols times states. A fit needs up to 200 bytes for each.
MAX_CELLS = 20_000_000
# In the first model, new symbols share so little that the known ones keep their probabilities.
_NEW_SHARE = 1e-12


class Raw(NamedTuple):
    """The user's sentences, with those that are labelled or weigh nothing emptied."""

    sentences: Chunk
    weights: np.ndarray
    n_jobs: int | None


class Tables(NamedTuple):
    """A classic model's counts. They are dense, since any state may emit any raw symbol."""

    transitions: np.ndarray  # (K + 1, K), with the start last
    emissions: np.ndarray  # (V, K)

    @classmethod
    def of(cls, view: CountsView, n_symbols: int) -> "Tables":
        (symbols, labels), counts = view.emissions
        emissions = sum_cells(symbols, labels, counts, (n_symbols, view.n_labels))
        return cls(view.label_pairs()[:, :-1], emissions)

    def log_likelihood(self, model: Any) -> float:
        """Return the log-probability of these counts, less any steps that the scheme forbids."""
        steps, cells = (self.transitions > 0) & model.legal[:, :-1], self.emissions > 0
        symbols = np.flatnonzero(cells.any(axis=1))
        emitted = model.emissions(symbols)[:-1][cells[symbols]]
        with np.errstate(divide="ignore"):
            stepped = self.transitions[steps] @ np.log(model.transitions[steps])
            return float(stepped + self.emissions[cells] @ np.log(emitted))


class Family:
    """The classic models that differ in nothing but their tables."""

    def __init__(
        self,
        config: HMMConfig,
        classes: list[Symbol],
        symbols: list[Symbol],
        counted: CountsView | None = None,
    ) -> None:
        if len(symbols) * len(classes) > MAX_CELLS:
            raise ValueError(
                f"The classic model would hold an expected count for each of {len(symbols):,} "
                f"symbols in each of {len(classes):,} states, and the limit is {MAX_CELLS:,} "
                f"counts. Replace the rarest tokens by one symbol, or use fewer states."
            )
        self.config, self.classes, self.symbols = config, classes, symbols
        self._counted = counted

    def model(self, tables: Tables, smoothing: float | None = None) -> HMMState:
        counts = counts_of_tables(
            tables.transitions, tables.emissions.T, self.classes, self.symbols
        )
        # Which runs a segmenter keeps whole is for labelled text alone to say.
        others = {
            window: self._counted.rows(window.name)
            if self._counted
            else CountTable([np.empty(0, np.int32)] * len(window.columns), np.empty(0))
            for window in self.config.recipe.windows
            if window not in counts.tables
        }
        config = self.config if smoothing is None else replace(self.config, smoothing=smoothing)
        return HMMState.of(config, counts._replace(tables={**counts.tables, **others}))

    def random_start(self, raw: HMMState, random: np.random.RandomState) -> HMMState:
        """Return a model whose states each take a random part of every symbol's frequency."""
        (symbols, _), counts = raw.view.emissions
        frequencies = np.bincount(symbols, counts)[:, None]
        size = len(self.classes)
        # States that start nearly alike take many steps to part, which looks like convergence.
        transitions = random.exponential(size=(size + 1, size))
        emissions = frequencies * random.exponential(size=(len(self.symbols), size))
        return self.model(Tables(transitions, emissions), 0.0)

    def extended_start(self, start: HMMState) -> HMMState:
        """Return `start`, with each new symbol as likely to be in a state as a known type is."""
        known = Tables.of(start.view, len(start.counts.vocabularies["symbols"])).emissions
        types = share(known, known.sum(axis=1, keepdims=True)).sum(axis=0)
        emissions = np.empty((len(self.symbols), len(self.classes)))
        emissions[: len(known)] = start.model.emissions(np.arange(len(known)))[:-1]
        emissions[: len(known)] *= known.sum(axis=0)
        emissions[len(known) :] = types * _NEW_SHARE * known.sum() / types.sum() / len(emissions)
        return self.model(Tables(start.model.transitions, emissions), 0.0)


class _NumberedDecoder(TagDecoder):
    """Looks the tokens up once for all iterations: the models of a family number them alike."""

    def __init__(self, decoder: TagDecoder, symbols: np.ndarray, offsets: np.ndarray) -> None:
        vars(self).update(vars(decoder))
        self._symbols, self._offsets = symbols, offsets

    def read(self, chunk: Chunk) -> tuple[Any, np.ndarray]:
        offsets = self._offsets[chunk.first : chunk.first + len(chunk.items) + 1]
        return self._symbols[offsets[0] : offsets[-1]], np.diff(offsets)


def _decoders(first: HMMState, raw: Raw) -> Callable[[HMMState], Decoder]:
    """Return what gives each model's decoder for the raw sentences."""
    decoder = first.decoder
    if not isinstance(decoder, TagDecoder):
        return lambda model: model.decoder
    symbols = np.concatenate(run(_read, decoder, raw.sentences, raw.n_jobs))
    offsets = np.append(0, np.cumsum(lengths_of(raw.sentences.items)))
    return lambda model: _NumberedDecoder(cast(TagDecoder, model.decoder), symbols, offsets)


def _read(decoder: Decoder, chunk: Chunk) -> list[np.ndarray]:
    return [decoder.read(chunk)[0]]


def em_iterations(
    family: Family, model: HMMState, kept: Tables | None, raw: Raw, max_iter: int
) -> Iterator[tuple[HMMState, float]]:
    """Yield each model in turn, with the log-likelihood of the raw sentences and `kept`."""
    decoder_of, n_symbols = _decoders(model, raw), len(family.symbols)
    tables, _ = _expect(decoder_of(model), n_symbols, raw)
    for iteration in range(1, max_iter + 1):
        model = family.model(tables if kept is None else Tables(*map(np.add, tables, kept)))
        if iteration < max_iter:
            tables, log_likelihood = _expect(decoder_of(model), n_symbols, raw)
        else:
            totals = run(tasks.likelihoods, decoder_of(model), raw.sentences, raw.n_jobs)
            log_likelihood = float(raw.weights @ totals)
        if kept is not None:
            log_likelihood += kept.log_likelihood(model.model)
        yield model, log_likelihood


class _Piece(NamedTuple):
    """The posteriors of some sentences that weigh the same."""

    symbols: np.ndarray
    marginals: np.ndarray
    expected_transitions: np.ndarray
    log_likelihood: float
    weight: float


def _expect(decoder: Decoder, n_symbols: int, raw: Raw) -> tuple[Tables, float]:
    """Return the expected counts of the raw sentences, and their log-likelihood."""
    task = partial(_weighted_pieces, raw.weights)
    fold = partial(_add_up, n_symbols, decoder.n_labels)
    shares = run(task, decoder, raw.sentences, raw.n_jobs, fold=fold)
    expected_transitions, emissions, log_likelihood = (
        reduce(add, parts) for parts in zip(*shares, strict=True)
    )
    return Tables(
        chain_table(expected_transitions, decoder.n_labels)[:, :-1], emissions
    ), log_likelihood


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
