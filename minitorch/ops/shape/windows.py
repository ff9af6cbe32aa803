"""Views of part of a tensor: one position, a stretch, sliding windows, or any strides."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...backend import formats
from ...backend.arrays import Array, Shape, add_at, strided
from ...backend.formats import element_strides, in_memory_order, is_dense, offset_in_owner
from ...core.mutation import become
from ...core.primitive import Primitive, Trait
from ..api import op
from ..checks import axis_of, integer, integers, require_dimensions
from ..indexing.brackets import ALL, _out_of_bounds, _slice
from .reshaping import _permute, _reshape

if TYPE_CHECKING:
    from ..._tensor import Tensor


@op
def select(input: Tensor, dim: int, index: int) -> Tensor:
    """The view at one position of `dim`, without that dimension. `select(x, 1, i)` is `x[:, i]`."""
    shape = input._array.shape
    if not shape:
        raise IndexError("select() needs a dimension to choose from, but got a 0-d tensor.")
    axis, place = axis_of(dim, len(shape)), integer(index, "index")
    if not -shape[axis] <= place < shape[axis]:
        raise _out_of_bounds(place, axis, shape[axis])
    return _slice.named("SelectBackward0")(input, (*[ALL] * axis, place, ...))


@op
def narrow(input: Tensor, dim: int, start: int | Tensor, length: int) -> Tensor:
    """The view of `length` positions of `dim`, from `start` on."""
    require_dimensions(input, 1, "narrow")
    axis, first, length = axis_of(dim, input._array.ndim), integer(start, "start"), integer(length, "length")
    size = input._array.shape[axis]
    if not -size <= first <= size:
        raise IndexError(f"narrow() cannot start at {first} in dimension {dim}, of size {size}.")
    first += size if first < 0 else 0
    if not 0 <= length <= size - first:
        raise RuntimeError(f"narrow() cannot take {length} positions from {first} on in a dimension of size {size}.")
    return _slice(input, (*[ALL] * axis, slice(first, first + length), ...))


def _folded(x: Array, view: Primitive, options: Sequence[Any], shape: Shape) -> Array:
    """Zeros of `shape`, with each element of `x` added where `view` reads it from. Windows may overlap."""
    total = np.zeros_like(x, shape=(math.prod(shape),))
    sources = view.implementation(np.arange(total.size, like=x).reshape(shape), *options)
    add_at(total, (sources.ravel(),), x.ravel())
    return total.reshape(shape)


_fold = Primitive("fold", _folded, Trait.LINEAR, x=lambda grad, view, options: view(grad, *options))


def _windows(x: Array, axis: int, size: int, step: int) -> Array:
    shape, strides = list(x.shape), list(x.strides)
    shape[axis] = (shape[axis] - size) // step + 1
    strides[axis] *= step
    return strided(x, (*shape, size), (*strides, x.strides[axis]))


_unfold: Primitive = Primitive(
    "unfold",
    _windows,
    Trait.VIEW | Trait.LINEAR | Trait.STACKS,
    x=lambda grad, axis, size, step, x_shape: _fold(grad, _unfold, (axis, size, step), x_shape),
)


@op
def unfold(input: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """A view of the windows of `size` that start every `step` along `dimension`. A new last one runs through each."""
    shape = input._array.shape
    axis, size, step = axis_of(dimension, len(shape)), integer(size, "size"), integer(step, "step")
    length = shape[axis] if shape else 1
    if not 0 <= size <= length or step < 1:
        raise RuntimeError(f"unfold() needs a size from 0 to {length} and a positive step, but got {size} and {step}.")
    return _unfold(input, axis, size, step) if shape else narrow(_reshape(input, (1,)), 0, 0, size)


_restride: Primitive = Primitive(
    "as_strided",
    lambda x, shape, steps, offset: strided(x[offset:], shape, tuple([step * x.strides[0] for step in steps])),
    Trait.VIEW | Trait.LINEAR,
    x=lambda grad, shape, steps, offset, x_shape: _fold(grad, _restride, (shape, steps, offset), x_shape),
)


@op
def as_strided(input: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None) -> Tensor:
    """A view of the tensor's memory with any sizes and strides, counted in elements.

    It starts `storage_offset` elements into the memory, by default where `input` does.
    """
    shape, steps = integers((size,), "size"), integers((stride,), "stride")
    owner, start = _owner(input), offset_in_owner(input._array)
    offset = start if storage_offset is None else integer(storage_offset, "storage_offset")
    if len(shape) != len(steps) or min((*shape, *steps, offset)) < 0:
        raise RuntimeError(
            f"as_strided() needs a stride for each size, and nothing negative: {shape}, {steps}, {offset}."
        )
    last = offset + sum([(length - 1) * step for length, step in zip(shape, steps)]) if all(shape) else offset - 1
    first, count = offset_in_owner(owner._array), owner._array.size
    if is_dense(owner._array) and first <= offset and last < first + count:
        flat = _reshape(_permute(owner, tuple(in_memory_order(owner._array.strides))), (count,))
        return _restride(flat, shape, steps, offset - first)
    memory = _surroundings(owner, element_strides(owner._array), first)  # a detached view lies in more than its own
    if last >= len(memory):
        raise RuntimeError(f"as_strided() would reach element {last} of memory that holds {len(memory)}.")
    return _restride(memory, shape, steps, offset)


def _whole_memory(x: Array, steps: Shape, offset: int) -> Array:
    if not is_dense(whole := formats.owner(x)):
        raise RuntimeError("as_strided() cannot reach memory that has gaps. Call .contiguous() first.")
    return whole.ravel("K").view(x.dtype)


# The gradient of what lies around the tensor has nowhere to go.
_surroundings = Primitive(
    "surroundings",
    _whole_memory,
    Trait.ALIAS,
    x=lambda grad, steps, offset, x_shape: _restride(grad.reshape(-1), x_shape, steps, offset),
)


def _owner(input: Tensor) -> Tensor:
    """The base of a view, unless it has another dtype or gradients do not flow from the view to it."""
    if input._view is None:
        return input
    base = input._view.base
    apart = input._view.cut_off or input._leaf is not None or base._array.dtype != input._array.dtype
    return input if apart else base


def as_strided_(input: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None) -> Tensor:
    """`as_strided` in place."""
    return become(input, as_strided, size, stride, storage_offset)
