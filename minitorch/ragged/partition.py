"""How a run of values is cut into rows. This is all of a ragged tensor's structure, apart from its values."""

from __future__ import annotations

import numpy as np

from ..backend.arrays import Array
from ..backend.devices import device, move, working_on
from ..kernels.segments import runs as kernels


class Partition:
    """Row `i` holds the values from `splits[i]` up to `splits[i + 1]`. The splits never change.

    A uniform dimension is a partition too, one that has a `width`. So one algorithm serves both kinds.
    """

    def __init__(self, splits: Array, total: int, width: int | None = None) -> None:
        self.splits = splits.astype(np.int64, copy=False)  # NumPy's own positions have 32 bits under Pyodide
        self.total = total  # the last split, kept here because reading it from a GPU means waiting for it
        self.width = width

    @classmethod
    def from_lengths(cls, lengths: Array, width: int | None = None) -> Partition:
        splits = kernels.splits_of(lengths)
        return cls(splits, int(splits[-1]), width)

    @classmethod
    def uniform(cls, count: int, width: int, place: device) -> Partition:
        """`count` rows of `width` values."""
        with working_on(place) as library:
            return cls(library.arange(count + 1, dtype=np.int64) * width, count * width, width)

    def __len__(self) -> int:
        return len(self.splits) - 1

    @property
    def starts(self) -> Array:
        return self.splits[:-1]

    @property
    def lengths(self) -> Array:
        lengths: Array = self.splits[1:] - self.splits[:-1]
        return lengths

    def longest(self) -> int:
        if self.width is not None:
            return self.width
        return int(self.lengths.max()) if self.total else 0

    def rows(self) -> Array:
        """The row that each value is in."""
        return kernels.segment_ids(self.splits, self.total)

    def offsets(self) -> Array:
        """How far into its row each value is."""
        return self.walk(np.zeros_like(self.starts))

    def repeat(self, per_row: Array) -> Array:
        """For each value, the entry of `per_row` that belongs to its row."""
        return kernels.repeat_rows(per_row, self.splits, self.total)

    def walk(self, starts: Array, step: int = 1) -> Array:
        """A position for each value: those of row `i` are `starts[i]`, `starts[i] + step`, and so on."""
        return kernels.walk(self.splits, self.total, starts, step)

    def through(self, inner: Partition) -> Partition:
        """The same rows as a partition of `inner`'s values, where this one's values are `inner`'s rows."""
        width = None if self.width is None or inner.width is None else self.width * inner.width
        return Partition(inner.splits[self.splits], inner.total, width)

    def keeping(self, mask: Array) -> Partition:
        """The rows that are left of these when only the values at `mask` stay."""
        splits = kernels.splits_of(mask)[self.splits]
        return Partition(splits, int(splits[-1]))

    def difference(self, other: Partition) -> str | None:
        """In words, the first way in which the rows differ from `other`'s, if they do."""
        if len(self) != len(other):
            return f"one has {len(self)} rows and another {len(other)}"
        if self.splits is other.splits or bool((self.splits == other.splits).all()):
            return None
        row = int((self.splits != other.splits).argmax()) - 1
        return f"row {row} has length {int(self.lengths[row])} in one and {int(other.lengths[row])} in another"

    def to(self, place: device) -> Partition:
        splits = move(self.splits, place)
        return self if splits is self.splits else Partition(splits, self.total, self.width)


def require_same_rows(first: tuple[Partition, ...], second: tuple[Partition, ...], rule: str) -> None:
    """Raise an error that opens with `rule` unless two tensors' `levels` agree, as far as both go."""
    for axis, (one, other) in enumerate(zip(first, second)):
        if difference := one.difference(other):
            found = difference if axis else f"one has size {one.total} and another {other.total}"
            raise ValueError(f"{rule}, but in dimension {axis} {found}.")
