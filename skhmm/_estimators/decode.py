"""Inference on scores that come from any other model."""

from typing import Any

import numpy as np

from skhmm._decoding import tasks
from skhmm._decoding.decoders import Chunk, TagDecoder
from skhmm._decoding.interface import TagModel
from skhmm._decoding.parallel import run
from skhmm._inference.lattice import Lattice, chain, chain_steps
from skhmm._inference.scores import to_weights
from skhmm._validation.checks import Rows, as_list, describe
from skhmm._validation.gold import MAX_TAGS
from skhmm._validation.schemes import legal_steps
from skhmm._validation.symbols import number_symbols


def decode(
    scores: Any,
    transitions: Any = None,
    *,
    start: Any = None,
    end: Any = None,
    classes: Any = None,
    scheme: str | None = None,
    return_marginals: bool = False,
) -> Any:
    """Find the best tags, given scores from a classifier, a neural network or anywhere else.

    A path's score is the sum of the scores of its tags and steps, so pass logits or
    log-probabilities, not probabilities. Minus infinity forbids a tag or a step.

    Parameters
    ----------
    scores : list of array-like of shape (n_tokens, n_classes)
        One table for each sentence, without padding.
    transitions : array-like of shape (n_classes, n_classes), optional
        The score of each step, from the row's class to the column's. Zeros by default.
    start, end : array-like of shape (n_classes,), optional
        The score of each class for being first, and last, in a sentence. Zeros by default.
    classes : list of str or int, optional
        The tag of each column. By default, the column's number.
    scheme : {"IOB1", "IOB2", "BIOES", "BILOU", "BMES"}, optional
        The chunk scheme whose illegal steps are forbidden. It needs `classes`.
    return_marginals : bool, default=False
        Whether to run the forward-backward algorithm as well.

    Returns
    -------
    paths : list of list of tags
        The best path through each sentence.
    marginals : list of ndarray of shape (n_tokens, n_classes)
        Only with `return_marginals`: the probability of each tag, given the whole sentence.

    Examples
    --------
    >>> from skhmm import decode
    >>> decode([[[1, 2, 0], [0, 3, 1]]], classes=["B-LOC", "I-LOC", "O"], scheme="IOB2")
    [['B-LOC', 'I-LOC']]
    """
    sentences = as_list(scores, "scores", "[[[0.5, -1.0], [2.0, 0.0]]]")
    tables = [_numbers(table, f"Sentence {i} of scores") for i, table in enumerate(sentences)]
    if classes is None and scheme is not None:
        raise ValueError("A scheme needs classes: the tag of each column of the scores.")
    tags = _check_classes(classes, tables, transitions)
    size = len(tags)
    for index, table in enumerate(tables):
        if table.shape != (0,) and table.shape[1:] != (size,):
            wanted = f"(n_tokens, {size if table.ndim == 2 else 'n_classes'})"
            raise ValueError(
                f"Sentence {index} of scores has shape {table.shape}, not {wanted}. "
                f"scores holds one table for each sentence."
            )
    steps = np.zeros((size + 1, size + 1))
    for name, given, part in [
        ("transitions", transitions, steps[:-1, :-1]),
        ("start", start, steps[-1, :-1]),
        ("end", end, steps[:-1, -1]),
    ]:
        if given is not None:
            numbers = _numbers(given, name)
            if numbers.shape != part.shape:
                raise ValueError(f"{name} must have shape {part.shape}, got {numbers.shape}.")
            part[...] = numbers
    legal = legal_steps(tags, scheme)
    decoder = _ScoreDecoder(_GivenScores(steps, legal), tags, False)
    paths = run(tasks.best, decoder, Chunk(tables), 1)
    return (paths, run(tasks.marginals, decoder, Chunk(tables), 1)) if return_marginals else paths


def _numbers(given: Any, name: str) -> np.ndarray:
    try:
        numbers = np.asarray(given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise TypeError(f"{name} is not a table of numbers: {error}") from error
    if numbers.dtype.kind not in "fiu":
        raise TypeError(f"{name} is {describe(given)}, not a table of numbers.")
    if not float(numbers.max(initial=0)) <= 1e300:
        raise ValueError(f"{name} has NaN, plus infinity or a number above 1e300.")
    return numbers


def _check_classes(classes: Any, tables: list[np.ndarray], transitions: Any) -> list[Any]:
    if classes is None:
        square = [] if transitions is None else [_numbers(transitions, "transitions")]
        widths = (table.shape[1] for table in tables + square if table.ndim == 2)
        given = tags = list(range(next(widths, 1)))
    else:
        given = as_list(classes, "classes", '["B-LOC", "I-LOC", "O"]')
        tags = number_symbols([given], "classes", "tag")[0]  # type: ignore[assignment]
    if not 0 < len(tags) <= MAX_TAGS or len(tags) != len(given):
        raise ValueError(
            f"There must be from 1 to {MAX_TAGS:,} classes and none twice, got {describe(given)}."
        )
    return tags


class _GivenScores(TagModel):
    """A tagger's model whose tokens are their own scores."""

    prunes = False

    def __init__(self, steps: np.ndarray, legal: np.ndarray) -> None:
        self.legal = legal
        steps = np.where(legal, steps, -np.inf)
        # Every path has as many steps of each kind, so each kind may have a scale of its own.
        for part in (steps[:-1, :-1], steps[-1, :-1], steps[:-1, -1]):
            part -= part.max(initial=-1e300)
        self._steps = to_weights(chain_steps(steps)[None])[0]

    def read(self, rows: Rows, first: int) -> np.ndarray:
        spare = np.zeros((1, len(self.legal) - 1))
        return np.ascontiguousarray(np.concatenate([*filter(len, rows), spare], dtype=np.float64))

    def lattice(
        self, tokens: np.ndarray, lengths: np.ndarray, fixed: np.ndarray | None, relaxed: bool
    ) -> Lattice:
        return chain(lengths, to_weights(tokens), self._steps)


class _ScoreDecoder(TagDecoder):
    def lattice(self, chunk: Chunk, read: Any, lengths: np.ndarray, relaxed: bool) -> Lattice:
        if relaxed:
            raise ValueError(
                f"Sentence {chunk.first} has no path: the scheme and the scores of minus "
                f"infinity forbid them all."
            )
        return super().lattice(chunk, read, lengths, relaxed)
