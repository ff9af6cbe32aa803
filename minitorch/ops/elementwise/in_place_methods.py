"""The in-place forms of elementwise operations that are offered only as methods."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.mutation import update
from ..legacy_args import factors_may_lead
from ..operands import Number, Operand
from ..special import functions as special
from . import arithmetic, compare, logic, pointwise, rounding, trigonometry

if TYPE_CHECKING:
    from ..._tensor import Tensor


def true_divide_(input: Tensor, other: Operand) -> Tensor:
    """`true_divide`, in place."""
    return update(input, arithmetic.true_divide, other)


def floor_divide_(input: Tensor, other: Operand) -> Tensor:
    """`floor_divide`, in place."""
    return update(input, arithmetic.floor_divide, other)


def remainder_(input: Tensor, other: Operand) -> Tensor:
    """`remainder`, in place."""
    return update(input, arithmetic.remainder, other)


def fmod_(input: Tensor, other: Operand) -> Tensor:
    """`fmod`, in place."""
    return update(input, arithmetic.fmod, other)


def float_power_(input: Tensor, exponent: Operand) -> Tensor:
    """`float_power`, in place."""
    if input._array.dtype.char not in "dD":
        raise RuntimeError(f"float_power_() needs a float64 or complex128 tensor, but got {input.dtype}.")
    return update(input, arithmetic.float_power, exponent)


@factors_may_lead
def addcmul_(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1) -> Tensor:
    """`addcmul`, in place."""
    return update(input, arithmetic.addcmul, tensor1, tensor2, value=value)


@factors_may_lead
def addcdiv_(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1) -> Tensor:
    """`addcdiv`, in place."""
    return update(input, arithmetic.addcdiv, tensor1, tensor2, value=value)


def lerp_(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    """`lerp`, in place."""
    return update(input, arithmetic.lerp, end, weight)


def sign_(input: Tensor) -> Tensor:
    """`sign`, in place."""
    return update(input, pointwise.sign)


def sgn_(input: Tensor) -> Tensor:
    """`sgn`, in place."""
    return update(input, pointwise.sgn)


def atan2_(input: Tensor, other: Tensor) -> Tensor:
    """`atan2`, in place."""
    return update(input, trigonometry.atan2, other)


def hypot_(input: Tensor, other: Tensor) -> Tensor:
    """`hypot`, in place."""
    return update(input, trigonometry.hypot, other)


def copysign_(input: Tensor, other: Operand) -> Tensor:
    """`copysign`, in place."""
    return update(input, rounding.copysign, other)


def heaviside_(input: Tensor, values: Tensor) -> Tensor:
    """`heaviside`, in place."""
    return update(input, rounding.heaviside, values)


def nextafter_(input: Tensor, other: Tensor) -> Tensor:
    """`nextafter`, in place."""
    return update(input, rounding.nextafter, other)


def erfinv_(input: Tensor) -> Tensor:
    """`erfinv`, in place."""
    return update(input, special.erfinv)


def lgamma_(input: Tensor) -> Tensor:
    """`lgamma`, in place."""
    return update(input, special.lgamma)


def digamma_(input: Tensor) -> Tensor:
    """`digamma`, in place."""
    return update(input, special.digamma)


def polygamma_(input: Tensor, n: int) -> Tensor:
    """`polygamma`, in place."""
    return update(input, special.polygamma_of, n)


def mvlgamma_(input: Tensor, p: int) -> Tensor:
    """`mvlgamma`, in place."""
    return update(input, special.mvlgamma, p)


def igamma_(input: Tensor, other: Tensor) -> Tensor:
    """`igamma`, in place."""
    return update(input, special.igamma, other)


def igammac_(input: Tensor, other: Tensor) -> Tensor:
    """`igammac`, in place."""
    return update(input, special.igammac, other)


def eq_(input: Tensor, other: Operand) -> Tensor:
    """`eq`, in place."""
    return update(input, compare.eq, other)


def ne_(input: Tensor, other: Operand) -> Tensor:
    """`ne`, in place."""
    return update(input, compare.ne, other)


def lt_(input: Tensor, other: Operand) -> Tensor:
    """`lt`, in place."""
    return update(input, compare.lt, other)


def le_(input: Tensor, other: Operand) -> Tensor:
    """`le`, in place."""
    return update(input, compare.le, other)


def gt_(input: Tensor, other: Operand) -> Tensor:
    """`gt`, in place."""
    return update(input, compare.gt, other)


def ge_(input: Tensor, other: Operand) -> Tensor:
    """`ge`, in place."""
    return update(input, compare.ge, other)


def masked_fill_(input: Tensor, mask: Tensor, value: Operand) -> Tensor:
    """`masked_fill`, in place."""
    return update(input, compare.masked_fill, mask, value)


def logical_and_(input: Tensor, other: Tensor) -> Tensor:
    """`logical_and`, in place."""
    return update(input, logic.logical_and, other)


def logical_or_(input: Tensor, other: Tensor) -> Tensor:
    """`logical_or`, in place."""
    return update(input, logic.logical_or, other)


def logical_xor_(input: Tensor, other: Tensor) -> Tensor:
    """`logical_xor`, in place."""
    return update(input, logic.logical_xor, other)


def logical_not_(input: Tensor) -> Tensor:
    """`logical_not`, in place."""
    return update(input, logic.logical_not)


def bitwise_and_(input: Tensor, other: Operand) -> Tensor:
    """`bitwise_and`, in place."""
    return update(input, logic.bitwise_and, other)


def bitwise_or_(input: Tensor, other: Operand) -> Tensor:
    """`bitwise_or`, in place."""
    return update(input, logic.bitwise_or, other)


def bitwise_xor_(input: Tensor, other: Operand) -> Tensor:
    """`bitwise_xor`, in place."""
    return update(input, logic.bitwise_xor, other)


def bitwise_not_(input: Tensor) -> Tensor:
    """`bitwise_not`, in place."""
    return update(input, logic.bitwise_not)


def bitwise_left_shift_(input: Tensor, other: Operand) -> Tensor:
    """`bitwise_left_shift`, in place."""
    return update(input, logic.bitwise_left_shift, other)


def bitwise_right_shift_(input: Tensor, other: Operand) -> Tensor:
    """`bitwise_right_shift`, in place."""
    return update(input, logic.bitwise_right_shift, other)


arctan2_ = atan2_
not_equal_ = ne_
less_ = lt_
less_equal_ = le_
greater_ = gt_
greater_equal_ = ge_
