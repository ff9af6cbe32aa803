"""Between ragged tensors and padded dense ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._tensor import Tensor
from ..backend import dtypes
from ..backend.arrays import Array
from ..core.basics import constant
from ..core.mode import read
from ..ops.checks import broadcasts_to
from ..ops.creation import factories
from ..ops.elementwise.compare import where
from ..ops.indexing.segments import pad_runs
from .build import integer_array, size_from
from .indexing import getitem, take
from .partition import Partition
from .state import AnyTensor, layers, levels, ragged

if TYPE_CHECKING:
    from .tensor import RaggedTensor


def bounds(input: AnyTensor) -> tuple[int, ...]:
    """The shape of the smallest dense tensor that has room for every row."""
    partitions, flat = layers(input)
    return (len(input), *[partition.longest() for partition in partitions], *flat.shape[1:])


def to_tensor(input: RaggedTensor, default_value: Any = None, shape: Sequence[int | None] | None = None) -> Tensor:
    """A dense tensor, with short rows padded at the end by `default_value`: zero or "" unless given.

    `shape` pads or cuts each dimension to a size. An entry of None or -1 leaves that of the longest row.
    """
    source: AnyTensor = input
    sizes, depth = bounds(input), input.ragged_rank
    filler = _filler(default_value, input._flat, "default_value")
    if shape is not None:
        if len(shape) != input.ndim:
            raise ValueError(f"to_tensor() needs a size for each of {input.ndim} dimensions, but got shape={shape}.")
        wanted = [full if size is None or size == -1 else size_from(size, "shape") for size, full in zip(shape, sizes)]
        depth = depth if tuple(wanted[depth + 1 :]) == sizes[depth + 1 :] else input.ndim - 1
        source, sizes = getitem(input, tuple(slice(size) for size in wanted)), tuple(wanted)
    partitions, flat = levels(source, depth)

    def padded(values: Tensor, filling: object) -> Tensor:
        for partition, size in reversed(list(zip(partitions[1:], sizes[1:]))):
            values = pad_runs(values, partition.splits, size, filling)
        return values if len(values) == sizes[0] else pad_runs(values, partitions[0].splits, sizes[0], filling)[0]

    blank = "" if flat.dtype is dtypes.string else 0
    if filler is None or not (filler.ndim or filler.requires_grad):
        return padded(flat, blank if filler is None else filler.item())
    is_given = flat.new_ones((len(flat), *[1] * (flat.ndim - 1)), dtype=dtypes.bool_)
    return where(padded(is_given, False), padded(flat, blank), filler)


def to_padded_tensor(input: RaggedTensor, padding: float, output_size: Sequence[int] | None = None) -> Tensor:
    """`to_tensor` under PyTorch's name, which refuses to cut a row."""
    if output_size is not None and any(asked < needed for asked, needed in zip(output_size, bounds(input))):
        raise RuntimeError(f"output_size must be at least {bounds(input)} to hold every row, but got {output_size}.")
    return to_tensor(input, padding, output_size)


def _filler(value: Any, flat: Tensor, name: str) -> Tensor | None:
    """A padding value as a tensor that can stand for one of the flat values."""
    if value is None:
        return None
    filler = value if isinstance(value, Tensor) else factories.tensor(value, dtype=flat.dtype)
    if not broadcasts_to(filler.shape, flat.shape[1:]):
        raise ValueError(f"{name} has shape {tuple(filler.shape)}, but each value has shape {tuple(flat.shape[1:])}.")
    return filler.to(flat.device, flat.dtype)


def from_tensor(tensor: Tensor, lengths: Any, padding: Any, ragged_rank: int) -> RaggedTensor:
    """The rows of a dense tensor, cut to `lengths` or stripped of `padding`."""
    if lengths is not None and padding is not None:
        raise ValueError("from_tensor() takes lengths or padding, but not both.")
    is_nested = isinstance(lengths, list | tuple) and len(lengths) and np.ndim(lengths[0]) > 0
    if is_nested and ragged_rank not in (1, len(lengths)):
        raise ValueError(f"ragged_rank is {ragged_rank}, but there are lengths for {len(lengths)} dimensions.")
    depth = len(lengths) if is_nested else ragged_rank
    if not 0 < depth < tensor.ndim:
        raise ValueError(f"A tensor of shape {tuple(tensor.shape)} cannot have ragged_rank={depth}.")
    partitions, flat = layers(tensor, depth)
    if (filler := _filler(padding, flat, "padding")) is not None:
        lengths = constant(_unpadded_lengths(flat, filler, partitions[-1]))
    if lengths is None:
        return ragged(partitions, flat)
    given = lengths if is_nested else [lengths]
    kept = list(partitions[: depth - len(given)])
    rows = np.arange(len(partitions[len(kept)]), like=partitions[-1].splits)
    for partition, each in zip(partitions[len(kept) :], given):
        counts = integer_array(each, "lengths", flat.device)
        if len(counts) != len(rows):
            raise ValueError(f"lengths must have an entry for each of the {len(rows)} rows, but has {len(counts)}.")
        kept.append(Partition.from_lengths(counts.clip(0, partition.width)))
        rows = kept[-1].walk(partition.starts[rows])
    return ragged(kept, take(flat, rows, distinct=True))


def _unpadded_lengths(flat: Tensor, padding: Tensor, rows: Partition) -> Array:
    """The length of each row without the padding at its end."""
    values, filler = read(flat, "Finding padding"), read(padding, "Finding padding")
    is_padding = (values == filler) | ((values != values) & (filler != filler))
    is_content = ~is_padding.all(tuple(range(1, flat.ndim))).reshape(len(rows), rows.longest())
    ends = np.where(is_content, np.arange(1, rows.longest() + 1, like=values), 0)
    lengths: Array = ends.max(1) if rows.longest() else rows.lengths
    return lengths
