"""The meta-estimator that learns from unlabelled sentences."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_random_state

from skhmm._decoding import tasks
from skhmm._decoding.decoders import Chunk
from skhmm._estimators.hmm import HiddenMarkovModel
from skhmm._estimators.hmm_segmenter import HMMSegmenter
from skhmm._estimators.hmm_tagger import HMMTagger
from skhmm._estimators.nested import set_nested
from skhmm._estimators.wrapper import HMMWrapper
from skhmm._hmm.em.family import TABLE_NAMES, n_free_parameters
from skhmm._hmm.em.iterations import Learnt, Schedule, em_from_model, em_from_scratch, self_train
from skhmm._hmm.em.supervision import Start, Supervision, check_sequences, choose_start
from skhmm._hmm.segmenter.new_words import cut_with_new_words, new_words
from skhmm._hmm.state import HMMState
from skhmm._numba.compile import interruptible
from skhmm._segmentation.units import STATES
from skhmm._validation.checks import check_number, check_weights, describe, lengths_of
from skhmm._validation.gold import MAX_TAGS, require_sentences
from skhmm._validation.packed import IntegerRows

# The iterations that "auto" stands for when no labelled counts hold the model in place.
_FREE_ITERATIONS = 100


class BaumWelch(HMMWrapper):
    """Learn a hidden Markov model from sentences of which some or all have no labels.

    Each iteration counts the raw sentences as the current model sees them, and adds that to the
    counts of the labelled ones. A classic model takes expected counts, from the forward-backward
    algorithm. A contextual model takes the counts of its best paths, which is self-training.

    Parameters
    ----------
    estimator : HMMTagger or HMMSegmenter, optional
        The model to learn. By default ``HMMTagger()``, or with `n_states` a classic tagger with
        no smoothing. A fitted model is the start, and is left as it is. Wrap it in
        `sklearn.frozen.FrozenEstimator`, so that `clone` and searches keep its fit.
    n_states : int, optional
        Find this many states, named 0, 1 and so on, with no labels. For a
        segmenter it must be 4. A contextual model is fitted on the best paths of a classic one.
    n_init : int, default=5
        How many starts `n_states` tries, of five kinds in turn. The likeliest result is kept.
    fixed_tables : collection of {"startprob", "transmat", "emissionprob"}, default=()
        The tables of a classic start that stay as they are.
    unlabeled_weight : float, default=0.1
        What a raw sentence counts for beside a labelled one. With ``np.inf`` the labelled counts
        only give the start, as in the textbook. It has no effect where there are none: with
        `n_states`, or a start made by `HMMTagger.from_probabilities`.
    max_iter : int or "auto", default="auto"
        The most iterations from each start. "auto" is 1 if labelled counts are kept, since more
        tend to harm a classic model and add little to a contextual one. Otherwise it is 100.
    tol : float, default=1e-5
        A classic model stops when the log-likelihood has less than this left to gain for each raw
        token or character, judging by how its gains shrink. A contextual one stops when its
        answers stay the same.
    random_state : int or RandomState, optional
        Makes the starts for `n_states` repeatable.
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
        How many iterations led to it.
    converged_ : bool
        Whether they ended because the model had stopped changing.
    log_likelihoods_ : ndarray of shape (n_iter_,)
        After each iteration of a classic model, the weighted log-likelihood of the raw sentences
        plus that of the labelled ones with their labels. With no smoothing it never falls.
        Self-training leaves it empty.
    new_words_ : dict of str to int
        The words that a contextual segmenter found in the raw texts and has learnt, with how
        often each occurs there, commonest first. For other models it is empty.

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
        n_init: int = 5,
        fixed_tables: Any = (),
        unlabeled_weight: float = 0.1,
        max_iter: int | str = "auto",
        tol: float = 1e-5,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.n_states = n_states
        self.n_init = n_init
        self.fixed_tables = fixed_tables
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
        check_number(self.n_init, "n_init", 1, 10**6, Integral)
        if self._fixed_tables() and (self.n_states is not None or given.model != "classic"):
            raise ValueError(
                'fixed_tables needs tables to keep: an estimator with model="classic", as from '
                "HMMTagger.from_probabilities, and no n_states."
            )

    def _fixed_tables(self) -> list[str]:
        names = self.fixed_tables
        names = [names] if isinstance(names, str) else () if names is None else names
        if not isinstance(names, Collection) or not all(name in TABLE_NAMES for name in names):
            raise ValueError(
                f"fixed_tables must hold some of {TABLE_NAMES}, got {describe(self.fixed_tables)}."
            )
        return list(names)

    def set_params(self, **params: Any) -> Self:
        """Set parameters. With no `estimator`, nested ones reach the default tagger."""
        set_nested(self, params, estimator=self._given)
        return self

    @interruptible
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from labelled and raw sentences.

        Parameters
        ----------
        X : list of sentences
            Lists of tokens for a tagger, strings for a segmenter.
        y : list of (list or None), optional
            As for the estimator, with None for each raw sentence. By default all are raw. Within
            a tagger's row, None is a tag that is unknown.
        sample_weight : array-like of shape (n_sentences,), optional
            As for the estimator. `unlabeled_weight` multiplies those of the raw sentences.

        Returns
        -------
        self
        """
        given = self._given()
        self._check_parameters(given)
        model = clone(given)
        if self.n_jobs is not None:
            model.set_params(n_jobs=self.n_jobs)
        is_tagger = isinstance(model, HMMTagger)
        data = Supervision(model._sentences(X).items, y, sample_weight, is_tagger)
        fitted = given._fitted() if isinstance(self.estimator, FrozenEstimator) else given._state
        labelled = model._counted(*data.labelled(), fitted)  # It checks the parameters too.

        if self.n_states is not None:
            learnt = self._from_scratch(model, data, self._schedule(False))
        else:
            start = choose_start(fitted, labelled, data, self.unlabeled_weight, model.n_jobs)
            learnt = self._from_start(model, start, self._schedule(start.is_anchored))
        learnt.state.model  # noqa: B018 (any error in smoothing must come before the old model goes)
        self._publish(
            estimator_=model._publish(learnt.state),
            n_iter_=learnt.n_iter,
            converged_=learnt.converged,
            log_likelihoods_=np.array(learnt.log_likelihoods, float),
            new_words_=dict(learnt.new_words),
        )
        return self

    def _schedule(self, is_anchored: bool) -> Schedule:
        auto = 1 if is_anchored else _FREE_ITERATIONS
        max_iter = auto if isinstance(self.max_iter, str) else int(self.max_iter)
        return Schedule(max_iter, self.tol, self.verbose)

    def _from_scratch(self, model: Any, data: Supervision, schedule: Schedule) -> Learnt:
        for index in np.flatnonzero(~data.is_raw)[:1]:
            raise ValueError(
                f"Sentence {index} has labels, but n_states learns states of its own. "
                f"Leave out either y or n_states."
            )
        raw = data.raw(1.0, model.n_jobs)
        check_sequences(raw.sentences.items)
        counted = _count_symbols(model, raw.sentences.items, raw.weights)
        require_sentences(counted.counts.n_sentences)
        is_classic = model.model == "classic"
        config = replace(counted.config, smoothing=float(model.smoothing) if is_classic else 0.0)
        classes: list[Any] = list(STATES if config.scheme else range(self.n_states or 0))
        symbols, random = list(counted.vocabulary), check_random_state(self.random_state)
        learnt = em_from_scratch(config, classes, symbols, raw, schedule, self.n_init, random)
        if is_classic:
            return learnt
        answers = _answers(model, raw.sentences, learnt.state)
        return learnt._replace(state=model._counted(raw.sentences.items, answers, raw.weights))

    def _from_start(self, model: Any, start: Start, schedule: Schedule) -> Learnt:
        sentences, weights, _ = start.raw
        new = _count_symbols(model, sentences.items, weights)
        if not new.counts.n_sentences:
            return Learnt(start.first, 0, True, [])
        if not start.first.config.model.is_normalised:
            count = partial(
                model._counted, sentences.items, sample_weight=weights, like=start.first
            )
            if isinstance(model, HMMTagger):
                return self_train(start, partial(_answers, model, sentences), count, schedule)
            learnt = self_train(start, partial(_new_cuts, model, sentences), count, schedule)
            words = new_words(start.first, _answers(model, sentences, learnt.state))
            return learnt._replace(new_words=words)
        smoothing, symbols = float(model.smoothing), list(new.vocabulary)
        learnt = em_from_model(start, symbols, smoothing, self._fixed_tables(), schedule)
        model.set_params(model="classic", smoothing=learnt.state.config.smoothing)
        return learnt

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
        model = self._reader_of(X)
        sentences = model._sentences(X).items
        if y is None:
            weights = check_weights(sample_weight, len(sentences))
            if not weights.any():
                raise ValueError("There is nothing to score: no sentence has a weight above 0.")
            wanted = weights > 0
            return float(
                np.average(model.score_samples(sentences)[wanted], weights=weights[wanted])
            )
        data = Supervision(sentences, y, sample_weight, isinstance(model, HMMTagger))
        if data.is_raw.all():
            raise ValueError(
                "No sentence has labels to score against. In a search, shuffle the folds so that "
                "each has some. Without y, score gives the log-likelihood."
            )
        return model.score(*data.select(~data.is_raw))

    def aic(self, X: Any) -> float:
        """Return Akaike's information criterion of a classic model on X. Lower is better."""
        deviance, n_parameters, _ = self._criterion_terms(X)
        return deviance + 2 * n_parameters

    def bic(self, X: Any) -> float:
        """Return the Bayesian information criterion of a classic model on X. Lower is better.

        The size of the sample is the number of tokens or characters.
        """
        deviance, n_parameters, size = self._criterion_terms(X)
        return deviance + n_parameters * float(np.log(size))

    def _criterion_terms(self, X: Any) -> tuple[float, int, int]:
        model = self._fitted()
        state, sentences = model._fitted(), model._sentences(X).items
        if not state.config.model.is_normalised:
            raise ValueError('aic and bic need a true likelihood, which only model="classic" has.')
        check_sequences(sentences)
        if not (size := int(lengths_of(sentences).sum())):
            raise ValueError("There is nothing to score: every sentence is empty.")
        deviance = -2 * float(model.score_samples(sentences).sum())
        return deviance, n_free_parameters(state, self._fixed_tables()), size


def _answers(template: HiddenMarkovModel, sentences: Chunk, state: HMMState) -> list[Any]:
    """Return the best paths under `state`, steered by the template's word lists."""
    model = clone(template)._publish(state)
    return model._run(tasks.best, model._decoder(), sentences)


def _new_cuts(template: HMMSegmenter, texts: Chunk, state: HMMState) -> list[Any]:
    decoder = clone(template)._publish(state)._decoder()
    return cut_with_new_words(state, decoder, texts, template.n_jobs)


def _count_symbols(model: HiddenMarkovModel, sentences: Any, weights: np.ndarray) -> HMMState:
    """Check the raw sentences and count their symbols, under labels that mean nothing."""
    if isinstance(model, HMMSegmenter):
        rows: Any = [[text] if text else [] for text in sentences]
    else:
        lengths = lengths_of(sentences)
        rows = IntegerRows(np.zeros(lengths.sum(), np.int8), lengths)
    counted = type(model)(model="classic")._counted(sentences, rows, weights)
    return (
        counted
        if isinstance(model, HMMSegmenter)
        else replace(counted, config=replace(counted.config, scheme=None))
    )
