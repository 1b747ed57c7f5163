"""What every segmenter shares: its counts, its lexicon's gains and the runs it keeps whole."""

from collections.abc import Sequence

import numpy as np

from skhmm._hmm.counts import Counts, CountsView, CountTable, count_windows
from skhmm._hmm.segmenter.gaps import count_gaps
from skhmm._hmm.segmenter.recipe import FEW_ENTRIES, RUNS, WORDS, SegmenterRecipe
from skhmm._inference.lattice import Lattice, chain
from skhmm._segmentation.gold import SegmentedTexts
from skhmm._segmentation.lexicon import WeightedLexicon
from skhmm._segmentation.units import (
    BEGIN,
    GAP,
    SINGLE,
    START,
    STATE_OF_CUTS,
    STATES,
    STOP,
    Units,
    folded_spans,
)
from skhmm._segmentation.word_lists import Lexicon
from skhmm._structures.spans import Spans, index_spans
from skhmm._structures.symbols import to_codes, to_strings
from skhmm._unicode.characters import N_SCRIPTS, N_SPACED, SCRIPT, character_table

_LONGEST_WORD = 24

# The states that each rule for the gap after a unit allows.
_ALLOWED = np.array([[1, 1, 1, 1], [0, 1, 0, 1], [1, 0, 1, 0]], np.float64)


def count_segmented(gold: SegmentedTexts, recipe: SegmenterRecipe) -> Counts:
    units, labels, table = gold.units, gold.labels.astype(np.int8), gold.units.table
    spellings, symbols = _number(folded_spans(units, slice(None), slice(None)))
    vocabularies = {"labels": STATES, "symbols": spellings}
    tables = count_windows(
        recipe.windows, gold.lengths, gold.weights, symbols=symbols, labels=labels
    )

    weights = np.repeat(gold.weights, gold.lengths)
    scripts = first_characters(spellings)[symbols, SCRIPT]
    in_run = np.zeros(len(labels), bool)
    in_run[1:] = (scripts[1:] == scripts[:-1]) & (table[1:, START] == table[:-1, STOP])
    in_run[np.cumsum(gold.lengths)[:-1]] = False
    runs = CountTable([symbols, labels], weights).select(in_run & (scripts < N_SPACED))
    tables |= {RUNS: runs.summed(), **count_gaps(gold, recipe)}

    if WORDS in recipe.windows:
        lasts = np.flatnonzero(labels & 1)
        firsts = np.append(0, lasts + 1)[:-1]
        kept = (lasts > firsts) & (lasts - firsts < _LONGEST_WORD)
        vocabularies["words"], words = _number(folded_spans(units, firsts[kept], lasts[kept]))
        tables[WORDS] = CountTable([words], weights[lasts[kept]]).summed()
    return Counts(vocabularies, tables, len(gold.lengths), float(gold.weights.sum()))


def _number(spans: Spans) -> tuple[Sequence[str], np.ndarray]:
    """Return the distinct strings in order of appearance, and the number of each span."""
    firsts = index_spans(spans)[1]
    is_new = firsts == np.arange(len(firsts))
    strings = to_strings(Spans(spans.codes, spans.starts[is_new], spans.stops[is_new]))
    return strings, np.cumsum(is_new, dtype=np.int32)[firsts] - 1


def first_characters(symbols: Sequence[str]) -> np.ndarray:
    """Return the row of the character table for the first character of each unit."""
    codes = to_codes("".join([symbol[0] for symbol in symbols]))
    return character_table(codes)[codes]


def whole_scripts(view: CountsView, recipe: SegmenterRecipe) -> list[int]:
    """Return the scripts, digits among them, that are guests in the training data."""
    scripts = first_characters(view.vocabulary("symbols"))[:, SCRIPT]
    (symbols, _), counts = view.emissions
    sizes = np.bincount(scripts[symbols], counts, N_SCRIPTS)
    (symbols, labels), counts = view.rows("runs")
    joins = np.bincount(scripts[symbols], counts, N_SCRIPTS)
    cuts = np.bincount(scripts[symbols], counts * np.isin(labels, (BEGIN, SINGLE)), N_SCRIPTS)
    seldom_cut = (cuts < recipe.guest_cuts * joins) | (joins == 0)
    guests = (sizes < recipe.guest_share * sizes.sum()) & seldom_cut
    return np.flatnonzero(guests[:N_SPACED]).tolist()


def state_chain(
    units: Units, weights: np.ndarray, steps: np.ndarray, lexicon: WeightedLexicon | None
) -> Lattice:
    """Return a first-order lattice over B, E, M and S that obeys the rules for the gaps."""
    weights[:-1] *= _ALLOWED.take(units.table[:, GAP], axis=0)
    if lexicon is not None:
        by_pattern = np.delete(lexicon.gains(units), np.cumsum(units.lengths + 1) - 1, axis=0)
        gains, old = by_pattern.reshape(-1, 4, 4).max(axis=2), weights[:-1, STATE_OF_CUTS]
        faint, new = old < 0, old * gains
        new[faint] = old[faint] + np.log(gains[faint])
        weights[:-1, STATE_OF_CUTS] = new
    return chain(units.lengths, weights, steps)


def lexicon_gains(lexicon: Lexicon, occurrences: np.ndarray, recipe: SegmenterRecipe) -> np.ndarray:
    """Return the gain of each entry, given how often training saw its units.

    The longer the list, the less likely any one of its entries is to be meant.
    """
    mass = recipe.lexicon_mass if lexicon.mass is None else lexicon.mass
    return 1 + mass / max(len(occurrences), FEW_ENTRIES) / (1 + occurrences)


def even_lexicon(lexicon: Lexicon, recipe: SegmenterRecipe) -> WeightedLexicon:
    """Return a lexicon for a first-order model, which cannot tell what training says against it."""
    gains = np.minimum(
        lexicon_gains(lexicon, np.zeros(len(lexicon.words)), recipe), recipe.first_order_gain
    )
    return WeightedLexicon(lexicon.spelt, gains, True)
