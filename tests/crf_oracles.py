"""What a CRF computes, by brute force."""

from itertools import pairwise, product

import numpy as np
from scipy.special import logsumexp


def log_partition_and_scores(nodes, transitions, legal):
    """Score every legal path through one sentence."""
    boundary, scores = nodes.shape[1], {}
    for path in product(range(boundary), repeat=len(nodes)):
        steps = list(pairwise((boundary, *path, boundary)))
        if all(legal[step] for step in steps):
            scores[path] = nodes[range(len(path)), path].sum() + sum(transitions[s] for s in steps)
    return logsumexp(list(scores.values())), scores


def node_scores(features, keys, sizes, places, cells, n_labels):
    """Return each sentence's scores, positions by labels, without any kernel."""
    rows = dict(zip(keys.tolist(), pairwise([0, *np.cumsum(sizes)]), strict=True))
    tables, first = [], 0
    for length in features.lengths:
        table = np.zeros((length, n_labels))
        for position in range(length):
            for feature in range(*features.offsets[first + position : first + position + 2]):
                key = int(features.keys[feature])
                before, after = divmod(key % 16, 4)
                start, stop = rows.get(key, (0, 0))
                is_full = stop - start == (before + 1 + after) * n_labels
                for cell in range(start, stop):
                    shift, label = divmod(cell - start if is_full else int(places[cell]), n_labels)
                    if 0 <= (at := position - before + shift) < length:
                        table[at, label] += float(features.values[feature]) * cells[cell]
        tables.append(table)
        first += length
    return tables
