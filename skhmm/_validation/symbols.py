"""Tokens and tags as numbers."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import Any, Literal

import numpy as np

from skhmm._validation.checks import Rows, Symbol, check_symbols
from skhmm._validation.packed import is_flat


def number_symbols(rows: Rows, name: str, item: str) -> tuple[list[Symbol], np.ndarray]:
    """Return the distinct symbols in order of appearance, and the number of every symbol."""
    if is_flat(rows) and (numbered := rows.numbered()):
        return numbered
    try:
        symbols, numbers = _number(rows)
        if {str}.issuperset(map(type, symbols)):
            return symbols, numbers
    except TypeError:
        pass  # Something cannot be hashed, and the check says what.
    # 1, 1.0 and True are one key, so only strings can be vouched for by the distinct symbols.
    return _number(check_symbols(rows, name, item))


def fill_unknown(rows: Rows) -> tuple[Rows, np.ndarray]:
    """Put one of the other tags in place of each None, and mark those positions."""
    if type(None) not in map(type, chain.from_iterable(rows)):
        return rows, np.zeros(sum(map(len, rows)), bool)
    tags = list(chain.from_iterable(rows))
    some = next((tag for tag in tags if isinstance(tag, str | int | np.integer)), "")
    filled = [[some if tag is None else tag for tag in row] for row in rows]
    return filled, np.array([tag is None for tag in tags], bool)


def number_tokens(rows: Rows) -> tuple[list[Symbol], np.ndarray]:
    """Like `number_symbols`, but canonically equal tokens are one, spelt in NFC."""
    tokens, numbers = number_symbols(rows, "X", "token")
    if (composed := normalised(tokens)) == tokens:
        return tokens, numbers
    tokens, places = _number([composed])
    return tokens, places.take(numbers)


def normalised(tokens: Iterable[Any], form: Literal["NFC", "NFD"] = "NFC") -> list[Any]:
    """Return the tokens, with the strings among them in a normal form of Unicode."""
    return [unicodedata.normalize(form, t) if isinstance(t, str) else t for t in tokens]


def _number(rows: Rows) -> tuple[list[Symbol], np.ndarray]:
    seen: dict[Symbol, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(seen.__getitem__, chain.from_iterable(rows)), np.int32)
    return list(seen), numbers


def sorted_tags(tags: Iterable[Symbol]) -> list[Symbol]:
    """Sort tags, integers before strings."""
    return sorted(tags, key=lambda tag: (isinstance(tag, str), tag))


def places_in(classes: Sequence[Symbol], tags: Iterable[Symbol]) -> np.ndarray:
    """Return the place of each tag in `classes`."""
    places = {tag: place for place, tag in enumerate(classes)}
    return np.array([places[tag] for tag in tags], np.int64)
