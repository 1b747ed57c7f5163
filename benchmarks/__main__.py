"""Measure skhmm beside its peers, and print Markdown tables."""

import argparse
import importlib
import os
import platform
import sys
import time
from importlib import metadata
from pathlib import Path

from benchmarks.options import options

SPEED = ("decoding", "columns", "inference", "fitting", "tools", "startup")
SECTIONS = {
    "accuracy": "accuracy",
    **{name: f"speed.{name}" for name in SPEED},
    "raw_text": "raw_text",
    "scale": "scale",
    "baum_welch": "baum_welch",
    "crf": "crf",
    "entities": "entities",
    "domains": "domains",
    "dicts": "dicts",
}
PACKAGES = ("skhmm", "numba", "scikit-learn", "rustling", "hmmlearn", "nltk", "rjieba", "jieba")


def parse_sections():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"{', '.join(SECTIONS)}; default: all. speed stands for {', '.join(SPEED)}",
    )
    add("--corpora", type=Path, metavar="DIR", help="default: $SKHMM_CORPORA, or else ./corpora")
    add("--split", choices=("dev", "test"), help="the held-out text (default: dev)")
    add("--crfsuite", action="store_true", help="train CRFsuite too, for minutes a corpus")
    add("--udpipe", action="store_true", help="train UDPipe too, for up to half an hour a corpus")
    add("--only", metavar="REGEX", help='run only the rows whose "Table: row" matches')
    add("--repeats", type=int, metavar="N", help="keep the best of N timings (default: 5)")
    asked = parser.parse_args(namespace=options).sections or SECTIONS
    names = [name for given in asked for name in (SPEED if given == "speed" else [given])]
    for name in set(names) - set(SECTIONS):
        parser.error(f"there is no section {name!r}")
    return names


def main():
    names = parse_sections()
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in PACKAGES)
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {versions}.")
    print(f"Held-out text: the {options.split} splits.")
    for name in names:
        start = time.perf_counter()
        importlib.import_module(f"benchmarks.{SECTIONS[name]}").main()
        print(f"{name} took {time.perf_counter() - start:.0f} s.", file=sys.stderr)


if __name__ == "__main__":
    main()
