"""Witten-Bell smoothing: a context that has seen more kinds of outcome expects more new ones."""

import numpy as np

from skhmm._hmm.counts import share


def split_mass(
    contexts: np.ndarray, counts: np.ndarray, size: int, k: float | np.ndarray, discount: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Return the probability that each count keeps, and what each context leaves to its back-off.

    Each count is of one distinct outcome. With n their total and u their number, a count c keeps
    ``(c - discount) / (n + k * u)``. A count below 1 is that fraction of an outcome.
    """
    seen = np.minimum(counts, 1)
    outcomes = np.bincount(contexts, seen, size)
    totals = np.bincount(contexts, counts, size) + k * outcomes
    kept = (counts - discount * seen) / totals[contexts]
    return kept, share((k + discount) * outcomes, totals, 1)


def interpolate(
    lower: np.ndarray,
    contexts: np.ndarray,
    outcomes: np.ndarray,
    counts: np.ndarray,
    k: float | np.ndarray,
    discount: float = 0,
) -> np.ndarray:
    """Return the table, contexts by outcomes, in which these counts back off to `lower`."""
    kept, left = split_mass(contexts, counts, len(lower), k, discount)
    table = lower * left.astype(lower.dtype)[:, None]
    table[contexts, outcomes] += kept
    return table
