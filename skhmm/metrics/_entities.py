"""Turn a comparison of chunk tags into a comparison of the entities that they mark."""

import numpy as np

from skhmm._scoring import Comparison, LabelledSpans
from skhmm._validation.schemes import ChunkTags


def compare_entities(tokens: Comparison, scheme: str | None = None) -> Comparison:
    """Read entities as conlleval does, or strictly under a named scheme or "auto"."""
    tags = ChunkTags(tokens.labels, None if scheme == "auto" else scheme)
    if scheme == "auto":
        scheme = _closest_scheme(tags, tokens.gold)
    gold, predicted = (_entities(tags, side, scheme) for side in (tokens.gold, tokens.predicted))
    return Comparison(gold, predicted, tags.type_names, tokens.n_sentences)


def _previous_tags(tags: ChunkTags, tokens: LabelledSpans) -> np.ndarray:
    previous = np.roll(tokens.labels, 1)
    previous[np.diff(tokens.sentences, prepend=-1) > 0] = tags.boundary
    return previous


def _entities(tags: ChunkTags, tokens: LabelledSpans, scheme: str | None) -> LabelledSpans:
    labels, previous = tokens.labels, _previous_tags(tags, tokens)
    types = tags.types[labels]
    inside = types >= 0
    breaks = ~tags.continues(previous, labels)
    first = np.flatnonzero(inside & breaks)
    last = np.flatnonzero(inside & np.roll(breaks, -1))
    if scheme is not None:
        kept = tags.is_well_formed(previous[first], labels[first], labels[last], scheme)
        first, last = first[kept], last[kept]
    return LabelledSpans(
        tokens.sentences[first], tokens.starts[first], tokens.ends[last], types[first]
    )


def _closest_scheme(tags: ChunkTags, gold: LabelledSpans) -> str:
    # Unlike training, scoring cannot do without a scheme, so any share of faults is accepted.
    schemes = tags.fitting_schemes()
    if not schemes:
        raise ValueError(
            f"No one scheme has all the letters {', '.join(sorted(tags.letters))}, "
            f"so these tags cannot be scored strictly."
        )
    previous = _previous_tags(tags, gold)
    return max(schemes, key=lambda scheme: tags.is_legal(previous, gold.labels, scheme).sum())
