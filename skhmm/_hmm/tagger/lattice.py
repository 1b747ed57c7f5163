"""The contextual tagger's lattice. A node is a token's candidate with one of the token before."""

import numpy as np

from skhmm._hmm.tagger.candidates import Candidates
from skhmm._hmm.tagger.contexts import AFTER_NEXT, NEXT, PLACES, PREVIOUS, Contexts
from skhmm._inference.lattice import NO_FAINT_STEP, Lattice, layer_bounds, set_layer
from skhmm._numba.compile import inlined, kernel, unsigned
from skhmm._numba.hints import no_unroll, prefetch
from skhmm._structures.entries import Entries, expect_more, read_entry
from skhmm._structures.hashing import ABSENT, AHEAD, find_all, pair_key


@kernel
def build_lattice(
    contexts: Contexts, pairs: Entries, known: Candidates, lengths: np.ndarray, tokens: Candidates
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return a lattice's arrays. The last word of `known` is the boundary."""
    bounds = layer_bounds(lengths)
    layers, entries = np.empty((bounds[-1], 5), np.int32), np.empty(bounds[-1], np.int64)
    n_nodes, n_steps = _lay_out(bounds, tokens, known.words[-1], layers, entries)
    for cell in range(min(AHEAD, len(tokens.cells))):
        _prefetch_context(contexts.neighbours, tokens.cells[cell].context)
    find_all(pairs.table, entries)
    labels, weights = np.empty(n_nodes, np.int32), np.empty(n_nodes, np.float64)
    steps = np.empty(n_steps, np.float32)
    lattice = Lattice(bounds, layers, labels, weights, steps, NO_FAINT_STEP)
    _fill(lattice, contexts, tokens, known.cells[-1:], entries, pairs.more)
    return bounds, layers, labels, weights, steps


@inlined
def _prefetch_context(neighbours: np.ndarray, context: int) -> None:
    """Start fetching a row of `neighbours`, at six points: up to 96 floats, that is all of it."""
    size = neighbours.shape[1] * neighbours.shape[2]
    for part in range(6):
        prefetch(neighbours[unsigned(context), 0], part * (size - 1) // 5)


@inlined
def _lay_out(
    bounds: np.ndarray, tokens: Candidates, outside: int, layers: np.ndarray, keys: np.ndarray
) -> tuple[int, int]:
    """Set the layers and the keys of their pairs of words. Returns how many nodes and steps."""
    node, step = 0, 0
    for sentence in range(len(bounds) - 1):
        fan_in, groups, before, last = 1, 1, outside, bounds[sentence + 1] - 1
        for layer in range(bounds[sentence], last):
            token = unsigned(layer - sentence)
            fan_out = tokens.offsets[token + unsigned(1)] - tokens.offsets[token]
            set_layer(layers, unsigned(layer), fan_in, groups, fan_out, node, step)
            keys[unsigned(layer)] = pair_key(before, tokens.words[token])
            node, step = node + groups * fan_out, step + fan_in * groups * fan_out
            fan_in, groups, before = groups, fan_out, tokens.words[token]
        # The end gets a node for each last tag, like any layer, until `_merge_end` makes them one.
        set_layer(layers, last, fan_in * groups, 1, 1, node + groups - 1, step)
        keys[last] = pair_key(before, outside)
        node, step = node + groups, step + fan_in * groups
    return node, step


@inlined
def _fill(
    lattice: Lattice,
    contexts: Contexts,
    tokens: Candidates,
    boundary: np.ndarray,
    entries: np.ndarray,
    more: np.ndarray,
) -> None:
    """Multiply out the factors, over the candidates `here` (t), `before` (u) and `earlier` (v).

    Those that depend on v go on the edges, and the others on the nodes.
    """
    bounds, _, labels, weights, steps, _ = lattice
    cells, offsets, neighbours = tokens.cells, tokens.offsets, contexts.neighbours
    node, step = 0, 0
    for sentence in range(len(bounds) - 1):
        earlier, before, last = boundary, boundary, bounds[sentence + 1] - 1
        for layer in range(bounds[sentence], last + 1):
            here, token, first = boundary, unsigned(layer - sentence), node
            if layer < last:
                here = cells[offsets[token] : offsets[token + unsigned(1)]]
            n_here, size = len(here), len(here) * len(before)
            for i in range(n_here):
                ahead = unsigned(offsets[token] + i + AHEAD)
                if ahead < unsigned(len(cells)):
                    _prefetch_context(neighbours, cells[ahead].context)
                t, column, prob = unsigned(here[i].tag), here[i].column, here[i].prob
                by_previous = neighbours[unsigned(here[i].context), PREVIOUS]
                bigrams, trigram_rows = contexts.bigrams[t], contexts.trigram_rows[t]
                for j in range(len(before)):
                    u, n = unsigned(before[j].tag), j * n_here + i
                    weight = np.float64(neighbours[unsigned(before[j].context), NEXT, column])
                    weight *= by_previous[before[j].column]
                    labels[unsigned(node + n)] = t
                    weights[unsigned(node + n)] = weight * prob * bigrams[u]
                    trigrams = contexts.trigrams[unsigned(trigram_rows[u])]
                    for k in range(len(earlier)):
                        no_unroll()
                        far = neighbours[unsigned(earlier[k].context), AFTER_NEXT, column]
                        steps[unsigned(step + k * size + n)] = far * trigrams[earlier[k].column]
            node, step = node + size, step + size * len(earlier)
            # The factors of this pair of words.
            expect_more(entries[unsigned(min(layer + AHEAD, len(entries) - 1))], more)
            entry = entries[unsigned(layer)]
            while entry != ABSENT:
                places, factor, entry = read_entry(entry, more)
                weights[unsigned(first + places % PLACES * n_here + places // PLACES)] *= factor
            if layer == last:
                _merge_end(weights[first:node], steps[step - len(earlier) * len(before) : step])
            earlier, before = before, here


@inlined
def _merge_end(weights: np.ndarray, steps: np.ndarray) -> None:
    """Move the weights of the last pairs onto their steps, since the end is one node."""
    fan_in = len(steps) // len(weights)
    for pair in range(len(weights)):
        weight = min(max(weights[pair], 1e-20), 1e20) if weights[pair] > 0 else 0.0
        for k in range(fan_in):
            steps[unsigned(k * len(weights) + pair)] *= weight
    weights[-1] = 1.0
