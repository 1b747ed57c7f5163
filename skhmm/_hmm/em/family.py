"""The classic models that expectation-maximisation moves among, and their tables."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from skhmm._hmm.classic import counts_of_tables
from skhmm._hmm.counts import CountsView, CountTable, share, sum_cells
from skhmm._hmm.state import HMMConfig, HMMState
from skhmm._validation.checks import Symbol

TABLE_NAMES = ("startprob", "transmat", "emissionprob")
# The most symbols times states. A fit needs about 200 bytes for each.
MAX_CELLS = 20_000_000
# In the first model, new symbols share so little that the known ones keep their probabilities.
_NEW_SHARE = 1e-12


class Tables(NamedTuple):
    """A classic model's counts. They are dense, since any state may emit any raw symbol."""

    transitions: np.ndarray  # (K + 1, K), with the start last
    emissions: np.ndarray  # (V, K)

    @classmethod
    def of(cls, view: CountsView, n_symbols: int) -> "Tables":
        (symbols, labels), counts = view.emissions
        emissions = sum_cells(symbols, labels, counts, (n_symbols, view.n_labels))
        return cls(view.label_pairs()[:, :-1], emissions)

    def with_some_of(self, other: "Tables", names: Collection[str]) -> "Tables":
        """Take the named tables from `other`."""
        start, steps, emissions = (other if name in names else self for name in TABLE_NAMES)
        transitions = np.vstack([steps.transitions[:-1], start.transitions[-1]])
        return Tables(transitions, emissions.emissions)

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

    def tables_of(self, state: HMMState) -> Tables:
        """Return the counts of `state`, less those of any symbols that the family lacks."""
        own = Tables.of(CountsView(state.counts, self.classes), len(state.vocabulary))
        rows = [state.vocabulary.get(symbol, -1) for symbol in self.symbols]
        return own._replace(emissions=np.vstack([own.emissions, np.zeros(len(self.classes))])[rows])

    def extended_start(self, start: HMMState) -> HMMState:
        """Return `start`, with each new symbol as likely to be in a state as a known type is."""
        known = Tables.of(start.view, len(start.counts.vocabularies["symbols"])).emissions
        types = share(known, known.sum(axis=1, keepdims=True)).sum(axis=0)
        emissions = np.empty((len(self.symbols), len(self.classes)))
        emissions[: len(known)] = start.model.emissions(np.arange(len(known)))[:-1]
        emissions[: len(known)] *= known.sum(axis=0)
        emissions[len(known) :] = types * _NEW_SHARE * known.sum() / types.sum() / len(emissions)
        return self.model(Tables(start.model.transitions, emissions), 0.0)


def n_free_parameters(state: HMMState, fixed_tables: Collection[str]) -> int:
    """Count a classic model's probabilities, less one for each row, since it sums to one."""
    free = np.maximum(state.model.legal[:, :-1].sum(axis=1) - 1, 0)
    sizes = free[-1], free[:-1].sum(), len(state.classes) * (len(state.vocabulary) - 1)
    named = zip(TABLE_NAMES, sizes, strict=True)
    return int(sum(size for name, size in named if name not in fixed_tables))
