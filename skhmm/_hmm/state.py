"""A fitted hidden Markov model. It never changes: learning more makes a new one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skhmm._decoding.decoders import Decoder, SegmentDecoder, TagDecoder
from skhmm._hmm.counts import Counts, CountsView, sum_counts
from skhmm._hmm.model import HMM
from skhmm._hmm.recipe import Recipe
from skhmm._numba.compile import interruptible
from skhmm._segmentation.lexicon import WeightedLexicon
from skhmm._segmentation.word_lists import Lexicon
from skhmm._structures.once import once
from skhmm._validation.checks import Symbol
from skhmm._validation.gold import check_tag_count
from skhmm._validation.schemes import ChunkTags, choose_scheme, legal_steps
from skhmm._validation.symbols import sorted_tags

# The most batches that wait to be added up.
_MOST_PARTS = 48


@dataclass(frozen=True)
class HMMConfig:
    """All that decides a model besides its counts."""

    model: type[HMM]
    recipe: Recipe
    smoothing: float
    scheme: str | None  # As the parameter was: it may be "auto".
    paired: bool = False  # Whether answers are (token, tag) pairs.
    keeps_order: bool = False  # Whether the classes stay as they were given, and are not sorted.


@dataclass(frozen=True, eq=False)
class HMMState:
    """Counts, and the model that is smoothed from them when it is first needed."""

    config: HMMConfig
    parts: tuple[Counts, ...]  # They add up to the counts.
    labels: Sequence[Symbol]  # Those of all the parts, in order of appearance.

    @classmethod
    def of(cls, config: HMMConfig, counts: Counts) -> "HMMState":
        return cls(config, (counts,), counts.vocabularies["labels"])

    def __post_init__(self) -> None:
        check_tag_count(len(self.labels))
        if self.config.scheme not in (None, "auto"):
            ChunkTags(self.labels, self.config.scheme)

    @once
    def counts(self) -> Counts:
        return sum_counts(self.parts)

    @once
    def classes(self) -> list[Symbol]:
        return list(self.labels) if self.config.keeps_order else sorted_tags(self.labels)

    @property
    def paired(self) -> bool:
        return self.config.paired

    @once
    def vocabulary(self) -> dict[Symbol, int]:
        return {symbol: place for place, symbol in enumerate(self.counts.vocabularies["symbols"])}

    @property
    def view(self) -> CountsView:
        return CountsView(self.counts, self.classes)

    @once
    def scheme(self) -> str | None:
        return choose_scheme(self.config.scheme, self.classes, self.view.label_pairs())

    @once
    @interruptible
    def model(self) -> Any:
        config, legal = self.config, legal_steps(self.classes, self.scheme)
        return config.model(self.view, legal, config.smoothing, config.recipe)

    @once
    def decoder(self) -> Decoder:
        """The model alone, with no word lists."""
        if hasattr(self.model, "alphabet"):
            return SegmentDecoder(self.model)
        return TagDecoder(self.model, self.classes, self.paired)

    def weighted_lexicon(self, lexicon: Lexicon) -> WeightedLexicon:
        return self.model.weighted_lexicon(lexicon, self.view)

    def plus(self, batch: "HMMState") -> "HMMState":
        """Return the state with a batch's counts added, and with its smoothing and scheme."""
        if not batch.counts.n_sentences:
            batch = replace(batch, config=replace(batch.config, paired=self.paired))
        _check_addable([self, batch], ("the fitted model", "this call"))
        parts = (self.counts,) if "counts" in vars(self) else self.parts
        config = replace(self.config, smoothing=batch.config.smoothing, scheme=batch.config.scheme)
        labels = list(dict.fromkeys([*self.labels, *batch.labels]))
        return HMMState(config, _compacted((*parts, batch.counts)), labels)


def _compacted(parts: tuple[Counts, ...]) -> tuple[Counts, ...]:
    """Add up the last parts, from the first that they outweigh.

    A part is then summed again only when as much has come after it, so that on average a batch
    costs in proportion to its own size.
    """
    if len(parts) <= _MOST_PARTS:
        return parts
    sizes = np.array([part.n_rows for part in parts])
    first = int(np.argmax(sizes <= sizes.sum() - np.cumsum(sizes)))
    return (*parts[:first], sum_counts(parts[first:]))


def _check_addable(states: Sequence[HMMState], names: Sequence[str]) -> None:
    for state, name in zip(states, names, strict=True):
        ours, theirs = states[0].config, state.config
        if ours.model is not theirs.model:
            raise ValueError(
                f"The counts do not add: {names[0]} has model={ours.model.name!r} and {name} has "
                f"model={theirs.model.name!r}."
            )
        if ours.paired != theirs.paired:
            raise ValueError(
                f"Only one of {names[0]} and {name} has (word, tag) pairs in y; "
                f"both or neither must."
            )


def merge_states(states: Sequence[HMMState]) -> HMMState:
    """Return the state with all these counts, and the first one's configuration.

    If some were saved before a factor existed, the recipe is that of the oldest.
    """
    _check_addable(states, [f"model {index}" for index in range(len(states))])
    recipe = min((state.config.recipe for state in states), key=lambda r: len(r.windows))
    parts = [
        counts._replace(tables={window: counts.tables[window] for window in recipe.windows})
        for counts in (state.counts for state in states)
    ]
    return HMMState.of(replace(states[0].config, recipe=recipe), sum_counts(parts))
