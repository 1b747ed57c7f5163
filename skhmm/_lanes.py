"""Sixteen single-precision numbers as one value in a kernel, and hints for the processor's cache.

numba unrolls a loop this short and then leaves it scalar. These say "vector" outright, and LLVM
picks the widest instructions that the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

# Its stubs keep the typing context as a parameter, which callers do not pass.
intrinsic: Callable[..., Any] = extending.intrinsic

N_LANES = 16
_LINE_BYTES = 64
_VECTOR, _INT = ir.VectorType(ir.FloatType(), N_LANES), ir.IntType(32)


def aligned(shape: tuple[int, ...], value: float, dtype: type) -> np.ndarray:
    """Return a filled array that starts a cache line, so that a row of 64 bytes is one line."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(n_bytes + _LINE_BYTES, np.uint8)
    array: np.ndarray = np.ndarray(shape, dtype, room, -room.ctypes.data % _LINE_BYTES)
    array.fill(value)
    return array


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _block(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Return where a block begins, given an array and the block's number as the first arguments."""
    if (signature.args[0].dtype, signature.args[0].layout) != (types.float32, "C"):
        raise TypeError(f"Lanes need a C-contiguous float32 array, not {signature.args[0]}.")
    array = context.make_array(signature.args[0])(context, builder, values[0])
    if context.enable_boundscheck:
        n_blocks = builder.udiv(array.nitems, array.nitems.type(N_LANES))
        cgutils.do_boundscheck(context, builder, values[1], n_blocks)
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [values[1]])


def _call(builder: Any, name: str, result: Any, values: list[Any]) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Start fetching a row that will be read soon. A row that does not exist is harmless."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        view = context.make_array(array)(context, builder, values[0])
        indices = [values[1]] + [values[1].type(0)] * (array.ndim - 1)
        address = cgutils.get_item_pointer(context, builder, array, view, indices)
        hints = [builder.bitcast(address, cgutils.voidptr_t), _INT(0), _INT(3), _INT(1)]
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), hints)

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
def greater(_: Any, first: Any, second: Any) -> Any:
    """Return the greater of two floats. Unlike `max`, this lets a loop be vectorised."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "llvm.maxnum.f64", ir.DoubleType(), values)

    return types.float64(types.float64, types.float64), emit


@intrinsic
def load(_: Any, array: Any, block: Any) -> Any:
    """Return a block of sixteen from a contiguous float32 array: a row, if that is its width."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_block(context, builder, signature, values), align=4)

    return _LANES(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, block: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _block(context, builder, signature, values), align=4)

    return types.void(array, types.intp, _LANES), emit


def _shuffled(builder: Any, lanes: Any, sources: list[int]) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(_INT, N_LANES)(sources))


def _lifted(operation: Callable[..., Any], signature: Any = None) -> Any:
    """Make a function for kernels from one of LLVM's builder and one value, or two lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return operation(builder, *values)

    if signature is None:
        return intrinsic(lambda _, first, second: (_LANES(_LANES, _LANES), emit))
    return intrinsic(lambda _, value: (signature, emit))


def picker(sources: np.ndarray) -> Any:
    """Make a function for kernels that returns ``lanes[sources]``."""
    return _lifted(lambda builder, a: _shuffled(builder, a, sources.tolist()), _LANES(_LANES))


def _repeated(builder: Any, number: Any) -> Any:
    return _shuffled(builder, builder.insert_element(_VECTOR(None), number, _INT(0)), [0] * N_LANES)


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _reducer(operation: Callable[..., Any]) -> Any:
    def reduce(builder: Any, lanes: Any) -> Any:
        for distance in (8, 4, 2, 1):
            partners = [lane ^ distance for lane in range(N_LANES)]
            lanes = operation(builder, lanes, _shuffled(builder, lanes, partners))
        return builder.extract_element(lanes, _INT(0))

    return _lifted(reduce, types.float32(_LANES))


def _define(symbol: Callable[..., Any], operation: Callable[..., Any]) -> None:
    function = _lifted(operation)
    overload(symbol)(lambda a, b: (lambda a, b: function(a, b)) if a == b == _LANES else None)


repeat = _lifted(_repeated, _LANES(types.float32))
sqrt = _lifted(lambda builder, a: _call(builder, "llvm.sqrt.v16f32", _VECTOR, [a]), _LANES(_LANES))
maximum = _lifted(_greater)
sum_of, greatest_of = _reducer(ir.IRBuilder.fadd), _reducer(_greater)
_define(operator.add, ir.IRBuilder.fadd)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
