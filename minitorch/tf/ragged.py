"""`tf.ragged`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import minitorch as mt

from ..backend.namespaces import publish
from ._convert import alike, published, to_native, unwrapped
from ._spelling import Dense, Given, Raw, spelled

__all__ = [
    "boolean_mask", "constant", "map_flat_values", "range", "row_splits_to_segment_ids", "segment_ids_to_row_splits",
    "stack",
]  # fmt: skip


@spelled
def constant(
    pylist: Raw,
    dtype: mt.dtype | None = None,
    ragged_rank: int | None = None,
    inner_shape: Sequence[int] | None = None,
) -> Any:
    """A ragged tensor of nested lists. Python's integers become int32."""
    return to_native(
        pylist, dtype, functools.partial(mt.ragged.constant, ragged_rank=ragged_rank, inner_shape=inner_shape)
    )


def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """`op` of the ragged arguments' flat values, cut into the same rows."""

    def natively(*args: Any, **kwargs: Any) -> Any:
        return to_native(op(*published(args), **published(kwargs)))

    return published(mt.ragged.map_flat_values(natively, *unwrapped(args), **unwrapped(kwargs)))


@spelled
def range(starts: Dense, limits: Dense | None = None, deltas: Given = 1, dtype: mt.dtype | None = None) -> Any:
    """A row of `tf.range` for each start, limit and delta."""
    given = [bound for bound in (starts, limits, to_native(deltas)) if bound is not None]
    return mt.ragged.range(
        starts, limits, deltas, dtype or functools.reduce(mt.promote_types, (x.dtype for x in given))
    )


@spelled
def stack(values: Given, axis: int = 0) -> Any:
    """Join tensors whose sizes may differ along a new axis."""
    return mt.ragged.stack(alike(values), axis)


@spelled
def row_splits_to_segment_ids(splits: Dense) -> mt.Tensor:
    """The row that each value is in."""
    return mt.RaggedTensor.from_row_splits(splits.new_zeros(int(splits[-1])), splits).value_rowids()


@spelled
def segment_ids_to_row_splits(segment_ids: Dense, num_segments: int | None = None) -> mt.Tensor:
    """Where each row starts, and where the last one stops, given the sorted row of each value."""
    return mt.RaggedTensor.from_value_rowids(segment_ids, segment_ids, num_segments).row_splits


boolean_mask = spelled(mt.ragged.boolean_mask, "Data", "Data")


publish(__name__)
