"""The segmenters' factors."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from skhmm._hmm.recipe import (
    EMISSIONS,
    HASH,
    TRANSITIONS,
    Factor,
    Recipe,
    Window,
    symbols_and_labels,
)

TRIGRAMS = Window("emissions", symbols_and_labels(-2, -1, 0))
# Units that follow one of their own script, with their states.
RUNS = Window("runs", symbols_and_labels(0), slides=False)
WORDS = Window("words", (("words", 0),), slides=False)

# A shorter lexicon counts as one of this length.
FEW_ENTRIES = 100


def gap_window(context: str) -> Window:
    """The hash of a context's parent, its own, and the state E for a cut or M for a join."""
    return Window(context, ((HASH, 0), (HASH, 0), ("labels", 0)), slides=False)


# The gaps inside each run of letters or digits.
SPLIT_RUNS = gap_window("split runs")
# The power of each context of a gap in text with spaces. `gap_contexts` explains the names.
# A mark that training never saw must not take after the apostrophe, so it has only the prior.
_INSIDE, _BETWEEN = "inside > kinds > classes", "between > classes"
_AROUND = f"{_BETWEEN} > class_before class_after"
_GAP_POWERS = {
    "inside > kinds": 0.75,
    _INSIDE: 0.2,
    f"{_INSIDE} > right2 right3": 0.25,
    f"{_INSIDE} > right2 right3 > letters": 0.15,
    f"{_INSIDE} > right2 right3 > letters > left": 0.12,
    f"{_INSIDE} > right2 right3 > letters > left2": 0.38,
    f"{_INSIDE} > right": 0.57,
    f"{_INSIDE} > left": 0.36,
    f"{_INSIDE} > left > right class_after": 0.56,
    _BETWEEN: 0.45,
    f"{_BETWEEN} > left2 right2": 0.27,
    f"{_BETWEEN} > left right": 0.28,
    _AROUND: 0.55,
    f"{_AROUND} > shape_before shape_after": 0.65,
    f"{_AROUND} > lengths": 0.3,
    f"{_AROUND} > lengths > left_shape letters": 0.42,
    f"{_BETWEEN} > left2 left3": 0.27,
    f"{_BETWEEN} > left2 left3 > piece": 0.93,
    f"{_BETWEEN} > right2 right3": 0.32,
    f"{_BETWEEN} > right2 right3 > next_piece": 0.4,
    f"{_BETWEEN} > right_shape": 0.42,
    "space > kinds": 0.9,
    "space > kinds > left": 0.51,
    "space > kinds > left > run_before": 0.7,
    "space > kinds > right": 0.53,
    "space > kinds > run_after": 0.48,
    "space > kinds > left_shape right_shape": 0.53,
    "space > kinds > left_shape right_shape > left right": 1.42,
    "space > kinds > left_shape right_shape > shape_before": 0.62,
}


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
    # A text has spaces if they part this share of its words, and a corpus if they part its square.
    spaced_share: float = 0.3
    gap_powers: Mapping[str, float] = field(default_factory=_GAP_POWERS.copy, hash=False)
    gap_backoff: float = 1.0
    # Before any count, P(cut) inside a run, between two and at a space.
    gap_priors: tuple[float, float, float] = (0.01, 0.8, 0.99)

    @property
    def gap_windows(self) -> tuple[Window, ...]:
        return (SPLIT_RUNS, *map(gap_window, self.gap_powers)) if self.gap_powers else ()

    @property
    def windows(self) -> tuple[Window, ...]:
        return super().windows + self.gap_windows


@dataclass(frozen=True)
class ContextualRecipe(SegmenterRecipe):
    ALWAYS = (TRIGRAMS, TRANSITIONS, RUNS, WORDS)

    # Kneser-Ney's discounts of a count of 1 and of 2 or more; the same for single units.
    discounts: tuple[float, float] = (0.92, 1.45)
    unit_discounts: tuple[float, float] = (0.7, 0.9)
    step_count: float = 0.3  # The pseudo-count of a step between states.
    # In the back-off from a bigram: how much likelier the first unit makes a step.
    step_after_unit: Factor = Factor(TRIGRAMS, power=2.25, backoff=12.0)
    gap: Factor = Factor(TRIGRAMS, power=0.9, backoff=0.18)  # P(cut | the units on each side)
    # How much likelier two units' classes make their states. Units are classed by kind, and by
    # how often they are a word alone.
    classes: Factor = Factor(TRIGRAMS, power=0.4, backoff=30.0)
    alone_bins: tuple[float, float, float] = (0.05, 0.15, 0.4)
    # Where the script changes, or beside a mark: how seldom such a gap was cut, or joined. A
    # bigram's own counts are drawn by `change_count` towards those of its groups.
    change: Factor = Factor(TRIGRAMS, power=2.0, backoff=100.0)
    change_count: float = 20.0
    cut_odds: float = 0.7
    # In the back-off from a bigram: how much likelier the second unit makes its own state.
    state_of_unit: Factor = Factor(TRIGRAMS, power=0.3, backoff=4.0)
    # And a weight for each pair of states: MM, BM, EB, SB, ME, BE, ES and SS. What is new in a
    # text is more often a long word, and less often a row of short ones, than back-off expects.
    backoff_odds: tuple[float, ...] = (2.3, 2.5, 1.4, 1.6, 1.1, 1.4, 2.1, 1.05)
    # A training word's gain is the cube of `word_gain`, times `length_gain` for each unit after
    # the second, up to `long_word`.
    word_gain: float = 1.47
    length_gain: float = 1.38
    long_word: int = 4
    # P(a training word | its units)
    reliability: Factor = Factor(WORDS, power=0.7, backoff=4.0)
    count_weight: float = 0.5  # Of a word's share of a lexicon's counts, beside the model's own.
