"""A model of sentence ends as it is saved."""

import numpy as np

from skhmm._crf.features import Template
from skhmm._persistence.arrays import require
from skhmm._persistence.states import Packed
from skhmm._persistence.weights import pack_weights, unpack_weights
from skhmm._text.sentences import ANY_STEP, SentenceModel

_TABLES = ("gaps", "tags")


def pack_sentences(model: SentenceModel) -> Packed:
    arrays = pack_weights(model.weights) | {name: getattr(model, name) for name in _TABLES}
    return Packed({"templates": [template._asdict() for template in model.templates]}, arrays)


def unpack_sentences(packed: Packed) -> SentenceModel:
    templates = tuple(Template(**template) for template in packed.config["templates"])
    gaps, tags = tables = [np.array(packed.arrays[name], np.int64) for name in _TABLES]
    require(all(rows.shape[1:] == (2,) and np.all(rows >= 0) for rows in tables), "a bad table")
    return SentenceModel(templates, gaps, tags, unpack_weights(packed.arrays, ANY_STEP))
