"""Shapes, and putting tensors together and taking them apart."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import minitorch as mt

from ..core.mode import read
from ..ops.checks import outside
from ._convert import alike, setting
from ._shape import TensorShape
from ._spelling import Axes, Data, Dense, Given, spelled

__all__ = [
    "broadcast_to", "concat", "diag", "diag_part", "ensure_shape", "expand_dims", "pad", "rank", "repeat", "reshape",
    "reverse", "reverse_sequence", "roll", "shape", "size", "split", "squeeze", "stack", "tile", "transpose", "unstack",
]  # fmt: skip


@spelled
def shape(input: Data, out_type: mt.dtype = mt.int32) -> mt.Tensor:
    """The shape, as a tensor."""
    if isinstance(input, mt.RaggedTensor):
        raise TypeError("A ragged tensor's shape is no vector. Use .bounding_shape() or .row_lengths().")
    return mt.tensor(input.shape, dtype=out_type)


@spelled
def rank(input: Data) -> mt.Tensor:
    """The number of dimensions, as a tensor."""
    return mt.tensor(input.ndim, dtype=mt.int32)


@spelled
def size(input: Data, out_type: mt.dtype = mt.int32) -> mt.Tensor:
    """The number of elements, as a tensor."""
    return mt.tensor(input.numel(), dtype=out_type)


@spelled
def ensure_shape(x: Data, shape: Sequence[int | None]) -> mt.Tensor:
    """`x`, which must have this shape. None fits any size."""
    if not TensorShape(x.shape).is_compatible_with(shape):
        raise ValueError(f"A tensor of shape {tuple(x.shape)} does not fit the shape {tuple(shape)}.")
    return x


@spelled
def reshape(tensor: Data, shape: int | Sequence[int]) -> mt.Tensor:
    """The same elements in another shape, of which one size may be -1."""
    return (tensor.flatten() if isinstance(tensor, mt.RaggedTensor) else tensor).reshape(shape)


@spelled
def expand_dims(input: Data, axis: int) -> mt.Tensor:
    """A new dimension of size 1."""
    return input.unsqueeze(axis)


@spelled
def squeeze(input: Data, axis: Axes = None) -> mt.Tensor:
    """Without the dimensions of size 1, or only those at `axis`."""
    axes = [axis] if isinstance(axis, int) else axis
    if not axes:
        return input.squeeze()
    for each in sorted((range(input.ndim)[each] for each in axes), reverse=True):
        if input.shape[each] not in (1, None):
            raise ValueError(f"Cannot squeeze axis {each} of shape {tuple(input.shape)}, whose size is not 1.")
        input = input.squeeze(each)
    return input


@spelled
def transpose(a: Dense, perm: Sequence[int] | None = None, conjugate: bool = False) -> mt.Tensor:
    """The dimensions in the order `perm`, or else reversed."""
    return (a.conj() if conjugate else a).permute(tuple(range(a.ndim))[::-1] if perm is None else perm)


@spelled
def broadcast_to(input: Dense, shape: Sequence[int]) -> mt.Tensor:
    """`input`, repeated as broadcasting would repeat it."""
    return input.broadcast_to(shape)


@spelled
def concat(values: Given, axis: Given) -> mt.Tensor:
    """Join tensors along an existing axis. The axis may come first, as it did in early TensorFlow."""
    if isinstance(values, int):
        values, axis = axis, values
    return mt.cat(alike(values if isinstance(values, list | tuple) else [values]), setting(axis))


@spelled
def stack(values: Given, axis: int = 0) -> mt.Tensor:
    """Join tensors along a new axis."""
    return mt.stack(alike(values), axis)


@spelled
def unstack(value: Dense, num: int | None = None, axis: int = 0) -> list[mt.Tensor]:
    """The slices along `axis`, of which there must be `num` if that is given."""
    if num not in (None, value.shape[axis]):
        raise ValueError(f"Expected {num} slices along axis {axis}, but the shape is {tuple(value.shape)}.")
    return list(value.unbind(axis))


@spelled
def split(value: Data, num_or_size_splits: int | Sequence[int], axis: int = 0) -> list[mt.Tensor]:
    """Cut into that many equal parts, or into parts of those sizes, of which one may be -1."""
    total = value.shape[axis] or 0
    if isinstance(num_or_size_splits, int):
        sizes = [total // max(num_or_size_splits, 1)] * num_or_size_splits
    else:
        sizes = [total - sum(num_or_size_splits) - 1 if part == -1 else part for part in num_or_size_splits]
    if min(sizes, default=-1) < 0 or sum(sizes) != value.shape[axis]:
        raise ValueError(f"Cannot cut axis {axis} of shape {tuple(value.shape)} into {num_or_size_splits} parts.")
    before, edges = (slice(None),) * range(value.ndim)[axis], itertools.accumulate(sizes, initial=0)
    return [value[(*before, slice(*ends))] for ends in itertools.pairwise(edges)]


@spelled
def tile(input: Data, multiples: Sequence[int]) -> mt.Tensor:
    """The whole of each dimension, repeated."""
    if len(multiples) != input.ndim:
        raise ValueError(f"tile() needs a multiple for each of {input.ndim} dimensions, but got {multiples}.")
    return mt.tile(input, multiples)


@spelled
def repeat(input: Dense, repeats: Dense, axis: int | None = None) -> mt.Tensor:
    """Each element, or each slice along `axis`, repeated."""
    return mt.repeat_interleave(input, repeats.long(), axis)


@spelled
def reverse(tensor: Data, axis: Sequence[int]) -> mt.Tensor:
    """The elements in the opposite order along these axes. Early TensorFlow gave a flag for every axis instead."""
    has_flags = all(isinstance(each, bool) for each in axis)
    return mt.flip(tensor, [place for place, flag in enumerate(axis) if flag] if has_flags else axis)


@spelled
def reverse_sequence(input: Dense, seq_lengths: Dense, seq_axis: int, batch_axis: int = 0) -> mt.Tensor:
    """Each sequence of the batch with its first `seq_lengths[i]` steps reversed."""
    rows = input.movedim((batch_axis, seq_axis), (0, 1))
    if (
        seq_lengths.shape != rows.shape[:1]
        or outside(read(seq_lengths, "reverse_sequence()"), 0, rows.shape[1] + 1) is not None
    ):
        raise ValueError(f"reverse_sequence() needs {len(rows)} lengths, each from 0 to {rows.shape[1]}.")
    steps, lengths = mt.arange(rows.shape[1], device=input.device), seq_lengths.unsqueeze(1)
    sources = mt.where(steps < lengths, lengths - 1 - steps, steps)
    return rows[mt.arange(len(rows), device=input.device).unsqueeze(1), sources].movedim((0, 1), (batch_axis, seq_axis))


@spelled
def roll(input: Dense, shift: int | Sequence[int], axis: int | Sequence[int]) -> mt.Tensor:
    """The elements moved along `axis`, with those that leave at one end coming back at the other."""
    return mt.roll(input, shift, axis)


@spelled
def pad(
    tensor: Dense, paddings: Sequence[Sequence[int]], mode: str = "CONSTANT", constant_values: Given = None
) -> mt.Tensor:
    """Add `(before, after)` elements to each axis: a constant, or a mirror image without or with the edge."""
    if len(paddings) != tensor.ndim or mode.upper() not in ("CONSTANT", "REFLECT", "SYMMETRIC"):
        raise ValueError(f"pad() needs {tensor.ndim} pairs, and the mode CONSTANT, REFLECT or SYMMETRIC.")
    edge = int(mode.upper() == "REFLECT")
    for axis, (before, after) in enumerate(paddings):
        if mode.upper() == "CONSTANT":
            filling = tensor.new_zeros(()) if constant_values is None else alike([tensor, constant_values])[1]
            ends = [filling.expand(*tensor.shape[:axis], n, *tensor.shape[axis + 1 :]) for n in (before, after)]
        else:
            ends = [tensor.narrow(axis, edge, before).flip(axis), tensor.flip(axis).narrow(axis, edge, after)]
        tensor = mt.cat([ends[0], tensor, ends[1]], axis)
    return tensor


@spelled
def diag(diagonal: Dense) -> mt.Tensor:
    """A tensor of twice the rank, with `diagonal[i, ..., k]` at `[i, ..., k, i, ..., k]` and zeros elsewhere."""
    return mt.diag(diagonal.flatten()).reshape(*diagonal.shape, *diagonal.shape)


@spelled
def diag_part(input: Dense) -> mt.Tensor:
    """The inverse of `diag`."""
    half = input.shape[: input.ndim // 2]
    if not half or tuple(input.shape) != (*half, *half):
        raise ValueError(f"diag_part() needs a shape whose two halves are equal, but got {tuple(input.shape)}.")
    return input.reshape(math.prod(half), math.prod(half)).diagonal().reshape(half)
