"""The matrices that resize one dimension of an image.

Pixel `i` covers the stretch from `i` to `i + 1`, and a `step` is the width of an output pixel in input pixels.
"""

from __future__ import annotations

import numpy as np

from ...backend.arrays import Array
from ...backend.caching import remembered
from .resampling import Resampling

RADII = {"linear": 1, "cubic": 2, "lanczos": 3}

_remembered_if_short = remembered(64, when=lambda length, count, *_: max(length, count) <= 2**12)


def _weights(curve: str, distance: Array, slope: float) -> Array:
    """The share of a pixel at each `distance`. Keys' cubic has the given `slope` at a distance of 1."""
    d = abs(distance)
    if curve == "linear":
        weights = 1 - d
    elif curve == "cubic":
        weights = np.where(d < 1, ((slope + 2) * d - (slope + 3)) * d * d + 1, slope * (d - 1) * (d - 2) ** 2)
    else:
        weights = np.sinc(d) * np.sinc(d / 3)
    return np.where(d < RADII[curve], weights, 0)


@_remembered_if_short
def nearest(length: int, count: int, step: float, centred: bool) -> Resampling:
    """Each output copies the pixel under its centre, or under its first edge."""
    # Rounding decides which pixel is copied, so this is in single precision, as PyTorch's is.
    places = (np.arange(count, dtype=np.float32) + np.float32(centred / 2)) * np.float32(step)
    return Resampling.from_taps(np.minimum(places.astype(np.int64), length - 1)[None], 1, length)


@_remembered_if_short
def interpolating(length: int, count: int, step: float, curve: str, align_corners: bool) -> Resampling:
    """Each output is read off a curve through the nearest pixels. Past an edge, the last pixel repeats."""
    places = np.arange(count) * step if align_corners else (np.arange(count) + 0.5) * step - 0.5
    if curve == "linear":
        places = places.clip(0, None)
    positions = np.floor(places).astype(np.int64) + np.arange(1 - RADII[curve], 1 + RADII[curve])[:, None]
    return Resampling.from_taps(positions.clip(0, length - 1), _weights(curve, positions - places, -0.75), length)


@_remembered_if_short
def antialiasing(length: int, count: int, step: float, curve: str) -> Resampling:
    """When shrinking, the curve widens by `step`, so that every pixel counts. Each output's weights sum to 1."""
    centres, width = (np.arange(count) + 0.5) * step, max(step, 1)
    reach = RADII[curve] * width
    positions = np.floor(centres - reach + 0.5).astype(np.int64) + np.arange(int(2 * reach) + 1)[:, None]
    used = (positions >= 0) & (positions < length) & (positions + 0.5 <= centres + reach)
    weights = np.where(used, _weights(curve, (positions + 0.5 - centres) / width, -0.5), 0)
    return Resampling.from_taps(np.where(used, positions, -1), weights / weights.sum(0), length)
