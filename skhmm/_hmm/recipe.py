"""What a model counts, and the numbers that turn those counts into weights.

A model is saved with its recipe. Changing a default here, or adding a factor, therefore changes
only the models that are fitted afterwards.
"""

from dataclasses import dataclass, fields
from typing import ClassVar, NamedTuple

# In place of a vocabulary: the column holds hashes of 30 bits.
HASH = "hash"


class Window(NamedTuple):
    """What one table counts: some columns, each a vocabulary and an offset from a position.

    A window that `slides` is counted at every position and at the end of each sentence. The model
    supplies the rows of any other.
    """

    name: str
    columns: tuple[tuple[str, int], ...]
    slides: bool = True


def symbols_and_labels(*offsets: int) -> tuple[tuple[str, int], ...]:
    return tuple((vocabulary, at) for at in offsets for vocabulary in ("symbols", "labels"))


# The textbook's two tables.
EMISSIONS = Window("emissions", symbols_and_labels(0))
TRANSITIONS = Window("transitions", (("labels", -1), ("labels", 0)))


@dataclass(frozen=True)
class Factor:
    """One factor of a path's weight. A model that was saved without it gives it the power 0."""

    window: Window  # What it is estimated from.
    power: float  # Factors overlap, so each counts for less than it claims.
    backoff: float  # How far its counts are drawn towards a simpler estimate.


@dataclass(frozen=True)
class Recipe:
    """A subclass has a field for each factor, and for each other number that was tuned."""

    # What is counted whatever the factors are. Every model has "emissions", which ends with a
    # symbol and its label, and "transitions", which ends with two labels in a row.
    ALWAYS: ClassVar[tuple[Window, ...]] = (EMISSIONS, TRANSITIONS)

    @property
    def windows(self) -> tuple[Window, ...]:
        values = (getattr(self, field.name) for field in fields(self))
        used = [value.window for value in values if isinstance(value, Factor) and value.power]
        return tuple(dict.fromkeys([*self.ALWAYS, *used]))
