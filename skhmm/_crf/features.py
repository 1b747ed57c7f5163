"""Features as keys, and the templates that make them from the attributes of positions.

A feature occurs at one position and scores the labels of a window around it, so "the word two
back" and "the next word" cost one look-up between them. The window is in the key's lowest bits.

Saved models hold keys, so the hash, the attributes and the templates are part of the saved format.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skhmm._numba.compile import inlined, kernel, signed, uncompiled, unsigned
from skhmm._numba.hints import no_unroll
from skhmm._structures.spans import Spans

# An attribute that a position lacks. No feature is made from it.
MISSING = 0
# An attribute that gives a feature its value counts in these parts of 1.
PARTS = 1024
WINDOW_BITS = 4

_OUTSIDE = -1
_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)
# The columns of compiled templates. Pairs of (attribute, offset) follow.
_WINDOW, _VALUE, _GATE, _N_PARTS, _FIRST_PART = range(5)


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


class Template(NamedTuple):
    """A feature that joins some attributes, each given as (attribute, offset)."""

    parts: Sequence[tuple[int, int]]
    before: int = 0  # How many earlier positions it scores, at most 3.
    after: int = 0
    value: int = -1  # The attribute that holds its value, if that is not 1.
    gate: int = -1  # An attribute without which the feature is not made.


def single(attribute: int, reach: int = 0) -> Template:
    """Return the template of one attribute, which scores `reach` positions on either side too."""
    return Template([(attribute, 0)], reach, reach)


@inlined
def extend(hashed: int, number: int) -> int:
    """Add a number to a hash. The HMMs' own hash is never saved, and so is free to change."""
    mixed = (unsigned(hashed) + unsigned(number) + unsigned(1)) * _MULTIPLIER
    return signed(mixed ^ mixed >> unsigned(31))


@inlined
def hash_span(codes: np.ndarray, start: int, stop: int) -> int:
    hashed = signed(_MULTIPLIER >> unsigned(1))
    for index in range(start, stop):
        no_unroll()
        hashed = extend(hashed, codes[unsigned(index)])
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


def compile_templates(templates: Sequence[Template]) -> np.ndarray:
    width = _FIRST_PART + 2 * max(len(template.parts) for template in templates)
    table = np.zeros((len(templates), width), np.int64)
    for row, (parts, before, after, value, gate) in zip(table, templates, strict=True):
        cells = [before << 2 | after, value, gate, len(parts), *np.ravel(parts)]
        row[: len(cells)] = cells
    return table


def apply_templates(templates: np.ndarray, attributes: np.ndarray, lengths: np.ndarray) -> Features:
    """`attributes` is int64, positions by attributes."""
    return Features(lengths, *_apply(templates, attributes, lengths))


def gated(gate: int, *templates: Template) -> list[Template]:
    return [template._replace(gate=gate) for template in templates]


@kernel
def _apply(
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
                hashed, complete = extend(0, number), True
                for part in range(templates[row, _N_PARTS]):
                    no_unroll()
                    column = unsigned(templates[row, unsigned(_FIRST_PART + 2 * part)])
                    at = position + templates[row, unsigned(_FIRST_PART + 2 * part + 1)]
                    attribute = attributes[unsigned(at), column] if start <= at < stop else _OUTSIDE
                    hashed = extend(hashed, attribute)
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
