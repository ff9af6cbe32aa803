"""Adding margins to a tensor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitorch._tensor import Tensor
from minitorch.backend import pool
from minitorch.backend.arrays import Array
from minitorch.backend.caching import remembered
from minitorch.core.basics import named
from minitorch.core.primitive import Primitive
from minitorch.kernels.conv.resampling import Resampling
from minitorch.ops.api import op
from minitorch.ops.checks import integers
from minitorch.ops.neural.resampling import resample

__all__ = ["pad"]

_Margins = Sequence[tuple[int, int]]
_NODES = {
    "reflect": "ReflectionPad{}DBackward0",
    "replicate": "ReplicationPad{}DBackward0",
    "circular": "CopySlices",
}


def _filled(x: Array, margins: _Margins, value: float) -> Array:
    shape, sources, targets = [], [], []
    for length, (before, after) in zip(x.shape, margins):
        shape.append(before + length + after)
        kept = max(length + min(before, 0) + min(after, 0), 0)
        sources.append(slice(max(-before, 0), max(-before, 0) + kept))
        targets.append(slice(max(before, 0), max(before, 0) + kept))
    out = pool.empty(tuple(shape), x)
    try:
        out.fill(value)
    except (OverflowError, ValueError):
        raise RuntimeError(f"pad() cannot store the value {value} in a tensor of {x.dtype}.") from None
    out[tuple(targets)] = x[tuple(sources)]
    return out


_fill: Primitive = Primitive(
    "constant_pad",
    _filled,
    grad_fn="ConstantPadNdBackward0",
    x=lambda grad, margins: _fill(grad, [(-before, -after) for before, after in margins], 0),
)


def reach(mode: str, length: Any) -> Any:
    """The widest margin that a mode can copy from a line of this length, or from each of an array of them."""
    return {"reflect": length - 1, "circular": length}.get(mode, math.inf)


def copied_from(mode: str, positions: Array, length: Array | int, before: int, after: int) -> Array:
    """The element of a line that a mode copies to each position, where the margins lie below 0 and from `length` on."""
    sources: Array
    if mode == "reflect":
        sources = length - 1 - abs(length - 1 - abs(positions))
    elif mode == "replicate":
        sources = np.minimum(np.maximum(positions, 0), length - 1)
    else:  # what is cut off does not come round again
        start, end = max(-before, 0), length + min(after, 0)
        sources = (positions - start) % np.maximum(end - start, 1) + start
    return sources


@remembered(64, when=lambda mode, length, before, after: length + before + after <= 2**14)
def _copies(mode: str, length: int, before: int, after: int) -> Resampling:
    """Where along a dimension each element of the result comes from."""
    if max(before, after) > (most := reach(mode, length)):
        raise RuntimeError(
            f"Padding in {mode} mode can add at most {most} to a side of a dimension of size {length}, "
            f"but got ({before}, {after})."
        )
    sources = copied_from(mode, np.arange(-before, length + after), length, before, after)
    return Resampling.from_taps(sources[None], 1, length)


def margins_of(pad: Sequence[int], shape: Sequence[int | None]) -> list[tuple[int, int]]:
    """The (before, after) of each padded dimension, in the order of the dimensions."""
    if not isinstance(pad, Sequence | Tensor | np.ndarray):
        raise TypeError(f"pad() expects two margins for each padded dimension, such as (1, 1), but got {pad!r}.")
    sizes = integers(tuple(pad), "pad")
    if len(sizes) % 2 or len(sizes) > 2 * len(shape):
        raise RuntimeError(f"pad() expects two margins each for at most {len(shape)} dimensions, but got {sizes}.")
    return list(zip(sizes[-2::-2], sizes[::-2]))


def check_mode(mode: str, value: float | None) -> None:
    if mode != "constant" and mode not in _NODES:
        raise NotImplementedError(f"mode must be 'constant', 'reflect', 'replicate' or 'circular', but got {mode!r}.")
    if mode != "constant" and value:
        raise RuntimeError(f"Padding in {mode} mode copies from the input, and takes no value. Got {value}.")


@op
def pad(input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None) -> Tensor:
    """Add margins, given as (before, after) for the last dimension, then for the one before it, and so on.

    A negative margin cuts. Two elements before `1 2 3` are `value` in "constant" mode, `3 2` in "reflect",
    `1 1` in "replicate" and `2 3` in "circular". To pad each ragged row of (batch, None, features), pass
    `(0, 0, before, after)`.
    """
    shape = input._array.shape
    margins = margins_of(pad, shape)
    dims, lengths = len(margins), shape[len(shape) - len(margins) :]
    check_mode(mode, value)
    least = 0 if mode in ("constant", "circular") else 1
    if any(length + before + after < least for length, (before, after) in zip(lengths, margins)):
        raise RuntimeError(f"pad() cannot cut {tuple(pad)} from shape {shape}: too little would be left.")
    if mode == "constant":
        number = value.item() if isinstance(value, Tensor) else value
        return _fill(input, [(0, 0)] * (len(shape) - dims) + margins, number or 0)
    if dims not in (1, 2, 3) or len(shape) - dims not in (1, 2):
        raise NotImplementedError(
            f"Padding in {mode} mode takes 1 to 3 padded dimensions, after 1 or 2 that are not, but got margins "
            f"{tuple(pad)} for shape {shape}. Add a leading dimension with unsqueeze(0), or merge some with flatten()."
        )
    if 0 in lengths:
        raise RuntimeError(f"Padding in {mode} mode has nothing to copy from shape {shape}.")
    matrices = [_copies(mode, length, *pair) for length, pair in zip(lengths, margins)]
    return named(resample(input, matrices, copying=True), _NODES[mode].format(dims))
