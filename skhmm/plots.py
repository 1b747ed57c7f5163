"""Pictures of a model and of its errors, in the manner of scikit-learn's displays.

They need matplotlib, which the ``plot`` extra installs.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from skhmm._scoring import compare_tokens, ratio, read_answers
from skhmm._validation.checks import as_list, check_weights, describe

__all__ = ["ConfusionMatrixDisplay", "LatticeDisplay", "TransitionMatrixDisplay"]

_MAX_CELLS = 200  # along either side; more could not be read, and would take minutes to draw
_CELL_INCHES = 0.32
_SMALLEST_SHOWN = 0.005  # the smallest probability that does not round to .00


class _GridDisplay:
    """A labelled heat map with a number in each cell that is not blank."""

    def _draw(
        self,
        values: np.ndarray,
        rows: Sequence[Any],
        columns: Sequence[Any],
        *,
        counts: bool = False,
        ax: Any,
        cmap: Any,
    ) -> None:
        try:
            from matplotlib import colors, pyplot
        except ImportError as error:
            raise ImportError("Plots need the plot extra: pip install matplotlib.") from error
        from skhmm._fonts import drawable

        if values.shape != (len(rows), len(columns)):
            raise ValueError(
                f"There are {len(rows)} by {len(columns)} labels for {values.shape} values."
            )
        if not values.size or max(values.shape) > _MAX_CELLS:
            raise ValueError(
                f"A plot has 1 to {_MAX_CELLS} rows and columns, not {len(rows)} by "
                f"{len(columns)}. Choose a matrix's tags with labels=, or another sentence."
            )
        texts, font = drawable([*rows, *columns])
        row_texts, column_texts = texts[: len(rows)], texts[len(rows) :]
        if ax is None:
            margins = [1.2 + 0.08 * max(map(len, side)) for side in (row_texts, column_texts)]
            size = np.array(values.shape[::-1]) * _CELL_INCHES + margins
            _, ax = pyplot.subplots(figsize=np.maximum(size, (4, 2.5)), layout="constrained")

        # On a linear scale, a few large cells would wash out all the others.
        norm = (
            colors.SymLogNorm(1, vmin=0, vmax=max(values.max(), 1))
            if counts
            else colors.PowerNorm(0.5, vmin=0, vmax=1)
        )
        self.im_ = ax.imshow(values, cmap=cmap, norm=norm, aspect="auto")
        upright = max(map(len, column_texts)) <= 2
        slant = {} if upright else {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        ax.set_xticks(range(len(columns)), column_texts, **font, **slant)
        ax.set_yticks(range(len(rows)), row_texts, **font)
        ax.hlines(np.arange(1, len(rows)) - 0.5, *ax.get_xlim(), color="0.88", linewidth=0.5)
        ax.vlines(np.arange(1, len(columns)) - 0.5, *ax.get_ylim(), color="0.88", linewidth=0.5)

        self.text_ = np.full(values.shape, None)
        for row, column in np.argwhere(values > 0 if counts else values >= _SMALLEST_SHOWN):
            value = values[row, column]
            text = _format_count(value) if counts else f"{value:.2f}".removeprefix("0")
            light = np.dot(self.im_.to_rgba(value)[:3], (0.3, 0.6, 0.1)) > 0.55
            style = {"color": "black" if light else "white", "fontsize": 7.5, "in_layout": False}
            self.text_[row, column] = ax.text(column, row, text, ha="center", va="center", **style)
        self.ax_, self.figure_ = ax, ax.figure


class TransitionMatrixDisplay(_GridDisplay):
    """A heat map of the probability of each tag given the one before it.

    Parameters
    ----------
    transmat : array-like of shape (n_tags, n_tags)
        The probabilities, with a row for each previous tag.
    display_labels : list of length n_tags
        The tags.

    Attributes
    ----------
    ax_, figure_, im_, text_
        matplotlib's axes, figure and image, and the text of each cell (None where it is blank).
    """

    def __init__(self, transmat: Any, *, display_labels: Any) -> None:
        self.transmat = transmat
        self.display_labels = display_labels

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, labels: Any = None, ax: Any = None, cmap: Any = "Blues"
    ) -> Self:
        """Plot the `transmat_` of a fitted model, or of the one that ends a pipeline or search.

        `labels` chooses the tags and their order; `ax` and `cmap` are as in `plot`.
        """
        model = _steps(estimator)[-1]
        if not hasattr(model, "transmat_"):
            raise TypeError(f"{type(model).__name__} has no transition probabilities to plot.")
        labels, chosen = _choose(model.classes_, labels)
        transmat = np.asarray(model.transmat_)[np.ix_(chosen, chosen)]
        return cls(transmat, display_labels=labels).plot(ax=ax, cmap=cmap)

    def plot(self, *, ax: Any = None, cmap: Any = "Blues") -> Self:
        """Draw on `ax`, or else on a new figure sized to fit, in the colour map `cmap`."""
        labels = self.display_labels
        self._draw(np.asarray(self.transmat), labels, labels, ax=ax, cmap=cmap)
        self.ax_.set(xlabel="Next tag", ylabel="Previous tag")
        return self


class ConfusionMatrixDisplay(_GridDisplay):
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
        if hasattr(_steps(estimator)[-1], "predict_spans"):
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
        tokens = compare_tokens(*read_answers(y_true, y_pred))
        weights = check_weights(sample_weight, tokens.n_sentences)[tokens.gold.sentences]
        labels, chosen = _choose(tokens.labels, labels)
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
        self._draw(values, labels, labels, counts=not self.normalize, ax=ax, cmap=cmap)
        self.ax_.set(xlabel="Predicted tag", ylabel="True tag")
        return self


class LatticeDisplay(_GridDisplay):
    """One sentence's tags by its tokens, shaded by posterior probability, with the best path.

    Tags that are off the path and never reach a probability of 0.005 are left out.

    Parameters
    ----------
    posteriors : array-like of shape (n_tokens, n_tags)
        The probability of each tag at each token.
    tokens : list of length n_tokens
        The tokens, or a segmenter's characters.
    path : list of length n_tokens
        The tags of the best path.
    display_labels : list of length n_tags
        The tags.

    Attributes
    ----------
    ax_, figure_, im_, text_
        matplotlib's axes, figure and image, and the text of each cell (None where it is blank).
    line_ : matplotlib Line2D
        The best path.
    """

    def __init__(self, posteriors: Any, *, tokens: Any, path: Any, display_labels: Any) -> None:
        self.posteriors = posteriors
        self.tokens = tokens
        self.path = path
        self.display_labels = display_labels

    @classmethod
    def from_estimator(
        cls, estimator: Any, sentence: Any, *, ax: Any = None, cmap: Any = "Blues"
    ) -> Self:
        """Plot a fitted model's lattice for one sentence: a list of tokens, or a text to cut.

        A pipeline shows the lattice of its last step. `ax` and `cmap` are as in `plot`.
        """
        *transformers, model = _steps(estimator)
        X = [sentence]
        for transformer in transformers:
            X = transformer.transform(X)
        posteriors, labels = model.predict_proba(X)[0], list(model.classes_)
        if hasattr(model, "predict_spans"):
            path = ["S"] * len(X[0])
            for start, end in model.predict_spans(X)[0]:
                if end - start > 1:
                    path[start:end] = "B" + "M" * (end - start - 2) + "E"
            labels, order = _choose(labels, list("BMES"))
            posteriors = posteriors[:, order]
        else:
            path = [tag[1] if isinstance(tag, tuple | list) else tag for tag in model.predict(X)[0]]
        display = cls(posteriors, tokens=list(X[0]), path=path, display_labels=labels)
        return display.plot(ax=ax, cmap=cmap)

    def plot(self, *, ax: Any = None, cmap: Any = "Blues") -> Self:
        """Draw on `ax`, or else on a new figure sized to fit, in the colour map `cmap`."""
        values = np.asarray(self.posteriors).T
        _, path = _choose(self.display_labels, self.path)
        shown = values.max(axis=1, initial=0) >= _SMALLEST_SHOWN
        shown[path] = True
        labels = [label for label, show in zip(self.display_labels, shown, strict=True) if show]
        self._draw(values[shown], labels, self.tokens, ax=ax, cmap=cmap)
        # The line runs under the numbers, so that it strikes none out.
        x = np.add.outer(np.arange(len(path)), (-0.36, 0.36)).ravel()
        y = np.repeat(np.cumsum(shown)[path] - 1 + 0.3, 2)
        (self.line_,) = self.ax_.plot(x, y, color="darkorange", linewidth=2)
        self.ax_.set_title("Posteriors and best path (orange)", fontsize="medium", loc="left")
        return self


def _format_count(value: float) -> str:
    if value >= 9999.5:  # Five digits would spill out of the cell.
        return f"{value / 1e3:.0f}k" if value < 999_500 else f"{value / 1e6:.1f}M"
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"


def _steps(estimator: Any) -> list[Any]:
    """Return the estimators that input passes through, out of any searches and pipelines."""
    check_is_fitted(estimator)
    if hasattr(estimator, "best_estimator_"):
        return _steps(estimator.best_estimator_)
    if isinstance(estimator, Pipeline):
        *transformers, last = (
            step for _, step in estimator.steps if step not in (None, "passthrough")
        )
        return [*transformers, *_steps(last)]
    return [estimator]


def _choose(tags: Any, labels: Any) -> tuple[list[Any], list[int]]:
    """Return `labels`, or by default all the tags, and the place of each among the tags."""
    places = {tag: place for place, tag in enumerate(tags)}
    labels = as_list(tags if labels is None else labels, "labels", '["NOUN", "VERB"]')
    for label in labels:
        if label not in places:
            raise ValueError(f"{describe(label)} is not one of the tags.")
    return labels, [places[label] for label in labels]
