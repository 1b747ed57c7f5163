"""Pictures of a model and of its errors, in the manner of scikit-learn's displays.

They need matplotlib, which the ``plot`` extra installs.
"""

from skhmm.plots._matrices import (
    ConfusionMatrixDisplay,
    EmissionMatrixDisplay,
    TransitionMatrixDisplay,
)
from skhmm.plots._sequences import LatticeDisplay, PosteriorTracksDisplay

__all__ = [
    "ConfusionMatrixDisplay",
    "EmissionMatrixDisplay",
    "LatticeDisplay",
    "PosteriorTracksDisplay",
    "TransitionMatrixDisplay",
]
