"""The hidden Markov model that labels tokens."""

import re
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from skhmm._decoding.decoders import MAX_NODES
from skhmm._decoding.interface import MAX_TOKENS
from skhmm._estimators.hmm import HiddenMarkovModel
from skhmm._estimators.tagging import Tagger
from skhmm._hmm.classic import ClassicTagger, counts_of_tables
from skhmm._hmm.model import HMM
from skhmm._hmm.recipe import Recipe
from skhmm._hmm.state import HMMConfig, HMMState
from skhmm._hmm.tagger.counting import count_tagged
from skhmm._hmm.tagger.model import ContextualTagger
from skhmm._validation.checks import (
    Symbol,
    as_list,
    check_number,
    check_symbols,
    describe,
    pack_rows,
)
from skhmm._validation.gold import check_tag_count, read_tagged
from skhmm._validation.schemes import check_scheme
from skhmm._validation.symbols import normalised, number_symbols


class HMMTagger(Tagger, HiddenMarkovModel):
    """Label tokens with a hidden Markov model.

    Tokens and tags are strings or integers. One sample is one sentence.

    Parameters
    ----------
    model : {"contextual", "classic"}, default="contextual"
        The accurate model, or the textbook first-order one.
    smoothing : float, default=1.0
        Under "classic", the pseudo-count added to every count; 0 gives relative frequencies.
        Under "contextual", above 0: how far counts lean on their back-off.
    scheme : {"auto", "IOB1", "IOB2", "BIOES", "BILOU", "BMES"} or None, default="auto"
        The chunk scheme whose illegal steps are forbidden. "auto" takes the strictest one that
        the tags' names fit and 99% of the training chunks obey.
    user_tags : dict, optional
        From a word to the tag that it must have, or to a list of those that it may have. It
        applies without a refit.
    n_jobs : int, optional
        How many joblib workers decode a large batch.

    Examples
    --------
    >>> from skhmm import HMMTagger
    >>> X = [["the", "cat", "sleeps"], ["a", "dog", "runs"]]
    >>> y = [["DT", "NN", "VB"], ["DT", "NN", "VB"]]
    >>> HMMTagger().fit(X, y).predict([["the", "zorb", "runs"]])
    [['DT', 'NN', 'VB']]
    """

    # Saved models name the public module, so that they outlive this layout.
    __module__ = "skhmm"
    _MODELS: ClassVar = {"contextual": ContextualTagger, "classic": ClassicTagger}

    def __init__(
        self,
        *,
        model: str = "contextual",
        smoothing: float = 1.0,
        scheme: str | None = "auto",
        user_tags: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.smoothing = smoothing
        self.scheme = scheme
        self.user_tags = user_tags
        self.n_jobs = n_jobs

    def _count(
        self, model: type[HMM], recipe: Recipe, X: Any, y: Any, sample_weight: Any
    ) -> HMMState:
        try:
            gold = read_tagged(pack_rows(X, "X"), pack_rows(y, "y", nulls=True), sample_weight)
        except TypeError as error:
            if not re.match(r"Sentence \d+ of y (has|is) None", str(error)):
                raise
            raise TypeError(
                f"{error} skhmm.BaumWelch and skhmm.CRFTagger learn where some tags are unknown."
            ) from None
        smoothing, scheme = model.check_smoothing(self.smoothing), check_scheme(self.scheme)
        config = HMMConfig(model, recipe, smoothing, scheme, gold.paired)
        return HMMState.of(config, count_tagged(gold, recipe))

    def _as_sentences(self, symbols: Any) -> Any:
        return check_symbols([as_list(symbols, "symbols", '["cat", "dog"]')], "symbols", "token")

    @classmethod
    def from_probabilities(
        cls, startprob: Any, transmat: Any, emissionprob: Any, classes: Any, symbols: Any
    ) -> Self:
        """Return a fitted classic tagger with the given tables.

        Parameters
        ----------
        startprob : array-like of shape (n_classes,)
            P(first class).
        transmat : array-like of shape (n_classes, n_classes)
            P(next class | class).
        emissionprob : array-like or sparse array of shape (n_classes, n_symbols)
            P(symbol | class).
        classes, symbols : list of str or int
            The names of the rows and columns. `classes_` keeps this order.

        Returns
        -------
        HMMTagger
        """
        classes, symbols = _check_names(classes, "classes"), _check_names(symbols, "symbols")
        symbols = _check_names(normalised(symbols), "symbols")
        check_tag_count(len(classes))
        size = len(classes)
        start = _check_rows_sum_to_one(startprob, "startprob", (size,)).toarray()
        steps = _check_rows_sum_to_one(transmat, "transmat", (size, size)).toarray()
        emissions = _check_rows_sum_to_one(emissionprob, "emissionprob", (size, len(symbols)))
        # With no smoothing, probabilities taken as counts give themselves back.
        counts = counts_of_tables(np.vstack([steps, start]), emissions, classes, symbols)
        config = HMMConfig(ClassicTagger, ClassicTagger.default_recipe, 0.0, None, keeps_order=True)
        state = HMMState.of(config, counts._replace(n_sentences=1.0, total_weight=1.0))
        return cls(model="classic", smoothing=0.0, scheme=None)._publish(state)

    def sample(
        self, n_sentences: int, length: int, random_state: Any = None
    ) -> tuple[list[list[Symbol]], list[list[Symbol]]]:
        """Draw tagged sentences from a classic tagger.

        Parameters
        ----------
        n_sentences : int
            How many sentences.
        length : int
            How many tokens each has: the classic model has no probability of ending.
        random_state : int or RandomState, optional
            Makes the draw repeatable.

        Returns
        -------
        X, y : lists of lists
            The tokens and their tags.
        """
        state = self._fitted()
        if not state.config.model.is_normalised:
            raise ValueError('Only a tagger fitted with model="classic" can draw sentences.')
        check_number(length, "length", 0, state.decoder.max_length, Integral)
        most = min(10 * MAX_TOKENS // max(length, 1), MAX_NODES // len(state.classes))
        check_number(n_sentences, "n_sentences", 0, most, Integral)
        symbols, labels = state.model.sample(n_sentences, length, check_random_state(random_state))
        words = np.array(state.view.vocabulary("symbols"), object)
        tags = np.array(state.classes, object)
        return words[symbols].tolist(), tags[labels].tolist()


def _check_names(names: Any, name: str) -> list[Symbol]:
    given = as_list(names, name, '["rain", "sun"]')
    distinct, _ = number_symbols([given], name, "name")
    if not distinct or len(distinct) != len(given):
        raise ValueError(
            f"{name} must hold at least one name and none twice, got {describe(names)}."
        )
    return distinct


def _check_rows_sum_to_one(table: Any, name: str, shape: tuple[int, ...]) -> sparse.coo_array:
    try:
        table = table if sparse.issparse(table) else np.asarray(table, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"{name} must be a table of numbers, got {describe(table)}.") from error
    if table.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, got {table.shape}.")
    rows = sparse.coo_array(table.reshape(-1, shape[-1]), dtype=np.float64)
    if not np.all(rows.data >= 0):
        raise ValueError(f"{name} has an entry that is negative or NaN.")
    sums = rows.sum(axis=1)
    for row in np.flatnonzero(~np.isclose(sums, 1, rtol=0, atol=1e-6))[:1]:
        raise ValueError(f"Row {row} of {name} sums to {sums[row]:.7g}, not 1.")
    return rows
