"""The in-place forms of arithmetic, and of the elementwise operations that have one as a function too."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.mutation import update
from ..legacy_args import factors_may_lead
from ..operands import Number, Operand
from ..special import functions as special
from . import arithmetic, pointwise, rounding, trigonometry

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "abs_", "acos_", "acosh_", "arccos_", "arccosh_", "arcsin_", "arcsinh_", "arctan_", "arctanh_", "asin_", "asinh_",
    "atan_", "atanh_", "ceil_", "clamp_", "clamp_max_", "clamp_min_", "clip_", "cos_", "cosh_", "deg2rad_", "erf_",
    "erfc_", "exp2_", "exp_", "expm1_", "fix_", "floor_", "frac_", "gcd_", "i0_", "lcm_", "ldexp_", "log1p_", "log2_",
    "log10_", "log_", "logit_", "nan_to_num_", "neg_", "negative_", "rad2deg_", "reciprocal_", "relu_", "round_",
    "rsqrt_", "sigmoid_", "sin_", "sinc_", "sinh_", "sqrt_", "square_", "tan_", "tanh_", "trunc_", "xlogy_",
]  # fmt: skip


@factors_may_lead
def add_(input: Tensor, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`add`, in place."""
    return update(input, arithmetic.add, other, alpha=alpha)


@factors_may_lead
def sub_(input: Tensor, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`sub`, in place."""
    return update(input, arithmetic.sub, other, alpha=alpha)


def mul_(input: Tensor, other: Operand) -> Tensor:
    """`mul`, in place."""
    return update(input, arithmetic.mul, other)


def div_(input: Tensor, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    """`div`, in place."""
    return update(input, arithmetic.div, other, rounding_mode=rounding_mode)


def gcd_(input: Tensor, other: Tensor) -> Tensor:
    """`gcd`, in place."""
    return update(input, arithmetic.gcd, other)


def lcm_(input: Tensor, other: Tensor) -> Tensor:
    """`lcm`, in place."""
    return update(input, arithmetic.lcm, other)


def pow_(input: Tensor, exponent: Operand) -> Tensor:
    """`pow`, in place."""
    return update(input, arithmetic.pow, exponent)


def square_(input: Tensor) -> Tensor:
    """`square`, in place."""
    return update(input, arithmetic.square)


def neg_(input: Tensor) -> Tensor:
    """`neg`, in place."""
    return update(input, pointwise.neg)


def abs_(input: Tensor) -> Tensor:
    """`abs`, in place."""
    return update(input, pointwise.abs)


def exp_(input: Tensor) -> Tensor:
    """`exp`, in place."""
    return update(input, pointwise.exp)


def exp2_(input: Tensor) -> Tensor:
    """`exp2`, in place."""
    return update(input, pointwise.exp2)


def expm1_(input: Tensor) -> Tensor:
    """`expm1`, in place."""
    return update(input, pointwise.expm1)


def log_(input: Tensor) -> Tensor:
    """`log`, in place."""
    return update(input, pointwise.log)


def log2_(input: Tensor) -> Tensor:
    """`log2`, in place."""
    return update(input, pointwise.log2)


def log10_(input: Tensor) -> Tensor:
    """`log10`, in place."""
    return update(input, pointwise.log10)


def log1p_(input: Tensor) -> Tensor:
    """`log1p`, in place."""
    return update(input, pointwise.log1p)


def sqrt_(input: Tensor) -> Tensor:
    """`sqrt`, in place."""
    return update(input, pointwise.sqrt)


def rsqrt_(input: Tensor) -> Tensor:
    """`rsqrt`, in place."""
    return update(input, pointwise.rsqrt)


def reciprocal_(input: Tensor) -> Tensor:
    """`reciprocal`, in place."""
    return update(input, pointwise.reciprocal)


def sin_(input: Tensor) -> Tensor:
    """`sin`, in place."""
    return update(input, pointwise.sin)


def cos_(input: Tensor) -> Tensor:
    """`cos`, in place."""
    return update(input, pointwise.cos)


def tanh_(input: Tensor) -> Tensor:
    """`tanh`, in place."""
    return update(input, pointwise.tanh)


def sigmoid_(input: Tensor) -> Tensor:
    """`sigmoid`, in place."""
    return update(input, pointwise.sigmoid)


def relu_(input: Tensor) -> Tensor:
    """`relu`, in place."""
    return update(input, pointwise.relu)


def tan_(input: Tensor) -> Tensor:
    """`tan`, in place."""
    return update(input, trigonometry.tan)


def asin_(input: Tensor) -> Tensor:
    """`asin`, in place."""
    return update(input, trigonometry.asin)


def acos_(input: Tensor) -> Tensor:
    """`acos`, in place."""
    return update(input, trigonometry.acos)


def atan_(input: Tensor) -> Tensor:
    """`atan`, in place."""
    return update(input, trigonometry.atan)


def sinh_(input: Tensor) -> Tensor:
    """`sinh`, in place."""
    return update(input, trigonometry.sinh)


def cosh_(input: Tensor) -> Tensor:
    """`cosh`, in place."""
    return update(input, trigonometry.cosh)


def asinh_(input: Tensor) -> Tensor:
    """`asinh`, in place."""
    return update(input, trigonometry.asinh)


def acosh_(input: Tensor) -> Tensor:
    """`acosh`, in place."""
    return update(input, trigonometry.acosh)


def atanh_(input: Tensor) -> Tensor:
    """`atanh`, in place."""
    return update(input, trigonometry.atanh)


def sinc_(input: Tensor) -> Tensor:
    """`sinc`, in place."""
    return update(input, trigonometry.sinc)


def deg2rad_(input: Tensor) -> Tensor:
    """`deg2rad`, in place."""
    return update(input, trigonometry.deg2rad)


def rad2deg_(input: Tensor) -> Tensor:
    """`rad2deg`, in place."""
    return update(input, trigonometry.rad2deg)


def floor_(input: Tensor) -> Tensor:
    """`floor`, in place."""
    return update(input, rounding.floor)


def ceil_(input: Tensor) -> Tensor:
    """`ceil`, in place."""
    return update(input, rounding.ceil)


def trunc_(input: Tensor) -> Tensor:
    """`trunc`, in place."""
    return update(input, rounding.trunc)


def frac_(input: Tensor) -> Tensor:
    """`frac`, in place."""
    return update(input, rounding.frac)


def round_(input: Tensor, *, decimals: int = 0) -> Tensor:
    """`round`, in place."""
    return update(input, rounding.round, decimals=decimals)


def clamp_(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """`clamp`, in place."""
    return update(input, rounding.clamp, min, max)


def clamp_min_(input: Tensor, min: Operand) -> Tensor:
    """`clamp_min`, in place."""
    return update(input, rounding.clamp_min, min)


def clamp_max_(input: Tensor, max: Operand) -> Tensor:
    """`clamp_max`, in place."""
    return update(input, rounding.clamp_max, max)


def nan_to_num_(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """`nan_to_num`, in place."""
    return update(input, rounding.nan_to_num, nan, posinf, neginf)


def ldexp_(input: Tensor, other: Tensor) -> Tensor:
    """`ldexp`, in place."""
    return update(input, rounding.ldexp, other)


def erf_(input: Tensor) -> Tensor:
    """`erf`, in place."""
    return update(input, special.erf)


def erfc_(input: Tensor) -> Tensor:
    """`erfc`, in place."""
    return update(input, special.erfc)


def i0_(input: Tensor) -> Tensor:
    """`i0`, in place."""
    return update(input, special.i0)


def logit_(input: Tensor, eps: float | None = None) -> Tensor:
    """`logit`, in place."""
    return update(input, special.logit, eps)


def xlogy_(input: Tensor, other: Operand) -> Tensor:
    """`xlogy`, in place."""
    return update(input, special.xlogy, other)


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
