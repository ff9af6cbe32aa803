"""Copies with elements repeated or reordered."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...backend.arrays import Array, Shape
from ...core import basics
from ...core.basics import named
from ...core.primitive import Primitive, Trait
from ...core.state import Value, is_tensor
from ...kernels.segments.runs import segment_ids, splits_of
from ..api import op
from ..checks import (
    Sizes,
    axes_of,
    axis_of,
    integer,
    integers,
    listed,
    require_dimensions,
    require_positions,
    require_same_device,
)
from ..indexing.brackets import ALL, _picked
from .axes import meshgrid
from .join import stack
from .reshaping import _reshape, _transpose, clone, flatten

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["cartesian_prod", "combinations", "flip", "fliplr", "flipud", "repeat_interleave", "roll", "rot90", "tile"]


def _sum_of_tiles(grad: Value, counts: Shape, shape: Shape) -> Value:
    """Split each dimension into (tile, position within it), and add up the tiles."""
    sizes = (1,) * (len(counts) - len(shape)) + shape
    tiles = _reshape(grad, tuple(itertools.chain(*zip(counts, sizes))))
    return _reshape(basics.sum_to(tiles, tuple(itertools.chain(*[(1, size) for size in sizes]))), shape)


_tile = Primitive(
    "tile",
    lambda x, counts: np.tile(x, counts),
    Trait.LINEAR,
    grad_fn="RepeatBackward0",
    x=lambda grad, counts, x_shape: _sum_of_tiles(grad, counts, x_shape),
)


@op
def repeat(input: Tensor, *counts: Sizes, repeats: Sizes = ()) -> Tensor:
    """The tensor laid end to end, `repeats[i]` times along dimension `i`. Spare counts add dimensions in front."""
    times = integers(counts or (repeats,), "repeats")
    if len(times) < input._array.ndim or min(times, default=0) < 0:
        raise RuntimeError(
            f"repeat() needs a count of 0 or more for each dimension of shape {input._array.shape}, but got {times}."
        )
    return _tile(input, times)


@op
def tile(input: Tensor, *counts: Sizes, dims: Sizes = ()) -> Tensor:
    """Like `repeat`, but too few counts are taken to be for the last dimensions."""
    times = integers(counts or (dims,), "dims")
    return repeat(input, (1,) * (input._array.ndim - len(times)) + times)


def _require_total(total: int, output_size: int | None) -> None:
    if output_size is not None and output_size != total:
        raise RuntimeError(
            f"repeat_interleave() was given output_size={output_size}, but the repeats add up to {total}."
        )


def _repeated_positions(counts: Array, output_size: int | None) -> Array:
    if (counts < 0).any():
        raise RuntimeError(f"repeat_interleave() cannot repeat a negative number of times, but got {counts.min()}.")
    splits = splits_of(counts)
    _require_total(int(splits[-1]), output_size)
    return segment_ids(splits, int(splits[-1]))


_repeat_positions = Primitive("repeat_positions", _repeated_positions, Trait.DYNAMIC_SHAPE)


@op
def repeat_interleave(
    input: Tensor, repeats: int | Tensor | None = None, dim: int | None = None, *, output_size: int | None = None
) -> Tensor:
    """Each slice of `dim` several times in a row: `repeats` times, or `repeats[i]` times for slice `i`.

    Without `dim` the input is flattened. A vector of counts on its own repeats 0, 1, 2 and so on.
    """
    if repeats is None:
        if input._array.ndim != 1:
            raise RuntimeError(f"repeat_interleave() needs a vector of counts, but got shape {input._array.shape}.")
        input, repeats = basics.constant(np.arange(len(input))).to(input), input
    if dim is None:
        input, dim = flatten(input), 0
    shape = input._array.shape
    if not shape:
        raise IndexError(f"repeat_interleave() cannot use dimension {dim} of a 0-d tensor. Leave dim out.")
    axis = axis_of(dim, len(shape))
    before, size, after = shape[:axis], shape[axis], shape[axis + 1 :]
    if is_tensor(repeats):
        require_positions(repeats, "repeat_interleave", "repeats")
        require_same_device("repeat_interleave", input, repeats)
        if repeats._array.shape not in ((), (1,), (size,)):
            raise RuntimeError(
                f"repeat_interleave() needs one count, or one for each of {size} slices, but got shape "
                f"{repeats._array.shape}."
            )
        positions = _repeat_positions(basics.expand(repeats, (size,)), output_size)
        return named(_picked(input, (*[ALL] * axis, positions)), "IndexSelectBackward0")
    count = integer(repeats, "repeats")
    if count < 0:
        raise RuntimeError(f"repeat_interleave() cannot repeat {count} times.")
    _require_total(size * count, output_size)
    copies = basics.expand(_reshape(input, (*before, size, 1, *after)), (*before, size, count, *after))
    return _reshape(basics.copy(copies, "C"), (*before, size * count, *after))


_flip: Primitive = Primitive(
    "flip",
    lambda x, axes: (np.flip(x, axes) if axes else x).copy(order="C"),
    Trait.LINEAR | Trait.STACKS,
    x=lambda grad, axes: _flip(grad, axes),
)


@op
def flip(input: Tensor, *axes: Sizes, dims: Sizes | None = None) -> Tensor:
    """A copy with the order reversed along each of `dims`."""
    named = integers(axes or (dims,), "dims")
    return _flip(input, named and axes_of(named, input._array.ndim))


@op
def fliplr(input: Tensor) -> Tensor:
    """A copy with the columns, dimension 1, in reverse order."""
    require_dimensions(input, 2, "fliplr")
    return _flip(input, (1,))


@op
def flipud(input: Tensor) -> Tensor:
    """A copy with the rows, dimension 0, in reverse order."""
    require_dimensions(input, 1, "flipud")
    return _flip(input, (0,))


_roll: Primitive = Primitive(
    "roll",
    lambda x, shifts, axes: np.roll(x, shifts, axes) if axes else np.roll(x.ravel(), shifts[0]).reshape(x.shape),
    Trait.LINEAR,
    x=lambda grad, shifts, axes: _roll(grad, tuple([-shift for shift in shifts]), axes),
)


@op
def roll(input: Tensor, shifts: Sizes, dims: Sizes | None = None) -> Tensor:
    """A copy moved on by `shifts` along `dims`, or else as if flattened. What leaves one end enters at the other."""
    steps, axes = integers((shifts,), "shifts"), () if dims is None else integers((dims,), "dims")
    if len(steps) != (len(axes) or 1):
        raise RuntimeError(f"roll() needs one shift for each dimension, but got shifts {steps} and dims {axes}.")
    if axes and not input._array.ndim:
        raise IndexError(f"roll() cannot use dims {axes} of a 0-d tensor.")
    return _roll(input, steps, tuple([axis_of(dim, input._array.ndim) for dim in axes]))


@op
def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    """A copy after `k` quarter turns, from the first of `dims` towards the second."""
    ndim, axes, turns = input._array.ndim, integers((dims,), "dims"), integer(k, "k") % 4
    if len(axes) != 2 or ndim < 2 or axis_of(axes[0], ndim) == axis_of(axes[1], ndim):
        raise RuntimeError(f"rot90() needs two different dimensions of shape {input._array.shape}, but got {axes}.")
    if turns % 2:
        result = _flip(_transpose(input, *axes), (axes[turns // 2],))
    else:
        result = _flip(input, axes) if turns else clone(input)
    return named(result, "Rot90Backward0")


def _require_vectors(function: str, tensors: Sequence[Tensor]) -> None:
    if any(tensor._array.ndim != 1 for tensor in tensors):
        raise RuntimeError(f"{function}() needs vectors, but got shapes {[x._array.shape for x in tensors]}.")


@op
def cartesian_prod(*tensors: Tensor) -> Tensor:
    """Every way to choose one element from each vector, one way in each row. A single vector is returned as it is."""
    vectors = listed(tensors, "cartesian_prod")
    _require_vectors("cartesian_prod", vectors)
    return vectors[0] if len(vectors) == 1 else stack([flatten(grid) for grid in meshgrid(vectors)], 1)


@op
def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """Every way to choose `r` elements of a vector, whatever their order, one way in each row."""
    _require_vectors("combinations", [input])
    if integer(r, "r") < 0:
        raise RuntimeError(f"combinations() cannot choose {r} elements.")
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    ways = np.array(list(choose(range(len(input)), r)), np.int64)
    return input[ways.reshape((ways.size // r, r) if r else 0)]
