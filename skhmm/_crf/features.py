"""Features as keys, and the templates that make them from the attributes of positions.

A feature occurs at one position and scores the labels of a window around it, so "the word two
back" and "the next word" cost one look-up between them. The window is in the key's lowest bits.

A model is saved with its templates, which name their attributes. It holds keys, so the hash and the
meaning of each attribute must never change; new attributes and templates may be added anywhere.
"""

import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skhmm._numba.compile import inlined, kernel, signed, uncompiled, unsigned
from skhmm._numba.hints import no_unroll
from skhmm._structures.hashing import mix
from skhmm._structures.spans import Spans

# An attribute that a position lacks. No feature is made from it.
MISSING = 0
# An attribute that gives a feature its value counts in these parts of 1.
PARTS = 1024
WINDOW_BITS = 4

_OUTSIDE = -1
_SPAN_SEED = 0x6B747F5C332CFEC9
# The columns of compiled templates. Pairs of (attribute, offset) follow.
_SALT, _WINDOW, _VALUE, _GATE, _N_PARTS, _FIRST_PART = range(6)
_PART = re.compile(r"(\w+)(?:\[([+-]\d)\])?")


class Features(NamedTuple):
    """The features of a batch of sentences."""

    lengths: np.ndarray  # int64 (sentences,)
    offsets: np.ndarray  # int64 (positions + 1,): each position's first feature
    keys: np.ndarray  # int64 (features,)
    values: np.ndarray  # float32 (features,)

    @staticmethod
    def joined(parts: Sequence["Features"]) -> "Features":
        lengths, offsets, keys, values = zip(*parts, strict=True)
        starts = np.cumsum(np.concatenate([[0], *map(np.diff, offsets)]))
        return Features(np.concatenate(lengths), starts, *map(np.concatenate, (keys, values)))

    def beside(self, other: "Features") -> "Features":
        """Return the features that the same positions have here and in `other`."""
        places = self.offsets[1:].repeat(np.diff(other.offsets))
        keys, values = (np.insert(self[i], places, other[i]) for i in (2, 3))
        return Features(self.lengths, self.offsets + other.offsets, keys, values)


class Template(NamedTuple):
    """A kind of feature. Its name lists the attributes that it joins, as in "word[-1] shape"."""

    name: str
    before: int = 0  # How many earlier positions it scores, at most 3.
    after: int = 0
    value: str | None = None  # The attribute that holds its value, if that is not 1.
    gate: str | None = None  # An attribute without which the feature is not made.
    salt: int | None = None  # What its features' hashes start from. By default, the name does.

    @property
    def parts(self) -> list[tuple[str, int]]:
        """Each attribute, with its offset."""
        return [(name, int(offset or 0)) for name, offset in _PART.findall(self.name)]


def around(name: str, reach: int) -> Template:
    """Return a template that also scores `reach` positions on either side."""
    return Template(name, reach, reach)


@inlined
def hash_span(codes: np.ndarray, start: int, stop: int) -> int:
    hashed = signed(_SPAN_SEED)
    for index in range(start, stop):
        no_unroll()
        hashed = mix(hashed, codes[unsigned(index)])
    return hashed


@inlined
def to_key(hashed: int, window: int) -> int:
    """Keep 58 bits of a hash, which makes it unlikely that any two features share a key."""
    return (hashed & (2**58 - 1)) << WINDOW_BITS | window


def to_keys(hashes: np.ndarray) -> np.ndarray:
    """Return the keys of features that score their own position only."""
    return uncompiled(to_key)(hashes, 0)


@inlined
def window_of(key: int) -> tuple[int, int]:
    """Return how many positions before its own a feature scores, and how many in all."""
    before = key >> 2 & 3
    return before, before + 1 + (key & 3)


def compile_templates(templates: Sequence[Template], attributes: Sequence[str]) -> np.ndarray:
    """Return templates as kernels read them. `attributes` names the columns that they will get."""
    columns = {name: column for column, name in enumerate(attributes)} | {None: -1}
    width = _FIRST_PART + 2 * max((len(template.parts) for template in templates), default=0)
    table = np.zeros((len(templates), width), np.int64)
    for row, template in zip(table, templates, strict=True):
        name, before, after, value, gate, salt = template
        if not {before, after} <= {0, 1, 2, 3}:
            raise ValueError(f"The template {name!r} reaches more than 3 positions.")
        salt = zlib.crc32(f"{name}*{value}".encode()) if salt is None else salt
        parts = [number for part, at in template.parts for number in (columns[part], at)]
        cells = [salt, before << 2 | after, columns[value], columns[gate], len(parts) // 2, *parts]
        row[: len(cells)] = cells
    return table


def apply_templates(templates: np.ndarray, attributes: np.ndarray, lengths: np.ndarray) -> Features:
    """`attributes` is int64, positions by attributes."""
    return Features(lengths, *make_features(templates, attributes, lengths))


def gated(gate: str, *templates: Template) -> list[Template]:
    return [template._replace(gate=gate) for template in templates]


@kernel
def make_features(
    templates: np.ndarray, attributes: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    offsets = np.empty(len(attributes) + 1, np.int64)
    keys = np.empty(len(attributes) * len(templates), np.int64)
    values = np.empty(len(keys), np.float32)
    size, stop = 0, 0
    for length in lengths:
        start, stop = stop, stop + length
        for position in range(start, stop):
            offsets[position] = size
            for number in range(len(templates)):
                row, gate = unsigned(number), templates[number, _GATE]
                if gate >= 0 and attributes[unsigned(position), unsigned(gate)] == MISSING:
                    continue
                hashed, complete = mix(0, templates[row, _SALT]), True
                for part in range(templates[row, _N_PARTS]):
                    no_unroll()
                    column = unsigned(templates[row, unsigned(_FIRST_PART + 2 * part)])
                    at = position + templates[row, unsigned(_FIRST_PART + 2 * part + 1)]
                    attribute = attributes[unsigned(at), column] if start <= at < stop else _OUTSIDE
                    hashed = mix(hashed, attribute)
                    complete &= attribute != MISSING
                source = templates[row, _VALUE]
                value = PARTS if source < 0 else attributes[position, unsigned(source)]
                keys[unsigned(size)] = to_key(hashed, templates[row, _WINDOW])
                values[unsigned(size)] = value / PARTS
                size += complete
    offsets[stop] = size
    return offsets, keys[:size], values[:size]


@kernel
def hash_spans(spans: Spans) -> np.ndarray:
    hashes = np.empty(len(spans.starts), np.int64)
    for span in range(len(hashes)):
        hashes[span] = hash_span(spans.codes, spans.starts[span], spans.stops[span])
    return hashes
