"""The meta-estimator that learns from unlabelled sentences."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, check_random_state, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted
from tqdm.auto import tqdm

from skhmm._decoding.decoders import Chunk
from skhmm._estimators.hmm import HiddenMarkovModel, merge
from skhmm._estimators.hmm_segmenter import HMMSegmenter
from skhmm._estimators.hmm_tagger import HMMTagger
from skhmm._hmm.em import Family, Raw, Tables, em_iterations
from skhmm._hmm.state import HMMState
from skhmm._numba.compile import interruptible
from skhmm._segmentation.units import STATES
from skhmm._validation.checks import (
    as_list,
    check_number,
    check_same_count,
    check_weights,
    describe,
    lengths_of,
)
from skhmm._validation.gold import MAX_TAGS, require_sentences

# The iterations that "auto" stands for when no labelled counts hold the model in place.
_FREE_ITERATIONS = 100

_DELEGATED_ATTRIBUTES = (
    "classes_",
    "emission_counts_",
    "scheme_",
    "startprob_",
    "transmat_",
    "vocabulary_",
)


def _inner_has(name: str) -> Callable[["BaumWelch"], bool]:
    return lambda self: hasattr(vars(self).get("estimator_") or self._given(), name)


class BaumWelch(MetaEstimatorMixin, BaseEstimator):
    """Learn a hidden Markov model from sentences of which some or all have no labels.

    Each iteration counts the raw sentences as the current model sees them, and adds that to the
    counts of the labelled ones. A classic model takes expected counts, from the forward-backward
    algorithm. A contextual model takes the counts of its best paths, which is self-training.

    Parameters
    ----------
    estimator : HMMTagger or HMMSegmenter, optional
        The model to learn. By default ``HMMTagger()``, or with `n_states` a classic tagger with
        no smoothing. To start from a fitted model, wrap it in `sklearn.frozen.FrozenEstimator`;
        it is left as it is.
    n_states : int, optional
        Start at random with this many states, named 0, 1 and so on, and use no labels. For a
        segmenter it must be 4. A contextual model is fitted on the best paths of a classic one.
    unlabeled_weight : float, default=0.1
        What a raw sentence counts for beside a labelled one. With ``np.inf`` the labelled counts
        only give the start, as in the textbook. It has no effect where there are none: with
        `n_states`, or a start made by `HMMTagger.from_probabilities`.
    max_iter : int or "auto", default="auto"
        The most iterations. "auto" is 1 if labelled counts are kept, since more of them tend to
        harm a classic model and add little to a contextual one. Otherwise it is 100.
    tol : float, default=1e-5
        A classic model stops when an iteration changes the log-likelihood by less than this for
        each raw token or character. A contextual one stops when its answers stay the same.
    random_state : int or RandomState, optional
        Makes the start for `n_states` repeatable.
    n_jobs : int, optional
        How many joblib workers go through the raw sentences, and decode afterwards. By default,
        the estimator's own.
    verbose : bool, default=False
        Whether to show a progress bar on standard error.

    Attributes
    ----------
    estimator_ : HMMTagger or HMMSegmenter
        The model that was learnt. Its methods and fitted attributes are this object's too.
    n_iter_ : int
        How many iterations ran.
    converged_ : bool
        Whether they ended because the model had stopped changing.
    log_likelihoods_ : ndarray of shape (n_iter_,)
        After each iteration of a classic model, the weighted log-likelihood of the raw sentences
        plus that of the labelled ones with their labels. With no smoothing it never falls.
        Self-training leaves it empty.

    Examples
    --------
    >>> from skhmm import BaumWelch
    >>> X = [["the", "cat", "sleeps"], ["a", "dog", "runs"], ["the", "zorb", "runs"]]
    >>> y = [["DT", "NN", "VB"], ["DT", "NN", "VB"], None]
    >>> BaumWelch().fit(X, y).predict([["a", "zorb", "sleeps"]])
    [['DT', 'NN', 'VB']]
    """

    # Saved models name the public module, so that they outlive this layout.
    __module__ = "skhmm"

    def __init__(
        self,
        estimator: Any = None,
        n_states: int | None = None,
        *,
        unlabeled_weight: float = 0.1,
        max_iter: int | str = "auto",
        tol: float = 1e-5,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.n_states = n_states
        self.unlabeled_weight = unlabeled_weight
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _given(self) -> Any:
        if self.estimator is None:
            return HMMTagger() if self.n_states is None else HMMTagger(model="classic", smoothing=0)
        frozen = isinstance(self.estimator, FrozenEstimator)
        return self.estimator.estimator if frozen else self.estimator

    def _check_parameters(self, given: Any) -> None:
        if not isinstance(given, HiddenMarkovModel):
            raise TypeError(
                f"estimator must be an HMMTagger or an HMMSegmenter, got {describe(given)}."
            )
        if self.n_states is not None:
            check_number(self.n_states, "n_states", 1, MAX_TAGS, Integral)
            if isinstance(self.estimator, FrozenEstimator):
                raise ValueError("n_states starts at random, so estimator must not be frozen.")
            if isinstance(given, HMMSegmenter) and self.n_states != len(STATES):
                raise ValueError(f"A segmenter has 4 states, but n_states is {self.n_states}.")
        if not (isinstance(self.unlabeled_weight, float) and self.unlabeled_weight == np.inf):
            check_number(self.unlabeled_weight, "unlabeled_weight", 0, 10**6)
        if not (isinstance(self.max_iter, str) and self.max_iter == "auto"):
            check_number(self.max_iter, 'max_iter, unless "auto",', 1, 10**9, Integral)
        check_number(self.tol, "tol", 0, np.inf)

    def set_params(self, **params: Any) -> Self:
        """Set parameters. With no `estimator`, nested ones reach the default tagger."""
        nested = {name: value for name, value in params.items() if name.startswith("estimator__")}
        super().set_params(**{name: params[name] for name in params if name not in nested})
        if nested and self.estimator is None:
            self.estimator = self._given()
        return super().set_params(**nested)

    @interruptible
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from labelled and raw sentences.

        Parameters
        ----------
        X : list of sentences
            Lists of tokens for a tagger, strings for a segmenter.
        y : list of (list or None), optional
            As for the estimator, with None for each raw sentence. By default all are raw.
        sample_weight : array-like of shape (n_sentences,), optional
            As for the estimator. `unlabeled_weight` multiplies those of the raw sentences.

        Returns
        -------
        self
        """
        given = self._given()
        self._check_parameters(given)
        template = clone(given)
        if self.n_jobs is not None:
            template.set_params(n_jobs=self.n_jobs)
        sentences = template._sentences(X).items
        rows, is_raw = _read_labels(sentences, y)
        weights = check_weights(sample_weight, len(sentences))
        labelled = _only(template, sentences, ~is_raw), rows, weights
        raw_sentences = Chunk(_only(template, sentences, is_raw & (weights > 0)))
        raw = Raw(raw_sentences, weights * is_raw, template.n_jobs)

        if self.n_states is not None:
            for index in np.flatnonzero(~is_raw)[:1]:
                raise ValueError(
                    f"Sentence {index} has labels, but n_states learns states of its own. "
                    f"Leave out either y or n_states."
                )
            template._counted(*labelled)  # It checks the parameters.
            result = self._from_random(template, raw)
        elif isinstance(self.estimator, FrozenEstimator) or (is_raw.all() and given._state):
            start = merge([given]).set_params(n_jobs=template.n_jobs)
            if is_raw.all():
                template._counted(*labelled)
            else:
                start.partial_fit(*labelled)
            result = self._from_start(start, raw)
        elif is_raw.all():
            raise ValueError(
                "No sentence has labels, so there is nothing to start from. Label some, set "
                "n_states, or pass a fitted estimator inside sklearn.frozen.FrozenEstimator."
            )
        else:
            result = self._from_start(template.fit(*labelled), raw)
        self.estimator_, self.n_iter_, self.converged_, log_likelihoods = result
        self.log_likelihoods_ = np.array(log_likelihoods, float)
        return self

    def _from_random(self, template: HiddenMarkovModel, raw: Raw) -> "_Result":
        classic = clone(template)
        if template.model != "classic":
            classic.set_params(model="classic", smoothing=0.0)
        counted = _count_symbols(classic, raw)
        require_sentences(counted.counts.n_sentences)
        config = replace(counted.config, smoothing=float(classic.smoothing))
        classes: list[Any] = list(STATES if config.scheme else range(self.n_states or 0))
        family = Family(config, classes, list(counted.vocabulary))
        start = family.random_start(counted, check_random_state(self.random_state))
        model, n_iter, converged, history = self._run_em(classic, family, start, None, raw)
        if template.model != "classic":
            sentences = raw.sentences.items
            model = template.fit(sentences, model.predict(sentences), raw.weights)
        return model, n_iter, converged, history

    def _from_start(self, start: HiddenMarkovModel, raw: Raw) -> "_Result":
        state = start._fitted()
        # Only `from_probabilities` leaves classes unsorted, and it counts as one sentence.
        is_tables = state.config.keeps_order and state.counts.total_weight == 1
        keep = self.unlabeled_weight < np.inf and not is_tables
        if keep:
            raw = raw._replace(weights=raw.weights * self.unlabeled_weight)
        new = _count_symbols(start, raw)
        if not new.counts.n_sentences:
            return start, 0, True, []
        if not state.config.model.is_normalised:
            return self._self_train(start, keep, raw)

        known = state.vocabulary
        symbols = list(known | new.vocabulary)
        # Otherwise the new symbols' pseudo-counts would outweigh all that the labels say.
        smoothing = float(start.smoothing) * (len(known) / len(symbols))
        config = replace(state.config, smoothing=smoothing, scheme=state.scheme)
        template = clone(start).set_params(model="classic", smoothing=smoothing)
        family = Family(config, state.classes, symbols, state.view)
        kept = Tables.of(state.view, len(symbols)) if keep else None
        return self._run_em(template, family, family.extended_start(state), kept, raw)

    def _progress(self, keep: bool) -> tqdm:
        auto = 1 if keep else _FREE_ITERATIONS
        total = auto if isinstance(self.max_iter, str) else int(self.max_iter)
        return tqdm(total=total, desc="BaumWelch", disable=not self.verbose)

    def _run_em(
        self,
        template: HiddenMarkovModel,
        family: Family,
        start: HMMState,
        kept: Tables | None,
        raw: Raw,
    ) -> "_Result":
        least_change = self.tol * float(raw.weights @ lengths_of(raw.sentences.items))
        history: list[float] = []
        converged = False
        with self._progress(kept is not None) as progress:
            for step in em_iterations(family, start, kept, raw, progress.total):
                model, log_likelihood = step
                converged = bool(history) and abs(log_likelihood - history[-1]) < least_change
                history.append(log_likelihood)
                progress.set_postfix_str(f"log-likelihood {log_likelihood:,.1f}", refresh=False)
                progress.update()
                if converged:
                    break
        return template._publish(model), len(history), converged, history

    def _self_train(self, start: HiddenMarkovModel, keep: bool, raw: Raw) -> "_Result":
        model, answers, sentences = start, None, raw.sentences.items
        with self._progress(keep) as progress:
            for iteration in range(progress.total):
                earlier, answers = answers, model.predict(sentences)
                if answers == earlier:
                    return model, iteration, True, []
                model = merge([start]) if keep else clone(start)
                model.partial_fit(sentences, answers, raw.weights)
                progress.update()
        return model, progress.total, False, []

    def _fitted(self) -> Any:
        check_is_fitted(self, "estimator_")
        return self.estimator_

    def predict(self, X: Any, **params: Any) -> list[list[Any]]:
        """Return the likeliest tags or words of each sentence. A tagger also takes `fixed`."""
        return self._fitted().predict(X, **params)

    def predict_proba(self, X: Any) -> list[np.ndarray]:
        """Return the probability of each class at each position, given the whole sentence."""
        return self._fitted().predict_proba(X)

    def predict_nbest(self, X: Any, n: int) -> list[list[tuple[list[Any], float]]]:
        """Return up to `n` pairs of an answer and its log-probability for each sentence."""
        return self._fitted().predict_nbest(X, n)

    def score_samples(self, X: Any) -> np.ndarray:
        """Return each sentence's log-likelihood."""
        return self._fitted().score_samples(X)

    def emission_log_prob(self, symbols: Any) -> np.ndarray:
        """Return the smoothed log P(symbol | class), symbols by classes."""
        return self._fitted().emission_log_prob(symbols)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the estimator's score on the labelled sentences.

        Parameters
        ----------
        X : list of sentences
            As for `fit`.
        y : list of (list or None), optional
            The right answers. Without `y`, the score is the mean log-likelihood of a sentence.
        sample_weight : array-like of shape (n_sentences,), optional
            The weight of each sentence.
        """
        model = self._fitted()
        sentences = model._sentences(X).items
        if y is None:
            weights = check_weights(sample_weight, len(sentences))
            if not weights.any():
                raise ValueError("There is nothing to score: no sentence has a weight above 0.")
            wanted = weights > 0
            return float(
                np.average(model.score_samples(sentences)[wanted], weights=weights[wanted])
            )
        rows, is_raw = _read_labels(sentences, y)
        if is_raw.all():
            raise ValueError(
                "No sentence has labels to score against. In a search, shuffle the folds so that "
                "each has some. Without y, score gives the log-likelihood."
            )
        return model.score(_only(model, sentences, ~is_raw), rows, sample_weight)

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
    def predict_spans(self, X: Any) -> list[list[tuple[int, int]]]:
        """Return the offsets of each word into its text. Segmenters only."""
        return self._fitted().predict_spans(X)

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

    def __sklearn_tags__(self) -> Tags:
        given = self._given()
        if not isinstance(given, HiddenMarkovModel):
            return super().__sklearn_tags__()
        tags = get_tags(given)
        return replace(tags, target_tags=replace(tags.target_tags, required=False))


# The model, the number of iterations, whether they converged, and their log-likelihoods.
_Result = tuple[HiddenMarkovModel, int, bool, list[float]]


def _read_labels(sentences: Any, y: Any) -> tuple[list[Any], np.ndarray]:
    """Return y with an empty row for each raw sentence, and which sentences those are."""
    rows = [None] * len(sentences) if y is None else as_list(y, "y", '[["DT", "NN"], None]')
    check_same_count(sentences, rows, ("X", "y"))
    for index, row in enumerate(rows):
        if isinstance(row, float):
            raise TypeError(f"Sentence {index} of y is {describe(row)}; a raw sentence has None.")
    return [() if row is None else row for row in rows], np.array([r is None for r in rows], bool)


def _only(model: HiddenMarkovModel, sentences: Any, wanted: np.ndarray) -> list[Any]:
    """Empty the other sentences. Removing them would change the numbers in error messages."""
    empty = "" if isinstance(model, HMMSegmenter) else ()
    return [item if keep else empty for item, keep in zip(sentences, wanted.tolist(), strict=True)]


def _count_symbols(model: HiddenMarkovModel, raw: Raw) -> HMMState:
    """Check the raw sentences and count their symbols, under labels that mean nothing."""
    sentences = raw.sentences.items
    if isinstance(model, HMMSegmenter):
        rows = [[text] if text else [] for text in sentences]
    else:
        rows = [[""] * len(sentence) for sentence in sentences]
    counted = type(model)(model="classic")._counted(sentences, rows, raw.weights)
    return (
        counted
        if isinstance(model, HMMSegmenter)
        else replace(counted, config=replace(counted.config, scheme=None))
    )
