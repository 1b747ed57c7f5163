"""Vectors for kernels: sixteen float32 or eight float64 numbers, handled as one value.

They add, multiply and divide lane by lane. The two kinds do not mix: numba refuses to compile it.
"""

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

INT32, INT64 = ir.IntType(32), ir.IntType(64)
# How many float32 numbers, and how many float64 numbers, fill a vector.
N_LANES, BLOCK = 16, 8


class VectorType(types.Type):
    def __init__(self, number: Any, element: Any, size: int) -> None:
        super().__init__(f"{size} x {number}")
        self.number, self.vector = number, ir.VectorType(element, size)


register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))
SINGLES = VectorType(types.float32, ir.FloatType(), N_LANES)
DOUBLES = VectorType(types.float64, ir.DoubleType(), BLOCK)
INTEGERS = ir.VectorType(INT64, BLOCK)


def _vector_of(number: Any) -> VectorType:
    return SINGLES if number == types.float32 else DOUBLES


def call(builder: Any, name: str, result: Any, values: list[Any]) -> Any:
    """Emit a call to one of LLVM's own functions."""
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def lifted(
    operation: Callable[..., Any], signature: Callable[..., Any], name: str = "lifted"
) -> Any:
    """Make a function for kernels, of one to three arguments.

    `operation` emits its code, from LLVM's builder and the arguments. `signature` gives its
    signature, from the arguments' types.
    """

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return operation(builder, *values)

    # numba reads the number of arguments from the function itself.
    typer = (
        lambda _, a: (signature(a), emit),
        lambda _, a, b: (signature(a, b), emit),
        lambda _, a, b, c: (signature(a, b, c), emit),
    )[signature.__code__.co_argcount - 1]
    typer.__name__ = name
    return intrinsic(typer)


def _shuffled(builder: Any, lanes: Any, sources: list[int]) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(INT32, len(sources))(sources))


def repeated(builder: Any, number: Any, size: int) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, size)(None), number, INT32(0))
    return _shuffled(builder, first, [0] * size)


def picker(sources: Iterable[int]) -> Any:
    """Make a function for kernels that returns ``vector[sources]``."""
    lanes = [*map(int, sources)]
    # The cache knows an intrinsic by its name.
    return lifted(lambda builder, a: _shuffled(builder, a, lanes), lambda a: a(a), f"pick_{lanes}")


def _reducer(operation: Callable[..., Any]) -> Any:
    """Make a function for kernels that joins all lanes into one number."""

    def reduce(builder: Any, lanes: Any) -> Any:
        while (size := lanes.type.count) > 1:
            halves = np.arange(size).reshape(2, -1).tolist()
            lanes = operation(builder, *(_shuffled(builder, lanes, half) for half in halves))
        return builder.extract_element(lanes, INT32(0))

    return lifted(reduce, lambda a: a.number(a))


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _root(builder: Any, a: Any) -> Any:
    return call(builder, f"llvm.sqrt.v{a.type.count}{a.type.element.intrinsic_name}", a.type, [a])


def _define(symbol: Callable[..., Any], operation: Callable[..., Any]) -> None:
    @overload(symbol)
    def for_vectors(a, b):  # type: ignore[no-untyped-def]
        if not (isinstance(a, VectorType) and a == b):
            return None
        function = lifted(operation, lambda a, b: a(a, a))
        return lambda a, b: function(a, b)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
maximum, sqrt = lifted(_greater, lambda a, b: a(a, a)), lifted(_root, lambda a: a(a))
sum_of, max_of = _reducer(ir.IRBuilder.fadd), _reducer(_greater)


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """Return a vector full of one number: sixteen of a float32, else eight of it as a float64."""
    kind = _vector_of(number)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return repeated(builder, values[0], kind.vector.count)

    return kind(kind.number), emit


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: Any) -> Any:
    """Return a pointer to an array's item `start`, from which on `count` items will be used."""
    if kind.layout != "C":
        raise TypeError(f"Vectors need a C-contiguous array, not {kind}.")
    view = context.make_array(kind)(context, builder, array)
    if getattr(context, "enable_boundscheck", False):
        for edge in start, builder.add(start, count):
            cgutils.do_boundscheck(context, builder, edge, builder.add(view.nitems, INT64(1)))
    return builder.gep(view.data, [start])


def _row_address(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> Any:
    vector = _vector_of(kind.dtype).vector
    size = INT64(vector.count)
    first = _address(context, builder, kind, array, builder.mul(row, size), size)
    if first.type != vector.element.as_pointer():
        raise TypeError(f"Vectors need an array of floats, not {kind}.")
    return builder.bitcast(first, vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """Return a row of an array of floats, as if the array were one vector wide."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row_address(context, builder, array, *values), align=4)

    return _vector_of(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    """Set the row that `load` would return."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row_address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, _vector_of(array.dtype)), emit


def _load_some(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: Any) -> Any:
    """Load `count` items, eight at most, and touch no memory beyond them."""
    vector = ir.VectorType(context.get_data_type(kind.dtype), BLOCK)
    first = _address(context, builder, kind, array, start, count)
    limit = repeated(builder, builder.trunc(count, INT32), BLOCK)
    wanted = builder.icmp_signed("<", limit.type(list(range(BLOCK))), limit)
    name = f"llvm.masked.load.v{BLOCK}{vector.element.intrinsic_name}.p0"
    pointer = builder.bitcast(first, vector.as_pointer())
    return call(builder, name, vector, [pointer, INT32(4), wanted, vector(None)])


@intrinsic
def load_at(_: Any, array: Any, start: Any, count: Any) -> Any:
    """Return `count` floats from item `start` on, as float64. Zeros fill the other lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fpext(_load_some(context, builder, array, *values), DOUBLES.vector)

    return DOUBLES(array, types.intp, types.intp), emit


def store_items(context: Any, builder: Any, kind: Any, array: Any, start: Any, items: Any) -> None:
    if items.type.element != context.get_data_type(kind.dtype):
        raise TypeError(f"A vector of {items.type.element} cannot be stored in {kind}.")
    first = _address(context, builder, kind, array, start, INT64(items.type.count))
    builder.store(items, builder.bitcast(first, items.type.as_pointer()), align=1)


@intrinsic
def store_at(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """Store a whole vector from item `start` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        store_items(context, builder, array, *values)

    return types.void(array, types.intp, vector), emit


@intrinsic
def pack(_: Any, codes: Any, start: Any, count: Any, bits: Any) -> Any:
    """Pack `count` integers from `start` on into one, with `bits` bits for each.

    Also returns their bitwise OR, which shows whether they all fitted.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        found = builder.zext(_load_some(context, builder, codes, *values[:3]), INTEGERS)
        shifts = builder.mul(INTEGERS(list(range(BLOCK))), repeated(builder, values[3], BLOCK))
        shifted = builder.shl(found, builder.and_(shifts, INTEGERS([63] * BLOCK)))
        name = f"llvm.vector.reduce.or.v{BLOCK}i64"
        unions = [call(builder, name, INT64, [lanes]) for lanes in (shifted, found)]
        return context.make_tuple(builder, signature.return_type, unions)

    return types.UniTuple(types.int64, 2)(codes, types.intp, types.intp, types.intp), emit


def _any_below(builder: Any, lanes: Any, relation: str, other: Any, high: Any) -> Any:
    """Return whether a lane is below `high` and stands in `relation` to `other`."""
    size = lanes.type.count
    related = builder.fcmp_ordered(relation, lanes, repeated(builder, other, size))
    below = builder.fcmp_ordered("<", lanes, repeated(builder, high, size))
    bits = builder.bitcast(builder.and_(related, below), ir.IntType(size))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


any_between = lifted(
    lambda builder, a, low, high: _any_below(builder, a, ">", low, high),
    lambda a, low, high: types.boolean(a, a.number, a.number),
)
any_nonzero_below = lifted(
    lambda builder, a, high: _any_below(builder, a, "!=", high.type(0), high),
    lambda a, high: types.boolean(a, a.number),
)
