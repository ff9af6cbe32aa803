"""Ragged tensors as sparse ones, and back. Each element's position is its row and its place in that row."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..sparse.arrange import reorder
from ..sparse.tensor import SparseTensor, assembled, require_sparse
from . import build, padding
from .state import layers, ragged

if TYPE_CHECKING:
    from .tensor import RaggedTensor


def to_sparse(input: RaggedTensor) -> SparseTensor:
    """A sparse tensor of the bounding shape that stores every element, zeros too."""
    partitions, flat = layers(input, input.ndim - 1)
    columns = [np.arange(len(input), dtype=np.int64, like=partitions[0].splits)]
    for partition in partitions:
        columns = [*map(partition.repeat, columns), partition.offsets()]
    return assembled(np.stack(columns, 1), flat, tuple(padding.bounds(input)), coalesced=True)


def from_sparse(st_input: SparseTensor) -> RaggedTensor:
    """The rows of a sparse matrix, in each of which the values must start at column 0 and leave no gap."""
    require_sparse(st_input, "from_sparse")
    if st_input.sparse_dim() != 2:
        raise ValueError(f"from_sparse() needs 2 sparse dimensions, but got {st_input.sparse_dim()}.")
    ordered = reorder(st_input)
    rows, columns = ordered._positions.T
    partition = build.from_ids(rows, len(rows), len(ordered), "indices", "the number of rows")
    if (gaps := columns != partition.offsets()).any():
        row, column = ordered._positions[int(gaps.argmax())].tolist()
        raise ValueError(f"from_sparse() needs rows without gaps or repeats, but row {row} has one at column {column}.")
    return ragged([partition], ordered._entries)
