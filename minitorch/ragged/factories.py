"""The `from_` methods, which make a ragged tensor from values and a description of their rows."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._tensor import Tensor
from ..backend.arrays import Array
from ..backend.devices import device_of
from ..ops.creation import factories
from . import build
from .nested_lists import convert
from .padding import from_tensor
from .partition import Partition
from .state import AnyTensor, UsuallyRagged, ragged

if TYPE_CHECKING:
    from .tensor import RaggedTensor


class Factories:
    @classmethod
    def from_row_lengths(cls, values: Any, row_lengths: Any) -> RaggedTensor:
        """Cut `values` into rows of the given lengths."""
        values, lengths = _parts(values, row_lengths, "row_lengths")
        return ragged([build.from_lengths(lengths, len(values))], values)

    @classmethod
    def from_row_splits(cls, values: Any, row_splits: Any) -> RaggedTensor:
        """Row `i` is `values[row_splits[i]:row_splits[i + 1]]`. The splits run from 0 to the number of values."""
        values, splits = _parts(values, row_splits, "row_splits")
        return ragged([build.from_splits(splits, len(values))], values)

    @classmethod
    def from_row_starts(cls, values: Any, row_starts: Any) -> RaggedTensor:
        """Each row runs from its start to the next row's, and the last to the end of `values`."""
        values, starts = _parts(values, row_starts, "row_starts")
        build.require_all(starts <= len(values), starts, "row_starts", f"not pass the number of values, {len(values)}")
        splits = np.concatenate([starts, np.full_like(starts, len(values), shape=1)])
        return ragged([build.from_splits(splits, len(values), "row_starts")], values)

    @classmethod
    def from_row_limits(cls, values: Any, row_limits: Any) -> RaggedTensor:
        """Each row stops at its limit, and the next starts there."""
        values, limits = _parts(values, row_limits, "row_limits")
        build.require_all(limits >= 0, limits, "row_limits", "not be negative")
        build.require_sorted(limits, "row_limits")
        splits = np.concatenate([np.zeros_like(limits, shape=1), limits])
        return ragged([build.from_splits(splits, len(values), "row_limits")], values)

    @classmethod
    def from_value_rowids(cls, values: Any, value_rowids: Any, nrows: int | None = None) -> RaggedTensor:
        """Put `values[i]` in row `value_rowids[i]`. The ids must be sorted. `nrows` allows empty rows at the end."""
        values, ids = _parts(values, value_rowids, "value_rowids")
        return ragged([build.from_ids(ids, len(values), nrows, "value_rowids", "nrows")], values)

    @classmethod
    def from_uniform_row_length(cls, values: Any, uniform_row_length: int, nrows: int | None = None) -> RaggedTensor:
        """Cut `values` into rows of one length. This puts a uniform dimension outside ragged ones."""
        values, like = _parts(values, [], "uniform_row_length")
        width = build.size_from(uniform_row_length, "uniform_row_length")
        count = len(values) // (width or 1) if nrows is None else build.size_from(nrows, "nrows")
        if count * width != len(values):
            raise ValueError(f"{len(values)} values do not make {count} rows of length {width}.")
        return ragged([Partition.uniform(count, width, device_of(like))], values)

    @classmethod
    def from_nested_row_splits(cls, flat_values: Any, nested_row_splits: Sequence[Any]) -> UsuallyRagged:
        """`from_row_splits` for several ragged dimensions, outermost first."""
        return functools.reduce(cls.from_row_splits, reversed(nested_row_splits), convert(flat_values))

    @classmethod
    def from_nested_row_lengths(cls, flat_values: Any, nested_row_lengths: Sequence[Any]) -> UsuallyRagged:
        """`from_row_lengths` for several ragged dimensions, outermost first."""
        return functools.reduce(cls.from_row_lengths, reversed(nested_row_lengths), convert(flat_values))

    @classmethod
    def from_nested_value_rowids(
        cls, flat_values: Any, nested_value_rowids: Sequence[Any], nested_nrows: Sequence[int] | None = None
    ) -> UsuallyRagged:
        """`from_value_rowids` for several ragged dimensions, outermost first."""
        counts = [None] * len(nested_value_rowids) if nested_nrows is None else nested_nrows
        if len(counts) != len(nested_value_rowids):
            raise ValueError(f"nested_nrows must have {len(nested_value_rowids)} entries, but has {len(counts)}.")
        result = convert(flat_values)
        for ids, count in zip(reversed(nested_value_rowids), reversed(counts)):
            result = cls.from_value_rowids(result, ids, count)
        return result

    @classmethod
    def from_tensor(cls, tensor: Any, lengths: Any = None, padding: Any = None, ragged_rank: int = 1) -> RaggedTensor:
        """The rows of a dense tensor, cut to `lengths` or stripped of the `padding` at their ends.

        Either applies to the innermost of the `ragged_rank` dimensions. A tuple of lengths applies to them all.
        """
        dense = tensor if isinstance(tensor, Tensor) else factories.tensor(tensor)
        return from_tensor(dense, lengths, padding, ragged_rank)


def _parts(values: Any, description: Any, name: str) -> tuple[AnyTensor, Array]:
    """A factory's values as a tensor, and the vector that describes their rows as an array on their device."""
    given = convert(values)
    if not given.ndim:
        raise ValueError("The values of a ragged tensor need at least one dimension, but got a 0-d tensor.")
    return given, build.integer_array(description, name, given.device)
