"""Setting the parameters of a meta-estimator's parts."""

from collections.abc import Callable
from typing import Any

from sklearn.base import BaseEstimator


def set_nested(meta: BaseEstimator, params: dict[str, Any], **defaults: Callable[[], Any]) -> None:
    """Like `set_params`, but a part that is None first becomes its default, if it is addressed."""
    nested = {name: value for name, value in params.items() if "__" in name}
    BaseEstimator.set_params(meta, **{name: params[name] for name in params if name not in nested})
    for part, default in defaults.items():
        if getattr(meta, part) is None and any(name.startswith(f"{part}__") for name in nested):
            setattr(meta, part, default())
    BaseEstimator.set_params(meta, **nested)
