"""Reductions: one number from many, along some dimensions or all."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ...backend import dtypes, spelling
from ...backend.arrays import Shape
from ...backend.domains import Domain
from ...core.basics import expand, named
from ...core.primitive import Primitive, Trait
from ...core.state import Value
from ...kernels.attention.softmax import logsumexp as logsumexp_kernel
from ...kernels.precision import widening
from ...kernels.reduction import sums
from ..api import op
from ..checks import Dims, axes_of, require_inexact
from ..elementwise.compare import _where
from ..elementwise.pointwise import _exp
from ..operands import as_dtype, inexact
from ..shape.reshaping import _reshape

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["all", "any", "count_nonzero", "logsumexp", "mean", "nanmean", "nansum", "sum"]


def _axes(input: Tensor, dim: Dims, keepdim: bool) -> Shape:
    """The axes to reduce. This also catches `x.sum(0, 1)`, whose 1 would pass for `keepdim`."""
    if type(keepdim) is not bool:
        raise TypeError(f"keepdim must be True or False, but got {keepdim!r}. Several dimensions go in a tuple.")
    return tuple(range(input._array.ndim)) if dim is None else axes_of(dim, input._array.ndim)


def _kept(reduced: Value, axes: Shape, shape: Shape) -> Value:
    """A reduction's result, or its gradient, with the reduced axes of `shape` back as size 1."""
    return _reshape(reduced, sums.kept_shape(shape, axes))


def _spread(grad: Value, axes: Shape, shape: Shape) -> Value:
    """The gradient of a sum, for each of its terms. Leading axes come back by broadcasting alone."""
    return expand(grad if not axes or axes[-1] == len(axes) - 1 else _kept(grad, axes, shape), shape)


def _count(axes: Shape, shape: Shape) -> int:
    """How many elements go into each result."""
    return math.prod([shape[axis] for axis in axes])


def _ratio(numerator: Value, denominator: Value) -> Value:
    """`numerator / denominator`, but 0 where that is 0, with no NaN in the gradient either."""
    zero = denominator == 0
    return _where(zero, 0, numerator / _where(zero, 1, denominator))


def _accumulating(input: Tensor, dtype: dtypes.dtype | None) -> Tensor:
    """`input` in the dtype of its sum or product: the one asked for, or int64 for integers and booleans."""
    if input._array.dtype.kind == "O":
        raise NotImplementedError(f"Strings cannot be summed or multiplied. Join them with {spelling.prefix}strings.")
    if dtype is not None or input._array.dtype.kind in "biu":
        return as_dtype(input, dtypes.as_dtype(dtype or dtypes.int64))
    return input


_sum = Primitive(
    "sum",
    sums.total,
    Trait.LINEAR | Trait.STACKS,
    grad_fn="SumBackward1",
    x=lambda grad, axes, x_shape: _spread(grad, axes, x_shape),
)
_sum_of_all = _sum.named("SumBackward0")


@op
def sum(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The sum.

    Args:
        input: The numbers. Integers and booleans add up as int64.
        dim: The dimension to add along, or a tuple of them. By default, all.
        keepdim: Whether those dimensions stay, with size 1.
        dtype: The dtype to convert to before adding.

    Shape:
        (A, B) -> (). For dim=1, (A, B) -> (A,), or (A, 1) with keepdim

    Example:
        >>> x = torch.tensor([[1, 2, 3], [4, 5, 6]])
        >>> x.sum(), x.sum(dim=1)
        (tensor(21), tensor([ 6, 15]))
    """
    return (_sum_of_all if dim is None else _sum)(_accumulating(input, dtype), _axes(input, dim, keepdim), keepdim)


@op
def nansum(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The sum of the elements that are not NaN."""
    numbers = _where(input == input, input, input._array.dtype.type(0))
    return named(sum(numbers, dim, keepdim, dtype=dtype), "NansumBackward0")


_mean = Primitive(
    "mean",
    lambda x, axes, keepdim: sums.total(x, axes, keepdim) / _count(axes, x.shape),
    Trait.LINEAR | Trait.STACKS,
    grad_fn="MeanBackward1",
    x=lambda grad, axes, x_shape: _spread(grad / _count(axes, x_shape), axes, x_shape),
)
_wide_means = {name: widening(_mean.named(name)) for name in ("MeanBackward0", "MeanBackward1")}


@op
def mean(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The average. That of no elements is NaN.

        out = (x[0] + ... + x[n - 1]) / n

    Args:
        input: Floating-point or complex numbers. Convert integers and booleans with `.float()`.
        dim: The dimension to average along, or a tuple of them. By default, all.
        keepdim: Whether those dimensions stay, with size 1.
        dtype: The dtype to convert to before averaging.

    Shape:
        (A, B) -> (). For dim=1, (A, B) -> (A,), or (A, 1) with keepdim

    Example:
        >>> x = torch.tensor([[1.0, 3.0], [5.0, 7.0]])
        >>> x.mean(), x.mean(dim=0)
        (tensor(4.), tensor([3., 5.]))
    """
    if dtype is not None:
        input = as_dtype(input, dtypes.as_dtype(dtype))
    require_inexact(input, "mean")
    name = "MeanBackward0" if dim is None else "MeanBackward1"
    return named(_wide_means[name](input, _axes(input, dim, keepdim), keepdim), name)


@op
def nanmean(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The average of the elements that are not NaN."""
    if dtype is not None:
        input = as_dtype(input, dtypes.as_dtype(dtype))
    require_inexact(input, "nanmean")
    return named(widening(lambda x: nansum(x, dim, keepdim) / sum(x == x, dim, keepdim))(input), "DivBackward0")


_logsumexp = Primitive(
    "logsumexp",
    logsumexp_kernel,
    Trait.STACKS,
    domain=Domain.FLOATS_OR_COMPLEX,
    x=lambda grad, x, axes, out: _kept(grad, axes, x.shape) * _exp(x - _kept(out, axes, x.shape)),
)


@op
def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    """`log(sum(exp(input)))`, computed so that it does not overflow."""
    return _logsumexp(inexact(input), _axes(input, dim, keepdim), keepdim)


_all = Primitive("all", lambda x, axes, keepdim: x.all(axes, keepdims=keepdim), Trait.STACKS)
_any = Primitive("any", lambda x, axes, keepdim: x.any(axes, keepdims=keepdim), Trait.STACKS)


def _truth(primitive: Primitive, input: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    """Unlike the other reductions, these take an empty `dim` to mean none, and keep the old mask dtype uint8."""
    axes = () if isinstance(dim, list | tuple) and not dim else _axes(input, dim, keepdim)
    result = primitive(as_dtype(input, dtypes.bool_), axes, keepdim)
    return as_dtype(result, dtypes.uint8) if input.dtype is dtypes.uint8 else result


@op
def all(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """Whether every element is true, or not zero. That holds if there are none."""
    return _truth(_all, input, dim, keepdim)


@op
def any(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """Whether at least one element is true, or not zero."""
    return _truth(_any, input, dim, keepdim)


@op
def count_nonzero(input: Tensor, dim: Dims = None) -> Tensor:
    """How many elements are not zero."""
    return sum(as_dtype(input, dtypes.bool_), dim)
