"""Twins of :mod:`.loops` that keep their running sums in vector registers.

numba's own vectoriser keeps a sum of rows in memory, and checks for overlap on every short loop.
So this file gives numba a type of ``LANES`` float32 numbers, which takes ``+``, ``-``, ``*``, ``/``
and ``<`` (giving 0 or 1). That needs numba's internals. The twins compile on import, so that a
caller can fall back on :mod:`.loops` if a new numba breaks them.
"""

import operator
from collections.abc import Callable
from typing import TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic, models, overload, register_model
from numpy import uint64

from reprolib.boosting.loops import LANES, Array, vectorised

Values: TypeAlias = tuple[ir.Value, ...]
Intrinsic: TypeAlias = tuple[Signature, Callable[..., object]] | None  # its type, and its emitter

AHEAD = 16  # rows to prefetch by, since a leaf's rows are scattered
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(
    context: BaseContext, builder: ir.IRBuilder, call: Signature, given: Values
) -> ir.Value:
    kind, index_kind = call.args[:2]
    array = context.make_array(kind)(context, builder, given[0])
    pairs = zip(cgutils.unpack_tuple(builder, given[1]), index_kind, strict=True)
    index = [context.cast(builder, value, of, types.intp) for value, of in pairs]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(pointer, _VECTOR.as_pointer())


def _as_vector(
    context: BaseContext, builder: ir.IRBuilder, value: ir.Value, kind: types.Type
) -> ir.Value:
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    vector = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), LANES)(None))


def _takes_vectors(array: types.Type) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(typing: object, array: types.Type, index: types.Type) -> Intrinsic:
    """The ``LANES`` numbers that start at ``array[index]``, for a tuple ``index``."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, call: Signature, given: Values
    ) -> ir.Value:
        return builder.load(_address(context, builder, call, given), align=4)

    return (_lanes(array, index), emit) if _takes_vectors(array) else None


@intrinsic
def store(typing: object, array: types.Type, index: types.Type, value: types.Type) -> Intrinsic:
    """Write a vector where :func:`load` would read it."""

    def emit(context: BaseContext, builder: ir.IRBuilder, call: Signature, given: Values) -> None:
        builder.store(given[2], _address(context, builder, call, given), align=4)

    return (types.void(array, index, _lanes), emit) if _takes_vectors(array) else None


@intrinsic
def prefetch(typing: object, array: types.Type, index: types.Type) -> Intrinsic:
    """Start to bring into cache the vector that :func:`load` would read."""

    def emit(context: BaseContext, builder: ir.IRBuilder, call: Signature, given: Values) -> None:
        word, byte = ir.IntType(32), cgutils.voidptr_t
        kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        start = builder.bitcast(_address(context, builder, call, given), byte)
        for line in range(0, 4 * LANES, 64):  # for reading, into the nearest cache, as data
            builder.call(hint, [builder.gep(start, [word(line)]), word(0), word(3), word(1)])

    return (types.void(array, index), emit) if _takes_vectors(array) else None


@intrinsic
def fill(typing: object, number: types.Type) -> Intrinsic:
    """A vector with this number in every lane."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, call: Signature, given: Values
    ) -> ir.Value:
        return _as_vector(context, builder, given[0], number)

    return _lanes(number), emit


@intrinsic
def add_up(typing: object, vector: types.Type) -> Intrinsic:
    """The sum of a vector's lanes, by halving."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, call: Signature, given: Values
    ) -> ir.Value:
        value, shift = given[0], LANES
        while shift := shift // 2:
            turn = ir.VectorType(ir.IntType(32), LANES)([i ^ shift for i in range(LANES)])
            value = builder.fadd(value, builder.shuffle_vector(value, value, turn))
        return builder.extract_element(value, ir.IntType(32)(0))

    return types.float32(_lanes), emit


def _define(operation: Callable[..., object], build: Callable[..., ir.Value]) -> None:
    @intrinsic
    def apply(typing: object, a: types.Type, b: types.Type) -> Intrinsic:
        def emit(
            context: BaseContext, builder: ir.IRBuilder, call: Signature, given: Values
        ) -> ir.Value:
            pairs = zip(given, call.args, strict=True)
            return build(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

        return _lanes(a, b), emit

    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if _lanes in (a, b) else None)


_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_define(operator.iadd, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(operator.lt, lambda builder, a, b: builder.uitofp(builder.fcmp_ordered("<", a, b), _VECTOR))


@vectorised
def left_sums(x: Array, r: Array, size: int, column: Array, cut: Array, out: Array) -> None:
    for k in range(len(cut)):
        j, at, counts, totals = column[k], cut[k], fill(0), fill(0)
        for i in range(0, size, LANES):
            inside = load(x, (j, i)) < at
            counts, totals = counts + inside * load(r, (0, i)), totals + inside * load(r, (1, i))
        out[k, 0], out[k, 1] = add_up(counts), add_up(totals)
    counts = totals = fill(0)
    for i in range(0, size, LANES):
        counts, totals = counts + load(r, (0, i)), totals + load(r, (1, i))
    out[-1, 0], out[-1, 1] = add_up(counts), add_up(totals)


@vectorised
def sum_jumps(x: Array, size: int, column: Array, cut: Array, jumps: Array, out: Array) -> None:
    for i in range(0, size, LANES):
        first, second = fill(jumps[-1, 0]), fill(jumps[-1, 1])
        for k in range(len(cut)):
            inside = load(x, (column[k], i)) < cut[k]
            first, second = first + inside * jumps[k, 0], second + inside * jumps[k, 1]
        store(out, (0, i), first)
        store(out, (1, i), second)


@vectorised
def sum_leaves(
    D: Array, moves: Array, due: Array, order: Array, edges: Array, f: Array, out: Array
) -> None:
    for leaf in range(len(out)):
        s0 = s1 = s2 = s3 = s4 = fill(0)
        for at in range(uint64(edges[leaf]), uint64(edges[leaf + 1])):
            prefetch(D, (order[min(at + uint64(AHEAD), uint64(len(D) - 1))], 0))
            d = load(D, (order[at], 0)) + load(moves, (due[at], 0))
            store(D, (order[at], 0), d)
            s0, s1, s2 = s0 + d * f[at, 0], s1 + d * f[at, 1], s2 + d * f[at, 2]
            s3, s4 = s3 + d * f[at, 3], s4 + d * f[at, 4]
        for c, total in enumerate((s0, s1, s2, s3, s4)):
            store(out, (leaf, c, 0), total)


for _loop, _types in {
    left_sums: "(f4[:, ::1], f4[:, ::1], i8, i8[::1], f4[::1], f4[:, ::1])",
    sum_jumps: "(f4[:, ::1], i8, i8[::1], f4[::1], f4[:, ::1], f4[:, ::1])",
    sum_leaves: "(f4[:, ::1], f4[:, ::1], u4[::1], u4[::1], i8[::1], f4[:, ::1], f4[:, :, ::1])",
}.items():
    _loop.compile(_types)  # type: ignore[attr-defined]
