"""The larger or smaller of two, and clamping."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...backend.domains import Domain
from ...core.basics import named
from ...core.primitive import Primitive
from ...core.state import Value, is_tensor
from ..api import elementwise_op
from ..operands import Operand, common_dtype, require_fit
from .compare import _isnan, _where
from .primitives import apply, elementwise

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["clamp", "clamp_max", "clamp_min", "clip", "fmax", "fmin", "maximum", "minimum"]


def _winner(grad: Value, ours: Value, theirs: Value, lost: Value) -> Value:
    """The gradient of one of two rivals: nothing where it lost, and half in a tie."""
    return _where(lost, 0, _where(ours == theirs, grad / 2, grad))


_maximum = elementwise(
    "maximum",
    Domain.REAL_OR_BOOL,
    np.maximum,
    x=lambda grad, x, y: _winner(grad, x, y, x < y),
    y=lambda grad, x, y: _winner(grad, y, x, y < x),
)


@elementwise_op
def maximum(input: Tensor, other: Tensor) -> Tensor:
    """The greater of each pair. NaN wins, and a tie shares the gradient."""
    return apply(_maximum, input, other)


_minimum = elementwise(
    "minimum",
    Domain.REAL_OR_BOOL,
    np.minimum,
    x=lambda grad, x, y: _winner(grad, x, y, x > y),
    y=lambda grad, x, y: _winner(grad, y, x, y > x),
)


@elementwise_op
def minimum(input: Tensor, other: Tensor) -> Tensor:
    """The lesser of each pair. NaN wins, and a tie shares the gradient."""
    return apply(_minimum, input, other)


_fmax = elementwise(
    "fmax",
    Domain.REAL_OR_BOOL,
    np.fmax,
    x=lambda grad, x, y: _where((x >= y) | _isnan(y), grad, 0),
    y=lambda grad, x, y: _where((x >= y) | _isnan(y), 0, grad),
)


@elementwise_op
def fmax(input: Tensor, other: Tensor) -> Tensor:
    """The greater of each pair, where NaN loses to any number."""
    return apply(_fmax, input, other)


_fmin = elementwise(
    "fmin",
    Domain.REAL_OR_BOOL,
    np.fmin,
    x=lambda grad, x, y: _where((x <= y) | _isnan(y), grad, 0),
    y=lambda grad, x, y: _where((x <= y) | _isnan(y), 0, grad),
)


@elementwise_op
def fmin(input: Tensor, other: Tensor) -> Tensor:
    """The lesser of each pair, where NaN loses to any number."""
    return apply(_fmin, input, other)


_clamp_min = elementwise(
    "clamp_min",
    Domain.REAL_OR_BOOL,
    np.maximum,
    x=lambda grad, x, y: _where(x >= y, grad, 0),
    y=lambda grad, x, y: _where(x < y, grad, 0),
)
_clamp_max = elementwise(
    "clamp_max",
    Domain.REAL_OR_BOOL,
    np.minimum,
    x=lambda grad, x, y: _where(x <= y, grad, 0),
    y=lambda grad, x, y: _where(x > y, grad, 0),
)
_clamp = elementwise(
    "clamp",
    Domain.REAL_OR_BOOL,
    lambda x, low, high: np.minimum(np.maximum(x, low), high),
    x=lambda grad, x, low, high: _where((x >= low) & (x <= high), grad, 0),
    low=lambda grad, x, low, high: _where((x < low) & (low < high), grad, 0),
    high=lambda grad, x, low, high: _where((x > high) | (high < low), grad, 0),
)


def _limited(primitive: Primitive, input: Tensor, *bounds: Operand) -> Tensor:
    kind = common_dtype((input, *bounds))
    for bound in bounds:
        require_fit(bound, kind, "clamp")
    return apply(primitive, input, *bounds)


@elementwise_op
def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """`input` raised to at least `min`, then lowered to at most `max`. Either may be left out."""
    bounds = [bound for bound in (min, max) if bound is not None]
    if not bounds:
        raise RuntimeError("clamp() needs at least one of 'min' and 'max', but both are None.")
    primitive = _clamp_max if min is None else _clamp_min if max is None else _clamp
    return named(_limited(primitive, input, *bounds), "ClampBackward0" if is_tensor(bounds[0]) else "ClampBackward1")


clip = clamp


@elementwise_op
def clamp_min(input: Tensor, min: Operand) -> Tensor:
    """`input` raised to at least `min`."""
    return named(_limited(_clamp_min, input, min), f"ClampMinBackward{is_tensor(min):d}")


@elementwise_op
def clamp_max(input: Tensor, max: Operand) -> Tensor:
    """`input` lowered to at most `max`."""
    return named(_limited(_clamp_max, input, max), f"ClampMaxBackward{is_tensor(max):d}")
