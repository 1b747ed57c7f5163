"""Training data, checked and numbered. Sentences that are empty or weigh nothing are left out."""

import warnings
from itertools import chain, compress, pairwise
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from skhmm._validation.checks import (
    Rows,
    Symbol,
    check_rows,
    check_same_count,
    check_same_lengths,
    check_symbols,
    check_weights,
    lengths_of,
    split_pairs,
)
from skhmm._validation.packed import offsets_of
from skhmm._validation.symbols import fill_unknown, normalised, number_symbols
from skhmm._validation.words import check_spelling

MAX_TAGS = 5000  # They must fit one layer of a lattice.


class TaggedSentences(NamedTuple):
    tokens: Rows  # Not yet checked: what a token may be depends on the model.
    tags: list[Symbol]
    labels: np.ndarray  # (tokens,): places in `tags`, or -1 where the tag is unknown
    lengths: np.ndarray
    weights: np.ndarray
    paired: bool  # Whether y held (word, tag) pairs.

    def select(self, wanted: np.ndarray) -> "TaggedSentences":
        """Keep the sentences of `tokens` that are wanted, and only the tags that they have."""
        kept = wanted[lengths_of(self.tokens) > 0]
        labels = self.labels[kept.repeat(self.lengths)]
        is_used = np.bincount(labels + 1, minlength=len(self.tags) + 1)[1:] > 0
        return self._replace(
            tokens=list(compress(self.tokens, wanted.tolist())),
            tags=list(compress(self.tags, is_used.tolist())),
            labels=(np.append(np.cumsum(is_used), 0).astype(np.int32) - 1).take(labels),
            lengths=self.lengths[kept],
            weights=self.weights[kept],
        )

    def known_runs(self) -> "TaggedSentences":
        """Return each run of known tags as a sentence."""
        known = self.labels >= 0
        begins = ~np.roll(known, 1)
        begins[offsets_of(self.lengths)[:-1]] = True
        firsts = np.flatnonzero(begins[known])
        words = list(compress(chain.from_iterable(self.tokens), known.tolist()))
        return self._replace(
            tokens=[words[i:j] for i, j in pairwise([*firsts.tolist(), len(words)])],
            labels=self.labels[known],
            lengths=np.diff(firsts, append=len(words)),
            weights=self.weights.repeat(self.lengths)[known][firsts],
        )


def check_tag_count(n_tags: int) -> None:
    if n_tags > MAX_TAGS:
        raise ValueError(
            f"There are {n_tags:,} distinct tags, and the limit is {MAX_TAGS:,}. "
            f"Are X and y swapped? X holds the tokens and y the tags."
        )


def require_sentences(n_sentences: float) -> None:
    if not n_sentences:
        raise ValueError("There is nothing to learn from: every sentence is empty or has weight 0.")


def _require_y(y: Any) -> None:
    if y is None:
        raise ValueError(
            "This estimator requires y to be passed, but the target y is None. "
            "skhmm.BaumWelch learns from unlabelled sentences."
        )


def is_cut_otherwise(tokens: Rows, words: Rows) -> bool:
    """Whether the words of y's pairs differ from X's tokens. They must spell the same texts."""
    tokens, words = check_symbols(tokens, "X", "token"), check_symbols(words, "y", "word")
    if words == list(map(list, tokens)) or [*map(normalised, words)] == [*map(normalised, tokens)]:
        return False
    for index, (ours, theirs) in enumerate(zip(tokens, words, strict=True)):
        if normalised(ours) != normalised(theirs) and int in map(type, chain(ours, theirs)):
            raise ValueError(f"Sentence {index} has other tokens in X than in the pairs of y.")
    texts = map("".join, check_symbols(tokens, "X", "token", integers=False))
    check_spelling(list(texts), words, ("X", "y"))
    return True


def _warn_if_swapped(tokens: Rows, tags: list[Symbol], labels: np.ndarray) -> None:
    """Tags that behave like words, many and often seen once, are suspect beside few tokens."""
    if len(tags) < 50 or np.count_nonzero(np.bincount(labels) == 1) < len(tags) / 4:
        return
    distinct: set[object] = set()
    for token in chain.from_iterable(tokens):
        if not isinstance(token, str | Integral) or 2 * len(distinct) > len(tags):
            return
        distinct.add(token)
    warnings.warn(
        f"There are {len(tags):,} distinct tags but only {len(distinct):,} distinct tokens. "
        f"Are X and y swapped? X holds the tokens and y the tags.",
        stacklevel=2,
    )


def read_tagged(X: Any, y: Any, sample_weight: Any, partly: bool = False) -> TaggedSentences:
    """Check a tagger's training data. Where y holds pairs, their words are the tokens.

    If it may be `partly` labelled, a tag of None gets the label -1.
    """
    _require_y(y)
    tokens, rows = check_rows(X, "X"), check_rows(y, "y", '[["DT", "NN"], ["UH"]]')
    check_same_count(tokens, rows, ("X", "y"))
    pairs = split_pairs(rows, "y")
    if pairs is not None:
        words, rows = pairs
        if is_cut_otherwise(tokens, words):
            tokens = words
    try:
        check_same_lengths(tokens, rows, ("X", "y"))
    except ValueError as error:
        raise ValueError(f"{error} Behind a segmenter, y must hold (word, tag) pairs.") from None
    weights = check_weights(sample_weight, len(rows))
    if not weights.all():
        # Emptied, not removed, so that later errors give each sentence its own number.
        tokens = [row if weight else () for row, weight in zip(tokens, weights, strict=True)]
        rows = [row if weight else () for row, weight in zip(rows, weights, strict=True)]
    rows, is_unknown = fill_unknown(rows) if partly else (rows, None)
    tags, labels = number_symbols(rows, "y", "tag")
    check_tag_count(len(tags))
    _warn_if_swapped(tokens, tags, labels)
    if is_unknown is not None and is_unknown.any():
        if is_unknown.all():
            raise ValueError("There is nothing to learn from: every tag is None.")
        labels[is_unknown] = -1
    lengths = lengths_of(rows)
    kept = lengths > 0
    return TaggedSentences(tokens, tags, labels, lengths[kept], weights[kept], pairs is not None)


def read_words(y: Any) -> Rows:
    """Return the words of a segmenter's y, whose rows hold words or (word, tag) pairs."""
    _require_y(y)
    try:
        rows = check_rows(y, "y", '[["我们", "喜欢", "春天"], ["我", "看", "书"]]')
    except TypeError as error:
        raise TypeError(
            f"{error} If y holds labels for a later step of a pipeline, fit the segmenter first "
            f"and wrap it in sklearn.frozen.FrozenEstimator."
        ) from None
    pairs = split_pairs(rows, "y")
    return rows if pairs is None else pairs[0]
