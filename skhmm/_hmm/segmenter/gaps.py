"""Where words end in text with spaces: the odds of a cut at each gap, from counts of its contexts.

Each context is a factor: how much its counts change the odds that its parent gave, to a power.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from skhmm._hmm.counts import CountsView, CountTable
from skhmm._hmm.recipe import Window
from skhmm._hmm.segmenter.gap_contexts import (
    AT_SPACE,
    INSIDE,
    PLACES,
    compile_contexts,
    gap_keys,
    read_runs,
)
from skhmm._hmm.segmenter.recipe import SPLIT_RUNS, SegmenterRecipe, gap_window
from skhmm._numba.compile import kernel, unsigned
from skhmm._segmentation.gold import SegmentedTexts
from skhmm._segmentation.patterns import impose_patterns
from skhmm._segmentation.units import END, GAP, JOIN, MIDDLE, START, STOP, Units, is_unspaced
from skhmm._structures.hashing import ABSENT, empty_table, index_keys, look_up, pair_keys, table_of
from skhmm._unicode.characters import character_table

# The log-odds of a cut inside a run that training never cut, and the greatest of any gap.
_MOST_LOG_ODDS = 16.0
_NO_RUNS = empty_table(0)


def has_space_after(units: Units) -> np.ndarray:
    """Mark the units that whitespace parts from the next one in their text."""
    spaced = np.zeros(len(units.table), bool)
    spaced[:-1] = units.table[1:, START] > units.table[:-1, STOP]
    spaced[np.cumsum(units.lengths)[units.lengths > 0] - 1] = False
    return spaced


def _spaced_units(gold: SegmentedTexts, recipe: SegmenterRecipe) -> np.ndarray:
    """Mark the units of the texts that put spaces between words, in a script that has them."""
    spaces = has_space_after(gold.units) & gold.cuts
    if not spaces.any():
        return spaces
    firsts = np.cumsum(gold.lengths) - gold.lengths
    n_spaces, n_words, n_unspaced = (
        np.add.reduceat(marks, firsts, dtype=np.int64)
        for marks in (spaces, gold.cuts, is_unspaced(gold.units))
    )
    has_spaces = (n_spaces > 0) & (n_spaces >= recipe.spaced_share * (n_words - 1))
    return (has_spaces & (4 * n_unspaced < gold.lengths)).repeat(gold.lengths)


def _by_place(recipe: SegmenterRecipe) -> Iterator[tuple[int, list[str]]]:
    for place, prefix in enumerate(PLACES):
        yield place, [name for name in recipe.gap_powers if name.startswith(prefix)]


def count_gaps(gold: SegmentedTexts, recipe: SegmenterRecipe) -> dict[Window, CountTable]:
    """Count the cuts and the joins in each context, in the texts that have spaces."""
    nothing = CountTable([np.empty(0, np.int32)] * 3, np.empty(0))
    tables = dict.fromkeys(recipe.gap_windows, nothing)
    if not tables or not (wanted := _spaced_units(gold, recipe)).any():
        return tables
    # A rule keeps addresses and dates whole, so their gaps teach nothing about the others.
    units = gold.units._replace(table=gold.units.table.copy())
    impose_patterns(units, is_spaced=True)
    wanted &= units.table[:, GAP] != JOIN
    runs, weights = (
        read_runs(character_table(units.codes), units),
        gold.weights.repeat(gold.lengths),
    )
    for place, names in _by_place(recipe):
        gaps, of_runs, keys = gap_keys(runs, place, compile_contexts(names), _NO_RUNS)
        kept = np.flatnonzero(wanted.take(gaps))
        cuts, counts = gold.cuts.take(gaps.take(kept)), weights.take(gaps.take(kept))
        for index, name in enumerate(names):
            tables[gap_window(name)] = _count(keys[:, index].take(kept), cuts, counts)
        if place == INSIDE:
            tables[SPLIT_RUNS] = _count(pair_keys(0 * kept, of_runs.take(kept)), cuts, counts)
    return tables


def _count(keys: np.ndarray, cuts: np.ndarray, counts: np.ndarray) -> CountTable:
    _, numbers, firsts = index_keys(2 * keys + cuts)
    keys = keys.take(firsts)
    columns = (keys >> 31) - 1, (keys & (2**31 - 1)) - 1, np.where(cuts.take(firsts), END, MIDDLE)
    return CountTable(
        [c.astype(np.int32) for c in columns], np.bincount(numbers, counts, len(keys))
    )


class GapModel:
    """For each place, its contexts, and a hash table from their keys to log-odds."""

    def __init__(self, view: CountsView, smoothing: float, recipe: SegmenterRecipe) -> None:
        self._places = []
        for place, names in _by_place(recipe):
            rows = {name: view.relative_rows(name) for name in names}
            prior, backoff = recipe.gap_priors[place], recipe.gap_backoff * smoothing
            table = _weigh(rows, recipe.gap_powers, prior, backoff)
            base = recipe.gap_powers[names[0]] * _log_odds(prior)
            self._places.append((place, compile_contexts(names), table, base))
        self.joins_spaces = bool(np.any(rows[names[0]].columns[2] == MIDDLE))
        del self._places[AT_SPACE + self.joins_spaces :]
        (_, runs, labels), _ = view.rows(SPLIT_RUNS.name)
        self._whole_runs = table_of(np.setdiff1d(runs, runs[labels == END]).astype(np.int64))

    @classmethod
    def of(cls, view: CountsView, smoothing: float, recipe: SegmenterRecipe) -> "GapModel | None":
        """Return the model, unless too few of the training words were in texts with spaces."""
        if not recipe.gap_powers:
            return None
        (_, _, labels), counts = view.rows(dict(_by_place(recipe))[AT_SPACE][0])
        n_words = view.label_pairs()[:, END:-1:2].sum()  # The odd states end a word.
        is_spaced = counts[labels == END].sum() > recipe.spaced_share**2 * n_words
        return cls(view, smoothing, recipe) if is_spaced else None

    def log_odds(self, units: Units) -> np.ndarray:
        """Return the log-odds of a cut after each unit. Where a rule decides, they mean nothing."""
        runs = read_runs(character_table(units.codes), units)
        log_odds = np.full(len(units.table), -_MOST_LOG_ODDS)
        for place, contexts, table, base in self._places:
            gaps, _, keys = gap_keys(runs, place, contexts, self._whole_runs)
            _add_up(table, base, gaps, keys, log_odds)
        return log_odds


def _log_odds(probs: np.ndarray | float) -> np.ndarray:
    return np.log(probs) - np.log1p(-probs)


def _weigh(
    rows: Mapping[str, CountTable], powers: Mapping[str, float], prior: float, backoff: float
) -> np.ndarray:
    """Return a hash table from each context's key to the bits of its weight, a float32."""
    known: dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}
    keys, weights = [], []
    for name, ((parents, hashes, labels), counts) in rows.items():
        _, numbers, firsts = index_keys(own_keys := pair_keys(parents, hashes), len(counts))
        cuts = np.bincount(numbers, counts * (labels == END), len(firsts))
        inherited = np.full(len(firsts), prior)
        if (parent := name.rpartition(" > ")[0]) in known:
            table, firsts_of_parent, probs = known[parent]
            places = parents.take(firsts).astype(np.int64)
            look_up(table, places)
            inherited = np.append(probs.take(firsts_of_parent), prior).take(places)
        probs = (cuts + backoff * inherited) / (np.bincount(numbers, counts, len(firsts)) + backoff)
        probs = probs.clip(1e-7, 1 - 1e-7)
        if any(other.startswith(f"{name} >") for other in rows):
            table, _, distinct = index_keys(hashes.take(firsts).astype(np.int64), len(firsts))
            known[name] = table, distinct, probs
        keys.append(own_keys.take(firsts))
        weights.append(powers[name] * (_log_odds(probs) - _log_odds(inherited)))
    table, _, firsts = index_keys(every_key := np.concatenate(keys), len(every_key))
    bits = np.concatenate(weights).astype(np.float32).view(np.uint32).take(firsts)
    table[:, 1] = np.append(bits.astype(np.int64), ABSENT).take(table[:, 1])
    return table


@kernel
def _add_up(
    table: np.ndarray, base: float, gaps: np.ndarray, keys: np.ndarray, log_odds: np.ndarray
) -> None:
    look_up(table, keys.reshape(keys.size))
    for index in range(len(gaps)):
        total = base
        for bits in keys[index]:
            total += float(np.uint32(max(bits, 0)).view(np.float32))
        log_odds[unsigned(gaps[index])] = min(max(total, -_MOST_LOG_ODDS), _MOST_LOG_ODDS)
