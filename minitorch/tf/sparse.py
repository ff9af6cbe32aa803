"""`tf.sparse`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import minitorch as mt

from ..backend.namespaces import publish
from ..ops.checks import axis_of
from . import _structures
from ._spelling import Axes, Dense, Given, Same, passing, spelled

__all__ = [
    "SparseTensor", "add", "concat", "expand_dims", "from_dense", "map_values", "reduce_sum", "reorder", "reshape",
    "retain", "segment_mean", "segment_sum", "slice", "softmax", "sparse_dense_matmul", "split", "to_dense",
    "transpose",
]  # fmt: skip


@spelled
def to_dense(sp_input: Given, default_value: Given = None, validate_indices: bool = True) -> mt.Tensor:
    """A dense tensor with `default_value` wherever nothing is stored. The indices may come in any order."""
    return mt.sparse.to_dense(sp_input, default_value)


@spelled
def from_dense(tensor: Dense) -> mt.SparseTensor:
    """The elements that are not zero or the empty string."""
    return tensor.to_sparse()


@spelled
def add(a: Same, b: Same) -> mt.Tensor:
    """The sum, which is sparse if both terms are."""
    return a + b


@spelled
def sparse_dense_matmul(sp_a: Same, b: Same, adjoint_a: bool = False, adjoint_b: bool = False) -> mt.Tensor:
    """The product of a sparse and a dense matrix, in either order."""
    return mt.sparse.mm(sp_a.t().conj() if adjoint_a else sp_a, b.t().conj() if adjoint_b else b)


@spelled
def reduce_sum(sp_input: Given, axis: Axes = None, keepdims: bool | None = None) -> mt.Tensor:
    """The sum over `axis`, as a dense tensor."""
    total: mt.Tensor = sp_input.sum(axis, bool(keepdims), dtype=sp_input.dtype).to_dense()
    return total


@spelled
def slice(sp_input: Given, start: Sequence[int], size: Sequence[int]) -> mt.SparseTensor:
    """The block of this `size` that begins at `start`, or as much of it as there is."""
    if not len(start) == len(size) == sp_input.ndim or min(start, default=0) < 0:
        raise ValueError(f"slice() needs a start from 0 up and a size for each of {sp_input.ndim} dimensions.")
    part: mt.SparseTensor = sp_input
    for axis, (first, length, whole) in enumerate(zip(start, size, sp_input.shape)):
        part = part.narrow(axis, min(first, whole), min(length, max(whole - first, 0)))
    return part


@spelled
def split(sp_input: Given, num_split: int, axis: int) -> list[mt.SparseTensor]:
    """Cut into that many parts along `axis`. If they cannot be equal, the first ones are longer by one."""
    whole = sp_input.shape[axis_of(axis, sp_input.ndim)]
    if not 0 < num_split <= whole:
        raise ValueError(f"Cannot cut axis {axis} of shape {tuple(sp_input.shape)} into {num_split} parts.")
    length, longer = divmod(whole, num_split)
    return [
        sp_input.narrow(axis, place * length + min(place, longer), length + (place < longer))
        for place in range(num_split)
    ]


@spelled
def expand_dims(sp_input: Given, axis: int | None = None) -> mt.SparseTensor:
    """A new dimension of size 1, which is the last unless given."""
    expanded: mt.SparseTensor = sp_input.unsqueeze(-1 if axis is None else axis)
    return expanded


def map_values(op: Callable[..., Any], sp_input: _structures.SparseTensor, *args: Any, **kwargs: Any) -> Any:
    """`op` of the stored values and any further arguments, at the same positions."""
    return sp_input.with_values(op(sp_input.values, *args, **kwargs))


SparseTensor = _structures.SparseTensor
concat = spelled(mt.sparse.concat, "int", "Sequence[Same]")
reorder = spelled(mt.sparse.reorder)
reshape = spelled(mt.sparse.reshape)
retain = spelled(mt.sparse.retain)
transpose = spelled(mt.sparse.transpose)
softmax = passing(mt.sparse.softmax, sp_input="Data")
segment_sum = spelled(mt.sparse_segment_sum, "Data", "Dense", "Dense")
segment_mean = spelled(mt.sparse_segment_mean, "Data", "Dense", "Dense")


publish(__name__)
