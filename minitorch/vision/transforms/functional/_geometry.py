"""Moving whole pixels: crops, padding and flips."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import minitorch
from minitorch import Tensor

from ..._pictures import Picture, dimensions, pillow
from ._shared import Fill, Size, fill_values, pair, pillow_fill

__all__ = ["center_crop", "crop", "erase", "hflip", "pad", "vflip"]


def crop(img: Picture, top: int, left: int, height: int, width: int) -> Picture:
    """Cut out a box. Any part of it that lies outside the image is black."""
    _, rows, columns = dimensions(img)
    if not isinstance(img, Tensor):
        return img.crop((left, top, left + width, top + height))
    margins = [max(margin, 0) for margin in (-left, -top, left + width - columns, top + height - rows)]
    if any(margins):
        img, top, left = pad(img, margins), max(top, 0), max(left, 0)
    return img[..., top : top + height, left : left + width]


def center_crop(img: Picture, output_size: Size) -> Picture:
    """Cut (height, width) out of the middle. An image that is too small gets a black border."""
    height, width = pair(output_size, "output_size")
    _, rows, columns = dimensions(img)
    top, left = (round(spare / 2) if spare > 0 else int(spare / 2) for spare in (rows - height, columns - width))
    return crop(img, top, left, height, width)


def pad(img: Picture, padding: Size, fill: Fill = 0, padding_mode: str = "constant") -> Picture:
    """Add a border of one width, of (sides, top and bottom) or of (left, top, right, bottom). Negative widths crop.

    The border is `fill` in the mode "constant", repeats the last pixel in "edge", and mirrors the image without
    that pixel in "reflect" or with it in "symmetric".
    """
    margins = checked_margins(padding, padding_mode)
    channels, height, width = dimensions(img)
    if min(margins) < 0:
        left, top, right, bottom = (max(-margin, 0) for margin in margins)
        inner = crop(img, top, left, height - top - bottom, width - left - right)
        return pad(inner, [max(margin, 0) for margin in margins], fill, padding_mode)
    left, top, right, bottom = margins
    if padding_mode != "constant":
        rows, columns = _sources(height, top, bottom, padding_mode), _sources(width, left, right, padding_mode)
        if isinstance(img, Tensor):
            return img[..., rows, :][..., columns].contiguous()
        padded = img.crop((0, 0, len(columns), len(rows)))  # which has the mode and palette of `img`
        padded.frombytes(pillow().fromarray(np.asarray(img)[rows][:, columns]).tobytes())
        return padded
    if not isinstance(img, Tensor):
        framed: Picture = pillow("ImageOps").expand(img, tuple(margins), pillow_fill(fill, img.mode, channels))
        return framed
    canvas = img.new_empty((*img.shape[:-2], top + height + bottom, left + width + right))
    canvas[...] = minitorch.tensor(fill_values(fill, channels), dtype=minitorch.float64, device=img.device).view(
        -1, 1, 1
    )
    canvas[..., top : top + height, left : left + width] = img
    return canvas


def checked_margins(padding: Size, mode: str) -> list[int]:
    """The left, top, right and bottom widths that `pad` would add."""
    if mode not in ("constant", "edge", "reflect", "symmetric"):
        raise ValueError(f"padding_mode must be 'constant', 'edge', 'reflect' or 'symmetric', but got {mode!r}.")
    margins = list(padding) if isinstance(padding, Sequence) else [padding]
    if len(margins) not in (1, 2, 4):
        raise ValueError(f"padding must be 1, 2 or 4 numbers, but got {padding!r}.")
    return margins * (4 // len(margins))


def _sources(size: int, before: int, after: int, mode: str) -> list[int]:
    """For each position of a padded line, the position that it copies."""
    positions = range(-before, size + after)
    if mode == "edge" or size == 1:
        return [min(max(position, 0), size - 1) for position in positions]
    repeats = mode == "symmetric"
    period = 2 * (size - 1 + repeats)
    return [min(position % period, (-position - repeats) % period) for position in positions]


def hflip(img: Picture) -> Picture:
    """Exchange left and right."""
    dimensions(img)
    return img.flip(-1) if isinstance(img, Tensor) else img.transpose(pillow().Transpose.FLIP_LEFT_RIGHT)


def vflip(img: Picture) -> Picture:
    """Exchange top and bottom."""
    dimensions(img)
    return img.flip(-2) if isinstance(img, Tensor) else img.transpose(pillow().Transpose.FLIP_TOP_BOTTOM)


def erase(img: Tensor, i: int, j: int, h: int, w: int, v: Tensor | float, inplace: bool = False) -> Tensor:
    """Set the box of `h` rows and `w` columns at row `i` and column `j` to `v`."""
    if not isinstance(img, Tensor):
        raise TypeError(f"Erasing needs a tensor, but got {type(img).__name__}. Put ToTensor() before it.")
    result = img if inplace else img.clone()
    result[..., i : i + h, j : j + w] = v
    return result
