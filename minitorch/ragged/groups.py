"""Sorting a ragged tensor's values into runs, one run for each element of a reduction's result."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._tensor import Tensor
from ..backend.arrays import Array
from ..backend.devices import device_of
from ..kernels.segments.runs import order_by_id
from ..ops.indexing.segments import assemble, take_distinct
from .partition import Partition
from .state import AnyTensor, folded, levels


class Groups(NamedTuple):
    values: Tensor  # the flat values, rearranged so that each group's lie together
    runs: Partition  # where each group starts
    order: Array | None  # where each of `values` was before; None if nothing moved
    partitions: list[Partition]  # of the result, which has one value for each group

    def restore(self, values: Tensor) -> Tensor:
        """Put something computed for each of `self.values` back in the original order."""
        return values if self.order is None else assemble(len(values), None, (self.order,), values)

    def shaped(self, values: Tensor) -> AnyTensor:
        """The result that has one of `values` for each group."""
        return folded(self.partitions[1:], values) if self.partitions else values[0]


def along(input: AnyTensor, axes: Sequence[int], keepdim: bool = False) -> Groups:
    """Group the values whose positions differ only along `axes`. The partitions start with dimension 0's."""
    partitions, flat = levels(input, axes[-1])
    kept, runs = list(partitions[: axes[0]]), partitions[axes[0]]
    count = len(runs)
    reduced = [axis in axes for axis in range(axes[0], len(partitions))]
    if not all(reduced):
        found = merging(np.arange(count, like=runs.splits), count, partitions[axes[0] :], reduced, flat, kept, keepdim)
        if keepdim and not axes[0]:  # only one row is left, so its length is a uniform size
            axis = reduced.index(False)
            found.partitions[axis] = Partition.uniform(1, found.partitions[axis].total, device_of(runs.splits))
        return found
    for partition in partitions[axes[0] + 1 :]:
        runs = runs.through(partition)
    return Groups(
        flat, runs, None, kept + [Partition.uniform(count, 1, device_of(runs.splits))] * (keepdim * len(axes))
    )


def merging(
    ids: Array,
    count: int,
    partitions: Sequence[Partition],
    reduced: Sequence[bool],
    flat: Tensor,
    kept: list[Partition],
    keepdim: bool = False,
) -> Groups:
    """Group the values when row `i` of the first partition is merged into row `ids[i]` of `count`.

    Along a `reduced` dimension all of a row's items go to one place. Along any other, rows that merge are laid
    over each other from their starts, and the result is as long as the longest. Its partitions follow `kept`.
    `ids` is used up.
    """
    for partition, is_reduced in zip(partitions, reduced):
        if is_reduced:
            ids = partition.repeat(ids)
            kept += [Partition.uniform(count, 1, device_of(ids))] * keepdim
        else:
            lengths = np.full_like(ids, partition.width or 0, np.int64, shape=(count,))
            np.maximum.at(lengths, ids, partition.lengths)
            kept.append(Partition.from_lengths(lengths, partition.width))
            ids, count = partition.walk(kept[-1].starts[ids]), kept[-1].total
    order, splits = order_by_id(ids, count, overwrite=True)
    return Groups(take_distinct(flat, order), Partition(splits, len(order)), order, kept)
