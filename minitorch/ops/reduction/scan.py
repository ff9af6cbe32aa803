"""Running results along a dimension, and differences between neighbours."""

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
from ..checks import axis_of, integer
from ..elementwise.compare import _where
from ..elementwise.pointwise import _exp
from ..indexing.brackets import _slice
from ..operands import inexact
from ..shape.join import cat
from ..shape.reshaping import _reshape
from .selection import locate, require_ordered, values_at
from .sums import _accumulating

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "cummax", "cummin", "cumprod", "cumsum", "cumulative_trapezoid", "diff", "logcumsumexp", "trapezoid", "trapz",
]  # fmt: skip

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


def _neighbours(x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """All but the last along `axis`, and all but the first."""
    return _slice(x, stretch(axis, None, -1)), _slice(x, stretch(axis, 1, None))


@op
def diff(
    input: Tensor, n: int = 1, dim: int = -1, prepend: Tensor | None = None, append: Tensor | None = None
) -> Tensor:
    """`input[i + 1] - input[i]` along `dim`, `n` times over, after joining on `prepend` and `append`.

    For booleans it is whether neighbours differ.
    """
    if not input.ndim or integer(n, "n") < 0:
        raise RuntimeError(
            f"diff() needs at least one dimension and n >= 0, but got shape {input._array.shape}, n={n}."
        )
    axis = axis_of(dim, input.ndim)
    if not n:
        return basics.copy(input, "C")
    if prepend is not None or append is not None:
        input = cat([part for part in (prepend, input, append) if part is not None], axis)
    for _ in range(n):
        earlier, later = _neighbours(input, axis)
        input = later != earlier if input.dtype is dtypes.bool_ else later - earlier
    return input


def _trapezoids(y: Tensor, x: Tensor | None, dx: float | None, dim: int) -> tuple[Tensor, int]:
    """The area of each trapezoid, and the dimension, counted from the back, along which they lie."""
    if not y.ndim:
        raise IndexError("The trapezoid rule needs a tensor with at least one dimension.")
    if x is not None and dx is not None:
        raise TypeError("The trapezoid rule takes the points x or their spacing dx, but got both.")
    axis = axis_of(dim, y.ndim)
    back = axis - y.ndim
    left, right = _neighbours(inexact(y), axis)
    if x is None:
        return (left + right) * ((1 if dx is None else dx) / 2), back
    if x.ndim == 1:
        x = _reshape(x, (len(x), *[1] * (-back - 1)))
    if x.ndim < -back or x.shape[back] != y.shape[back]:
        raise RuntimeError(f"The trapezoid rule needs one x for each of the {y.shape[back]} values along dim={dim}.")
    return (left + right) * diff(x, dim=back) / 2, back


@op
def trapezoid(y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1) -> Tensor:
    """The area under straight lines through the values `y`, taken at the points `x` or `dx` apart (1 by default)."""
    areas, along = _trapezoids(y, x, dx, dim)
    return areas.sum(along)


trapz = trapezoid


@op
def cumulative_trapezoid(y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1) -> Tensor:
    """`trapezoid` from the first point up to each later one."""
    return cumsum(*_trapezoids(y, x, dx, dim))
