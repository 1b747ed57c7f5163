"""Squared extrapolation (Varadhan and Roland's SQUAREM), which crosses plateaus in few steps."""

import numpy as np

from skhmm._hmm.em.family import Tables

# The longest stride grows by this factor when it succeeds, and shrinks by it after a failure.
_GROWTH = 4.0


class Leaps:
    """Guesses, from the counts of three iterations in a row, where many more would lead."""

    def __init__(self) -> None:
        self._roots: list[np.ndarray] = []
        self._stride, self._longest = 1.0, _GROWTH

    def propose(self, tables: Tables) -> Tables | None:
        """Take an iteration's counts. Every third call returns a guess."""
        # Square roots weigh rare and common events fairly, and no square is negative.
        self._roots.append(np.sqrt(np.vstack(tables)))
        if len(self._roots) < 3:
            return None
        (first, second, third), self._roots = self._roots, []
        step, bend = second - first, third - 2 * second + first
        stride = float(np.linalg.norm(step) / (np.linalg.norm(bend) + 1e-100))
        self._stride = min(max(stride, 1.0), self._longest)
        counts = (first + 2 * self._stride * step + self._stride**2 * bend) ** 2
        return Tables(*np.split(counts, [len(tables.transitions)]))

    def record(self, has_gained: bool) -> None:
        if not has_gained:
            self._longest = max(self._stride / _GROWTH, 2.0)
        elif self._stride == self._longest:
            self._longest *= _GROWTH
