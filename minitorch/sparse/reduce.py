"""Sums, norms and softmax over the stored values."""

from __future__ import annotations

from collections.abc import Callable

from .._tensor import Tensor
from ..backend import dtypes
from ..ops.checks import Dims, axes_of, axis_of, require_inexact
from ..ops.indexing.segments import assemble, max_runs, repeat_runs, sum_runs, take_distinct
from ..ops.operands import as_dtype
from .positions import grouped
from .tensor import SparseTensor, assembled, implements, require_sparse


def sum(input: SparseTensor, dim: Dims = None, dtype: dtypes.dtype | None = None) -> Tensor | SparseTensor:
    """The sum over `dim`, or over everything. It is sparse for as long as a sparse dimension remains."""
    require_sparse(input, "sum")
    axes, rank = axes_of(dim, input.ndim), input.sparse_dim()
    if dtype is None:
        dtype = dtypes.int64 if input.dtype._category <= dtypes.Category.INTEGER else input.dtype
    values = as_dtype(input._entries, dtype)
    if inner := [axis - rank + 1 for axis in axes if axis >= rank]:
        values = values.sum(inner, dtype=dtype)
    if not (kept := [axis for axis in range(rank) if axis not in axes]):
        return values.sum(0, dtype=dtype)
    shape = tuple(size for axis, size in enumerate(input.shape) if axis not in axes)
    return assembled(input._positions[:, kept], values, shape).coalesce()


@implements(Tensor.sum)
def _sum(
    input: SparseTensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None
) -> Tensor | SparseTensor:
    total = sum(input, dim, dtype)
    for axis in axes_of(dim, input.ndim) if keepdim else ():
        total = total.unsqueeze(axis)
    return total


@implements(Tensor.norm)
def _norm(input: SparseTensor, p: float | str | None = "fro") -> Tensor:
    if isinstance(p, int | float) and p < 0:
        raise ValueError(f"A sparse tensor's norm needs p >= 0, but got {p}. Use .to_dense() first.")
    values = input.coalesce()._entries.flatten()
    return values.norm(p) if len(values) else values.norm()


def _normalized(
    input: SparseTensor, dim: int, dtype: dtypes.dtype | None, finish: Callable[[Tensor, Tensor], Tensor]
) -> SparseTensor:
    """`finish(x - max(x), sum(exp(x - max(x))))` for the stored values `x` of each line along `dim`."""
    require_sparse(input, "softmax")
    stored, axis, rank = input.coalesce(), axis_of(dim, input.ndim), input.sparse_dim()
    values = as_dtype(stored._entries, dtype or input.dtype)
    require_inexact(values, "softmax")
    if axis >= rank:
        shifted = values - values.detach().amax(axis - rank + 1, keepdim=True)
        return stored.with_values(finish(shifted, shifted.exp().sum(axis - rank + 1, keepdim=True)))
    order, splits = grouped(stored._positions[:, [other for other in range(rank) if other != axis]])
    lines, count = take_distinct(values, order), len(values)
    shifted = lines - repeat_runs(max_runs(lines.detach(), splits), splits, count)
    result = finish(shifted, repeat_runs(sum_runs(shifted.exp(), splits), splits, count))
    return stored.with_values(assemble(count, None, (order,), result))


def softmax(input: SparseTensor, dim: int = -1, *, dtype: dtypes.dtype | None = None) -> SparseTensor:
    """Softmax along `dim` over the stored values alone, as if the others were minus infinity."""
    return _normalized(input, dim, dtype, lambda shifted, total: shifted.exp() / total)


def log_softmax(input: SparseTensor, dim: int = -1, *, dtype: dtypes.dtype | None = None) -> SparseTensor:
    """The logarithm of `softmax`, at the stored positions."""
    return _normalized(input, dim, dtype, lambda shifted, total: shifted - total.log())
