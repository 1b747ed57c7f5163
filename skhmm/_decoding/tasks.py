"""The questions that a lattice answers. Each task gives one result for each sentence of a chunk."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from skhmm._decoding.decoders import Chunk, Decoder
from skhmm._inference.forward import best_paths, log_totals
from skhmm._inference.lattice import Lattice
from skhmm._inference.nbest import nbest_paths
from skhmm._inference.posteriors import posteriors
from skhmm._segmentation.stretches import overlapping_words

Task = Callable[[Decoder, Chunk], Iterable[Any]]
# Gives its results, and for each sentence a log-weight that is minus infinity if it has no path.
_Solver = Callable[[Decoder, Chunk, Any, Lattice], tuple[Any, np.ndarray]]


def attempts(
    solver: _Solver, decoder: Decoder, chunk: Chunk, relaxed: bool = False
) -> list[tuple[int, Any]]:
    """Run a solver, and run it again without zeros on each sentence that had no path.

    Returns the results of each run, after the number of its first sentence.
    """
    read, lengths = decoder.read(chunk)
    lattice = decoder.lattice(chunk, read, lengths, relaxed)
    results, log_weights = solver(decoder, chunk, read, lattice)
    runs = [(chunk.first, results)]
    if -math.inf in log_weights.tolist():
        if relaxed:
            cause = (
                "user_tags" if getattr(decoder, "user_tags", None) else "the tags seen in training"
            )
            cause = cause if chunk.fixed is None else "the fixed tags"
            raise ValueError(f"Sentence {chunk.first} has no legal tag sequence with {cause}.")
        for index in np.flatnonzero(log_weights == -math.inf).tolist():
            runs += attempts(solver, decoder, chunk.part(index, index + 1), True)
    return runs


def _solve(solver: _Solver, decoder: Decoder, chunk: Chunk) -> list[Any]:
    (_, results), *retries = attempts(solver, decoder, chunk)
    for number, [result] in retries:
        results[number - chunk.first] = result
    return results


def _best(decoder: Decoder, chunk: Chunk, read: Any, lattice: Lattice) -> tuple[Any, np.ndarray]:
    path, log_weights = best_paths(lattice)
    return decoder.answers(chunk, read, path), log_weights


def best(decoder: Decoder, chunk: Chunk) -> list[Any]:
    return decoder.best_at_once(chunk) or _solve(_best, decoder, chunk)


def _marginals(
    decoder: Decoder, chunk: Chunk, read: Any, lattice: Lattice
) -> tuple[Any, np.ndarray]:
    table, totals = posteriors(lattice, decoder.n_labels, np.empty(0))
    return decoder.probabilities(chunk, read, table), totals


def marginals(decoder: Decoder, chunk: Chunk) -> list[Any]:
    return decoder.probabilities_at_once(chunk) or _solve(_marginals, decoder, chunk)


def overlapping(decoder: Any, chunk: Chunk) -> list[Any]:
    """Return the offsets of a segmenter's best words, and of the other plausible ones."""
    lexicons = [words for words in (decoder.model.words, decoder.lexicon) if words is not None]

    def solver(decoder: Any, chunk: Chunk, read: Any, lattice: Lattice) -> Any:
        table, totals = posteriors(lattice, decoder.n_labels, np.empty(0))
        words = overlapping_words(read, best_paths(lattice)[0], table, lexicons)
        return decoder.spans(chunk, read, *words), totals

    return _solve(solver, decoder, chunk)


def nbest(n: int, decoder: Decoder, chunk: Chunk) -> list[Any]:
    def solver(decoder: Decoder, chunk: Chunk, read: Any, lattice: Lattice) -> Any:
        paths, log_weights = nbest_paths(lattice, n)
        totals = log_totals(lattice)
        found = np.isfinite(log_weights)
        # Rounding may put a sentence's only path just above the total.
        log_probabilities = np.minimum(log_weights - np.nan_to_num(totals)[:, None], 0)
        n_found = found.sum(axis=1).tolist()
        # A sentence that has run out of paths repeats its best, which is sure to be well formed.
        lengths = np.diff(lattice.bounds) - 1
        ranks = [
            decoder.answers(chunk, read, np.where(found[:, rank].repeat(lengths), path, paths[0]))
            for rank, path in enumerate(paths[: max([*n_found, 1])])
        ]
        rows = zip(zip(*ranks, strict=True), log_probabilities.tolist(), n_found, strict=True)
        return [list(zip(row[:size], scores, strict=False)) for row, scores, size in rows], totals

    return _solve(solver, decoder, chunk)


def likelihoods(decoder: Decoder, chunk: Chunk) -> list[Any]:
    read, lengths = decoder.read(chunk)
    totals = log_totals(decoder.lattice(chunk, read, lengths, False))
    return decoder.model.log_likelihoods(read, lengths, totals).tolist()


def best_labels(decoder: Decoder, chunk: Chunk) -> tuple[Any, np.ndarray]:
    """Return what the model read and its best paths end to end, for a further step on arrays."""

    def solver(decoder: Decoder, chunk: Chunk, read: Any, lattice: Lattice) -> Any:
        path, log_weights = best_paths(lattice)
        return (read, path, lattice.bounds), log_weights

    (_, (read, path, bounds)), *retries = attempts(solver, decoder, chunk)
    for number, (_, own, _) in retries:
        start = bounds[number - chunk.first] - (number - chunk.first)
        path[start : start + len(own)] = own
    return read, path
