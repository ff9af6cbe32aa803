"""Putting elements in order, and finding places in an order. NaN is the largest, and ties keep their order."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ... import return_types
from ...backend import dtypes
from ...backend.promotion import promote_types
from ...core.basics import constant
from ...core.primitive import Primitive
from ...core.state import is_tensor
from ...kernels.reduction import ranks
from ..api import op
from ..checks import axis_of, checked_positions, integer, require_positions
from ..operands import Operand, as_dtype, common_dtype
from .selection import chosen_axis, locate, require_ordered, values_at

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["argsort", "bucketize", "kthvalue", "msort", "searchsorted", "sort", "topk"]


@op
def argsort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = False) -> Tensor:
    """The positions that sort `input` along `dim`. The sort is stable whether or not `stable` asks for that."""
    require_ordered(input, "sort", RuntimeError)
    return locate(input, ranks.order, axis_of(dim, input._array.ndim), True, (descending,))


@op
def sort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False
) -> return_types.Selection:
    """The elements in order along `dim`, and where each came from, as `(values, indices)`. It is always stable."""
    positions = argsort(input, dim, descending)
    name = "SortBackward1" if stable else "SortBackward0"
    return return_types.sort(values_at(input, positions, axis_of(dim, input._array.ndim), name), positions)


@op
def msort(input: Tensor) -> Tensor:
    """The elements in order along the first dimension."""
    return sort(input, 0).values


def _checked_k(k: int, least: int, input: Tensor, axis: int, function: str) -> int:
    require_ordered(input, function, NotImplementedError if function == "kthvalue" else RuntimeError, booleans=False)
    k, length = integer(k, "k"), (input._array.shape or (1,))[axis]
    if not least <= k <= length:
        raise RuntimeError(
            f"{function}() needs k from {least} to {length}, the size of dimension {axis} of shape "
            f"{input._array.shape}, but got {k}."
        )
    return k


@op
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> return_types.Selection:
    """The `k` largest, or smallest, elements along `dim`, as `(values, indices)`.

    They come best first, which `sorted=False` also permits.
    """
    axis = axis_of(dim, input._array.ndim)
    positions = locate(input, ranks.top, axis, True, (_checked_k(k, 0, input, axis, "topk"), largest))
    return return_types.topk(values_at(input, positions, axis, "TopkBackward0"), positions)


@op
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> return_types.Selection:
    """The `k`th smallest element along `dim`, counting from 1, as `(values, indices)`."""
    axis = chosen_axis(input, dim, keepdim, "kthvalue")
    positions = locate(input, ranks.kth, axis, keepdim, (_checked_k(k, 1, input, axis, "kthvalue"),))
    return return_types.kthvalue(values_at(input, positions, axis, "KthvalueBackward0"), positions)


_insertion_points = Primitive("insertion_points", ranks.insertion_points)


def _in_order(sequence: Tensor, sorter: Tensor) -> Tensor:
    require_positions(sorter, "searchsorted", "sorter")
    shape = sequence._array.shape
    misfit = RuntimeError(f"searchsorted() needs sorter to be the argsort of the sequence, of shape {shape}.")
    if sorter._array.shape != shape:
        raise misfit
    checked_positions(sorter, 0, shape[-1], lambda stray: misfit)
    return values_at(sequence, sorter, len(shape) - 1, "GatherBackward0")


@op
def searchsorted(
    sorted_sequence: Tensor,
    input: Operand,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """Where each value would go in an ascending sequence: before its equals, or with `right` after them.

    `side="right"` is the same as `right=True`. A sequence of several dimensions has a row for each row of values.
    One that is not in order needs its `argsort` as `sorter`.
    """
    if side not in (None, "left", "right") or (right and side == "left"):
        raise RuntimeError(f"side must be 'left' or 'right' and agree with right={right}, but got {side!r}.")
    kind = common_dtype((sorted_sequence, input))
    if not is_tensor(input):
        kind = kind if kind.is_floating_point else promote_types(kind, dtypes.int64)  # so that the number fits
        input = constant(np.array(input, kind._storage)).to(sorted_sequence.device)
    rows, values = sorted_sequence._array.shape, input._array.shape
    if not rows or (len(rows) > 1 and rows[:-1] != values[:-1]):
        raise RuntimeError(
            "searchsorted() needs one sequence, or one for each row of values, but got a sequence of shape "
            f"{rows} and values of shape {values}."
        )
    sequence = as_dtype(sorted_sequence if sorter is None else _in_order(sorted_sequence, sorter), kind)
    require_ordered(sequence, "searchsorted")
    points = _insertion_points(sequence, as_dtype(input, kind), right or side == "right")
    return as_dtype(points, dtypes.int32 if out_int32 else dtypes.int64)


@op
def bucketize(input: Operand, boundaries: Tensor, *, out_int32: bool = False, right: bool = False) -> Tensor:
    """The bucket `i` of each value: `boundaries[i - 1] < value <= boundaries[i]`, or with `right`, `<=` and `<`."""
    if boundaries.ndim != 1:
        raise RuntimeError(f"bucketize() needs a vector of boundaries, but got shape {boundaries._array.shape}.")
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)
