"""What a new process pays: compiling, loading a model, and the command line."""

import os
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import joblib

from benchmarks.options import options
from benchmarks.speed.batches import segmenter, texts
from benchmarks.tables import Figure, print_figures

FIRST_USE = {
    "tagger": """
from skhmm import HMMTagger
HMMTagger().fit([["a", "cat"], ["hi"]], [["D", "N"], ["I"]]).predict([["a", "dog"]])
""",
    "segmenter": """
from skhmm import HMMSegmenter
HMMSegmenter().fit(["我们看书"], [["我们", "看", "书"]]).predict(["他们看书"])
""",
}
COMMAND_LINE = """
import sys
from benchmarks.timing import peak_megabytes
from skhmm._cli import as_process
if status := as_process():
    sys.exit(status)
print(peak_megabytes())
"""
LARGE, SLICE = 50, 2  # Megabytes of text.


def python(*arguments, **environment):
    """Return a new Python process's output, and how long it ran."""
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    done = subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, check=True)
    return done.stdout, time.perf_counter() - start


def time_after(imports, code, **environment):
    timed = (
        f"import time\n{imports}\nt = time.perf_counter()\n{code}\nprint(time.perf_counter() - t)"
    )
    return float(python("-c", timed, **environment)[0])


def compiling(kind):
    with tempfile.TemporaryDirectory() as empty:
        return Figure(time_after("", FIRST_USE[kind], NUMBA_CACHE_DIR=empty), "s")


def compiling_all(n_jobs):
    with tempfile.TemporaryDirectory() as empty:
        return Figure(python("-m", "skhmm", "compile", "-j", n_jobs, NUMBA_CACHE_DIR=empty)[1], "s")


def warm_start(kind):
    # The extra run may have to fill the cache.
    times = [time_after("import sklearn.base", FIRST_USE[kind]) for _ in range(options.repeats + 1)]
    return Figure(min(times), "s")


@cache
def saved_model(folder):
    path = folder / "segmenter.joblib"
    model = segmenter()
    joblib.dump(model, path)
    joblib.load(path).predict(["我在图书馆看书"])  # Fills the kernel cache.
    return path


def loading(folder):
    load = f"joblib.load({str(saved_model(folder))!r}).predict(['我在图书馆看书'])"
    jobs = [
        ("import joblib; from skhmm import HMMSegmenter", load),
        ("import jieba; jieba.setLogLevel('ERROR')", "jieba.initialize()"),
    ]
    rounds = [[time_after(*job) for job in jobs] for _ in range(options.repeats + 1)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    return Figure(ours, "s", "jieba.initialize()", theirs)


def file_size(folder):
    return Figure(saved_model(folder).stat().st_size / 1e6, "MB")


def text_file(folder, megabytes):
    data = ("\n".join(texts(1)) + "\n").encode()
    n_bytes = int(megabytes * 1e6)
    data = (data * (n_bytes // len(data) + 1))[:n_bytes]
    path = folder / f"{megabytes}.txt"
    path.write_bytes(data[: data.rfind(b"\n") + 1])
    return path


@cache
def segment_file(folder, megabytes):
    """Return the seconds and the peak megabytes of `skhmm segment`."""
    files = saved_model(folder), text_file(folder, megabytes), "-o", folder / "cut.txt"
    runs = [python("-c", COMMAND_LINE, "segment", *files) for _ in range(min(options.repeats, 3))]
    return min(elapsed for _, elapsed in runs), max(float(peak) for peak, _ in runs)


def command_line(folder):
    empty, part = (
        python("-m", "jieba", "-q", text_file(folder, megabytes), PYTHONUTF8="1")[1]
        for megabytes in (0, SLICE)
    )
    theirs = empty + (part - empty) * LARGE / SLICE
    peer = f"python -m jieba, scaled from {SLICE} MB"
    return Figure(segment_file(folder, LARGE)[0], "s", peer, theirs)


def command_line_memory(folder):
    large, small = (segment_file(folder, megabytes)[1] for megabytes in (LARGE, LARGE // 10))
    return Figure(large, "MB", f"itself on {LARGE // 10} MB", small)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_figures(
            "New processes",
            {
                "First tagger, with imports and compiling": partial(compiling, "tagger"),
                "First segmenter, with imports and compiling": partial(compiling, "segmenter"),
                "skhmm compile, one process": partial(compiling_all, 1),
                "skhmm compile, two processes": partial(compiling_all, 2),
                "Later tagger, after importing scikit-learn": partial(warm_start, "tagger"),
                "Later segmenter, after importing scikit-learn": partial(warm_start, "segmenter"),
                "Loading the People's Daily segmenter and cutting a text": partial(loading, folder),
                "Size of that model's file": partial(file_size, folder),
                f"skhmm segment on {LARGE} MB": partial(command_line, folder),
                f"Peak memory of skhmm segment on {LARGE} MB": partial(command_line_memory, folder),
            },
        )
