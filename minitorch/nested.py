"""PyTorch's nested tensors, which are ragged tensors here."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from . import ragged
from ._tensor import Tensor
from .backend import dtypes, formats
from .backend.devices import DeviceLike
from .backend.namespaces import publish
from .ops.creation.factories import as_tensor
from .ragged import RaggedTensor

__all__ = ["as_nested_tensor", "nested_tensor", "nested_tensor_from_jagged", "to_padded_tensor"]


def as_nested_tensor(
    ts: Tensor | Sequence[Any],
    dtype: dtypes.dtype | None = None,
    device: DeviceLike | None = None,
    layout: formats.layout | None = None,
) -> RaggedTensor:
    """A ragged tensor with a row for each of the tensors, to which gradients flow back. The layouts are the same."""
    if layout not in (None, formats.strided, formats.jagged):
        raise RuntimeError(f"A nested tensor's layout is strided or jagged, but got {layout}.")
    if isinstance(ts, RaggedTensor):
        return ts.to(device=device, dtype=dtype)
    rows = [as_tensor(row, dtype=dtype, device=device) for row in ts]
    if not rows or not all(row.ndim for row in rows):
        raise RuntimeError("A nested tensor needs at least one row, and each row at least one dimension.")
    model = next((row for row in rows if row.numel()), rows[0])  # an empty list has no dtype of its own
    stacked: RaggedTensor = ragged.stack([row.to(model.device, model.dtype) for row in rows])
    return stacked


def nested_tensor(
    tensor_list: Sequence[Any],
    *,
    dtype: dtypes.dtype | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> RaggedTensor:
    """A ragged tensor that holds a copy of the tensors, without their history. `pin_memory` changes nothing.

    >>> nested_tensor([[1, 2, 3], [4]])
    ragged([[1, 2, 3], [4]])
    """
    copy: RaggedTensor = as_nested_tensor(tensor_list, dtype, device, layout).detach().clone()
    return copy.requires_grad_(requires_grad)


def nested_tensor_from_jagged(
    values: Tensor,
    offsets: Tensor | None = None,
    lengths: Tensor | None = None,
    jagged_dim: int | None = None,
    min_seqlen: int | None = None,
    max_seqlen: int | None = None,
) -> RaggedTensor:
    """`values` cut into rows, by their `offsets` or their `lengths`. The two bounds are hints, and are not needed."""
    if jagged_dim not in (None, 1):
        raise NotImplementedError(f"jagged_dim must be 1, but got {jagged_dim}. Transpose the result instead.")
    if (offsets is None) == (lengths is None):
        raise RuntimeError("Give either offsets or lengths. Rows cannot have gaps between them.")
    if offsets is None:
        return RaggedTensor.from_row_lengths(values, lengths)
    return RaggedTensor.from_row_splits(values, offsets)


def to_padded_tensor(input: RaggedTensor, padding: float, output_size: Sequence[int] | None = None) -> Tensor:
    """A dense tensor, with `padding` after each row. Unlike `to_tensor`, it never cuts a row to fit `output_size`."""
    if not isinstance(input, RaggedTensor):
        raise TypeError(f"to_padded_tensor() expects a ragged tensor, but got {type(input).__name__}.")
    return input.to_padded_tensor(padding, output_size)


publish(__name__)
