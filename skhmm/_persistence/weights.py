"""A conditional random field's weights as arrays."""

import numpy as np

from skhmm._crf.weights import Weights, full_sizes
from skhmm._persistence.arrays import Arrays, require

# Far above any weight that training gives, and low enough that no score overflows.
_GREATEST_WEIGHT = 1e6


def pack_weights(weights: Weights) -> dict[str, np.ndarray]:
    is_full = weights.sizes == full_sizes(weights.keys, len(weights.legal) - 1)
    return {
        "keys": weights.keys,
        "sizes": weights.sizes.astype(np.uint16),
        "places": weights.places[~is_full.repeat(weights.sizes)],
        "cells": weights.cells,
        "transitions": weights.transitions,
    }


def unpack_weights(arrays: Arrays, legal: np.ndarray) -> Weights:
    kinds = {"keys": "i8", "sizes": "u2", "places": "u2", "cells": "f4", "transitions": "f8"}
    for name, kind in kinds.items():
        require(arrays[name].dtype.str[1:] == kind, f"{name} has the wrong type")
    # Copies, so that kernels see writable arrays in this machine's byte order.
    keys, sizes, listed, cells, transitions = (np.array(arrays[n], k) for n, k in kinds.items())
    require(keys.ndim == 1 and np.all(keys >= 0) and sizes.shape == keys.shape, "bad keys")
    sizes, full = sizes.astype(np.int64), full_sizes(keys, len(legal) - 1)
    require(np.all(sizes <= full) and cells.shape == (sizes.sum(),), "the weights are cut wrongly")
    is_listed = (sizes < full).repeat(sizes)
    require(listed.shape == (is_listed.sum(),), "the places are cut wrongly")
    require(np.all(listed < full.repeat(sizes)[is_listed]), "a place is out of range")
    require(transitions.shape == legal.shape, "the transitions do not fit the classes")
    for numbers in (cells, transitions):
        require(np.all(np.abs(numbers) <= _GREATEST_WEIGHT), "a weight is NaN or out of range")
    places = np.zeros(len(cells), np.uint16)
    places[is_listed] = listed
    return Weights(keys, sizes, places, cells, transitions, legal)
