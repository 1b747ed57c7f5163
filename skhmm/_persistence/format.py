"""A saved estimator: a version, its attributes, its fitted state, and a checksum of them all.

It is made of plain values and arrays, and names no private module.
"""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager
from typing import Any, TypeVar

from skhmm._persistence.arrays import checksum, require
from skhmm._persistence.migrations import MIGRATIONS
from skhmm._persistence.states import Packed
from skhmm._persistence.word_lists import pack_lists, unpack_lists

FORMAT_VERSION = len(MIGRATIONS) + 1

Method = TypeVar("Method", bound=Callable[..., Any])


def public_method(method: Method) -> Method:
    """Let skops save a bound method: it takes the method's module for that of its object."""
    method.__module__ = "skhmm"
    return method


def save(attributes: dict[str, Any], packed: Packed | None) -> dict[str, Any]:
    attributes, lists = pack_lists(attributes)
    saved = {"format_version": FORMAT_VERSION, "attributes": attributes}
    saved |= {"lists": lists} if lists else {}
    saved |= {} if packed is None else packed._asdict()
    return saved | {"crc": checksum_of(saved)}


def load(saved: dict[str, Any], name: str) -> tuple[dict[str, Any], Packed | None]:
    """Return what `save` was given, in any release. `name` is the estimator's class."""
    version = saved.get("format_version") if isinstance(saved, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ValueError(
            f"This {name} was saved in format {version} by a newer skhmm, and this one reads "
            f"formats up to {FORMAT_VERSION}. Upgrade skhmm to load it."
        )
    with damage_in(name):
        require(version in range(1, FORMAT_VERSION + 1), "it has no format version")
        require(saved.get("crc") == checksum_of(saved), "its checksum is wrong")
        for migrate in MIGRATIONS[saved["format_version"] - 1 :]:
            saved = migrate(saved, name)
        packed = Packed(saved["config"], saved["arrays"]) if "arrays" in saved else None
        return dict(saved["attributes"]) | unpack_lists(saved.get("lists", {})), packed


@contextmanager
def damage_in(name: str) -> Iterator[None]:
    """Report whatever a wrong part of a file raises as the file's fault."""
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise ValueError(f"This saved {name} is damaged: {error!r}") from error


def checksum_of(saved: Mapping[str, Any]) -> int | None:
    arrays = saved.get("arrays", {})
    if saved["format_version"] == 1:  # It covered the arrays alone.
        return checksum(arrays) if saved.keys() & {"settings", "arrays"} else None
    shapes = [(name, arrays[name].dtype.str[1:], arrays[name].shape) for name in sorted(arrays)]
    described = [saved["attributes"], saved.get("config"), shapes]
    for name, packed in saved.get("lists", {}).items():
        described += [name, packed["type"], sorted(packed["arrays"]), checksum(packed["arrays"])]
    text = json.dumps(described, default=_plain, skipkeys=True)
    return checksum(arrays, zlib.crc32(text.encode()))


def _plain(value: Any) -> Any:
    """Return a word list's or a number's contents. Other objects, such as estimators, are null."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return sorted(value, key=str)
    method = getattr(value, "tolist", None) or getattr(value, "to_list", None)
    return method and method()
