"""The in-place forms of the elementwise operations. All are methods, and those in `__all__` are functions too."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.mutation import update
from ..api import in_place
from ..legacy_args import factors_may_lead
from ..operands import Number, Operand
from ..special import functions as special
from . import arithmetic, bounds, compare, logic, pointwise, rounding, trigonometry

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "abs_", "acos_", "acosh_", "arccos_", "arccosh_", "arcsin_", "arcsinh_", "arctan_", "arctanh_", "asin_", "asinh_",
    "atan_", "atanh_", "ceil_", "clamp_", "clamp_max_", "clamp_min_", "clip_", "cos_", "cosh_", "deg2rad_", "erf_",
    "erfc_", "exp2_", "exp_", "expm1_", "fix_", "floor_", "frac_", "gcd_", "i0_", "lcm_", "ldexp_", "log1p_", "log2_",
    "log10_", "log_", "logit_", "nan_to_num_", "neg_", "negative_", "rad2deg_", "reciprocal_", "relu_", "round_",
    "rsqrt_", "sigmoid_", "sin_", "sinc_", "sinh_", "sqrt_", "square_", "tan_", "tanh_", "trunc_", "xlogy_",
]  # fmt: skip

mul_ = in_place(arithmetic.mul)
div_ = in_place(arithmetic.div)
gcd_ = in_place(arithmetic.gcd)
lcm_ = in_place(arithmetic.lcm)
pow_ = in_place(arithmetic.pow)
square_ = in_place(arithmetic.square)
true_divide_ = in_place(arithmetic.true_divide)
floor_divide_ = in_place(arithmetic.floor_divide)
remainder_ = in_place(arithmetic.remainder)
fmod_ = in_place(arithmetic.fmod)
lerp_ = in_place(arithmetic.lerp)

neg_ = in_place(pointwise.neg)
abs_ = in_place(pointwise.abs)
exp_ = in_place(pointwise.exp)
exp2_ = in_place(pointwise.exp2)
expm1_ = in_place(pointwise.expm1)
log_ = in_place(pointwise.log)
log2_ = in_place(pointwise.log2)
log10_ = in_place(pointwise.log10)
log1p_ = in_place(pointwise.log1p)
sqrt_ = in_place(pointwise.sqrt)
rsqrt_ = in_place(pointwise.rsqrt)
reciprocal_ = in_place(pointwise.reciprocal)
sin_ = in_place(pointwise.sin)
cos_ = in_place(pointwise.cos)
tanh_ = in_place(pointwise.tanh)
sigmoid_ = in_place(pointwise.sigmoid)
relu_ = in_place(pointwise.relu)
sign_ = in_place(pointwise.sign)
sgn_ = in_place(pointwise.sgn)

tan_ = in_place(trigonometry.tan)
asin_ = in_place(trigonometry.asin)
acos_ = in_place(trigonometry.acos)
atan_ = in_place(trigonometry.atan)
sinh_ = in_place(trigonometry.sinh)
cosh_ = in_place(trigonometry.cosh)
asinh_ = in_place(trigonometry.asinh)
acosh_ = in_place(trigonometry.acosh)
atanh_ = in_place(trigonometry.atanh)
sinc_ = in_place(trigonometry.sinc)
deg2rad_ = in_place(trigonometry.deg2rad)
rad2deg_ = in_place(trigonometry.rad2deg)
atan2_ = in_place(trigonometry.atan2)
hypot_ = in_place(trigonometry.hypot)

floor_ = in_place(rounding.floor)
ceil_ = in_place(rounding.ceil)
trunc_ = in_place(rounding.trunc)
frac_ = in_place(rounding.frac)
round_ = in_place(rounding.round)
clamp_ = in_place(bounds.clamp)
clamp_min_ = in_place(bounds.clamp_min)
clamp_max_ = in_place(bounds.clamp_max)
nan_to_num_ = in_place(rounding.nan_to_num)
ldexp_ = in_place(rounding.ldexp)
copysign_ = in_place(rounding.copysign)
heaviside_ = in_place(rounding.heaviside)
nextafter_ = in_place(rounding.nextafter)

erf_ = in_place(special.erf)
erfc_ = in_place(special.erfc)
i0_ = in_place(special.i0)
logit_ = in_place(special.logit)
xlogy_ = in_place(special.xlogy)
erfinv_ = in_place(special.erfinv)
lgamma_ = in_place(special.lgamma)
digamma_ = in_place(special.digamma)
mvlgamma_ = in_place(special.mvlgamma)
igamma_ = in_place(special.igamma)
igammac_ = in_place(special.igammac)

eq_ = in_place(compare.eq)
ne_ = in_place(compare.ne)
lt_ = in_place(compare.lt)
le_ = in_place(compare.le)
gt_ = in_place(compare.gt)
ge_ = in_place(compare.ge)
masked_fill_ = in_place(compare.masked_fill)

logical_and_ = in_place(logic.logical_and)
logical_or_ = in_place(logic.logical_or)
logical_xor_ = in_place(logic.logical_xor)
logical_not_ = in_place(logic.logical_not)
bitwise_and_ = in_place(logic.bitwise_and)
bitwise_or_ = in_place(logic.bitwise_or)
bitwise_xor_ = in_place(logic.bitwise_xor)
bitwise_not_ = in_place(logic.bitwise_not)
bitwise_left_shift_ = in_place(logic.bitwise_left_shift)
bitwise_right_shift_ = in_place(logic.bitwise_right_shift)


@factors_may_lead
def add_(input: Tensor, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`add`, in place."""
    return update(input, arithmetic.add, other, alpha=alpha)


@factors_may_lead
def sub_(input: Tensor, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`sub`, in place."""
    return update(input, arithmetic.sub, other, alpha=alpha)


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


def polygamma_(input: Tensor, n: int) -> Tensor:
    """`polygamma`, in place."""
    return update(input, special.polygamma_of, n)


subtract_ = sub_
multiply_ = mul_
divide_ = div_
negative_ = neg_
absolute_ = abs_
arcsin_ = asin_
arccos_ = acos_
arctan_ = atan_
arcsinh_ = asinh_
arccosh_ = acosh_
arctanh_ = atanh_
fix_ = trunc_
clip_ = clamp_
arctan2_ = atan2_
not_equal_ = ne_
less_ = lt_
less_equal_ = le_
greater_ = gt_
greater_equal_ = ge_
