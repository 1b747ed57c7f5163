"""Fitting by counting: what the two hidden Markov models share."""

import threading
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone

from skhmm._decoding import tasks
from skhmm._decoding.decoders import Decoder
from skhmm._decoding.parallel import run
from skhmm._estimators.base import ChainEstimator
from skhmm._estimators.tagging import choose_scheme
from skhmm._hmm.counts import Counts, CountsView
from skhmm._numba.compile import interruptible
from skhmm._persistence.arrays import pack_counts, unpack_counts
from skhmm._segmentation.lexicon import WeightedLexicon
from skhmm._validation.checks import Symbol, check_number, describe
from skhmm._validation.gold import check_tag_count, require_sentences
from skhmm._validation.schemes import ChunkTags, legal_steps
from skhmm._validation.symbols import sorted_tags

# Beyond this range the contextual models' answers stop changing, and their tables could underflow.
_CONTEXTUAL_SMOOTHING = (1e-6, 1e6)


class HMMState:
    """Counts, and the model that is smoothed from them when it is first needed."""

    def __init__(self, counts: Counts, settings: dict[str, Any], model_class: type) -> None:
        self.counts = counts
        self.settings = settings
        self._model_class = model_class
        self._model = None
        self._lock = threading.Lock()

    @property
    def classes(self) -> list[Symbol]:
        tags = self.counts.vocabularies["labels"]
        return sorted_tags(tags) if self.settings["sorted"] else list(tags)

    @cached_property
    def vocabulary(self) -> dict[Symbol, int]:
        """A copy for users, since kernels trust the counts to match their own vocabulary."""
        return dict(self.counts.vocabularies["symbols"])

    @property
    def view(self) -> CountsView:
        return CountsView(self.counts, self.classes)

    @property
    def scheme(self) -> str | None:
        return choose_scheme(self.settings["scheme"], self.classes, self.view.label_pairs())

    @property
    @interruptible
    def model(self) -> Any:
        with self._lock:
            if self._model is None:
                smoothing = self.settings["smoothing"]
                if self.settings["model"] == "contextual":
                    smoothing = float(np.clip(smoothing, *_CONTEXTUAL_SMOOTHING))
                legal = legal_steps(self.classes, self.scheme)
                self._model = self._model_class(self.view, legal, smoothing)
        return self._model

    def weighted_lexicon(self, words: list[str]) -> WeightedLexicon:
        return self.model.weighted_lexicon(words, self.view)

    def arrays(self) -> dict[str, np.ndarray]:
        return pack_counts(self.counts)


def _check_model(model: Any, smoothing: Any) -> None:
    if not isinstance(model, str) or model not in ("contextual", "classic"):
        raise ValueError(f'model must be "contextual" or "classic", got {describe(model)}.')
    check_number(smoothing, "smoothing", 0, 1e100)
    if smoothing == 0 and model == "contextual":
        raise ValueError('smoothing must be above 0 unless model="classic".')


def _check_tags(tags: Iterable[Symbol], scheme: Any) -> None:
    tags = list(tags)
    check_tag_count(len(tags))
    if scheme is not None and not (isinstance(scheme, str) and scheme == "auto"):
        ChunkTags(tags, scheme)


class HiddenMarkovModel(ChainEstimator):
    model: str
    smoothing: float
    _MODELS: ClassVar[dict[str, Any]]

    def _count(self, X: Any, y: Any, sample_weight: Any) -> tuple[Counts, dict[str, Any]]:
        """Check and count training data. Also returns the settings particular to this estimator."""
        raise NotImplementedError

    def _as_sentences(self, symbols: Any) -> Any:
        """Return an X that has one position for each symbol."""
        raise NotImplementedError

    def _likelihood_decoder(self) -> Decoder:
        return self._decoder()

    def _counted(self, X: Any, y: Any, sample_weight: Any) -> HMMState:
        _check_model(self.model, self.smoothing)
        self._check_n_jobs()
        counts, settings = self._count(X, y, sample_weight)
        settings |= {"model": str(self.model), "smoothing": float(self.smoothing), "sorted": True}
        _check_tags(counts.vocabularies["labels"], settings["scheme"])
        return self._from_counts(counts, settings)

    def _from_counts(self, counts: Counts, settings: dict[str, Any]) -> HMMState:
        return HMMState(counts, settings, self._MODELS[settings["model"]])

    def _restore(self, settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> HMMState:
        _check_model(settings["model"], settings["smoothing"])
        layout = self._MODELS[settings["model"]].layout
        counts = unpack_counts(arrays, layout, relative=settings["model"] == "contextual")
        _check_tags(counts.vocabularies["labels"], settings["scheme"])
        flags = {name: bool(settings[name]) for name in ("paired", "sorted")}
        return self._from_counts(counts, settings | flags)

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
        return self._keep(counted)

    @interruptible
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add labelled sentences, giving the model that one `fit` on all of them would.

        The cost is that of counting this batch. The next prediction smooths the counts again.
        The parameters are those of `fit`.
        """
        batch = self._counted(X, y, sample_weight)
        if self._state is None:
            require_sentences(batch.counts.n_sentences)
            return self._keep(batch)
        old = self._fitted()
        if not batch.counts.n_sentences:
            batch.settings["paired"] = old.settings["paired"]
        _check_addable([old, batch], batch.settings["scheme"], ("the fitted model", "this call"))
        old.counts.add(batch.counts)
        settings = batch.settings | {"sorted": old.settings["sorted"]}
        return self._keep(self._from_counts(old.counts, settings))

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
        decoder = self._likelihood_decoder()
        sentences, n_jobs = self._sentences(X), self._check_n_jobs()
        return np.array(run(tasks.likelihoods, decoder, sentences, n_jobs), float)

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
        decoder = self._decoder()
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


def _check_addable(parts: Sequence[HMMState], scheme: Any, names: Sequence[str]) -> None:
    for part, name in zip(parts, names, strict=True):
        ours, theirs = parts[0].settings, part.settings
        if ours["model"] != theirs["model"]:
            raise ValueError(
                f"The counts do not add: {names[0]} has model={ours['model']!r} and {name} has "
                f"model={theirs['model']!r}."
            )
        if ours["paired"] != theirs["paired"]:
            raise ValueError(
                f"Only one of {names[0]} and {name} has (word, tag) pairs in y; "
                f"both or neither must."
            )
    _check_tags({tag: 0 for part in parts for tag in part.counts.vocabularies["labels"]}, scheme)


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
    parts = [model._fitted() for model in models]
    _check_addable(parts, parts[0].settings["scheme"], [f"model {i}" for i in range(len(parts))])
    counts = Counts(parts[0].counts.layout)
    for part in parts:
        counts.add(part.counts)
    merged = clone(models[0])
    return merged._keep(merged._from_counts(counts, dict(parts[0].settings)))
