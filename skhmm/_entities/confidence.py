"""How likely an entity is to be right."""

from collections.abc import Sequence
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from skhmm._entities.tags import Chunks, Tagged
from skhmm._validation.checks import Rows, lengths_of

# Folds are held out until they have given enough entities. Each is several stretches of text.
_N_FOLDS, _N_STRETCHES, _ENOUGH_ENTITIES = 5, 8, 1000
# Made-up entities whose probabilities are right, which decide where real ones are few.
_ANCHORS, _ANCHOR_WEIGHT = np.array([0.3, 0.6, 0.9, 0.99]), 5.0


class Calibration(NamedTuple):
    """Platt's scaling, from a tagger's log-odds to the share of such entities that are right."""

    slope: float = 1.0
    intercept: float = 0.0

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


def tag_sentences(tagger: Any, sentences: Rows, judges: bool) -> tuple[Chunks, np.ndarray]:
    """Return the entities and, if it `judges` them, their log-odds."""
    tagged = Tagged(tagger.predict(sentences), list(tagger.classes_))
    if not judges:
        return tagged.chunks, np.zeros(len(tagged.chunks.labels))
    return tagged.chunks, tagged.log_odds(np.concatenate(tagger.predict_proba(sentences)))


def calibrate(template: Any, data: list[list[Any]]) -> Calibration:
    """See how often a tagger is right about new sentences. `data` is what `fit_tagger` takes."""
    classes, sizes = sorted(set(chain.from_iterable(data[1]))), lengths_of(data[0])
    folds = (np.cumsum(sizes) - sizes) * _N_FOLDS * _N_STRETCHES // sizes.sum() % _N_FOLDS
    log_odds: list[float] = []
    is_right: list[bool] = []
    for fold in np.unique(folds):
        training = [list(compress(part, folds != fold)) for part in data]
        sentences, tags = (list(compress(part, folds == fold)) for part in data[:2])
        try:
            chunks, odds = tag_sentences(fit_tagger(template, *training), sentences, True)
        except ValueError:
            # The tagger took all the data, so this fold lacks a tag that its parameters need.
            if {*chain.from_iterable(training[1])} == {*classes}:
                raise
            continue
        gold = set(Tagged(tags, classes).chunks.as_list())
        log_odds += odds.tolist()
        is_right += [entity in gold for entity in chunks.as_list()]
        if len(log_odds) >= _ENOUGH_ENTITIES:
            break
    return Calibration.of(log_odds, is_right)
