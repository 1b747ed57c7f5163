"""The meta-estimator that finds labelled spans in text."""

from collections.abc import Callable, Iterator
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skhmm._crf.explanation import MAX_TOKENS, Explanation
from skhmm._crf.initial import InitialModel
from skhmm._crf.training import batches
from skhmm._entities.confidence import Calibration, Posteriors, calibrate, fit_tagger
from skhmm._entities.document import Document
from skhmm._entities.tags import to_tags
from skhmm._entities.tokens import Affixes, Tokens, cut_at_entities
from skhmm._estimators.base import Predictions
from skhmm._estimators.crf_tagger import CRFTagger
from skhmm._estimators.display import short_repr
from skhmm._estimators.initial import keeping_fit, pack_model, read_model, unpack_model
from skhmm._estimators.nested import set_live, set_nested
from skhmm._kinds import kind_of, unwrap
from skhmm._numba.compile import interruptible
from skhmm._persistence.format import damage_in, load, save
from skhmm._persistence.states import Packed
from skhmm._scoring import compare_spans
from skhmm._validation.checks import (
    Rows,
    as_list,
    check_rows,
    check_same_count,
    check_texts,
    check_weights,
    describe,
    lengths_of,
    pack_rows,
)
from skhmm._validation.entities import EXAMPLE, Entity, check_entities
from skhmm._validation.packed import is_flat
from skhmm._validation.schemes import ChunkTags

# Characters, or given tokens, that are cut at a time; and probabilities that are asked for.
_BATCH_SIZE, _BATCH_CELLS = 1_000_000, 10_000_000


class _State(NamedTuple):
    tagger: Any
    segmenter: InitialModel | None
    affixes: Affixes
    cuts_sentences: bool
    reads_spacing: bool
    calibration: Calibration


class EntityTagger(MetaEstimatorMixin, BaseEstimator):
    """Find labelled spans, such as names, in raw text or in lists of tokens.

    One sample is one text of any length. Its entities are ``(start, end, label)``, such that
    ``text[start:end]`` is the entity, and they do not overlap.

    Parameters
    ----------
    tagger : tagger, optional
        What learns the tokens' tags, which are in BIOES unless it names another scheme.
        By default a `CRFTagger`, which nested
        parameters such as ``tagger__alpha`` also reach.
    segmenter : fitted segmenter, optional
        What cuts strings into tokens. By default a token is a run of letters or digits, or any
        other character. In scripts without spaces, each character is alone.

    Attributes
    ----------
    tagger_ : tagger
        The fitted tagger. From strings, a `CRFTagger` gets each token with its spacing.
    classes_ : ndarray of str
        The entities' labels.

    Examples
    --------
    >>> from skhmm import EntityTagger
    >>> X = ["Ada lives in Oslo.", "Kurt flew to Lima."] * 5
    >>> y = [[(0, 3, "PER"), (13, 17, "LOC")], [(0, 4, "PER"), (13, 17, "LOC")]] * 5
    >>> EntityTagger().fit(X, y).predict(["Kurt lives in Rome."])
    [[(0, 4, 'PER'), (14, 18, 'LOC')]]
    """

    # Saved models name the public module, so that they outlive this layout.
    __module__ = "skhmm"
    _kind = "entity tagger"
    _state: _State | None = None
    __repr__ = short_repr

    def __init__(self, tagger: Any = None, segmenter: Any = None) -> None:
        self.tagger = tagger
        self.segmenter = segmenter

    def set_params(self, **params: Any) -> Self:
        """Set parameters. The tagger's `user_tags` and `gazetteer` apply without a refit."""
        set_nested(self, params, tagger=CRFTagger)
        if self._state is not None:
            set_live(self._state.tagger, "tagger", params)
        return self

    @interruptible
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on texts and their entities.

        Parameters
        ----------
        X : list of str, or list of lists of tokens
            The texts. Tokens may be of any kind that the tagger takes.
        y : list of lists of (int, int, str)
            Each text's entities, counted in characters or in tokens. One may also be a dict with
            the keys "start", "end" and "label".
        sample_weight : array-like of shape (n_texts,), optional
            The weight of each text.

        Returns
        -------
        self
        """
        template = CRFTagger() if self.tagger is None else self.tagger
        if kind_of(last := unwrap(template)[-1]) != "tagger":
            raise TypeError(f"tagger must be a tagger of skhmm's, got {describe(template)}.")
        segmenter = read_model(self.segmenter, "segmenter", "segmenter")
        texts, entities = _read_labelled(X, y, may_overlap=False)
        weights = check_weights(sample_weight, len(texts))
        # Emptied, not removed, so that errors give each text its own number.
        texts = [text if w else text[:0] for text, w in zip(texts, weights, strict=True)]
        entities = [row if w else [] for row, w in zip(entities, weights, strict=True)]
        if not any(entities):
            raise ValueError("There is nothing to learn from: no text has an entity and a weight.")

        tokens = Tokens(texts, segmenter)
        chunks, affixes = cut_at_entities(tokens, texts, entities)
        document = Document(tokens)
        cuts_sentences, pieces = document.training_pieces(chunks)
        tags = to_tags(chunks, len(document.starts), getattr(last, "scheme", None))
        reads_spacing = isinstance(template, CRFTagger) and isinstance(tokens.source, str)
        words = document.with_spacing() if reads_spacing else tokens.words()
        data = [[flat[i:j] for i, j in pieces.tolist()] for flat in (words, tags)]
        data += [] if sample_weight is None else [weights[document.owners(pieces[:, 0])].tolist()]
        with document.placing_errors(pieces[:, 0], 0):
            tagger = fit_tagger(template, *data)
        calibration = calibrate(template, data)
        self._state = _State(tagger, segmenter, affixes, cuts_sentences, reads_spacing, calibration)
        return self

    @interruptible
    def predict(self, X: Any, return_confidence: bool = False) -> Any:
        """Return the entities of each text, in order.

        Parameters
        ----------
        X : list of str, or list of lists of tokens
            The texts.
        return_confidence : bool, default=False
            Whether to return the entities' probabilities too.

        Returns
        -------
        entities : list of lists of (int, int, str)
        confidences : list of lists of float
            Only if asked for: how likely each entity is to be right in both extent and label.
        """
        state, texts = self._fitted(), _read_texts(pack_rows(X, "X"))
        entities, confidences = (Predictions([] for _ in range(len(texts))) for _ in range(2))
        for batch in batches(lengths_of(texts), _BATCH_SIZE) if texts else ():
            for index, entity, confidence in _find(state, texts, batch):
                entities[index].append(entity)
                confidences[index].append(confidence)
        return (entities, confidences) if return_confidence else entities

    def predict_arrow(self, X: Any) -> Any:
        """Return the entities as an Arrow array. Needs the arrow extra.

        Parameters
        ----------
        X : Arrow array, polars or pandas column, or list
            The texts, as for `predict`.

        Returns
        -------
        pyarrow.ListArray
            The entities of each text, as structs with the fields start, end and label.
        """
        from skhmm._decoding.arrow import ENTITIES, pa

        return pa.array(self.predict(X), ENTITIES)

    def explain(self, text: Any) -> Explanation:
        """Name the features that decided the tag of each token of one text, as a CRF does.

        `predict` may return a doubtful entity that these tags lack, if it is likely enough.
        """
        state = self._fitted()
        if not isinstance(state.tagger, CRFTagger):
            raise TypeError(f"explain needs a CRFTagger, not {describe(state.tagger)}.")
        document, sentences_at = _read(state, _read_texts([text]))
        if (size := len(document.starts)) > MAX_TOKENS:
            raise ValueError(f"explain takes at most {MAX_TOKENS:,} tokens, got {size:,}.")
        sentences = sentences_at(*document.windows(state.cuts_sentences)[:2])
        return Explanation(row for tokens in sentences for row in state.tagger.explain(tokens))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return F1 over the entities. The parameters are those of `fit`."""
        texts, entities = _read_labelled(X, y, may_overlap=True)
        return compare_spans(entities, self.predict(texts)).counts(sample_weight).total().f1

    def _fitted(self) -> _State:
        check_is_fitted(self)
        assert self._state is not None
        return self._state

    @property
    def tagger_(self) -> Any:
        """The fitted tagger."""
        return self._fitted().tagger

    @property
    def classes_(self) -> np.ndarray:
        """The entities' labels."""
        return np.array(ChunkTags(self.tagger_.classes_).type_names, object)

    def __sklearn_is_fitted__(self) -> bool:
        return self._state is not None

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        twin.segmenter = keeping_fit(self.segmenter)
        return twin

    def __sklearn_tags__(self) -> Tags:
        return CRFTagger().__sklearn_tags__()

    def __getstate__(self) -> dict[str, Any]:
        attributes = dict(vars(self))
        state = attributes.pop("_state", None)
        if state is None:
            return save(attributes, None)
        config = state._asdict() | {
            "segmenter": pack_model(self.segmenter, state.segmenter),
            "affixes": [*map(sorted, state.affixes)],
            "calibration": [*state.calibration],
        }
        return save(attributes, Packed(config, {}))

    def __setstate__(self, saved: dict[str, Any]) -> None:
        attributes, packed = load(saved, "EntityTagger")
        self.__dict__.update(vars(type(self)()) | attributes)
        if packed is not None:
            with damage_in("EntityTagger"):
                state = _State(**packed.config)
                self._state = state._replace(
                    segmenter=unpack_model(self.segmenter, state.segmenter, "segmenter"),
                    affixes=Affixes(*map(frozenset, state.affixes)),
                    calibration=Calibration(*state.calibration),
                )


def _read_texts(X: Any) -> Rows:
    if is_flat(X):
        return X
    texts = as_list(X, "X", '["Oslo is cold."]')
    return check_texts(texts) if texts and isinstance(texts[0], str) else check_rows(texts, "X")


def _read_labelled(X: Any, y: Any, may_overlap: bool) -> tuple[Rows, list[list[Entity]]]:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    texts, rows = _read_texts(X), check_rows(y, "y", EXAMPLE)
    check_same_count(texts, rows, ("X", "y"))
    return texts, check_entities(rows, "y", texts, may_overlap=may_overlap)


def _read(state: _State, texts: Rows) -> tuple[Document, Callable[..., Rows]]:
    """Cut texts as in training. The function gives stretches of them as the tagger takes them."""
    tokens = Tokens(texts, state.segmenter)
    tokens.cut_affixes(state.affixes)
    document = Document(tokens)
    if not state.reads_spacing:
        return document, document.sentences
    words = document.with_spacing()
    return document, lambda starts, stops: [words[i:j] for i, j in zip(starts, stops, strict=True)]


def _find(state: _State, texts: Rows, batch: slice) -> Iterator[tuple[int, Entity, float]]:
    """Yield each entity of some texts, after the number of its text and before its confidence."""
    (document, sentences_at), done = _read(state, texts[batch]), 0
    windows = document.windows(state.cuts_sentences)
    size = _BATCH_CELLS // len(state.tagger.classes_)
    for part in batches(windows[1] - windows[0], size) if len(document.starts) else ():
        starts, stops, own_starts, own_stops = windows[:, part]
        sentences = sentences_at(starts, stops)
        if kind_of(state.tagger) is None:  # A pipeline's other steps expect lists.
            sentences = list(sentences)
        with document.placing_errors(starts, batch.start):
            chunks, log_odds = Posteriors(state.tagger, sentences).entities(
                state.calibration.threshold
            )
        totals = np.cumsum(stops - starts)
        window = np.searchsorted(totals, chunks.firsts, "right")
        firsts, ends = np.array(chunks[:2]) + (stops - totals)[window]
        is_own = (firsts >= own_starts[window]) & (firsts < own_stops[window])
        owners = document.owners(firsts)
        spans = (
            np.array([document.starts[firsts], document.stops[ends - 1]]) - document.bases[owners]
        )
        numbers = (*spans, owners + batch.start, firsts, ends, state.calibration(log_odds))
        rows = zip(*(array.tolist() for array in numbers), chunks.labels, strict=True)
        for start, stop, owner, first, end, confidence, label in compress(rows, is_own):
            if first >= done:  # Two windows may disagree where they meet.
                done = end
                yield owner, (start, stop, label), confidence
