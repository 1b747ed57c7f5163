"""Line predictions up with gold answers, and count what agrees.

Tokens, words and entities are all labelled spans, so one comparison serves every score.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from skhmm._validation.checks import (
    Rows,
    Symbol,
    as_list,
    check_rows,
    check_same_count,
    check_same_lengths,
    check_weights,
    is_named_pair,
    is_ordered,
    lengths_of,
    split_pairs,
)
from skhmm._validation.entities import check_entities, holds_entities
from skhmm._validation.symbols import (
    fill_unknown,
    normalised,
    number_symbols,
    places_in,
    sorted_tags,
)
from skhmm._validation.words import check_spelling, decomposed, join_words, word_lengths

NAMES = ("y_true", "y_pred")


class LabelledSpans(NamedTuple):
    """Labelled spans that do not overlap, in order. Offsets run on through all the sentences."""

    sentences: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    labels: np.ndarray

    def select(self, wanted: np.ndarray) -> "LabelledSpans":
        return LabelledSpans(*(values[wanted] for values in self))

    def meet(self, others: "LabelledSpans", reach: int = 0) -> np.ndarray:
        """Mark the spans that overlap one of `others` or, with a `reach` of 1, lie next to one."""
        # Moving each sentence along by its number keeps it out of its neighbours' reach.
        starts, ends = self.starts + self.sentences - reach, self.ends + self.sentences + reach
        n_before = np.searchsorted(others.ends + others.sentences, starts, "right")
        return np.searchsorted(others.starts + others.sentences, ends) > n_before


class SpanCounts(NamedTuple):
    """How many spans are gold, predicted, and both: totals, or arrays with one for each label."""

    gold: Any
    predicted: Any
    correct: Any

    def total(self) -> "SpanCounts":
        return SpanCounts(*(values.sum() for values in self))

    @property
    def precision(self) -> Any:
        return ratio(self.correct, self.predicted)

    @property
    def recall(self) -> Any:
        return ratio(self.correct, self.gold)

    @property
    def f1(self) -> Any:
        return ratio(2 * self.correct, self.gold + self.predicted)


class Comparison(NamedTuple):
    """The gold and the predicted spans of the same sentences; `labels` names their numbers."""

    gold: LabelledSpans
    predicted: LabelledSpans
    labels: Sequence[Symbol]
    n_sentences: int
    unknown: LabelledSpans | None = None  # Gold spans whose tag is None. Their labels are fillers.

    def known(self) -> "Comparison":
        """Leave out the spans, on both sides, that overlap a gold span whose tag is unknown."""
        if self.unknown is None:
            return self
        gold, predicted = (side.select(~side.meet(self.unknown)) for side in self[:2])
        return Comparison(gold, predicted, self.labels, self.n_sentences)

    def found(self) -> np.ndarray:
        """Mark the gold spans that were predicted, with the right label."""
        gold, predicted = self.gold, self.predicted
        if gold.starts is predicted.starts:
            return gold.labels == predicted.labels
        if not len(predicted.starts):
            return np.zeros(len(gold.starts), dtype=bool)
        nearest = np.searchsorted(predicted.starts[:-1], gold.starts)
        return (
            (predicted.starts[nearest] == gold.starts)
            & (predicted.ends[nearest] == gold.ends)
            & (predicted.labels[nearest] == gold.labels)
        )

    def counts(self, sample_weight: Any = None) -> SpanCounts:
        """Sum the spans of each label, each weighing as much as its sentence."""
        if self.unknown is not None:
            return self.known().counts(sample_weight)
        weights = check_weights(sample_weight, self.n_sentences)
        gold_weights = weights[self.gold.sentences]
        size = len(self.labels)
        return SpanCounts(
            np.bincount(self.gold.labels, gold_weights, size),
            np.bincount(self.predicted.labels, weights[self.predicted.sentences], size),
            np.bincount(self.gold.labels, gold_weights * self.found(), size),
        )


class Answers(NamedTuple):
    """One side of a comparison. Plain rows could be either, so they are both words and tags."""

    words: Rows
    tags: Rows
    paired: bool
    are_spans: bool = False


def ratio(numerator: Any, denominator: Any) -> Any:
    """Divide a count, or an array of them, by its total. 0 / 0 is 0."""
    quotient = numerator / np.where(denominator == 0, 1, denominator)
    return quotient if np.ndim(quotient) else float(quotient)


def _without_sentences(rows: Rows) -> Rows:
    """Join the sentences of each text, if the rows are a text tagger's."""
    first = next((item for row in rows for item in row if not is_ordered(item) or len(item)), "")
    if not is_ordered(first) or not (is_ordered(first[0]) or is_named_pair(first[0])):
        return rows
    return [[pair for sentence in row for pair in sentence] for row in rows]


def read_answers(y_true: Any, y_pred: Any, entities: bool = False) -> tuple[Answers, Answers]:
    """Check the nesting of both sides, and take (word, tag) pairs apart.

    A sentence whose gold row is None has no labels, and counts as empty on both sides.
    With `entities`, the rows may also hold (start, end, label).
    """
    y_true = as_list(y_true, NAMES[0], '[["the", "cat"], ["hi"]]')
    if any(row is None for row in y_true):
        y_pred = check_rows(y_pred, NAMES[1])
        check_same_count(y_true, y_pred, NAMES)
        if all(row is None for row in y_true):
            raise ValueError("No sentence has labels to score against: y_true is all None.")
        y_pred = [() if a is None else b for a, b in zip(y_true, y_pred, strict=True)]
        y_true = [() if row is None else row for row in y_true]

    sides = check_rows(y_true, NAMES[0]), check_rows(y_pred, NAMES[1])
    are_spans = entities and holds_entities(*sides)

    def read(rows: Rows, name: str) -> Answers:
        if are_spans:
            return Answers(rows, rows, False, True)
        rows = _without_sentences(rows)
        pairs = split_pairs(rows, name)
        return Answers(rows, rows, False) if pairs is None else Answers(*pairs, True)

    gold, predicted = map(read, sides, NAMES)
    check_same_count(gold.words, predicted.words, NAMES)
    return gold, predicted


def number_tags(
    gold: Rows, predicted: Rows
) -> tuple[list[Symbol], np.ndarray, np.ndarray, np.ndarray | None]:
    """Return the distinct tags, sorted, and the number of each gold and each predicted tag.

    The last item marks the gold tags that are None, if any are.
    """
    try:
        gold_side, is_unknown = number_symbols(gold, NAMES[0], "tag"), None
    except TypeError:
        gold, is_unknown = fill_unknown(gold)
        if is_unknown.all():
            raise ValueError("No token has a label to score against: every tag is None.") from None
        gold_side = number_symbols(gold, NAMES[0], "tag")
    sides = [gold_side, number_symbols(predicted, NAMES[1], "tag")]
    tags = sorted_tags({tag for distinct, _ in sides for tag in distinct})
    first, second = (places_in(tags, distinct).take(numbers) for distinct, numbers in sides)
    return tags, first, second, is_unknown


def _sentence_numbers(rows: Rows) -> np.ndarray:
    return np.repeat(np.arange(len(rows)), lengths_of(rows))


def first_other_words(gold: Answers, predicted: Answers) -> int | None:
    """Return the first sentence in which both sides have pairs, but not of the same words."""
    if not (gold.paired and predicted.paired) or gold.words == predicted.words:
        return None
    rows = enumerate(zip(gold.words, predicted.words, strict=True))
    return next((i for i, (a, b) in rows if normalised(a) != normalised(b)), None)


def compare_tokens(gold: Answers, predicted: Answers) -> Comparison:
    """Compare tags position by position."""
    index = first_other_words(gold, predicted)
    if index is not None:
        raise ValueError(
            f"Sentence {index} has other words in y_pred than in y_true, so its tags cannot be "
            f"compared one by one. token_f1_score and segmentation_report compare spans."
        )
    check_same_lengths(gold.tags, predicted.tags, NAMES)
    tags, *numbers, is_unknown = number_tags(gold.tags, predicted.tags)
    sentences = _sentence_numbers(gold.tags)
    offsets = np.arange(len(sentences) + 1)
    starts, ends = offsets[:-1], offsets[1:]
    first, second = (LabelledSpans(sentences, starts, ends, labels) for labels in numbers)
    unknown = None if is_unknown is None else first.select(is_unknown)
    return Comparison(first, second, tags, len(gold.tags), unknown)


def _word_spans(words: Rows, labels: np.ndarray | None = None) -> LabelledSpans:
    lengths = word_lengths(words)
    sources = np.flatnonzero(lengths)
    lengths = lengths[sources]
    ends = np.cumsum(lengths)
    labels = np.zeros_like(sources) if labels is None else labels[sources]
    return LabelledSpans(_sentence_numbers(words)[sources], ends - lengths, ends, labels)


def compare_words(gold: Answers, predicted: Answers, *, tagged: bool = False) -> Comparison:
    """Compare words by the characters that they cover and, if `tagged`, by their tags."""
    if not check_spelling(join_words(gold.words, NAMES[0]), predicted.words, NAMES):
        gold, predicted = (
            side._replace(words=decomposed(side.words)) for side in (gold, predicted)
        )
    tags, first, second, is_unknown = (
        number_tags(gold.tags, predicted.tags) if tagged else ([""], None, None, None)
    )
    spans = _word_spans(gold.words, first)
    unknown = None
    if is_unknown is not None:
        unknown = spans.select(_word_spans(gold.words, is_unknown).labels)
    return Comparison(spans, _word_spans(predicted.words, second), tags, len(gold.words), unknown)


def compare_spans(gold: Rows, predicted: Rows) -> Comparison:
    """Compare entities that are given as (start, end, label). They may overlap."""
    check_same_count(gold, predicted, NAMES)
    sides = [
        [(index, *entity) for index, row in enumerate(check_entities(*side)) for entity in row]
        for side in zip((gold, predicted), NAMES, strict=True)
    ]
    # Each distinct entity gets a place of its own, so that no two overlap.
    places = {entity: place for place, entity in enumerate(sorted({*sides[0], *sides[1]}))}
    labels = sorted({entity[-1] for entity in places})

    def spans(entities: list[Any]) -> LabelledSpans:
        starts, sentences = np.array([(places[e], e[0]) for e in entities], int).reshape(-1, 2).T
        types = places_in(labels, (entity[-1] for entity in entities))
        return LabelledSpans(sentences, starts, starts + 1, types)

    return Comparison(spans(sides[0]), spans(sides[1]), labels, len(gold))


def token_accuracy(y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
    """Return the share of tokens with the right tag. Rows hold tags or (word, tag) pairs."""
    return compare_tokens(*read_answers(y_true, y_pred)).counts(sample_weight).total().recall


def span_f1(y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
    """Return F1 over word spans, or over (span, tag) when both sides hold (word, tag) pairs."""
    gold, predicted = read_answers(y_true, y_pred)
    comparison = compare_words(gold, predicted, tagged=gold.paired and predicted.paired)
    return comparison.counts(sample_weight).total().f1
