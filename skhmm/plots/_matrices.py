"""Heat maps of a model's tables, and of its errors."""

from typing import Any, Self

import numpy as np

from skhmm._kinds import kind_of
from skhmm._scoring import compare_tokens, ratio, read_answers
from skhmm._validation.checks import as_list, check_weights, describe
from skhmm.plots._grid import GridDisplay, choose, fitted_steps

_N_SYMBOLS = 30  # about as many as fit across a page


class TransitionMatrixDisplay(GridDisplay):
    """A heat map of the probability of each tag given the one before it, or of a CRF's weight.

    Impossible steps are grey.

    Parameters
    ----------
    transmat : array-like of shape (n_tags, n_tags)
        The probabilities, with a row for each previous tag.
    display_labels : list of length n_tags
        The tags.
    weights : bool, default=False
        Whether `transmat` holds additive weights, with minus infinity for an impossible step.

    Attributes
    ----------
    ax_, figure_, im_, text_
        matplotlib's axes, figure and image, and the text of each cell (None where it is blank).
    """

    def __init__(self, transmat: Any, *, display_labels: Any, weights: bool = False) -> None:
        self.transmat = transmat
        self.display_labels = display_labels
        self.weights = weights

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, labels: Any = None, ax: Any = None, cmap: Any = None
    ) -> Self:
        """Plot a fitted HMM's `transmat_` or a CRF's `transition_weights_`.

        The model may end a pipeline or search. `labels` chooses the tags and their order; `ax`
        and `cmap` are as in `plot`.
        """
        model = fitted_steps(estimator)[-1]
        weights = not hasattr(model, "transmat_")
        table = getattr(model, "transition_weights_" if weights else "transmat_", None)
        if table is None:
            raise TypeError(f"{type(model).__name__} has no transitions to plot.")
        labels, chosen = choose(model.classes_, labels)
        transmat = np.asarray(table)[np.ix_(chosen, chosen)]
        return cls(transmat, display_labels=labels, weights=weights).plot(ax=ax, cmap=cmap)

    def plot(self, *, ax: Any = None, cmap: Any = None) -> Self:
        """Draw on `ax`, or else on a new figure sized to fit, in the colour map `cmap`.

        By default it is blue, with red for negative weights.
        """
        values, labels = np.asarray(self.transmat, float), self.display_labels
        if self.weights:
            self._draw(values, labels, labels, "weights", ax, cmap or "RdBu", np.isneginf(values))
        else:
            self._draw(values, labels, labels, "probabilities", ax, cmap or "Blues", values == 0)
        self.ax_.set(xlabel="Next tag", ylabel="Previous tag")
        return self


class EmissionMatrixDisplay(GridDisplay):
    """A heat map of the probability of each symbol given each tag. Impossible pairs are grey.

    Parameters
    ----------
    emissionprob : array-like of shape (n_tags, n_symbols)
        The probabilities, with a row for each tag.
    symbols : list of length n_symbols
        The tokens, or a segmenter's characters.
    display_labels : list of length n_tags
        The tags.

    Attributes
    ----------
    ax_, figure_, im_, text_
        matplotlib's axes, figure and image, and the text of each cell (None where it is blank).
    """

    def __init__(self, emissionprob: Any, *, symbols: Any, display_labels: Any) -> None:
        self.emissionprob = emissionprob
        self.symbols = symbols
        self.display_labels = display_labels

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        symbols: Any = None,
        labels: Any = None,
        ax: Any = None,
        cmap: Any = "Blues",
    ) -> Self:
        """Plot the emissions of a fitted HMM, or of the one that ends a pipeline or search.

        `symbols` and `labels` choose the columns and the rows. By default the columns are the
        whole vocabulary if it has up to 30 symbols, and otherwise each tag's commonest. `ax` and
        `cmap` are as in `plot`.
        """
        model = fitted_steps(estimator)[-1]
        if not hasattr(model, "emission_counts_"):
            raise TypeError(f"{type(model).__name__} has no emission probabilities to plot.")
        labels, chosen = choose(model.classes_, labels)
        if symbols is None:
            symbols = _commonest_symbols(model, chosen)
        symbols = as_list(symbols, "symbols", '["the", "cat"]')
        table = np.exp(model.emission_log_prob(symbols)).T[chosen]
        return cls(table, symbols=symbols, display_labels=labels).plot(ax=ax, cmap=cmap)

    def plot(self, *, ax: Any = None, cmap: Any = "Blues") -> Self:
        """Draw on `ax`, or else on a new figure sized to fit, in the colour map `cmap`."""
        values, labels = np.asarray(self.emissionprob, float), self.display_labels
        self._draw(values, labels, self.symbols, "probabilities", ax, cmap, values == 0)
        self.ax_.set(xlabel="Symbol", ylabel="Tag")
        return self


def _commonest_symbols(model: Any, tags: list[int]) -> list[str | int]:
    symbols = {column: symbol for symbol, column in model.vocabulary_.items()}
    if len(symbols) <= _N_SYMBOLS:
        return sorted(symbols.values(), key=lambda symbol: (isinstance(symbol, str), symbol))
    counts = model.emission_counts_
    columns: list[int] = []
    for tag in tags:
        row = counts[[tag]]
        commonest = np.argsort(-row.data, kind="stable")[: max(_N_SYMBOLS // len(tags), 1)]
        columns += row.indices[commonest].tolist()
    return [symbols[column] for column in dict.fromkeys(columns)]


class ConfusionMatrixDisplay(GridDisplay):
    """A heat map of how often each tag is taken for each other, token by token.

    Parameters
    ----------
    confusion_matrix : array-like of shape (n_tags, n_tags)
        The counts, with a row for each gold tag.
    display_labels : list of length n_tags
        The tags.
    normalize : {"true", "pred"} or None, default=None
        Show each cell as a share of its row, or of its column. Plain counts are coloured on a
        logarithmic scale.

    Attributes
    ----------
    ax_, figure_, im_, text_
        matplotlib's axes, figure and image, and the text of each cell (None where it is blank).
    """

    def __init__(
        self, confusion_matrix: Any, *, display_labels: Any, normalize: str | None = None
    ) -> None:
        self.confusion_matrix = confusion_matrix
        self.display_labels = display_labels
        self.normalize = normalize

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, y: Any, **kwargs: Any) -> Self:
        """Plot a fitted tagger's confusions on `X`, with the options of `from_predictions`."""
        if kind_of(fitted_steps(estimator)[-1]) == "segmenter":
            raise TypeError("A segmenter predicts words, not tags; use segmentation_report.")
        return cls.from_predictions(y, estimator.predict(X), **kwargs)

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        y_pred: Any,
        *,
        labels: Any = None,
        sample_weight: Any = None,
        normalize: str | None = None,
        ax: Any = None,
        cmap: Any = "Blues",
    ) -> Self:
        """Plot the confusions between gold and predicted rows of tags, or of (word, tag) pairs.

        `labels` chooses the tags and their order, and `sample_weight` has a weight for each
        sentence. `normalize` is as in the class, and `ax` and `cmap` as in `plot`.
        """
        tokens = compare_tokens(*read_answers(y_true, y_pred)).known()
        weights = check_weights(sample_weight, tokens.n_sentences)[tokens.gold.sentences]
        labels, chosen = choose(tokens.labels, labels)
        # The tags that were not chosen share a last row and column, which are then dropped.
        places = np.full(len(tokens.labels), -1)
        places[chosen] = range(len(chosen))
        matrix = np.zeros((len(chosen) + 1, len(chosen) + 1))
        np.add.at(matrix, (places[tokens.gold.labels], places[tokens.predicted.labels]), weights)
        display = cls(matrix[:-1, :-1], display_labels=labels, normalize=normalize)
        return display.plot(ax=ax, cmap=cmap)

    def plot(self, *, ax: Any = None, cmap: Any = "Blues") -> Self:
        """Draw on `ax`, or else on a new figure sized to fit, in the colour map `cmap`."""
        if self.normalize not in ("true", "pred", None):
            raise ValueError(
                f"normalize must be 'true', 'pred' or None, got {describe(self.normalize)}."
            )
        values, labels = np.asarray(self.confusion_matrix), self.display_labels
        if self.normalize:
            values = ratio(values, values.sum(axis=int(self.normalize == "true"), keepdims=True))
        self._draw(
            values, labels, labels, "probabilities" if self.normalize else "counts", ax, cmap
        )
        self.ax_.set(xlabel="Predicted tag", ylabel="True tag")
        return self
