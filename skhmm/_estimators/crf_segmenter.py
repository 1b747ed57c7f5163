"""The conditional random field that cuts text into words."""

from typing import Any

import numpy as np

from skhmm._crf.config import CRFConfig
from skhmm._crf.features import Features
from skhmm._crf.models import CRFSegmentModel
from skhmm._crf.state import CRFState
from skhmm._crf.texts import TEXT_INIT_TEMPLATES, TEXT_TEMPLATES, TextReader
from skhmm._crf.training import Schedule
from skhmm._crf.weights import Weights
from skhmm._estimators.crf import (
    ConditionalRandomField,
    TrainingSet,
    check_lengths,
    for_decoding,
    out_of_fold,
)
from skhmm._estimators.hmm_segmenter import HMMSegmenter
from skhmm._estimators.initial import read_model
from skhmm._estimators.segmenting import Segmenter
from skhmm._hmm.state import HMMState
from skhmm._segmentation.gold import read_segmented, states_of
from skhmm._segmentation.units import STATES
from skhmm._validation.checks import Symbol, check_texts, check_weights
from skhmm._validation.gold import read_words
from skhmm._validation.symbols import normalised

_ENOUGH_UNITS = 300


class CRFSegmenter(Segmenter, ConditionalRandomField):
    """Cut unspaced text into words with a linear-chain conditional random field.

    The features are the characters around each one, the training words that match there, and the
    posteriors of an `HMMSegmenter` that is fitted along the way. That class's rules for
    whitespace, grapheme clusters, numbers and foreign words hold here too.

    Parameters
    ----------
    alpha : float, default=3.0
        The strength of the L2 penalty, ``alpha / 2`` times the sum of the squared weights.
    user_words : collection of str or of lists of str, optional
        Words that always come out whole. An entry that is a list of words forces that split.
    lexicon : collection of str, or mapping from str to a count, optional
        Words that are made likelier, not forced. This is the place for a big word list.
    patterns : collection of str, optional
        Regular expressions whose matches come out whole, as web and e-mail addresses, dates and
        times always do.
    init : fitted segmenter, optional
        A model to build on, whose posteriors become features. It may cut words otherwise.
        `fit` copies it, word lists and all, and `clone` keeps its fit.
    random_state : int, RandomState or None, default=0
        Sets the order of the texts in training, and which features are dropped from them.
    verbose : int or bool, default=0
        Whether `fit` shows its progress on standard error.
    n_jobs : int, optional
        How many joblib workers decode a large batch.

    Examples
    --------
    >>> from skhmm import CRFSegmenter
    >>> words = [["我们", "喜欢", "春天"], ["他们", "看", "书"]]
    >>> segmenter = CRFSegmenter().fit(["".join(row) for row in words], words)
    >>> segmenter.predict(["他们喜欢书"])
    [['他们', '喜欢', '书']]
    """

    # Saved models name the public module, so that they outlive this layout.
    __module__ = "skhmm"
    _HMM = HMMSegmenter
    _SCHEDULE = Schedule(rate=0.018, dropped=0.2, growth=10.0)

    def __init__(
        self,
        *,
        alpha: float = 3.0,
        user_words: Any = None,
        lexicon: Any = None,
        patterns: Any = None,
        init: Any = None,
        random_state: Any = 0,
        verbose: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.user_words = user_words
        self.lexicon = lexicon
        self.patterns = patterns
        self.init = init
        self.random_state = random_state
        self.verbose = verbose
        self.n_jobs = n_jobs

    def _training_set(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        texts, words = check_texts(X), read_words(y)
        gold = read_segmented(texts, words, sample_weight)
        weights = check_weights(sample_weight, len(texts))
        # Emptied, not removed, so that errors give each text its own number.
        wanted = [
            t if weight and t.strip() else "" for t, weight in zip(texts, weights, strict=True)
        ]
        lengths = check_lengths(wanted, len(STATES))

        def fit_hmm(wanted: np.ndarray) -> HMMState:
            return HMMSegmenter().fit(texts, words, weights * wanted)._fitted()

        init = read_model(self.init, self._kind)
        templates = TEXT_TEMPLATES + (() if init is None else TEXT_INIT_TEMPLATES)
        # With only four states, a few texts are enough to teach how far the initial model holds.
        trust = 0.0 if init is None else max(1 - len(gold.labels) / _ENOUGH_UNITS, 0) ** 2
        config, parts = CRFConfig(templates, "BMES", init=init, trust=trust), []
        for hmm, chunks in out_of_fold(fit_hmm, normalised(wanted), len(STATES)):
            reader = TextReader(config, hmm)
            parts += [reader(reader.alphabet.read(wanted[chunk])) for chunk in chunks]
        features, hmm = Features.joined(parts), fit_hmm(lengths > 0)
        labels = states_of(gold.cuts) if hmm.model.alphabet.rules.most_spaces else gold.labels
        return TrainingSet(features, labels, gold.weights, [*STATES], config, hmm)

    def _assemble(
        self, config: CRFConfig, classes: list[Symbol], weights: Weights, hmm: HMMState | None
    ) -> CRFState:
        if hmm is None or config.scheme != "BMES" or hmm.classes != classes:
            raise ValueError("it is no segmenter")
        full, blended = for_decoding(config, classes, weights)
        model = CRFSegmentModel(TextReader(full, hmm), blended)
        return CRFState(config, classes, weights, hmm, model)
