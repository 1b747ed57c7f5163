"""Which entities to return, and how likely each is to be right."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from skhmm._entities.tags import Chunks, Tagged
from skhmm._inference.forward import best_paths
from skhmm._inference.lattice import chain, chain_steps
from skhmm._kinds import unwrap
from skhmm._validation.checks import Rows, lengths_of
from skhmm._validation.schemes import ChunkTags, legal_steps
from skhmm._validation.symbols import places_in

# Folds are held out until they have given enough entities. Each is several stretches of text.
_N_FOLDS, _N_STRETCHES, _ENOUGH_ENTITIES = 5, 8, 1000
_LEAST_MARGINAL, _LEAST_THRESHOLD = 1e-30, 0.2
# These count as found, so that a few entities do not move the threshold far.
_PRIOR_ENTITIES = 50
# Made-up entities whose probabilities are right, which decide where real ones are few.
_ANCHORS, _ANCHOR_WEIGHT = np.array([0.3, 0.6, 0.9, 0.99]), 5.0


class Calibration(NamedTuple):
    """Platt's scaling, from a tagger's log-odds to the share of such entities that are right."""

    slope: float = 1.0
    intercept: float = 0.0
    threshold: float = 0.5  # The probability from which an entity is worth returning.

    @classmethod
    def of(cls, log_odds: Sequence[float], is_right: Sequence[bool]) -> "Calibration":
        x = np.concatenate([log_odds, logit(_ANCHORS), logit(_ANCHORS)])
        y = np.concatenate([is_right, np.repeat([1, 0], len(_ANCHORS))])
        shares = np.append(_ANCHORS, 1 - _ANCHORS)
        weights = np.append(np.ones(len(log_odds)), _ANCHOR_WEIGHT * shares)
        fitted = LogisticRegression(C=1e4).fit(x[:, None], y, weights)
        return cls(float(fitted.coef_[0, 0]), float(fitted.intercept_[0]))

    def __call__(self, log_odds: np.ndarray) -> np.ndarray:
        return expit(self.slope * log_odds + self.intercept)


def fit_tagger(template: Any, X: Rows, y: Rows, weights: Any = None) -> Any:
    return clone(template).fit(X, y, **({} if weights is None else {"sample_weight": weights}))


class Posteriors:
    """How likely a fitted tagger finds each tag at each token of some sentences."""

    def __init__(self, tagger: Any, sentences: Rows) -> None:
        self._marginals, self._lengths = (
            np.concatenate(tagger.predict_proba(sentences)),
            lengths_of(sentences),
        )
        self._classes, self._scheme = list(tagger.classes_), unwrap(tagger)[-1].scheme_

    def entities(self, threshold: float) -> tuple[Chunks, np.ndarray]:
        """Return the entities and their log-odds. One of a single token must pass `threshold`."""
        weights = np.vstack([self._marginals, self._marginals[:1]]).clip(_LEAST_MARGINAL)
        weights[:, ChunkTags(self._classes).types[:-1] < 0] *= threshold / (1 - threshold)
        steps = chain_steps(legal_steps(self._classes, self._scheme).astype(np.float64))
        path = best_paths(chain(self._lengths, weights, steps))[0]
        tagged = Tagged(path, self._lengths, self._classes)
        return tagged.chunks, tagged.log_odds(self._marginals)


def calibrate(template: Any, data: list[list[Any]]) -> Calibration:
    """See how often a tagger is right about new sentences. `data` is what `fit_tagger` takes."""
    folds = list(_held_out(template, data))

    def judged(threshold: float) -> tuple[list[float], list[bool]]:
        log_odds, is_right = [], []
        for posteriors, gold in folds:
            chunks, odds = posteriors.entities(threshold)
            log_odds += odds.tolist()
            is_right += [entity in gold for entity in chunks.as_list()]
        return log_odds, is_right

    is_right, n_gold = judged(0.5)[1], sum(len(gold) for _, gold in folds)
    f1 = (2 * sum(is_right) + _PRIOR_ENTITIES) / (len(is_right) + n_gold + _PRIOR_ENTITIES)
    # An entity raises F1 if its probability is over half of that score.
    threshold = max(f1 / 2, _LEAST_THRESHOLD)
    return Calibration.of(*judged(threshold))._replace(threshold=threshold)


def _held_out(template: Any, data: list[list[Any]]) -> Iterator[tuple[Posteriors, set[Any]]]:
    """Yield what a tagger of the other folds makes of each, and its true entities."""
    classes, sizes = sorted({tag for row in data[1] for tag in row}), lengths_of(data[0])
    folds = (np.cumsum(sizes) - sizes) * _N_FOLDS * _N_STRETCHES // sizes.sum() % _N_FOLDS
    n_entities = 0
    for fold in np.unique(folds):
        training = [list(compress(part, folds != fold)) for part in data]
        sentences, tags = (list(compress(part, folds == fold)) for part in data[:2])
        try:
            posteriors = Posteriors(fit_tagger(template, *training), sentences)
        except ValueError:
            # The tagger took all the data, so this fold lacks a tag that its parameters need.
            if {tag for row in training[1] for tag in row} == {*classes}:
                raise
            continue
        labels = places_in(classes, (tag for row in tags for tag in row))
        gold = set(Tagged(labels, lengths_of(tags), classes).chunks.as_list())
        yield posteriors, gold
        if (n_entities := n_entities + len(gold)) >= _ENOUGH_ENTITIES:
            break
