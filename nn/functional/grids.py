"""Reading an image at any coordinates, as spatial transformers and optical flow do.

Coordinates are (x, y) or (x, y, z), with x along the width. They run from -1 to 1 between the image's outer edges,
or with `align_corners` between the centres of its corner pixels.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from minitorch import arange, linspace, meshgrid, ones_like, stack
from minitorch._tensor import Tensor
from minitorch.core.basics import named
from minitorch.ops.api import op
from minitorch.ops.checks import integers, require_same_dtype

__all__ = ["affine_grid", "grid_sample"]


@op
def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """`theta @ (x, y, 1)` for each pixel of a batch of shape `size`: a grid for `grid_sample`."""
    size, shape = integers(size, "size"), theta._array.shape
    dims = len(size) - 2
    if dims not in (2, 3):
        raise NotImplementedError(f"size must be (batch, channels, [depth,] height, width), but got {size}.")
    if not theta.is_floating_point() or shape[1:] != (dims, dims + 1) or min(size) < 1:
        raise ValueError(
            f"affine_grid() expects a positive size and a floating-point theta of (batch, {dims}, {dims + 1}), "
            f"but got {size} and {theta.dtype} of shape {shape}."
        )
    if shape[0] != size[0]:
        raise RuntimeError(f"affine_grid() has {shape[0]} matrices for a batch of {size[0]}.")
    ends = [float(length > 1) if align_corners else 1 - 1 / length for length in size[2:]]
    axes = [linspace(-end, end, n, dtype=theta.dtype, device=theta.device) for end, n in zip(ends, size[2:])]
    places = meshgrid(*axes, indexing="ij")
    points = stack([*reversed(places), ones_like(places[0])], -1).view(-1, dims + 1)
    return named((points @ theta.transpose(1, 2)).reshape(size[0], *size[2:], dims), "AffineGridGeneratorBackward0")


def _brought_inside(place: Tensor, length: int, padding_mode: str, align_corners: bool) -> Tensor:
    """A position in pixels, after the padding has mirrored it or moved it to the border."""
    if padding_mode == "zeros":
        return place
    low, span = (0.0, length - 1) if align_corners else (-0.5, length)
    if padding_mode == "reflection" and span:
        place = low + span - ((place - low) % (2 * span) - span).abs()
    return place.where(place > 0, 0).where(~(place >= length - 1), length - 1)


def _cubic(fraction: Tensor, slope: float = -0.75) -> list[Tensor]:
    """Keys' weights for the four pixels around a position that lies `fraction` past the second."""
    near = [((slope + 2) * d - (slope + 3)) * d * d + 1 for d in (fraction, 1 - fraction)]
    far = [slope * (d - 1) * (d - 2) ** 2 for d in (1 + fraction, 2 - fraction)]
    return [far[0], *near, far[1]]


def _taps(place: Tensor, length: int, mode: str, padding_mode: str, align_corners: bool) -> list[tuple[Tensor, Tensor]]:
    """The pixels that a coordinate reads along one dimension, each with its weight."""
    place = (place + 1) / 2 * (length - 1) if align_corners else ((place + 1) * length - 1) / 2
    if mode != "bicubic":
        place = _brought_inside(place, length, padding_mode, align_corners)
    first = place.detach().floor()
    if mode == "nearest":
        return [(place.detach().round(), place.clamp(1, 1).sign())]  # a weight of 1, with no slope
    if mode == "bilinear":
        return [(first, first + 1 - place), (first + 1, place - first)]
    pixels = [_brought_inside(first + offset, length, padding_mode, align_corners) for offset in range(-1, 3)]
    return list(zip(pixels, _cubic(place - first)))


@op
def grid_sample(
    input: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool | None = None
) -> Tensor:
    """The image's value at each coordinate of `grid`, which is (batch, [depth,] height, width, 2 or 3)."""
    shape, sizes = input._array.shape, grid._array.shape
    dims = len(shape) - 2
    if mode not in ("bilinear", "nearest", "bicubic"):
        raise ValueError(f"mode must be 'bilinear', 'nearest' or 'bicubic', but got {mode!r}.")
    if padding_mode not in ("zeros", "border", "reflection"):
        raise ValueError(f"padding_mode must be 'zeros', 'border' or 'reflection', but got {padding_mode!r}.")
    if dims not in (2, 3) or len(sizes) != len(shape) or (sizes[0], sizes[-1]) != (shape[0], dims) or 0 in shape[2:]:
        raise RuntimeError(
            "grid_sample() expects images of (batch, channels, [depth,] height, width) and a grid of "
            f"(batch, [depth,] height, width, 2 or 3), but got shapes {shape} and {sizes}."
        )
    require_same_dtype("grid_sample", input, grid)
    if not input.is_floating_point():
        raise NotImplementedError(f"grid_sample() is not defined for {input.dtype}. Convert it with .float().")
    if input.element_size() == 2:  # too few digits to count pixels in
        return grid_sample(input.float(), grid.float(), mode, padding_mode, align_corners).to(input.dtype)
    places = reversed(grid.unsqueeze(-2).unbind(-1))
    taps = [_taps(place, n, mode, padding_mode, bool(align_corners)) for place, n in zip(places, shape[2:])]
    pixels = input.movedim(1, -1).flatten(0, -2)
    samples = arange(shape[0], device=input.device).view(shape[0], *[1] * (dims + 1))
    terms = []
    for corner in itertools.product(*taps):
        row, inside = samples, samples >= 0
        for (pixel, _), length in zip(corner, shape[2:]):
            inside = inside & (pixel >= 0) & (pixel < length)
            row = row * length + pixel.where(inside, 0).long()
        terms.append(math.prod((weight for _, weight in corner), start=pixels[row.squeeze(-1)].where(inside, 0)))
    return named(sum(terms[1:], terms[0]).movedim(-1, 1).contiguous(), f"GridSampler{dims}DBackward0")
