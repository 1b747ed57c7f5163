"""JSON Lines of texts and their entities, as doccano, Prodigy and spaCy write them."""

import json
import re
import reprlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from skhmm._validation.checks import check_rows, check_same_count, check_texts, describe
from skhmm._validation.entities import Entity, check_within, read_entity

from ._conventions import is_blank, is_comment
from ._files import File, Lines, open_lines, output_encoding, write_text

# In order of precedence: Prodigy may put a "label" beside "spans", and spaCy "spans" beside "ents".
_KEYS = ("ents", "spans", "entities", "label", "labels")
# What takes two units in UTF-16, which doccano counts in because JavaScript does.
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


def read_entities(
    path: File, *, offsets: str | None = None, encoding: str = "utf-8"
) -> tuple[list[str], list[list[Entity]]]:
    """Read JSON Lines of texts and entities, as doccano, Prodigy or spaCy export them.

    Records that Prodigy marks "reject" or "ignore" are left out.

    Parameters
    ----------
    path : path or open file
        The file, plain or gzipped.
    offsets : {"characters", "utf-16"}, optional
        What the file's offsets count; the two differ after an emoji. By default, UTF-16 units
        in doccano's shapes and characters in the others.
    encoding : str, default="utf-8"
        The file's encoding.

    Returns
    -------
    X : list of str
        The texts.
    y : list of lists of (int, int, str)
        Each text's ``(start, end, label)``, in order, such that ``text[start:end]`` is the entity.
    """
    if offsets not in (None, "characters", "utf-16"):
        raise ValueError(f'offsets must be "characters" or "utf-16", got {describe(offsets)}.')
    with open_lines(path, encoding) as lines:
        records = [record for record in parse_entities(lines, offsets) if record.is_accepted]
    # Prodigy leaves the key out where there are none, but so does a file of another shape.
    if records and not any(record.is_labelled for record in records):
        raise lines.error(records[0].number, f"no record has any of the keys {', '.join(_KEYS)}")
    return [record.text for record in records], [record.entities or [] for record in records]


def write_entities(
    path: File, X: Any, y: Any, style: str = "spacy", *, encoding: str = "utf-8"
) -> None:
    """Write a text and its entities on each line, as JSON.

    Parameters
    ----------
    path : path or open file
        Where to write. A path that ends in ``.gz`` is gzipped.
    X : list of str
        The texts.
    y : list of lists of (int, int, str)
        Each text's ``(start, end, label)``, counted in characters.
    style : {"spacy", "doccano"}, default="spacy"
        "spacy" writes the ``"spans"`` that Prodigy reads, in spaCy's offsets. "doccano" writes
        ``"label"``, counted in UTF-16 units.
    encoding : str, default="utf-8"
        The file's encoding.
    """
    if style not in ("spacy", "doccano"):
        raise ValueError(f'style must be "spacy" or "doccano", got {describe(style)}.')
    X, y = check_texts(X), check_rows(y, "y", '[[(0, 3, "LOC")], []]')
    check_same_count(X, y, ("X", "y"))
    lines, target = [], output_encoding(path, encoding)
    for index, (text, spans) in enumerate(zip(X, y, strict=True)):
        try:
            entities = check_within(text, map(read_entity, spans))
        except ValueError as error:
            raise ValueError(f"Text {index} cannot be written: {error}.") from None
        lines.append(render_entities(text, entities, style, target))
    write_text(path, "".join(lines), encoding)


def render_entities(
    text: str, entities: Iterable[Entity], style: str = "spacy", encoding: str = "utf-8"
) -> str:
    """Return one text's line."""
    record: dict[str, Any] = {"text": text}
    if style == "doccano":
        astral = [match.start() for match in _ASTRAL.finditer(text)]
        record["label"] = [
            [start + bisect_left(astral, start), end + bisect_left(astral, end), label]
            for start, end, label in entities
        ]
    else:
        record["spans"] = [{"start": s, "end": e, "label": label} for s, e, label in entities]
    return json_line(record, encoding)


def json_line(record: dict[str, Any], encoding: str) -> str:
    line = json.dumps(record, ensure_ascii=False)
    # Escapes carry what the encoding lacks, and what some readers take for a line break.
    is_safe = line.encode(encoding, "replace").decode(encoding, "replace").splitlines() == [line]
    return (line if is_safe else json.dumps(record)) + "\n"


class Record(NamedTuple):
    """One line. `entities` is None if it has no key for them, and `fields` is all its JSON."""

    number: int
    text: str
    entities: list[Entity] | None
    style: str
    fields: dict[str, Any]

    @property
    def is_labelled(self) -> bool:
        """No entities is a label too, and Prodigy then leaves the key out."""
        return self.entities is not None or "answer" in self.fields

    @property
    def is_accepted(self) -> bool:
        """Whether Prodigy's annotator, if any, stood by the record."""
        return self.fields.get("answer") not in ("reject", "ignore")


def parse_entities(lines: Lines, offsets: str | None = None) -> Iterator[Record]:
    """Yield each line's record."""
    for number, line in lines:
        if not is_blank(line) and not is_comment(line, could_be_data=False):
            try:
                record = _record(number, json.loads(line), offsets)
            except json.JSONDecodeError as error:
                cause = f"expected one JSON record a line; {error.msg} at character {error.colno}"
                raise lines.error(number, cause) from None
            except (ValueError, RecursionError) as error:
                raise lines.error(number, str(error)) from None
            yield record


def _record(number: int, fields: Any, offsets: str | None) -> Record:
    match fields:
        case [str(text), dict(annotations)]:
            fields = {"text": text, **annotations}
        # Some versions of doccano call the text "data".
        case {"text": str(text)} | {"data": str(text)}:
            pass
        case _:
            raise ValueError(f'expected a record with a "text", found {reprlib.repr(fields)}')
    key = next((key for key in _KEYS if fields.get(key) is not None), None)
    if key is None:
        return Record(number, text, None, "spacy", fields)
    spans = fields[key]
    if not isinstance(spans, list):
        raise ValueError(f'"{key}" must be a list of spans, found {reprlib.repr(spans)}')
    is_doccano = (
        key in ("label", "labels")
        or (key == "entities" and "cats" in fields)
        or any(isinstance(span, dict) and "start_offset" in span for span in spans)
    )
    entities = _in_characters(text, list(map(read_entity, spans)), offsets, is_doccano)
    for span, (start, end, _) in zip(spans, entities, strict=True):
        if isinstance(span, dict) and span.get("text", text[start:end]) != text[start:end]:
            found, stated = reprlib.repr(text[start:end]), reprlib.repr(span["text"])
            raise ValueError(f"the offsets of the span {stated} give {found}")
    return Record(number, text, sorted(entities), "doccano" if is_doccano else "spacy", fields)


def _in_characters(
    text: str, entities: list[Entity], offsets: str | None, is_doccano: bool
) -> list[Entity]:
    starts = [match.start() + i for i, match in enumerate(_ASTRAL.finditer(text))]
    converted = [
        (start - bisect_left(starts, start), end - bisect_left(starts, end), label)
        for start, end, label in entities
    ]
    readings = {"characters": entities, "utf-16": converted}
    chosen = readings.pop(offsets or ("utf-16" if is_doccano else "characters"))
    # Scripts often write one tool's shape with the other's count.
    ((name, other),) = readings.items()
    if not offsets and other != chosen and _fits(text, other) and not _fits(text, chosen):
        raise ValueError(
            f"the spans fit the words only if they count {name}, which is unusual in this shape; "
            f'say what they count, with offsets="characters" or offsets="utf-16"'
        )
    return check_within(text, chosen)


def _fits(text: str, entities: list[Entity]) -> bool:
    """Whether no entity has a space at either end or cuts a Latin word."""

    def cuts(position: int) -> bool:
        pair = text[max(position - 1, 0) : position + 1]
        return len(pair) == 2 and pair.isascii() and pair.isalnum()

    return all(
        0 <= start < end <= len(text)
        and not (text[start].isspace() or text[end - 1].isspace() or cuts(start) or cuts(end))
        for start, end, _ in entities
    )
