"""CRFsuite, with the usual features for tagging and for segmenting."""

import tempfile
import unicodedata
from functools import cache
from itertools import groupby
from pathlib import Path

import pycrfsuite


def _shape(word):
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word
    )
    return "".join(kind for kind, _ in groupby(kinds))


def word_features(words):
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    shapes = ["<s>", *map(_shape, words), "</s>"]
    return [
        [
            "bias",
            f"word={word}",
            *(f"end{n}={lower[i + 2][-n:]}" for n in (1, 2, 3, 4)),
            *(f"start{n}={lower[i + 2][:n]}" for n in (1, 2, 3)),
            *(f"shape{j}={shapes[i + j]}" for j in range(3)),
            *(f"lower{j}={lower[i + j]}" for j in range(5)),
        ]
        for i, word in enumerate(words)
    ]


@cache
def _fold(character):
    narrow = unicodedata.normalize("NFKC", character)
    narrow = narrow if len(narrow) == 1 else character
    return "0" if narrow.isdigit() else "a" if narrow.isascii() and narrow.isalpha() else narrow


def character_features(text):
    folded = ["^", "^", *map(_fold, text), "$", "$"]
    kinds = [unicodedata.category(character) for character in folded]
    return [
        [
            "bias",
            *(f"one{j}={folded[i + j]}" for j in range(5)),
            *(f"two{j}={folded[i + j]}{folded[i + j + 1]}" for j in range(4)),
            f"around={folded[i + 1]}{folded[i + 3]}",
            f"kinds={kinds[i + 1]}{kinds[i + 2]}{kinds[i + 3]}",
        ]
        for i in range(len(text))
    ]


class CRFsuiteTagger:
    def __init__(self, features=word_features, algorithm="lbfgs", c1=0.1, c2=0.1):
        self.features, self.algorithm = features, algorithm
        self.c1, self.c2 = c1, c2

    def fit(self, X, y):
        parameters = {"c1": self.c1, "c2": self.c2, "max_iterations": 100}
        if self.algorithm != "lbfgs":
            parameters = {"max_iterations": 10}
        trainer = pycrfsuite.Trainer(self.algorithm, parameters, verbose=False)
        for tokens, tags in zip(X, y, strict=True):
            trainer.append(self.features(tokens), tags)
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder, "model"))
            trainer.train(path)
            self.model = pycrfsuite.Tagger()
            self.model.open(path)
        return self

    def predict(self, X):
        return [self.model.tag(self.features(tokens)) for tokens in X]
