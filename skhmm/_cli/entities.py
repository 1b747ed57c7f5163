"""What ``train``, ``tag`` and ``score`` do with JSON Lines of texts and their entities."""

import json
import re
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from skhmm._cli.streams import Input, batches
from skhmm._validation.entities import Entity
from skhmm.io._entities import _KEYS, Record, json_line, parse_entities, render_entities
from skhmm.io._files import Lines, open_lines

# Where `tag` puts its answer in a record that has been labelled.
PREDICTED = "predicted_spans"


def read_records(path: str, args: Namespace) -> list[tuple[str, Record]]:
    """Return each record after its place, for errors."""
    with open_lines(sys.stdin.buffer if path == "-" else path, args.encoding) as lines:
        records = [
            (f"{lines.name}, line {r.number}", r) for r in parse_entities(lines, args.offsets)
        ]
    if not records:
        raise ValueError(f"{lines.name} holds no records.")
    if not any(record.is_labelled or PREDICTED in record.fields for _, record in records):
        raise ValueError(f"No record of {lines.name} has any of the keys {', '.join(_KEYS)}.")
    return records


@contextmanager
def naming_lines(places: Sequence[str]) -> Iterator[None]:
    """Turn the number of a text, in an estimator's error, into its file and line."""
    try:
        yield
    except ValueError as error:
        if not (places and (match := re.match(r"Text (\d+)", str(error)))):
            raise
        raise ValueError(f"{places[int(match[1])]}{str(error)[match.end() :]}") from error


def tag_records(model: Any, args: Namespace, source: Input) -> Iterator[str]:
    """Yield the input's records with the model's entities. Plain text has a record a line."""
    records: Iterator[Record]
    if args.format == "text":
        records = (Record(n, text, None, "spacy", {"text": text}) for n, text in source.lines())
    else:
        records = _hinted(parse_entities(source.lines(), args.offsets), bool(args.format))
    for batch in batches(records, lambda record: len(record.text), source.limit):
        answers = zip(batch, model.predict([record.text for record in batch]), strict=True)
        yield "".join(json_line(_answered(*answer, args), args.encoding) for answer in answers)


def _hinted(records: Iterator[Record], stated: bool) -> Iterator[Record]:
    try:
        yield from records
    except ValueError as error:
        is_text = not stated and "JSON record" in str(error)
        raise ValueError(f"{error}{is_text * ' For plain text, pass --format text.'}") from error


def _answered(record: Record, entities: list[Entity], args: Namespace) -> dict[str, Any]:
    fields = {key: value for key, value in record.fields.items() if key != PREDICTED}
    if record.is_labelled and not args.overwrite:
        return fields | {PREDICTED: _as_dicts(entities, "start", "end")}
    key = next((key for key in _KEYS if fields.get(key) is not None), "spans")
    if args.offsets == "utf-16" or (not args.offsets and record.style == "doccano"):
        entities = json.loads(render_entities(record.text, entities, "doccano"))["label"]
    if key in ("spans", "ents"):
        return fields | {key: _as_dicts(entities, "start", "end")}
    if key == "entities" and record.style == "doccano" and "cats" not in fields:
        return fields | {key: _as_dicts(entities, "start_offset", "end_offset")}
    return fields | {key: entities}


def _as_dicts(entities: list[Entity], start: str, end: str) -> list[dict[str, Any]]:
    return [dict(zip((start, end, "label"), entity, strict=True)) for entity in entities]


def paired_entities(args: Namespace) -> tuple[list[str], list[list[Entity]], list[list[Entity]]]:
    """Return the texts that the gold file accepts, their gold entities and the predicted ones."""
    gold, predicted = read_records(args.gold, args), read_records(args.predicted, args)
    if len(gold) != len(predicted):
        gold, predicted = ([i for i in side if i[1].is_accepted] for side in (gold, predicted))
    for (here, ours), (there, theirs) in zip(gold, predicted, strict=False):
        if ours.text != theirs.text:
            raise ValueError(f"The text differs at {here} ({there}).")
    if len(gold) != len(predicted):
        raise ValueError(
            f"{args.gold} has {len(gold)} records but {args.predicted} has {len(predicted)}."
        )
    pairs = [(g, p) for (_, g), p in zip(gold, predicted, strict=True) if g.is_accepted]
    y_pred = [_answer(*item) for _, item in pairs]
    return [g.text for g, _ in pairs], [g.entities or [] for g, _ in pairs], y_pred


def _answer(place: str, record: Record) -> list[Entity]:
    if PREDICTED not in record.fields:
        return record.entities or []
    line = json.dumps({"text": record.text, "spans": record.fields[PREDICTED]})
    try:
        return next(parse_entities(Lines("", [line]), "characters")).entities or []
    except ValueError as error:
        raise ValueError(f"{place}, {PREDICTED}:{str(error).partition(':')[2]}") from None
