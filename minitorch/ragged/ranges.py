"""Rows of evenly spaced numbers."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from .._tensor import Tensor
from ..backend import dtypes
from ..backend.arrays import Array
from ..backend.devices import DeviceLike
from ..backend.promotion import promote_types
from ..core.basics import constant
from ..core.mode import read
from ..ops.creation import factories
from . import runs
from .build import require_all
from .partition import Partition
from .state import ragged

if TYPE_CHECKING:
    from .tensor import RaggedTensor


def range(
    starts: Any,
    limits: Any = None,
    deltas: Any = 1,
    dtype: dtypes.dtype | None = None,
    *,
    device: DeviceLike | None = None,
) -> RaggedTensor:
    """Row `i` counts from `starts[i]` to just before `limits[i]`, in steps of `deltas[i]`.

    A number stands for the same value in every row. Without `limits`, the rows count from 0 to `starts`.

    >>> range([3, 0, 2])
    ragged([[0, 1, 2], [], [0, 1]])
    """
    given = (0, starts, deltas) if limits is None else (starts, limits, deltas)
    place = device or next((x.device for x in given if isinstance(x, Tensor)), None)
    parts = [factories.as_tensor(x, dtype=dtype, device=place) for x in given]
    if any(x.ndim > 1 for x in parts) or len({len(x) for x in parts if x.ndim}) > 1:
        shapes = [tuple(x.shape) for x in parts]
        raise ValueError(f"range() needs numbers, or vectors of one length, but got shapes {shapes}.")
    if any(x._array.dtype.kind in "bcO" for x in parts):
        raise TypeError(f"range() needs real numbers, but got {[x.dtype for x in parts]}.")
    kind = dtype or _common_dtype(
        [x if x.numel() else x.long() for x in parts], [x for x in given if isinstance(x, Tensor)]
    )
    count = next((len(x) for x in parts if x.ndim), 1)
    first, stop, step = (factories.as_tensor(x, dtype=kind, device=place).expand(count) for x in given)
    rows = Partition.from_lengths(_lengths(*[read(x, "ragged.range()") for x in (first, stop, step)]))
    return ragged([rows], runs.repeated(first, rows) + constant(rows.offsets()).to(kind) * runs.repeated(step, rows))


def _common_dtype(parts: list[Tensor], tensors: list[Tensor]) -> dtypes.dtype:
    """Tensors decide the dtype, unless they hold integers and a Python float lies beside them."""
    widest = functools.reduce(promote_types, (x.dtype for x in parts))
    deciding = [x.dtype for x in tensors if x.dtype.is_floating_point == widest.is_floating_point]
    return functools.reduce(promote_types, deciding or [widest])


def _lengths(starts: Array, limits: Array, deltas: Array) -> Array:
    require_all(deltas != 0, deltas, "deltas", "not be zero")
    lengths: Array
    if starts.dtype.kind in "iu":
        lengths = -((starts.astype(np.int64) - limits.astype(np.int64)) // deltas.astype(np.int64))
    else:
        for entries, name in ((starts, "starts"), (limits, "limits"), (deltas, "deltas")):
            require_all(np.isfinite(entries), entries, name, "be finite")
        lengths = np.ceil((limits - starts) / deltas).astype(np.int64)
    return lengths.clip(0, None)
