"""Sixteen single-precision numbers as one value in a kernel, and hints for the processor's cache.

numba unrolls a loop this short and then leaves it scalar. These say "vector" outright, and LLVM
picks the widest instructions that the processor has.
"""

import math
import operator
from collections.abc import Callable, Iterable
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
_INT = ir.IntType(32)


def aligned(shape: tuple[int, ...], value: float, dtype: type) -> np.ndarray:
    """Return a filled array that starts a cache line, so that a row of 64 bytes is one line."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(n_bytes + _LINE_BYTES, np.uint8)
    array: np.ndarray = np.ndarray(shape, dtype, room, -room.ctypes.data % _LINE_BYTES)
    array.fill(value)
    return array


class VectorType(types.Type):
    """Several floats, which add, multiply and divide lane by lane."""

    def __init__(self, number: Any, element: Any, size: int) -> None:
        super().__init__(f"{size} x {number}")
        self.number, self.vector = number, ir.VectorType(element, size)


register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))
_LANES = VectorType(types.float32, ir.FloatType(), N_LANES)
_VECTOR = _LANES.vector


def _block(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Return where a block begins, given an array and the block's number as the first arguments."""
    if (signature.args[0].dtype, signature.args[0].layout) != (types.float32, "C"):
        raise TypeError(f"Lanes need a C-contiguous float32 array, not {signature.args[0]}.")
    array = context.make_array(signature.args[0])(context, builder, values[0])
    if context.enable_boundscheck:
        n_blocks = builder.udiv(array.nitems, array.nitems.type(N_LANES))
        cgutils.do_boundscheck(context, builder, values[1], n_blocks)
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [values[1]])


def address(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: Any) -> Any:
    """Return a pointer to eight items of a flat array, of which at most `count` will be used."""
    if (kind.ndim, kind.layout) != (1, "C"):
        raise TypeError(f"Vectors need a flat, contiguous array, not {kind}.")
    view = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        count = builder.select(builder.icmp_signed("<", count, count.type(8)), count, count.type(8))
        for index in start, builder.add(start, count):
            cgutils.do_boundscheck(context, builder, index, builder.add(view.nitems, count.type(1)))
    vector = ir.VectorType(context.get_data_type(kind.dtype), 8)
    return builder.bitcast(builder.gep(view.data, [start]), vector.as_pointer())


def masked_load(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: Any) -> Any:
    """Return `count` items from `start` on, or at most eight, as a vector that zeros fill."""
    pointer = address(context, builder, kind, array, start, count)
    vector, lanes = ir.VectorType(context.get_data_type(kind.dtype), 8), ir.VectorType(_INT, 8)
    limit = repeated(builder, lanes, builder.trunc(count, _INT))
    wanted = builder.icmp_signed("<", lanes(list(range(8))), limit)
    name = f"llvm.masked.load.v8{vector.element.intrinsic_name}.p0"
    return call(builder, name, vector, [pointer, _INT(4), wanted, vector(None)])


def call(builder: Any, name: str, result: Any, values: list[Any]) -> Any:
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
def briefly(_: Any) -> Any:
    """Say that the loop around this call ends too soon for unrolling or vectors to pay."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        # No instruction comes of this, but LLVM copies no loop that holds a convergent call.
        nothing = builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
        for attribute in ("convergent", "nounwind", "readnone"):
            nothing.attributes.add(attribute)

    return types.void(), emit


@intrinsic
def pack(_: Any, codes: Any, start: Any, size: Any, bits: Any) -> Any:
    """Join up to eight int32 `codes`, each `bits` above the last. Also returns their union."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = ir.VectorType(ir.IntType(64), 8)
        found = builder.zext(masked_load(context, builder, codes, *values[:3]), wide)
        shifts = builder.mul(wide(list(range(8))), repeated(builder, wide, values[3]))
        shifted = builder.shl(found, builder.and_(shifts, wide([63] * 8)))
        name = "llvm.vector.reduce.or.v8i64"
        unions = [call(builder, name, wide.element, [lanes]) for lanes in (shifted, found)]
        return context.make_tuple(builder, signature.return_type, unions)

    return types.UniTuple(types.int64, 2)(codes, types.intp, types.intp, types.intp), emit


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
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(_INT, len(sources))(sources))


def lifted(operation: Callable[..., Any], signature: Any) -> Any:
    """Make a function for kernels from one of LLVM's builder and up to three values."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return operation(builder, *values)

    # numba reads the number of arguments from the function itself.
    typed = signature, emit
    typers = lambda _, a: typed, lambda _, a, b: typed, lambda _, a, b, c: typed
    return intrinsic(typers[len(signature.args) - 1])


def picker(sources: Iterable[int], kind: VectorType = _LANES) -> Any:
    """Make a function for kernels that returns ``lanes[sources]``."""
    return lifted(lambda builder, a: _shuffled(builder, a, [*map(int, sources)]), kind(kind))


def repeated(builder: Any, vector: Any, number: Any) -> Any:
    first = builder.insert_element(vector(None), number, _INT(0))
    return _shuffled(builder, first, [0] * vector.count)


def greater_lanes(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def reducer(operation: Callable[..., Any], kind: VectorType) -> Any:
    """Make a function for kernels that joins all lanes into one number."""

    def reduce(builder: Any, lanes: Any) -> Any:
        while (size := lanes.type.count) > 1:
            halves = np.arange(size).reshape(2, -1).tolist()
            lanes = operation(builder, *(_shuffled(builder, lanes, half) for half in halves))
        return builder.extract_element(lanes, _INT(0))

    return lifted(reduce, kind.number(kind))


def _define(symbol: Callable[..., Any], operation: Callable[..., Any]) -> None:
    @overload(symbol)
    def for_vectors(a, b):  # type: ignore[no-untyped-def]
        if not (isinstance(a, VectorType) and a == b):
            return None
        function = lifted(operation, a(a, a))
        return lambda a, b: function(a, b)


repeat = lifted(lambda builder, a: repeated(builder, _VECTOR, a), _LANES(types.float32))
sqrt = lifted(lambda builder, a: call(builder, "llvm.sqrt.v16f32", _VECTOR, [a]), _LANES(_LANES))
maximum = lifted(greater_lanes, _LANES(_LANES, _LANES))
sum_of, greatest_of = reducer(ir.IRBuilder.fadd, _LANES), reducer(greater_lanes, _LANES)
_define(operator.add, ir.IRBuilder.fadd)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
