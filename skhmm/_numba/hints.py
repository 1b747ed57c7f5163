"""Hints about memory, branches and loops. They change a kernel's speed, never its result."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from skhmm._numba.vectors import INT32, call, intrinsic

_LINE_BYTES = 64


def aligned(shape: tuple[int, ...], value: float, dtype: type) -> np.ndarray:
    """Return a filled array that starts a cache line, so that a row of 64 bytes is one line."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(n_bytes + _LINE_BYTES, np.uint8)
    array: np.ndarray = np.ndarray(shape, dtype, room, -room.ctypes.data % _LINE_BYTES)
    array.fill(value)
    return array


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Start fetching a row that will be read soon. A row that does not exist is harmless."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        view = context.make_array(array)(context, builder, values[0])
        indices = [values[1]] + [values[1].type(0)] * (array.ndim - 1)
        address = cgutils.get_item_pointer(context, builder, array, view, indices)
        hints = [builder.bitcast(address, cgutils.voidptr_t), INT32(0), INT32(3), INT32(1)]
        call(builder, "llvm.prefetch.p0", ir.VoidType(), hints)

    return types.void(array, types.intp), emit


@intrinsic
def choose(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """Return one of two integers without a branch, where the condition cannot be predicted."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choice = builder.select(*values)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return types.int64(types.boolean, types.int64, types.int64), emit


@intrinsic
def no_unroll(_: Any) -> Any:
    """Keep LLVM from unrolling or vectorising the loop around this call.

    For a loop of a few iterations, those forms cost more to enter than they save.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        # No instruction comes of this, but LLVM copies no loop that holds a convergent call.
        nothing = builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
        for attribute in ("convergent", "nounwind", "readnone"):
            nothing.attributes.add(attribute)

    return types.void(), emit
