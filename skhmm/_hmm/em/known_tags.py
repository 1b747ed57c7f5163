"""The tags that are known in partly labelled sentences."""

import numpy as np

from skhmm._decoding.decoders import Chunk, split
from skhmm._decoding.interface import UNFIXED
from skhmm._hmm.counts import Counts, CountsView, sum_cells
from skhmm._hmm.recipe import Recipe
from skhmm._hmm.state import HMMState
from skhmm._hmm.tagger.counting import count_tagged
from skhmm._validation.checks import Rows, Symbol, check_symbols, lengths_of
from skhmm._validation.gold import read_tagged
from skhmm._validation.schemes import choose_scheme, legal_steps
from skhmm._validation.symbols import places_in


class KnownTags:
    """Sentences in which some tags are None. The others are empty."""

    def __init__(self, X: Rows, y: Rows, weights: np.ndarray) -> None:
        self._gold = read_tagged(X, y, weights, partly=True)
        self._is_known = self._gold.labels >= 0
        self._tokens = check_symbols(self._gold.tokens, "X", "token")
        self.tags, self.paired = self._gold.tags, self._gold.paired

    def counts(self, recipe: Recipe) -> Counts:
        """Count each run of known tags as a sentence."""
        return count_tagged(self._gold._replace(tokens=self._tokens).known_runs(), recipe)

    def _padded(self, classes: list[Symbol]) -> tuple[np.ndarray, np.ndarray]:
        """Return the labels, with the boundary round each sentence, and which steps are known."""
        gold = self._gold
        labels = np.where(self._is_known, places_in(classes, self.tags)[gold.labels], UNFIXED)
        padded = np.insert(labels, np.append(0, np.cumsum(gold.lengths)), len(classes))
        return padded, (padded[:-1] != UNFIXED) & (padded[1:] != UNFIXED)

    def scheme(self, labelled: HMMState) -> str | None:
        """Choose the chunk scheme by the known steps, and those of wholly labelled sentences."""
        classes = list(dict.fromkeys([*labelled.labels, *self.tags]))
        (labels, known), size = self._padded(classes), len(classes) + 1
        weights = self._gold.weights.repeat(self._gold.lengths + 1)
        steps = sum_cells(labels[:-1][known], labels[1:][known], weights[known], (size, size))
        steps += CountsView(labelled.counts, classes).label_pairs()
        return choose_scheme(labelled.config.scheme, classes, steps)

    def fixed_in(self, sentences: Chunk, model: HMMState) -> Chunk:
        """Return `sentences`, among which these are, with the known tags as fixed labels."""
        labels, known = self._padded(model.classes)
        is_token = labels != len(model.classes)
        # Two tags that break the scheme would leave their sentence no path.
        legal = legal_steps(model.classes, model.scheme)
        broken = np.flatnonzero(known & ~legal[labels[:-1], labels[1:]])
        labels[broken] = labels[broken + 1] = UNFIXED
        rows = split(labels[is_token].tolist(), lengths_of(self._tokens).tolist())
        items = [ours or raw for ours, raw in zip(self._tokens, sentences.items, strict=True)]
        fixed = [row or [UNFIXED] * len(item) for row, item in zip(rows, items, strict=True)]
        return Chunk(items, 0, fixed)
