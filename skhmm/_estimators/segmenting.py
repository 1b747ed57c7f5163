"""What every segmenter does, however it was trained."""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import TransformerMixin

from skhmm._decoding import tasks
from skhmm._decoding.decoders import Chunk, SegmentDecoder, SpanDecoder
from skhmm._decoding.parallel import run
from skhmm._estimators.base import ChainEstimator, Predictions
from skhmm._scoring import span_f1
from skhmm._segmentation.user_words import UserWords, check_lexicon
from skhmm._validation.checks import check_texts
from skhmm._validation.gold import read_words
from skhmm._validation.words import check_spelling


class _Source(NamedTuple):
    """A word list as it was when it was compiled. Comparing its entries would cost too much."""

    words: Any = None
    size: int = 0

    @classmethod
    def of(cls, words: Any) -> "_Source":
        return cls(words, 0 if words is None else len(words))

    def is_still(self, words: Any) -> bool:
        return words is self.words and (words is None or len(words) == self.size)


class _Cached(NamedTuple):
    decoder: SegmentDecoder
    user_words: _Source
    lexicon: _Source


class Segmenter(TransformerMixin, ChainEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Needs `weighted_lexicon(words)`, which prepares a lexicon, on what was learnt."""

    _kind = "segmenter"
    user_words: Any
    lexicon: Any

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # Rows of words fit no DataFrame, and scikit-learn asks each subclass anew.
        super().__init_subclass__(auto_wrap_output_keys=None, **kwargs)

    def _sentences(self, X: Any) -> Chunk:
        return Chunk(check_texts(X))

    def _decoder(self) -> SegmentDecoder:
        cached = self._cached_decoder
        words, lexicon = self.user_words, self.lexicon
        if cached is None:
            cached = _Cached(SegmentDecoder(self._fitted().model), _Source(), _Source())
        elif cached.user_words.is_still(words) and cached.lexicon.is_still(lexicon):
            return cached.decoder
        forced, weighted = cached.decoder.user_words, cached.decoder.lexicon
        if not cached.user_words.is_still(words):
            forced = None if words is None else UserWords(words)
        if not cached.lexicon.is_still(lexicon):
            weighted = (
                None if lexicon is None else self._fitted().weighted_lexicon(check_lexicon(lexicon))
            )
        decoder = SegmentDecoder(cached.decoder.model, forced, weighted)
        self._cached_decoder = _Cached(decoder, _Source.of(words), _Source.of(lexicon))
        return decoder

    def _check_word_lists(self) -> None:
        if self.user_words is not None:
            UserWords(self.user_words)
        if self.lexicon is not None:
            check_lexicon(self.lexicon)

    def set_params(self, **params: Any) -> Self:
        """Set parameters. `user_words` and `lexicon` apply at once, without a refit."""
        if self._cached_decoder is not None:
            # A list that is passed again may have been edited in place.
            stale = {name: _Source((), -1) for name in ("user_words", "lexicon") if name in params}
            self._cached_decoder = self._cached_decoder._replace(**stale)
        return super().set_params(**params)

    def predict(self, X: Any) -> list[list[str]]:
        """Cut each text into words.

        Parameters
        ----------
        X : list of str
            The texts.

        Returns
        -------
        list of list of str
            Slices of each text. Nothing but whitespace is left out.
        """
        return self._run(tasks.best, X)

    def transform(self, X: Any) -> list[list[str]]:
        """Cut each text into words, as `predict` does, for the next step of a pipeline."""
        return self.predict(X)

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> list[list[str]]:
        """Fit, and then cut the same texts."""
        # X is read twice, which would leave nothing of an iterator.
        return super().fit_transform(check_texts(X), y, **fit_params)

    def predict_spans(self, X: Any) -> list[list[tuple[int, int]]]:
        """Return where each word of `predict` is: ``text[start:end] == word``.

        Parameters
        ----------
        X : list of str
            The texts.

        Returns
        -------
        list of list of (start, end)
        """
        words = self._decoder()
        decoder = SpanDecoder(words.model, words.user_words, words.lexicon)
        return Predictions(run(tasks.best, decoder, self._sentences(X), self._check_n_jobs()))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return F1 over the spans of the words.

        Parameters
        ----------
        X : list of str
            The texts.
        y : list of list of str, or of (word, tag) pairs
            The right words.
        sample_weight : array-like of shape (n_texts,), optional
            The weight of each text.
        """
        texts, words = check_texts(X), read_words(y)
        check_spelling(texts, words, ("X", "y"))
        return span_f1(words, self.predict(texts), sample_weight)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the name of the one thing that `transform` gives for a text: its words."""
        self._fitted()
        return np.array(["words"], dtype=object)
