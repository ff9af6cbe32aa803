"""Comparisons, logic, and choosing by a condition."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..tape.primitive import Pointwise
from .api import elementwise
from .operands import Operand, unify

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = ["bitwise_and", "bitwise_not", "bitwise_or", "eq", "ge", "gt", "le", "lt", "ne", "where"]

_eq = Pointwise("Eq", np.equal)


@elementwise
def eq(input: Operand, other: Operand) -> Tensor:
    """`input == other`, element by element."""
    return _eq(*unify(input, other))


_ne = Pointwise("Ne", np.not_equal)


@elementwise
def ne(input: Operand, other: Operand) -> Tensor:
    """`input != other`, element by element."""
    return _ne(*unify(input, other))


_lt = Pointwise("Lt", np.less)


@elementwise
def lt(input: Operand, other: Operand) -> Tensor:
    """`input < other`, element by element."""
    return _lt(*unify(input, other))


_le = Pointwise("Le", np.less_equal)


@elementwise
def le(input: Operand, other: Operand) -> Tensor:
    """`input <= other`, element by element."""
    return _le(*unify(input, other))


_gt = Pointwise("Gt", np.greater)


@elementwise
def gt(input: Operand, other: Operand) -> Tensor:
    """`input > other`, element by element."""
    return _gt(*unify(input, other))


_ge = Pointwise("Ge", np.greater_equal)


@elementwise
def ge(input: Operand, other: Operand) -> Tensor:
    """`input >= other`, element by element."""
    return _ge(*unify(input, other))


_bitwise_and = Pointwise("BitwiseAnd", np.bitwise_and)


@elementwise
def bitwise_and(input: Operand, other: Operand) -> Tensor:
    """`input & other`, element by element."""
    return _bitwise_and(*unify(input, other))


_bitwise_or = Pointwise("BitwiseOr", np.bitwise_or)


@elementwise
def bitwise_or(input: Operand, other: Operand) -> Tensor:
    """`input | other`, element by element."""
    return _bitwise_or(*unify(input, other))


_bitwise_not = Pointwise("BitwiseNot", np.invert)


@elementwise
def bitwise_not(input: Tensor) -> Tensor:
    """`~input`."""
    return _bitwise_not(input)


_where: Pointwise = Pointwise(
    "WhereBackward0",
    lambda condition, x, y: np.where(condition, x, y),
    x=lambda grad, condition: _where(condition, grad, 0),
    y=lambda grad, condition: _where(condition, 0, grad),
)


@elementwise
def where(condition: Tensor, input: Operand, other: Operand) -> Tensor:
    """`input` where `condition` is true, and `other` elsewhere."""
    if condition._array.dtype.kind != "b":
        raise RuntimeError(f"where() needs a bool condition, but got {condition.dtype}. Compare it: x != 0.")
    return _where(condition, *unify(input, other))
