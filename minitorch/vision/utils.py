"""Showing a batch of images as one picture."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from typing import Any, BinaryIO

import minitorch
from minitorch import Tensor
from minitorch.backend.namespaces import publish

from ._pictures import pillow

__all__ = ["make_grid", "save_image"]


@minitorch.no_grad()
def make_grid(
    tensor: Tensor | Sequence[Tensor],
    nrow: int = 8,
    padding: int = 2,
    normalize: bool = False,
    value_range: tuple[float, float] | None = None,
    scale_each: bool = False,
    pad_value: float = 0.0,
) -> Tensor:
    """Tile images, `nrow` to a row, into one of (channels, height, width). Grey images get three channels.

    `normalize` maps `value_range` to [0, 1]. Without a range it takes the extremes of the whole batch, or with
    `scale_each` those of each image.
    """
    images = _as_batch(tensor)
    if normalize:
        if value_range is not None and not isinstance(value_range, tuple):
            raise TypeError(f"value_range must be a tuple (low, high), but got {value_range!r}.")
        groups = images.split(1) if scale_each else [images]
        images = minitorch.cat([_stretched(group, value_range) for group in groups])
    count, channels, height, width = images.shape
    if count == 1:
        return images[0]
    if nrow < 1 or not count:
        raise ValueError(f"A grid needs images and a positive nrow, but got {count} images and nrow={nrow}.")
    columns, down, across = min(nrow, count), height + padding, width + padding
    grid = images.new_full(
        (channels, math.ceil(count / columns) * down + padding, columns * across + padding), pad_value
    )
    for place, image in enumerate(images):
        top, left = place // columns * down + padding, place % columns * across + padding
        grid[:, top : top + height, left : left + width] = image
    return grid


def save_image(
    tensor: Tensor | Sequence[Tensor], fp: str | os.PathLike[str] | BinaryIO, format: str | None = None, **kwargs: Any
) -> None:
    """Write an image with values in [0, 1], or the grid of a batch. Other keywords go to `make_grid`."""
    levels = (make_grid(tensor, **kwargs).detach() * 255 + 0.5).clamp(0, 255).to("cpu", minitorch.uint8)
    pillow().fromarray(levels.permute(1, 2, 0).numpy()).save(fp, format=format)


def _as_batch(images: Tensor | Sequence[Tensor]) -> Tensor:
    if isinstance(images, list | tuple) and all(isinstance(image, Tensor) for image in images):
        images = minitorch.stack(images)
    if not isinstance(images, Tensor):
        raise TypeError(f"Expected a tensor or a list of tensors, but got {type(images).__name__}.")
    if not 2 <= images.ndim <= 4:
        raise ValueError(f"Expected ([batch,] [channels,] height, width), but got the shape {tuple(images.shape)}.")
    images = images.reshape((1, 1, *images.shape)[-4:])
    return images.repeat(1, 3, 1, 1) if images.shape[1] == 1 else images


def _stretched(images: Tensor, value_range: tuple[float, float] | None) -> Tensor:
    low, high = value_range or (float(images.min()), float(images.max()))
    return (images.clamp(low, high) - low) / max(high - low, 1e-5)


publish(__name__)
