"""Showing an estimator without going through its word lists."""

from collections.abc import Collection
from typing import Any

from sklearn.base import BaseEstimator

# As many as scikit-learn shows. It formats all the others too, before it leaves them out.
_MOST_ENTRIES = 30


class _Summary(str):
    def __repr__(self) -> str:
        return str(self)


def short_repr(estimator: BaseEstimator, N_CHAR_MAX: int = 700) -> str:
    """Return scikit-learn's text for an estimator, with only the size of each long list."""
    return _abridged(estimator).__repr__(N_CHAR_MAX)


def _abridged(value: Any) -> Any:
    kind = type(value)
    if isinstance(value, BaseEstimator):
        params = {name: _abridged(given) for name, given in value.get_params(deep=False).items()}
        # The printer takes the defaults from the signature of __init__.
        methods = {"__init__": kind.__init__, "get_params": lambda self, deep=True: params}
        return object.__new__(type(kind.__name__, (BaseEstimator,), methods))
    # Strings are no lists, and arrays and columns abridge themselves.
    if not isinstance(value, Collection) or isinstance(value, str) or hasattr(value, "shape"):
        return value
    if len(value) > _MOST_ENTRIES:
        return _Summary(f"<{kind.__name__} of {len(value):,} entries>")
    if type(value) is dict:
        return {key: _abridged(item) for key, item in value.items()}
    return kind(map(_abridged, value)) if kind in (list, tuple) else value
