"""Angles, and the trigonometric and hyperbolic functions beyond `sin`, `cos` and `tanh`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ...core.graph import label
from ...core.state import Value
from ..api import elementwise
from .compare import _where
from .complex import _complex, _require_parts
from .pointwise import _cos, _rsqrt, _sin
from .primitives import Domain, Formula

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "acos", "acosh", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "asin", "asinh", "atan",
    "atan2", "atanh", "cosh", "deg2rad", "hypot", "polar", "rad2deg", "sinc", "sinh", "tan",
]  # fmt: skip


_tan = Formula("TanBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.tan, x=lambda grad, out: grad * (1 + out * out))


@elementwise
def tan(input: Tensor) -> Tensor:
    """The tangent of an angle in radians."""
    return _tan.of(input)


_asin = Formula("AsinBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.arcsin, x=lambda grad, x: grad * _rsqrt(1 - x * x))


@elementwise
def asin(input: Tensor) -> Tensor:
    """The angle in radians whose sine is `input`."""
    return _asin.of(input)


_acos = Formula("AcosBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.arccos, x=lambda grad, x: -grad * _rsqrt(1 - x * x))


@elementwise
def acos(input: Tensor) -> Tensor:
    """The angle in radians whose cosine is `input`."""
    return _acos.of(input)


_atan = Formula("AtanBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.arctan, x=lambda grad, x: grad / (1 + x * x))


@elementwise
def atan(input: Tensor) -> Tensor:
    """The angle in radians whose tangent is `input`."""
    return _atan.of(input)


_sinh: Formula = Formula("SinhBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.sinh, x=lambda grad, x: grad * _cosh(x))


@elementwise
def sinh(input: Tensor) -> Tensor:
    """The hyperbolic sine."""
    return _sinh.of(input)


_cosh: Formula = Formula("CoshBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.cosh, x=lambda grad, x: grad * _sinh(x))


@elementwise
def cosh(input: Tensor) -> Tensor:
    """The hyperbolic cosine."""
    return _cosh.of(input)


_asinh = Formula("AsinhBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.arcsinh, x=lambda grad, x: grad * _rsqrt(x * x + 1))


@elementwise
def asinh(input: Tensor) -> Tensor:
    """The inverse of `sinh`."""
    return _asinh.of(input)


_acosh = Formula(
    "AcoshBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.arccosh, x=lambda grad, x: grad * _rsqrt(x - 1) * _rsqrt(x + 1)
)


@elementwise
def acosh(input: Tensor) -> Tensor:
    """The inverse of `cosh`."""
    return _acosh.of(input)


_atanh = Formula("AtanhBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.arctanh, x=lambda grad, x: grad / (1 - x * x))


@elementwise
def atanh(input: Tensor) -> Tensor:
    """The inverse of `tanh`."""
    return _atanh.of(input)


_sinc = Formula(
    "SincBackward0",
    Domain.AS_FLOAT_OR_COMPLEX,
    lambda x: np.where(x == 0, 1, np.sin(math.pi * x) / (math.pi * x)),
    x=lambda grad, x, out: _where(x == 0, 0, grad * (_cos(math.pi * x) - out) / x),
)


@elementwise
def sinc(input: Tensor) -> Tensor:
    """`sin(π * input) / (π * input)`, and 1 at zero."""
    return _sinc.of(input)


_deg2rad = Formula("Deg2RadBackward0", Domain.AS_FLOAT, np.deg2rad, x=lambda grad: grad * (math.pi / 180))


@elementwise
def deg2rad(input: Tensor) -> Tensor:
    """Degrees as radians."""
    return _deg2rad.of(input)


_rad2deg = Formula("Rad2DegBackward0", Domain.AS_FLOAT, np.rad2deg, x=lambda grad: grad * (180 / math.pi))


@elementwise
def rad2deg(input: Tensor) -> Tensor:
    """Radians as degrees."""
    return _rad2deg.of(input)


def _over_square(top: Value, x: Value, y: Value) -> Value:
    """`top / (x² + y²)`, and zero at the origin."""
    square = x * x + y * y
    return _where(square == 0, 0, top / square)


_atan2 = Formula(
    "Atan2Backward0",
    Domain.AS_FLOAT,
    np.arctan2,
    x=lambda grad, x, y: _over_square(grad * y, x, y),
    y=lambda grad, x, y: _over_square(-grad * x, x, y),
)


@elementwise
def atan2(input: Tensor, other: Tensor) -> Tensor:
    """The angle of the point whose y is `input` and whose x is `other`, from -π to π."""
    return _atan2.of(input, other)


_hypot = Formula(
    "HypotBackward0",
    Domain.FLOATS,
    np.hypot,
    x=lambda grad, x, out: grad * (x / out),
    y=lambda grad, y, out: grad * (y / out),
)


@elementwise
def hypot(input: Tensor, other: Tensor) -> Tensor:
    """`sqrt(input² + other²)`, without overflow in the squares."""
    return _hypot.of(input, other)


@elementwise
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    """The complex numbers `abs * (cos(angle) + i * sin(angle))`."""
    _require_parts("polar", abs, angle)
    return label(_complex(abs * _cos(angle), abs * _sin(angle)), "PolarBackward0")


arcsin = asin
arccos = acos
arctan = atan
arctan2 = atan2
arcsinh = asinh
arccosh = acosh
arctanh = atanh
