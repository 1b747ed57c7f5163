"""The methods and attributes that a meta-estimator passes on to the HMM that it has learnt."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skhmm._estimators.display import short_repr
from skhmm._estimators.hmm import HiddenMarkovModel
from skhmm._hmm.em.supervision import HMMLEARN_SHAPE
from skhmm._persistence.format import public_method
from skhmm._persistence.word_lists import pack_lists, unpack_lists
from skhmm._validation.checks import as_list

_DELEGATED_ATTRIBUTES = (
    "classes_",
    "emission_counts_",
    "scheme_",
    "startprob_",
    "transmat_",
    "vocabulary_",
)


def _inner_has(name: str) -> Callable[["HMMWrapper"], bool]:
    return lambda self: hasattr(vars(self).get("estimator_") or self._given(), name)


class HMMWrapper(MetaEstimatorMixin, BaseEstimator):
    """Its fitted attributes are plain ones, among them `estimator_`."""

    fit: Callable[..., Any]
    __repr__ = short_repr

    def _given(self) -> Any:
        """Return the estimator that the parameters describe."""
        raise NotImplementedError

    def _publish(self, **attributes: object) -> None:
        # One update is one step for threads and Ctrl-C, if it frees nothing that runs code.
        old = dict(vars(self))
        self.__dict__.update(attributes)
        del old

    def _fitted(self) -> Any:
        check_is_fitted(self, "estimator_")
        return self.estimator_

    def _reader_of(self, X: Any) -> Any:
        if isinstance(X, np.ndarray) and X.shape[1:] == (1,) and len(X) > 1:
            warnings.warn(f"Every sequence has length 1. {HMMLEARN_SHAPE}", stacklevel=3)
        return self._fitted()

    def predict(self, X: Any, **params: Any) -> list[list[Any]]:
        """Return the likeliest tags or words of each sentence. A tagger also takes `fixed`."""
        return self._reader_of(X).predict(X, **params)

    def predict_arrow(self, X: Any) -> Any:
        """Return the answers of `predict` as an Arrow array. Needs the arrow extra."""
        return self._reader_of(X).predict_arrow(X)

    def predict_proba(self, X: Any) -> list[np.ndarray]:
        """Return the probability of each class at each position, given the whole sentence."""
        return self._reader_of(X).predict_proba(X)

    def predict_nbest(self, X: Any, n: int) -> list[list[tuple[list[Any], float]]]:
        """Return up to `n` pairs of an answer and its log-probability for each sentence."""
        return self._reader_of(X).predict_nbest(X, n)

    def score_samples(self, X: Any) -> np.ndarray:
        """Return each sentence's log-likelihood."""
        return self._reader_of(X).score_samples(X)

    def emission_log_prob(self, symbols: Any) -> np.ndarray:
        """Return the smoothed log P(symbol | class), symbols by classes."""
        return self._fitted().emission_log_prob(symbols)

    @available_if(_inner_has("transform"))
    def transform(self, X: Any) -> list[list[str]]:
        """Cut each text into words, for the next step of a pipeline. Segmenters only."""
        return self._fitted().transform(X)

    @available_if(_inner_has("transform"))
    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> list[list[str]]:
        """Fit, and cut the same texts into words. Segmenters only."""
        texts = as_list(X, "X", '["我们喜欢春天", "我看书"]')
        return self.fit(texts, y, sample_weight).transform(texts)

    @available_if(_inner_has("predict_spans"))
    def predict_spans(self, X: Any, overlapping: bool = False) -> list[list[tuple[int, int]]]:
        """Return the offsets of each word into its text. Segmenters only."""
        return self._fitted().predict_spans(X, overlapping)

    @available_if(_inner_has("tokenize"))
    @public_method
    def tokenize(self, text: str) -> list[str]:
        """Cut one string into words. Segmenters only."""
        return self._fitted().tokenize(text)

    @available_if(_inner_has("get_feature_names_out"))
    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the name of what `transform` gives. Segmenters only."""
        return self._fitted().get_feature_names_out(input_features)

    @available_if(_inner_has("sample"))
    def sample(self, n_sentences: int, length: int, random_state: Any = None) -> Any:
        """Draw tagged sentences. Classic taggers only."""
        return self._fitted().sample(n_sentences, length, random_state)

    def __getattr__(self, name: str) -> Any:
        if name in _DELEGATED_ATTRIBUTES:
            return getattr(self._fitted(), name)
        return object.__getattribute__(self, name)

    def __getstate__(self) -> dict[str, Any]:
        # A copy, since another thread may fit while it is written.
        attributes, lists = pack_lists(dict(vars(self)))
        return attributes | ({"_lists": lists} if lists else {})

    def __setstate__(self, saved: dict[str, Any]) -> None:
        # Parameters that are newer than the file keep their defaults.
        self.__dict__.update(vars(type(self)()) | saved)
        self.__dict__.update(unpack_lists(self.__dict__.pop("_lists", {})))

    def __sklearn_tags__(self) -> Tags:
        given = self._given()
        if not isinstance(given, HiddenMarkovModel):
            return super().__sklearn_tags__()
        tags = get_tags(given)
        return replace(tags, target_tags=replace(tags.target_tags, required=False))
