"""Fitting by counting: what the two hidden Markov models share."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self, cast

import numpy as np
from scipy import sparse
from sklearn.base import clone

from skhmm._decoding import tasks
from skhmm._estimators.base import ChainEstimator
from skhmm._hmm.model import HMM
from skhmm._hmm.recipe import Recipe
from skhmm._hmm.state import HMMState, merge_states
from skhmm._numba.compile import interruptible
from skhmm._persistence.states import Packed, pack_hmm, unpack_hmm
from skhmm._structures.once import lock_of
from skhmm._validation.checks import Symbol, check_n_jobs, describe
from skhmm._validation.gold import require_sentences


class HiddenMarkovModel(ChainEstimator):
    model: str
    smoothing: float
    _MODELS: ClassVar[Mapping[str, type[HMM]]]

    def _count(
        self, model: type[HMM], recipe: Recipe, X: Any, y: Any, sample_weight: Any
    ) -> HMMState:
        """Check and count training data."""
        raise NotImplementedError

    def _as_sentences(self, symbols: Any) -> Any:
        """Return an X that has one position for each symbol."""
        raise NotImplementedError

    def _fitted(self) -> HMMState:
        return cast(HMMState, super()._fitted())

    def _counted(
        self, X: Any, y: Any, sample_weight: Any, like: HMMState | None = None
    ) -> HMMState:
        """Check the parameters and count, by the recipe of `like` if that is of the same model."""
        if not isinstance(self.model, str) or self.model not in self._MODELS:
            raise ValueError(
                f'model must be "contextual" or "classic", got {describe(self.model)}.'
            )
        model = self._MODELS[self.model]
        model.check_smoothing(self.smoothing)
        check_n_jobs(self.n_jobs)
        self._read_live(afresh=like is None)
        recipe = like.config.recipe if like and like.config.model is model else model.default_recipe
        return self._count(model, recipe, X, y, sample_weight)

    def _pack(self, state: HMMState) -> Packed:
        return pack_hmm(state)

    def _unpack(self, packed: Packed) -> HMMState:
        return unpack_hmm(packed, self._MODELS)

    @interruptible
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Count labelled sentences, forgetting any earlier ones.

        Parameters
        ----------
        X : list of sentences
            Lists of tokens for a tagger, strings for a segmenter.
        y : list of lists
            The tags or the words of each sentence, or its (word, tag) pairs.
        sample_weight : array-like of shape (n_sentences,), optional
            Under "classic", how often each sentence is repeated. Under "contextual", only the
            ratios matter. A sentence of weight 0 is left out.

        Returns
        -------
        self
        """
        counted = self._counted(X, y, sample_weight)
        require_sentences(counted.counts.n_sentences)
        counted.model  # noqa: B018 (any error in smoothing must come before the old model goes)
        return self._publish(counted)

    @interruptible
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add labelled sentences, giving the model that one `fit` on all of them would.

        The cost is that of counting this batch. The next prediction smooths the counts again.
        The parameters are those of `fit`.
        """
        with lock_of(self):  # Another writer must not start from the same state.
            old = cast(HMMState | None, self._state)
            batch = self._counted(X, y, sample_weight, old)
            if old is None:
                require_sentences(batch.counts.n_sentences)
            return self._publish(batch if old is None else old.plus(batch))

    def score_samples(self, X: Any) -> np.ndarray:
        """Return each sentence's log-likelihood, by the forward algorithm.

        Under "classic" this is a true probability for sentences of known symbols. Under
        "contextual" it includes the probability of the words or characters, but does not sum to
        one over sentences.

        Parameters
        ----------
        X : list of sentences
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_sentences,)
        """
        # Word lists steer the answers, and are no part of the text's probability.
        decoder = self._fitted().decoder
        return np.array([*self._run(tasks.likelihoods, decoder, self._sentences(X))], float)

    def emission_log_prob(self, symbols: Any) -> np.ndarray:
        """Return the smoothed log P(symbol | class).

        Parameters
        ----------
        symbols : list of tokens, or of characters for a segmenter
            Seen or unseen.

        Returns
        -------
        ndarray of shape (n_symbols, n_classes)
        """
        decoder = self._fitted().decoder
        read, _ = decoder.read(self._sentences(self._as_sentences(symbols)))
        with np.errstate(divide="ignore"):
            return np.log(decoder.model.emission_probabilities(read))

    @property
    def vocabulary_(self) -> dict[Symbol, int]:
        """The column of each training symbol in `emission_counts_`."""
        return self._fitted().vocabulary

    @property
    def startprob_(self) -> np.ndarray:
        """P(first class), of shape (n_classes,)."""
        return self._fitted().model.transitions[-1].copy()

    @property
    def transmat_(self) -> np.ndarray:
        """P(next class | class), of shape (n_classes, n_classes), given that there is a next."""
        return self._fitted().model.transitions[:-1].copy()

    @property
    def emission_counts_(self) -> sparse.csr_array:
        """The weighted count of each class with each symbol, of shape (n_classes, n_symbols)."""
        view = self._fitted().view
        (symbols, labels), counts = view.emissions
        shape = view.n_labels, len(view.vocabulary("symbols"))
        return sparse.csr_array((counts, (labels, symbols)), shape=shape)


def merge(models: Iterable[Any]) -> Any:
    """Return the model that one `fit` on the data of all these models would give.

    Parameters
    ----------
    models : iterable of fitted HMMTagger, or of fitted HMMSegmenter
        All with the same `model`. They are left as they are.

    Returns
    -------
    HMMTagger or HMMSegmenter
        A new estimator, with the parameters of the first.
    """
    if not isinstance(models, Iterable):
        raise TypeError(f"models must be a list of fitted models, got {describe(models)}.")
    models = list(models)
    if not models:
        raise ValueError("merge needs at least one model.")
    for index, model in enumerate(models):
        if not isinstance(model, HiddenMarkovModel) or model._MODELS is not models[0]._MODELS:
            raise TypeError(
                f"merge takes HMMTaggers or HMMSegmenters, all of one kind; model {index} is "
                f"{describe(model)}."
            )
    return clone(models[0])._publish(merge_states([model._fitted() for model in models]))
