"""Several processes can start at once, whatever state numba's cache is in."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import skhmm

# Every kernel is compiled the same way, so one that compiles in a moment stands for them all.
SCRIPT = """
import json, numpy
from skhmm._inference.lattice import layer_bounds
bounds = layer_bounds(numpy.array([2, 0, 3], numpy.int64)).tolist()
print(json.dumps([bounds, bool(layer_bounds.stats.cache_hits)]))
"""


def start_at_once(n_processes, folder, **variables):
    """Return whether each process found the kernel in the cache."""
    env = os.environ | {name: str(value) for name, value in variables.items()}
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", SCRIPT], stdout=subprocess.PIPE, env=env, cwd=folder
        )
        for _ in range(n_processes)
    ]
    outputs = [process.communicate(timeout=300)[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * n_processes
    bounds, hits = zip(*map(json.loads, outputs), strict=True)
    assert bounds == ([0, 3, 4, 8],) * n_processes
    return list(hits)


def test_a_cold_cache_is_filled_for_later_processes(tmp_path):
    assert not all(start_at_once(2, tmp_path, NUMBA_CACHE_DIR=tmp_path / "cache"))
    assert start_at_once(1, tmp_path, NUMBA_CACHE_DIR=tmp_path / "cache") == [True]


def test_a_change_in_another_module_is_not_hidden_by_the_cache(tmp_path):
    package = tmp_path / "skhmm"
    shutil.copytree(Path(skhmm.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    variables = {"PYTHONPATH": tmp_path, "NUMBA_CACHE_DIR": tmp_path / "cache"}
    assert [start_at_once(1, tmp_path, **variables) for _ in range(2)] == [[False], [True]]
    with open(package / "_text" / "hashing.py", "a") as helpers:
        helpers.write("AHEAD = 1\n")
    assert start_at_once(1, tmp_path, **variables) == [False]


def test_no_writable_cache_folder(tmp_path):
    # A file in place of each folder stops even root, which permissions do not.
    package, blocked = tmp_path / "skhmm", tmp_path / "blocked"
    shutil.copytree(Path(skhmm.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    for path in blocked, *(file.with_name("__pycache__") for file in package.rglob("__init__.py")):
        path.touch()
    homes = dict.fromkeys(["NUMBA_CACHE_DIR", "HOME", "XDG_CACHE_HOME"], blocked)
    assert start_at_once(2, tmp_path, PYTHONPATH=tmp_path, **homes) == [False, False]
    assert not list(tmp_path.rglob("*.nbi"))
