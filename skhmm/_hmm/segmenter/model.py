"""The default segmenter: trigram tables and the training words, in a second-order lattice."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from skhmm._decoding.interface import SegmentModel
from skhmm._hmm.classic import additive_transitions
from skhmm._hmm.counts import CountsView, CountTable
from skhmm._hmm.model import ContextualHMM
from skhmm._hmm.segmenter.changes import Changes
from skhmm._hmm.segmenter.counting import (
    first_characters,
    whole_scripts,
)
from skhmm._hmm.segmenter.kneser_ney import MAX_UNITS, TrigramTables, build_tables
from skhmm._hmm.segmenter.lattice import LABELS, WEIGHTS, build_lattice
from skhmm._hmm.segmenter.recipe import ContextualRecipe
from skhmm._hmm.segmenter.word_gains import entry_gains, training_gains
from skhmm._inference.forward import best_paths, log_totals
from skhmm._inference.lattice import NO_FAINT_STEP, Lattice
from skhmm._numba.compile import DirectCall, kernel
from skhmm._numba.vectors import N_LANES
from skhmm._segmentation.answers import SpeltWords, spell_words
from skhmm._segmentation.lexicon import WeightedLexicon, WordTable, match_gains
from skhmm._segmentation.patterns import built_in_matches, find_suspects, impose_matches, ranked
from skhmm._segmentation.units import (
    FREE,
    GAP,
    JOIN,
    N_KINDS,
    START,
    STATE_OF_CUTS,
    SYMBOL,
    Alphabet,
    Rules,
    Units,
    read_units,
)
from skhmm._segmentation.user_words import Forced, impose_words
from skhmm._segmentation.word_lists import Lexicon, spell_as
from skhmm._structures.hashing import ABSENT
from skhmm._structures.symbols import to_codes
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
# A lattice for this many words stays in the cache.
_WORDS_AT_ONCE = 4096
_NO_MATCHES = ranked([])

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
        (*trigrams, patterns), counts = rows = self._trigrams(view)
        self.changes = Changes(rows, kinds, recipe)
        # Kinds that training never saw are all one kind.
        is_seen = np.bincount(kinds[trigrams[2]], minlength=N_KINDS + 1) > 0
        kinds = (np.cumsum(is_seen) * is_seen)[kinds]
        words = view.vocabulary("words")
        [numbers], weights = view.relative_rows("words")
        weights = np.bincount(numbers, weights, len(words))
        gains = training_gains(self.alphabet.read(words), weights, rows, recipe)
        self.words: WeightedLexicon = WeightedLexicon(spell_as(words, FOLDED), gains)
        # These come last, since they are the largest and so set the peak of memory.
        self._tables = build_tables(
            trigrams, patterns, counts, kinds, self.changes, smoothing, recipe
        )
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

    def weighted_lexicon(self, lexicon: Lexicon, view: CountsView) -> WeightedLexicon:
        """Add a lexicon to the training words. An entry that is one of those gains twice."""
        units = self.alphabet.read(lexicon.words)
        log_weights = partial(self._log_weights, units)
        gains = entry_gains(lexicon, units, log_weights, self._trigrams(view), self._recipe)
        gains *= np.maximum(self.words.gains_of(lexicon.spelt), 1)
        return self.words.plus(lexicon.spelt, gains)

    def _log_weights(self, words: Units) -> np.ndarray:
        """Return the log-weight of each word as a text of its own, and whole."""
        table, firsts, parts = words.table.copy(), np.append(0, np.cumsum(words.lengths)), []
        table[table[:, GAP] == FREE, GAP] = JOIN
        for start in range(0, len(words.lengths), _WORDS_AT_ONCE):
            lengths = words.lengths[start : start + _WORDS_AT_ONCE]
            some = table[firsts[start] : firsts[start + len(lengths)]]
            # The spelling of the words is weighed here, and their gains apart.
            steps = np.ones((len(some) + len(lengths), N_LANES), np.float32)
            parts.append(log_totals(self._lattice(lengths, some, steps)))
        return np.concatenate(parts)

    def lattice(self, units: Units, lexicon: WeightedLexicon | None, relaxed: bool) -> Lattice:
        return self._lattice(units.lengths, units.table, (lexicon or self.words).gains(units))

    def _lattice(self, lengths: np.ndarray, table: np.ndarray, steps: np.ndarray) -> Lattice:
        bounds, layers = build_lattice(self._tables, lengths, table, steps)
        return Lattice(bounds, layers, LABELS, WEIGHTS, steps.ravel())

    def best_words(
        self, texts: Sequence[str], lexicon: WeightedLexicon | None, forced: Forced, separator: int
    ) -> SpeltWords | None:
        text = "".join(texts)
        if len(text) > _MOST_AT_ONCE:
            return None
        codes, sizes = to_codes(text), lengths_of(texts)
        words = (lexicon or self.words).table
        model = self.alphabet.rules, words, self._tables, LABELS, WEIGHTS
        given = *model, forced, CHARACTERS, codes, sizes, separator
        # Most text has no address or date, and needs no return to Python to look for one.
        return self._call(_segment, *given, _NO_MATCHES, False) or self._call(
            _segment, *given, ranked(built_in_matches(codes, sizes, self.alphabet.is_spaced)), True
        )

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
    lexicon: WordTable,
    tables: TrigramTables,
    labels: np.ndarray,
    weights: np.ndarray,
    forced: Forced,
    characters: Characters,
    codes: np.ndarray,
    sizes: np.ndarray,
    separator: int,
    matches: np.ndarray,
    is_searched: bool,
) -> SpeltWords | None:
    """Declines text that is not ready, or has yet to be searched. There is always a path."""
    if not is_ready(characters, codes):
        return None
    if not is_searched and len(find_suspects(characters.table, codes, sizes)):
        return None
    units = Units(codes, sizes, *read_units(characters.table, codes, sizes, rules), False)
    impose_matches(units.table, matches)
    impose_words(characters.table, units, forced)
    steps = np.empty((len(units.table) + len(sizes), N_LANES), np.float32)
    match_gains(characters.table, units, lexicon, steps)
    bounds, layers = build_lattice(tables, units.lengths, units.table, steps)
    path, _ = best_paths(
        Lattice(bounds, layers, labels, weights, steps.reshape(steps.size), NO_FAINT_STEP)
    )
    return spell_words(units, path, separator)
