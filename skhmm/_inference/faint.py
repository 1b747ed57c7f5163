"""Exact arithmetic for the layers in which a weight or a value is faint, and so a logarithm.

Such a layer is first summed in ordinary floats, which may underflow. Only the nodes that this
leaves weak are summed again in logarithms.
"""

import math

import numpy as np

from skhmm._inference.lattice import FAN_IN, GROUPS, Lattice, first_way, layer_size
from skhmm._numba.compile import inlined

# A value below this is faint. Times two plain weights, it is still a normal float.
LEAST_VALUE = 1e-180
_LOG_LEAST_VALUE = math.log(LEAST_VALUE)
# A node is weak if its ways in come to less than this. Otherwise underflow is lost in rounding.
WEAK = 1e-140


@inlined
def plain(number: float) -> float:
    """Return a weight or a value as an ordinary float, which may underflow."""
    return number if number >= 0 else math.exp(number) if number > -746 else 0.0


@inlined
def log_product(a: float, b: float) -> float:
    if a == 0 or b == 0:
        return -math.inf
    if a > 0 and b > 0:
        return math.log(a * b)
    return (a if a < 0 else math.log(a)) + (b if b < 0 else math.log(b))


@inlined
def times(a: float, b: float) -> float:
    return a * b if a == 0 or b == 0 or (a > 0 and b > 0) else log_product(a, b)


@inlined
def rescale(values: np.ndarray) -> tuple[float, bool]:
    """Make the greatest value 1. Returns the log of what it was, and whether any is now faint."""
    top, log_top, faint = 0.0, -math.inf, False
    for value in values:
        top, log_top = max(top, value), max(log_top, value if value < 0 else -math.inf)
    top = max(top, plain(log_top)) if log_top > -math.inf and top > 0 else top
    log_top = math.log(top) if top > 0 else log_top
    for node in range(len(values)):
        value = values[node]
        if value > 0:
            value /= top
            value = value if value >= LEAST_VALUE else math.log(value)
        elif value < 0:
            value -= log_top
            value = math.exp(value) if value >= _LOG_LEAST_VALUE else value
        values[node], faint = value, faint | (value < 0)
    return log_top, faint


@inlined
def log_ways(
    lattice: Lattice, layer: int, node: int, before: np.ndarray, odds: np.ndarray, add: bool
) -> tuple[float, int]:
    """Return the log of the sum or the maximum of all the ways into a node, and the best.

    With a sum, `odds` gets each way's part of it.
    """
    source, step = first_way(lattice.layers, layer, node)
    fan_in, groups = lattice.layers[layer, FAN_IN], lattice.layers[layer, GROUPS]
    top, best, size = -math.inf, source, layer_size(lattice.layers, layer)
    for way in range(fan_in):
        odds[way] = log_product(before[source], lattice.edge_weights[step])
        if odds[way] > top:
            top, best = odds[way], source
        source, step = source + groups, step + size
    if not add or top == -math.inf:
        return top, best
    total = 0.0
    for way in range(fan_in):
        odds[way] = plain(odds[way] - top) if odds[way] < top else 1.0
        total += odds[way]
    for way in range(fan_in):
        odds[way] /= total
    return top + math.log(total), best
