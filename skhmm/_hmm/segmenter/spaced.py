"""The default segmenter. The gaps decide in text with spaces, and trigrams everywhere else."""

from collections.abc import Sequence

import numpy as np

from skhmm._hmm.counts import CountsView
from skhmm._hmm.segmenter.counting import even_lexicon, state_chain
from skhmm._hmm.segmenter.gaps import GapModel, has_space_after
from skhmm._hmm.segmenter.model import ContextualSegmenter
from skhmm._hmm.segmenter.recipe import ContextualRecipe
from skhmm._inference.forward import log_totals
from skhmm._inference.lattice import Lattice, chain_steps
from skhmm._inference.posteriors import posteriors
from skhmm._segmentation.answers import SpeltWords
from skhmm._segmentation.lexicon import WeightedLexicon
from skhmm._segmentation.units import (
    BEGIN,
    CUT,
    END,
    FREE,
    GAP,
    MIDDLE,
    SINGLE,
    STATES,
    Units,
    is_unspaced,
)
from skhmm._segmentation.user_words import Forced
from skhmm._segmentation.word_lists import Lexicon


class SpaceAwareSegmenter(ContextualSegmenter):
    def __init__(
        self, view: CountsView, legal: np.ndarray, smoothing: float, recipe: ContextualRecipe
    ) -> None:
        super().__init__(view, legal, smoothing, recipe)
        self.gaps, self._legal_steps = (
            GapModel.of(view, smoothing, recipe),
            chain_steps(1.0 * legal),
        )
        if self.gaps:
            self.alphabet = self.alphabet.for_spaced_text(self.gaps.joins_spaces)
            self._knows_unspaced = is_unspaced(self.alphabet.read(view.vocabulary("symbols"))).any()

    def best_words(
        self, texts: Sequence[str], lexicon: WeightedLexicon | None, forced: Forced, separator: int
    ) -> SpeltWords | None:
        return None if self.gaps else super().best_words(texts, lexicon, forced, separator)

    def lattice(self, units: Units, lexicon: WeightedLexicon | None, relaxed: bool) -> Lattice:
        if self.gaps is None:
            return super().lattice(units, lexicon, relaxed)
        odds = np.exp(self.gaps.log_odds(units))
        if self._knows_unspaced and (unspaced := is_unspaced(units)).any():
            beside = (unspaced | np.roll(unspaced, -1)) & ~has_space_after(units)
            states = posteriors(self._trigram_lattice(units), len(STATES), np.empty(0))[0][beside]
            cut, joined = (states[:, pair].sum(axis=1) for pair in ([END, SINGLE], [BEGIN, MIDDLE]))
            odds[beside] = (cut + 1e-9) / (joined + 1e-9)
        weights = np.ones((len(odds) + 1, len(STATES)))
        weights[:-1, END] = weights[:-1, SINGLE] = odds
        return state_chain(units, weights, self._legal_steps, lexicon)

    def _trigram_lattice(self, units: Units) -> Lattice:
        """The trigrams were counted with a cut at every space."""
        table = units.table.copy()
        table[has_space_after(units) & (table[:, GAP] == FREE), GAP] = CUT
        return super().lattice(units._replace(table=table), None, False)

    def log_likelihoods(self, read: Units, lengths: np.ndarray, totals: np.ndarray) -> np.ndarray:
        # The gaps' odds say nothing of how likely the text is.
        totals = log_totals(self._trigram_lattice(read)) if self.gaps else totals
        return super().log_likelihoods(read, lengths, totals)

    def weighted_lexicon(self, lexicon: Lexicon, view: CountsView) -> WeightedLexicon:
        if self.gaps is None:
            return super().weighted_lexicon(lexicon, view)
        phrases = self.gaps.joins_spaces and lexicon.phrases
        return even_lexicon(phrases or lexicon, self._recipe)
