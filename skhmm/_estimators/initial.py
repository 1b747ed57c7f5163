"""The `init` parameter of the conditional random fields."""

from typing import Any

from sklearn.exceptions import NotFittedError

from skhmm._crf.initial import InitialModel
from skhmm._crf.state import CRFState
from skhmm._estimators.base import ChainEstimator
from skhmm._kinds import kind_of, unwrap
from skhmm._validation.checks import describe


def find_model(init: Any, kind: str) -> ChainEstimator | None:
    """Return the tagger or the segmenter that `init` is or holds."""
    steps = [getattr(step, f"{kind}_", step) for step in unwrap(init)]
    found = [step for step in steps if kind_of(step) == kind]
    # A foreign step of a pipeline may change the input, and would be passed over.
    return found[0] if found and all(map(kind_of, steps)) else None


def read_init(init: Any, kind: str) -> InitialModel | None:
    """Check the parameter, and copy its model so that no later change reaches it."""
    if init is None:
        return None
    model = find_model(init, kind)
    if model is None:
        raise TypeError(f"init must be a fitted {kind} of skhmm's, got {describe(init)}.")
    if not model.__sklearn_is_fitted__():
        raise NotFittedError(
            f"init must be fitted, and this {type(model).__name__} is not. In a search's grid, "
            f"wrap it in sklearn.frozen.FrozenEstimator, or it is cloned without its fit."
        )
    readings = model._read_live()
    twin = object.__new__(type(model))
    # The state never changes, so it is shared. It holds all that came of the model's own `init`.
    twin.__dict__ = (
        {k: None if k == "init" else v for k, v in vars(model).items() if k != "_lock"}
        | {name: reading.entries for name, reading in readings.items()}
        | {"_readings": {name: r._replace(source=r.entries) for name, r in readings.items()}}
    )
    state = twin._fitted()
    takes_more = isinstance(state, CRFState) and (state.hmm is None or state.config.n_columns)
    return InitialModel(twin, twin._decoder(), state.classes, not takes_more)


def is_unchanged(init: Any, copied: InitialModel) -> bool:
    """Whether the parameter still holds the very model that was copied from it."""
    twin = copied.estimator
    model = find_model(init, twin._kind)
    if model is None or model._state is not twin._state:
        return False
    return (
        all(
            reading.is_of(getattr(model, name)) and reading.entries is getattr(twin, name)
            for name, reading in model._readings.items()
        )
        and model._readings.keys() == twin._readings.keys()
    )
