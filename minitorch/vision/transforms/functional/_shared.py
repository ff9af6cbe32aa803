"""Arguments and steps that several of the functions have in common."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

import minitorch
from minitorch import Tensor

from ..._pictures import dimensions

Size: TypeAlias = int | Sequence[int]
Fill: TypeAlias = float | Sequence[float] | None


def pair(size: Size, name: str) -> tuple[int, int]:
    """Two sizes from one or two."""
    sizes = list(size) if isinstance(size, Sequence) else [size]
    if len(sizes) not in (1, 2):
        raise ValueError(f"{name} must be one number or two, but got {size!r}.")
    return int(sizes[0]), int(sizes[-1])


def fill_values(fill: Fill, channels: int) -> list[float]:
    """A value for each channel."""
    values = list(fill) if isinstance(fill, Sequence) else [fill or 0]
    if len(values) not in (1, channels):
        raise ValueError(f"fill must be one number, or one for each of the {channels} channels, but got {fill!r}.")
    return values * (channels // len(values))


def pillow_fill(fill: Fill, mode: str, channels: int) -> float | tuple[float, ...]:
    """`fill` as Pillow takes a colour."""
    values = tuple(value if mode == "F" else int(value) for value in fill_values(fill, channels))
    return values if channels > 1 else values[0]


def as_float_batch(image: Tensor, compute: Callable[[Tensor], Tensor]) -> Tensor:
    """Run `compute` on floats of (batch, channels, height, width), then restore the dtype and leading dimensions."""
    batch = image.reshape(image.shape[:-3].numel(), *dimensions(image))
    result = compute(batch if batch.dtype is minitorch.float64 else batch.float())
    if not image.is_floating_point():
        result = (result.clamp(0, 255) if image.dtype is minitorch.uint8 else result).round()
    return result.to(image.dtype).reshape(*image.shape[:-2], *result.shape[-2:])
