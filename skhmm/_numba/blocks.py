"""Up to eight neighbours in an array as one value in a kernel. Floats have double precision.

To find where a maximum came from, `marked` hides a number in the last bits of each float. Of two
equal floats, the one with the lower number becomes the greater.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from skhmm._numba.vectors import (
    INT32,
    INT64,
    VectorType,
    call,
    greater_lanes,
    intrinsic,
    lifted,
    picker,
    reducer,
    repeated,
)

BLOCK = 8
MAX_MARK = 2**13 - 1
# Marks are given as floats: a whole number that is added to this one becomes its last bits.
MARK_BASE = 2.0**52

_BLOCK = VectorType(types.float64, ir.DoubleType(), BLOCK)
_BITS = ir.VectorType(INT64, BLOCK)
_MARKS = _BITS([MAX_MARK] * BLOCK)


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: Any) -> Any:
    """Return a pointer to eight items of a flat array, of which `count` will be used."""
    if (kind.ndim, kind.layout) != (1, "C"):
        raise TypeError(f"Blocks need a flat, contiguous array, not {kind}.")
    view = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for edge in start, builder.add(start, count):
            cgutils.do_boundscheck(context, builder, edge, builder.add(view.nitems, INT64(1)))
    vector = ir.VectorType(context.get_data_type(kind.dtype), BLOCK)
    return builder.bitcast(builder.gep(view.data, [start]), vector.as_pointer())


def _load(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: Any) -> Any:
    pointer = _address(context, builder, kind, array, start, count)
    vector, lanes = (
        ir.VectorType(item, BLOCK) for item in (context.get_data_type(kind.dtype), INT32)
    )
    limit = repeated(builder, lanes, builder.trunc(count, INT32))
    wanted = builder.icmp_signed("<", lanes(list(range(BLOCK))), limit)
    name = f"llvm.masked.load.v{BLOCK}{vector.element.intrinsic_name}.p0"
    return call(builder, name, vector, [pointer, INT32(4), wanted, vector(None)])


@intrinsic
def read(_: Any, array: Any, start: Any, count: Any) -> Any:
    """Return `count` floats from `start` on. Zeros fill the block."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fpext(_load(context, builder, array, *values), _BLOCK.vector)

    return _BLOCK(array, types.intp, types.intp), emit


@intrinsic
def write(_: Any, array: Any, start: Any, block: Any) -> Any:
    """Store all eight floats or, in an array of integers, their marks."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = _address(context, builder, array, values[0], values[1], INT64(BLOCK))
        items = values[2]
        if isinstance(array.dtype, types.Integer):
            bits = builder.xor(builder.and_(builder.bitcast(items, _BITS), _MARKS), _MARKS)
            items = builder.trunc(bits, ir.VectorType(context.get_data_type(array.dtype), BLOCK))
        builder.store(items, pointer, align=1)

    return types.void(array, types.intp, _BLOCK), emit


@intrinsic
def pack(_: Any, codes: Any, start: Any, count: Any, bits: Any) -> Any:
    """Join `count` integers from `start` on, each `bits` above the last. Also gives their union."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        found = builder.zext(_load(context, builder, codes, *values[:3]), _BITS)
        shifts = builder.mul(_BITS(list(range(BLOCK))), repeated(builder, _BITS, values[3]))
        shifted = builder.shl(found, builder.and_(shifts, _BITS([63] * BLOCK)))
        name = f"llvm.vector.reduce.or.v{BLOCK}i64"
        unions = [call(builder, name, INT64, [lanes]) for lanes in (shifted, found)]
        return context.make_tuple(builder, signature.return_type, unions)

    return types.UniTuple(types.int64, 2)(codes, types.intp, types.intp, types.intp), emit


def _with_last_bits(builder: Any, block: Any, cleared: Any) -> Any:
    """Set the bits that hold a mark, except those in `cleared`."""
    bits = builder.xor(builder.or_(builder.bitcast(block, _BITS), _MARKS), cleared)
    return builder.bitcast(bits, _BLOCK.vector)


def _marked(builder: Any, block: Any, marks: Any) -> Any:
    return _with_last_bits(builder, block, builder.and_(builder.bitcast(marks, _BITS), _MARKS))


def _any_below(builder: Any, block: Any, relation: str, other: Any, high: Any) -> Any:
    """Return whether a lane is below `high` and stands in `relation` to `other`."""
    related = builder.fcmp_ordered(relation, block, other)
    below = builder.fcmp_ordered("<", block, repeated(builder, _BLOCK.vector, high))
    bits = builder.bitcast(builder.and_(related, below), ir.IntType(BLOCK))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _any_between(builder: Any, block: Any, low: Any, high: Any) -> Any:
    return _any_below(builder, block, ">", repeated(builder, _BLOCK.vector, low), high)


def _any_nonzero_below(builder: Any, block: Any, high: Any) -> Any:
    return _any_below(builder, block, "!=", _BLOCK.vector(None), high)


marked = lifted(_marked, _BLOCK(_BLOCK, _BLOCK))
unmarked = lifted(lambda builder, a: _with_last_bits(builder, a, _MARKS), _BLOCK(_BLOCK))
any_between = lifted(_any_between, types.boolean(_BLOCK, types.float64, types.float64))
any_nonzero_below = lifted(_any_nonzero_below, types.boolean(_BLOCK, types.float64))
splat = lifted(lambda builder, a: repeated(builder, _BLOCK.vector, a), _BLOCK(types.float64))
larger = lifted(greater_lanes, _BLOCK(_BLOCK, _BLOCK))
low_twice = picker([0, 0, 1, 1, 2, 2, 3, 3], _BLOCK)
high_twice = picker([4, 4, 5, 5, 6, 6, 7, 7], _BLOCK)
total_of = reducer(ir.IRBuilder.fadd, _BLOCK)
