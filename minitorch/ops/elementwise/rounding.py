"""Rounding, and the parts of a floating-point number."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...backend.arrays import Array
from ...backend.domains import Domain
from ...core.primitive import Primitive, Trait
from ...core.state import is_tensor
from ..api import elementwise_op, op
from ..checks import integer, require_same_dtype
from ..operands import Operand
from .compare import _isfinite, _where
from .complex import view_as_complex, view_as_real
from .pointwise import _exp2
from .primitives import apply, elementwise, no_gradient, zero_gradient

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "ceil", "copysign", "fix", "floor", "frac", "frexp",
    "heaviside", "ldexp", "nan_to_num", "nextafter", "round", "signbit", "trunc",
]  # fmt: skip


def _whole(rounding: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """`rounding` for floats. Integers are whole already."""
    return lambda x: x.copy(order="K") if x.dtype.kind in "iu" else rounding(x)


_floor = elementwise("floor", Domain.REAL, _whole(np.floor), x=zero_gradient)


@elementwise_op
def floor(input: Tensor) -> Tensor:
    """The greatest whole number that is not above `input`."""
    return apply(_floor, input)


_ceil = elementwise("ceil", Domain.REAL, _whole(np.ceil), x=zero_gradient)


@elementwise_op
def ceil(input: Tensor) -> Tensor:
    """The least whole number that is not below `input`."""
    return apply(_ceil, input)


_trunc = elementwise("trunc", Domain.REAL, _whole(np.trunc), x=zero_gradient)


@elementwise_op
def trunc(input: Tensor) -> Tensor:
    """`input` rounded towards zero."""
    return apply(_trunc, input)


fix = trunc

_frac = elementwise("frac", Domain.FLOATS, lambda x: x - np.trunc(x), x=lambda grad: grad)


@elementwise_op
def frac(input: Tensor) -> Tensor:
    """What is left after the whole part, with the sign of `input`."""
    return apply(_frac, input)


_round = elementwise("round", Domain.REAL, _whole(np.rint), x=zero_gradient)
_round_up_scale = elementwise(
    "round_up_scale",
    Domain.FLOATS,
    lambda x, scale: np.rint(x * scale) / scale,
    grad_fn="RoundBackward1",
    x=zero_gradient,
)
_round_down_scale = elementwise(
    "round_down_scale",
    Domain.FLOATS,
    lambda x, scale: np.rint(x / scale) * scale,
    grad_fn="RoundBackward1",
    x=zero_gradient,
)


@elementwise_op
def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    """`input` rounded to `decimals` places, or to tens, hundreds... if that is negative. Ties go to the even digit."""
    if not integer(decimals, "decimals"):
        return apply(_round, input)
    Domain.FLOATS.require(input._array.dtype, "Round")
    return apply(_round_up_scale if decimals > 0 else _round_down_scale, input, 10.0 ** abs(decimals))


def _made_finite(x: Array, nan: float | None, posinf: float | None, neginf: float | None) -> Array:
    if x.dtype.kind in "biu":
        return x.copy(order="K")
    largest = np.nextafter(x.dtype.type(math.inf), x.dtype.type(0))
    result = np.where(np.isnan(x), x.dtype.type(nan or 0), x)
    result = np.where(x == math.inf, largest if posinf is None else x.dtype.type(posinf), result)
    return np.where(x == -math.inf, -largest if neginf is None else x.dtype.type(neginf), result)


_nan_to_num = Primitive("nan_to_num", _made_finite, Trait.ELEMENTWISE, x=lambda grad, x: _where(_isfinite(x), grad, 0))


@elementwise_op
def nan_to_num(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """`input` with NaN and the infinities replaced: by default with 0 and the extremes of its dtype."""
    Domain.NUMBERS_OR_BOOL.require(input._array.dtype, "nan_to_num")
    if input.dtype.is_complex:
        return view_as_complex(_nan_to_num(view_as_real(input), nan, posinf, neginf))
    return _nan_to_num(input, nan, posinf, neginf)


_signbit = elementwise("signbit", Domain.REAL_OR_BOOL, np.signbit)


@elementwise_op
def signbit(input: Tensor) -> Tensor:
    """Which elements have a minus sign, as -0.0 does."""
    return apply(_signbit, input)


_copysign = elementwise(
    "copysign", Domain.AS_FLOAT, np.copysign, x=lambda grad, x, out: grad * _where(x == 0, 0, out / x), y=zero_gradient
)


@elementwise_op
def copysign(input: Tensor, other: Operand) -> Tensor:
    """The magnitude of `input` with the sign of `other`."""
    return apply(_copysign.named(f"CopysignBackward{not is_tensor(other):d}"), input, other)


_heaviside = elementwise(
    "heaviside",
    Domain.REAL_OR_BOOL,
    lambda x, y: np.where(x == 0, y, (x > 0).astype(x.dtype)),
    x=no_gradient("heaviside"),
    y=no_gradient("heaviside"),
)


@elementwise_op
def heaviside(input: Tensor, values: Tensor) -> Tensor:
    """0 where `input` is negative, 1 where it is positive, and `values` where it is zero."""
    require_same_dtype("heaviside", input, values)
    return apply(_heaviside, input, values)


_nextafter = elementwise(
    "nextafter", Domain.FLOATS, np.nextafter, x=lambda grad, x, y: _where(x != y, grad, 0), y=zero_gradient
)


@elementwise_op
def nextafter(input: Tensor, other: Tensor) -> Tensor:
    """The float that comes next after `input`, in the direction of `other`."""
    return apply(_nextafter, input, other)


_ldexp = elementwise(
    "ldexp",
    Domain.AS_FLOAT_OR_COMPLEX,
    lambda x, y: x * np.exp2(y),
    x=lambda grad, y: grad * _exp2(y),
    y=lambda grad, out: grad * out * math.log(2),
)


@elementwise_op
def ldexp(input: Tensor, other: Tensor) -> Tensor:
    """`input * 2 ** other`, which undoes `frexp`."""
    return apply(_ldexp, input, other)


class _Parts(NamedTuple):
    mantissa: Tensor
    exponent: Tensor


_mantissa = elementwise(
    "mantissa",
    Domain.FLOATS,
    lambda x: np.frexp(x)[0],
    grad_fn="FrexpBackward0",
    x=lambda grad, x: grad / _exp2(_exponent(x)),
)
_exponent: Primitive = elementwise("exponent", Domain.FLOATS, lambda x: np.frexp(x)[1])


@op
def frexp(input: Tensor) -> _Parts:
    """A `mantissa` of magnitude in [0.5, 1) and an int32 `exponent`, with `input = mantissa * 2 ** exponent`."""
    return _Parts(apply(_mantissa, input), apply(_exponent, input))
