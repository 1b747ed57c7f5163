"""Entities as (start, end, label), or as the dicts that annotation tools export."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise
from numbers import Real
from typing import Any

from skhmm._validation.checks import Rows, check_rows, is_named_pair

Entity = tuple[int, int, str]

EXAMPLE = '[[(0, 4, "LOC")], []]'


def read_entity(span: Any) -> Entity:
    match span:
        case (
            [start, end, str(label)]
            | {"start": start, "end": end, "label": str(label)}
            | {"start_offset": start, "end_offset": end, "label": str(label)}
        ) if _is_offset(start) and _is_offset(end):
            return int(start), int(end), str.__str__(label)
    raise ValueError(f"a span needs a start, an end and a string as label: {reprlib.repr(span)}")


def _is_offset(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0


def check_within(text: Sequence[Any] | None, entities: Iterable[Entity]) -> list[Entity]:
    entities = list(entities)
    for entity in entities:
        if not 0 <= entity[0] < entity[1] <= (entity[1] if text is None else len(text)):
            unit = "characters" if isinstance(text, str) else "tokens"
            bounds = "text" if text is None else f"text's {len(text)} {unit}"
            raise ValueError(
                f"the span {reprlib.repr(entity)} is empty, reversed or outside the {bounds}"
            )
    return entities


def holds_entities(*sides: Rows) -> bool:
    """Whether the first item is a span, and not a tag or a (word, tag) pair."""
    item = next(chain.from_iterable(row for rows in sides for row in rows), None)
    is_triple = isinstance(item, tuple | list) and len(item) == 3 and isinstance(item[0], Real)
    return is_triple or (isinstance(item, Mapping) and ("start" in item or not is_named_pair(item)))


def check_entities(
    y: Any, name: str, texts: Rows | None = None, *, may_overlap: bool = True
) -> list[list[Entity]]:
    """Return each text's entities in order. One that is given twice counts once."""
    rows = []
    for index, spans in enumerate(check_rows(y, name, EXAMPLE)):
        text = None if texts is None else texts[index]
        try:
            rows.append(sorted(set(check_within(text, map(read_entity, spans)))))
            for first, second in () if may_overlap else pairwise(rows[-1]):
                if first[1] > second[0]:
                    raise ValueError(f"the spans {first} and {second} overlap")
        except ValueError as error:
            shown = "" if text is None else f", {reprlib.repr(text)},"
            raise ValueError(f"Text {index}{shown} has a fault in {name}: {error}.") from None
    return rows
