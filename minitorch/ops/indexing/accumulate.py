"""Combining values into the positions of a tensor, where a position may be named many times."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...backend.arrays import Array, Index, Shape, add_at, choose_at
from ...core import basics
from ...core.basics import named
from ...core.indexed import pick
from ...core.mode import mode
from ...core.mutation import update, write
from ...core.primitive import Primitive, Trait
from ...core.state import Value
from ...kernels.segments.indexed import add_in_order
from ...kernels.segments.runs import group
from ..elementwise.compare import _where
from ..shape.join import cat
from ..shape.reshaping import flatten
from .brackets import _apart

if TYPE_CHECKING:
    from ..._tensor import Tensor


def _flat(index: Index, shape: Shape) -> Array:
    """An array of positions for each axis, as one vector of positions in the flattened tensor."""
    flat: Array = index[0]
    for positions, size in zip(index[1:], shape[1:]):
        flat = flat * size + positions
    return flat.ravel()


def _add_into(total: Array, index: Index, values: Array) -> None:
    if not total.flags.c_contiguous:
        add_at(total, index, values)
    elif len(index) == 1 < total.ndim and index[0].ndim == 1:
        add_in_order(total, index[0], values)
    else:  # NumPy is several times faster with flat positions
        add_at(total.reshape(total.size), (_flat(index, total.shape),), values.ravel())


def _added(x: Array, index: Index, values: Array) -> Array:
    _add_into(total := x.copy(order="C"), index, values)
    return total


_add_in_place = Primitive(
    "scatter_add_",
    _add_into,
    Trait.NESTED,
    writes=["total"],
    decomposition=lambda total, index, values: write(total, _add_at(total, index, values)),
)
_add_at: Primitive = Primitive(
    "scatter_add",
    _added,
    Trait.NESTED | Trait.LINEAR,
    x=lambda grad: grad,
    values=lambda grad, index: pick(grad, index),
)


def _extremes(x: Array, index: Index, values: Array, choose: np.ufunc) -> Array:
    best = x.flatten()
    choose_at(choose, best, _flat(index, x.shape), values.astype(x.dtype, copy=False).ravel())
    return best.reshape(x.shape)


def _share_among_ties(
    grad: Value, needs: list[bool], x: Value, index: Index, values: Value, out: Value
) -> tuple[Value | None, ...]:
    kept, won = x == out, values == pick(out, index)
    share = grad / _add_at(basics.zeros_like(x) + kept, index, basics.zeros_like(values) + won)
    return _where(kept, share, 0), None, _where(won, pick(share, index), 0), None


_extreme_at = Primitive("extreme_at", _extremes, Trait.NESTED, grad_fn="ScatterReduceBackward0", vjp=_share_among_ties)


def _in_runs(index: Index, shape: Shape) -> tuple[Array, ...]:
    """The order that sorts the positions, the sorted ones, where each run of equal ones ends, and its position."""
    targets, order, splits = group(flat := _flat(index, shape))
    distinct = np.unravel_index(targets, shape) if flat.size else (targets,) * len(shape)
    return order, flat[order], splits[1:] - 1, *distinct


_sort_positions = Primitive("sort_positions", _in_runs, Trait.NESTED | Trait.DYNAMIC_SHAPE)


def _multiply_at(input: Tensor, index: Index, values: Tensor) -> Tensor:
    """Sort the factors by position, then take running products within each run, doubling the reach each round.

    Nothing is divided, so the gradient is right where factors are zero.
    """
    order, runs, lasts, *targets = _sort_positions.several(index, input._array.shape)
    products, reach = pick(flatten(values), (order,)), 1
    while (joined := runs[reach:] == runs[:-reach]).any():
        products = cat(
            [products[:reach], products[reach:] * _where(joined, products[:-reach], _neutral(input, "prod"))]
        )
        reach *= 2
    return write(basics.copy(input, "C"), pick(input, tuple(targets)) * pick(products, (lasts,)), tuple(targets))


def _neutral(like: Tensor, reduce: str) -> Tensor:
    """The number that leaves any other unchanged."""
    storage, lowest, highest = like._array.dtype, -np.inf, np.inf
    if storage.kind in "biu":
        lowest, highest = (0, 1) if storage.kind == "b" else (np.iinfo(storage).min, np.iinfo(storage).max)
    return basics.full((), {"prod": 1, "amax": lowest, "amin": highest}.get(reduce, 0), storage, like.device)


_floor_divide = Primitive("whole_mean", lambda x, y: (x // y).astype(x.dtype), Trait.ELEMENTWISE)


def _combined(input: Tensor, index: Index, values: Tensor, reduce: str, include_self: bool, name: str) -> Tensor:
    if not include_self:
        input = write(basics.copy(input, "C"), _neutral(input, reduce), index)
    if reduce == "prod":
        result = _multiply_at(input, index, values)
    elif reduce in ("amax", "amin"):
        result = _extreme_at(input, index, values, np.maximum if reduce == "amax" else np.minimum)
    else:
        result = _add_at(input, index, values)
    if reduce == "mean":
        own = basics.full(input._array.shape, int(include_self), np.int64, input.device)
        divisor = _add_at(own, index, basics.full(values._array.shape, 1, np.int64, input.device)).clamp(min=1)
        result = _floor_divide(result, divisor) if input._array.dtype.kind in "biu" else result / divisor
    return named(result, name)


def combine_(target: Tensor, index: Index, values: Tensor, reduce: str, name: str, include_self: bool = True) -> None:
    """Combine `values` into `target[index]` by "sum", "prod", "mean", "amax" or "amin".

    `index` has an array of checked, non-negative positions for each axis, and `values` the shape that it picks. For a
    sum, one vector of whole rows will do.
    """
    if target._array.dtype.kind in {"amax": "Oc", "amin": "Oc", "mean": "Ob"}.get(reduce, "O"):
        raise NotImplementedError(f"Cannot take the {reduce} of {target.dtype} values.")
    values = _apart(values, target)
    tracked = mode.recording and (target._history() is not None or values._history() is not None)
    if reduce == "sum" and include_self and not tracked:  # at a cost that does not grow with the target
        _add_in_place(target, index, values)
    else:
        update(target, _combined, index, values, reduce, include_self, name)
