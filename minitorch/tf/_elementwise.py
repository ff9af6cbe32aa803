"""Arithmetic, comparisons and the functions of one element."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import minitorch as mt

from ._spelling import Data, Same, Spelled, binary, passing, spelled, unary

__all__ = [
    "abs", "acos", "acosh", "add", "angle", "asin", "asinh", "atan", "atan2", "atanh", "ceil", "clip_by_value",
    "complex", "conj", "cos", "cosh", "digamma", "div", "divide", "divide_no_nan", "equal", "erf", "erfc", "erfinv",
    "exp", "expm1", "floor", "floordiv", "floormod", "greater", "greater_equal", "igamma", "igammac", "imag",
    "is_finite", "is_inf", "is_nan", "less", "less_equal", "lgamma", "log", "log1p", "logical_and", "logical_not",
    "logical_or", "logical_xor", "maximum", "minimum", "mod", "multiply", "multiply_no_nan", "negative", "not_equal",
    "pow", "real", "realdiv", "reciprocal", "reciprocal_no_nan", "rint", "round", "rsqrt", "scalar_mul", "sigmoid",
    "sign", "sin", "sinh", "sqrt", "square", "squared_difference", "subtract", "tan", "tanh", "truediv", "truncatediv",
    "truncatemod", "xlogy", "zeta",
]  # fmt: skip


def _is_integer(x: mt.Tensor) -> bool:
    return not (x.dtype.is_floating_point or x.dtype.is_complex)


@spelled
def truediv(x: Same, y: Same) -> mt.Tensor:
    """`x / y`. Integers of 32 bits or more give float64."""
    return x.double() / y.double() if _is_integer(x) and x.dtype.itemsize >= 4 else x / y


@spelled
def div(x: Same, y: Same) -> mt.Tensor:
    """`x // y` for integers, and `x / y` for the rest."""
    return x // y if _is_integer(x) else x / y


@spelled
def divide_no_nan(x: Same, y: Same) -> mt.Tensor:
    """`x / y`, and 0 where `y` is 0."""
    return mt.where(y == 0, 0, x / mt.where(y == 0, 1, y))


@spelled
def multiply_no_nan(x: Same, y: Same) -> mt.Tensor:
    """`x * y`, and 0 where `y` is 0, even if `x` is not finite there."""
    return mt.where((y == 0) & ~mt.isfinite(x), 0, x) * y


@spelled
def reciprocal_no_nan(x: Data) -> Any:
    """`1 / x`, and 0 where `x` is 0."""
    return divide_no_nan(1, x)


@spelled
def truncatediv(x: Same, y: Same) -> mt.Tensor:
    """`x / y`, rounded toward zero."""
    return mt.div(x, y, rounding_mode="trunc")


def _stepwise(function: Callable[[mt.Tensor], mt.Tensor]) -> Spelled:
    """A rounding function, whose gradient in TensorFlow is None rather than zero."""
    return unary(functools.wraps(function)(lambda x: function(x.detach())))


@spelled
def squared_difference(x: Same, y: Same) -> mt.Tensor:
    """`(x - y) ** 2`."""
    return mt.square(x - y)


@spelled
def maximum(x: Same, y: Same) -> mt.Tensor:
    """The larger of each pair. In a tie, `x` gets the whole gradient."""
    return mt.where((x >= y) | (x != x), x, y)


@spelled
def minimum(x: Same, y: Same) -> mt.Tensor:
    """The smaller of each pair. In a tie, `x` gets the whole gradient."""
    return mt.where((x <= y) | (x != x), x, y)


@spelled
def clip_by_value(t: Same, clip_value_min: Same, clip_value_max: Same) -> mt.Tensor:
    """Each element moved into the range between the two limits."""
    return mt.clamp(t, clip_value_min, clip_value_max)


@spelled
def complex(real: Same, imag: Same) -> mt.Tensor:
    """`real + imag * 1j`."""
    return mt.complex(real, imag)


@spelled
def imag(input: Data) -> mt.Tensor:
    """The imaginary part, which for a real tensor is zero."""
    return mt.imag(input) if input.dtype.is_complex else mt.zeros_like(input)


real = spelled(mt.real, "Data")
angle = spelled(mt.angle, "Data")
atan2 = passing(mt.atan2, y="Same", x="Same")

divide = realdiv = truediv
add = binary(operator.add)
subtract = binary(operator.sub)
multiply = binary(operator.mul)
floordiv = binary(mt.floor_divide)
mod = floormod = binary(mt.remainder)
truncatemod = binary(mt.fmod)
scalar_mul = passing(operator.mul, scalar="Same", x="Same")
igamma = passing(mt.igamma, a="Same", x="Same")
igammac = passing(mt.igammac, a="Same", x="Same")
zeta = passing(mt.special.zeta, x="Same", q="Same")
pow = binary(mt.pow)
xlogy = binary(mt.xlogy)
equal = binary(mt.eq)
not_equal = binary(mt.ne)
less = binary(mt.lt)
less_equal = binary(mt.le)
greater = binary(mt.gt)
greater_equal = binary(mt.ge)
logical_and = binary(mt.logical_and)
logical_or = binary(mt.logical_or)
logical_xor = binary(mt.logical_xor)

logical_not = unary(mt.logical_not)
negative = unary(mt.neg)
is_nan = unary(mt.isnan)
is_inf = unary(mt.isinf)
is_finite = unary(mt.isfinite)
sign = unary(mt.sgn)
round = rint = _stepwise(mt.round)
abs = unary(mt.abs)
reciprocal = unary(mt.reciprocal)
square = unary(mt.square)
sqrt = unary(mt.sqrt)
rsqrt = unary(mt.rsqrt)
exp = unary(mt.exp)
expm1 = unary(mt.expm1)
log = unary(mt.log)
log1p = unary(mt.log1p)
ceil = _stepwise(mt.ceil)
floor = _stepwise(mt.floor)
sin = unary(mt.sin)
cos = unary(mt.cos)
tan = unary(mt.tan)
asin = unary(mt.asin)
acos = unary(mt.acos)
atan = unary(mt.atan)
sinh = unary(mt.sinh)
cosh = unary(mt.cosh)
tanh = unary(mt.tanh)
asinh = unary(mt.asinh)
acosh = unary(mt.acosh)
atanh = unary(mt.atanh)
sigmoid = unary(mt.sigmoid)
erf = unary(mt.erf)
erfc = unary(mt.erfc)
erfinv = unary(mt.erfinv)
lgamma = unary(mt.lgamma)
digamma = unary(mt.digamma)
conj = unary(mt.conj)
