"""Logical and bitwise operations."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..api import elementwise
from ..operands import Operand
from .primitives import Domain, Formula

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "bitwise_and", "bitwise_left_shift", "bitwise_not", "bitwise_or", "bitwise_right_shift", "bitwise_xor",
    "logical_and", "logical_not", "logical_or", "logical_xor",
]  # fmt: skip


_logical_and = Formula("LogicalAnd", Domain.NUMBERS_OR_BOOL, np.logical_and)


@elementwise
def logical_and(input: Tensor, other: Tensor) -> Tensor:
    """Where both operands are nonzero."""
    return _logical_and.of(input, other)


_logical_or = Formula("LogicalOr", Domain.NUMBERS_OR_BOOL, np.logical_or)


@elementwise
def logical_or(input: Tensor, other: Tensor) -> Tensor:
    """Where either operand is nonzero."""
    return _logical_or.of(input, other)


_logical_xor = Formula("LogicalXor", Domain.NUMBERS_OR_BOOL, np.logical_xor)


@elementwise
def logical_xor(input: Tensor, other: Tensor) -> Tensor:
    """Where exactly one operand is nonzero."""
    return _logical_xor.of(input, other)


_logical_not = Formula("LogicalNot", Domain.NUMBERS_OR_BOOL, np.logical_not)


@elementwise
def logical_not(input: Tensor) -> Tensor:
    """Where `input` is zero or false."""
    return _logical_not.of(input)


_bitwise_and = Formula("BitwiseAnd", Domain.INTEGERS_OR_BOOL, np.bitwise_and)


@elementwise
def bitwise_and(input: Operand, other: Operand) -> Tensor:
    """`input & other`, for integers or booleans."""
    return _bitwise_and.of(input, other)


_bitwise_or = Formula("BitwiseOr", Domain.INTEGERS_OR_BOOL, np.bitwise_or)


@elementwise
def bitwise_or(input: Operand, other: Operand) -> Tensor:
    """`input | other`, for integers or booleans."""
    return _bitwise_or.of(input, other)


_bitwise_xor = Formula("BitwiseXor", Domain.INTEGERS_OR_BOOL, np.bitwise_xor)


@elementwise
def bitwise_xor(input: Operand, other: Operand) -> Tensor:
    """`input ^ other`, for integers or booleans."""
    return _bitwise_xor.of(input, other)


_bitwise_not = Formula("BitwiseNot", Domain.INTEGERS_OR_BOOL, np.invert)


@elementwise
def bitwise_not(input: Tensor) -> Tensor:
    """`~input`, for integers or booleans."""
    return _bitwise_not.of(input)


def invert(input: Tensor) -> Tensor:
    """The operator `~`, for which a wrong dtype is a TypeError, as it is for Python's numbers."""
    if input._array.dtype.kind not in "biu":
        raise TypeError(f"~ needs a bool or integer tensor, but got {input.dtype}. Compare it: x == 0.")
    return _bitwise_not(input)


_left_shift = Formula("BitwiseLeftShift", Domain.INTEGERS, np.left_shift)


@elementwise
def bitwise_left_shift(input: Operand, other: Operand) -> Tensor:
    """`input << other`."""
    return _left_shift.of(input, other)


_right_shift = Formula("BitwiseRightShift", Domain.INTEGERS, np.right_shift)


@elementwise
def bitwise_right_shift(input: Operand, other: Operand) -> Tensor:
    """`input >> other`, which keeps the sign."""
    return _right_shift.of(input, other)
