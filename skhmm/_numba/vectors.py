"""A numba type for vectors of floats, and the means to give it functions."""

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


class VectorType(types.Type):
    """Several floats, which add, multiply and divide lane by lane."""

    def __init__(self, number: Any, element: Any, size: int) -> None:
        super().__init__(f"{size} x {number}")
        self.number, self.vector = number, ir.VectorType(element, size)


register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def call(builder: Any, name: str, result: Any, values: list[Any]) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _shuffled(builder: Any, lanes: Any, sources: list[int]) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(INT32, len(sources))(sources))


def lifted(operation: Callable[..., Any], signature: Any, name: str = "lifted") -> Any:
    """Make a function for kernels from one of LLVM's builder and up to three values."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return operation(builder, *values)

    # numba reads the number of arguments from the function itself.
    typed = signature, emit
    typers = lambda _, a: typed, lambda _, a, b: typed, lambda _, a, b, c: typed
    typer = typers[len(signature.args) - 1]
    typer.__name__ = name
    return intrinsic(typer)


def picker(sources: Iterable[int], kind: VectorType) -> Any:
    """Make a function for kernels that returns ``lanes[sources]``."""
    lanes = [*map(int, sources)]
    # The cache knows an intrinsic by its name.
    return lifted(lambda builder, a: _shuffled(builder, a, lanes), kind(kind), f"pick_{lanes}")


def repeated(builder: Any, vector: Any, number: Any) -> Any:
    first = builder.insert_element(vector(None), number, INT32(0))
    return _shuffled(builder, first, [0] * vector.count)


def greater_lanes(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def reducer(operation: Callable[..., Any], kind: VectorType) -> Any:
    """Make a function for kernels that joins all lanes into one number."""

    def reduce(builder: Any, lanes: Any) -> Any:
        while (size := lanes.type.count) > 1:
            halves = np.arange(size).reshape(2, -1).tolist()
            lanes = operation(builder, *(_shuffled(builder, lanes, half) for half in halves))
        return builder.extract_element(lanes, INT32(0))

    return lifted(reduce, kind.number(kind))


def _define(symbol: Callable[..., Any], operation: Callable[..., Any]) -> None:
    @overload(symbol)
    def for_vectors(a, b):  # type: ignore[no-untyped-def]
        if not (isinstance(a, VectorType) and a == b):
            return None
        function = lifted(operation, a(a, a))
        return lambda a, b: function(a, b)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
