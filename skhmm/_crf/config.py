"""All that decides a conditional random field besides its weights and its HMM."""

from dataclasses import dataclass
from typing import Literal

from skhmm._crf.features import Template
from skhmm._crf.initial import InitialModel


@dataclass(frozen=True)
class Column:
    """What a column after the word holds, and how its numbers are brought to one scale."""

    kind: Literal["symbols", "integers", "numbers", "vectors", "features"]
    centre: tuple[float, ...] = ()
    scale: tuple[float, ...] = ()
    edges: tuple[float, ...] = ()  # Between the bins of "numbers".


@dataclass(frozen=True)
class CRFConfig:
    templates: tuple[Template, ...]  # Empty if the features are the user's dicts.
    scheme: str | None
    paired: bool = False  # Whether answers are (token, tag) pairs.
    n_columns: int | None = None  # None unless tokens are tuples.
    # How features are spelt when they are hashed. A hash cannot be normalised afterwards, so a
    # model of format 1 keeps the form of its training text, or tries both if that is unknown.
    normal_forms: tuple[Literal["NFC", "NFD"], ...] = ("NFC",)
    columns: tuple[Column, ...] = ()  # All but the first.
    init: InitialModel | None = None
    trust: float = 0.0  # The share of the scores that are the log-probabilities of `init`.
    marks_ends: bool = False  # Whether a tag has a node of its own where its chunk goes on.
