"""What is known of each sentence's labels, and the model that learning starts from."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from skhmm._decoding.decoders import Chunk
from skhmm._hmm.em.expectation import Raw
from skhmm._hmm.em.known_tags import KnownTags
from skhmm._hmm.state import HMMState
from skhmm._validation.checks import (
    as_list,
    check_rows,
    check_same_count,
    check_weights,
    describe,
    is_ordered,
    lengths_of,
    split_pairs,
)
from skhmm._validation.gold import require_sentences

HMMLEARN_SHAPE = (
    "X holds one row for each sequence. In place of hmmlearn's column and lengths, pass "
    "[X[:, 0]], or np.split(X[:, 0], np.cumsum(lengths)[:-1])."
)
# A classic model's first guess at the unknown tags. With no smoothing, what the known tags do not
# show could never be learnt, and with much, rare words would all go to the rare tags.
_FIRST_SMOOTHING = 0.01


def check_sequences(sentences: Sequence[Any]) -> None:
    lengths = lengths_of(sentences)
    if lengths.sum() > 1 and lengths.max() == 1:
        raise ValueError(f"Every sequence has length 1, so none shows a step. {HMMLEARN_SHAPE}")


class Supervision:
    """Sentences that are raw, partly labelled or wholly labelled."""

    def __init__(
        self, sentences: Sequence[Any], y: Any, sample_weight: Any, is_tagger: bool
    ) -> None:
        rows = [None] * len(sentences) if y is None else as_list(y, "y", '[["DT", "NN"], None]')
        for index, row in enumerate(rows):
            if isinstance(row, float | Integral):
                hint = HMMLEARN_SHAPE if isinstance(row, Integral) else "A raw sentence has None."
                raise TypeError(f"Sentence {index} of y is {describe(row)}. {hint}")
        check_same_count(sentences, rows, ("X", "y"))
        self.is_raw = np.array([row is None for row in rows], bool)
        self.is_partial = np.zeros_like(self.is_raw)
        self._sentences, self._empty = sentences, () if is_tagger else ""
        self._rows: Sequence[Any] = [() if row is None else row for row in rows]
        self._weights = check_weights(sample_weight, len(sentences))
        if is_tagger and all(map(is_ordered, self._rows)):
            self._rows = check_rows(self._rows, "y")
            pairs = split_pairs(self._rows, "y")
            tags = self._rows if pairs is None else pairs[1]
            unknown = np.array([sum(tag is None for tag in row) for row in tags])
            # Pairs may cut the text otherwise. Any other misfit is refused when it is read.
            fits = pairs is not None or unknown == lengths_of(sentences)
            self.is_raw |= (unknown > 0) & (unknown == lengths_of(tags)) & fits
            self.is_partial = (unknown > 0) & ~self.is_raw

    def select(self, wanted: np.ndarray) -> tuple[Sequence[Any], list[Any], np.ndarray]:
        """Return X, y and the weights. Other sentences are emptied, so errors keep the numbers."""
        flags = wanted.tolist()
        if wanted.all() or not wanted.any():  # Flat rows stay flat.
            X = self._sentences if wanted.all() else [self._empty] * len(flags)
        else:
            pairs = zip(self._sentences, flags, strict=True)
            X = [item if on else self._empty for item, on in pairs]
        y = [row if on else () for row, on in zip(self._rows, flags, strict=True)]
        return X, y, self._weights

    def labelled(self) -> tuple[Sequence[Any], list[Any], np.ndarray]:
        return self.select(~self.is_raw & ~self.is_partial)

    def known_tags(self) -> KnownTags | None:
        wanted = self.is_partial & (self._weights > 0)
        return KnownTags(*self.select(wanted)) if wanted.any() else None

    def raw(self, unlabeled_weight: float, n_jobs: int | None) -> Raw:
        weights = self._weights * np.where(self.is_raw, unlabeled_weight, self.is_partial)
        return Raw(Chunk(self.select(weights > 0)[0]), weights, n_jobs)


class Start(NamedTuple):
    first: HMMState  # It reads the raw sentences first.
    kept: HMMState | None  # Its counts are part of every later model.
    raw: Raw
    is_anchored: bool  # Whether labels hold the model in place.


def choose_start(
    fitted: HMMState | None,
    labelled: HMMState,
    data: Supervision,
    unlabeled_weight: float,
    n_jobs: int | None,
) -> Start:
    """`labelled` holds the counts of the wholly labelled sentences."""
    if data.is_raw.all() and fitted is None:
        raise ValueError(
            "No sentence has labels, so there is nothing to start from. Label some, set "
            "n_states, or pass a fitted estimator inside sklearn.frozen.FrozenEstimator."
        )
    kept = labelled if labelled.counts.n_sentences else None
    is_tables = fitted is not None and _is_tables(fitted)
    if fitted is None:
        first = labelled
    elif is_tables:  # They are no counts: a few labelled sentences would drown them.
        first = fitted if {*labelled.labels} <= {*fitted.labels} else fitted.plus(labelled)
    else:
        first = kept = fitted if kept is None else fitted.plus(kept)
    is_anchored = unlabeled_weight < np.inf and not is_tables
    raw = data.raw(unlabeled_weight if is_anchored else 1.0, n_jobs)
    if data.is_raw.all():
        check_sequences(raw.sentences.items)

    if known := data.known_tags():
        first = _with_known_tags(first, known, fitted is not None)
        raw = raw._replace(sentences=known.fixed_in(raw.sentences, first))
    require_sentences(first.counts.n_sentences)
    return Start(first, kept if unlabeled_weight < np.inf else None, raw, is_anchored)


def _is_tables(state: HMMState) -> bool:
    """Whether the counts are probabilities. Only `from_probabilities` leaves classes unsorted."""
    if not state.config.keeps_order or state.counts.total_weight != 1:
        return False
    (_, labels), counts = state.view.emissions
    return np.allclose([*np.bincount(labels, counts), *state.view.label_pairs().sum(axis=1)], 1)


def _with_known_tags(first: HMMState, known: KnownTags, is_given: bool) -> HMMState:
    config = first.config
    if is_given and config.model.is_normalised and {*known.tags} <= {*first.labels}:
        return first
    scheme = first.scheme if is_given else known.scheme(first)
    smoothing = _FIRST_SMOOTHING if config.model.is_normalised else config.smoothing
    config = replace(config, scheme=scheme, smoothing=smoothing, paired=known.paired)
    runs = HMMState.of(config, known.counts(config.recipe))
    return first.plus(runs) if first.counts.n_sentences else runs
