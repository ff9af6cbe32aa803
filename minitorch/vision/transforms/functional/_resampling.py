"""Computing new pixels between the old ones: resizing, rotation and affine maps."""

from __future__ import annotations

import enum
import math
from collections.abc import Sequence

import numpy as np

import minitorch
from minitorch import Tensor
from minitorch.backend.arrays import Array
from minitorch.nn.functional import grid_sample, interpolate

from ..._pictures import Picture, dimensions, pillow
from ._geometry import crop
from ._shared import Fill, Size, as_float_batch, fill_values, pair, pillow_fill

__all__ = ["InterpolationMode", "affine", "resize", "resized_crop", "rotate"]


class InterpolationMode(enum.Enum):
    """How a pixel is computed from its neighbours. The last three are for PIL images only."""

    NEAREST = "nearest"
    NEAREST_EXACT = "nearest-exact"
    BILINEAR = "bilinear"
    BICUBIC = "bicubic"
    BOX = "box"
    HAMMING = "hamming"
    LANCZOS = "lanczos"


NEAREST, BILINEAR = InterpolationMode.NEAREST, InterpolationMode.BILINEAR
_PILLOW_FILTERS = {"nearest": 0, "nearest-exact": 0, "lanczos": 1, "bilinear": 2, "bicubic": 3, "box": 4, "hamming": 5}


def as_mode(interpolation: InterpolationMode | int) -> InterpolationMode:
    """The mode itself, or the one for a constant of Pillow's such as `Image.BICUBIC`."""
    for mode in InterpolationMode:
        if interpolation in (mode, _PILLOW_FILTERS[mode.value]):
            return mode
    raise TypeError(f"interpolation must be an InterpolationMode or a filter of Pillow's, but got {interpolation!r}.")


def resize(
    img: Picture,
    size: Size,
    interpolation: InterpolationMode | int = BILINEAR,
    max_size: int | None = None,
    antialias: bool | None = True,
) -> Picture:
    """Resize to (height, width), or with one number so that the shorter side has that length.

    Then the longer side is kept within `max_size`. Pillow always smooths, whatever `antialias` says.
    """
    mode, old = as_mode(interpolation).value, dimensions(img)[1:]
    height, width = new = _resized(old, size, max_size)
    if new == old:
        return img
    if not isinstance(img, Tensor):
        return img.resize((width, height), _PILLOW_FILTERS[mode])
    smooth = bool(antialias) and mode in ("bilinear", "bicubic")
    return as_float_batch(img, lambda batch: interpolate(batch, new, mode=mode, antialias=smooth))


def _resized(old: tuple[int, int], size: Size, max_size: int | None) -> tuple[int, int]:
    short, long = pair(size, "size")
    if isinstance(size, Sequence) and len(size) == 2:
        if max_size is not None:
            raise ValueError(f"max_size applies only when size is one number, but size is {size!r}.")
        return short, long
    if max_size is not None and max_size <= short:
        raise ValueError(f"max_size must be larger than size, but got {max_size} and {short}.")
    long = short * max(old) // min(old)
    if max_size is not None and long > max_size:
        short, long = max_size * short // long, max_size
    return (short, long) if old[0] < old[1] else (long, short)


def resized_crop(
    img: Picture,
    top: int,
    left: int,
    height: int,
    width: int,
    size: Size,
    interpolation: InterpolationMode | int = BILINEAR,
    antialias: bool | None = True,
) -> Picture:
    """`crop`, then `resize`."""
    return resize(crop(img, top, left, height, width), size, interpolation, antialias=antialias)


def rotate(
    img: Picture,
    angle: float,
    interpolation: InterpolationMode | int = NEAREST,
    expand: bool = False,
    center: Sequence[float] | None = None,
    fill: Fill = None,
) -> Picture:
    """Turn counter-clockwise by `angle` degrees about `center`, an (x, y). `expand` makes room for the corners."""
    mode, (channels, height, width) = as_mode(interpolation).value, dimensions(img)
    if not isinstance(img, Tensor):
        pivot = None if center is None else (center[0], center[1])
        colour = pillow_fill(fill, img.mode, channels)
        return img.rotate(angle, pillow().Resampling(_PILLOW_FILTERS[mode]), expand, pivot, fillcolor=colour)
    middle = np.array([width, height]) / 2
    matrix = _backward_map(np.zeros(2) if center is None else center - middle, -angle)
    if expand:
        reach, moved = abs(matrix[:, :2]) @ middle, middle + matrix[:, 2]
        width, height = map(int, np.ceil((moved + reach).round(4)) - np.floor((moved - reach).round(4)))
    return _warp(img, matrix, height, width, mode, fill)


def affine(
    img: Picture,
    angle: float,
    translate: Sequence[float],
    scale: float,
    shear: float | Sequence[float],
    interpolation: InterpolationMode | int = NEAREST,
    fill: Fill = None,
    center: Sequence[float] | None = None,
) -> Picture:
    """About `center`, shear along x (and y), turn clockwise and scale; then move by (x, y). Angles are in degrees."""
    mode, (channels, height, width) = as_mode(interpolation).value, dimensions(img)
    shears = list(shear) * (3 - len(shear)) if isinstance(shear, Sequence) else [shear, 0]
    if scale <= 0 or len(translate) != 2 or len(shears) != 2:
        raise ValueError(
            "affine() needs a positive scale, two numbers in translate and one or two in shear, "
            f"but got {scale}, {translate} and {shear}."
        )
    middle = np.array([width, height]) / 2
    pivot = middle if center is None else np.array(center)
    if isinstance(img, Tensor):
        return _warp(img, _backward_map(pivot - middle, angle, translate, scale, shears), height, width, mode, fill)
    entries = _backward_map(pivot, angle, translate, scale, shears).ravel().tolist()
    colour = pillow_fill(fill, img.mode, channels)
    return img.transform(img.size, pillow().Transform.AFFINE, entries, _PILLOW_FILTERS[mode], fillcolor=colour)


def _backward_map(
    pivot: Array, angle: float, shift: Sequence[float] = (0, 0), scale: float = 1, shears: Sequence[float] = (0, 0)
) -> Array:
    """The 2 x 3 matrix that takes (x, y, 1) in the result to its place in the source: each step undone, last first."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    along_x, along_y = np.tan(np.radians(shears))
    linear = np.array([[1, along_x], [0, 1]]) @ [[1, 0], [along_y, 1]] @ [[cos, sin], [-sin, cos]] / scale
    return np.column_stack([linear, pivot - linear @ (pivot + shift)])


def _warp(image: Tensor, matrix: Array, height: int, width: int, mode: str, fill: Fill) -> Tensor:
    """Sample `image` through `matrix`, with coordinates counted from the middle of each picture."""
    if mode not in ("nearest", "bilinear"):
        raise ValueError(f"A tensor is warped with NEAREST or BILINEAR interpolation, but got {mode!r}.")
    channels, rows, columns = dimensions(image)
    x, y = np.meshgrid(np.arange(width) - (width - 1) / 2, np.arange(height) - (height - 1) / 2)
    places = np.stack([x, y, np.ones_like(x)], -1) @ matrix.T / [columns / 2, rows / 2]

    def sample(batch: Tensor) -> Tensor:
        grid = minitorch.as_tensor(places, batch.dtype, batch.device).expand(len(batch), -1, -1, -1)
        if fill is None:
            return grid_sample(batch, grid, mode, align_corners=False)
        # A channel of ones comes out as the share of each pixel that lies inside the source.
        both = grid_sample(
            minitorch.cat([batch, minitorch.ones_like(batch[:, :1])], 1), grid, mode, align_corners=False
        )
        inside, background = both[:, -1:], batch.new_tensor(fill_values(fill, channels)).view(-1, 1, 1)
        return both[:, :-1] * inside + background * (1 - inside)

    return as_float_batch(image, sample)
