"""Train on more than fits in memory: each file in batches, and several files at once.

Usage: python examples/stream_and_merge.py [FILE ...]

Files have a token and its tag on each line. The default is the model-labelled examples/data.
"""

import sys
from pathlib import Path

from joblib import Parallel, delayed

from skhmm import HMMTagger, merge
from skhmm.io import read_columns


def count(path):
    tagger = HMMTagger()
    for X, y in read_columns(path, batch_size=10_000):
        tagger.partial_fit(X, y)
    return tagger


paths = sys.argv[1:] or sorted((Path(__file__).parent / "data").glob("*.tsv"))
tagger = merge(Parallel(n_jobs=2)(delayed(count)(path) for path in paths))
print(f"{len(paths)} files, {tagger.emission_counts_.sum():,.0f} tokens")
print(tagger.predict([["the", "cat", "sleeps"]])[0])
