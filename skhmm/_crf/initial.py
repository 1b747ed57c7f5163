"""The fitted model that a conditional random field builds on.

Its posteriors are features. A few sentences cannot teach how good it is, so the trained scores are
also averaged with its log-probabilities, whose share is the trust in it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skhmm._crf.corpus import UNKNOWN
from skhmm._crf.features import PARTS, Template, apply_templates, compile_templates
from skhmm._crf.hmm_posteriors import LOG_PER_STRENGTH, POSTERIOR_ATTRIBUTES, describe_posteriors
from skhmm._crf.training import batches
from skhmm._crf.weights import Weights
from skhmm._decoding.decoders import Chunk, Decoder
from skhmm._inference.forward import best_paths
from skhmm._inference.lattice import Lattice
from skhmm._inference.posteriors import posteriors
from skhmm._validation.checks import Symbol, lengths_of

INIT_ATTRIBUTES = tuple(f"init_{name}" for name in POSTERIOR_ATTRIBUTES)
_RANKS = ("init_best", "init_second", "init_third")
INIT_TEMPLATES = (
    *(Template(rank, value=f"{rank}_strength") for rank in _RANKS),
    Template("init_best", 2, 2),
    Template("init_best init_sureness"),
    Template("init_best[-1] init_best", before=1),
    Template("init_best init_second", gate="init_in_doubt"),
)
# These are not trained: their weights make them the log-probabilities.
TRUSTED_TEMPLATES = tuple(t._replace(salt=-1 - n) for n, t in enumerate(INIT_TEMPLATES[:3]))

# The trained scores are better than the HMM that they are judged by, since they read both models.
_TRAINED_GAIN = 1.5
# These count against the trained scores, which a handful of errors says too little about.
_PRIOR_ERRORS = 100


@dataclass(frozen=True, eq=False)
class InitialModel:
    """A model of the same task, as it was when training began, word lists and all."""

    estimator: Any  # A copy that nobody else holds, for saving.
    decoder: Decoder
    classes: Sequence[Symbol]
    reads_words: bool  # Whether it takes only the first column of a token.

    def attributes(self, sentences: Sequence[Any], first: int = 0) -> np.ndarray:
        """Return the table of `INIT_ATTRIBUTES`. The best labels are those of the best path."""
        labels = np.arange(len(self.classes))

        def solve(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
            table, totals = posteriors(lattice, len(labels), np.empty(0))
            rows, path, top = np.arange(len(table)), best_paths(lattice)[0], table.argmax(axis=1)
            table[rows, path], table[rows, top] = table[rows, top], table[rows, path]
            return table, totals

        table = _solved(solve, self.decoder, Chunk(sentences, first))
        return describe_posteriors(table, labels, len(INIT_ATTRIBUTES))


def _solved(solve: Callable[[Lattice], Any], decoder: Decoder, chunk: Chunk) -> np.ndarray:
    """Return a result for each position, also in the sentences that come to a dead end."""
    read, lengths = decoder.read(chunk)
    results, log_weights = solve(decoder.lattice(chunk, read, lengths, False))
    if (dead := (log_weights == -np.inf).repeat(lengths)).any():
        results[dead] = solve(decoder.lattice(chunk, read, lengths, True))[0][dead]
    return results


def best_tags(decoder: Decoder, classes: Sequence[Symbol], sentences: Chunk) -> np.ndarray:
    """Return the best paths, end to end, as an array of tags."""
    chunks = batches(lengths_of(sentences.items), decoder.chunk_size)
    paths = [_solved(best_paths, decoder, sentences.part(c.start, c.stop)) for c in chunks]
    return np.array(classes, object)[np.concatenate(paths)]


def trust_in(
    init_tags: np.ndarray, hmm_tags: np.ndarray | None, classes: list[Symbol], labels: np.ndarray
) -> float:
    """Return the initial model's share of the scores, given tags of the training data."""
    known = labels != UNKNOWN
    gold = np.array(classes, object)[labels[known]]
    theirs = np.count_nonzero(init_tags[known] != gold)
    # Dicts come with no HMM, so a usual learning curve stands in for its errors.
    ours = 3 * len(gold) ** (2 / 3) if hmm_tags is None else (hmm_tags[known] != gold).sum()
    return float(max(1 - _TRAINED_GAIN * theirs / (theirs + ours + _PRIOR_ERRORS), 0))


def blend(weights: Weights, classes: list[Symbol], init: InitialModel, trust: float) -> Weights:
    """Return the average of trained weights and those of `TRUSTED_TEMPLATES`."""
    attributes = np.full((len(init.classes), len(INIT_ATTRIBUTES)), PARTS)
    attributes[:, : len(_RANKS)] = 1 + np.arange(len(attributes))[:, None]
    templates = compile_templates(TRUSTED_TEMPLATES, INIT_ATTRIBUTES)
    keys = apply_templates(templates, attributes, np.array([len(attributes)])).keys
    same = np.array(init.classes, object)[:, None] == np.array(classes, object)
    rows = same[:, None].repeat(len(_RANKS), axis=1)
    # It has no say about a class that it lacks, which therefore scores as its best does.
    rows[:, 0] |= ~same.any(axis=0)
    scaled = weights.cells * np.float32(1 - trust), weights.transitions * (1 - trust)
    trained = Weights(weights.keys, weights.sizes, weights.places, *scaled, weights.legal)
    return trained.extended(keys, trust * LOG_PER_STRENGTH * rows.reshape(len(keys), -1))
