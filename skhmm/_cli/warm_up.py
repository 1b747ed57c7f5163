"""Small jobs that between them reach every kernel, with every set of types that it is given."""

import unicodedata
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import skhmm

_X = [["The", "café", "opens"], ["A", "dog", "runs"], ["Dogs", "run"]] * 4
_Y = [["D", "N", "V"], ["D", "N", "V"], ["N", "V"]] * 4
_WORDS = [["我们", "喜欢", "春天"], ["我", "看", "书"], ["图书馆", "很", "大"]] * 4
_TEXTS = ["".join(row) for row in _WORDS]
# Input that is not in NFC leaves the fused kernels, and so does a likely address.
_ODD = unicodedata.normalize("NFD", "é")
_NEW_X = [["The", "owl"]], [[_ODD, "runs"]]
_NEW_TEXTS = ["他看书"], [f"看{_ODD} a@b.org"]


def _ask(model: Any, batches: Any) -> None:
    for X in batches:
        model.predict(X)
        model.predict_proba(X)
        model.predict_nbest(X, 2)
        if hasattr(model, "score_samples"):
            model.score_samples(X)


def _tagger(tagger: Any) -> None:
    _ask(tagger.fit(_X, _Y), _NEW_X)
    _ask(tagger.set_params(user_tags={"owl": "N"}), _NEW_X)


def _segmenter(segmenter: Any) -> None:
    _ask(segmenter.fit(_TEXTS, _WORDS), _NEW_TEXTS)
    _ask(segmenter.set_params(user_words=["看书"], lexicon={"他看": 2}), _NEW_TEXTS)
    segmenter.predict_spans(_TEXTS, overlapping=True)


def _hmm_tagger(model: str) -> None:
    _tagger(tagger := skhmm.HMMTagger(model=model))
    tagger.predict([np.arange(3)])
    skhmm.BaumWelch(tagger, max_iter=1, tol=np.inf).fit(_X)


def _hmm_segmenters() -> None:
    for model in ("contextual", "classic"):
        _segmenter(segmenter := skhmm.HMMSegmenter(model=model))
        skhmm.BaumWelch(segmenter, max_iter=1, tol=np.inf).fit(_TEXTS)


def _crf_tagger() -> None:
    _tagger(skhmm.CRFTagger())
    _tagger(skhmm.CRFTagger(gazetteer={"A dog": "animal"}))
    skhmm.CRFTagger().fit(_X, [[None, *row[1:]] for row in _Y[:3]] + _Y[3:])
    skhmm.CRFTagger().fit([[{"word": word} for word in row] for row in _X], _Y)
    skhmm.decode([np.zeros((2, 2))], return_marginals=True)


def _raw_text() -> None:
    _segmenter(skhmm.CRFSegmenter())
    sentences = [list(zip(*row, strict=True)) for row in zip(_X, _Y, strict=True)]
    text = " ".join(map(" ".join, _X))
    skhmm.TextTagger().fit([text], [sentences]).predict([text])
    skhmm.EntityTagger().fit([text], [[(0, 3, "A")]]).predict([text], return_confidence=True)


# The first two compile the algorithms on the lattice, in single and in double precision.
JOBS: tuple[Callable[[], None], ...] = (
    partial(_hmm_tagger, "contextual"),
    partial(_hmm_tagger, "classic"),
    _hmm_segmenters,
    _crf_tagger,
    _raw_text,
)
