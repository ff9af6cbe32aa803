"""Lengths and distances. At the zero vector a norm has no slope, and its gradient is taken to be 0."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ...backend import dtypes
from ...backend.arrays import Array, Shape
from ...backend.promotion import promote_types
from ...core.basics import named, zeros_like
from ...core.primitive import Primitive, Trait
from ...core.state import Value
from ...kernels.precision import widening
from ...kernels.reduction.distances import distances, distances_backward
from ...kernels.reduction.sums import total
from ..api import in_place, op
from ..checks import Dims, axis_of, require_inexact, require_same_dtype
from ..elementwise.compare import _where
from ..elementwise.pointwise import _sign
from ..fused import fused
from ..linalg.decompositions import svdvals
from ..operands import as_dtype
from .extremes import _among_ties
from .selection import require_ordered
from .sums import _axes, _count, _kept, _ratio

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["cdist", "dist", "norm", "renorm"]


def _length(x: Array, p: float, axes: Shape, keepdim: bool) -> Array:
    length: Array
    if p == 2:
        length = np.sqrt(total(x * x, axes, keepdim))
    elif p == 0:
        length = total((x != 0).astype(x.dtype), axes, keepdim)
    elif math.isinf(p):
        length = (np.max if p > 0 else np.min)(abs(x), axes, keepdims=keepdim)
    else:
        length = total(abs(x) ** p, axes, keepdim) ** (1 / p)
    return length


def _length_gradient(grad: Value, x: Value, p: float, axes: Shape, out: Value) -> Value:
    """`sign(x) * (|x| / norm) ** (p - 1)`, and its limits."""
    grad, out = _kept(grad, axes, x.shape), _kept(out, axes, x.shape)
    if p == 2:
        return x * _ratio(grad, out)
    if p == 0:
        return zeros_like(x)
    sign = _sign(x)
    if p == 1:
        return sign * grad
    if math.isinf(p):
        return sign * _among_ties(grad, sign * x, axes, out)
    flat = (x == 0) | (out == 0)
    return _where(flat, 0, sign * grad * _where(flat, 1, _ratio(sign * x, out)) ** (p - 1))


_norm = Primitive("norm", _length, Trait.STACKS, grad_fn="LinalgVectorNormBackward0", x=_length_gradient)


def _in_dtype(input: Tensor, dtype: dtypes.dtype | None, function: str) -> Tensor:
    require_inexact(input, function)
    kind = input.dtype if dtype is None else dtypes.as_dtype(dtype)
    if promote_types(input.dtype, kind) is not kind or kind.is_complex != input.dtype.is_complex:
        raise RuntimeError(f"{function}() needs a dtype of the same kind as {input.dtype} and as wide, but got {kind}.")
    return as_dtype(input, kind)


@op
def vector_norm(
    x: Tensor, ord: float = 2, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None
) -> Tensor:
    """`sum(|x| ** ord) ** (1 / ord)` over `dim`, or over all elements.

    `ord=inf` gives the largest magnitude, `-inf` the smallest, and 0 the number of elements that are not zero.
    """
    if isinstance(ord, str) or not hasattr(ord, "__float__"):
        raise TypeError(f"The order of a vector norm must be a real number, but got {ord!r}.")
    x, p, axes = _in_dtype(x, dtype, "norm"), float(ord), _axes(x, dim, keepdim)
    if (p < 0 or p == math.inf) and not _count(axes, x._array.shape):
        raise RuntimeError(f"A norm of order {ord} needs at least one element, but got shape {x._array.shape}.")
    return named(widening(_norm)(x.abs() if x._array.dtype.kind == "c" else x, p, axes, keepdim), _norm.grad_fn)


def _nuclear(input: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    axes = _axes(input, dim, keepdim) if input.ndim >= 2 else ()
    if len(axes) != 2:
        raise RuntimeError(f"The nuclear norm is over two dimensions, but got shape {input._array.shape}, dim={dim}.")
    matrices = input.permute(*(axis for axis in range(input.ndim) if axis not in axes), *axes)
    result = svdvals(matrices).sum(-1)
    return _kept(result, axes, input._array.shape) if keepdim else result


@op
def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: dtypes.dtype | None = None,
) -> Tensor:
    """The vector norm of order `p`, over `dim` or all elements: `sum(|input| ** p) ** (1 / p)`.

    "fro" is the Euclidean length. "nuc" is the sum of a matrix's singular values.
    """
    if not isinstance(p, str):
        return vector_norm(input, 2 if p is None else p, dim, keepdim, dtype=dtype)
    if p == "nuc":
        return _nuclear(_in_dtype(input, dtype, "norm"), dim, keepdim)
    if p != "fro":
        raise RuntimeError(f"norm() takes a number, 'fro' or 'nuc' for p, but got {p!r}.")
    if isinstance(dim, list | tuple) and len(dim) > 2:
        raise RuntimeError(f"The Frobenius norm is over one or two dimensions, but got dim={dim}. Use p=2.")
    return vector_norm(input, 2, dim, keepdim, dtype=dtype)


@op
def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The norm of order `p` of `input - other`."""
    return named(vector_norm(input - other, p), "DistBackward0")


_ROWS_BEFORE_PRODUCT = {
    "use_mm_for_euclid_dist_if_necessary": 25,
    "use_mm_for_euclid_dist": 0,
    "donot_use_mm_for_euclid_dist": math.inf,
}


@op
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary") -> Tensor:
    """The distance from each row of `x1` to each row of `x2`: shapes (..., P, M) and (..., R, M) give (..., P, R).

    With more than 25 rows, Euclidean distances come from a matrix product, which is much faster but loses digits
    between close points. `compute_mode="use_mm_for_euclid_dist"` always does that, and
    `"donot_use_mm_for_euclid_dist"` never.
    """
    if compute_mode not in _ROWS_BEFORE_PRODUCT:
        raise ValueError(f"compute_mode must be one of {list(_ROWS_BEFORE_PRODUCT)}, but got {compute_mode!r}.")
    first, second = x1._array.shape, x2._array.shape
    if min(len(first), len(second)) < 2 or first[-1] != second[-1]:
        raise RuntimeError(f"cdist() needs matrices with equally many columns, but got shapes {first} and {second}.")
    if p < 0:
        raise RuntimeError(f"cdist() needs p to be at least 0, but got {p}.")
    require_inexact(x1, "cdist")
    require_ordered(x1, "cdist", RuntimeError)
    require_same_dtype("cdist", x1, x2)
    by_product = p == 2 and max(first[-2], second[-2]) > _ROWS_BEFORE_PRODUCT[compute_mode]
    return named(_distances(x1, x2, p if first[-1] else 1, by_product), "CdistBackward0")


@widening
def _distances(a: Tensor, b: Tensor, p: float, by_product: bool) -> Tensor:
    if by_product:
        squares = (a * a).sum(-1, True) + (b * b).sum(-1).unsqueeze(-2) + (-2 * a) @ b.transpose(-1, -2)
        touching = squares <= 0
        return _where(touching, 0, _where(touching, 1, squares).sqrt())
    return _pairwise.several(a, b, p)[0]


_pairwise = fused(
    "pairwise_distances",
    lambda a, b, p: (distances(a, b, p), None),
    lambda grad, needs, a, b, p, out: distances_backward(grad, a, b, p, out),
    lambda a, b, p: vector_norm(a.unsqueeze(-2) - b.unsqueeze(-3), p, -1),
)


@op
def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    """Scale down each slice along `dim` whose norm of order `p` is above `maxnorm`, to that norm."""
    if input.ndim < 2 or p <= 0 or maxnorm < 0:
        raise RuntimeError(
            "renorm() needs at least two dimensions, p > 0 and maxnorm >= 0, but got shape "
            f"{input._array.shape}, p={p} and maxnorm={maxnorm}."
        )
    others = [other for other in range(input.ndim) if other != axis_of(dim, input.ndim)]

    @widening
    def shortened(x: Tensor) -> Tensor:
        norms = vector_norm(x, p, others, True)
        return x * _where(norms > maxnorm, maxnorm / (norms + 1e-7), 1)

    return named(shortened(input), "RenormBackward0")


renorm_ = in_place(renorm)
