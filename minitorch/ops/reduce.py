"""Reductions: one number from many, along some dimensions or all."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ..backend import dtypes
from ..backend.arrays import Shape
from ..tape.basics import expand
from ..tape.node import label
from ..tape.primitive import Primitive
from ..tape.state import Value
from .api import op
from .checks import Dims, axes_of, axis_of, require_inexact
from .operands import as_dtype
from .shape import _reshape

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = ["argmax", "mean", "sum"]


def _kept(reduced: Value, axes: Shape, shape: Shape) -> Value:
    """A reduction's result, or its gradient, with the reduced axes of `shape` back as size 1."""
    return _reshape(reduced, tuple([1 if axis in axes else size for axis, size in enumerate(shape)]))


def _count(axes: Shape, shape: Shape) -> int:
    """How many elements go into each result."""
    return math.prod([shape[axis] for axis in axes])


_sum = Primitive(
    "SumBackward1",
    lambda x, axes, keepdim: x.sum(axes, x.dtype, keepdims=keepdim),
    x=lambda grad, axes, x_shape: expand(_kept(grad, axes, x_shape), x_shape),
)


@op
def sum(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The sum. Integers and booleans add up as int64."""
    if dtype is not None or input._array.dtype.kind in "biu":
        input = as_dtype(input, dtypes.as_dtype(dtype or dtypes.int64))
    result = _sum(input, axes_of(dim, input._array.ndim), keepdim)
    return label(result, "SumBackward0") if dim is None else result


_mean = Primitive(
    "MeanBackward1",
    lambda x, axes, keepdim: x.sum(axes, keepdims=keepdim) / _count(axes, x.shape),
    x=lambda grad, axes, x_shape: expand(_kept(grad / _count(axes, x_shape), axes, x_shape), x_shape),
)


@op
def mean(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The average. That of no elements is NaN."""
    if dtype is not None:
        input = as_dtype(input, dtypes.as_dtype(dtype))
    require_inexact(input, "mean")
    result = _mean(input, axes_of(dim, input._array.ndim), keepdim)
    return label(result, "MeanBackward0") if dim is None else result


_argmax = Primitive("Argmax", lambda x, axis, keepdim: x.argmax(axis, keepdims=keepdim).astype("int64"))


@op
def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The position of the first largest element: along `dim`, or else in the flattened tensor."""
    shape = input._array.shape
    axis = None if dim is None else axis_of(dim, len(shape))
    if not _count(axes_of(dim, len(shape)), shape):
        raise IndexError(f"argmax() has no elements to choose from in shape {shape}.")
    return _argmax(input, axis if shape else None, keepdim)
