"""A segmenter that was trained on People's Daily, on other kinds of text."""

from functools import cache, partial

from benchmarks.corpora import path_of, segmented
from benchmarks.options import options
from benchmarks.peers.jiebas import jieba_counts
from benchmarks.tables import print_table
from skhmm import BaumWelch, CRFSegmenter, HMMSegmenter
from skhmm.io import read_segmented

# The medical text has no dev file, so the first lines of its test file serve as one.
MEDICAL_DEV_LINES = 300


def novel():
    """Return raw text, and the held-out texts with their words."""
    X, y = unspaced(f"zh_novel-{options.split}.txt")
    return X, X, y


def medicine():
    X, y = unspaced("zh_medicine-test.txt")
    part = slice(MEDICAL_DEV_LINES if options.split == "dev" else None)
    return unspaced("zh_medicine-raw.txt")[0], X[part], y[part]


def news():
    _, _, X, y = segmented("peoples-daily")
    return X, X, y


def unspaced(name):
    words = read_segmented(path_of(name))[1]
    return ["".join(row) for row in words], words


@cache
def trained(kind):
    return kind().fit(*segmented("peoples-daily")[:2])


def scores(load):
    raw, X, y = load()
    row = []
    for lexicon in None, jieba_counts():
        hmm, crf = (trained(k).set_params(lexicon=lexicon) for k in (HMMSegmenter, CRFSegmenter))
        row += [model.score(X, y) for model in (hmm, BaumWelch(hmm).fit(raw), crf)]
    return [f"{100 * score:.2f}" for score in row]


def main():
    rows = {"Novel": novel, "Medicine": medicine, "People's Daily": news}
    print_table(
        "Other domains",
        [
            "Text",
            "HMM",
            "after raw text",
            "CRF",
            "HMM with jieba's dictionary",
            "after raw text",
            "CRF with it",
        ],
        {name: partial(scores, load) for name, load in rows.items()},
    )
