"""Fitting by gradient descent: what the two conditional random fields share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.utils import check_random_state
from tqdm import tqdm

from skhmm._crf.features import Features
from skhmm._crf.training import Schedule, Trainer, batches
from skhmm._crf.weights import Weights, full_sizes
from skhmm._decoding.decoders import MAX_NODES
from skhmm._estimators.base import ChainEstimator
from skhmm._estimators.hmm import HiddenMarkovModel, HMMState
from skhmm._numba.compile import interruptible
from skhmm._persistence.arrays import pack_symbols, require, unpack_symbols
from skhmm._segmentation.lexicon import WeightedLexicon
from skhmm._validation.checks import Rows, Symbol, check_number, lengths_of
from skhmm._validation.gold import check_tag_count, require_sentences
from skhmm._validation.schemes import legal_steps

_N_FOLDS = 5
# Features are made for this many positions times labels at a time.
_CHUNK_NODES = 500_000
# Far above any weight that training gives, and low enough that no score overflows.
_GREATEST_WEIGHT = 1e6


class TrainingSet(NamedTuple):
    """Training data as the trainer takes it, and what else a model is made from."""

    features: Features  # Its lengths still include the empty sentences.
    labels: np.ndarray
    weights: np.ndarray  # Of the sentences that are not empty.
    classes: list[Symbol]
    settings: dict[str, Any]
    hmm: HMMState | None


@dataclass(eq=False)
class CRFState:
    settings: dict[str, Any]
    classes: list[Symbol]
    weights: Weights
    hmm: HMMState | None
    model: Any

    @property
    def scheme(self) -> str | None:
        return self.settings["scheme"]

    def weighted_lexicon(self, words: list[str]) -> WeightedLexicon:
        assert self.hmm is not None  # A segmenter always has one.
        return self.hmm.weighted_lexicon(words)

    def arrays(self) -> dict[str, np.ndarray]:
        weights = self.weights
        is_full = weights.sizes == full_sizes(weights.keys, len(self.classes))
        counts = {} if self.hmm is None else self.hmm.arrays()
        return {
            "keys": weights.keys,
            "sizes": weights.sizes.astype(np.uint16),
            "places": weights.places[~is_full.repeat(weights.sizes)],
            "cells": weights.cells,
            "transitions": weights.transitions,
            **pack_symbols("classes", self.classes),
            **{f"hmm.{name}": array for name, array in counts.items()},
        }


def _unpack_weights(arrays: dict[str, np.ndarray], legal: np.ndarray) -> Weights:
    kinds = {"keys": "i8", "sizes": "u2", "places": "u2", "cells": "f4", "transitions": "f8"}
    for name, kind in kinds.items():
        require(arrays[name].dtype.str[1:] == kind, f"{name} has the wrong type")
    # Copies, so that kernels see writable arrays in this machine's byte order.
    keys, sizes, listed, cells, transitions = (np.array(arrays[n], k) for n, k in kinds.items())
    require(keys.ndim == 1 and np.all(keys >= 0) and sizes.shape == keys.shape, "bad keys")
    sizes, full = sizes.astype(np.int64), full_sizes(keys, len(legal) - 1)
    require(np.all(sizes <= full) and cells.shape == (sizes.sum(),), "the weights are cut wrongly")
    is_listed = (sizes < full).repeat(sizes)
    require(listed.shape == (is_listed.sum(),), "the places are cut wrongly")
    require(np.all(listed < full.repeat(sizes)[is_listed]), "a place is out of range")
    require(transitions.shape == legal.shape, "the transitions do not fit the classes")
    for numbers in (cells, transitions):
        require(np.all(np.abs(numbers) <= _GREATEST_WEIGHT), "a weight is NaN or out of range")
    places = np.zeros(len(cells), np.uint16)
    places[is_listed] = listed
    return Weights(keys, sizes, places, cells, transitions, legal)


def check_lengths(sentences: Rows, n_labels: int) -> np.ndarray:
    """Return the lengths of training sentences, unless one is too long or all are empty."""
    lengths = lengths_of(sentences)
    require_sentences(int(np.count_nonzero(lengths)))
    limit = MAX_NODES // max(n_labels, 250)
    for index in np.flatnonzero(lengths > limit)[:1]:
        raise ValueError(
            f"Sentence {index} has length {lengths[index]:,}, and the limit for training is "
            f"{limit:,}. Pass it as several shorter sentences."
        )
    return lengths


def out_of_fold(
    fit: Callable[[np.ndarray], HMMState], sentences: Sequence[Any], n_labels: int
) -> Iterator[tuple[HMMState, list[slice]]]:
    """Yield HMMs, each with the chunks of sentences that it has not seen, in order.

    An HMM is nearly always right about its training data, so the field must learn how far to
    trust it elsewhere. `fit` takes a mask of the sentences to count. A fold is one stretch, so
    that a document's names stay new, and copies of its sentences are held out with it.
    """
    lengths, seen = lengths_of(sentences), dict[Any, int]()
    copies = np.array([seen.setdefault(tuple(sentence), len(seen)) for sentence in sentences])
    for fold in batches(lengths, int(lengths.sum()) // _N_FOLDS + 1):
        others = ~np.isin(copies, copies[fold]) & (lengths > 0)
        chunks = batches(lengths[fold], _CHUNK_NODES // n_labels)
        yield (
            fit(others if others.any() else lengths > 0),
            [slice(fold.start + chunk.start, fold.start + chunk.stop) for chunk in chunks],
        )


class ConditionalRandomField(ChainEstimator):
    alpha: float
    random_state: Any
    verbose: int
    _HMM: ClassVar[type[HiddenMarkovModel]]
    _SCHEDULE: ClassVar[Schedule]
    # With no opinions to start from, the weights have further to go.
    _SCHEDULE_WITHOUT_HMM = Schedule(rate=0.3, dropped=0.15, epochs=(10, 10))

    def _training_set(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        """Check training data and make its features."""
        raise NotImplementedError

    def _model(
        self,
        settings: dict[str, Any],
        classes: list[Symbol],
        weights: Weights,
        hmm: HMMState | None,
    ) -> Any:
        """Return the model to decode with, raising ValueError if these parts do not agree."""
        raise NotImplementedError

    def _restore(self, settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> CRFState:
        classes = unpack_symbols("classes", arrays)
        check_tag_count(len(classes))
        require(classes, "it has no classes")
        weights, hmm = _unpack_weights(arrays, legal_steps(classes, settings["scheme"])), None
        counts = {name[4:]: array for name, array in arrays.items() if name.startswith("hmm.")}
        if counts or settings["hmm"] is not None:
            hmm = self._HMM()._restore(dict(settings["hmm"]), counts)
            require(hmm.classes == classes, "its HMM has other classes")
            require(hmm.settings["model"] == "contextual", "its HMM is of the wrong kind")
        settings |= {"paired": bool(settings["paired"])}
        return CRFState(
            settings, classes, weights, hmm, self._model(settings, classes, weights, hmm)
        )

    @interruptible
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on labelled sentences, forgetting any earlier ones.

        Parameters
        ----------
        X : list of sentences
            Lists of tokens for a tagger, strings for a segmenter.
        y : list of lists
            The tags or the words of each sentence, or its (word, tag) pairs.
        sample_weight : array-like of shape (n_sentences,), optional
            Only the ratios matter: they set how often training visits each sentence. A sentence
            of weight 0 is left out.

        Returns
        -------
        self
        """
        check_number(self.alpha, "alpha", 0, 1e12)
        if not isinstance(self.verbose, bool | np.bool_):
            check_number(self.verbose, "verbose", 0, 1000, Integral)
        self._check_n_jobs()
        if not isinstance(self.random_state, np.random.RandomState | None):
            check_number(self.random_state, "random_state", 0, 2**32 - 1, Integral)
        random = check_random_state(self.random_state)
        with tqdm(
            desc="Making features",
            total=self._SCHEDULE.epochs[1],
            bar_format="{l_bar}{bar}| {n:.1f}/{total} epochs [{elapsed}<{remaining}]",
            disable=not self.verbose,
        ) as progress:
            features, labels, shares, classes, settings, hmm = self._training_set(
                X, y, sample_weight
            )
            features = features._replace(lengths=features.lengths[features.lengths > 0])
            legal = legal_steps(classes, settings["scheme"])
            schedule = self._SCHEDULE_WITHOUT_HMM if hmm is None else self._SCHEDULE
            trainer = Trainer(features, labels, legal, schedule)
            del features  # The trainer has its own, and these are most of the memory in use.
            progress.set_description("Training", refresh=False)
            progress.reset(trainer.n_epochs)
            weights = trainer.train(
                shares,
                float(self.alpha),
                random,
                # Rounding may add up to a hair over the total, which tqdm warns of.
                lambda part: progress.update(min(part, progress.total - progress.n)),
            )
        settings |= {"hmm": None if hmm is None else hmm.settings}
        model = self._model(settings, classes, weights, hmm)
        return self._keep(CRFState(settings, classes, weights, hmm, model))
