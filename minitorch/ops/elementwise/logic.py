"""Logical and bitwise operations."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...backend.domains import Domain
from ..api import elementwise_op
from ..operands import Operand
from .primitives import apply, elementwise

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "bitwise_and", "bitwise_left_shift", "bitwise_not", "bitwise_or", "bitwise_right_shift", "bitwise_xor",
    "logical_and", "logical_not", "logical_or", "logical_xor",
]  # fmt: skip


_logical_and = elementwise("logical_and", Domain.NUMBERS_OR_BOOL, np.logical_and)


@elementwise_op
def logical_and(input: Tensor, other: Tensor) -> Tensor:
    """Where both operands are nonzero."""
    return apply(_logical_and, input, other)


_logical_or = elementwise("logical_or", Domain.NUMBERS_OR_BOOL, np.logical_or)


@elementwise_op
def logical_or(input: Tensor, other: Tensor) -> Tensor:
    """Where either operand is nonzero."""
    return apply(_logical_or, input, other)


_logical_xor = elementwise("logical_xor", Domain.NUMBERS_OR_BOOL, np.logical_xor)


@elementwise_op
def logical_xor(input: Tensor, other: Tensor) -> Tensor:
    """Where exactly one operand is nonzero."""
    return apply(_logical_xor, input, other)


_logical_not = elementwise("logical_not", Domain.NUMBERS_OR_BOOL, np.logical_not)


@elementwise_op
def logical_not(input: Tensor) -> Tensor:
    """Where `input` is zero or false."""
    return apply(_logical_not, input)


_bitwise_and = elementwise("bitwise_and", Domain.INTEGERS_OR_BOOL, np.bitwise_and)


@elementwise_op
def bitwise_and(input: Operand, other: Operand) -> Tensor:
    """`input & other`, for integers or booleans."""
    return apply(_bitwise_and, input, other)


_bitwise_or = elementwise("bitwise_or", Domain.INTEGERS_OR_BOOL, np.bitwise_or)


@elementwise_op
def bitwise_or(input: Operand, other: Operand) -> Tensor:
    """`input | other`, for integers or booleans."""
    return apply(_bitwise_or, input, other)


_bitwise_xor = elementwise("bitwise_xor", Domain.INTEGERS_OR_BOOL, np.bitwise_xor)


@elementwise_op
def bitwise_xor(input: Operand, other: Operand) -> Tensor:
    """`input ^ other`, for integers or booleans."""
    return apply(_bitwise_xor, input, other)


_bitwise_not = elementwise("bitwise_not", Domain.INTEGERS_OR_BOOL, np.invert)


@elementwise_op
def bitwise_not(input: Tensor) -> Tensor:
    """`~input`, for integers or booleans."""
    return apply(_bitwise_not, input)


def invert(input: Tensor) -> Tensor:
    """The operator `~`, for which a wrong dtype is a TypeError, as it is for Python's numbers."""
    if input._array.dtype.kind not in "biu":
        raise TypeError(f"~ needs a bool or integer tensor, but got {input.dtype}. Compare it: x == 0.")
    return _bitwise_not(input)


_left_shift = elementwise("left_shift", Domain.INTEGERS, np.left_shift)


@elementwise_op
def bitwise_left_shift(input: Operand, other: Operand) -> Tensor:
    """`input << other`."""
    return apply(_left_shift, input, other)


_right_shift = elementwise("right_shift", Domain.INTEGERS, np.right_shift)


@elementwise_op
def bitwise_right_shift(input: Operand, other: Operand) -> Tensor:
    """`input >> other`, which keeps the sign."""
    return apply(_right_shift, input, other)
