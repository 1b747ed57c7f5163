"""Features that the user made: a dict or a list for each token, as python-crfsuite takes them."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from skhmm._crf.config import CRFConfig
from skhmm._crf.evidence import Evidence, NamedFeatures, name_labels
from skhmm._crf.features import Features, apply_templates, compile_templates, hash_spans, to_keys
from skhmm._crf.initial import INIT_ATTRIBUTES
from skhmm._unicode.tokens import spell_tokens
from skhmm._validation.checks import Rows, Symbol, describe, lengths_of

# Scores are summed in single precision.
GREATEST_VALUE = 1e15
# The plain types come first, since a test for an abstract class is slow.
_NUMBERS = (float, int, np.bool_, Real)


class _Flat(NamedTuple):
    names: list[str]
    numbers: dict[int, float]  # By place in `names`, the values that are not 1.
    offsets: list[int]


def are_features(rows: Rows) -> bool:
    """Whether training tokens are the user's own features, and not words or their columns.

    Lists of strings could be either. They are columns if they begin with a word and, but for
    slips, have one length.
    """
    token = next(chain.from_iterable(rows))
    if not isinstance(token, list):
        return isinstance(token, Mapping | Set)
    tokens = [token for token in chain.from_iterable(rows) if isinstance(token, list)]
    if not all(isinstance(item, str) for item in chain.from_iterable(tokens)):
        return False
    if Counter(map(len, tokens)).most_common(1)[0][1] < 0.99 * len(tokens):
        return True
    return all(token[:1] == ["bias"] or "=" in "".join(token[:1])[1:] for token in tokens)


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

    def evidence(self, row: Sequence[Any], classes: Sequence[Symbol]) -> Evidence:
        config, init = self._config, self._config.init
        own = [hash_features(flatten_rows([row], 0), [row], config.normal_forms)]
        if init is None:
            return Evidence((), {}, {}, own)
        table = dict(zip(INIT_ATTRIBUTES, init.attributes([row]).T, strict=True))
        return Evidence(config.templates, table, name_labels(table, "init_", init.classes), own)


def read_dicts(config: CRFConfig, rows: Rows, first: int) -> Features:
    """Check and flatten dicts of features; `first` numbers the rows in errors."""
    return hash_features(flatten_rows(rows, first), rows, config.normal_forms).features


def flatten_rows(rows: Rows, first: int) -> _Flat:
    names, numbers, offsets = flat = _Flat([], {}, [0])
    for index, row in enumerate(rows, first):
        for position, token in enumerate(row):
            try:
                if isinstance(token, dict | Mapping):
                    _flatten(token, "", names, numbers)
                elif isinstance(token, list | Set) and all(isinstance(v, str) for v in token):
                    names += token if isinstance(token, list) else sorted(token)
                else:
                    raise TypeError(
                        "like the first training token, each must be a dict of features or a "
                        "list of their names"
                    )
            except (TypeError, ValueError, RecursionError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise kind(
                    f"Sentence {index} of X has {describe(token)} at position {position}; {error}."
                ) from None
            offsets.append(len(names))
    return flat


def hash_features(flat: _Flat, rows: Rows, forms: Sequence[Any]) -> NamedFeatures:
    """A name that has several spellings in these normal forms becomes a feature for each."""
    names, numbers, offsets = flat
    values = np.ones(len(names), np.float32)
    values[list(numbers)] = list(numbers.values())
    keys, *others = (to_keys(hash_spans(spell_tokens([names], 0, form))) for form in forms)
    starts = np.array(offsets, np.int64)
    for other in others:
        if (places := np.flatnonzero(other != keys)).size:
            keys = np.insert(keys, places, other[places])
            values = np.insert(values, places, values[places])
            names = (
                np.array(names, object).repeat(1 + np.bincount(places, None, len(names))).tolist()
            )
            starts += np.searchsorted(places, starts)
    return NamedFeatures(Features(lengths_of(rows), starts, keys, values), names)


def _flatten(features: Any, prefix: str, names: list[str], numbers: dict[int, float]) -> None:
    for key, value in features.items():
        if isinstance(value, str):
            names.append(f"{prefix}{key}:{value}")
        elif value is False or value is None:  # Arrow gives None for a key that is absent.
            pass
        elif value is True:
            names.append(f"{prefix}{key}")
        elif not isinstance(value, dict) and isinstance(value, _NUMBERS):
            # As Python's own number, since the limit may overflow a narrower type.
            number: Any = value.item() if isinstance(value, np.generic) else value
            if not abs(number) <= GREATEST_VALUE:
                raise ValueError(f"the feature {key!r} is NaN or beyond ±{GREATEST_VALUE:g}")
            if value:
                numbers[len(names)] = float(value)
                names.append(f"{prefix}{key}")
        elif isinstance(value, (dict, Mapping)):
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
