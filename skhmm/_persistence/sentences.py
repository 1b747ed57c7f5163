"""A model of sentence ends as it is saved."""

import numpy as np

from skhmm._crf.features import Template
from skhmm._persistence.arrays import require
from skhmm._persistence.states import Packed
from skhmm._persistence.weights import pack_weights, unpack_weights
from skhmm._text.sentences import ANY_STEP, SentenceModel

_LISTS = ("quiet_gaps", "words", "tags")


def pack_sentences(model: SentenceModel) -> Packed:
    arrays = pack_weights(model.weights) | {name: getattr(model, name) for name in _LISTS}
    return Packed({"templates": [template._asdict() for template in model.templates]}, arrays)


def unpack_sentences(packed: Packed) -> SentenceModel:
    templates = tuple(Template(**template) for template in packed.config["templates"])
    gaps, words, tags = lists = [np.array(packed.arrays[name], np.int64) for name in _LISTS]
    require(all(array.ndim == 1 and np.all(array >= 0) for array in lists), "a list is wrong")
    require(words.shape == tags.shape, "its words and tags differ in number")
    return SentenceModel(templates, gaps, words, tags, unpack_weights(packed.arrays, ANY_STEP))
