"""Angles, and the trigonometric and hyperbolic functions beyond `sin`, `cos` and `tanh`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ...backend.domains import Domain
from ...core.primitive import Primitive
from ...core.state import Value
from ..api import elementwise_op
from .compare import _where
from .complex import _complex, _require_parts
from .pointwise import _cos, _rsqrt, _sin
from .primitives import apply, elementwise

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "acos", "acosh", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "asin", "asinh", "atan",
    "atan2", "atanh", "cosh", "deg2rad", "hypot", "polar", "rad2deg", "sinc", "sinh", "tan",
]  # fmt: skip


_tan = elementwise("tan", Domain.AS_FLOAT_OR_COMPLEX, np.tan, x=lambda grad, out: grad * (1 + out * out))


@elementwise_op
def tan(input: Tensor) -> Tensor:
    """The tangent of an angle in radians."""
    return apply(_tan, input)


_asin = elementwise("asin", Domain.AS_FLOAT_OR_COMPLEX, np.arcsin, x=lambda grad, x: grad * _rsqrt(1 - x * x))


@elementwise_op
def asin(input: Tensor) -> Tensor:
    """The angle in radians whose sine is `input`."""
    return apply(_asin, input)


_acos = elementwise("acos", Domain.AS_FLOAT_OR_COMPLEX, np.arccos, x=lambda grad, x: -grad * _rsqrt(1 - x * x))


@elementwise_op
def acos(input: Tensor) -> Tensor:
    """The angle in radians whose cosine is `input`."""
    return apply(_acos, input)


_atan = elementwise("atan", Domain.AS_FLOAT_OR_COMPLEX, np.arctan, x=lambda grad, x: grad / (1 + x * x))


@elementwise_op
def atan(input: Tensor) -> Tensor:
    """The angle in radians whose tangent is `input`."""
    return apply(_atan, input)


_sinh: Primitive = elementwise("sinh", Domain.AS_FLOAT_OR_COMPLEX, np.sinh, x=lambda grad, x: grad * _cosh(x))


@elementwise_op
def sinh(input: Tensor) -> Tensor:
    """The hyperbolic sine."""
    return apply(_sinh, input)


_cosh: Primitive = elementwise("cosh", Domain.AS_FLOAT_OR_COMPLEX, np.cosh, x=lambda grad, x: grad * _sinh(x))


@elementwise_op
def cosh(input: Tensor) -> Tensor:
    """The hyperbolic cosine."""
    return apply(_cosh, input)


_asinh = elementwise("asinh", Domain.AS_FLOAT_OR_COMPLEX, np.arcsinh, x=lambda grad, x: grad * _rsqrt(x * x + 1))


@elementwise_op
def asinh(input: Tensor) -> Tensor:
    """The inverse of `sinh`."""
    return apply(_asinh, input)


_acosh = elementwise(
    "acosh", Domain.AS_FLOAT_OR_COMPLEX, np.arccosh, x=lambda grad, x: grad * _rsqrt(x - 1) * _rsqrt(x + 1)
)


@elementwise_op
def acosh(input: Tensor) -> Tensor:
    """The inverse of `cosh`."""
    return apply(_acosh, input)


_atanh = elementwise("atanh", Domain.AS_FLOAT_OR_COMPLEX, np.arctanh, x=lambda grad, x: grad / (1 - x * x))


@elementwise_op
def atanh(input: Tensor) -> Tensor:
    """The inverse of `tanh`."""
    return apply(_atanh, input)


_sinc = elementwise(
    "sinc",
    Domain.AS_FLOAT_OR_COMPLEX,
    lambda x: np.where(x == 0, 1, np.sin(math.pi * x) / (math.pi * x)),
    x=lambda grad, x, out: _where(x == 0, 0, grad * (_cos(math.pi * x) - out) / x),
)


@elementwise_op
def sinc(input: Tensor) -> Tensor:
    """`sin(π * input) / (π * input)`, and 1 at zero."""
    return apply(_sinc, input)


_deg2rad = elementwise("deg2rad", Domain.AS_FLOAT, np.deg2rad, x=lambda grad: grad * (math.pi / 180))


@elementwise_op
def deg2rad(input: Tensor) -> Tensor:
    """Degrees as radians."""
    return apply(_deg2rad, input)


_rad2deg = elementwise("rad2deg", Domain.AS_FLOAT, np.rad2deg, x=lambda grad: grad * (180 / math.pi))


@elementwise_op
def rad2deg(input: Tensor) -> Tensor:
    """Radians as degrees."""
    return apply(_rad2deg, input)


def _over_square(top: Value, x: Value, y: Value) -> Value:
    """`top / (x² + y²)`, and zero at the origin."""
    square = x * x + y * y
    return _where(square == 0, 0, top / square)


_atan2 = elementwise(
    "atan2",
    Domain.AS_FLOAT,
    np.arctan2,
    x=lambda grad, x, y: _over_square(grad * y, x, y),
    y=lambda grad, x, y: _over_square(-grad * x, x, y),
)


@elementwise_op
def atan2(input: Tensor, other: Tensor) -> Tensor:
    """The angle of the point whose y is `input` and whose x is `other`, from -π to π."""
    return apply(_atan2, input, other)


_hypot = elementwise(
    "hypot", Domain.FLOATS, np.hypot, x=lambda grad, x, out: grad * (x / out), y=lambda grad, y, out: grad * (y / out)
)


@elementwise_op
def hypot(input: Tensor, other: Tensor) -> Tensor:
    """`sqrt(input² + other²)`, without overflow in the squares."""
    return apply(_hypot, input, other)


@elementwise_op
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    """The complex numbers `abs * (cos(angle) + i * sin(angle))`."""
    _require_parts("polar", abs, angle)
    return _complex.named("PolarBackward0")(abs * _cos(angle), abs * _sin(angle))


arcsin = asin
arccos = acos
arctan = atan
arctan2 = atan2
arcsinh = asinh
arccosh = acosh
arctanh = atanh
