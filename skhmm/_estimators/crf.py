"""Fitting by gradient descent: what the two conditional random fields share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.utils import check_random_state
from tqdm import tqdm

from skhmm._crf.config import CRFConfig
from skhmm._crf.features import Features
from skhmm._crf.initial import TRUSTED_TEMPLATES, blend
from skhmm._crf.nodes import Nodes
from skhmm._crf.state import CRFState
from skhmm._crf.training import Schedule, Trainer, batches
from skhmm._crf.weights import Weights
from skhmm._decoding.decoders import MAX_NODES
from skhmm._estimators.base import ChainEstimator
from skhmm._estimators.hmm import HiddenMarkovModel
from skhmm._estimators.initial import keeping_fit, pack_model, unpack_model
from skhmm._hmm.state import HMMState
from skhmm._numba.compile import interruptible
from skhmm._persistence.states import Packed, pack_crf, unpack_crf
from skhmm._validation.checks import Rows, Symbol, check_n_jobs, check_number, lengths_of
from skhmm._validation.gold import require_sentences

# Features are made for this many positions times labels at a time.
_CHUNK_NODES = 500_000


class TrainingSet(NamedTuple):
    """Training data as the trainer takes it, and what else a model is made from."""

    features: Features  # Its lengths still include the empty sentences.
    labels: np.ndarray
    weights: np.ndarray  # Of the sentences that are not empty.
    classes: list[Symbol]
    config: CRFConfig
    hmm: HMMState | None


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
    fit: Callable[[np.ndarray], HMMState], sentences: Sequence[Any], n_labels: int, n_folds: int = 5
) -> Iterator[tuple[HMMState, list[slice]]]:
    """Yield HMMs, each with the chunks of sentences that it has not seen, in order.

    An HMM is nearly always right about its training data, so the field must learn how far to
    trust it elsewhere. `fit` takes a mask of the sentences to count. A fold is one stretch, so
    that a document's names stay new, and copies of its sentences are held out with it.
    """
    lengths, seen = lengths_of(sentences), dict[Any, int]()
    copies = np.array([seen.setdefault(tuple(sentence), len(seen)) for sentence in sentences])
    for fold in batches(lengths, int(lengths.sum()) // n_folds + 1):
        others = ~np.isin(copies, copies[fold]) & (lengths > 0)
        chunks = batches(lengths[fold], _CHUNK_NODES // n_labels)
        yield (
            fit(others if others.any() else lengths > 0),
            [slice(fold.start + chunk.start, fold.start + chunk.stop) for chunk in chunks],
        )


def for_decoding(
    config: CRFConfig, classes: list[Symbol], weights: Weights
) -> tuple[CRFConfig, Weights]:
    """Return the templates and weights that also give the initial model its share."""
    if config.init is None or not config.trust:
        return config, weights
    tags = [classes[label] for label in Nodes(config, classes).labels]
    blended = blend(weights, tags, config.init, config.trust)
    return replace(config, templates=config.templates + TRUSTED_TEMPLATES), blended


class ConditionalRandomField(ChainEstimator):
    _kind: ClassVar[str]
    alpha: float
    l1_ratio: float | str = "auto"
    init: Any
    random_state: Any
    verbose: int
    _HMM: ClassVar[type[HiddenMarkovModel]]
    _SCHEDULE: ClassVar[Schedule]
    # With no posteriors to start from, the weights have further to go, and most features are noise.
    _SCHEDULE_WITHOUT_HMM = Schedule(
        rate=0.15, epochs=(16, 16), first_square=1.0, margin=1.5, l1_ratio=0.75, growth=10.0
    )

    def _training_set(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        """Check training data and make its features."""
        raise NotImplementedError

    def _schedule(self, config: CRFConfig, hmm: HMMState | None) -> Schedule:
        return self._SCHEDULE_WITHOUT_HMM if hmm is None else self._SCHEDULE

    def _assemble(
        self, config: CRFConfig, classes: list[Symbol], weights: Weights, hmm: HMMState | None
    ) -> CRFState:
        """Add the model to decode with, raising ValueError if these parts do not agree."""
        raise NotImplementedError

    def _pack(self, state: CRFState) -> Packed:
        return pack_crf(state, pack_model(self.init, state.config.init))

    def _unpack(self, packed: Packed) -> CRFState:
        init = unpack_model(self.init, packed.config["init"], self._kind)
        return unpack_crf(packed, self._HMM()._unpack, self._assemble, init)

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        twin.init = keeping_fit(self.init)
        return twin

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
        if not (isinstance(self.l1_ratio, str) and self.l1_ratio == "auto"):
            check_number(self.l1_ratio, 'l1_ratio, unless it is "auto",', 0, 1)
        if not isinstance(self.verbose, bool | np.bool_):
            check_number(self.verbose, "verbose", 0, 1000, Integral)
        check_n_jobs(self.n_jobs)
        self._read_live(afresh=True)
        if not isinstance(self.random_state, np.random.RandomState | None):
            check_number(self.random_state, "random_state", 0, 2**32 - 1, Integral)
        random = check_random_state(self.random_state)
        with tqdm(
            desc="Making features",
            total=self._SCHEDULE.epochs[1],
            bar_format="{l_bar}{bar}| {n:.1f}/{total} epochs [{elapsed}<{remaining}]",
            disable=not self.verbose,
        ) as progress:
            features, labels, shares, classes, config, hmm = self._training_set(X, y, sample_weight)
            features = features._replace(lengths=features.lengths[features.lengths > 0])
            legal = Nodes(config, classes).legal
            schedule = self._schedule(config, hmm)
            if self.l1_ratio != "auto":
                schedule = schedule._replace(l1_ratio=float(self.l1_ratio))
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
        return self._publish(self._assemble(config, classes, weights, hmm))
