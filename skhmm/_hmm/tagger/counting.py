"""Counting tagged sentences, for either tagger."""

from skhmm._hmm.counts import Counts, count_windows
from skhmm._hmm.recipe import Recipe
from skhmm._validation.gold import TaggedSentences
from skhmm._validation.symbols import number_tokens


def count_tagged(gold: TaggedSentences, recipe: Recipe) -> Counts:
    words, symbols = number_tokens(gold.tokens)
    tables = count_windows(
        recipe.windows, gold.lengths, gold.weights, symbols=symbols, labels=gold.labels
    )
    vocabularies = {"symbols": words, "labels": gold.tags}
    return Counts(vocabularies, tables, len(gold.lengths), float(gold.weights.sum()))
