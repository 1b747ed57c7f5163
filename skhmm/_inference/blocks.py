"""Eight nodes of a layer, in double precision, as one value in a kernel."""

from typing import Any

from llvmlite import ir
from numba import types

from skhmm._lanes import (
    VectorType,
    address,
    greater_lanes,
    intrinsic,
    lifted,
    masked_load,
    picker,
    reducer,
    repeated,
)

BLOCK = 8
# The greatest number that `marked` can hide in a value.
MAX_MARK = 2**13 - 1
# A whole number that is added to this float becomes its last bits.
MARK_BASE = 2.0**52

_BLOCK = VectorType(types.float64, ir.DoubleType(), BLOCK)
_INT = ir.IntType(64)
_BITS = ir.VectorType(_INT, BLOCK)
_MARKS = _BITS([MAX_MARK] * BLOCK)


@intrinsic
def read(_: Any, array: Any, start: Any, count: Any) -> Any:
    """Return `count` floats from `start` on, or at most eight. Zeros fill the block."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fpext(masked_load(context, builder, array, *values), _BLOCK.vector)

    return _BLOCK(array, types.intp, types.intp), emit


@intrinsic
def write(_: Any, array: Any, start: Any, block: Any) -> Any:
    """Store all eight values or, in an array of integers, their marks."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer, items = address(context, builder, array, *values[:2], _INT(BLOCK)), values[2]
        if array.dtype != types.float64:
            bits = builder.xor(builder.and_(builder.bitcast(items, _BITS), _MARKS), _MARKS)
            items = builder.trunc(bits, ir.VectorType(context.get_data_type(array.dtype), BLOCK))
        builder.store(items, pointer, align=1)

    return types.void(array, types.intp, _BLOCK), emit


def _marked(builder: Any, block: Any, marks: Any) -> Any:
    bits = builder.xor(
        builder.or_(builder.bitcast(block, _BITS), _MARKS),
        builder.and_(builder.bitcast(marks, _BITS), _MARKS),
    )
    return builder.bitcast(bits, _BLOCK.vector)


def _unmarked(builder: Any, block: Any) -> Any:
    bits = builder.xor(builder.or_(builder.bitcast(block, _BITS), _MARKS), _MARKS)
    return builder.bitcast(bits, _BLOCK.vector)


def _any_between(builder: Any, block: Any, low: Any, high: Any) -> Any:
    above = builder.fcmp_ordered(">", block, repeated(builder, _BLOCK.vector, low))
    below = builder.fcmp_ordered("<", block, repeated(builder, _BLOCK.vector, high))
    bits = builder.bitcast(builder.and_(above, below), ir.IntType(BLOCK))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


# `marked` hides a number in the last bits of each value, where of two equal values the one with
# the lower number becomes the greater.
marked = lifted(_marked, _BLOCK(_BLOCK, _BLOCK))
unmarked = lifted(_unmarked, _BLOCK(_BLOCK))
any_between = lifted(_any_between, types.boolean(_BLOCK, types.float64, types.float64))
eight = lifted(lambda builder, a: repeated(builder, _BLOCK.vector, a), _BLOCK(types.float64))
larger = lifted(greater_lanes, _BLOCK(_BLOCK, _BLOCK))
low_twice, high_twice = (
    picker([*half], _BLOCK) for half in ((0, 0, 1, 1, 2, 2, 3, 3), (4, 4, 5, 5, 6, 6, 7, 7))
)
total_of = reducer(ir.IRBuilder.fadd, _BLOCK)
