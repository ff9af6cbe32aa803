"""Eight float32 numbers in one register, for the loops that a compiler does not vectorise well on its own.

LLVM turns these into whatever instructions the processor has. Positions count elements from an array's first, and
are not checked: the twins check shapes before they come here.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from .compiling import Typed, instruction

WIDTH = 8

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)


class _Lanes(types.Type):
    pass


@register_model(_Lanes)
class _InRegister(models.PrimitiveModel):
    def __init__(self, manager: object, kind: _Lanes) -> None:
        super().__init__(manager, kind, _VECTOR)  # type: ignore[no-untyped-call]


_LANES = _Lanes("lanes")


def _constant(number: float) -> ir.Value:
    return _VECTOR([number] * WIDTH)


def _eight_of(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS([0] * WIDTH))


def _multiply_add(builder: ir.IRBuilder, operands: Sequence[ir.Value]) -> ir.Value:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
    return builder.call(builder.module.declare_intrinsic(f"llvm.fmuladd.v{WIDTH}f32", fnty=kind), operands)


def _pointer(context: Any, builder: ir.IRBuilder, signature: Any, args: Any, to: ir.Type) -> ir.Value:
    if signature.args[0].dtype != types.float32:
        raise TypeError(f"Lanes hold float32, but the array holds {signature.args[0].dtype}.")
    start = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(start, [args[1]]), to.as_pointer())


@instruction
def load(typing: object, array: types.Array, position: types.Integer) -> Typed:
    """The eight elements from `position` on."""

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        return builder.load(_pointer(context, builder, signature, args, _VECTOR), align=4, typ=_VECTOR)

    return _LANES(array, types.intp), emit


@instruction
def store(typing: object, array: types.Array, position: types.Integer, lanes: _Lanes) -> Typed:
    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, signature, args, _VECTOR), align=4)

    return types.none(array, types.intp, lanes), emit


@instruction
def spread(typing: object, array: types.Array, position: types.Integer) -> Typed:
    """The element at `position`, eight times."""

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        number = builder.load(_pointer(context, builder, signature, args, ir.FloatType()), typ=ir.FloatType())
        return _eight_of(builder, number)

    return _LANES(array, types.intp), emit


@instruction
def filled(typing: object, number: types.Float) -> Typed:
    """`number`, eight times."""
    return _LANES(types.float32), lambda context, builder, signature, args: _eight_of(builder, args[0])


@instruction
def zeros(typing: object) -> Typed:
    return _LANES(), lambda *call: _constant(0.0)


@instruction
def multiply_add(typing: object, x: _Lanes, y: _Lanes, total: _Lanes) -> Typed:
    """`x * y + total`, in one instruction where the processor has one."""
    return _LANES(x, y, total), lambda context, builder, signature, args: _multiply_add(builder, args)


def _lane_by_lane(combine: Callable[[ir.IRBuilder, ir.Value, ir.Value], ir.Value]) -> Callable[..., Any]:
    def typed(typing: object, x: _Lanes, y: _Lanes) -> Typed:
        return _LANES(x, y), lambda context, builder, signature, args: combine(builder, *args)

    return instruction(typed)


add, subtract = _lane_by_lane(ir.IRBuilder.fadd), _lane_by_lane(ir.IRBuilder.fsub)
times, divide = _lane_by_lane(ir.IRBuilder.fmul), _lane_by_lane(ir.IRBuilder.fdiv)
larger = _lane_by_lane(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y))


@instruction
def exp(typing: object, x: _Lanes) -> Typed:
    """`2**n * exp(x - n * log(2))` with the nearest whole `n`, for `x` below 88. It is 0 where `x` is below -87."""

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        def affine(x: ir.Value, factor: ir.Value | float, term: ir.Value | float) -> ir.Value:
            return _multiply_add(
                builder, [_constant(each) if isinstance(each, float) else each for each in (x, factor, term)]
            )

        rounder = 1.5 * 2**23 + 127  # adding it rounds to a whole number, and leaves 2**n's exponent in the last bits
        biased = affine(args[0], 1 / math.log(2), rounder)
        n = builder.fsub(biased, _constant(rounder))
        rest = affine(n, 355 / 512 - math.log(2), affine(n, -355 / 512, args[0]))  # in two parts, the first exact
        series = _constant(1 / math.factorial(7))
        for power in reversed(range(7)):
            series = affine(series, rest, 1 / math.factorial(power))
        bits = builder.shl(builder.bitcast(biased, _INTEGERS), _INTEGERS([23] * WIDTH))
        value = builder.fmul(series, builder.bitcast(bits, _VECTOR))
        return builder.select(builder.fcmp_ordered("<", args[0], _constant(-87.0)), _constant(0.0), value)

    return _LANES(x), emit
