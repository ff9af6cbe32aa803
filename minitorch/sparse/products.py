"""Matrix products with a sparse factor. Their cost follows the number of stored values."""

from __future__ import annotations

from typing import Any, overload

import numpy as np

from .._tensor import Tensor
from ..backend.domains import Domain
from ..core.indexed import Rows
from ..ops.checks import require_same_device, require_same_dtype
from ..ops.indexing.segments import take_rows
from ..ops.linalg.sparse_products import sparse_product
from ..ops.operands import Number
from .arrange import matches
from .tensor import SparseTensor, assembled, implements


def _sparse_sparse(left: SparseTensor, right: SparseTensor) -> SparseTensor:
    """Each value at `(i, j)` on the left meets each at `(j, k)` on the right, and their product goes to `(i, k)`."""
    ours, theirs = matches(right._positions[:, 0], left._positions[:, 1])
    positions = np.stack([left._positions[ours, 0], right._positions[theirs, 1]], 1)
    values = take_rows(left._entries, ours, Rows) * take_rows(right._entries, theirs, Rows)
    return assembled(positions, values, (left.shape[0], right.shape[1])).coalesce()


@overload
def mm(input: SparseTensor, mat2: SparseTensor) -> SparseTensor: ...
@overload
def mm(input: Tensor | SparseTensor, mat2: Tensor) -> Tensor: ...
@overload
def mm(input: Tensor, mat2: SparseTensor) -> Tensor: ...
def mm(input: Tensor | SparseTensor, mat2: Tensor | SparseTensor) -> Tensor | SparseTensor:
    """The product of two matrices, with gradients for both. It is sparse only if both are."""
    factors = [factor._entries if isinstance(factor, SparseTensor) else factor for factor in (input, mat2)]
    if not all(isinstance(factor, Tensor) for factor in factors):
        raise TypeError(f"mm() expects tensors, but got {type(input).__name__} and {type(mat2).__name__}.")
    if input.ndim != 2 or mat2.ndim != 2 or input.shape[1] != mat2.shape[0]:
        raise RuntimeError(
            f"mm() shapes cannot be multiplied: {tuple(input.shape)} and {tuple(mat2.shape)}. Both must be "
            "matrices, and the first needs as many columns as the second has rows."
        )
    if any(isinstance(factor, SparseTensor) and factor.dense_dim() for factor in (input, mat2)):
        raise RuntimeError("mm() needs both dimensions of a sparse matrix to be sparse. Use .to_dense().to_sparse().")
    require_same_device("mm", *factors)
    require_same_dtype("mm", *factors)
    Domain.NUMBERS_OR_BOOL.require(factors[0]._array.dtype, "mm")
    if isinstance(mat2, SparseTensor):
        if isinstance(input, SparseTensor):
            return _sparse_sparse(input, mat2)
        return sparse_product(mat2._entries, input.t(), mat2._pattern.transposed).t().contiguous()
    return sparse_product(input._entries, mat2, input._pattern) if isinstance(input, SparseTensor) else input.mm(mat2)


spmm = implements(Tensor.mm)(mm)


@implements(Tensor.matmul, Tensor.mv)
def _matmul(input: Any, other: Any) -> Any:
    """A dense factor may also be a vector or a batch, which becomes one wide or tall matrix."""
    if isinstance(other, Tensor) and other.ndim not in (0, 2):
        if other.ndim == 1:
            return mm(input, other.unsqueeze(1)).squeeze(1)
        wide = other.movedim(-2, 0)
        return mm(input, wide.flatten(1)).unflatten(1, wide.shape[1:]).movedim(0, -2).contiguous()
    if isinstance(input, Tensor) and input.ndim not in (0, 2):
        return mm(input.unsqueeze(0).flatten(0, -2), other).reshape(*input.shape[:-1], other.shape[1])
    return mm(input, other)


@implements(Tensor.addmm)
def addmm(mat: Tensor, mat1: SparseTensor, mat2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`beta * mat + alpha * (mat1 @ mat2)`."""
    product = alpha * mm(mat1, mat2)
    return product + beta * mat if beta else product
