"""One sentence's features by name, and the scores that each gives."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from skhmm._crf.features import Features, Template, apply_templates, compile_templates
from skhmm._crf.weights import Weights
from skhmm._validation.checks import Symbol

# No feature scores a position farther from its own.
_REACH = 3
_WIDTH = 2 * _REACH + 1
# These would be unclear without a word on whose they are.
_OF_THE_HMM = ("best", "second", "third", "sureness")

# What a feature joins: each attribute, with its offset and its value in writing.
_Parts = tuple[tuple[str, int, str], ...]


class NamedFeatures(NamedTuple):
    features: Features
    names: str | Sequence[str]  # One for them all, or one for each.


class Evidence(NamedTuple):
    templates: Sequence[Template]
    attributes: Mapping[str, np.ndarray]
    shown: Mapping[str, Sequence[Any]]  # What the attributes that are hashes stand for.
    own: Sequence[NamedFeatures]  # The features that no template makes.


def name_labels(
    attributes: Mapping[str, np.ndarray], prefix: str, classes: Sequence[Symbol]
) -> dict[str, Sequence[Any]]:
    """Return the tags that the posteriors of a model rank first, second and third."""
    names = (prefix + rank for rank in _OF_THE_HMM[:3])
    return {name: [classes[label - 1] for label in attributes[name].tolist()] for name in names}


def differences(
    evidence: Evidence, weights: Weights, labels: np.ndarray, rivals: np.ndarray
) -> list[dict[str, float]]:
    """Return how much more each feature gives each position's label than its rival."""
    found: list[dict[str, float]] = [defaultdict(float) for _ in labels]
    for features, parts in _named(evidence, len(labels)):
        for position in range(len(labels)):
            span = slice(*features.offsets[position : position + 2])
            scores = _alone(weights, features.keys[span], features.values[span])
            for at in range(max(position - _REACH, 0), min(position + _REACH + 1, len(labels))):
                row = scores[:, at - position + _REACH]
                gaps = row[:, labels[at]] - row[:, rivals[at]]
                for index in np.flatnonzero(gaps).tolist():
                    name = _name(parts[span.start + index], position - at)
                    found[at][name] += float(gaps[index])
    return found


def _alone(weights: Weights, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Score each feature in the middle of a sentence that has no others."""
    offsets = (np.arange(len(keys) * _WIDTH + 1) + _REACH) // _WIDTH
    scores = weights.scores(Features(np.full(len(keys), _WIDTH), offsets, keys, values))
    return scores[:-1].reshape(len(keys), _WIDTH, scores.shape[1])


def _named(evidence: Evidence, length: int) -> Iterator[tuple[Features, Sequence[_Parts]]]:
    templates, attributes, shown, own = evidence
    for features, names in own:
        names = [names] * len(features.keys) if isinstance(names, str) else names
        yield features, [((name, 0, ""),) for name in names]
    if not templates:
        return

    def value(name: str, at: int) -> str:
        if not 0 <= at < length:
            return "=START" if at < 0 else "=END"
        given = shown.get(name, attributes[name])[at]
        return f"={given.item() if isinstance(given, np.generic) else given!r}"

    table, lengths = np.column_stack([*attributes.values()]), np.array([length])
    made, parts = [], []
    for template in templates:
        made.append(apply_templates(compile_templates([template], [*attributes]), table, lengths))
        for at in np.flatnonzero(np.diff(made[-1].offsets)).tolist():
            joined = tuple(
                (f"hmm_{name}" if name in _OF_THE_HMM else name, step, value(name, at + step))
                for name, step in template.parts
            )
            parts.append((at, joined or (("bias", 0, ""),)))
    # Both come out by position, and then in the order of the templates.
    yield (
        reduce(Features.beside, made),
        [joined for _, joined in sorted(parts, key=itemgetter(0))],
    )


def _name(parts: _Parts, shift: int) -> str:
    """Name a feature as a token sees it from `shift` positions before it."""
    places = (f"[{offset + shift:+}]" if offset + shift else "" for _, offset, _ in parts)
    pairs = zip(parts, places, strict=True)
    return " & ".join(f"{name}{place}{value}" for (name, _, value), place in pairs)
