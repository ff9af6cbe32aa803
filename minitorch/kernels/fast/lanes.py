"""Eight float32 numbers in one register, for the loops that a compiler does not vectorise well on its own.

LLVM turns these into whatever instructions the processor has. Positions count elements from an array's first, and
are not checked: the twins check shapes before they come here.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

WIDTH = 8

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _Lanes(types.Type):
    pass


@register_model(_Lanes)
class _InRegister(models.PrimitiveModel):
    def __init__(self, manager: object, kind: _Lanes) -> None:
        super().__init__(manager, kind, _VECTOR)  # type: ignore[no-untyped-call]


_LANES = _Lanes("lanes")
_Typed = tuple[object, Callable[..., object]]  # a signature, and the function that emits the instructions


def _instruction(typing: Callable[..., _Typed]) -> Callable[..., Any]:
    """A function for compiled code to call, with the arguments of `typing` after its first."""
    return intrinsic(typing)


def _pointer(context: Any, builder: ir.IRBuilder, signature: Any, args: Any, to: ir.Type) -> ir.Value:
    start = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(start, [args[1]]), to.as_pointer())


@_instruction
def load(typing: object, array: types.Array, position: types.Integer) -> _Typed:
    """The eight elements from `position` on."""

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        return builder.load(_pointer(context, builder, signature, args, _VECTOR), align=4, typ=_VECTOR)

    return _LANES(array, types.intp), emit


@_instruction
def store(typing: object, array: types.Array, position: types.Integer, lanes: _Lanes) -> _Typed:
    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, signature, args, _VECTOR), align=4)

    return types.none(array, types.intp, lanes), emit


@_instruction
def spread(typing: object, array: types.Array, position: types.Integer) -> _Typed:
    """The element at `position`, eight times."""

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        number = builder.load(_pointer(context, builder, signature, args, ir.FloatType()), typ=ir.FloatType())
        first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)([0] * WIDTH))

    return _LANES(array, types.intp), emit


@_instruction
def zeros(typing: object) -> _Typed:
    return _LANES(), lambda *call: _VECTOR([0.0] * WIDTH)


@_instruction
def multiply_add(typing: object, x: _Lanes, y: _Lanes, total: _Lanes) -> _Typed:
    """`x * y + total`, in one instruction where the processor has one."""

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(builder.module.declare_intrinsic(f"llvm.fmuladd.v{WIDTH}f32", fnty=kind), args)

    return _LANES(x, y, total), emit
