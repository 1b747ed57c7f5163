"""`CRFTagger` beside CRFsuite on the same dicts of features. Times are the process's CPU time."""

import zlib
from functools import cache, partial
from itertools import chain

import numpy as np

from benchmarks import made_up
from benchmarks.corpora import Corpus, path_of, tagged
from benchmarks.crf import timed
from benchmarks.options import options
from benchmarks.peers.crfsuite import CRFsuiteTagger
from benchmarks.tables import number, print_table
from skhmm import CRFTagger
from skhmm.io import read_columns
from skhmm.metrics import entity_f1_score

CRFSUITE = {"CRFsuite, L1": {"c1": 0.1, "c2": 0.01}, "CRFsuite, L2": {"c1": 0, "c2": 1}}


def usual(tokens):
    """Return features like those of sklearn-crfsuite's tutorial. A token may come with its POS."""

    def describe(token):
        word, *pos = [token] if isinstance(token, str) else token
        found = {"lower": word.lower(), "title": word.istitle(), "upper": word.isupper()}
        return found | ({"pos": pos[0], "pos2": pos[0][:2]} if pos else {})

    def own(token):
        word = token if isinstance(token, str) else token[0]
        ends = {f"end{n}": word[-n:] for n in (1, 2, 3)}
        return {"bias": 1.0, "digit": word.isdigit(), "start": word[:3], **ends, **describe(token)}

    return _with_neighbours([*map(own, tokens)], [*map(describe, tokens)])


def overlapping(words):
    """Return many features of each word, all of which its neighbours have too."""

    def describe(word):
        bare = word.lower().strip(".,")
        return {
            "word": bare,
            "length": len(bare),
            "last": not word[-1].isalnum() and word[-1],
            "digits": "all" if bare.isdigit() else str(any(map(str.isdigit, bare))),
            "title": word.istitle(),
            "vowels": sum(map(bare.count, "aeiou")) / len(word),
            **{f"start{n}": bare[:n] for n in (1, 2, 3, 4)},
            **{f"end{n}": bare[-n:] for n in (1, 2, 3, 4)},
            **{f"has {bare[i : i + n]}": True for n in (3, 4) for i in range(len(bare) - n + 1)},
        }

    described = [*map(describe, words)]
    return _with_neighbours(described, described)


def window(tokens, reach=2, pairs=True):
    """Return the tokens within `reach`, and their pairs."""
    padded = ["^"] * reach + [*tokens] + ["$"] * reach
    sizes = (1, 2) if pairs else (1,)
    spans = [(j, j + n) for n in sizes for j in range(2 * reach + 2 - n)]
    return [
        {"bias": 1.0} | {f"{j}-{k}": " ".join(padded[i + j : i + k]) for j, k in spans}
        for i in range(len(tokens))
    ]


def with_vectors(words):
    """Return the usual features, and 50 numbers that words with the same ending have in part."""
    vectors = [_vector(word) + _vector(word[-2:]) + _vector("") for word in words]
    pairs = zip(usual(words), vectors, strict=True)
    return [token | {f"v{i}": x for i, x in enumerate(row.tolist())} for token, row in pairs]


@cache
def _vector(text):
    return np.random.default_rng(zlib.crc32(text.encode())).normal(0, 0.3, 50)


def _with_neighbours(own, shown):
    shown = [{"outside": True}, *shown, {"outside": True}]
    return [token | {"-1": shown[i], "+1": shown[i + 2]} for i, token in enumerate(own)]


def accuracy(y, found):
    pairs = [pair for rows in zip(y, found, strict=True) for pair in zip(*rows, strict=True)]
    return sum(a == b for a, b in pairs) / len(pairs)


def wholly_right(y, found):
    return sum(a == list(b) for a, b in zip(y, found, strict=True)) / len(y)


def _cut(X, y, n_train, n_held_out):
    """Train on the first rows. The dev rows follow them, and then the test rows."""
    start = n_train + n_held_out * (options.split == "test")
    held_out = slice(start, start + n_held_out)
    return Corpus(X[:n_train], y[:n_train], X[held_out], y[held_out])


def _invented(make, n_train, n_held_out):
    return _cut(*make(n_train + 2 * n_held_out), n_train, n_held_out)


def _joined(corpus, n):
    """Join the training rows end to end, into `n` long ones."""
    X, y = ([[*chain(*rows[i::n])] for i in range(n)] for rows in corpus[:2])
    return corpus._replace(X_train=X, y_train=y)


def _repeated(corpus, n):
    return corpus._replace(X_train=corpus.X_train * n, y_train=corpus.y_train * n)


def _spread(corpus, n):
    """Keep `n` training sentences from all over the corpus."""
    step = len(corpus.X_train) // n
    return corpus._replace(X_train=corpus.X_train[::step][:n], y_train=corpus.y_train[::step][:n])


def _sliced(name, n):
    return _spread(tagged(name), n)


def _short(name, n):
    parts = []
    for X, y in (tagged(name)[:2], tagged(name)[2:]):
        parts += [[row for row in rows if len(row) <= 8] for rows in (X, y)]
    return _spread(Corpus(*parts), n)


def _diseases(n):
    train, held_out = (read_columns(path_of(f"ncbi-{p}.tsv")) for p in ("train", options.split))
    return _spread(Corpus(*train, *held_out), n)


def _chunks(n):
    return _cut(*read_columns(path_of("conll2000-train.txt"), token=(0, 1)), n, 1000)


_turkish = partial(_sliced, "turkish-upos", 600)
_addresses = partial(_invented, made_up.addresses, 1000, 2000)
_proteins = partial(_invented, made_up.proteins, 100, 150)
_wide, _narrow = (partial(window, reach=reach, pairs=False) for reach in (6, 2))
F1 = entity_f1_score
SETS = {
    "Turkish UPOS, 600": (_turkish, usual, accuracy),
    "Turkish UPOS, 600, overlapping": (_turkish, overlapping, accuracy),
    "Turkish UPOS, 600, with vectors": (_turkish, with_vectors, accuracy),
    "English UPOS, 100": (partial(_sliced, "ewt-upos", 100), overlapping, accuracy),
    "English UPOS, 4,000": (partial(_sliced, "ewt-upos", 4000), usual, accuracy),
    "English UPOS, 2,100 short": (partial(_short, "ewt-upos", 2100), overlapping, wholly_right),
    "English XPOS, 400": (partial(_sliced, "ewt-xpos", 400), usual, accuracy),
    "Chunks, 600": (partial(_chunks, 600), usual, F1),
    "Chunks, 600 joined into 10": (lambda: _joined(_chunks(600), 10), usual, F1),
    "Diseases, 1,500": (partial(_diseases, 1500), usual, F1),
    "Chinese names, 1,300": (partial(_sliced, "chinese-gsd", 1300), usual, F1),
    "Addresses, 1,000": (_addresses, overlapping, wholly_right),
    "Addresses, 1,000 five times": (lambda: _repeated(_addresses(), 5), overlapping, wholly_right),
    "Names, 2,100": (partial(_invented, made_up.names, 2100, 3000), overlapping, wholly_right),
    "Slots, 1,500": (partial(_invented, made_up.requests, 1500, 2000), window, F1),
    "Proteins, 100": (_proteins, _wide, accuracy),
    "Proteins, 100, with pairs": (_proteins, partial(window, reach=4), accuracy),
    "Proteins, 100 joined into 2": (lambda: _joined(_proteins(), 2), _narrow, accuracy),
}


def compare(load, describe, metric):
    corpus = load()
    X, X_test = ([*map(describe, rows)] for rows in (corpus.X_train, corpus.X_test))
    CRFTagger().fit(X[:1], corpus.y_train[:1])  # Compiles.
    models = [CRFTagger(), *(CRFsuiteTagger(list, **penalty) for penalty in CRFSUITE.values())]
    times = [timed(model.fit, X, corpus.y_train)[1] for model in models]
    scores = [100 * metric(corpus.y_test, model.predict(X_test)) for model in models]
    ratio = min(times[1:]) / times[0]
    return [*(f"{score:.2f}" for score in scores), number(times[0]), f"{number(ratio)}×"]


def main():
    print_table(
        "The same dicts",
        ["Training sentences", "skhmm", *CRFSUITE, "Training, s", "Times faster"],
        {name: partial(compare, *parts) for name, parts in SETS.items()},
    )
