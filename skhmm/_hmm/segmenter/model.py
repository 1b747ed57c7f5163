"""The default segmenter: trigram tables and the training words, in a second-order lattice."""

from collections.abc import Sequence

import numpy as np

from skhmm._decoding.interface import SegmentModel
from skhmm._hmm.classic import additive_transitions
from skhmm._hmm.counts import CountsView, CountTable
from skhmm._hmm.model import ContextualHMM
from skhmm._hmm.segmenter.counting import (
    first_characters,
    lexicon_gains,
    whole_scripts,
)
from skhmm._hmm.segmenter.kneser_ney import MAX_UNITS, TrigramTables, build_tables
from skhmm._hmm.segmenter.lattice import LABELS, WEIGHTS, build_lattice
from skhmm._hmm.segmenter.recipe import ContextualRecipe
from skhmm._inference.forward import best_paths
from skhmm._inference.lattice import NO_FAINT_STEP, Lattice
from skhmm._numba.compile import DirectCall, kernel
from skhmm._numba.vectors import N_LANES
from skhmm._segmentation.answers import SpeltWords, spell_words
from skhmm._segmentation.lexicon import WeightedLexicon, match_gains
from skhmm._segmentation.patterns import find_suspects
from skhmm._segmentation.units import (
    N_KINDS,
    START,
    STATE_OF_CUTS,
    SYMBOL,
    Alphabet,
    Rules,
    Units,
    read_units,
)
from skhmm._segmentation.user_words import Forced, impose_words, spell_as
from skhmm._structures.hashing import ABSENT, number_rows
from skhmm._structures.symbols import to_codes, to_strings
from skhmm._unicode.characters import (
    CATEGORY,
    CHARACTERS,
    DIGIT,
    FOLDED,
    LATIN,
    LOWER_CASE,
    N_CATEGORIES,
    SCRIPT,
    Characters,
    character_table,
    is_ready,
)
from skhmm._validation.checks import lengths_of

# About how many digits, and how many Latin letters, Unicode has.
_CLASS_SIZE = 1000
# Ctrl-C waits for a kernel, so more characters than this go through one step at a time.
_MOST_AT_ONCE = 3_000_000

# By state, and last for the boundary: 1 for a cut before the unit, plus 2 for one after it.
_CUTS = np.append(np.argsort(STATE_OF_CUTS), 3).astype(np.int8)


class ContextualSegmenter(ContextualHMM, SegmentModel):
    default_recipe = ContextualRecipe()

    def __init__(
        self, view: CountsView, legal: np.ndarray, smoothing: float, recipe: ContextualRecipe
    ) -> None:
        self._recipe = recipe
        symbols = view.vocabulary("symbols")
        # After the units come an unseen one of each kind, and the boundary.
        self._numbers = np.arange(len(symbols) + N_KINDS + 1, dtype=np.int32)
        if len(self._numbers) > MAX_UNITS:
            raise ValueError(f"There are more than {MAX_UNITS - N_KINDS:,} distinct characters.")
        characters, whole, latin = first_characters(symbols), whole_scripts(view, recipe), ABSENT
        if LATIN in whole:
            latin = len(symbols) + LATIN * N_CATEGORIES + LOWER_CASE
            self._numbers[np.flatnonzero(characters[:, SCRIPT] == LATIN)] = latin
        self.alphabet, self._latin = Alphabet(symbols, whole, latin), latin

        kinds = characters[:, SCRIPT] * N_CATEGORIES + characters[:, CATEGORY]
        kinds = np.concatenate([kinds, np.arange(N_KINDS + 1)])
        (*trigrams, patterns), counts = self._trigrams(view)
        # Kinds that training never saw are all one kind.
        seen = np.bincount(kinds[trigrams[2]], minlength=N_KINDS + 1) > 0
        kinds = (np.cumsum(seen) * seen)[kinds]
        self._tables = build_tables(trigrams, patterns, counts, kinds, smoothing, recipe)
        self._words = WeightedLexicon(*self._training_words(view))
        self.transitions = additive_transitions(view.label_pairs(True), legal, recipe.step_count)
        self._call = DirectCall()

    def _trigrams(self, view: CountsView) -> CountTable:
        """Return the counts of distinct (a, b, c, pattern) rows."""
        (a, first, b, _, c, last), counts = view.relative_rows("emissions")
        patterns = _CUTS.take(first) | _CUTS.take(last) << 2
        rows = CountTable([*(self._numbers.take(unit) for unit in (a, b, c)), patterns], counts)
        # Only rows with a folded letter can have become equal.
        folded = self._numbers != np.arange(len(self._numbers))
        changed = folded.take(a) | folded.take(b) | folded.take(c)
        if not changed.any():
            return rows
        return CountTable.joined([rows.select(~changed), rows.select(changed).summed()])

    def _training_words(self, view: CountsView) -> tuple[list[str], np.ndarray]:
        words = list(view.vocabulary("words"))
        [numbers], counts = view.relative_rows("words")
        counts = np.bincount(numbers, counts, len(words))
        lengths = np.minimum(self.alphabet.read(words).lengths, self._recipe.long_word)
        return words, self._recipe.word_gain ** ((lengths + 1) * np.minimum(counts, 1))

    def weighted_lexicon(self, words: list[str], view: CountsView) -> WeightedLexicon:
        """Add a lexicon to the training words, which keep the gains that they have."""
        known, known_gains = self._training_words(view)
        new = sorted({*to_strings(spell_as(words, FOLDED))}.difference(known))
        units = self.alphabet.read(new)
        symbols, owners = units.table[:, SYMBOL], np.arange(len(new)).repeat(units.lengths)
        places = np.arange(len(symbols)) - (np.cumsum(units.lengths) - units.lengths)[owners]
        columns, counts = self._trigrams(view)
        # A word has been seen at most as often as its one bigram, or its rarest trigram.
        occurrences = np.full(len(new), np.inf)
        for width, ends in ((2, (places == 1) & (units.lengths[owners] == 2)), (3, places >= 2)):
            at = np.flatnonzero(ends)
            both = [np.append(columns[2 - back], symbols[at - back]) for back in range(width)]
            numbers, firsts = number_rows(*both)
            totals = np.bincount(numbers[: len(counts)], counts, len(firsts))
            np.minimum.at(occurrences, owners[at], totals[numbers[len(counts) :]])
        gains = np.append(known_gains, lexicon_gains(occurrences, self._recipe))
        return WeightedLexicon(known + new, gains)

    def lattice(self, units: Units, lexicon: WeightedLexicon | None, relaxed: bool) -> Lattice:
        steps = (lexicon or self._words).gains(units)
        bounds, layers = build_lattice(self._tables, units.lengths, units.table, steps)
        return Lattice(bounds, layers, LABELS, WEIGHTS, steps.ravel())

    def best_words(
        self, texts: Sequence[str], lexicon: WeightedLexicon | None, forced: Forced, separator: int
    ) -> SpeltWords | None:
        text = "".join(texts)
        if len(text) > _MOST_AT_ONCE:
            return None
        codes, sizes = to_codes(text), lengths_of(texts)
        words = (lexicon or self._words).table
        model = self.alphabet.rules, words, self._tables, LABELS, WEIGHTS
        return self._call(_segment, *model, forced, CHARACTERS, codes, sizes, separator)

    def log_likelihoods(self, read: Units, lengths: np.ndarray, totals: np.ndarray) -> np.ndarray:
        # A digit or a folded letter stands for a whole class, of which it is one member.
        firsts = read.codes[read.table[:, START]]
        is_digit = character_table(firsts)[firsts, CATEGORY] == DIGIT
        spelling = (is_digit | (read.table[:, SYMBOL] == self._latin)) * np.log(_CLASS_SIZE)
        texts = np.arange(len(lengths)).repeat(lengths)
        # The lattice holds square roots.
        return 2 * totals - np.bincount(texts, spelling, len(lengths))

    def emission_probabilities(self, read: Units) -> np.ndarray:
        by_cuts = self._tables.by_unit[:, 8:].astype(np.float64).reshape(-1, 4, 2).sum(axis=2)
        by_cuts /= by_cuts[np.unique(self._numbers)].sum(axis=0)
        return by_cuts[read.table[:, SYMBOL]][:, _CUTS[:-1]]


@kernel
def _segment(
    rules: Rules,
    lexicon: np.ndarray,
    tables: TrigramTables,
    labels: np.ndarray,
    weights: np.ndarray,
    forced: Forced,
    characters: Characters,
    codes: np.ndarray,
    sizes: np.ndarray,
    separator: int,
) -> SpeltWords | None:
    """Declines text that is not ready, or may hold an address or a date. There is always a path."""
    if not is_ready(characters, codes) or len(find_suspects(characters.table, codes, sizes)):
        return None
    units = Units(codes, sizes, *read_units(characters.table, codes, sizes, rules), False)
    impose_words(characters.table, units, forced)
    steps = np.empty((len(units.table) + len(sizes), N_LANES), np.float32)
    match_gains(characters.table, units, lexicon, steps)
    bounds, layers = build_lattice(tables, units.lengths, units.table, steps)
    path, _ = best_paths(
        Lattice(bounds, layers, labels, weights, steps.reshape(steps.size), NO_FAINT_STEP)
    )
    return spell_words(units, path, separator)
