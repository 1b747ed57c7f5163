"""The options of this run, which every section reads."""

import argparse
import os
from pathlib import Path

options = argparse.Namespace(
    corpora=Path(os.environ.get("SKHMM_CORPORA", "corpora")),
    split="dev",
    crfsuite=False,
    udpipe=False,
    only="",
    repeats=5,
)
