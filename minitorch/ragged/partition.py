"""How a run of values is cut into rows. This is all of a ragged tensor's structure, apart from its values."""

from __future__ import annotations

import numpy as np

from ..backend.arrays import Array
from ..backend.devices import device, move
from ..kernels.segments import segment_ids


class Partition:
    """Row `i` holds the values from `splits[i]` up to `splits[i + 1]`. The splits never change."""

    def __init__(self, splits: Array, total: int) -> None:
        self.splits = splits
        self.total = total  # the last split, kept here because reading it from a GPU means waiting for it

    @classmethod
    def from_lengths(cls, lengths: Array) -> Partition:
        splits = np.zeros_like(lengths, np.int64, shape=len(lengths) + 1)
        np.cumsum(lengths, out=splits[1:])
        return cls(splits, int(splits[-1]))

    def __len__(self) -> int:
        return len(self.splits) - 1

    @property
    def starts(self) -> Array:
        return self.splits[:-1]

    @property
    def lengths(self) -> Array:
        lengths: Array = self.splits[1:] - self.splits[:-1]
        return lengths

    def rows(self) -> Array:
        """The row that each value is in."""
        return segment_ids(self.splits, self.total)

    def walk(self, starts: Array, step: int = 1) -> Array:
        """A position for each value: those of row `i` are `starts[i]`, `starts[i] + step`, and so on."""
        positions: Array = np.repeat(starts - step * self.starts, self.lengths)
        positions += np.arange(0, step * self.total, step, like=positions)
        return positions

    def same_as(self, other: Partition) -> bool:
        return self is other or (len(self) == len(other) and bool((self.splits == other.splits).all()))

    def to(self, place: device) -> Partition:
        return Partition(move(self.splits, place), self.total)
