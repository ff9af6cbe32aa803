"""The SparseTensor class."""

from __future__ import annotations

from collections.abc import Sequence

from .._size import Size
from .._tensor import Tensor
from ..ops.api import Structured
from ..tape.compact import SparseRows, _spread
from ..tape.state import wrap


class SparseTensor(Structured):
    """A tensor that is zero except for `values`, whose positions are the rows of `indices`."""

    is_sparse = True

    def __init__(self, indices: Tensor, values: Tensor, dense_shape: Sequence[int]) -> None:
        self._positions = indices
        self._entries = values
        self.shape = Size(dense_shape)

    def to_dense(self) -> Tensor:
        """The same tensor with its zeros written out. Values that share a position add up."""
        return _spread(self._entries, tuple(self._positions._array.T), tuple(self.shape))

    def _as_rows(self) -> SparseRows:
        """This tensor as the tape keeps a sparse `.grad`."""
        return SparseRows(self._entries._array, self._positions._array[:, 0], tuple(self.shape))


SparseRows.publish = lambda rows: SparseTensor(wrap(rows.rows[:, None]), wrap(rows.values), rows.shape)
