"""What the layers that work along the rows share: their layout, and the windows that slide over them."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from minitorch.backend.arrays import Array
from minitorch.ragged import RaggedTensor
from minitorch.ragged.partition import Partition
from minitorch.ragged.state import AnyTensor, folded, layers
from minitorch.ragged.tensor import implements

_Layer = Callable[..., AnyTensor]


def with_channels(operation: Callable[..., Any]) -> Callable[[_Layer], _Layer]:
    """Register a layer that is written for (batch, None, channels). It then takes (batch, channels, None) too."""

    def register(layer: _Layer) -> _Layer:
        @implements(operation)
        @functools.wraps(layer)
        def checked(input: AnyTensor, *args: Any, **kwargs: Any) -> Any:
            ragged_ends = [size is None for size in input.shape[-2:]]
            if not isinstance(input, RaggedTensor) or input.ndim < 3 or sum(ragged_ends) != 1:
                raise ValueError(
                    f"{operation.__name__}() takes a ragged input of (batch, None, channels), but got {input.shape}. "
                    "Add the channels with .unsqueeze(-1), or give ragged_rank=1 when making the tensor."
                )
            if ragged_ends[1]:
                return checked(input.mT, *args, **kwargs).mT
            return layer(folded(*layers(input)), *args, **kwargs)

        return layer

    return register


class Windows(NamedTuple):
    """Windows along the rows of a ragged tensor. The arrays are columns, with an entry for each window."""

    rows: Partition  # of the windows
    numbers: Array  # how many windows of its row come before it
    starts: Array  # where its row starts among the values
    lengths: Array  # of its row

    @classmethod
    def over(cls, rows: Partition, counts: Array, width: int | None = None) -> Windows:
        """`counts[i]` windows over row i. That is `width` if it is given."""
        windows = Partition.from_lengths(counts, width)
        columns = windows.offsets(), windows.repeat(rows.starts), windows.repeat(rows.lengths)
        return cls(windows, *[column[:, None] for column in columns])

    @classmethod
    def fitting(cls, rows: Partition, counts: Array) -> Windows:
        """`over`, for counts from a formula. An empty row gets none, and so does one that is too short."""
        return cls.over(rows, np.maximum(counts, 0) * (rows.lengths > 0))

    def taps(self, size: int, stride: int, padding: int, dilation: int) -> Array:
        """How far into its row each tap of each window falls, as (windows, size). Some fall outside it."""
        offsets: Array = self.numbers * stride - padding + np.arange(size, like=self.numbers) * dilation
        return offsets

    def inside(self, offsets: Array) -> Array:
        """Which of the offsets fall on a value of their row."""
        found: Array = (offsets >= 0) & (offsets < self.lengths)
        return found
