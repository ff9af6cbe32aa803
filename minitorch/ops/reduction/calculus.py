"""Derivatives and integrals of sampled values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...backend import dtypes
from ...core import basics
from ...core.state import is_tensor
from ...kernels.reduction.scans import stretch
from ..api import op
from ..checks import Dims, axis_of, integer
from ..indexing.brackets import _slice
from ..operands import inexact
from ..shape.join import cat
from ..shape.reshaping import _reshape
from .scan import cumsum

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["cumulative_trapezoid", "diff", "gradient", "trapezoid", "trapz"]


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


@op
def gradient(
    input: Tensor, *, spacing: float | Sequence[float | Tensor] | None = None, dim: Dims = None, edge_order: int = 1
) -> tuple[Tensor, ...]:
    """The slope at each sample, along each of `dim` or along all. It estimates from values, and is not autograd.

    `spacing` is the distance between samples, by default 1, or a list with a distance or the samples' coordinates for
    each dimension. The slope is that of the parabola through a sample and its neighbours. At the two ends it is that of
    a line, or with `edge_order=2` of the nearest parabola.
    """
    dims = range(input.ndim) if dim is None else dim if isinstance(dim, Sequence) else [dim]
    axes = [axis_of(each, input.ndim) for each in dims]
    spacings = spacing if isinstance(spacing, Sequence) else [1 if spacing is None else spacing] * len(axes)
    if len(spacings) != len(axes) or len(set(axes)) < len(axes):
        raise RuntimeError(f"gradient() needs a spacing for each of the distinct dimensions {axes}, but got {spacing}.")
    if edge_order not in (1, 2) or any(input.size(axis) <= edge_order for axis in axes):
        raise RuntimeError(
            f"gradient() needs an edge_order of 1 or 2, and more samples than that, but got {edge_order} for shape "
            f"{tuple(input.shape)}."
        )
    if input.dtype is dtypes.uint8:
        raise RuntimeError("gradient() does not take uint8, whose differences cannot be negative. Use .float().")
    along_last = (_slopes(inexact(input).movedim(axis, -1), each, edge_order) for axis, each in zip(axes, spacings))
    return tuple(slopes.movedim(-1, axis) for slopes, axis in zip(along_last, axes))


def _slopes(y: Tensor, spacing: float | Tensor, edge_order: int) -> Tensor:
    """`gradient` along the last dimension."""
    if is_tensor(spacing) and spacing.shape != y.shape[-1:]:
        raise RuntimeError(f"gradient() needs {y.shape[-1]} coordinates, but got shape {tuple(spacing.shape)}.")
    steps = diff(spacing) if is_tensor(spacing) else y.new_ones(y.shape[-1] - 1) * spacing
    chords = diff(y) / steps
    bends = diff(chords) / (steps[:-1] + steps[1:])  # half of each parabola's second derivative
    first, last = chords[..., :1], chords[..., -1:]
    if edge_order == 2:
        first, last = first - bends[..., :1] * steps[0], last + bends[..., -1:] * steps[-1]
    return cat([first, chords[..., :-1] + bends * steps[:-1], last], -1)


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
