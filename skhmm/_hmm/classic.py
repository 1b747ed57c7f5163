"""The textbook model: first order, additive smoothing, every state a candidate everywhere."""

import warnings
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skhmm._decoding.interface import SegmentModel, TagModel, fix_labels
from skhmm._hmm.counts import BOUNDARY, Counts, CountsView, CountTable, share
from skhmm._hmm.model import HMM
from skhmm._hmm.recipe import EMISSIONS, TRANSITIONS, Recipe
from skhmm._hmm.segmenter.counting import even_lexicon, state_chain, whole_scripts
from skhmm._hmm.segmenter.gaps import GapModel
from skhmm._hmm.segmenter.recipe import SegmenterRecipe
from skhmm._inference.forward import any_dead_end, best_paths
from skhmm._inference.lattice import Lattice, chain, chain_fields, chain_steps
from skhmm._inference.scores import as_weights
from skhmm._numba.compile import DirectCall, kernel, unsigned
from skhmm._numba.hints import no_unroll
from skhmm._numba.vectors import BLOCK, load_at, splat, store_at
from skhmm._segmentation.lexicon import WeightedLexicon
from skhmm._segmentation.units import CUT, FREE, GAP, JOIN, SYMBOL, Alphabet, Units
from skhmm._segmentation.word_lists import Lexicon
from skhmm._structures.hashing import ABSENT
from skhmm._structures.spans import Spans, find_spans, index_spans
from skhmm._structures.symbols import join_tokens, spell, with_ends
from skhmm._unicode.characters import CHARACTERS, Characters, is_ready
from skhmm._unicode.tokens import spell_tokens
from skhmm._validation.checks import Rows, Symbol, check_symbols, describe, lengths_of, total_length
from skhmm._validation.packed import PIECE, IntegerRows, pieces_of

# Below the log of any step times any emission, even if both are the least positive float.
_LEAST_LOG = -1500.0


def additive_transitions(counts: np.ndarray, legal: np.ndarray, smoothing: float) -> np.ndarray:
    """Return P(next | previous) over the legal steps. The last row is the start."""
    legal = legal[:, :-1]
    smoothed = (counts[:, :-1] + smoothing) * legal
    uniform = share(legal, legal.sum(axis=1, keepdims=True))
    return share(smoothed, smoothed.sum(axis=1, keepdims=True), uniform)


def counts_of_tables(
    transitions: np.ndarray, emissions: Any, classes: Sequence[Symbol], symbols: Sequence[Symbol]
) -> Counts:
    """Return counts from `transitions`, the start last, and `emissions`, classes by symbols."""
    previous, following = np.argwhere(transitions > 0).astype(np.int32).T
    values = transitions[previous, following]
    previous[previous == len(classes)] = BOUNDARY
    cells = sparse.coo_array(emissions.T)
    cells.sum_duplicates()
    rows = CountTable([cells.row.astype(np.int32), cells.col.astype(np.int32)], cells.data)
    tables = {
        EMISSIONS: rows.select(cells.data > 0),
        TRANSITIONS: CountTable([previous, following], values),
    }
    n_sentences = float(transitions[-1].sum()) or 1.0
    return Counts({"labels": classes, "symbols": symbols}, tables, n_sentences, n_sentences)


class _Sparse(NamedTuple):
    """The emissions, for kernels: a sparse row for each symbol."""

    offsets: np.ndarray  # int64 (symbols + 1,)
    labels: np.ndarray  # int64 (cells,)
    counted: np.ndarray  # float64 (cells,)
    defaults: np.ndarray  # float64 (labels,)
    unseen: float


class ClassicTables(HMM):
    """Smoothed probabilities. An emission with no count takes its state's one default."""

    name, is_normalised = "classic", True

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
            block = load_at(defaults, label, min(width - label, BLOCK))
            store_at(table, row + label, block if known else splat(unseen))
        if known:
            for cell in range(offsets[unsigned(symbol)], offsets[unsigned(symbol + 1)]):
                no_unroll()
                table[unsigned(row + labels[unsigned(cell)])] = counted[unsigned(cell)]
    return table[:size].reshape(len(symbols) + 1, width)


class ClassicTagger(ClassicTables, TagModel):
    default_recipe = Recipe()
    prunes, max_length = False, 100_000_000

    def __init__(
        self, view: CountsView, legal: np.ndarray, smoothing: float, recipe: Recipe
    ) -> None:
        super().__init__(view, legal, smoothing)
        self._words = spell([view.vocabulary("symbols")])
        self._table = index_spans(self._words)[0]
        self._call, self._is_closed = DirectCall(), smoothing == 0

    def best_path(self, rows: Rows) -> np.ndarray | None:
        # Only `read` warns of unseen symbols, and it is the quicker way for what it takes in bulk.
        lengths = lengths_of(rows)
        is_bulk = type(rows) is IntegerRows or total_length(rows) > PIECE
        spans = None if self._is_closed or is_bulk else join_tokens(rows)
        model = self._table, self._words, self._weights, self._steps
        return spans and self._call(_tag, *model, CHARACTERS, *spans, lengths)

    def read(self, rows: Rows, first: int) -> np.ndarray:
        symbols = self._look_up(rows, first)
        if self._is_closed and symbols.min(initial=0) == ABSENT:
            _warn_of_unseen(rows, first, int(symbols.argmin()))
        return symbols

    def _look_up(self, rows: Rows, first: int) -> np.ndarray:
        if type(rows) is IntegerRows and (few := rows.few_values()) is not None:
            found = self._find(IntegerRows(few, np.array([len(few)])), first)
            if np.array_equal(found, few):  # The tokens are their own numbers.
                return np.require(rows.tokens, np.int64, ["C", "A", "W", "E"])
            return found.take(rows.tokens)
        if total_length(rows) <= PIECE:
            return self._find(rows, first)
        # Spelt all at once, a long sequence would take more memory than its lattice.
        try:
            return np.concatenate([self._find(piece, first) for piece in pieces_of(rows)])
        except TypeError:
            check_symbols(rows, "X", "token", first=first)  # It names the right place.
            raise

    def _find(self, rows: Rows, first: int) -> np.ndarray:
        return find_spans(self._table, self._words, spell_tokens(rows, first))

    def lattice(
        self, tokens: np.ndarray, lengths: np.ndarray, fixed: np.ndarray | None, relaxed: bool
    ) -> Lattice:
        if fixed is None and not relaxed and 2 * self.n_symbols < len(tokens):
            # The positions of one symbol share their nodes, and so do the unseen ones.
            return chain(lengths, *self.weights(np.arange(self.n_symbols + 1), False), tokens)
        nodes, steps = self.weights(tokens, relaxed)
        return chain(lengths, fix_labels(nodes, fixed), steps)

    def symbols(self, read: np.ndarray) -> np.ndarray:
        return read


def _warn_of_unseen(rows: Rows, first: int, position: int) -> None:
    ends = np.cumsum(lengths_of(rows))
    index = int(np.searchsorted(ends, position, "right"))
    warnings.warn(
        f"Sentence {first + index} has {describe(rows[index][position - ends[index]])}, which is "
        f"not in vocabulary_. With no smoothing the model gives it no probability, so it gets the "
        f"same made-up one in every state.",
        stacklevel=2,
    )


@kernel
def _tag(
    table: np.ndarray,
    words: Spans,
    emissions: _Sparse,
    steps: np.ndarray,
    characters: Characters,
    codes: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    lengths: np.ndarray,
) -> np.ndarray | None:
    """Declines a token with a NUL, text that is not ready, and a sentence with no path."""
    spans = Spans(codes, *with_ends(codes, starts, stops))
    if len(spans.starts) != lengths.sum() or not is_ready(characters, codes):
        return None
    weights = _emissions(emissions, find_spans(table, words, spans))
    path, log_weights = best_paths(Lattice(*chain_fields(lengths, weights, steps, lengths[:0])))
    return None if any_dead_end(log_weights) else path


class ClassicSegmenter(ClassicTables, SegmentModel):
    default_recipe = SegmenterRecipe()

    def __init__(
        self, view: CountsView, legal: np.ndarray, smoothing: float, recipe: SegmenterRecipe
    ) -> None:
        super().__init__(view, legal, smoothing)
        self._recipe = recipe
        self.alphabet = Alphabet(view.vocabulary("symbols"), whole_scripts(view, recipe))
        self.gaps = GapModel.of(view, 1.0, recipe)
        if self.gaps:
            self.alphabet = self.alphabet.for_spaced_text(self.gaps.joins_spaces)

    def lattice(self, units: Units, lexicon: WeightedLexicon | None, relaxed: bool) -> Lattice:
        if self.gaps:  # They act as rules, so the tables stay the textbook's.
            rules = units.table[:, GAP]
            rules += (rules == FREE) * np.where(self.gaps.log_odds(units) > 0, CUT, JOIN)
        return state_chain(units, *self.weights(self.symbols(units), relaxed), lexicon)

    def weighted_lexicon(self, lexicon: Lexicon, view: CountsView) -> WeightedLexicon:
        return even_lexicon(lexicon, self._recipe)

    def symbols(self, read: Units) -> np.ndarray:
        return read.table[:, SYMBOL].astype(np.int64)
