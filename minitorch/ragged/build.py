"""Partitions from the ways in which a user describes them, checked."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._tensor import Tensor
from ..backend.arrays import Array
from ..backend.devices import device, move
from ..core.mode import read
from ..ops.checks import integer
from ..ops.creation import factories
from .partition import Partition


def integer_array(data: Any, name: str, place: device, ndim: int | None = 1) -> Array:
    """A private int64 copy of a tensor, an array or a list of integers."""
    given = data if isinstance(data, Tensor) else factories.tensor(data)
    if given.numel() and given._array.dtype.kind not in "iu":
        raise TypeError(f"{name} must hold integers, but got {given.dtype}. Convert it with .long().")
    if ndim is not None and given.ndim != ndim:
        raise ValueError(f"{name} must have {ndim} dimension(s), but has shape {tuple(given.shape)}.")
    return move(read(given, "Making rows from a tensor").astype(np.int64), place)


def require_all(holds: Array, entries: Array, name: str, rule: str) -> None:
    """Raise an error that points to the first of `entries` for which `holds` is false."""
    if not holds.all():
        place = int(holds.argmin())
        where = [int(each) for each in np.unravel_index(place, holds.shape)] or ""
        raise ValueError(f"{name} must {rule}, but {name}{where} is {entries.ravel()[place].item()}.")


def require_sorted(entries: Array, name: str) -> None:
    drops = entries[1:] < entries[:-1]
    if drops.any():
        place = int(drops.argmax()) + 1
        raise ValueError(
            f"{name} must be sorted, but {name}[{place}] is {int(entries[place])}, after {int(entries[place - 1])}."
        )


def size_from(value: Any, name: str) -> int:
    size = integer(value, name)
    if size < 0:
        raise ValueError(f"{name} must not be negative, but got {size}.")
    return size


def from_lengths(lengths: Array, total: int) -> Partition:
    require_all(lengths >= 0, lengths, "row_lengths", "not be negative")
    require_all(lengths <= total, lengths, "row_lengths", f"add up to the number of values, {total}")
    partition = Partition.from_lengths(lengths)
    if partition.total != total:
        raise ValueError(f"row_lengths must add up to the number of values, {total}, but add up to {partition.total}.")
    return partition


def from_splits(splits: Array, total: int, name: str = "row_splits") -> Partition:
    if not len(splits) or splits[0]:
        raise ValueError(f"{name} must start at 0, but {f'starts at {int(splits[0])}' if len(splits) else 'is empty'}.")
    require_sorted(splits, name)
    if splits[-1] != total:
        raise ValueError(f"{name} must end at the number of values, {total}, but ends at {int(splits[-1])}.")
    return Partition(splits, total)


def from_ids(ids: Array, total: int, count: int | None, name: str, count_name: str) -> Partition:
    """The partition that puts value `i` in row `ids[i]`. Without a `count`, the last id names the last row."""
    if len(ids) != total:
        raise ValueError(f"{name} must have an entry for each of the {total} values, but has {len(ids)}.")
    require_all(ids >= 0, ids, name, "not be negative")
    require_sorted(ids, name)
    if count is None:
        count = int(ids[-1]) + 1 if total else 0
    count = size_from(count, count_name)
    require_all(ids < count, ids, name, f"be below {count_name}, {count}")
    return Partition(np.searchsorted(ids, np.arange(count + 1, like=ids)), total)
