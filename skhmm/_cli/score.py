"""``skhmm score``."""

import json
import sys
from argparse import Namespace
from itertools import chain
from typing import Any

from skhmm._cli.alignment import align
from skhmm._cli.corpora import Labelled, Rows
from skhmm._cli.entities import paired_entities
from skhmm._cli.formats import FORMATS, JSON_LINES, Column, format_by_suffix
from skhmm._cli.streams import open_sink
from skhmm.io import read_words
from skhmm.metrics import segmentation_report, tagging_report
from skhmm.metrics._reports import _format_segmentation


def run(args: Namespace) -> None:
    """Write the report."""
    if (args.format or format_by_suffix(args.gold)) != JSON_LINES:
        report = _score_words(args)
    elif args.words or args.training:
        raise ValueError("--words and --training are for words and tags, not for entities.")
    else:
        X, y_true, y_pred = paired_entities(args)
        report = tagging_report(y_true, y_pred, X=X, output_dict=args.json)
    with open_sink("-") as sink:
        text = json.dumps(report, ensure_ascii=False, indent=2) + "\n" if args.json else report
        sink.write(text.encode())


def _score_words(args: Namespace) -> Any:
    """Report on the tags if both files tag the same words, or else on the words."""
    gold = Labelled(args.gold, args.format, "segmented", args)
    format, task = args.predicted_format or args.format, "answers" if gold.tags else None
    aligned = align(gold, Labelled(args.predicted, format, "segmented", args, task))
    gold, predicted = files = aligned.gold, aligned.predicted

    options: dict[str, Any] = {"output_dict": args.json or aligned.sentence_f1 is not None}
    if args.words:
        options["known_words"] = read_words(args.words, encoding=args.encoding)
    elif args.training:
        task = "tagger" if gold.format == "columns" else None
        training = Labelled(args.training, args.format, "segmented", args, task)
        training = training.as_written() if gold.is_as_written else training
        options["known_words"] = set(chain.from_iterable(training.words))

    if gold.filled and predicted.filled:
        ours = _predicted_column(gold, predicted)
        theirs = _gold_column(gold, predicted, ours)
        y_true, y_pred = gold.filled[theirs], predicted.filled[ours]
        if gold.words == predicted.words:
            report = tagging_report(y_true, y_pred, X=gold.words, **options)
        else:
            pairs = aligned.join(_pairs(gold.words, y_true), _pairs(predicted.words, y_pred))
            report = segmentation_report(*pairs, **options)
        if (theirs, ours) != (None, None):
            scored = f"{_name(predicted, ours)} against {_name(gold, theirs)}"
            print(f"Scored {scored}.", file=sys.stderr)
    else:
        # With the same words on both sides, only the tags can have been meant.
        if gold.words == predicted.words and all(FORMATS[f.format].tagged for f in files):
            raise ValueError(f"{(predicted if gold.filled else gold).name} has no tags to score.")
        report = segmentation_report(*aligned.join(gold.words, predicted.words), **options)
    if aligned.sentence_f1 is None:
        return report
    sentences = {"sentences": len(gold.words), "sentence_f1-score": aligned.sentence_f1}
    return report | sentences if args.json else _format_segmentation(report | sentences)


def _predicted_column(gold: Labelled, predicted: Labelled) -> Column | None:
    """Return the column that was added, or else named, or else changed."""
    changed = [key for key, rows in predicted.filled.items() if rows != gold.filled.get(key)]
    # `tag` adds a column beside the gold one, which would score 1 against itself.
    if gold.layout and predicted.layout[:-1] == gold.layout and changed == predicted.layout[-1:]:
        return changed[0]
    candidates = changed or list(predicted.filled)
    if predicted.named_column is not None or predicted.place in candidates:
        return _require(predicted, predicted.place)
    return _only(predicted, candidates)


def _gold_column(gold: Labelled, predicted: Labelled, ours: Column | None) -> Column | None:
    """Return the column that was named, or else in the same place, or else with the same tags."""
    if gold.named_column is not None:
        return _require(gold, gold.place)
    if gold.layout == predicted.layout:
        return _require(gold, ours)
    tags = set(chain.from_iterable(predicted.filled[ours]))
    alike = [
        key for key, rows in gold.filled.items() if 2 * len(tags - set(chain(*rows))) < len(tags)
    ]
    if all(gold.filled[key] == gold.tags for key in alike):
        return _require(gold, gold.place)
    return _only(gold, alike)


def _require(file: Labelled, column: Column | None) -> Column | None:
    if column not in file.filled:
        raise ValueError(f"There are no tags in {_name(file, column)}.")
    return column


def _only(file: Labelled, columns: list[Column | None]) -> Column | None:
    if len(columns) > 1:
        names = ", ".join(str(column) for column in file.layout if column in columns)
        raise ValueError(
            f"The tags could be in any of the columns {names} of "
            f"{file.name}; choose one with {FORMATS[file.format].column_option}."
        )
    return columns[0]


def _name(file: Labelled, column: Column | None) -> str:
    return file.name if column is None else f"column {column} of {file.name}"


def _pairs(words: Rows, tags: Rows) -> list[list[tuple[str, str]]]:
    return [list(zip(*sentence, strict=True)) for sentence in zip(words, tags, strict=True)]
