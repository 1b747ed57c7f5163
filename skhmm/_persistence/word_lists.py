"""Large word lists as arrays. Item by item, skops would take minutes over a dictionary."""

from collections import Counter
from typing import Any

import numpy as np

from skhmm._persistence.arrays import Arrays

_FEW_WORDS = 1000
_KINDS = {kind.__name__: kind for kind in (list, tuple, set, frozenset, dict, Counter)}

# By attribute: the name of its type, and its arrays.
PackedLists = dict[str, dict[str, Any]]


def pack_lists(attributes: dict[str, Any]) -> tuple[dict[str, Any], PackedLists]:
    """Return the attributes that stay as they are, and the others packed."""
    packed = {
        name: {"type": type(value).__name__, "arrays": arrays}
        for name, value in attributes.items()
        if type(value) in _KINDS.values() and len(value) > _FEW_WORDS and (arrays := _pack(value))
    }
    return {name: value for name, value in attributes.items() if name not in packed}, packed


def unpack_lists(packed: PackedLists) -> dict[str, Any]:
    return {name: _KINDS[p["type"]](_unpack(p["arrays"])) for name, p in packed.items()}


def _pack(words: Any) -> Arrays | None:
    """Decline unless the words, and any values, are plain strings or numbers."""
    columns = {"words": list(words)} | (
        {"values": [*words.values()]} if isinstance(words, dict) else {}
    )
    arrays = {}
    for name, column in columns.items():
        kinds = {*map(type, column)}
        if kinds == {str} and (text := "\0".join(column)).count("\0") == len(column) - 1:
            arrays[name] = np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)
        elif name == "values" and kinds <= {int, float} and max(map(abs, column)) < 2**53:
            arrays["numbers"] = np.array(column, np.int64 if kinds == {int} else np.float64)
        else:
            return None
    return arrays


def _unpack(arrays: Arrays) -> Any:
    def strings(name: str) -> list[str]:
        return arrays[name].tobytes().decode("utf-8", "surrogatepass").split("\0")

    words = strings("words")
    if len(arrays) == 1:
        return words
    values = arrays["numbers"].tolist() if "numbers" in arrays else strings("values")
    return dict(zip(words, values, strict=True))
