"""What every segmenter does, however it was trained."""

from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np
from sklearn.base import TransformerMixin

from skhmm._crf.state import CRFState
from skhmm._decoding import tasks
from skhmm._decoding.decoders import Chunk, SegmentDecoder, SpanDecoder
from skhmm._decoding.interface import SegmentModel
from skhmm._estimators.base import ChainEstimator, FittedState
from skhmm._hmm.state import HMMState
from skhmm._persistence.format import public_method
from skhmm._scoring import span_f1
from skhmm._segmentation.patterns import check_patterns
from skhmm._segmentation.user_words import UserWords
from skhmm._segmentation.word_lists import check_lexicon
from skhmm._validation.checks import check_texts, describe, lazy_texts
from skhmm._validation.gold import read_words
from skhmm._validation.words import check_spelling


class Segmenter(TransformerMixin, ChainEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    _kind = "segmenter"
    _LIVE: ClassVar = {
        "user_words": UserWords,
        "lexicon": check_lexicon,
        "patterns": check_patterns,
    }

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # Rows of words fit no DataFrame, and scikit-learn asks each subclass anew.
        super().__init_subclass__(auto_wrap_output_keys=None, **kwargs)

    if TYPE_CHECKING:  # A real override would slow each call.

        def _decoder(self) -> SegmentDecoder: ...

    def _sentences(self, X: Any) -> Chunk:
        return Chunk(lazy_texts(X))

    def _new_decoder(self, state: FittedState, **live: Any) -> SegmentDecoder:
        words, ready = live["lexicon"], self._ready
        # Weighing a large lexicon takes long, and only the other lists may have changed.
        if ready and ready.state is state and ready.readings["lexicon"].checked is words:
            lexicon = cast(SegmentDecoder, ready.decoder).lexicon
        else:
            lexicon = words and cast(HMMState | CRFState, state).weighted_lexicon(words)
        model = cast(SegmentModel, state.model)
        return SegmentDecoder(model, live["user_words"], lexicon, live["patterns"] or ())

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
        return self._run(tasks.best, self._decoder(), self._sentences(X))

    @public_method
    def tokenize(self, text: str) -> list[str]:
        """Cut one string into words, as ``TfidfVectorizer(tokenizer=...)`` and the like expect."""
        if not isinstance(text, str):
            raise TypeError(
                f"tokenize takes one string, got {describe(text)}. For many, call predict."
            )
        return self.predict([text])[0]

    def transform(self, X: Any) -> list[list[str]]:
        """Cut each text into words, as `predict` does, for the next step of a pipeline."""
        return self.predict(X)

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> list[list[str]]:
        """Fit, and then cut the same texts."""
        # X is read twice, which would leave nothing of an iterator.
        return super().fit_transform(check_texts(X), y, **fit_params)

    def predict_spans(self, X: Any, overlapping: bool = False) -> list[list[tuple[int, int]]]:
        """Return where each word of `predict` is: ``text[start:end] == word``.

        Parameters
        ----------
        X : list of str
            The texts.
        overlapping : bool, default=False
            Whether to add the other plausible words, for a search index.

        Returns
        -------
        list of list of (start, end)
            Sorted.
        """
        if not isinstance(overlapping, bool | np.bool_):
            raise TypeError(f"overlapping must be True or False, got {describe(overlapping)}.")
        task = tasks.overlapping if overlapping else tasks.best
        return self._run(task, SpanDecoder(*self._decoder().parts), self._sentences(X))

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
