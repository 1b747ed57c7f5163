"""One small job for each kind of input that a CRF takes."""

import numpy as np
from samples import random_segmented, random_tagged, unseen_sentences

from skhmm import CRFSegmenter, CRFTagger

KINDS = {
    "words": lambda word: word,
    "columns": lambda word: (word, len(word)),
    "dicts": lambda word: {"word": word, "length": len(word), "title": word.istitle()},
}
NAMES = [*KINDS, "segmenter"]


def tokens(kind, X):
    return [[KINDS[kind](word) for word in row] for row in X]


def job(name, n_sentences=80):
    """Return an unfitted estimator, X, y and some new input."""
    if name == "segmenter":
        return CRFSegmenter(), *random_segmented(n_sentences), unseen_sentences(CRFSegmenter())
    X, y = random_tagged(n_sentences)
    return CRFTagger(), tokens(name, X), y, tokens(name, unseen_sentences(CRFTagger()))


def chances(model, X):
    return np.concatenate(model.predict_proba(X))
