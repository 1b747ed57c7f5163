"""Marks tell where a maximum came from: a small number hidden in the last bits of a float64.

So one `maximum` of two vectors finds both Viterbi's best value and its source. Marks are stored
inverted, so that of two equal floats the one with the lower mark is the greater.
"""

from typing import Any

from llvmlite import ir
from numba import types

from skhmm._numba.vectors import BLOCK, DOUBLES, INTEGERS, intrinsic, lifted, store_items

MAX_MARK = 2**13 - 1
# Marks are given as floats: a whole number that is added to this one becomes its last bits.
MARK_BASE = 2.0**52
_MASK = INTEGERS([MAX_MARK] * BLOCK)


def _last_bits(builder: Any, vector: Any) -> Any:
    return builder.and_(builder.bitcast(vector, INTEGERS), _MASK)


def _with_mark(builder: Any, vector: Any, marks: Any) -> Any:
    bits = builder.xor(builder.or_(builder.bitcast(vector, INTEGERS), _MASK), marks)
    return builder.bitcast(bits, DOUBLES.vector)


marked = lifted(
    lambda builder, a, marks: _with_mark(builder, a, _last_bits(builder, marks)),
    lambda a, marks: DOUBLES(DOUBLES, DOUBLES),
)
unmarked = lifted(lambda builder, a: _with_mark(builder, a, _MASK), lambda a: DOUBLES(DOUBLES))


@intrinsic
def store_marks(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """Store a vector's eight marks in an array of integers, from item `start` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        marks = builder.xor(_last_bits(builder, values[2]), _MASK)
        marks = builder.trunc(marks, ir.VectorType(context.get_data_type(array.dtype), BLOCK))
        store_items(context, builder, array, values[0], values[1], marks)

    return types.void(array, types.intp, DOUBLES), emit
