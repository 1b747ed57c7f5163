"""What every tagger does, however it was trained."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np

from skhmm._decoding import tasks
from skhmm._decoding.decoders import Chunk, TagDecoder
from skhmm._decoding.interface import UNFIXED, TagModel
from skhmm._decoding.user_tags import UserTags, check_user_tags
from skhmm._estimators.base import ChainEstimator, FittedState
from skhmm._scoring import span_f1, token_accuracy
from skhmm._validation.checks import (
    Rows,
    check_rows,
    check_same_count,
    check_same_lengths,
    check_symbols,
    describe,
    pack_rows,
    split_pairs,
)
from skhmm._validation.gold import is_cut_otherwise
from skhmm._validation.symbols import fill_unknown


class Tagger(ChainEstimator):
    _kind = "tagger"
    _LIVE: ClassVar[Mapping[str, Callable[[Any], object]]] = {"user_tags": check_user_tags}

    if TYPE_CHECKING:  # A real override would slow each call.

        def _decoder(self) -> TagDecoder: ...

    def _sentences(self, X: Any) -> Chunk:
        return Chunk(check_rows(pack_rows(X, "X"), "X"))

    def _new_decoder(self, state: FittedState, **live: Any) -> TagDecoder:
        user_tags = UserTags(live["user_tags"], state.classes) if live["user_tags"] else None
        return TagDecoder(cast(TagModel, state.model), state.classes, state.paired, user_tags)

    @property
    def scheme_(self) -> str | None:
        """The chunk scheme whose illegal steps are forbidden, or None."""
        return self._fitted().scheme

    def predict(self, X: Any, fixed: Any = None) -> list[list[Any]]:
        """Return the likeliest tags of each sentence.

        Parameters
        ----------
        X : list of list of tokens
            The sentences.
        fixed : list of list of tags, optional
            Shaped like `y`: a tag that the answer must have, or None where the tag is free.
            It overrules `user_tags`.

        Returns
        -------
        list of list of tags
            (token, tag) pairs if the tagger was fitted on pairs.
        """
        decoder = self._decoder()
        rows = check_rows(pack_rows(X, "X"), "X")
        labels = None if fixed is None else self._fixed_labels(decoder, rows, fixed)
        return self._run(tasks.best, decoder, Chunk(rows, 0, labels))

    def _fixed_labels(self, decoder: TagDecoder, rows: Rows, fixed: Any) -> list[list[int]]:
        fixed = check_rows(fixed, "fixed", '[[None, "NN"], [None]]')
        check_same_lengths(rows, fixed, ("X", "fixed"))
        labels = {tag: label for label, tag in enumerate(decoder.classes)} | {None: UNFIXED}

        def label(tag: Any, sentence: int, position: int) -> int:
            if isinstance(tag, tuple | list) and len(tag) == 2:
                tag = tag[1]
            is_symbol = isinstance(tag, str | int | np.integer | None) and type(tag) is not bool
            if not is_symbol or tag not in labels:
                raise ValueError(
                    f"Sentence {sentence} of fixed has {describe(tag)} at position {position}, "
                    f"which is neither None nor one of the tags in classes_."
                )
            return labels[tag]

        return [[label(tag, i, j) for j, tag in enumerate(row)] for i, row in enumerate(fixed)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of tokens that get the right tag.

        Parameters
        ----------
        X : list of list of tokens
            The sentences.
        y : list of list of tags, or of (word, tag) pairs
            The right answers. Pairs may cut the text into other words than X does, as behind a
            segmenter in a pipeline. The score is then F1 over (span, tag).
            Tokens whose tag is None are passed over.
        sample_weight : array-like of shape (n_sentences,), optional
            The weight of each sentence.
        """
        rows, gold = check_rows(X, "X"), check_rows(y, "y")
        check_same_count(rows, gold, ("X", "y"))
        tags: Rows = self.predict(rows)
        tags = (split_pairs(tags, "y_pred") or (rows, tags))[1]
        pairs = split_pairs(gold, "y")
        gold_tags = gold if pairs is None else pairs[1]
        check_symbols(fill_unknown(gold_tags)[0], "y", "tag")
        if pairs is not None and is_cut_otherwise(rows, pairs[0]):
            predicted = [list(zip(*row, strict=True)) for row in zip(rows, tags, strict=True)]
            return span_f1(gold, predicted, sample_weight)
        check_same_lengths(rows, gold_tags, ("X", "y"))
        return token_accuracy(gold_tags, tags, sample_weight)
