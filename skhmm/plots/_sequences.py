"""One sequence's posteriors and best path."""

from typing import Any, Self

import numpy as np

from skhmm._kinds import kind_of
from skhmm.plots._grid import (
    MAX_CELLS,
    SMALLEST_SHOWN,
    GridDisplay,
    choose,
    fitted_steps,
    import_pyplot,
)

_N_BINS = 800  # each a pixel or more wide, so that none fades away
# In rows, from a track's floor.
_TRACK_HEIGHT, _PATH_OFFSET = 0.75, -0.13


class LatticeDisplay(GridDisplay):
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
        tokens, posteriors, path, labels = _decode(estimator, sentence)
        display = cls(posteriors, tokens=list(tokens), path=path, display_labels=labels)
        return display.plot(ax=ax, cmap=cmap)

    def plot(self, *, ax: Any = None, cmap: Any = "Blues") -> Self:
        """Draw on `ax`, or else on a new figure sized to fit, in the colour map `cmap`."""
        values = np.asarray(self.posteriors).T
        _, path = choose(self.display_labels, self.path)
        shown = _in_play(values.T, path)
        labels = [label for label, show in zip(self.display_labels, shown, strict=True) if show]
        self._draw(values[shown], labels, self.tokens, "posteriors", ax, cmap)
        # The line runs under the numbers, so that it strikes none out.
        x = np.add.outer(np.arange(len(path)), (-0.36, 0.36)).ravel()
        y = np.repeat(np.cumsum(shown)[path] - 1 + 0.3, 2)
        (self.line_,) = self.ax_.plot(x, y, color="darkorange", linewidth=2)
        self.ax_.set_title("Posteriors and best path (orange)", fontsize="medium", loc="left")
        return self


class PosteriorTracksDisplay:
    """Each tag's posterior probability along a long sequence, with the best path beneath it.

    Where many positions share a pixel, a track shows their mean, and in a paler shade their
    maximum, so that a short stretch is not lost. Zooming in draws the finer detail.

    Parameters
    ----------
    posteriors : array-like of shape (n_positions, n_tags)
        The probability of each tag at each position.
    path : list of length n_positions
        The tags of the best path.
    display_labels : list of length n_tags
        The tags.
    labels : list, optional
        The tags that get a track, in order. By default, those that are on the path or reach a
        probability of 0.005.

    Attributes
    ----------
    ax_, figure_
        matplotlib's axes and figure.
    tracks_ : dict
        For each tag, the matplotlib StepPatch of its maximum, of its mean and of the path.
    """

    def __init__(
        self, posteriors: Any, *, path: Any, display_labels: Any, labels: Any = None
    ) -> None:
        self.posteriors = posteriors
        self.path = path
        self.display_labels = display_labels
        self.labels = labels

    @classmethod
    def from_estimator(
        cls, estimator: Any, sequence: Any, *, labels: Any = None, ax: Any = None
    ) -> Self:
        """Plot a fitted model's tracks for one sequence: a list of tokens, or a text to cut.

        A pipeline shows its last step. `labels` is as in the class, and `ax` as in `plot`.
        """
        _, posteriors, path, tags = _decode(estimator, sequence)
        return cls(posteriors, path=path, display_labels=tags, labels=labels).plot(ax=ax)

    def plot(self, *, ax: Any = None) -> Self:
        """Draw on `ax`, or else on a new figure sized to fit."""
        pyplot = import_pyplot()
        from skhmm.plots._fonts import drawable

        values, tags = np.asarray(self.posteriors, float), list(self.display_labels)
        path = np.array(choose(tags, self.path)[1], int)
        if not len(path) or values.shape != (len(path), len(tags)):
            raise ValueError(
                f"There are {len(path)} positions and {len(tags)} tags for {values.shape} values; "
                f"a plot needs at least one position, and a value for each tag at each."
            )
        in_play = [tags[column] for column in np.flatnonzero(_in_play(values, path))]
        labels, columns = choose(tags, in_play if self.labels is None else self.labels)
        if not 1 <= len(labels) <= MAX_CELLS:
            raise ValueError(
                f"A plot has 1 to {MAX_CELLS} tracks, not {len(labels)}. Choose tags with labels=."
            )
        if ax is None:
            _, ax = pyplot.subplots(figsize=(10, 1.1 + 0.55 * len(labels)), layout="constrained")
        floors = np.arange(len(labels))[::-1] + 0.18
        shades = [("#b5d2ec", 0), ("#2171b5", 0), ("darkorange", _PATH_OFFSET)]
        tracks = [
            [
                ax.stairs([y], [0, 1], baseline=y + shift, fill=True, color=color, snap=False)
                for color, shift in shades
            ]
            for y in floors
        ]

        def draw(ax: Any) -> None:
            start, stop = np.clip(np.add(sorted(ax.get_xlim()), (0, 2)), 0, len(path)).astype(int)
            if start == stop:
                return
            edges = np.unique(np.linspace(start, stop, _N_BINS + 1).astype(int))
            bins = edges[:-1] - start
            for column, floor, patches in zip(columns, floors, tracks, strict=True):
                track = values[start:stop, column]
                heights = (
                    _TRACK_HEIGHT * np.maximum.reduceat(track, bins),
                    _TRACK_HEIGHT * np.add.reduceat(track, bins) / np.diff(edges),
                    0.1 * np.maximum.reduceat(path[start:stop] == column, bins) + _PATH_OFFSET,
                )
                for patch, height in zip(patches, heights, strict=True):
                    patch.set_data(floor + height, edges - 0.5)

        ax.hlines([*floors, *floors + _TRACK_HEIGHT], -0.5, len(path) - 0.5, "0.8", linewidth=0.5)
        ax.set(xlim=(-0.5, len(path) - 0.5), ylim=(0, len(labels)), xlabel="Position")
        draw(ax)
        ax.callbacks.connect("xlim_changed", draw)
        texts, font = drawable(labels)
        ax.set_yticks(floors + _TRACK_HEIGHT / 2, texts, **font)
        ax.tick_params(axis="y", length=0)
        ax.locator_params(axis="x", integer=True)
        ax.xaxis.set_major_formatter("{x:,.0f}")
        title = "Posteriors from 0 to 1 (mean, and paler maximum) and best path (orange)"
        ax.set_title(title, fontsize="medium", loc="left")
        self.ax_, self.figure_, self.tracks_ = ax, ax.figure, dict(zip(labels, tracks, strict=True))
        return self


def _in_play(posteriors: np.ndarray, path: np.ndarray | list[int]) -> np.ndarray:
    """Mark the tags that are on the path, or are ever likely enough to show."""
    shown = posteriors.max(axis=0, initial=0) >= SMALLEST_SHOWN
    shown[path] = True
    return shown


def _decode(estimator: Any, sequence: Any) -> tuple[Any, np.ndarray, list[Any], list[Any]]:
    """Return the last step's input, posteriors, best path and tags."""
    *transformers, model = fitted_steps(estimator)
    X = [sequence]
    for transformer in transformers:
        X = transformer.transform(X)
    posteriors, labels = model.predict_proba(X)[0], model.classes_.tolist()
    if kind_of(model) != "segmenter":
        path = [tag[1] if isinstance(tag, tuple | list) else tag for tag in model.predict(X)[0]]
        return X[0], posteriors, path, labels
    path = ["S"] * len(X[0])
    for start, end in model.predict_spans(X)[0]:
        if end - start > 1:
            path[start:end] = "B" + "M" * (end - start - 2) + "E"
    labels, order = choose(labels, list("BMES"))
    return X[0], posteriors[:, order], path, labels
