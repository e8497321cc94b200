"""A numba type of ``LANES`` float32 numbers, which stays in vector registers.

numba's own vectoriser keeps a sum of rows in memory, and checks for overlap on every short loop.
This type takes ``+``, ``-``, ``*``, ``/`` and ``<`` (giving 0 or 1), with another vector or with a
number. It is read from and written to float32 arrays in C order. Only compiled code can use it.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_jitable, register_model

from reprolib._core.compiled import compiled

# Rows, or tangents, that are handled together: five running sums of them must fit in registers.
LANES = 32 if "+avx512f" in get_host_cpu_features() else 16
Array = np.ndarray
vectorised = compiled(fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")


@register_jitable
def aligned_zeros(*shape: int) -> Array:
    """A float32 array that starts on a cache line, so that no vector straddles two."""
    size = np.array(shape).prod()
    room = np.zeros(size + LANES, np.float32)
    start = -np.int64(room.ctypes.data) % 64 // 4
    return room[start : start + size].reshape(shape)


class _Lanes(types.Type):
    pass


_lanes, _VECTOR, _WORD = _Lanes("Lanes"), ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _primitive(result: types.Type, operation: object = None) -> Callable[..., Callable[..., Any]]:
    """Make a function that emits LLVM code callable from numba, or stand for an ``operation``.

    It is given the builder, then the call's vectors and numbers, both as vectors. An array and its
    indices end the call, and arrive as one address.
    """

    def define(emit: Callable[..., ir.Value]) -> Callable[..., Any]:
        def generic(template: object, kinds: tuple[types.Type, ...], _: object) -> object:
            return result(*kinds) if operation is None or _lanes in kinds else None

        def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> ir.Value:
            given, operands = zip(values, call.args, strict=True), []
            for value, kind in given:
                if isinstance(kind, types.Array):
                    array = context.make_array(kind)(context, builder, value)
                    index = [context.cast(builder, *each, types.intp) for each in given]
                    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
                    value = builder.bitcast(pointer, _VECTOR.as_pointer())
                elif kind != _lanes:
                    number = context.cast(builder, value, kind, types.float32)
                    first = builder.insert_element(_VECTOR(ir.Undefined), number, _WORD(0))
                    value = builder.shuffle_vector(first, first, ir.VectorType(_WORD, LANES)(None))
                operands.append(value)
            return emit(builder, *operands)

        key = operation or emit
        typing = type("Typing", (AbstractTemplate,), {"key": key, "generic": generic})
        infer_global(key, types.Function(typing))
        pairs = (_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)
        for kinds in pairs if operation else [(types.VarArg(types.Any),)]:
            lower_builtin(key, *kinds)(lower)
        return emit

    return define


@_primitive(_lanes)
def fill(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    """``fill(number)`` has that number in every lane."""
    return vector


@_primitive(_lanes)
def load(builder: ir.IRBuilder, address: ir.Value) -> ir.Value:
    """``load(array, *index)`` is the ``LANES`` numbers that start at ``array[index]``."""
    return builder.load(address, align=4)


@_primitive(types.void)
def store(builder: ir.IRBuilder, vector: ir.Value, address: ir.Value) -> None:
    """``store(vector, array, *index)`` writes where :func:`load` would read."""
    builder.store(vector, address, align=4)


@_primitive(types.float32)
def add_up(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    """``add_up(vector)`` is the sum of its lanes, by halving."""
    shift = LANES
    while shift := shift // 2:
        turn = ir.VectorType(_WORD, LANES)([i ^ shift for i in range(LANES)])
        vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, turn))
    return builder.extract_element(vector, _WORD(0))


for _operation, _emit in {
    operator.add: lambda builder, a, b: builder.fadd(a, b, flags=["contract"]),
    operator.sub: lambda builder, a, b: builder.fsub(a, b, flags=["contract"]),
    operator.mul: lambda builder, a, b: builder.fmul(a, b, flags=["contract"]),
    operator.truediv: lambda builder, a, b: builder.fdiv(a, b),
    operator.lt: lambda builder, a, b: builder.uitofp(builder.fcmp_ordered("<", a, b), _VECTOR),
}.items():
    _primitive(_lanes, _operation)(_emit)
