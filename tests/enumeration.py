"""Slow oracles that list every path. Each gives a dict from paths to their weights."""

import math
from collections import Counter
from itertools import pairwise, product
from statistics import median

import numpy as np


def lattice_walks(lattice, sentence=0):
    """Yield the labels, step numbers and weight of each path, as `Lattice` defines them."""
    first, stop = lattice.bounds[sentence : sentence + 2]

    def into(layer, node):
        if layer < first:
            yield (), (), 1.0
            return
        fan_in, groups, fan_out, first_node, first_step = lattice.layers[layer].tolist()
        label, weight = int(lattice.labels[first_node + node]), lattice.weights[first_node + node]
        for entry in range(fan_in):
            step = first_step + entry * groups * fan_out + node
            factor = float(weight) * float(lattice.edge_weights[step])
            if factor > 0:
                for labels, steps, before in into(layer - 1, entry * groups + node // fan_out):
                    yield (*labels, label), (*steps, step), before * factor

    for labels, steps, weight in into(stop - 1, 0):
        yield labels[:-1], steps, weight


def marginals_of(paths, classes):
    """Return the share of the weight that has each class at each position."""
    table = np.zeros((len(next(iter(paths))), len(classes)))
    for path, weight in paths.items():
        table[range(len(path)), [classes.index(label) for label in path]] += weight
    return table / sum(paths.values())


def states_of(words):
    return tuple("".join("S" if len(w) == 1 else f"B{'M' * (len(w) - 2)}E" for w in words))


def bmes_allows(previous, following):
    """None is the boundary."""
    return (previous in ("B", "M")) == (following in ("M", "E"))


def iob2_allows(previous, following):
    inside = following is not None and following.startswith("I-")
    return not inside or (previous is not None and previous[2:] == following[2:])


class Textbook:
    """The classic model, from its formulas."""

    def __init__(self, X, y, smoothing, allows=lambda *_: True, states=None):
        self.s, self.allows = smoothing, allows
        self.states = states or sorted({tag for row in y for tag in row})
        self.symbols = {symbol for row in X for symbol in row}
        self.steps = Counter(step for row in y for step in pairwise([None, *row]))
        self.cells = Counter(
            cell for row in zip(y, X, strict=True) for cell in zip(*row, strict=True)
        )

    def _estimate(self, counts, given, outcome, outcomes):
        total = sum(counts[given, other] for other in outcomes) + self.s * len(outcomes)
        return (counts[given, outcome] + self.s) / total if total else 1 / len(outcomes)

    def transition(self, previous, following):
        legal = [state for state in self.states if self.allows(previous, state)]
        return self._estimate(self.steps, previous, following, legal) if following in legal else 0

    def emission(self, state, symbol):
        if symbol not in self.symbols:
            return median(self.emission(*cell) for cell in self.cells)
        return self._estimate(self.cells, state, symbol, self.symbols)

    def factors(self, sentence):
        """Return the factors of each legal path."""
        steps = {
            pair: self.transition(*pair) for pair in product([None, *self.states], self.states)
        }
        emissions = [{t: self.emission(t, symbol) for t in self.states} for symbol in sentence]
        return {
            path: [steps[step] for step in pairwise([None, *path])]
            + [row[state] for row, state in zip(emissions, path, strict=True)]
            for path in product(self.states, repeat=len(sentence))
            if all(self.allows(*step) for step in pairwise([None, *path, None]))
        }

    def paths(self, sentence):
        """Weigh the paths with the fewest zero factors, by their other factors."""
        factors = self.factors(sentence)
        fewest = min(row.count(0) for row in factors.values())
        return {
            path: math.prod(filter(None, row))
            for path, row in factors.items()
            if row.count(0) == fewest
        }

    def log_likelihood(self, sentence):
        total = sum(map(math.prod, self.factors(sentence).values()))
        return math.log(total) if total else -math.inf
