"""Making sparse tensors from their parts or from dense tensors, and converting them back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._tensor import Tensor
from ..backend import dtypes
from ..backend.devices import DeviceLike
from ..core.mode import read
from ..ops.checks import integers
from ..ops.creation import factories
from ..ops.indexing.segments import take_distinct
from ..ops.shape.layouts import Sparse
from .positions import as_positions, as_shape, check
from .tensor import SparseTensor, assembled, implements, require_sparse


def sparse_coo_tensor(
    indices: Any = None,
    values: Any = None,
    size: Any = None,
    *,
    dtype: dtypes.dtype | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    check_invariants: bool | None = None,
    is_coalesced: bool | None = None,
) -> SparseTensor:
    """A sparse tensor with `values[i]` at the position `indices[:, i]`. Given only a size, it is all zeros.

    The size defaults to the smallest that has room. The indices are always checked, whatever `check_invariants` is.

    >>> sparse_coo_tensor([[0, 1], [2, 0]], [7, 9]).to_dense().tolist()
    [[0, 0, 7], [9, 0, 0]]
    """
    if values is None:
        if (indices is None) == (size is None):
            raise TypeError("sparse_coo_tensor() takes indices and values, or a size alone.")
        size = as_shape(indices if size is None else size)
        indices, values = np.zeros((len(size), 0), np.int64), []
    entries = factories.as_tensor(values, dtype=dtype, device=device)
    if not entries.ndim:
        entries = entries.unsqueeze(0)
    if requires_grad and not entries.requires_grad:
        entries = entries.detach().requires_grad_()
    is_float = isinstance(indices, Tensor) and indices.is_floating_point()
    positions = as_positions(indices.long() if is_float else indices, entries.device).T
    if positions.ndim != 2:
        raise RuntimeError(f"indices must be a matrix with a column for each value, but has shape {positions.shape}.")
    if size is None:
        size = (*(max(int(column.max()) + 1, 0) if len(column) else 0 for column in positions.T), *entries.shape[1:])
    check(positions, tuple(entries.shape), as_shape(size), RuntimeError)
    result = assembled(positions, entries, as_shape(size))
    if is_coalesced:
        if not np.array_equal(result.coalesce()._positions, positions):
            raise RuntimeError("is_coalesced=True needs indices that ascend without repeats. Use .coalesce() instead.")
        result._coalesced = True
    return result


def _old_constructor(dtype: dtypes.dtype) -> Callable[..., SparseTensor]:
    def construct(*args: Any, device: DeviceLike | None = None) -> SparseTensor:
        """The old spelling of `sparse_coo_tensor`. It takes `(indices, values, size)`, or sizes alone."""
        parts = args if args and isinstance(args[0], Tensor) else (integers(args or (0,), "the size"),)
        return sparse_coo_tensor(*parts, dtype=dtype, device=device)

    return construct


ByteTensor = _old_constructor(dtypes.uint8)
CharTensor = _old_constructor(dtypes.int8)
ShortTensor = _old_constructor(dtypes.int16)
IntTensor = _old_constructor(dtypes.int32)
LongTensor = _old_constructor(dtypes.int64)
HalfTensor = _old_constructor(dtypes.float16)
FloatTensor = _old_constructor(dtypes.float32)
DoubleTensor = _old_constructor(dtypes.float64)


def _from_dense(input: Tensor, sparse_dim: int | None) -> SparseTensor:
    rank = input.ndim if sparse_dim is None else sparse_dim
    if not min(input.ndim, 1) <= rank <= input.ndim:
        raise RuntimeError(f"sparse_dim must be from 1 to {input.ndim} for shape {tuple(input.shape)}, but got {rank}.")
    if not input.ndim:
        single = _from_dense(input[None], 1)
        return assembled(single._positions[:, :0], single._entries, (), coalesced=True)
    nonzero = read(input, "to_sparse()") != ("" if input.dtype is dtypes.string else 0)
    stored = nonzero.any(tuple(range(rank, input.ndim)))
    values = take_distinct(input.flatten(0, rank - 1), np.flatnonzero(stored))
    return assembled(np.argwhere(stored), values, input.shape, coalesced=True)


Sparse._from_dense = _from_dense


@implements(Tensor.to_sparse)
def _to_sparse(input: SparseTensor, sparse_dim: int | None = None) -> SparseTensor:
    if sparse_dim not in (None, input.sparse_dim()):
        raise RuntimeError(
            f"Cannot change sparse_dim from {input.sparse_dim()} to {sparse_dim}. Use .to_dense() first."
        )
    return input


def to_dense(sp_input: SparseTensor, default_value: Any = None) -> Tensor:
    """A dense tensor with `default_value` wherever nothing is stored: by default zero, or the empty string."""
    require_sparse(sp_input, "to_dense")
    return sp_input.to_dense(default_value)


def coalesce(input: SparseTensor) -> SparseTensor:
    """The same tensor with its positions sorted, and the values that share one added up."""
    require_sparse(input, "coalesce")
    return input.coalesce()


@implements(factories.zeros_like)
def _zeros_like(input: SparseTensor, **options: Any) -> SparseTensor:
    values = factories.zeros_like(input._entries[:0], **options)
    return assembled(as_positions(input._positions[:0], values.device), values, input.shape)
