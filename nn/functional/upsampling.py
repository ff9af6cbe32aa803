"""Resizing images."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from minitorch._tensor import Tensor
from minitorch.backend.arrays import Shape
from minitorch.core.basics import named
from minitorch.kernels.conv import interpolation
from minitorch.kernels.conv.resampling import Resampling
from minitorch.ops.api import op
from minitorch.ops.checks import Sizes, integers
from minitorch.ops.neural.resampling import resample

from .average_pooling import _adaptive_avg_pool

__all__ = ["interpolate", "upsample", "upsample_bilinear", "upsample_nearest"]

Scales: TypeAlias = float | Sequence[float]

# The curve of each smooth mode, and the number of dimensions that it resizes.
_SMOOTH = {
    "linear": ("linear", 1),
    "bilinear": ("linear", 2),
    "trilinear": ("linear", 3),
    "bicubic": ("cubic", 2),
    "lanczos": ("lanczos", 2),
}
_MODES = ("nearest", "nearest-exact", "area", *_SMOOTH)


def _each(value: Any, name: str, lengths: Shape) -> tuple[Any, ...]:
    values = (
        tuple(value) if isinstance(value, Iterable) and getattr(value, "ndim", None) != 0 else (value,) * len(lengths)
    )
    if len(values) != len(lengths):
        raise ValueError(
            f"{name} needs an entry for each dimension after the batch and the channels, here {lengths}, but got "
            f"{value}. If the input lacks a batch dimension, add one with unsqueeze(0)."
        )
    return values


def _plan(
    lengths: Shape, size: Sizes | None, scale_factor: Scales | None, recompute: bool
) -> tuple[Shape, list[float]]:
    """The output's lengths, and the width of its pixels in the input's."""
    if (size is None) == (scale_factor is None):
        raise ValueError(f"interpolate() needs either size or scale_factor, but got {size} and {scale_factor}.")
    if size is not None and recompute:
        raise ValueError("recompute_scale_factor applies to a scale_factor, but a size was given. Leave it out.")
    if size is None:
        scales = [float(scale) for scale in _each(scale_factor, "scale_factor", lengths)]
        counts = tuple(math.floor(length * scale) for length, scale in zip(lengths, scales))
    else:
        counts = integers(_each(size, "size", lengths), "size")
    if min(*lengths, *counts) < 1:
        raise RuntimeError(f"interpolate() cannot resize {lengths} to {counts}: every length must be at least 1.")
    if size is None and not recompute:
        return counts, [1 / scale for scale in scales]
    return counts, [length / count for length, count in zip(lengths, counts)]


def _check_mode(mode: str, shape: Shape, align_corners: bool | None, antialias: bool) -> None:
    if mode not in _MODES:
        raise NotImplementedError(f"mode must be one of {_MODES}, but got {mode!r}.")
    if align_corners is not None and mode not in _SMOOTH:
        raise ValueError(f"align_corners applies to the modes {tuple(_SMOOTH)}, but got {mode!r}. Leave it out.")
    if antialias and not (mode in _SMOOTH and _SMOOTH[mode][1] == len(shape) - 2 == 2):
        raise ValueError(f"antialias needs a 4D input and bilinear, bicubic or lanczos, but got {shape} and {mode!r}.")
    allowed = [_SMOOTH[mode][1] + 2] if mode in _SMOOTH else [3, 4, 5]
    if len(shape) not in allowed:
        raise NotImplementedError(
            f"Mode {mode!r} needs a {' or '.join(f'{n}D' for n in allowed)} input of (batch, channels, ...), but got "
            f"shape {shape}. Add a missing dimension with unsqueeze()."
        )
    if mode == "lanczos" and (align_corners or not antialias):
        raise ValueError("Mode 'lanczos' needs antialias=True, and cannot align corners.")


def _matrix(length: int, count: int, step: float, mode: str, align_corners: bool, antialias: bool) -> Resampling:
    if align_corners:
        step = (length - 1) / (count - 1) if count > 1 else 0
    # A scale factor that rounds to the same size counts as 1, and for "nearest" one that rounds to double as 2.
    if count == length and (mode != "bicubic" or antialias):
        step = 1
    if count == 2 * length and mode == "nearest":
        step = 0.5
    if mode not in _SMOOTH:
        return interpolation.nearest(length, count, step, mode == "nearest-exact")
    if antialias:
        return interpolation.antialiasing(length, count, step, _SMOOTH[mode][0])
    return interpolation.interpolating(length, count, step, _SMOOTH[mode][0], align_corners)


@op
def interpolate(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: Scales | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Resize the dimensions after the batch and the channels, to `size` or by `scale_factor`.

    The outer edges of the two images coincide, or with `align_corners` the centres of their corner pixels.
    `recompute_scale_factor` uses the ratio of the sizes after rounding. `antialias` blurs before it shrinks.
    """
    shape = input._array.shape
    _check_mode(mode, shape, align_corners, antialias)
    counts, steps = _plan(shape[2:], size, scale_factor, bool(recompute_scale_factor))
    if mode == "area":
        return _adaptive_avg_pool(len(counts), input, counts)
    is_bytes = input._array.dtype == np.uint8
    if not (input.is_floating_point() or is_bytes):
        raise NotImplementedError(f"interpolate() is not defined for {input.dtype}. Convert it with .float().")
    matrices = [_matrix(*each, mode, bool(align_corners), antialias) for each in zip(shape[2:], counts, steps)]
    if is_bytes and mode in _SMOOTH:
        return _resampled_bytes(input, matrices)
    name = f"Upsample{mode.title().replace('-', '')}{len(counts)}D{'Aa' * antialias}Backward0"
    return named(resample(input, matrices, copying=mode not in _SMOOTH), name)


def _resampled_bytes(image: Tensor, matrices: Sequence[Resampling]) -> Tensor:
    """As in PyTorch and Pillow, each pass ends in bytes, and the last dimension's comes first."""
    for axis, matrix in reversed(list(enumerate(matrices, 2))):
        lines = resample(image.float().movedim(axis, -1), [matrix])
        image = (lines + 0.5).clamp(0, 255).byte().movedim(-1, axis)
    return image.contiguous()


def _superseded(name: str) -> None:
    warnings.warn(f"{name}() is deprecated: call interpolate() instead.", stacklevel=3)


def upsample(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: Scales | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> Tensor:
    """An old name for `interpolate`."""
    _superseded("upsample")
    return interpolate(input, size, scale_factor, mode, align_corners)


def upsample_nearest(input: Tensor, size: Sizes | None = None, scale_factor: Scales | None = None) -> Tensor:
    """An old name for `interpolate` in "nearest" mode."""
    _superseded("upsample_nearest")
    return interpolate(input, size, scale_factor)


def upsample_bilinear(input: Tensor, size: Sizes | None = None, scale_factor: Scales | None = None) -> Tensor:
    """An old name for `interpolate` in "bilinear" mode, with aligned corners."""
    _superseded("upsample_bilinear")
    return interpolate(input, size, scale_factor, "bilinear", True)
