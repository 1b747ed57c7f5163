"""The contextual tagger's factors. A word w has the tag t, the word before u, and that before v."""

from dataclasses import dataclass

from skhmm._hmm.recipe import Factor, Recipe, Window, symbols_and_labels

WORD_PAIRS = Window("emissions", symbols_and_labels(-1, 0))
TAG_TRIPLES = Window("transitions", (("labels", -2), ("labels", -1), ("labels", 0)))
SKIPS = Window("skips", (*symbols_and_labels(-2), ("labels", 0)))


@dataclass(frozen=True)
class GuessRecipe:
    """P(t | w): Witten-Bell's k for a word's own counts and for each part of its spelling."""

    word_backoff: float = 1.4
    shape_backoff: float = 5.0
    length_backoff: float = 1.0
    ending_backoff: float = 6.0
    beginning_backoff: float = 2.5
    # The parts of a guess that go to the tags of the word's other casings, and to the tags that
    # tend to share words with its known ones.
    casing_part: float = 0.5
    kin_part: float = 0.25


@dataclass(frozen=True)
class TaggerRecipe(Recipe):
    ALWAYS = (WORD_PAIRS, TAG_TRIPLES)

    guess: GuessRecipe = GuessRecipe()
    prior_power: float = 0.75  # 1 / P(t)
    bigram: Factor = Factor(TAG_TRIPLES, power=0.67, backoff=20.0)  # P(t | u)
    trigram: Factor = Factor(TAG_TRIPLES, power=0.52, backoff=5.0)  # P(t | v, u) / P(t | u)
    # How much likelier a word and its tag make a neighbour's tag.
    next_tag: Factor = Factor(WORD_PAIRS, power=0.52, backoff=1.5)
    previous_tag: Factor = Factor(WORD_PAIRS, power=0.45, backoff=1.5)
    tag_after_next: Factor = Factor(SKIPS, power=0.28, backoff=1.5)
    # Those back off to the word's class, and that to the tag alone. Both discount each count.
    discount: float = 0.8
    class_backoff: float = 3.0
    # How much more often than expected two words have had two tags.
    word_pair: Factor = Factor(WORD_PAIRS, power=0.65, backoff=1.0)
    # A candidate has at least this part of the likeliest tag's probability. A chunk tag depends
    # more on its neighbours, so the word alone rules less out.
    least_odds: float = 0.012
    least_chunk_odds: float = 0.004
