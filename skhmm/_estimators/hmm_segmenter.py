"""The hidden Markov model that cuts text into words."""

from typing import Any, ClassVar

import numpy as np

from skhmm._estimators.hmm import HiddenMarkovModel
from skhmm._estimators.segmenting import Segmenter
from skhmm._hmm.classic import ClassicSegmenter
from skhmm._hmm.model import HMM
from skhmm._hmm.segmenter.counting import count_segmented
from skhmm._hmm.segmenter.spaced import SpaceAwareSegmenter
from skhmm._hmm.state import HMMConfig, HMMState
from skhmm._persistence.arrays import require
from skhmm._persistence.states import Packed
from skhmm._segmentation.gold import read_segmented
from skhmm._segmentation.units import STATES, plain_alphabet
from skhmm._validation.checks import check_texts, describe


class HMMSegmenter(Segmenter, HiddenMarkovModel):
    """Cut unspaced text into words with a hidden Markov model.

    Words are always slices of the text. Whitespace ends a word, grapheme clusters are never cut,
    and numbers and foreign words stay whole if the training data treats them so.

    Parameters
    ----------
    model : {"contextual", "classic"}, default="contextual"
        The accurate model, or the textbook first-order one.
    smoothing : float, default=1.0
        Under "classic", the pseudo-count added to every count; 0 gives relative frequencies.
        Under "contextual", above 0: how far counts lean on their back-off.
    user_words : collection of str or of lists of str, optional
        Words that always come out whole. An entry that is a list of words forces that split.
        The leftmost match wins, and then the longest.
    lexicon : collection of str, or mapping from str to a count, optional
        Words that are made likelier, not forced. This is the place for a big word list.
    patterns : collection of str, optional
        Regular expressions whose matches come out whole, as web and e-mail addresses, dates and
        times always do.
    n_jobs : int, optional
        How many joblib workers decode a large batch.

    Attributes
    ----------
    classes_ : ndarray of shape (4,)
        The states B, E, M and S: a word's beginning, end and middle, and a single-character word.

    Examples
    --------
    >>> from skhmm import HMMSegmenter
    >>> words = [["我们", "喜欢", "春天"], ["他们", "看", "书"]]
    >>> segmenter = HMMSegmenter().fit(["".join(row) for row in words], words)
    >>> segmenter.predict(["他们喜欢书"])
    [['他们', '喜欢', '书']]
    """

    # Saved models name the public module, so that they outlive this layout.
    __module__ = "skhmm"
    _MODELS: ClassVar = {"contextual": SpaceAwareSegmenter, "classic": ClassicSegmenter}

    def __init__(
        self,
        *,
        model: str = "contextual",
        smoothing: float = 1.0,
        user_words: Any = None,
        lexicon: Any = None,
        patterns: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.smoothing = smoothing
        self.user_words = user_words
        self.lexicon = lexicon
        self.patterns = patterns
        self.n_jobs = n_jobs

    def _count(self, model: type[HMM], recipe: Any, X: Any, y: Any, sample_weight: Any) -> HMMState:
        config = HMMConfig(model, recipe, model.check_smoothing(self.smoothing), "BMES")
        return HMMState.of(config, count_segmented(read_segmented(X, y, sample_weight), recipe))

    def _unpack(self, packed: Packed) -> HMMState:
        counted = super()._unpack(packed)
        require(counted.classes == list(STATES) and counted.config.scheme == "BMES", "wrong states")
        for vocabulary in counted.counts.vocabularies.values():
            require({*map(type, vocabulary)} <= {str} and "" not in vocabulary, "bad vocabulary")
        return counted

    def _as_sentences(self, symbols: Any) -> Any:
        symbols = check_texts(symbols, "symbols")
        for index in np.flatnonzero(plain_alphabet().read(symbols).lengths != 1)[:1]:
            raise ValueError(
                f"Item {index} of symbols is {describe(symbols[index])}, not one character or "
                f"grapheme cluster."
            )
        return symbols
