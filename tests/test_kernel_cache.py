"""Several processes can start at once, whatever state the kernel cache is in."""

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import skhmm
from skhmm._numba.cache import _fingerprint
from skhmm._numba.compile import DirectCall, _supported, inlined, kernel
from skhmm._numba.vectors import picker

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


def copy_package(folder):
    package = folder / "skhmm"
    shutil.copytree(Path(skhmm.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    return package


def test_the_key_covers_what_a_kernel_uses_and_no_more():
    def key(source):
        names = {"kernel": kernel, "inlined": inlined, "np": np, "picker": picker}
        exec(source, names)
        return _fingerprint(names["f"].py_func)

    source = """
SIZE, TABLE, UNUSED, pick = 3, np.arange(4), 5, picker([0] * 16)
helper = inlined(lambda a: pick(a) + TABLE[SIZE] + 7)
f = kernel(lambda a: helper(a))
"""
    assert key(source) == key("\n" + source.replace("5", "6"))
    changes = [("= 3", "= 2"), ("arange", "ones"), ("+ 7", "+ 8"), ("[0]", "[1]"), ("+ T", "* T")]
    assert len({key(source), *(key(source.replace(*change)) for change in changes)}) == 6


def test_a_filled_cache_serves_another_place_and_time_without_being_written(tmp_path):
    first, second = tmp_path / "build", tmp_path / "run"
    copy_package(first)
    # The file stands for a home that cannot be written.
    (tmp_path / "home").touch()
    variables = {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": tmp_path / "home"}
    assert start_at_once(1, tmp_path, PYTHONPATH=first, **variables) == [False]
    shutil.copytree(first, second, copy_function=shutil.copyfile)
    [cached] = second.rglob("*.kernel")
    written = cached.stat().st_mtime_ns
    cached.parent.chmod(0o555)
    assert start_at_once(1, tmp_path, PYTHONPATH=second, **variables) == [True]
    assert cached.stat().st_mtime_ns == written
    cached.parent.chmod(0o755)


def test_no_writable_cache_folder(tmp_path):
    # A file in place of the folder stops even root, which permissions do not.
    (tmp_path / "blocked").touch()
    assert start_at_once(1, tmp_path, NUMBA_CACHE_DIR=tmp_path / "blocked") == [False]


def double(number):
    return 2 * number


def found_in_cache():
    compiled = kernel(double)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-99],
        lambda data: data[:900] + bytes([data[900] ^ 1]) + data[901:],
    ],
)
def test_a_damaged_file_is_replaced(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert [found_in_cache(), found_in_cache()] == [False, True]
    [path] = tmp_path.rglob("*.kernel")
    path.write_bytes(damage(path.read_bytes()))
    assert [found_in_cache(), found_in_cache()] == [False, True]


def test_a_full_disk(tmp_path, monkeypatch):
    def fill(path, data):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(Path, "write_bytes", fill)
    assert [found_in_cache(), found_in_cache()] == [False, False]
    assert not list(tmp_path.rglob("*.*"))


def test_disabling_the_compiler_is_refused_by_name():
    command = [sys.executable, "-c", "import skhmm._numba.compile"]
    done = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True)
    assert b"cannot run with NUMBA_DISABLE_JIT" in done.stderr


def test_only_the_private_options_that_numba_has_are_passed():
    assert _supported(forceinline=True, _long_gone=True) == {"forceinline": True}


@pytest.mark.parametrize("name", ["compiler.CompileResult._rebuild", "serialize.dumps"])
def test_a_numba_without_a_cache_hook_compiles_each_time(tmp_path, monkeypatch, name):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.delattr(f"numba.core.{name}")
    assert [found_in_cache(), found_in_cache()] == [False, False]


def test_a_numba_that_asks_its_cache_for_something_else():
    cache = kernel(double)._cache
    assert cache.load_overload("a signature", "a context", "something new") is None
    assert cache.flush() is None


def test_a_direct_call_checks_its_types_under_bounds_checks(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    call, compiled = DirectCall(), kernel(double)
    assert call(compiled, 21) == 42
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    assert call(compiled, 4) == 8
    with pytest.raises(TypeError, match="compiled for"):
        call(compiled, 0.5)
