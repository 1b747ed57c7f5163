"""Turn a comparison of chunk tags into a comparison of the entities that they mark."""

import numpy as np

from skhmm._scoring import Comparison, LabelledSpans
from skhmm._validation.checks import describe
from skhmm._validation.schemes import SCHEMES, ChunkTags, split_tag

# These mark a chunk's end as IOB marks its start. They can be scored, but no tagger enforces them.
_END_SCHEMES = ("IOE2", "IOE1")


def compare_entities(tokens: Comparison, scheme: str | None = None) -> Comparison:
    """Read entities as conlleval does, or strictly under a named scheme or "auto"."""
    if scheme not in (None, "auto", *SCHEMES, *_END_SCHEMES):
        names = ", ".join(SCHEMES + _END_SCHEMES)
        raise ValueError(f"scheme must be one of {names}; got {describe(scheme)}.")
    tags = ChunkTags(tokens.labels, scheme if scheme in SCHEMES else None)
    if scheme in _END_SCHEMES and not tags.letters <= set("IOE"):
        raise ValueError(f"The letters {', '.join(sorted(tags.letters))} do not fit {scheme}.")
    gold, predicted = (_Chunks(tags, tokens, side) for side in (tokens.gold, tokens.predicted))
    if scheme == "auto":
        scheme = _closest_scheme(tags, gold)
    return Comparison(
        gold.spans(scheme), predicted.spans(scheme), tags.type_names, tokens.n_sentences
    )


class _Chunks:
    """One side's chunks, by their first and last tokens, well formed or not."""

    def __init__(self, tags: ChunkTags, both: Comparison, tokens: LabelledSpans) -> None:
        self.tags, self.tokens, self.names = tags, tokens, both.labels
        self.previous = np.roll(tokens.labels, 1)
        self.previous[np.diff(tokens.sentences, prepend=-1) > 0] = tags.boundary
        inside = tags.types[tokens.labels] >= 0
        breaks = ~tags.continues(self.previous, tokens.labels)
        self.first = np.flatnonzero(inside & breaks)
        self.last = np.flatnonzero(inside & np.roll(breaks, -1))
        if both.unknown is not None:
            # An unknown tag next to a chunk might be part of it.
            clear = ~self.spans(None).meet(both.unknown, reach=1)
            self.first, self.last = self.first[clear], self.last[clear]

    def obey(self, scheme: str) -> np.ndarray:
        """Mark the chunks that are well formed."""
        tags, labels = self.tags, self.tokens.labels
        first, last = labels[self.first], labels[self.last]
        if scheme not in _END_SCHEMES:
            fits = np.array([scheme in ChunkTags([n]).fitting_schemes() for n in self.names], bool)
            formed = tags.is_well_formed(self.previous[self.first], first, last, scheme)
            return formed & fits[first] & fits[last]
        letters = np.array([part[0] for part in map(split_tag, self.names) if part], str)
        closed = letters[last] == "E"
        if scheme == "IOE1":
            # E is only for a chunk that touches the next, of the same type.
            touches = np.roll(tags.types[self.previous] == tags.types[labels], -1)
            closed = closed == touches[self.last]
        return closed & np.isin(letters[first], ("I", "E"))

    def spans(self, scheme: str | None) -> LabelledSpans:
        kept = slice(None) if scheme is None else self.obey(scheme)
        tokens, first, last = self.tokens, self.first[kept], self.last[kept]
        types = self.tags.types[tokens.labels[first]]
        return LabelledSpans(
            tokens.sentences[first], tokens.starts[first], tokens.ends[last], types
        )


def _closest_scheme(tags: ChunkTags, gold: _Chunks) -> str:
    """Return the scheme that most gold chunks obey. A stray predicted letter has no say."""
    if not tags.fitting_schemes():
        raise ValueError(
            f"No one scheme has all the letters {', '.join(sorted(tags.letters))}, "
            f"so these tags cannot be scored strictly."
        )
    own = ChunkTags(gold.names[label] for label in np.unique(gold.tokens.labels))
    fitting = own.fitting_schemes()
    # Of equals, the first wins: one that also has the predicted letters, and then the strictest.
    schemes = [name for name in tags.fitting_schemes() if name in fitting]
    schemes += [
        *(_END_SCHEMES if own.letters <= set("IOE") and "E" in tags.letters else ()),
        *fitting,
    ]
    scheme = max(schemes, key=lambda name: gold.obey(name).sum())
    if len(gold.first) and not gold.obey(scheme).any():
        raise ValueError("No gold entity obeys any scheme, so none can be scored strictly.")
    return scheme
