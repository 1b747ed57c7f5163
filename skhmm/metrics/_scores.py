"""F1 over tokens, words and entities."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from skhmm._scoring import (
    Answers,
    SpanCounts,
    compare_spans,
    compare_tokens,
    compare_words,
    first_other_words,
    ratio,
    read_answers,
)
from skhmm._validation.checks import Symbol, as_list, describe
from skhmm.metrics._entities import compare_entities

_AVERAGES = ("micro", "macro", "weighted", None)


def token_f1_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Iterable[Symbol] | None = None,
    ignore: Symbol | Iterable[Symbol] | None = "O",
    average: str | None = "micro",
    sample_weight: Any = None,
) -> Any:
    """Compute F1 over the tags of tokens.

    Parameters
    ----------
    y_true, y_pred : list of lists
        The gold and the predicted tags of each sentence, or its (word, tag) pairs. If the pairs
        cut the text differently, a word is right when both its span and its tag are.
        Tokens whose gold tag is None are passed over.
    labels : list, default=None
        The tags to score, in place of all the tags that occur and are not ignored.
    ignore : tag, list of tags or None, default="O"
        The tags to leave out when `labels` is None. With none left out, micro F1 is accuracy.
    average : {"micro", "macro", "weighted"} or None, default="micro"
        Sum the counts of the tags; average their scores; average them by their gold counts;
        or return each tag's score, in the order of `labels`, or else sorted by tag.
    sample_weight : array-like of shape (n_sentences,), default=None
        The weight of each sentence.

    Returns
    -------
    float, or ndarray of shape (n_labels,)
        The score. It is 0 where there is nothing to count.

    Examples
    --------
    >>> token_f1_score([["B-X", "O", "O"]], [["B-X", "O", "B-X"]], ignore=None, average=None)
    array([0.66666667, 0.66666667])
    """
    gold, predicted = read_answers(y_true, y_pred)
    if first_other_words(gold, predicted) is None:
        comparison = compare_tokens(gold, predicted)
    else:
        comparison = compare_words(gold, predicted, tagged=True)
    counts = comparison.counts(sample_weight)

    if labels is not None:
        # A label that never occurs reads the zero that is appended below.
        numbers = {tag: number for number, tag in enumerate(comparison.labels)}
        chosen = [numbers.get(tag, -1) for tag in as_list(labels, "labels", '["NOUN", "VERB"]')]
    else:
        ignored = {ignore} if isinstance(ignore, str | int | np.integer | None) else set(ignore)
        chosen = [i for i in _occurring(counts) if comparison.labels[i] not in ignored]
    return _average(SpanCounts(*(np.append(values, 0)[chosen] for values in counts)), average)


def word_f1_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """Compute F1 over words, a word being right when it starts and ends where a gold word does.

    Parameters
    ----------
    y_true, y_pred : list of lists
        The gold and the predicted words of each text. Both must spell the same characters,
        whitespace aside, and a word with whitespace in it counts as its parts. Of (word, tag)
        pairs only the words are scored; `token_f1_score` scores their spans and tags together.
    sample_weight : array-like of shape (n_sentences,), default=None
        The weight of each sentence.

    Returns
    -------
    float
        The score, from counts summed over all the texts. It is 0 if there are no words.

    Examples
    --------
    >>> word_f1_score([["我", "看", "书"]], [["我", "看书"]])
    0.4
    """
    return compare_words(*read_answers(y_true, y_pred)).counts(sample_weight).total().f1


def entity_f1_score(
    y_true: Any,
    y_pred: Any,
    *,
    strict: bool = False,
    scheme: str = "auto",
    average: str | None = "micro",
    sample_weight: Any = None,
) -> Any:
    """Compute F1 over entities or chunks, one being right when its extent and its type are.

    Parameters
    ----------
    y_true, y_pred : list of lists
        The gold and the predicted chunk tags of each sentence, such as ``B-LOC`` and ``O``, or
        its (word, tag) pairs. If the pairs cut the text differently, extents are in characters.
        A gold tag of None is unknown: entities on or next to it do not count, on either side.
        A row may also hold the entities themselves, as ``(start, end, label)``.
    strict : bool, default=False
        If False, read the tags as the conlleval script does: a stray ``I-LOC`` starts an entity.
        If True, entities that break the scheme do not count, on either side.
    scheme : {"auto", "IOB1", "IOB2", "IOE1", "IOE2", "BIOES", "BILOU", "BMES"}, default="auto"
        The scheme for strict scoring. "auto" takes the one that most gold entities obey.
    average : {"micro", "macro", "weighted"} or None, default="micro"
        Sum the counts of the types; average their scores; average them by their gold counts;
        or return the score of each type that occurs, sorted by type.
    sample_weight : array-like of shape (n_sentences,), default=None
        The weight of each sentence.

    Returns
    -------
    float, or ndarray of shape (n_types,)
        The score. It is 0 if there are no entities.

    Examples
    --------
    >>> y_true, y_pred = [["B-X", "I-X"]], [["I-X", "I-X"]]
    >>> entity_f1_score(y_true, y_pred), entity_f1_score(y_true, y_pred, strict=True)
    (1.0, 0.0)
    """
    if not isinstance(strict, bool | np.bool_):
        raise TypeError(f"strict must be True or False, got {describe(strict)}.")
    if strict and scheme is None:
        raise ValueError("strict=True needs a scheme: name one, or leave it as 'auto'.")
    if not strict and scheme != "auto":
        raise ValueError(f"scheme={scheme!r} has no effect unless strict=True.")
    gold, predicted = read_answers(y_true, y_pred, entities=True)
    if gold.are_spans:
        entities = compare_spans(gold.tags, predicted.tags)
    else:
        if first_other_words(gold, predicted) is None:
            tokens = compare_tokens(gold, predicted)
        else:
            tokens = compare_words(_without_spaces(gold), _without_spaces(predicted), tagged=True)
        entities = compare_entities(tokens, scheme if strict else None)
    counts = entities.counts(sample_weight)
    return _average(SpanCounts(*(values[_occurring(counts)] for values in counts)), average)


def _without_spaces(answers: Answers) -> Answers:
    # Taken as its parts, the word "New York" with the tag B-LOC would be two entities.
    words = [["".join(str(word).split()) for word in row] for row in answers.words]
    return answers._replace(words=words)


def _occurring(counts: SpanCounts) -> np.ndarray:
    # A sentence of weight 0 is absent, so its labels must not dilute a macro average.
    return np.flatnonzero(counts.gold + counts.predicted)


def _average(counts: SpanCounts, average: str | None) -> Any:
    if average not in _AVERAGES:
        raise ValueError(f"average must be one of {_AVERAGES}, got {describe(average)}.")
    if average is None:
        return counts.f1
    if average == "micro":
        return counts.total().f1
    weights = counts.gold if average == "weighted" else np.ones(len(counts.gold))
    return ratio((counts.f1 * weights).sum(), weights.sum())
