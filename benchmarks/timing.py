"""Measuring time and memory."""

import gc
import json
import multiprocessing
import re
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.options import options


def fresh(rows):
    """Copy rows down to their strings, which remember their hash and their UTF-8 once asked."""
    return json.loads(json.dumps(rows))


def seconds(job, *data) -> float:
    """Time one call of `job` on fresh copies of `data`."""
    copies = fresh(data)
    # Otherwise the collector's passes would cost more for each corpus that this run has loaded.
    gc.collect()
    gc.freeze()
    start = time.perf_counter()
    result = job(*copies)
    elapsed = time.perf_counter() - start
    del result  # Freeing the answers is not part of the job.
    gc.unfreeze()
    return elapsed


def race(jobs, *data, repeats=None) -> list[float]:
    """Return each job's best time. They take turns, so that a busy moment hits all alike."""
    rounds = [[seconds(job, *data) for job in jobs] for _ in range(repeats or options.repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def peak_megabytes() -> float:
    """Return the most memory that this process has held, which only Linux tells."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024e-6


def added_megabytes(job, *data) -> float:
    """Return the peak of what one call allocates, in Python, NumPy and the kernels."""
    # The process's size would hide whatever reuses memory that earlier work freed.
    tracemalloc.start()
    job(*data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def in_new_process(function, *arguments):
    """Return the result of a module-level function, from a process that has done nothing else."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_options, vars(options), function, arguments).result()


def _with_options(values, function, arguments):
    vars(options).update(values)
    return function(*arguments)
