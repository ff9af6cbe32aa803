"""Combining values into the positions of a tensor, where a position may be named many times."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...backend.arrays import QUIET, Array, Index, Shape, add_at, choose_at, filled
from ...backend.devices import device_of, working_on
from ...core import basics
from ...core.basics import named
from ...core.indexed import pick
from ...core.mode import mode
from ...core.mutation import update, writable, write
from ...core.primitive import Primitive, Trait
from ...core.state import Value, wrap
from ...kernels.segments.runs import group
from ..elementwise.compare import _where
from ..shape.reshaping import _reshape
from .brackets import _apart

if TYPE_CHECKING:
    from ..._tensor import Tensor


def _flat(index: Index, shape: Shape) -> Array:
    """An array of positions for each axis, as one vector of positions in the flattened tensor."""
    flat: Array = index[0]
    for positions, size in zip(index[1:], shape[1:]):
        flat = flat * size + positions
    return flat.ravel()


def _add_into(total: Array, index: Index, values: Array) -> Array:
    if total.flags.c_contiguous:  # NumPy is several times faster with flat positions
        add_at(total.reshape(total.size), (_flat(index, total.shape),), values.ravel())
    else:
        add_at(total, index, values)
    return total


_add_at = Primitive(
    "scatter_add",
    lambda x, index, values: _add_into(x.copy(order="C"), index, values),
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


_extreme_at = Primitive("extreme_at", _extremes, grad_fn="ScatterReduceBackward0", vjp=_share_among_ties)


def _multiply_at(input: Tensor, index: Index, values: Tensor) -> Tensor:
    """Sort the factors by position, then take running products within each run, doubling the reach each round.

    Nothing is divided, so the gradient is right where factors are zero.
    """
    flat = _flat(index, input._array.shape)
    targets, order, splits = group(flat)
    runs, places = flat[order], np.arange(flat.size, like=flat)
    products = pick(_reshape(values, (flat.size,)), (order,))
    for power in range(int(np.diff(splits).max() - 1).bit_length() if flat.size else 0):
        earlier = np.maximum(places - 2**power, 0)
        joined = wrap((places >= 2**power) & (runs[earlier] == runs))
        products = products * _where(joined, pick(products, (earlier,)), wrap(filled((), 1, values._array)))
    index = np.unravel_index(targets, input._array.shape) if flat.size else (targets,) * input._array.ndim
    return write(basics.copy(input, "C"), pick(input, index) * pick(products, (splits[1:] - 1,)), index)


def _neutral(like: Array, reduce: str) -> Tensor:
    """The number that leaves any other unchanged."""
    lowest, highest = -np.inf, np.inf
    if like.dtype.kind in "biu":
        lowest, highest = (0, 1) if like.dtype.kind == "b" else (np.iinfo(like.dtype).min, np.iinfo(like.dtype).max)
    return wrap(filled((), {"prod": 1, "amax": lowest, "amin": highest}.get(reduce, 0), like))


_floor_divide = Primitive("whole_mean", lambda x, y: (x // y).astype(x.dtype), Trait.ELEMENTWISE)


def _combined(input: Tensor, index: Index, values: Tensor, reduce: str, include_self: bool, name: str) -> Tensor:
    if not include_self:
        input = write(basics.copy(input, "C"), _neutral(input._array, reduce), index)
    if reduce == "prod":
        result = _multiply_at(input, index, values)
    elif reduce in ("amax", "amin"):
        result = _extreme_at(input, index, values, np.maximum if reduce == "amax" else np.minimum)
    else:
        result = _add_at(input, index, values)
    if reduce == "mean":
        counts = np.full_like(input._array, include_self, np.int64, order="C")
        divisor = wrap(np.maximum(_add_into(counts, index, np.ones_like(values._array, np.int64)), 1))
        result = _floor_divide(result, divisor) if input._array.dtype.kind in "biu" else result / divisor
    return named(result, name)


def combine_(target: Tensor, index: Index, values: Tensor, reduce: str, name: str, include_self: bool = True) -> None:
    """Combine `values` into `target[index]` by "sum", "prod", "mean", "amax" or "amin".

    `index` has an array of checked, non-negative positions for each axis, and `values` the shape that it picks.
    """
    if target._array.dtype.kind == "O" or (target._array.dtype.kind == "c" and reduce in ("amax", "amin")):
        raise NotImplementedError(f"Cannot take the {reduce} of {target.dtype} values.")
    values = _apart(values, target, target._array)
    tracked = mode.recording and (target._history() is not None or values._history() is not None)
    with working_on(device_of(target._array)):
        if reduce == "sum" and include_self and not tracked:  # at a cost that does not grow with the target
            QUIET.copy().run(_add_into, writable(target), index, values._array)
        else:
            update(target, _combined, index, values, reduce, include_self, name)
