"""``skhmm compile`` reaches every kernel, and what it leaves serves a deployment.

These tests use the suite's own kernel cache, so that they compile nothing a second time.
"""

import importlib
import json
import os
import pkgutil
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from commands import posix
from numba.extending import is_jitted

import skhmm
from skhmm._cli import compile, tag
from skhmm._numba.cache import KernelCache, cache_folders
from skhmm._numba.compile import kernel

# It runs the command, and prints the kernels that it called with the files that hold them.
COMPILE = """
import gc, json, sys
from numba.core.dispatcher import Dispatcher
from skhmm._cli import main
assert main(["compile", "--jobs", "1"]) == 0
print(json.dumps({
    f"{k.py_func.__module__}.{k.__name__}": [
        k._cache._file_name(types, k.targetctx.codegen()) for types in k.overloads
    ]
    for k in gc.get_objects() if issubclass(type(k), Dispatcher) and hasattr(k._cache, "_file_name")
}))
"""


@pytest.fixture(scope="module")
def files_of_kernels():
    pytest.importorskip("pyarrow")
    return json.loads(subprocess.check_output([sys.executable, "-c", COMPILE]))


def name_of(function):
    return f"{function.py_func.__module__}.{function.__name__}"


def callees(function):
    code, names = function.py_func.__code__, function.py_func.__globals__
    for callee in filter(is_jitted, map(names.get, code.co_names)):
        yield callee
        yield from callees(callee)


def test_no_kernel_is_left_out(files_of_kernels):
    names = [found.name for found in pkgutil.walk_packages(skhmm.__path__, "skhmm.")]
    kernels = [
        value
        for name in names
        if name != "skhmm.__main__"
        for value in vars(importlib.import_module(name)).values()
        if is_jitted(value) and isinstance(value._cache, KernelCache)
    ]
    called = [function for function in kernels if files_of_kernels.get(name_of(function))]
    reached = {*called, *(callee for function in called for callee in callees(function))}
    assert called
    assert not {*map(name_of, {*kernels} - reached)}, "Reach these in skhmm/_cli/warm_up.py."


@posix
def test_nothing_compiles_with_a_moved_and_read_only_copy(files_of_kernels, tmp_path):
    kernels, package = tmp_path / "kernels" / "skhmm", Path(skhmm.__file__).parent
    kernels.mkdir(parents=True)
    for file in {file for files in files_of_kernels.values() for file in files}:
        source = next(folder / file for folder in cache_folders() if (folder / file).exists())
        shutil.copyfile(source, kernels / file)
    shutil.copytree(package, tmp_path / "skhmm", ignore=lambda *_: ["__pycache__"])
    for path in tmp_path.rglob("*"):
        os.utime(path, (0, 0))
        path.chmod(0o555)
    compiled = subprocess.check_output(
        [sys.executable, Path(__file__).with_name("public_calls.py")],
        env=os.environ | {"NUMBA_CACHE_DIR": str(kernels.parent), "PYTHONPATH": str(tmp_path)},
        text=True,
    )
    assert not compiled.split(), "Reach these types in skhmm/_cli/warm_up.py."


# It asks for one kernel before and after a change, and prints whether the cache had it.
CHANGE = """
import os, llvmlite.binding as llvm, numpy
{before}
from skhmm._inference.lattice import layer_bounds
from skhmm._numba.compile import kernel
layer_bounds(numpy.array([2]))
{between}
(again := kernel(layer_bounds.py_func))(numpy.array([2]))
print(bool(layer_bounds.stats.cache_hits), bool(again.stats.cache_hits))
"""


def hits(folder, before="", between="", **variables):
    command = [sys.executable, "-c", CHANGE.format(before=before, between=between)]
    variables["NUMBA_CACHE_DIR"] = str(folder)
    return subprocess.check_output(command, env=os.environ | variables, text=True).split()


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="only root can become another user")
def test_another_user_reads_the_cache():
    # Other users cannot enter pytest's own folders.
    with tempfile.TemporaryDirectory() as folder:
        change = f"assert not os.system('chmod -R a+rX {folder}'); os.setuid(65534)"
        assert hits(folder, "os.umask(0o077)", change) == ["False", "True"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it names an x86-64 processor")
def test_a_named_processor_serves_other_machines(tmp_path):
    other = "llvm.get_host_cpu_name = lambda: 'k8'; llvm.get_host_cpu_features = llvm.FeatureMap"
    named = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": ""}
    assert hits(tmp_path, **named)[0] == "False"
    assert hits(tmp_path, other, **named)[0] == "True"


def triple(number):
    return 3 * number


def test_a_cache_that_cannot_be_written_is_an_error(run, monkeypatch):
    monkeypatch.setattr(compile, "JOBS", [lambda: kernel(triple)(1)])
    monkeypatch.setenv("NUMBA_CACHE_DIR", "pos.txt")
    assert "NUMBA_CACHE_DIR" in run("compile -j 1", status=1)
    monkeypatch.setenv("NUMBA_CACHE_DIR", "kernels")
    run("compile -j 1")
    assert "kernels" in run.said
    assert len(list(Path("kernels").rglob("*.kernel"))) == 1


def test_only_a_terminal_is_told_of_compiling_and_only_once(run, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "kernels")
    said = []
    for terminal, numbers in (False, [1]), (True, [1]), (True, [1.5, 1j]):
        monkeypatch.setattr(tag, "run", lambda _, n=numbers: [*map(kernel(triple), n)])
        monkeypatch.setattr(sys.stderr, "isatty", lambda answer=terminal: answer)
        run("tag model")
        said.append(run.said.count("Compiling"))
    assert said == [0, 0, 1]
