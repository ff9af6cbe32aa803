"""Moving elements between an image's channels and its pixels."""

from __future__ import annotations

from minitorch._tensor import Tensor
from minitorch.backend.arrays import Shape
from minitorch.backend.formats import contiguous_format
from minitorch.core.basics import named
from minitorch.ops.api import op
from minitorch.ops.checks import integer, require_dimensions

__all__ = ["channel_shuffle", "pixel_shuffle", "pixel_unshuffle"]


def _divided(function: str, input: Tensor, dim: int, factor: int, power: int = 1) -> int:
    """The size of a dimension, divided by a power of `factor`."""
    require_dimensions(input, 3, function)
    shape = input._array.shape
    if integer(factor, "The factor") < 1 or shape[dim] % factor**power:
        raise RuntimeError(
            f"{function}() needs a positive factor, and dimension {dim} of shape {shape} to be a multiple of "
            f"{factor}{'²' * (power - 1)}."
        )
    return int(shape[dim] // factor**power)


def _shuffled(input: Tensor, parts: Shape, order: Shape, shape: Shape, name: str) -> Tensor:
    """A copy with the last dimensions split into `parts`, put in `order` and merged into `shape`."""
    leading = input._array.shape[: -len(shape)]
    moved = input.reshape(*leading, *parts).movedim(
        [len(leading) + axis for axis in order], list(range(-len(order), 0))
    )
    return named(moved.clone(memory_format=contiguous_format).view(*leading, *shape), name)


@op
def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """(..., channels * r², height, width) to (..., channels, height * r, width * r)."""
    r, channels = upscale_factor, _divided("pixel_shuffle", input, -3, upscale_factor, 2)
    height, width = input.shape[-2:]
    parts, shape = (channels, r, r, height, width), (channels, height * r, width * r)
    return _shuffled(input, parts, (0, 3, 1, 4, 2), shape, "PixelShuffleBackward0")


@op
def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    """(..., channels, height * r, width * r) to (..., channels * r², height, width)."""
    r = downscale_factor
    height, width = (_divided("pixel_unshuffle", input, dim, r) for dim in (-2, -1))
    parts, shape = (input.shape[-3], height, r, width, r), (input.shape[-3] * r * r, height, width)
    return _shuffled(input, parts, (0, 2, 4, 1, 3), shape, "PixelUnshuffleBackward0")


@op
def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    """Cut the channels into `groups` piles, and take one from each pile in turn."""
    parts = (groups, _divided("channel_shuffle", input, 1, groups), *input.shape[2:])
    return _shuffled(input, parts, (1, 0, *range(2, len(parts))), input.shape[1:], "ChannelShuffleBackward0")
