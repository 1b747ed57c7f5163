"""A tagger's steps from words to the best path, in one kernel.

Returning to Python between them takes most of a short call's time.
"""

import math
from typing import NamedTuple

import numpy as np

from skhmm._crf.features import Features, make_features
from skhmm._crf.hmm_posteriors import describe_posteriors
from skhmm._crf.tokens import CASELESS, WordTables, describe_words, find_casings
from skhmm._crf.weights import find_rows, score
from skhmm._hmm.tagger.model import fused_lattice
from skhmm._inference.forward import any_dead_end, best_paths
from skhmm._inference.lattice import NO_FAINT_STEP, Lattice, chain_fields
from skhmm._inference.posteriors import posteriors
from skhmm._inference.scores import lower_rows
from skhmm._numba.compile import kernel
from skhmm._structures.spans import Spans
from skhmm._structures.symbols import with_ends
from skhmm._unicode.characters import Characters, is_ready

# With more tokens the returns cost little, and NumPy's exponential is quicker.
MOST_TOKENS = 200


class WeightTables(NamedTuple):
    rows: np.ndarray
    places: np.ndarray
    cells: np.ndarray
    steps: np.ndarray
    labels: np.ndarray  # The tag of each node.


@kernel
def tag_words(
    reader: WordTables,
    weights: WeightTables,
    characters: Characters,
    codes: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    lengths: np.ndarray,
) -> np.ndarray | None:
    """Declines a token with a NUL, text that fails `is_ready`, and faint weights."""
    spans = Spans(codes, *with_ends(codes, starts, stops))
    if len(spans.starts) != lengths.sum() or not is_ready(characters, codes):
        return None
    words, fields = fused_lattice(reader.hmm, characters, spans, lengths)
    marginals, _ = posteriors(Lattice(*fields, NO_FAINT_STEP), len(reader.labels), np.empty(0))
    attributes = describe_posteriors(marginals, reader.labels, reader.n_attributes)
    describe_words(characters.table, spans, reader.known, reader.summaries, attributes)
    if len(reader.casing_flags):
        hashes = attributes[:, CASELESS].copy()
        find_casings(reader.casings, reader.casing_flags, hashes, words, lengths)
        for token in range(len(hashes)):
            attributes[token, -1] = hashes[token]
    features = Features(lengths, *make_features(reader.templates, attributes, lengths))
    find_rows(weights.rows, features.keys)
    scores = score(features, weights.places, weights.cells, len(weights.labels))
    if lower_rows(scores):
        return None
    for position in range(len(scores)):
        for node in range(scores.shape[1]):
            scores[position, node] = math.exp(scores[position, node])
    lattice = Lattice(*chain_fields(lengths, scores, weights.steps, lengths[:0]))
    path, log_weights = best_paths(lattice)
    for position in range(len(path)):
        path[position] = weights.labels[path[position]]
    return None if any_dead_end(log_weights) else path
