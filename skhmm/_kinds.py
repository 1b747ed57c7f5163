"""What kind of estimator an object is, whatever it is wrapped in."""

from inspect import getattr_static
from typing import Any

# Where a search, BaumWelch and FrozenEstimator keep the model that does the work.
_WRAPPED = ("best_estimator_", "estimator_", "estimator")


def kind_of(step: object) -> str | None:
    """Return the `_kind` that a step declares, such as "tagger" or "segmenter"."""
    # Plain getattr would be answered for a wrapper by what it wraps.
    return getattr_static(step, "_kind", None)


def unwrap(estimator: Any) -> list[Any]:
    """Return the steps that input passes through, in order, out of any meta-estimators."""
    if kind_of(estimator) is not None:
        return [estimator]
    for name in _WRAPPED:
        if getattr_static(estimator, name, None) is not None:
            return unwrap(getattr(estimator, name))
    steps = [step for _, step in getattr(estimator, "steps", ())]
    parts = [part for step in steps if step not in (None, "passthrough") for part in unwrap(step)]
    return parts or [estimator]
