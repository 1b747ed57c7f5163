"""Setting the parameters of a meta-estimator's parts."""

from collections.abc import Callable
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator

from skhmm._kinds import kind_of, unwrap


def set_nested(meta: BaseEstimator, params: dict[str, Any], **defaults: Callable[[], Any]) -> None:
    """Like `set_params`, but a part that is None first becomes its default, if it is addressed."""
    nested = {name: value for name, value in params.items() if "__" in name}
    BaseEstimator.set_params(meta, **{name: params[name] for name in params if name not in nested})
    for part, default in defaults.items():
        if getattr(meta, part) is None and any(name.startswith(f"{part}__") for name in nested):
            setattr(meta, part, default())
    BaseEstimator.set_params(meta, **nested)


def set_live(fitted: Any, path: str, params: dict[str, Any]) -> None:
    """Give the fitted copy of the part at `path` those of `params` that apply without a refit."""
    if kind_of(fitted) is not None:
        keys = {name: f"{path}__{name}" for name in fitted._LIVE}
        fitted.set_params(**{name: params[key] for name, key in keys.items() if key in params})
    elif steps := getattr(fitted, "steps", None):
        for name, step in steps:
            set_live(step, f"{path}__{name}", params)
    # A frozen model is the user's own, and no copy.
    elif not isinstance(fitted, FrozenEstimator) and (inner := unwrap(fitted)[0]) is not fitted:
        set_live(inner, f"{path}__estimator", params)
