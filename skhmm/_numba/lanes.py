"""Sixteen single-precision numbers as one value in a kernel."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from skhmm._numba.vectors import (
    VectorType,
    call,
    greater_lanes,
    intrinsic,
    lifted,
    reducer,
    repeated,
)

N_LANES = 16
LANES = VectorType(types.float32, ir.FloatType(), N_LANES)
_VECTOR = LANES.vector


def _block(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Return where a block begins, given an array and the block's number as the first arguments."""
    if (signature.args[0].dtype, signature.args[0].layout) != (types.float32, "C"):
        raise TypeError(f"Lanes need a C-contiguous float32 array, not {signature.args[0]}.")
    array = context.make_array(signature.args[0])(context, builder, values[0])
    if context.enable_boundscheck:
        n_blocks = builder.udiv(array.nitems, array.nitems.type(N_LANES))
        cgutils.do_boundscheck(context, builder, values[1], n_blocks)
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [values[1]])


@intrinsic
def load(_: Any, array: Any, block: Any) -> Any:
    """Return a block of sixteen from a contiguous float32 array: a row, if that is its width."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_block(context, builder, signature, values), align=4)

    return LANES(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, block: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _block(context, builder, signature, values), align=4)

    return types.void(array, types.intp, LANES), emit


repeat = lifted(lambda builder, a: repeated(builder, _VECTOR, a), LANES(types.float32))
sqrt = lifted(lambda builder, a: call(builder, "llvm.sqrt.v16f32", _VECTOR, [a]), LANES(LANES))
maximum = lifted(greater_lanes, LANES(LANES, LANES))
sum_of, greatest_of = reducer(ir.IRBuilder.fadd, LANES), reducer(greater_lanes, LANES)
