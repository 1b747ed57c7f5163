"""``skhmm compile``."""

import sys
from argparse import Namespace
from collections.abc import Callable

from joblib import Parallel, delayed, effective_n_jobs
from tqdm import tqdm

from skhmm._cli.warm_up import JOBS
from skhmm._numba import cache

# The first two jobs compile what the others share, so more processes would only repeat that work.
_MOST_PROCESSES = 2


def run(args: Namespace) -> None:
    """Compile whatever the kernel cache lacks."""
    n_jobs = min(effective_n_jobs(args.jobs), _MOST_PROCESSES)
    done = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(map(delayed(_run), JOBS))
    for _ in tqdm(done, "Compiling", len(JOBS), leave=False, disable=None):
        pass
    folders = [str(folder) for folder in cache.cache_folders() if any(folder.glob("*.kernel"))]
    print(f"Every kernel is compiled, in {' and '.join(folders)}.", file=sys.stderr)


def _run(job: Callable[[], None]) -> None:
    cache.unsaved.clear()
    job()
    if cache.unsaved:
        raise OSError(
            f"A kernel could not be saved: {cache.unsaved[0]}. Set NUMBA_CACHE_DIR to a folder "
            f"that you can write to."
        )
