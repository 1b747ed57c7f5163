"""The textbook model: first order, additive smoothing, every state a candidate everywhere."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skhmm._decoding.interface import SegmentModel, TagModel, fix_labels
from skhmm._hmm.counts import BOUNDARY, Counts, CountsView, CountTable, Layout, share
from skhmm._hmm.segmenter.counting import RUNS, even_lexicon, state_chain, whole_scripts
from skhmm._inference.forward import any_dead_end, best_paths
from skhmm._inference.lattice import Lattice, chain, chain_fields, chain_steps
from skhmm._inference.scores import as_weights
from skhmm._numba.blocks import BLOCK, read, splat, write
from skhmm._numba.compile import DirectCall, kernel, unsigned
from skhmm._numba.hints import no_unroll
from skhmm._segmentation.lexicon import WeightedLexicon
from skhmm._segmentation.units import SYMBOL, Alphabet, Units
from skhmm._structures.spans import Spans, find_spans, index_spans
from skhmm._structures.symbols import join_tokens, spell, split_at_nul
from skhmm._validation.checks import Rows, Symbol, lengths_of

LAYOUT: Layout = {
    "emissions": (("symbols", 0), ("labels", 0)),
    "transitions": (("labels", -1), ("labels", 0)),
}

# Below the log of any step times any emission, even if both are the least positive float.
_LEAST_LOG = -1500.0


def additive_transitions(counts: np.ndarray, legal: np.ndarray, smoothing: float) -> np.ndarray:
    """Return P(next | previous) over the legal steps. The last row is the start."""
    legal = legal[:, :-1]
    smoothed = (counts[:, :-1] + smoothing) * legal
    uniform = share(legal, legal.sum(axis=1, keepdims=True))
    return share(smoothed, smoothed.sum(axis=1, keepdims=True), uniform)


def counts_of_tables(
    transitions: np.ndarray,
    emissions: Any,
    classes: list[Symbol],
    symbols: list[Symbol],
    layout: Layout = LAYOUT,
) -> Counts:
    """Return counts from `transitions`, the start last, and `emissions`, classes by symbols."""
    counts = Counts(layout)
    counts.number("labels", classes)
    counts.number("symbols", symbols)
    previous, following = np.argwhere(transitions > 0).astype(np.int32).T
    values = transitions[previous, following]
    previous[previous == len(classes)] = BOUNDARY
    counts.add_rows("transitions", CountTable([previous, following], values))
    cells = sparse.coo_array(emissions.T)
    cells.sum_duplicates()
    rows = CountTable([cells.row.astype(np.int32), cells.col.astype(np.int32)], cells.data)
    counts.add_rows("emissions", rows.select(cells.data > 0))
    return counts


class _Sparse(NamedTuple):
    """The emissions, for kernels: a sparse row for each symbol."""

    offsets: np.ndarray  # int64 (symbols + 1,)
    labels: np.ndarray  # int64 (cells,)
    counted: np.ndarray  # float64 (cells,)
    defaults: np.ndarray  # float64 (labels,)
    unseen: float


class ClassicTables(ABC):
    """Smoothed probabilities. An emission with no count takes its state's one default."""

    def __init__(self, view: CountsView, legal: np.ndarray, smoothing: float) -> None:
        self.transitions = additive_transitions(view.label_pairs(), legal, smoothing)
        self.legal = legal
        # There is no end probability, only ends that are legal or not.
        self._steps = as_weights(chain_steps(np.hstack([self.transitions, legal[:, -1:]])))

        (symbols, labels), counts = view.emissions
        self.n_symbols = len(view.vocabulary("symbols"))
        totals = np.bincount(labels, counts, view.n_labels) + smoothing * self.n_symbols
        self.defaults = share(np.array(smoothing), totals, 1 / self.n_symbols)
        counted = (counts + smoothing) / totals[labels]
        self.counted = sparse.csr_array(
            (counted, (symbols, labels)), shape=(self.n_symbols, view.n_labels)
        )
        rows = self.counted.indptr.astype(np.int64), self.counted.indices.astype(np.int64)
        data, unseen = self.counted.data, np.array(np.median(counted))
        self._probabilities = _Sparse(*rows, data, self.defaults, float(unseen))
        self._weights = _Sparse(
            *rows, as_weights(data), as_weights(self.defaults), float(as_weights(unseen))
        )

    @abstractmethod
    def symbols(self, read: Any) -> np.ndarray:
        """Return the number of the symbol at each position."""

    def log_likelihoods(self, read: Any, lengths: np.ndarray, totals: np.ndarray) -> np.ndarray:
        return totals

    def emission_probabilities(self, read: Any) -> np.ndarray:
        return self.emissions(self.symbols(read))[:-1]

    def emissions(self, symbols: np.ndarray) -> np.ndarray:
        """Return P(symbol | state), with a spare last row. Unknown numbers are unseen symbols."""
        return _emissions(self._probabilities, symbols)

    def weights(self, symbols: np.ndarray, relaxed: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return the weights of a chain's nodes and of its steps."""
        nodes, steps = _emissions(self._weights, symbols), self._steps
        if relaxed:
            # One zero costs more than all of a path's other factors, so the fewest zeros win.
            nodes[nodes == 0] = log_zero = _LEAST_LOG * len(nodes)
            steps = np.where((steps == 0) & chain_steps(self.legal), log_zero, steps)
        return nodes, steps

    def sample(
        self, n_sentences: int, length: int, random: np.random.RandomState
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draw symbols and labels, sentences by positions, given that each ends legally."""
        with np.errstate(divide="ignore"):
            steps, reach = np.log(self.transitions), np.log(self.legal[:-1, -1].astype(float))
        # The log-probability of a legal end, from each label at each position.
        can_end = np.zeros((length, len(reach)))
        for position in reversed(range(0 if self.legal[:-1, -1].all() else length)):
            can_end[position] = reach
            reach = np.logaddexp.reduce(steps[:-1] + reach, axis=1)
        if length and (steps[-1] + can_end[0]).max() == -np.inf:
            raise ValueError(f"This model gives no legal sentence of length {length}.")
        labels = np.empty((n_sentences, length), np.int64)
        previous = np.full(n_sentences, -1)
        for position in range(length):
            logs = steps[previous] + can_end[position]
            cumulative = np.cumsum(np.exp(logs - logs.max(axis=1, keepdims=True)), axis=1)
            draws = random.random_sample((n_sentences, 1)) * cumulative[:, -1:]
            labels[:, position] = previous = (cumulative <= draws).sum(axis=1)
        symbols = np.empty_like(labels)
        by_label = self.counted.tocsc()
        for label in np.unique(labels):
            cells = slice(*by_label.indptr[label : label + 2])
            probs = np.full(self.n_symbols, self.defaults[label])
            probs[by_label.indices[cells]] = by_label.data[cells]
            here = labels == label
            symbols[here] = random.choice(self.n_symbols, here.sum(), p=probs / probs.sum())
        return symbols, labels


@kernel
def _emissions(tables: _Sparse, symbols: np.ndarray) -> np.ndarray:
    offsets, labels, counted, defaults, unseen = tables
    width, size = len(defaults), (len(symbols) + 1) * len(defaults)
    table = np.empty(size + BLOCK, np.float64)
    for position in range(len(symbols) + 1):
        symbol = symbols[position] if position < len(symbols) else -1
        known, row = 0 <= symbol < len(offsets) - 1, position * width
        for label in range(0, width, BLOCK):
            no_unroll()
            block = read(defaults, label, min(width - label, BLOCK))
            write(table, row + label, block if known else splat(unseen))
        if known:
            for cell in range(offsets[unsigned(symbol)], offsets[unsigned(symbol + 1)]):
                no_unroll()
                table[unsigned(row + labels[unsigned(cell)])] = counted[unsigned(cell)]
    return table[:size].reshape(len(symbols) + 1, width)


class ClassicTagger(ClassicTables, TagModel):
    layout = LAYOUT
    prunes = False

    def __init__(self, view: CountsView, legal: np.ndarray, smoothing: float) -> None:
        super().__init__(view, legal, smoothing)
        self._words = spell([view.vocabulary("symbols")])
        self._table = index_spans(self._words)[0]
        self._call = DirectCall()

    def best_path(self, rows: Rows) -> np.ndarray | None:
        codes = join_tokens(rows)
        if codes is None:
            return None
        lengths = lengths_of(rows)
        return self._call(
            _tag, self._table, self._words, self._weights, self._steps, codes, lengths
        )

    def read(self, rows: Rows, first: int) -> np.ndarray:
        return find_spans(self._table, self._words, spell(rows, first))

    def lattice(
        self, tokens: np.ndarray, lengths: np.ndarray, fixed: np.ndarray | None, relaxed: bool
    ) -> Lattice:
        nodes, steps = self.weights(tokens, relaxed)
        return chain(lengths, fix_labels(nodes, fixed), steps)

    def symbols(self, read: np.ndarray) -> np.ndarray:
        return read


@kernel
def _tag(
    table: np.ndarray,
    words: Spans,
    emissions: _Sparse,
    steps: np.ndarray,
    codes: np.ndarray,
    lengths: np.ndarray,
) -> np.ndarray | None:
    """Return the best paths, or None if a token holds a NUL or a sentence has no path."""
    spans = Spans(codes, *split_at_nul(codes))
    if len(spans.starts) != lengths.sum():
        return None
    weights = _emissions(emissions, find_spans(table, words, spans))
    path, log_weights = best_paths(Lattice(*chain_fields(lengths, weights, steps)))
    return None if any_dead_end(log_weights) else path


class ClassicSegmenter(ClassicTables, SegmentModel):
    layout = LAYOUT | RUNS

    def __init__(self, view: CountsView, legal: np.ndarray, smoothing: float) -> None:
        super().__init__(view, legal, smoothing)
        self.alphabet = Alphabet(view.vocabulary("symbols"), whole_scripts(view))

    def lattice(self, units: Units, lexicon: WeightedLexicon | None, relaxed: bool) -> Lattice:
        return state_chain(units, *self.weights(self.symbols(units), relaxed), lexicon)

    def weighted_lexicon(self, words: list[str], view: CountsView) -> WeightedLexicon:
        return even_lexicon(words)

    def symbols(self, read: Units) -> np.ndarray:
        return read.table[:, SYMBOL].astype(np.int64)
