"""An HMM of sentences in which some tags are unknown."""

from collections.abc import Callable

import numpy as np

from skhmm._crf.initial import best_tags
from skhmm._decoding.decoders import Chunk, split
from skhmm._decoding.interface import UNFIXED
from skhmm._hmm.state import HMMState
from skhmm._validation.gold import TaggedSentences
from skhmm._validation.symbols import places_in

_ROUNDS = 2


def fit_partly(count: Callable[[TaggedSentences], HMMState], gold: TaggedSentences) -> HMMState:
    """Count the known stretches, let that model fill the gaps, and count the whole sentences."""
    known = gold.labels >= 0
    if known.all():
        return count(gold)
    hmm = count(gold.known_runs())
    rows = [row for row in gold.tokens if len(row)]
    for _ in range(_ROUNDS):
        fixed = np.append(places_in(hmm.classes, gold.tags), UNFIXED)[gold.labels]
        sentences = Chunk(rows, 0, split(fixed.tolist(), gold.lengths.tolist()))
        guesses = places_in(gold.tags, best_tags(hmm.decoder, hmm.classes, sentences))
        hmm = count(gold._replace(labels=np.where(known, gold.labels, guesses).astype(np.int32)))
    return hmm
