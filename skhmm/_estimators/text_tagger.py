"""The meta-estimator from raw text to sentences of tagged words."""

from typing import Any, NamedTuple, Self

from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, get_tags

from skhmm._estimators.base import Predictions
from skhmm._estimators.baum_welch import BaumWelch
from skhmm._estimators.display import short_repr
from skhmm._estimators.hmm_segmenter import HMMSegmenter
from skhmm._estimators.hmm_tagger import HMMTagger
from skhmm._estimators.nested import set_live, set_nested
from skhmm._kinds import kind_of, unwrap
from skhmm._numba.compile import interruptible
from skhmm._persistence.format import damage_in, load, save
from skhmm._persistence.sentences import pack_sentences, unpack_sentences
from skhmm._scoring import span_f1
from skhmm._text.decoder import TextDecoder
from skhmm._text.gold import read_tagged_texts, sentence_examples
from skhmm._text.sentences import SentenceModel, train_sentences
from skhmm._validation.checks import Symbol, check_n_jobs, check_texts, describe

_DEFAULTS = {"segmenter": HMMSegmenter, "tagger": HMMTagger}


class _Parts(NamedTuple):
    segmenter: Any
    sentences: SentenceModel
    tagger: Any


class TextTagger(MetaEstimatorMixin, BaseEstimator):
    """Find the sentences, the words and their tags in raw text.

    One sample is one text of any length. A blank line always ends a sentence, and a single line
    break counts as a space. Words are slices of the text, and only whitespace is left out.

    Parameters
    ----------
    segmenter : HMMSegmenter or CRFSegmenter, optional
        What finds the words. By default ``HMMSegmenter()``.
    tagger : HMMTagger or CRFTagger, optional
        What tags them. By default ``HMMTagger()``. Either part may be a fitted model inside
        `sklearn.frozen.FrozenEstimator`, which is then used as it is.
    n_jobs : int, optional
        How many joblib workers decode a large batch of paragraphs.

    Attributes
    ----------
    segmenter_, tagger_ : estimators
        The fitted parts.
    source_ : dict
        Only from `for_language`: the corpus, its authors and its licence.

    Examples
    --------
    >>> from skhmm import TextTagger
    >>> X = ["Cats sleep. Dogs run."] * 5
    >>> first = [("Cats", "NOUN"), ("sleep", "VERB"), (".", "PUNCT")]
    >>> second = [("Dogs", "NOUN"), ("run", "VERB"), (".", "PUNCT")]
    >>> TextTagger().fit(X, [[first, second]] * 5).predict(["Owls run."])
    [[[('Owls', 'NOUN'), ('run', 'VERB'), ('.', 'PUNCT')]]]
    """

    # Saved models name the public module, so that they outlive this layout.
    __module__ = "skhmm"
    __repr__ = short_repr
    _kind = "text tagger"
    _parts: _Parts | None = None
    source_: dict[str, str]

    def __init__(
        self, segmenter: Any = None, tagger: Any = None, *, n_jobs: int | None = None
    ) -> None:
        self.segmenter = segmenter
        self.tagger = tagger
        self.n_jobs = n_jobs

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Word lists, such as ``tagger__user_tags``, apply without a refit."""
        set_nested(self, params, **_DEFAULTS)
        for part in _DEFAULTS if self._parts else ():
            set_live(getattr(self._parts, part), part, params)
        return self

    def _unfitted(self, name: str) -> Any:
        given = getattr(self, name)
        if given is None:
            return _DEFAULTS[name]()
        # With no estimator, BaumWelch learns a tagger.
        kinds = ["tagger" if isinstance(s, BaumWelch) else kind_of(s) for s in unwrap(given)]
        if kinds != [name]:
            raise TypeError(f"{name} must be one of skhmm's {name}s, got {describe(given)}.")
        return clone(given)

    @interruptible
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn words, sentence ends and tags, forgetting any earlier ones.

        Parameters
        ----------
        X : list of str
            The texts, such as paragraphs.
        y : list of lists of lists of (word, tag)
            The sentences of each text, as `skhmm.io.read_treebank` gives them. Their words must
            spell the text, whitespace aside.
        sample_weight : array-like of shape (n_texts,), optional
            The weight of each text.

        Returns
        -------
        self
        """
        check_n_jobs(self.n_jobs)
        segmenter, tagger = map(self._unfitted, _DEFAULTS)
        gold = read_tagged_texts(X, y, sample_weight)
        weights = gold.weights, gold.weights.repeat(gold.n_sentences)
        extra = [{} if sample_weight is None else {"sample_weight": part} for part in weights]
        segmenter.fit(gold.texts, gold.by_text(gold.words), **extra[0])
        tagger.fit(gold.words, gold.tags, **extra[1])
        sentences = train_sentences(*sentence_examples(gold))
        # These say where an earlier model came from.
        for name in ("source_", "column_"):
            self.__dict__.pop(name, None)
        self._parts = _Parts(segmenter, sentences, tagger)
        return self

    def _fitted(self) -> _Parts:
        parts = self._parts
        if parts is None:
            raise NotFittedError("This TextTagger instance is not fitted yet. Call 'fit' first.")
        return parts

    def _decoder(self) -> TextDecoder:
        segmenter, sentences, tagger = self._fitted()
        return TextDecoder(unwrap(segmenter)[0]._decoder(), sentences, unwrap(tagger)[0]._decoder())

    @property
    def segmenter_(self) -> Any:
        return self._fitted().segmenter

    @property
    def tagger_(self) -> Any:
        return self._fitted().tagger

    @property
    def classes_(self) -> Any:
        """The tags."""
        return unwrap(self.tagger_)[0].classes_

    def predict(self, X: Any) -> list[list[list[tuple[str, Symbol]]]]:
        """Return the sentences of each text, each a list of (word, tag).

        Parameters
        ----------
        X : list of str
            The texts.
        """
        return Predictions(self._decoder().decode(check_texts(X), check_n_jobs(self.n_jobs), False))

    def predict_arrow(self, X: Any) -> Any:
        """Return the answers of `predict` as an Arrow array. Needs the arrow extra.

        Parameters
        ----------
        X : Arrow array, polars or pandas column, or list of str
            The texts.

        Returns
        -------
        pyarrow.ListArray
            The sentences of each text, each a list of structs with the fields word and tag.
        """
        from skhmm._text.arrow import tag_to_arrow

        return tag_to_arrow(self._decoder(), check_texts(X), check_n_jobs(self.n_jobs))

    def predict_spans(self, X: Any) -> list[list[list[tuple[int, int, Symbol]]]]:
        """Return the same with (start, end, tag) for each word: ``text[start:end] == word``.

        Parameters
        ----------
        X : list of str
            The texts.
        """
        return Predictions(self._decoder().decode(check_texts(X), check_n_jobs(self.n_jobs), True))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return F1 over words whose span and tag are both right. The arguments are `fit`'s."""
        texts = check_texts(X)
        return span_f1(y, self.predict(texts), sample_weight)

    def __sklearn_is_fitted__(self) -> bool:
        return self._parts is not None

    def __sklearn_tags__(self) -> Tags:
        return get_tags(HMMTagger())

    def __getstate__(self) -> dict[str, Any]:
        attributes = dict(vars(self))
        parts = attributes.pop("_parts", None)
        if parts is None:
            return save(attributes, None)
        fitted = {"segmenter_": parts.segmenter, "tagger_": parts.tagger}
        return save(attributes | fitted, pack_sentences(parts.sentences))

    def __setstate__(self, saved: dict[str, Any]) -> None:
        attributes, packed = load(saved, "TextTagger")
        with damage_in("TextTagger"):
            if packed is not None:
                segmenter, tagger = attributes.pop("segmenter_"), attributes.pop("tagger_")
                attributes["_parts"] = _Parts(segmenter, unpack_sentences(packed), tagger)
        self.__dict__.update(vars(type(self)()) | attributes)
