"""Sequences of unequal length, padded into one tensor or packed step by step.

The recurrent layers also take a ragged tensor as it is, which needs none of this.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self, overload

import numpy as np

from minitorch import cat, float16, float32, float64, int64, tensor
from minitorch._tensor import Tensor
from minitorch.backend.arrays import Array
from minitorch.backend.devices import move
from minitorch.backend.namespaces import publish
from minitorch.ops.checks import listed, require_dimensions
from minitorch.ops.indexing.segments import take_distinct

__all__ = [
    "PackedSequence",
    "invert_permutation",
    "pack_padded_sequence",
    "pack_sequence",
    "pad_packed_sequence",
    "pad_sequence",
    "unpack_sequence",
    "unpad_sequence",
]


class _Fields(NamedTuple):
    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None
    unsorted_indices: Tensor | None


class PackedSequence(_Fields):
    """The first step of every sequence, then the second step of those that have one, and so on, in `data`.

    `batch_sizes` counts the sequences at each step, and stays on the CPU. The longest sequences come first: if that
    took sorting, `sorted_indices` tells where each came from, and `unsorted_indices` where each went.
    """

    __slots__ = ()

    def __new__(
        cls,
        data: Any,
        batch_sizes: Tensor | None = None,
        sorted_indices: Tensor | None = None,
        unsorted_indices: Tensor | None = None,
    ) -> Self:
        if batch_sizes is None:  # code that maps over tuples passes all the fields as one
            return cls._make([*data, None, None][:4])
        if batch_sizes.device.type != "cpu":
            raise ValueError(f"batch_sizes must stay on the CPU, but is on {batch_sizes.device}.")
        if unsorted_indices is None:
            unsorted_indices = invert_permutation(sorted_indices)
        return super().__new__(cls, data, batch_sizes, sorted_indices, unsorted_indices)

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """On another device or in another dtype, as `Tensor.to`."""
        data = self.data.to(*args, **kwargs)
        orders = [None if order is None else order.to(data.device) for order in self[2:]]
        return self if data is self.data else type(self)(data, self.batch_sizes, *orders)

    def cpu(self) -> Self:
        """On the CPU."""
        return self.to("cpu")

    def cuda(self, device: Any = "cuda") -> Self:
        """On a GPU."""
        return self.to(device)

    def half(self) -> Self:
        """With float16 data."""
        return self.to(float16)

    def float(self) -> Self:
        """With float32 data."""
        return self.to(float32)

    def double(self) -> Self:
        """With float64 data."""
        return self.to(float64)

    def long(self) -> Self:
        """With int64 data."""
        return self.to(int64)

    @property
    def is_cuda(self) -> bool:
        """Whether the data is on a GPU."""
        return self.data.device.type == "cuda"


@overload
def invert_permutation(permutation: Tensor) -> Tensor: ...
@overload
def invert_permutation(permutation: None) -> None: ...
def invert_permutation(permutation: Tensor | None) -> Tensor | None:
    """The order that undoes `permutation`."""
    return None if permutation is None else permutation.argsort()


def _layout(lengths: Array) -> tuple[Array, Array, Array]:
    """The sequences from longest to shortest, and the step and the sequence of each packed row."""
    order = np.argsort(-lengths, kind="stable")
    running = len(lengths) - np.bincount(lengths).cumsum()[:-1]  # how many sequences are longer than each step
    steps = np.repeat(np.arange(len(running)), running)
    return order, steps, order[np.arange(len(steps)) - (running.cumsum() - running)[steps]]


def _packed(data: Tensor, steps: Array, order: Array | None) -> PackedSequence:
    sorted_indices = None if order is None else tensor(order, dtype=int64, device=data.device)
    return PackedSequence(data, tensor(np.bincount(steps), dtype=int64, device="cpu"), sorted_indices)


def pack_rows(values: Tensor, lengths: Sequence[int]) -> tuple[PackedSequence, Array]:
    """Pack sequences that lie end to end in `values`. Also gives the position in `values` of each packed row."""
    counts = np.array(lengths, np.int64)
    order, steps, sequences = _layout(counts)
    positions = move((counts.cumsum() - counts)[sequences] + steps, values.device)
    return _packed(take_distinct(values, positions), steps, order), positions


def pack_padded_sequence(
    input: Tensor, lengths: Tensor | Sequence[int], batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    """Pack the first `lengths[i]` steps of each sequence of (time, batch, ...), or (batch, time, ...)."""
    require_dimensions(input, 2, "pack_padded_sequence")
    padded = input.transpose(0, 1) if batch_first else input
    counts = np.array(lengths.tolist() if isinstance(lengths, Tensor) else [int(each) for each in lengths], np.int64)
    time, batch = padded.shape[:2]
    if not input.numel():
        raise RuntimeError(f"Cannot pack an empty tensor, of shape {tuple(input.shape)}.")
    if counts.shape != (batch,):
        raise RuntimeError(
            f"With batch_first={batch_first}, an input of {tuple(input.shape)} is a batch of {batch}, but lengths has "
            f"shape {counts.shape}."
        )
    if not 0 < counts.min() <= counts.max() <= time:
        raise RuntimeError(
            f"Lengths must be from 1 to the input's {time} steps, but they run from {counts.min()} to {counts.max()}. "
            "Only a ragged tensor can hold empty sequences."
        )
    if enforce_sorted and (np.diff(counts) > 0).any():
        raise RuntimeError("The lengths are not sorted from longest to shortest. Pass enforce_sorted=False.")
    order, steps, sequences = _layout(counts)
    data = padded[tensor(steps, device=input.device), tensor(sequences, device=input.device)]
    return _packed(data, steps, None if enforce_sorted else order)


def _placed(
    values: Tensor, steps: Array, sequences: Array, sizes: tuple[int, int], batch_first: bool, padding: float
) -> Tensor:
    """A tensor of (time, batch) = `sizes`, or the reverse, with each row of `values` at its step of its sequence."""
    turn = -1 if batch_first else 1
    padded = values.new_full((*sizes[::turn], *values.shape[1:]), padding)
    padded[tuple(tensor(index, device=values.device) for index in (steps, sequences)[::turn])] = values
    return padded


def pad_packed_sequence(
    sequence: PackedSequence, batch_first: bool = False, padding_value: float = 0.0, total_length: int | None = None
) -> tuple[Tensor, Tensor]:
    """Undo `pack_padded_sequence`: the sequences in their first order, padded to `total_length`, and their lengths."""
    if not isinstance(sequence, PackedSequence):
        raise TypeError(f"pad_packed_sequence() expects a PackedSequence, but got {type(sequence).__name__}.")
    sizes = sequence.batch_sizes.numpy()
    if total_length is not None and total_length < len(sizes):
        raise ValueError(f"total_length is {total_length}, but the longest sequence has {len(sizes)} steps.")
    steps, sequences = np.nonzero(sizes[:, None] > np.arange(sizes[0]))
    if sequence.sorted_indices is not None:
        sequences = sequence.sorted_indices.cpu().numpy()[sequences]
    shape = total_length or len(sizes), int(sizes[0])
    # Unless sorting has to be undone, PyTorch's result lies in memory step by step, whatever batch_first says.
    by_sequence = batch_first and sequence.sorted_indices is not None
    padded = _placed(sequence.data, steps, sequences, shape, by_sequence, padding_value)
    lengths = tensor(np.bincount(sequences), dtype=int64, device="cpu")
    return padded.transpose(0, 1) if batch_first and not by_sequence else padded, lengths


def pad_sequence(
    sequences: Iterable[Tensor], batch_first: bool = False, padding_value: float = 0.0, padding_side: str = "right"
) -> Tensor:
    """Stack tensors of unequal length as (time, batch, ...), or (batch, time, ...), padding the shorter ones."""
    if padding_side not in ("left", "right"):
        raise RuntimeError(f"padding_side must be 'left' or 'right', but got {padding_side!r}.")
    if not (parts := listed(list(sequences), "pad_sequence")):
        raise RuntimeError("pad_sequence() needs at least one sequence.")
    for part in parts:
        if not part.ndim or part.shape[1:] != parts[0].shape[1:]:
            raise RuntimeError(
                "pad_sequence() needs shapes that differ only in their first dimension, the length, but got "
                f"{tuple(parts[0].shape)} and {tuple(part.shape)}."
            )
    lengths = np.array([len(part) for part in parts])
    time = int(lengths.max())
    filled = np.arange(time) < lengths[:, None]
    owners, steps = np.nonzero(filled if padding_side == "right" else filled[:, ::-1])
    return _placed(cat(parts).to(parts[0].dtype), steps, owners, (time, len(parts)), batch_first, padding_value)


def unpad_sequence(padded_sequences: Tensor, lengths: Tensor, batch_first: bool = False) -> list[Tensor]:
    """Undo `pad_sequence`: a list of the sequences, each cut to its length."""
    rows = padded_sequences.unbind(0 if batch_first else 1)
    return [row[: int(length)].clone() for row, length in zip(rows, lengths, strict=True)]


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    """Pack a list of tensors of unequal length."""
    return pack_padded_sequence(pad_sequence(sequences), [len(part) for part in sequences], False, enforce_sorted)


def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    """Undo `pack_sequence`."""
    return unpad_sequence(*pad_packed_sequence(packed_sequences))


publish(__name__)
