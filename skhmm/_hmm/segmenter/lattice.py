"""The contextual segmenter's lattice. A node is a pair: the states of a unit and the one before."""

import numpy as np

from skhmm._hmm.segmenter.kneser_ney import TrigramTables, trigram_key
from skhmm._inference.lattice import layer_bounds, set_layer
from skhmm._numba.compile import inlined, kernel, unsigned
from skhmm._numba.hints import prefetch
from skhmm._numba.vectors import N_LANES, load, maximum, picker, splat, sqrt, store
from skhmm._segmentation.units import CUT, GAP, STATE_OF_CUTS, SYMBOL
from skhmm._structures.entries import expect_more, read_entry
from skhmm._structures.hashing import ABSENT, AHEAD, find, find_all, pair_key

# A node has the bits of its pair reversed: a lattice has the oldest gap highest. There is one set
# of eight for each rule that the gap after a unit may have.
LABELS = np.tile(STATE_OF_CUTS[[0, 2, 1, 3]], 6)
WEIGHTS = np.tile([[1.0, 1.0], [0.0, 1.0], [1.0, 0.0]], 4).ravel()

# A table's row is two halves, each by pair. These spread a half over the patterns.
_PATTERNS = np.arange(N_LANES)
_first_half, _second_half = picker(_PATTERNS >> 1), picker(8 + (_PATTERNS >> 1))
_second_half_as_history = picker(8 + (_PATTERNS & 7))
_bits_reversed = picker(_PATTERNS.reshape(2, 2, 2, 2).T.ravel())
_ONLY = np.eye(N_LANES, dtype=np.float32)


@kernel
def build_lattice(
    tables: TrigramTables, lengths: np.ndarray, units: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Turn the gains in `steps` into the weights of the patterns, and lay out the layers."""
    bounds, layers = layer_bounds(lengths), np.empty((len(steps), 5), np.int32)
    _weigh_texts(tables, bounds, units, np.empty((2, len(steps)), np.int64), layers, steps)
    return bounds, layers


@inlined
def _weigh_texts(
    tables: TrigramTables,
    bounds: np.ndarray,
    units: np.ndarray,
    keys: np.ndarray,
    layers: np.ndarray,
    steps: np.ndarray,
) -> None:
    bigrams, entries, boundary = keys[0], keys[1], len(tables.classes) - 1
    for text in range(len(bounds) - 1):
        a, b, last = boundary, boundary, bounds[text + 1] - 1
        for layer in range(bounds[text], last + 1):
            c = units[unsigned(layer - text), SYMBOL] if layer < last else boundary
            bigrams[unsigned(layer)] = pair_key(b, c)
            entries[unsigned(layer)] = trigram_key(a, b, c)
            a, b = b, c
    find_all(tables.bigram_rows, bigrams)
    for layer in range(min(AHEAD, len(bigrams))):
        prefetch(tables.by_bigram, bigrams[layer])
    find_all(tables.trigrams.table, entries)
    for text in range(len(bounds) - 1):
        first, last = bounds[text], bounds[text + 1] - 1
        text_units = units[first - text : last - text]
        _weigh_text(tables, text_units, bigrams[first:], entries[first:], steps[first:])
        _lay_out(text_units, first, layers, steps)


@inlined
def _weigh_text(
    tables: TrigramTables,
    units: np.ndarray,
    bigrams: np.ndarray,
    entries: np.ndarray,
    steps: np.ndarray,
) -> None:
    by_unit, by_bigram, classes = tables.by_unit, tables.by_bigram, tables.classes
    boundary, first_unseen = len(classes) - 1, len(by_bigram) - tables.n_classes**2
    outside = find(tables.bigram_rows, pair_key(boundary, boundary))
    b, history = boundary, load(by_bigram, first_unseen if outside == ABSENT else outside)
    for place in range(len(units) + 1):
        ahead = unsigned(min(place + AHEAD, len(bigrams) - 1))
        prefetch(by_bigram, bigrams[ahead])
        expect_more(entries[ahead], tables.trigrams.more)
        c = units[place, SYMBOL] if place < len(units) else boundary
        unseen = first_unseen + classes[unsigned(b)] * tables.n_classes + classes[unsigned(c)]
        bigram = load(by_bigram, bigrams[place] + (unseen + 1) * (bigrams[place] == ABSENT))
        lower = _first_half(load(by_unit, b)) * _second_half(load(by_unit, c))
        weights = (lower + _first_half(bigram)) * _second_half_as_history(history)
        entry = entries[place]
        while True:
            pattern, weight, entry = read_entry(entry, tables.trigrams.more)
            weights = weights + load(_ONLY, pattern & 15) * splat(np.float32(weight))
            if entry == ABSENT:
                break
        if place == len(units):
            # No later unit will bring this bigram's factors.
            weights = weights * _second_half(bigram)
        # The factors repeat one another's evidence. The root makes the odds realistic.
        weights = sqrt(maximum(weights * load(steps, place), splat(np.float32(1e-30))))
        store(steps, place, _bits_reversed(weights))
        b, history = c, bigram


@inlined
def _lay_out(units: np.ndarray, first: int, layers: np.ndarray, steps: np.ndarray) -> None:
    # The end is entered by a cut, and the first unit from a boundary with cuts all round.
    last, end_node = first + len(units), 8 * CUT + 7
    if first == last:
        set_layer(layers, last, 1, 1, 1, end_node, 16 * last + 15)
        return
    for node in range(8):
        steps[first, node] = steps[first, 8 + node] if node >= 6 else 0
        steps[last, node] = steps[last, 2 * node + 1]
    set_layer(layers, first, 1, 1, 8, 8 * units[0, GAP], 16 * first)
    for place in range(1, len(units)):
        layer = first + place
        set_layer(layers, unsigned(layer), 2, 4, 2, 8 * units[place, GAP], 16 * layer)
    set_layer(layers, last, 8, 1, 1, end_node, 16 * last)
