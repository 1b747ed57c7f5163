"""Features that the user made: a dict for each token, as sklearn-crfsuite takes them."""

from collections.abc import Mapping, Set
from numbers import Real
from typing import Any

import numpy as np

from skhmm._crf.config import CRFConfig
from skhmm._crf.features import Features, apply_templates, compile_templates, hash_spans, to_keys
from skhmm._crf.initial import INIT_ATTRIBUTES
from skhmm._unicode.tokens import spell_tokens
from skhmm._validation.checks import Rows, describe, lengths_of

# Scores are summed in single precision.
_GREATEST_VALUE = 1e15


class DictReader:
    """Gives the user's features, and those of an initial model that reads them too."""

    def __init__(self, config: CRFConfig) -> None:
        self._config = config
        attributes = () if config.init is None else INIT_ATTRIBUTES
        self._templates = compile_templates(config.templates, attributes)

    def __call__(self, rows: Rows, first: int) -> Features:
        features, init = read_dicts(self._config, rows, first), self._config.init
        if init is None:
            return features
        attributes = init.attributes(rows, first)
        return features.beside(apply_templates(self._templates, attributes, features.lengths))


def read_dicts(config: CRFConfig, rows: Rows, first: int) -> Features:
    """Check and flatten dicts of features; `first` numbers the rows in errors."""
    names: list[str] = []
    numbers: dict[int, float] = {}  # By place in `names`, the values that are not 1.
    offsets = [0]
    for index, row in enumerate(rows, first):
        for position, token in enumerate(row):
            try:
                if not isinstance(token, dict | Mapping):
                    raise TypeError("like the first training token, each must be a dict")
                _flatten(token, "", names, numbers)
            except (TypeError, ValueError, RecursionError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise kind(
                    f"Sentence {index} of X has {describe(token)} at position {position}; {error}."
                ) from None
            offsets.append(len(names))
    values = np.ones(len(names), np.float32)
    values[list(numbers)] = list(numbers.values())
    keys, *others = (
        to_keys(hash_spans(spell_tokens([names], 0, form))) for form in config.normal_forms
    )
    starts = np.array(offsets, np.int64)
    for other in others:
        places = np.flatnonzero(other != keys)
        keys, values = (
            np.insert(keys, places, other[places]),
            np.insert(values, places, values[places]),
        )
        starts += np.searchsorted(places, starts)
    return Features(lengths_of(rows), starts, keys, values)


def _flatten(features: Any, prefix: str, names: list[str], numbers: dict[int, float]) -> None:
    for key, value in features.items():
        if isinstance(value, str):
            names.append(f"{prefix}{key}:{value}")
        elif value is False:
            pass
        elif isinstance(value, float | int | np.bool_ | Real):
            # As Python's own number, since the limit may overflow a narrower type.
            number: Any = value.item() if isinstance(value, np.generic) else value
            if not abs(number) <= _GREATEST_VALUE:
                raise ValueError(f"the feature {key!r} is NaN or beyond ±{_GREATEST_VALUE:g}")
            if value:
                numbers[len(names)] = float(value)
                names.append(f"{prefix}{key}")
        elif isinstance(value, Mapping):
            _flatten(value, f"{prefix}{key}:", names, numbers)
        elif isinstance(value, np.ndarray) and value.ndim == 1:
            _flatten({key: value.tolist()}, prefix, names, numbers)
        elif isinstance(value, list | tuple | Set) and all(isinstance(v, str) for v in value):
            # Sorted, because a set's order changes from one process to the next.
            names += [f"{prefix}{key}:{item}" for item in sorted(value)]
        elif isinstance(value, list | tuple):
            _flatten(dict(enumerate(value)), f"{prefix}{key}:", names, numbers)
        else:
            raise TypeError(
                f"the feature {key!r} is {describe(value)}, not a string, a number, a bool, or a "
                f"list or dict of those"
            )
