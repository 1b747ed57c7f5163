"""What the displays share: choosing tags, and drawing a labelled heat map."""

import math
from collections.abc import Sequence
from types import ModuleType
from typing import Any, Literal

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skhmm._kinds import unwrap
from skhmm._validation.checks import as_list, describe

MAX_CELLS = 200  # along either side; more could not be read, and would take minutes to draw
SMALLEST_SHOWN = 0.005  # the smallest probability that does not round to .00
_CELL_INCHES = 0.32
_FEW_CELLS = 150  # up to here, a number in every cell is no clutter

Scale = Literal["counts", "posteriors", "probabilities", "weights"]


def import_pyplot() -> ModuleType:
    """Return pyplot, or say how to install it."""
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("Plots need the plot extra: pip install matplotlib.") from error
    return pyplot


def fitted_steps(estimator: Any) -> list[Any]:
    """Return the steps of a fitted estimator, the last of which is plotted."""
    check_is_fitted(estimator)
    return unwrap(estimator)


def choose(tags: Any, labels: Any) -> tuple[list[Any], list[int]]:
    """Return `labels`, or by default all the tags, and the place of each among the tags."""
    places = {tag: place for place, tag in enumerate(tags)}
    labels = as_list(tags if labels is None else labels, "labels", '["NOUN", "VERB"]')
    for label in labels:
        if label not in places:
            raise ValueError(f"{describe(label)} is not one of the tags.")
    return labels, [places[label] for label in labels]


class GridDisplay:
    """A labelled heat map with a number in each cell that is not blank."""

    def _draw(
        self,
        values: np.ndarray,
        rows: Sequence[object],
        columns: Sequence[object],
        scale: Scale,
        ax: Any,
        cmap: Any,
        impossible: np.ndarray | bool = False,
    ) -> None:
        pyplot = import_pyplot()
        from matplotlib import colors

        from skhmm.plots._fonts import drawable

        if values.shape != (len(rows), len(columns)):
            raise ValueError(
                f"There are {len(rows)} by {len(columns)} labels for {values.shape} values."
            )
        if not values.size or max(values.shape) > MAX_CELLS:
            raise ValueError(
                f"A plot has 1 to {MAX_CELLS} rows and columns, not {len(rows)} by "
                f"{len(columns)}. Choose a matrix's tags with labels=. PosteriorTracksDisplay "
                "draws a long sequence."
            )
        texts, font = drawable([*rows, *columns])
        row_texts, column_texts = texts[: len(rows)], texts[len(rows) :]
        numbers = {
            (row, column): _format(values[row, column], scale)
            for row, column in np.argwhere(_shown(values, scale))
        }
        if ax is None:
            width = max(_CELL_INCHES, 0.075 * max(map(len, numbers.values()), default=0))
            margins = [1.2 + 0.08 * max(map(len, side)) for side in (row_texts, column_texts)]
            size = np.array(values.shape[::-1]) * (width, _CELL_INCHES) + margins
            _, ax = pyplot.subplots(figsize=np.maximum(size, (4, 2.5)), layout="constrained")

        # On a linear scale, a few large cells would wash out all the others.
        norm: colors.Normalize = colors.PowerNorm(0.5, vmin=0, vmax=1)
        if scale == "counts":
            norm = colors.SymLogNorm(1, vmin=0, vmax=max(values.max(), 1))
        elif scale == "weights":
            norm = colors.CenteredNorm(0, np.abs(values[np.isfinite(values)]).max(initial=1))
        cmap = pyplot.get_cmap(cmap).with_extremes(bad="0.75")
        image = np.ma.masked_where(impossible, values)
        self.im_ = ax.imshow(image, cmap=cmap, norm=norm, aspect="auto")
        upright = max(map(len, column_texts)) <= 2
        slant = {} if upright else {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        ax.set_xticks(range(len(columns)), column_texts, **font, **slant)
        ax.set_yticks(range(len(rows)), row_texts, **font)
        ax.hlines(np.arange(1, len(rows)) - 0.5, *ax.get_xlim(), color="0.88", linewidth=0.5)
        ax.vlines(np.arange(1, len(columns)) - 0.5, *ax.get_ylim(), color="0.88", linewidth=0.5)

        self.text_ = np.full(values.shape, None)
        for (row, column), text in numbers.items():
            light = np.dot(self.im_.to_rgba(values[row, column])[:3], (0.3, 0.6, 0.1)) > 0.55
            style = {"color": "black" if light else "white", "fontsize": 7.5, "in_layout": False}
            self.text_[row, column] = ax.text(column, row, text, ha="center", va="center", **style)
        self.ax_, self.figure_ = ax, ax.figure


def _shown(values: np.ndarray, scale: Scale) -> np.ndarray:
    """Mark the cells that get a number."""
    if scale == "weights":
        return np.isfinite(values)
    if scale == "posteriors":
        return values >= SMALLEST_SHOWN
    if scale == "counts" or values.size <= _FEW_CELLS:
        return values > 0
    # Beside a value near 1, the small ones are all that a row has to say.
    rest = np.maximum(1 - values.max(axis=1, keepdims=True), 0)
    return values > SMALLEST_SHOWN * np.where(rest < 0.05, rest, 1)


def _format(value: float, scale: Scale) -> str:
    if scale == "counts":
        return _format_count(value)
    if scale == "weights":
        return f"{round(value, 1) + 0.0:.1f}"  # Adding zero drops the sign of -0.0.
    gap = min(value, 1 - value)
    if scale == "posteriors" or gap >= SMALLEST_SHOWN or value > 1 - 1e-12:
        return f"{value:.2f}".removeprefix("0")
    # Rounding to .00 or 1.00 would call a rare step impossible.
    if gap < 1e-5:
        return ("" if value < 0.5 else "1-") + f"{gap:.0e}".replace("e-0", "e-")
    return f"{value:.{1 - math.floor(math.log10(gap))}f}".strip("0")


def _format_count(value: float) -> str:
    if value >= 9999.5:  # Five digits would spill out of the cell.
        return f"{value / 1e3:.0f}k" if value < 999_500 else f"{value / 1e6:.1f}M"
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"
