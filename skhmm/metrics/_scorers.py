"""Scorers for the ``scoring`` parameter of scikit-learn's searches and cross-validation."""

from typing import Any, Self

from sklearn.metrics import make_scorer

from skhmm._kinds import kind_of, unwrap
from skhmm._scoring import span_f1
from skhmm.metrics._scores import entity_f1_score, token_f1_score


class _TokenF1Scorer:
    """F1 over a tagger's tokens, a segmenter's words, or the (span, tag) pairs of the two.

    For a tagger this is `token_f1_score` with its defaults. Words and tags are both lists of
    strings, so the estimator has to say which they are, and `make_scorer` never shows it.
    """

    def __init__(self) -> None:
        # An ordinary scorer keeps the metadata requests, so that they behave as usual.
        self._requests = make_scorer(token_f1_score)

    def __call__(self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None) -> float:
        cuts = not {"segmenter", "text tagger"}.isdisjoint(map(kind_of, unwrap(estimator)))
        score = span_f1 if cuts else token_f1_score
        return score(y_true, estimator.predict(X), sample_weight=sample_weight)

    def __repr__(self) -> str:
        return "token_f1_scorer"

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether, or under which alias, metadata routing passes `sample_weight` here."""
        self._requests.set_score_request(sample_weight=sample_weight)
        return self

    def get_metadata_routing(self) -> object:
        """Return the metadata requests, for scikit-learn's routers."""
        return self._requests.get_metadata_routing()

    def _accept_sample_weight(self) -> bool:
        # With routing off, a weighted multi-metric search asks this of every scorer, unguarded.
        return True


token_f1_scorer = _TokenF1Scorer()
entity_f1_scorer = make_scorer(entity_f1_score)
