"""``skhmm score``."""

import json
from argparse import Namespace
from itertools import chain
from typing import Any

from skhmm._cli.corpora import Labelled, read_labelled
from skhmm._cli.streams import open_sink
from skhmm.io import read_words
from skhmm.metrics import segmentation_report, tagging_report

_N_NAMED = 10


def run(args: Namespace) -> None:
    """Report on the tags if both files tag the same words, or else on the words."""
    gold = read_labelled(args.gold, args.format, "segmented", args)
    format = args.predicted_format or args.format
    predicted = read_labelled(args.predicted, format, "segmented", args)
    _check_same_text(gold, predicted)

    options: dict[str, Any] = {"output_dict": args.json}
    if args.words:
        options["known_words"] = read_words(args.words, encoding=args.encoding)
    elif args.training:
        training = read_labelled(args.training, args.format, "segmented", args)
        options["known_words"] = set(chain.from_iterable(training.words))

    if gold.tags is None or predicted.tags is None:
        report = segmentation_report(gold.words, predicted.words, **options)
    elif gold.words == predicted.words:
        report = tagging_report(gold.tags, predicted.tags, X=gold.words, **options)
    else:
        pairs = _pairs(gold.words, gold.tags), _pairs(predicted.words, predicted.tags)
        report = segmentation_report(*pairs, **options)
    with open_sink("-") as sink:
        text = json.dumps(report, ensure_ascii=False, indent=2) + "\n" if args.json else report
        sink.write(text.encode())


def _pairs(words: list[list[str]], tags: list[list[str]]) -> list[list[tuple[str, str]]]:
    return [list(zip(*sentence, strict=True)) for sentence in zip(words, tags, strict=True)]


def _check_same_text(gold: Labelled, predicted: Labelled) -> None:
    """The metrics check this too, but know sentences where the user needs lines."""

    def text(words: list[str]) -> str:
        return "".join("".join(words).split())

    both = enumerate(zip(gold.words, predicted.words, strict=False))
    differing = [index for index, (left, right) in both if text(left) != text(right)]
    faults = []
    if len(gold.words) != len(predicted.words):
        faults.append(
            f"{gold.name} has {len(gold.words)} sentences "
            f"but {predicted.name} has {len(predicted.words)}."
        )
    if differing:
        more = f" and {len(differing) - _N_NAMED} more" if len(differing) > _N_NAMED else ""
        places = [
            f"{file.name}, line{'s' if len(differing) > 1 else ''} "
            + ", ".join(str(file.numbers[index]) for index in differing[:_N_NAMED])
            for file in (gold, predicted)
        ]
        faults.append(f"The text differs at {places[0]}{more} ({places[1]}).")
    if faults:
        raise ValueError(" ".join(faults))
