"""From dense to sparse. The sparse class lies in a higher layer, and makes itself known here."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from ...backend.namespaces import load_package
from ..api import Structured, op

if TYPE_CHECKING:
    from ..._tensor import Tensor
    from ...sparse import SparseTensor


class Sparse(Structured):
    """A structure that stands for a dense tensor, and so can be added into one."""

    is_sparse = True
    _from_dense: ClassVar[Callable[[Tensor, int | None], SparseTensor]]


@op
def to_sparse(input: Tensor, sparse_dim: int | None = None) -> SparseTensor:
    """The nonzero elements and their positions. Dimensions after the first `sparse_dim` stay dense."""
    load_package("sparse")
    return Sparse._from_dense(input, sparse_dim)


@op
def to_dense(input: Tensor) -> Tensor:
    """The tensor itself, which is dense already."""
    return input


@op
def sparse_mask(input: Tensor, mask: SparseTensor) -> SparseTensor:
    """The elements of `input` at the positions where `mask` has values."""
    if not isinstance(mask, Sparse):
        raise TypeError(f"sparse_mask() expects a sparse mask, but got {type(mask).__name__}. Use .to_sparse().")
    result: SparseTensor = mask._dispatch(sparse_mask, (input, mask), {})
    return result
