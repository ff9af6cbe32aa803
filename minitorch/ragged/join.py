"""Joining ragged tensors."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .._tensor import Tensor
from ..ops import join
from .partition import Partition
from .tensor import RaggedTensor, gather, implements


@implements(join.cat)
def cat(tensors: Sequence[Tensor | RaggedTensor], dim: int = 0) -> RaggedTensor:
    """Join ragged and dense tensors: one after another, or with `dim=1` row by row."""
    parts = [_as_ragged(tensor) for tensor in tensors]
    values = join.cat([part.values for part in parts])  # type: ignore[misc]
    lengths = [part._partition.lengths for part in parts]
    stacked = Partition.from_lengths(np.concatenate(lengths))
    if dim == 0:
        return RaggedTensor(values, stacked)
    if len({len(part) for part in parts}) > 1:
        raise ValueError(f"cat() needs equal numbers of rows, but got {[len(part) for part in parts]}.")
    # Read the first row of every part, then the second row of every part, and so on.
    pieces = np.stack(lengths, 1)
    positions = Partition.from_lengths(pieces.ravel()).walk(stacked.starts.reshape(len(parts), -1).T.ravel())
    return RaggedTensor(gather(values, positions), Partition.from_lengths(pieces.sum(1)))


def _as_ragged(tensor: Tensor | RaggedTensor) -> RaggedTensor:
    if isinstance(tensor, RaggedTensor):
        return tensor
    values = tensor.reshape(math.prod(tensor.shape[:2]), *tensor.shape[2:])
    return RaggedTensor.from_row_lengths(values, np.full(len(tensor), tensor.shape[1]))
