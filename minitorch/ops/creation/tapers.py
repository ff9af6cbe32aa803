"""Window functions, which taper the frames of a signal so that their edges add no frequencies.

A `periodic` window, the kind that `stft` wants, is a symmetric one of one more point without its last.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Unpack

import numpy as np

from ...backend import dtypes
from ...backend.arrays import Array
from ...backend.data import converted
from ...backend.errors import allocating
from ..checks import integer
from .factories import Options, made

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["bartlett_window", "blackman_window", "hamming_window", "hann_window", "kaiser_window"]


@allocating("A window function")
def sampled(shape: Callable[[Array], Array], length: int, periodic: bool, options: Options) -> Tensor:
    """`shape` at evenly spaced points from -1 to 1."""
    kind = dtypes.as_dtype(options.get("dtype") or dtypes.get_default_dtype())
    if integer(length, "window_length") < 0 or not kind.is_floating_point:
        raise RuntimeError(f"A window has a length of at least 0 and holds floats, but got {length} and {kind}.")
    values = np.ones(1) if length == 1 else shape(np.linspace(-1, 1, length, endpoint=not periodic))
    return made(converted(values, kind._storage), options)


def hamming_window(
    window_length: int, periodic: bool = True, alpha: float = 0.54, beta: float = 0.46, **options: Unpack[Options]
) -> Tensor:
    """`alpha + beta cos(πx)`, for x from -1 to 1."""
    return sampled(lambda x: alpha + beta * np.cos(np.pi * x), window_length, periodic, options)


def hann_window(window_length: int, periodic: bool = True, **options: Unpack[Options]) -> Tensor:
    """`(1 + cos(πx)) / 2`, for x from -1 to 1."""
    return hamming_window(window_length, periodic, 0.5, 0.5, **options)


def blackman_window(window_length: int, periodic: bool = True, **options: Unpack[Options]) -> Tensor:
    """`0.42 + 0.5 cos(πx) + 0.08 cos(2πx)`, for x from -1 to 1."""
    return sampled(
        lambda x: 0.42 + 0.5 * np.cos(np.pi * x) + 0.08 * np.cos(2 * np.pi * x), window_length, periodic, options
    )


def bartlett_window(window_length: int, periodic: bool = True, **options: Unpack[Options]) -> Tensor:
    """The triangle `1 - |x|`, for x from -1 to 1."""
    return sampled(lambda x: 1 - np.abs(x), window_length, periodic, options)


def kaiser_window(window_length: int, periodic: bool = True, beta: float = 12.0, **options: Unpack[Options]) -> Tensor:
    """`i0(beta √(1 - x²)) / i0(beta)`, for x from -1 to 1. A larger `beta` makes it narrower."""
    return sampled(lambda x: np.i0(beta * np.sqrt(1 - x * x)) / np.i0(beta), window_length, periodic, options)
