"""The methods and operators that work element by element."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, cast

from ...backend import dtypes
from ...ops.api import Operator, operator, reflected
from ...ops.elementwise import (
    arithmetic,
    bounds,
    compare,
    complex,
    in_place,
    logic,
    pointwise,
    rounding,
    trigonometry,
)
from ...ops.neural import piecewise
from ...ops.operands import Operand
from ...ops.special import functions as special

if TYPE_CHECKING:
    from .. import Tensor


def _equality(comparison: Callable[..., Tensor]) -> Operator:
    """`==` or `!=`. Numbers differ from a string as they do from None, so that `x == "auto"` is just False."""
    method = operator(comparison)

    def compared(self: Tensor, other: Operand) -> Any:
        return NotImplemented if isinstance(other, str) and self.dtype is not dtypes.string else method(self, other)

    return compared


class ElementwiseMethods:
    add = arithmetic.add
    sub = arithmetic.sub
    subtract = arithmetic.subtract
    mul = arithmetic.mul
    multiply = arithmetic.multiply
    div = arithmetic.div
    divide = arithmetic.divide
    true_divide = arithmetic.true_divide
    floor_divide = arithmetic.floor_divide
    remainder = arithmetic.remainder
    fmod = arithmetic.fmod
    gcd = arithmetic.gcd
    lcm = arithmetic.lcm
    pow = arithmetic.pow
    square = arithmetic.square
    float_power = arithmetic.float_power
    addcmul = arithmetic.addcmul
    addcdiv = arithmetic.addcdiv
    lerp = arithmetic.lerp

    neg = pointwise.neg
    negative = pointwise.negative
    positive = pointwise.positive
    abs = pointwise.abs
    absolute = pointwise.absolute
    sign = pointwise.sign
    sgn = pointwise.sgn
    exp = pointwise.exp
    exp2 = pointwise.exp2
    expm1 = pointwise.expm1
    log = pointwise.log
    log2 = pointwise.log2
    log10 = pointwise.log10
    log1p = pointwise.log1p
    sqrt = pointwise.sqrt
    rsqrt = pointwise.rsqrt
    reciprocal = pointwise.reciprocal
    sin = pointwise.sin
    cos = pointwise.cos
    tanh = pointwise.tanh
    sigmoid = pointwise.sigmoid
    relu = pointwise.relu
    prelu = piecewise.prelu
    hardshrink = piecewise.hardshrink

    tan = trigonometry.tan
    asin = trigonometry.asin
    acos = trigonometry.acos
    atan = trigonometry.atan
    sinh = trigonometry.sinh
    cosh = trigonometry.cosh
    asinh = trigonometry.asinh
    acosh = trigonometry.acosh
    atanh = trigonometry.atanh
    sinc = trigonometry.sinc
    deg2rad = trigonometry.deg2rad
    rad2deg = trigonometry.rad2deg
    atan2 = trigonometry.atan2
    hypot = trigonometry.hypot
    arcsin = trigonometry.arcsin
    arccos = trigonometry.arccos
    arctan = trigonometry.arctan
    arctan2 = trigonometry.arctan2
    arcsinh = trigonometry.arcsinh
    arccosh = trigonometry.arccosh
    arctanh = trigonometry.arctanh

    floor = rounding.floor
    ceil = rounding.ceil
    trunc = rounding.trunc
    fix = rounding.fix
    frac = rounding.frac
    round = rounding.round
    maximum = bounds.maximum
    minimum = bounds.minimum
    fmax = bounds.fmax
    fmin = bounds.fmin
    clamp = bounds.clamp
    clip = bounds.clip
    clamp_min = bounds.clamp_min
    clamp_max = bounds.clamp_max
    nan_to_num = rounding.nan_to_num
    signbit = rounding.signbit
    copysign = rounding.copysign
    heaviside = rounding.heaviside
    nextafter = rounding.nextafter
    ldexp = rounding.ldexp
    frexp = rounding.frexp

    erf = special.erf
    erfc = special.erfc
    erfinv = special.erfinv
    lgamma = special.lgamma
    digamma = special.digamma
    polygamma = special.polygamma_of
    mvlgamma = special.mvlgamma
    igamma = special.igamma
    igammac = special.igammac
    i0 = special.i0
    logit = special.logit
    xlogy = special.xlogy
    logaddexp = special.logaddexp
    logaddexp2 = special.logaddexp2

    conj = complex.conj
    conj_physical = complex.conj_physical
    resolve_conj = complex.resolve_conj
    resolve_neg = complex.resolve_neg
    angle = complex.angle

    eq = compare.eq
    ne = compare.ne
    lt = compare.lt
    le = compare.le
    gt = compare.gt
    ge = compare.ge
    not_equal = compare.not_equal
    less = compare.less
    less_equal = compare.less_equal
    greater = compare.greater
    greater_equal = compare.greater_equal
    isnan = compare.isnan
    isinf = compare.isinf
    isfinite = compare.isfinite
    isposinf = compare.isposinf
    isneginf = compare.isneginf
    isreal = compare.isreal
    isclose = compare.isclose
    allclose = compare.allclose
    equal = compare.equal
    where = compare.keep_where
    masked_fill = compare.masked_fill

    logical_and = logic.logical_and
    logical_or = logic.logical_or
    logical_xor = logic.logical_xor
    logical_not = logic.logical_not
    bitwise_and = logic.bitwise_and
    bitwise_or = logic.bitwise_or
    bitwise_xor = logic.bitwise_xor
    bitwise_not = logic.bitwise_not
    bitwise_left_shift = logic.bitwise_left_shift
    bitwise_right_shift = logic.bitwise_right_shift

    abs_ = in_place.abs_
    absolute_ = in_place.absolute_
    acos_ = in_place.acos_
    acosh_ = in_place.acosh_
    add_ = in_place.add_
    arccos_ = in_place.arccos_
    arccosh_ = in_place.arccosh_
    arcsin_ = in_place.arcsin_
    arcsinh_ = in_place.arcsinh_
    arctan_ = in_place.arctan_
    arctanh_ = in_place.arctanh_
    asin_ = in_place.asin_
    asinh_ = in_place.asinh_
    atan_ = in_place.atan_
    atanh_ = in_place.atanh_
    ceil_ = in_place.ceil_
    clamp_ = in_place.clamp_
    clamp_max_ = in_place.clamp_max_
    clamp_min_ = in_place.clamp_min_
    clip_ = in_place.clip_
    cos_ = in_place.cos_
    cosh_ = in_place.cosh_
    deg2rad_ = in_place.deg2rad_
    div_ = in_place.div_
    divide_ = in_place.divide_
    erf_ = in_place.erf_
    erfc_ = in_place.erfc_
    exp_ = in_place.exp_
    exp2_ = in_place.exp2_
    expm1_ = in_place.expm1_
    fix_ = in_place.fix_
    floor_ = in_place.floor_
    frac_ = in_place.frac_
    gcd_ = in_place.gcd_
    i0_ = in_place.i0_
    lcm_ = in_place.lcm_
    ldexp_ = in_place.ldexp_
    log_ = in_place.log_
    log10_ = in_place.log10_
    log1p_ = in_place.log1p_
    log2_ = in_place.log2_
    logit_ = in_place.logit_
    mul_ = in_place.mul_
    multiply_ = in_place.multiply_
    nan_to_num_ = in_place.nan_to_num_
    neg_ = in_place.neg_
    negative_ = in_place.negative_
    pow_ = in_place.pow_
    rad2deg_ = in_place.rad2deg_
    reciprocal_ = in_place.reciprocal_
    relu_ = in_place.relu_
    round_ = in_place.round_
    rsqrt_ = in_place.rsqrt_
    sigmoid_ = in_place.sigmoid_
    sin_ = in_place.sin_
    sinc_ = in_place.sinc_
    sinh_ = in_place.sinh_
    sqrt_ = in_place.sqrt_
    square_ = in_place.square_
    sub_ = in_place.sub_
    subtract_ = in_place.subtract_
    tan_ = in_place.tan_
    tanh_ = in_place.tanh_
    trunc_ = in_place.trunc_
    xlogy_ = in_place.xlogy_
    addcdiv_ = in_place.addcdiv_
    addcmul_ = in_place.addcmul_
    arctan2_ = in_place.arctan2_
    atan2_ = in_place.atan2_
    bitwise_and_ = in_place.bitwise_and_
    bitwise_left_shift_ = in_place.bitwise_left_shift_
    bitwise_not_ = in_place.bitwise_not_
    bitwise_or_ = in_place.bitwise_or_
    bitwise_right_shift_ = in_place.bitwise_right_shift_
    bitwise_xor_ = in_place.bitwise_xor_
    copysign_ = in_place.copysign_
    digamma_ = in_place.digamma_
    eq_ = in_place.eq_
    erfinv_ = in_place.erfinv_
    float_power_ = in_place.float_power_
    floor_divide_ = in_place.floor_divide_
    fmod_ = in_place.fmod_
    ge_ = in_place.ge_
    greater_ = in_place.greater_
    greater_equal_ = in_place.greater_equal_
    gt_ = in_place.gt_
    heaviside_ = in_place.heaviside_
    hypot_ = in_place.hypot_
    igamma_ = in_place.igamma_
    igammac_ = in_place.igammac_
    le_ = in_place.le_
    lerp_ = in_place.lerp_
    less_ = in_place.less_
    less_equal_ = in_place.less_equal_
    lgamma_ = in_place.lgamma_
    logical_and_ = in_place.logical_and_
    logical_not_ = in_place.logical_not_
    logical_or_ = in_place.logical_or_
    logical_xor_ = in_place.logical_xor_
    lt_ = in_place.lt_
    masked_fill_ = in_place.masked_fill_
    mvlgamma_ = in_place.mvlgamma_
    ne_ = in_place.ne_
    nextafter_ = in_place.nextafter_
    not_equal_ = in_place.not_equal_
    polygamma_ = in_place.polygamma_
    remainder_ = in_place.remainder_
    sgn_ = in_place.sgn_
    sign_ = in_place.sign_
    true_divide_ = in_place.true_divide_

    __add__: ClassVar[Operator] = operator(arithmetic.add)
    __radd__: ClassVar[Operator] = reflected(arithmetic.add)
    __iadd__: ClassVar[Operator] = operator(in_place.add_)
    __sub__: ClassVar[Operator] = operator(arithmetic.sub)
    __rsub__: ClassVar[Operator] = operator(arithmetic.rsub)
    __isub__: ClassVar[Operator] = operator(in_place.sub_)
    __mul__: ClassVar[Operator] = operator(arithmetic.mul)
    __rmul__: ClassVar[Operator] = operator(arithmetic.mul)  # the tensor comes first in `next_functions`
    __imul__: ClassVar[Operator] = operator(in_place.mul_)
    __truediv__: ClassVar[Operator] = operator(arithmetic.div)
    __rtruediv__: ClassVar[Operator] = operator(arithmetic.rdiv)
    __rdiv__: ClassVar[Operator] = __rtruediv__
    __itruediv__: ClassVar[Operator] = operator(in_place.div_)
    __floordiv__: ClassVar[Operator] = operator(arithmetic.floor_divide)
    __rfloordiv__: ClassVar[Operator] = reflected(arithmetic.floor_divide)
    __ifloordiv__: ClassVar[Operator] = operator(in_place.floor_divide_)
    __mod__: ClassVar[Operator] = operator(arithmetic.remainder)
    __rmod__: ClassVar[Operator] = reflected(arithmetic.remainder)
    __imod__: ClassVar[Operator] = operator(in_place.remainder_)
    __pow__: ClassVar[Operator] = operator(arithmetic.pow)
    __rpow__: ClassVar[Operator] = reflected(arithmetic.pow)
    __ipow__: ClassVar[Operator] = operator(in_place.pow_)
    __and__: ClassVar[Operator] = operator(logic.bitwise_and)
    __rand__: ClassVar[Operator] = reflected(logic.bitwise_and)
    __iand__: ClassVar[Operator] = operator(in_place.bitwise_and_)
    __or__: ClassVar[Operator] = operator(logic.bitwise_or)
    __ror__: ClassVar[Operator] = reflected(logic.bitwise_or)
    __ior__: ClassVar[Operator] = operator(in_place.bitwise_or_)
    __xor__: ClassVar[Operator] = operator(logic.bitwise_xor)
    __rxor__: ClassVar[Operator] = reflected(logic.bitwise_xor)
    __ixor__: ClassVar[Operator] = operator(in_place.bitwise_xor_)
    __lshift__: ClassVar[Operator] = operator(logic.bitwise_left_shift)
    __rlshift__: ClassVar[Operator] = reflected(logic.bitwise_left_shift)
    __ilshift__: ClassVar[Operator] = operator(in_place.bitwise_left_shift_)
    __rshift__: ClassVar[Operator] = operator(logic.bitwise_right_shift)
    __rrshift__: ClassVar[Operator] = reflected(logic.bitwise_right_shift)
    __irshift__: ClassVar[Operator] = operator(in_place.bitwise_right_shift_)
    __eq__: ClassVar[Operator] = _equality(compare.eq)  # type: ignore[assignment]
    __ne__: ClassVar[Operator] = _equality(compare.ne)  # type: ignore[assignment]
    __lt__: ClassVar[Operator] = operator(compare.lt)
    __le__: ClassVar[Operator] = operator(compare.le)
    __gt__: ClassVar[Operator] = operator(compare.gt)
    __ge__: ClassVar[Operator] = operator(compare.ge)
    __neg__ = pointwise.neg
    __pos__ = pointwise.positive
    __abs__ = pointwise.abs
    __invert__ = logic.invert

    @property
    def real(self) -> Tensor:
        """The real parts, as a view."""
        return complex.real(cast("Tensor", self))

    @real.setter
    def real(self, value: Tensor | float) -> None:
        self.real[...] = value

    @property
    def imag(self) -> Tensor:
        """The imaginary parts, as a view."""
        return complex.imag(cast("Tensor", self))

    @imag.setter
    def imag(self, value: Tensor | float) -> None:
        self.imag[...] = value
