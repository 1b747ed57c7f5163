"""Parameters that apply without a refit: word lists and the like."""

from collections.abc import Callable, Sized
from copy import copy
from typing import Any, NamedTuple


class Reading(NamedTuple):
    """Such a parameter as it was when it was read.

    Comparing its entries at each call would cost too much. It is read again at a fit, when it is
    set, and when it has another length.
    """

    source: Any
    size: int
    entries: Any  # A copy, which is what a saved model gets.
    checked: Any

    @classmethod
    def of(cls, value: Any, check: Callable[[Any], object]) -> "Reading":
        if value is None:
            return cls(None, 0, None, None)
        checked = check(value)
        entries = value.copy() if hasattr(value, "copy") else value
        if isinstance(entries, list):  # An entry may be a list too.
            entries[:] = [copy(entry) if type(entry) is list else entry for entry in entries]
        return cls(value, len(value), entries, checked)

    def is_of(self, value: Sized | None) -> bool:
        return value is self.source and (value is None or len(value) == self.size)
