"""Running a task over any number of sentences: in chunks, and on joblib's workers if that pays."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from skhmm._decoding.decoders import Chunk, Decoder
from skhmm._decoding.tasks import Task, best
from skhmm._numba.compile import interruptible
from skhmm._validation.checks import lengths_of, total_length
from skhmm._validation.packed import batch_cuts

# Starting and joining workers takes about as long as decoding this many chunks.
_CHUNKS_PER_WORKER = 16

Fold = Callable[[Iterable[Any]], list[Any]]


@interruptible
def run(
    task: Task,
    decoder: Decoder,
    sentences: Chunk,
    n_jobs: int | None,
    cost: int = 1,
    fold: Fold | None = None,
) -> list:
    """Return the task's results in order. `cost` is its memory relative to finding best paths.

    Each worker passes its results through `fold` as they come, which may sum them up.
    """
    items = sentences.items
    chunk_size = max(decoder.chunk_size // max(cost // 2, 1), 1)
    if len(items) < chunk_size and total_length(items) < chunk_size:
        return (fold or list)(task(decoder, sentences))
    lengths = lengths_of(items)
    limit = decoder.max_length if cost == 1 else min(decoder.max_length, decoder.max_ranked // cost)
    for index in np.flatnonzero(lengths > limit)[:1]:
        raise ValueError(
            f"Sentence {index} has {lengths[index]:,} {decoder.unit}, and the limit for this "
            f"call is {limit:,}. Pass it as several shorter sentences."
        )
    cuts = batch_cuts(lengths + 1, chunk_size)
    n_chunks = len(cuts) - 1
    n_workers = n_chunks // _CHUNKS_PER_WORKER
    if n_workers > 1:
        n_workers = min(n_workers, effective_n_jobs(n_jobs))
    if n_workers <= 1:
        return _work(task, decoder, sentences, cuts, [], fold)
    # One share for each worker, so that the model is sent to it once.
    limits = pairwise(n_chunks * worker // n_workers for worker in range(n_workers + 1))
    shares = [
        (sentences.part(*cuts[[i, j]].tolist()), cuts[i : j + 1] - cuts[i]) for i, j in limits
    ]
    stopped: list[bool] = []
    try:
        results = Parallel(n_workers, prefer="threads", max_nbytes=None)(
            # Dask searches a task's arguments token by token, but does not look into a partial.
            delayed(partial(_work, task, decoder, *share, stopped, fold))()
            for share in shares
        )
    finally:
        # Threads outlive an error or Ctrl-C unless they are told to stop.
        stopped.append(True)
    return list(chain.from_iterable(results))


def _work(
    task: Task,
    decoder: Decoder,
    share: Chunk,
    cuts: np.ndarray,
    stopped: list[bool],
    fold: Fold | None,
) -> list[Any]:
    chunks = (share.part(start, stop) for start, stop in pairwise(cuts.tolist()) if not stopped)
    results = chain.from_iterable(task(decoder, chunk) for chunk in chunks)
    if fold is not None:
        return fold(results)
    n_rows = len(share.items)
    # Rows that fill a chunk each are too few to trouble the collector, and too long to copy.
    return _poured(results, n_rows) if task is best and n_rows >= len(cuts) else list(results)


def _poured(rows: Iterable[list[Any]], n_rows: int) -> list[list[Any]]:
    """Copy rows into lists that were all made first.

    The garbage collector goes through each new list twice, which costs least while it is empty.
    """
    held: list[list[Any]] = [[] for _ in range(n_rows)]
    for kept, row in zip(held, rows, strict=False):  # Rows run out if the work is stopped.
        kept += row
    return held
