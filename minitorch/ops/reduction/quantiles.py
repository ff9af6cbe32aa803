"""The values below which given fractions of the elements lie."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...backend import dtypes
from ...backend.arrays import Array
from ...core.basics import full, named
from ...core.primitive import Primitive, Trait
from ...core.state import is_tensor
from ...kernels.reduction.sums import kept_shape
from ..api import op
from ..checks import integer, require_all, require_same_dtype
from ..elementwise.compare import _where
from .selection import values_at
from .sorting import sort
from .sums import _axes

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["nanquantile", "quantile"]

# How each interpolation rounds a rank to the two elements that it lies between.
_ROUNDINGS = {
    "linear": (np.floor, np.ceil),
    "midpoint": (np.floor, np.ceil),
    "lower": (np.floor, np.floor),
    "higher": (np.ceil, np.ceil),
    "nearest": (np.rint, np.rint),
}


def _position(rank: Array, rounding: np.ufunc, length: int) -> Array:
    positions: Array = np.minimum(rounding(rank).astype(np.int64), length - 1)  # a float32 rank can round past the end
    return positions


_rounded = Primitive("rounded", _position, Trait.STACKS)


def _fractions(q: float | Tensor, input: Tensor) -> Tensor:
    if not is_tensor(q):
        if not isinstance(q, float | int | np.number):
            raise TypeError(f"quantile() expects q to be a number or a Tensor, but got {type(q).__name__}.")
        q = full((), q, input._array.dtype, input.device)
    require_same_dtype("quantile", input, q)
    if q.ndim > 1:
        raise RuntimeError(f"quantile() needs q to be a number or a vector, but got shape {q._array.shape}.")
    require_all((q >= 0) & (q <= 1), "quantile() needs each q to be from 0 to 1. Divide a percentage by 100.")
    return q


def _quantile(
    skip_nan: bool, input: Tensor, q: float | Tensor, dim: int | None, keepdim: bool, interpolation: str
) -> Tensor:
    if interpolation not in _ROUNDINGS:
        raise RuntimeError(f"interpolation must be one of {list(_ROUNDINGS)}, but got {interpolation!r}.")
    if input.dtype not in (dtypes.float32, dtypes.float64) or not input.numel():
        raise RuntimeError(
            f"quantile() needs float32 or float64 elements, but got {input.dtype} of shape {input._array.shape}."
        )
    q, axes = _fractions(q, input), _axes(input, dim if dim is None else integer(dim, "dim"), keepdim)
    others = [axis for axis in range(input.ndim) if axis not in axes]
    shape = [input.shape[axis] for axis in others]
    columns = sort(input.permute(*axes, *others).reshape(-1, *shape), 0).values

    length, numbers = len(columns), (columns == columns).sum(0)
    rank = q.reshape(q.numel(), *[1] * len(shape)) * (numbers - 1)
    rank = _where(numbers == 0 if skip_nan else numbers < length, length - 1, rank)  # where the NaNs were sorted to
    below, above = (_rounded(rank, rounding, length) for rounding in _ROUNDINGS[interpolation])
    result = values_at(columns, below, 0, "GatherBackward0")
    if interpolation in ("linear", "midpoint"):
        weight = rank - below if interpolation == "linear" else 0.5
        result = result.lerp(values_at(columns, above, 0, "GatherBackward0"), weight)
    shape = list(kept_shape(input._array.shape, axes)) if keepdim else shape
    return named(result.reshape((*q.shape, *shape)), "SqueezeBackward4")


@op
def quantile(
    input: Tensor, q: float | Tensor, dim: int | None = None, keepdim: bool = False, *, interpolation: str = "linear"
) -> Tensor:
    """The value a fraction `q` of the way through the sorted elements. A vector `q` adds a first dimension.

    Between two elements, `interpolation` is "linear", "midpoint", "lower", "higher" or "nearest". Any NaN makes the
    result NaN.
    """
    return _quantile(False, input, q, dim, keepdim, interpolation)


@op
def nanquantile(
    input: Tensor, q: float | Tensor, dim: int | None = None, keepdim: bool = False, *, interpolation: str = "linear"
) -> Tensor:
    """The `quantile` of the elements that are not NaN."""
    return _quantile(True, input, q, dim, keepdim, interpolation)
