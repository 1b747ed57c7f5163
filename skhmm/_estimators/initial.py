"""Parameters that hold a fitted model: a CRF's `init`, and an `EntityTagger`'s `segmenter`."""

from typing import Any

from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

from skhmm._crf.initial import InitialModel
from skhmm._crf.state import CRFState
from skhmm._estimators.base import ChainEstimator
from skhmm._kinds import kind_of, unwrap
from skhmm._validation.checks import describe

# Is saved in place of a model that the parameter holds too.
_AS_PARAMETER = "parameter"


def read_model(value: Any, kind: str, name: str = "init") -> InitialModel | None:
    """Check the parameter, and copy its model so that no later change reaches it."""
    if value is None:
        return None
    model = _find(value, kind)
    if model is None:
        raise TypeError(f"{name} must be a fitted {kind} of skhmm's, got {describe(value)}.")
    if not model.__sklearn_is_fitted__():
        raise NotFittedError(
            f"{name} must be fitted, and this {type(model).__name__} is not. In a search's grid, "
            f"wrap it in sklearn.frozen.FrozenEstimator, or it is cloned without its fit."
        )
    twin = _copy(model)
    if "init" in vars(twin):  # The state holds all that came of it.
        twin.set_params(init=None)
    state = twin._fitted()
    takes_more = isinstance(state, CRFState) and (state.hmm is None or state.config.n_columns)
    return InitialModel(twin, twin._decoder(), state.classes, not takes_more)


def keeping_fit(value: Any) -> Any:
    """Return what a clone gets for the parameter: the fitted model, safe from its changes."""
    if isinstance(value, FrozenEstimator) or not hasattr(value, "fit"):
        return value
    return _copy(value) if isinstance(value, ChainEstimator) else FrozenEstimator(value)


def pack_model(value: Any, copied: InitialModel | None) -> object:
    """Return what to save for a model that was read from a parameter, which is saved too."""
    if copied is None:
        return None
    twin = copied.estimator
    model = None if value is None else _find(value, twin._kind)
    is_same = (
        model is not None
        and model._state is twin._state
        and model._readings.keys() == twin._readings.keys()
        and all(
            reading.is_of(getattr(model, name)) and reading.entries is getattr(twin, name)
            for name, reading in model._readings.items()
        )
    )
    return _AS_PARAMETER if is_same else twin


def unpack_model(value: Any, saved: Any, kind: str) -> InitialModel | None:
    if saved == _AS_PARAMETER and value is None:
        raise ValueError(f"its {kind} is missing")
    return read_model(value if saved == _AS_PARAMETER else saved, kind)


def _find(value: Any, kind: str) -> ChainEstimator | None:
    """Return the tagger or the segmenter that a value is or holds."""
    steps = [getattr(step, f"{kind}_", step) for step in unwrap(value)]
    found = [step for step in steps if kind_of(step) == kind]
    # A foreign step of a pipeline may change the input, and would be passed over.
    return found[0] if found and all(map(kind_of, steps)) else None


def _copy(model: ChainEstimator) -> ChainEstimator:
    """Copy the word lists as they were last read. The state never changes, so it is shared."""
    readings, twin = model._read_live(), object.__new__(type(model))
    twin.__dict__ = (
        {name: value for name, value in vars(model).items() if name != "_lock"}
        | {name: reading.entries for name, reading in readings.items()}
        | {"_readings": {name: r._replace(source=r.entries) for name, r in readings.items()}}
    )
    return twin
