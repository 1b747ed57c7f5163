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
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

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


def _address(context: Any, builder: Any, signature: Any, values: Any, check: bool) -> Any:
    """Return where a row begins, given an array and the row's number as the first arguments."""
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    indices = [values[1]] + [context.get_constant(types.intp, 0)] * (kind.ndim - 1)
    return cgutils.get_item_pointer(
        context, builder, kind, array, indices, boundscheck=check and context.enable_boundscheck
    )


def _row(*arguments: Any) -> Any:
    return arguments[1].bitcast(_address(*arguments, check=True), _VECTOR.as_pointer())


def _call(builder: Any, name: str, result: Any, values: list[Any]) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Start fetching a row that will be read soon. A row that does not exist is harmless."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, check=False)
        hints = [builder.bitcast(address, cgutils.voidptr_t), _INT(0), _INT(3), _INT(1)]
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), hints)

    return types.void(array, types.intp), emit


@intrinsic
def load(_: Any, table: Any, row: Any) -> Any:
    """Return a row of a float32 table with sixteen columns."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row(context, builder, signature, values), align=4)

    return _LANES(table, types.intp), emit


@intrinsic
def store(_: Any, table: Any, row: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row(context, builder, signature, values), align=4)

    return types.void(table, types.intp, _LANES), emit


def _shuffled(builder: Any, lanes: Any, sources: list[int]) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(_INT, N_LANES)(sources))


def _on_lanes(operation: Callable[..., Any], *kinds: Any) -> Any:
    """Make a function for kernels from one that takes LLVM's builder and one or two values."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return operation(builder, *values)

    if len(kinds) == 1:
        return intrinsic(lambda _, first: (_LANES(*kinds), emit))
    return intrinsic(lambda _, first, second: (_LANES(*kinds), emit))


def picker(sources: np.ndarray) -> Any:
    """Make a function for kernels that returns ``lanes[sources]``."""
    return _on_lanes(lambda builder, lanes: _shuffled(builder, lanes, sources.tolist()), _LANES)


def _repeated(builder: Any, number: Any) -> Any:
    return _shuffled(builder, builder.insert_element(_VECTOR(None), number, _INT(0)), [0] * N_LANES)


repeat = _on_lanes(_repeated, types.float32)
sqrt = _on_lanes(lambda builder, a: _call(builder, "llvm.sqrt.v16f32", _VECTOR, [a]), _LANES)
maximum = _on_lanes(
    lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b), _LANES, _LANES
)
_add = _on_lanes(ir.IRBuilder.fadd, _LANES, _LANES)
_multiply = _on_lanes(ir.IRBuilder.fmul, _LANES, _LANES)
overload(operator.add)(lambda a, b: (lambda a, b: _add(a, b)) if a == b == _LANES else None)
overload(operator.mul)(lambda a, b: (lambda a, b: _multiply(a, b)) if a == b == _LANES else None)
