"""The sizes of matrices."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .._tensor import Tensor
from ..backend import dtypes
from ..ops.api import op
from ..ops.checks import Dims, axis_of, integers
from ..ops.linalg.decompositions import svdvals
from ..ops.linalg.lapack import LinAlgError, require_factorable, require_matrices
from ..ops.linalg.solving import inv
from ..ops.reduction.norms import _in_dtype, vector_norm
from ..ops.reduction.sums import _kept
from ..ops.shape.join import stack

_ORDERS = ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf)


def _require_order(function: str, order: float | str) -> None:
    if order not in _ORDERS:
        raise RuntimeError(f"{function}() has the matrix norms {_ORDERS}, but got {order!r}.")


@op
def matrix_norm(
    input: Tensor,
    ord: float | str = "fro",
    dim: Sequence[int] = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: dtypes.dtype | None = None,
) -> Tensor:
    """The norm of the matrices whose rows and columns are the two dimensions `dim`.

    "fro" is the root of the sum of squares, and "nuc" the sum of the singular values. 2 is the largest singular
    value, 1 the largest sum of magnitudes in a column, and `inf` the largest in a row. A minus takes the smallest.
    """
    require_matrices("linalg.matrix_norm", input)
    _require_order("linalg.matrix_norm", ord)
    axes = tuple([axis_of(each, input.ndim) for each in integers((dim,), "dim")])
    if len(axes) != 2 or axes[0] == axes[1]:
        raise RuntimeError(f"linalg.matrix_norm() needs two different dimensions, but got dim={dim}.")
    input = _in_dtype(input, dtype, "linalg.matrix_norm")
    if ord == "fro":
        return vector_norm(input, 2, axes, keepdim)
    matrices = input.permute(*(axis for axis in range(input.ndim) if axis not in axes), *axes)
    sizes = svdvals(matrices) if ord in ("nuc", 2, -2) else vector_norm(matrices, 1, -2 if ord in (1, -1) else -1)
    if isinstance(ord, str) or (ord > 0 and not sizes.shape[-1]):
        result = sizes.sum(-1)
    else:
        result = sizes.amax(-1) if ord > 0 else sizes.amin(-1)
    return _kept(result, axes, input._array.shape) if keepdim else result


@op
def norm(
    input: Tensor,
    ord: float | str | None = None,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: dtypes.dtype | None = None,
) -> Tensor:
    """`vector_norm` over one dimension, or `matrix_norm` over two. With no `ord`, the root of the sum of squares."""
    dims = tuple(range(input.ndim)) if dim is None else integers((dim,), "dim")
    if (dim is not None or ord is not None) and len(dims) not in ((2,) if isinstance(ord, str) else (1, 2)):
        raise RuntimeError(
            f"linalg.norm() with ord={ord!r} cannot reduce {len(dims)} dimensions of shape {input._array.shape}. "
            "Name one in dim for a vector norm, or two for a matrix norm."
        )
    if isinstance(ord, str) or (ord is not None and len(dims) == 2):
        return matrix_norm(input, ord, dims, keepdim, dtype=dtype)
    return vector_norm(input, 2 if ord is None else ord, dim, keepdim, dtype=dtype)


@op
def cond(input: Tensor, p: float | str | None = None) -> Tensor:
    """The condition number `matrix_norm(input, p) * matrix_norm(inv(input), p)`, by default for `p=2`.

    It bounds how much solving with `input` can magnify a relative error, and is infinite for a singular matrix.
    """
    p = 2 if p is None else p
    _require_order("linalg.cond", p)
    require_factorable("linalg.cond", input, square=p not in (2, -2))
    if not input.numel():
        return vector_norm(input.detach(), 2, (-2, -1))
    if p in (2, -2):
        values = svdvals(input)
        return values[..., 0] / values[..., -1] if p == 2 else values[..., -1] / values[..., 0]
    try:
        return matrix_norm(input, p) * matrix_norm(inv(input), p)
    except LinAlgError:
        return matrix_norm(input, p) * 0 + math.inf if input.ndim == 2 else stack([cond(part, p) for part in input])
