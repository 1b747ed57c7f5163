"""Attributes that are computed when first needed, by one thread."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


def lock_of(instance: object) -> AbstractContextManager[bool]:
    """Return an object's own lock, which it gets at the first call."""
    return vars(instance).setdefault("_lock", threading.RLock())


class once(Generic[Value]):
    """Like `functools.cached_property`, with a lock for each object that only first reads take."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        values = vars(instance)
        with lock_of(instance):
            if self._name not in values:
                values[self._name] = self._compute(instance)
        return values[self._name]
