"""The segmenters' factors."""

from dataclasses import dataclass
from typing import ClassVar

from skhmm._hmm.recipe import EMISSIONS, TRANSITIONS, Factor, Recipe, Window, symbols_and_labels

TRIGRAMS = Window("emissions", symbols_and_labels(-2, -1, 0))
# Units that follow one of their own script, with their states.
RUNS = Window("runs", symbols_and_labels(0), slides=False)
WORDS = Window("words", (("words", 0),), slides=False)


@dataclass(frozen=True)
class SegmenterRecipe(Recipe):
    """The classic model's, and the start of the contextual one's."""

    ALWAYS: ClassVar[tuple[Window, ...]] = (EMISSIONS, TRANSITIONS, RUNS)

    # A script is a guest if it has less than this share of the units, and of cuts in its runs.
    guest_share: float = 0.2
    guest_cuts: float = 0.25
    # The gain that the words of a lexicon share, and the most for one in a first-order model.
    lexicon_mass: float = 1e6
    first_order_gain: float = 5.0


@dataclass(frozen=True)
class ContextualRecipe(SegmenterRecipe):
    ALWAYS = (TRIGRAMS, TRANSITIONS, RUNS, WORDS)

    # Kneser-Ney's discounts of a count of 1 and of 2 or more; the same for single units.
    discounts: tuple[float, float] = (0.95, 1.6)
    unit_discounts: tuple[float, float] = (0.7, 0.7)
    step_count: float = 0.3  # The pseudo-count of a step between states.
    # In the back-off from a bigram: how much likelier the first unit makes a step.
    step_after_unit: Factor = Factor(TRIGRAMS, power=2.0, backoff=12.0)
    gap: Factor = Factor(TRIGRAMS, power=0.85, backoff=0.25)  # P(cut | the units on each side)
    # How much likelier two units' classes make their states. Units are classed by kind, and by
    # how often they are a word alone.
    classes: Factor = Factor(TRIGRAMS, power=0.35, backoff=8.0)
    alone_bins: tuple[float, float, float] = (0.05, 0.15, 0.4)
    cut_odds: float = 0.65
    # A training word's gain is this, to the power of its length (up to `long_word`) plus one.
    word_gain: float = 1.35
    long_word: int = 6
