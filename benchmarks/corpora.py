"""The corpora, split for training and scoring. docs/benchmarks.md says where each comes from."""

from functools import cache
from itertools import accumulate, takewhile
from pathlib import Path
from typing import NamedTuple

from benchmarks.options import options
from skhmm.datasets import load_peoples_daily
from skhmm.io import read_columns, read_conllu


class Corpus(NamedTuple):
    X_train: list
    y_train: list
    X_test: list
    y_test: list

    def first(self, n_words):
        """Keep only as many training sentences as hold `n_words` words."""
        totals = accumulate(map(len, self.y_train))
        n = sum(1 for _ in takewhile(lambda total: total <= n_words, totals))
        return self._replace(X_train=self.X_train[:n], y_train=self.y_train[:n])


class MissingCorpusError(Exception):
    pass


def path_of(name: str) -> Path:
    for path in (options.corpora / f"{name}.gz", options.corpora / name):
        if path.exists():
            return path
    raise MissingCorpusError(f"{name} is not in {options.corpora}; see --corpora")


def _treebank(stem, column="upos"):
    return lambda part: read_conllu(path_of(f"{stem}-ud-{part}.conllu"), column)


def _morphology(part):
    X, tags = _treebank("tr_imst")(part)
    _, features = _treebank("tr_imst", "feats")(part)
    rows = zip(tags, features, strict=True)
    return X, [[f"{tag}|{more}" for tag, more in zip(*row, strict=True)] for row in rows]


_READERS = {
    "ewt-upos": _treebank("en_ewt"),
    "ewt-xpos": _treebank("en_ewt", "xpos"),
    "turkish-upos": _treebank("tr_imst"),
    "turkish-morphology": _morphology,
    "thai": _treebank("th_tud"),
    "chinese-gsd": lambda part: read_columns(path_of(f"zh_gsdsimp-ud-{part}.iob2"), 1, 2),
    "conll2000": lambda part: read_columns(path_of(f"conll2000-{part}.txt")),
    "peoples-daily": load_peoples_daily,
}
_WITHOUT_DEV = ("conll2000", "peoples-daily")


@cache
def _load(name, split):
    X, y = _READERS[name]("train")
    if split == "dev" and name in _WITHOUT_DEV:
        n = len(X) - len(X) // 10
        return Corpus(X[:n], y[:n], X[n:], y[n:])
    return Corpus(X, y, *_READERS[name](split))


def tagged(name: str, split: str | None = None) -> Corpus:
    """Return words and tags. The held-out part is `split`, by default that of this run."""
    return _load(name, split or options.split)


def segmented(name: str, split: str | None = None) -> Corpus:
    """Return texts without spaces, and their words."""
    train, _, test, _ = tagged(name, split)
    parts = []
    for rows in (train, test):
        words = [" ".join(row).split() for row in rows]
        parts += [["".join(row) for row in words], words]
    return Corpus(*parts)


def paired(name: str, split: str | None = None) -> Corpus:
    """Return texts without spaces, and their (word, tag) pairs."""
    corpus, parts = tagged(name, split), []
    for X, y in (corpus[:2], corpus[2:]):
        pairs = [list(zip(*row, strict=True)) for row in zip(X, y, strict=True)]
        parts += [["".join(row) for row in X], pairs]
    return Corpus(*parts)


def size(rows) -> int:
    """Count tokens or characters."""
    return sum(map(len, rows))


def repeated(rows: list, at_least: int) -> list:
    """Repeat all the rows until they hold that many tokens or characters."""
    return rows * -(-at_least // size(rows))
