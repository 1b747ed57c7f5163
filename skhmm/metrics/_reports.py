"""Reports on a tagger's and a segmenter's errors. Each is built as a dict, then laid out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from skhmm._scoring import (
    Comparison,
    SpanCounts,
    compare_spans,
    compare_tokens,
    compare_words,
    read_answers,
)
from skhmm._tables import format_table
from skhmm._validation.checks import (
    Rows,
    Symbol,
    as_list,
    check_rows,
    check_same_count,
    check_same_lengths,
    check_symbols,
    describe,
)
from skhmm._validation.entities import check_entities
from skhmm._validation.schemes import read_chunk_tags
from skhmm._validation.symbols import normalised
from skhmm.metrics._entities import compare_entities

_N_CONFUSIONS = 10
_N_EXAMPLES = 3
_SCORES = ("precision", "recall", "f1-score", "support", "predicted")


def tagging_report(
    y_true: Any,
    y_pred: Any,
    *,
    X: Any = None,
    known_words: Iterable[Symbol] | None = None,
    output_dict: bool = False,
) -> Any:
    """Report accuracy, the scores of each tag and entity type, and the commonest confusions.

    Parameters
    ----------
    y_true, y_pred : list of lists
        The gold and the predicted tags of each sentence, its (word, tag) pairs, or its
        entities as ``(start, end, label)``.
    X : list of lists, default=None
        The tokens or the entities' texts, which give each confusion its examples. Not needed
        with pairs.
    known_words : iterable, default=None
        The words of the training data, to score known and unknown words apart.
        It needs `X` or pairs.
    output_dict : bool, default=False
        Whether to return a dict, which `json.dumps` accepts, in place of text.

    Returns
    -------
    str or dict
        The dict has these keys, where "scores" is a dict of "precision", "recall", "f1-score",
        "support" (the gold count) and "predicted" (the predicted count):

        - "sentences", "tokens" and "accuracy";
        - "known" and "unknown", with `known_words`: each has "tokens" and "accuracy", which is
          None if there are no such tokens;
        - "tags": the scores of each tag;
        - "entities" and "entity_types", for chunk tags: the scores of all entities and of each
          type, counted as conlleval does;
        - "confusions": the ten commonest, each with "true", "predicted", "count" and "words".

        For spans there are only "sentences", "entities", "entity_types" and "confusions", in
        which None stands for no entity of that extent.
    """
    gold, predicted = read_answers(y_true, y_pred, entities=True)
    if gold.are_spans:
        if known_words is not None:
            raise ValueError("known_words needs tags, and these are (start, end, label) spans.")
        spans = _span_report(gold.tags, predicted.tags, X)
        return spans if output_dict else _format_tagging(spans)
    every_token = compare_tokens(gold, predicted)
    tokens = every_token.known()
    if X is None and (gold.paired or predicted.paired):
        X = gold.words if gold.paired else predicted.words
    words = None
    if X is not None:
        rows = check_symbols(check_rows(X, "X"), "X", "token")
        check_same_lengths(rows, gold.tags, ("X", "y_true"))
        flat = list(chain.from_iterable(rows))
        words = [flat[place] for place in tokens.gold.starts.tolist()]

    right = tokens.found()
    report: dict[str, Any] = {"sentences": tokens.n_sentences, **_accuracy(right)}
    if known_words is not None:
        if words is None:
            raise ValueError("known_words needs the tokens: pass X too, or (word, tag) pairs.")
        known = _is_known(words, _read_known_words(known_words))
        report |= {"known": _accuracy(right[known]), "unknown": _accuracy(right[~known])}
    report["tags"] = _scores_by_label(tokens)
    if read_chunk_tags(tokens.labels) is not None:
        entities = compare_entities(every_token)
        report["entities"] = _scores(entities.counts().total())
        report["entity_types"] = _scores_by_label(entities)
    report["confusions"] = _confusions(tokens, words)
    return report if output_dict else _format_tagging(report)


def segmentation_report(
    y_true: Any,
    y_pred: Any,
    *,
    known_words: Iterable[str] | None = None,
    output_dict: bool = False,
) -> Any:
    """Report the figures of the SIGHAN bakeoffs: word counts, recall, precision, F and OOV.

    Words are matched by their spans, as in `word_f1_score`.

    Parameters
    ----------
    y_true, y_pred : list of lists
        The gold and the predicted words of each text, or its (word, tag) pairs.
    known_words : iterable of str, default=None
        The words of the training data. Any other gold word is out of vocabulary (OOV).
    output_dict : bool, default=False
        Whether to return a dict, which `json.dumps` accepts, in place of text.

    Returns
    -------
    str or dict
        The dict has these keys:

        - "sentences", "gold_words", "predicted_words" and "correct_words";
        - "recall", "precision" and "f1-score";
        - "oov_rate", "oov_recall" and "iv_recall" (in-vocabulary recall), with `known_words`;
          each is None if there are no words to take it over;
        - "span_and_tag", if both sides hold pairs: "precision", "recall", "f1-score", "support"
          and "predicted", a word being right when both its span and its tag are.
    """
    gold, predicted = read_answers(y_true, y_pred)
    words = compare_words(gold, predicted)
    counts = words.counts().total()
    report: dict[str, Any] = {
        "sentences": words.n_sentences,
        "gold_words": int(counts.gold),
        "predicted_words": int(counts.predicted),
        "correct_words": int(counts.correct),
        "recall": counts.recall,
        "precision": counts.precision,
        "f1-score": counts.f1,
    }
    if known_words is not None:
        vocabulary = {" ".join(str(word).split()) for word in _read_known_words(known_words)}
        spelt = (" ".join(word.split()) for row in gold.words for word in row)
        known = _is_known([*filter(None, spelt)], vocabulary)
        found = words.found()
        report["oov_rate"] = _share(~known)
        report["oov_recall"] = _share(found[~known])
        report["iv_recall"] = _share(found[known])
    if gold.paired and predicted.paired:
        tagged = compare_words(gold, predicted, tagged=True)
        report["span_and_tag"] = _scores(tagged.counts().total())
    return report if output_dict else _format_segmentation(report)


def _span_report(gold: Rows, predicted: Rows, X: Any) -> dict[str, Any]:
    entities, texts = compare_spans(gold, predicted), None
    if X is not None:
        texts = as_list(X, "X", '["Oslo is cold."]')
        check_same_count(texts, gold, ("X", "y_true"))
    sides = check_entities(gold, "y_true", texts), check_entities(predicted, "y_pred", texts)
    wrong = defaultdict(list)
    for index, (ours, theirs) in enumerate(zip(*sides, strict=True)):
        missed, extra = (
            {e[:2]: e[2] for e in sorted({*a} - {*b})} for a, b in ((ours, theirs), (theirs, ours))
        )
        for extent in missed | extra:
            text = "" if texts is None else _as_text(texts[index][slice(*extent)])
            wrong[missed.get(extent), extra.get(extent)].append(text)
    confusions = [
        {
            "true": true,
            "predicted": guess,
            "count": len(found),
            "words": [text for text, _ in Counter(filter(None, found)).most_common(_N_EXAMPLES)],
        }
        for (true, guess), found in sorted(wrong.items(), key=lambda item: -len(item[1]))
    ]
    return {
        "sentences": entities.n_sentences,
        "entities": _scores(entities.counts().total()),
        "entity_types": _scores_by_label(entities),
        "confusions": confusions[:_N_CONFUSIONS],
    }


def _as_text(part: Any) -> str:
    if isinstance(part, str):
        return part
    return " ".join(str(token[0] if isinstance(token, tuple) else token) for token in part)


def _read_known_words(known_words: Any) -> set[Any]:
    hint = "known_words must be a flat collection of words, such as {w for row in X for w in row}"
    if isinstance(known_words, str | bytes) or not isinstance(known_words, Iterable):
        raise TypeError(f"{hint}; got {describe(known_words)}.")
    words = list(known_words)
    for word in words:
        if not isinstance(word, str | int | np.integer):
            raise TypeError(f"{hint}; it holds {describe(word)}.")
    return set(normalised(words))


def _is_known(words: Sequence[Any], vocabulary: set[Any]) -> np.ndarray:
    return np.fromiter(map(vocabulary.__contains__, normalised(words)), bool, len(words))


def _share(marks: np.ndarray) -> float | None:
    return float(marks.mean()) if len(marks) else None


def _accuracy(right: np.ndarray) -> dict[str, Any]:
    return {"tokens": len(right), "accuracy": _share(right)}


def _scores(counts: SpanCounts) -> dict[str, Any]:
    values = counts.precision, counts.recall, counts.f1, int(counts.gold), int(counts.predicted)
    return dict(zip(_SCORES, values, strict=True))


def _scores_by_label(comparison: Comparison) -> dict[Symbol, dict[str, Any]]:
    rows = zip(comparison.labels, *comparison.counts(), strict=True)
    return {label: _scores(SpanCounts(*counts)) for label, *counts in rows if any(counts)}


def _confusions(tokens: Comparison, words: Sequence[Symbol] | None) -> list[dict[str, Any]]:
    places = defaultdict(list)
    for place in np.flatnonzero(~tokens.found()).tolist():
        places[tokens.gold.labels[place], tokens.predicted.labels[place]].append(place)
    confusions = []
    for pair in sorted(places, key=lambda pair: (-len(places[pair]), pair))[:_N_CONFUSIONS]:
        examples = Counter(words[place] for place in places[pair]) if words else Counter()
        confusions.append(
            {
                "true": tokens.labels[pair[0]],
                "predicted": tokens.labels[pair[1]],
                "count": len(places[pair]),
                "words": [word for word, _ in examples.most_common(_N_EXAMPLES)],
            }
        )
    return confusions


def _format_scores(heading: str, rows: Iterable[tuple[Any, dict[str, Any]]]) -> str:
    lines = [(label, *scores.values()) for label, scores in rows]
    return format_table([(heading, *_SCORES), *lines], "<>>>>>")


def _format_tagging(report: dict[str, Any]) -> str:
    tables, has_tags = [], "tags" in report
    if has_tags:
        groups = {"all": report} | {k: report[k] for k in ("known", "unknown") if k in report}
        lines = [(name, group["accuracy"], group["tokens"]) for name, group in groups.items()]
        tables.append(format_table([("words", "accuracy", "tokens"), *lines], "<>>"))
    if "entities" in report:
        types = [(name or "(untyped)", row) for name, row in report["entity_types"].items()]
        tables.append(_format_scores("entity", [("(all)", report["entities"]), *types]))
    if has_tags:
        tables.append(_format_scores("tag", report["tags"].items()))
    space = " " if has_tags else " | "
    if confusions := report["confusions"]:
        heading = ("true", "predicted", "count", "words" if confusions[0]["words"] else "")
        rows = [
            (row["true"], row["predicted"], row["count"], space.join(map(str, row["words"])))
            for row in confusions
        ]
        tables.append(format_table([heading, *rows], "<<><"))
    return "\n\n".join(tables) + "\n"


def _format_segmentation(report: dict[str, Any]) -> str:
    names = {"oov_rate": "OOV rate", "oov_recall": "OOV recall", "iv_recall": "IV recall"}
    rows = [
        (names.get(key, key.replace("_", " ")), value)
        for key, value in report.items()
        if key != "span_and_tag"
    ]
    if tagged := report.get("span_and_tag"):
        rows += [
            (f"span-and-tag {key}", tagged[key]) for key in ("recall", "precision", "f1-score")
        ]
    return format_table(rows, "<>") + "\n"
