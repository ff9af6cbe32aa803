"""Running results along a dimension."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ... import return_types
from ...backend import dtypes
from ...backend.arrays import Array
from ...core import basics
from ...core.indexed import pick
from ...core.mutation import update
from ...core.primitive import Primitive, Trait
from ...core.state import Value
from ...kernels.reduction import scans
from ...kernels.reduction.scans import stretch
from ..api import op
from ..checks import axis_of
from ..elementwise.compare import _where
from ..elementwise.pointwise import _exp
from .selection import locate, require_ordered, values_at
from .sums import _accumulating

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["cummax", "cummin", "cumprod", "cumsum", "logcumsumexp"]

_shifted: Primitive = Primitive(
    "shifted",
    scans.shifted,
    Trait.STACKS,
    grad_fn="ShiftBackward0",
    x=lambda grad, axis, steps: _shifted(grad, axis, -steps, 0),
)


def _reversed(x: Value, axis: int) -> Value:
    return pick(x, stretch(axis, None, None, -1))


def _carried_back(grad: Value, factors: Value, axis: int) -> Value:
    """Solve `s[i] = grad[i] + factors[i] * s[i + 1]`, looking twice as far ahead in each pass."""
    reach = 1
    while reach < grad.shape[axis]:
        grad = grad + factors * _shifted(grad, axis, -reach, 0)
        factors = factors * _shifted(factors, axis, -reach, 0)
        reach *= 2
    return grad


def _scan(primitive: Primitive, input: Tensor, dim: int) -> Tensor:
    axis = axis_of(dim, input._array.ndim)
    return primitive(input, axis) if input._array.ndim else basics.copy.named(primitive.grad_fn)(input, "C")


_cumsum: Primitive = Primitive(
    "cumsum",
    scans.cumsum,
    Trait.LINEAR | Trait.STACKS,
    x=lambda grad, axis: _reversed(_cumsum(_reversed(grad, axis), axis), axis),
)


@op
def cumsum(input: Tensor, dim: int, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The sum of each element and those before it along `dim`. Integers and booleans add up as int64."""
    return _scan(_cumsum, _accumulating(input, dtype), dim)


def cumsum_(input: Tensor, dim: int, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """`cumsum`, in place."""
    return update(input, cumsum, dim, dtype=dtype or input.dtype)


# The vjps of products never divide by an element, so they hold where some are zero.
_cumprod = Primitive(
    "cumprod",
    scans.cumprod,
    Trait.STACKS,
    x=lambda grad, x, axis, out: _shifted(out, axis, 1, 1) * _carried_back(grad, _shifted(x, axis, -1, 0), axis),
)


@op
def cumprod(input: Tensor, dim: int, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The product of each element and those before it along `dim`. Integers and booleans multiply as int64."""
    return _scan(_cumprod, _accumulating(input, dtype), dim)


def cumprod_(input: Tensor, dim: int, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """`cumprod`, in place."""
    return update(input, cumprod, dim, dtype=dtype or input.dtype)


def _share(part: Value, whole: Value) -> Value:
    """`exp(part) / exp(whole)`, where nothing has no share even of nothing."""
    return _exp(_where(part == -math.inf, -math.inf, part - whole))


def _logcumsumexp_gradient(grad: Value, x: Value, axis: int, out: Value) -> Value:
    return _share(x, out) * _carried_back(grad, _share(out, _shifted(out, axis, -1, math.inf)), axis)


_logcumsumexp = Primitive("logcumsumexp", scans.logcumsumexp, Trait.STACKS, x=_logcumsumexp_gradient)


@op
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    """`log(cumsum(exp(input)))`, computed so that it does not overflow."""
    if not input.dtype.is_floating_point:
        raise NotImplementedError(f"logcumsumexp() needs real floats, but got {input.dtype}. Convert it with .float().")
    return _scan(_logcumsumexp, input, dim)


def _records(x: Array, axis: int, better: np.ufunc) -> Array:
    """The position of the latest element that was the best so far, or was NaN."""
    return scans.latest((x == scans.running(better, x, axis)) | (x != x), axis)


def _best_so_far(
    kind: type[return_types.Selection], better: np.ufunc, input: Tensor, dim: int
) -> return_types.Selection:
    require_ordered(input, kind.__name__)
    axis = axis_of(dim, input._array.ndim)
    positions = locate(input, _records, axis, True, (better,))
    return kind(values_at(input, positions, axis, f"{kind.__name__.title()}Backward0"), positions)


@op
def cummax(input: Tensor, dim: int) -> return_types.Selection:
    """The largest element so far along `dim`, as `(values, indices)`. The latest of any ties is chosen."""
    return _best_so_far(return_types.cummax, np.maximum, input, dim)


@op
def cummin(input: Tensor, dim: int) -> return_types.Selection:
    """The smallest element so far along `dim`, as `(values, indices)`. The latest of any ties is chosen."""
    return _best_so_far(return_types.cummin, np.minimum, input, dim)
