"""Discrete Fourier transforms, and the frequencies that their terms stand for."""

from __future__ import annotations

from typing import Any

from ._tensor import Tensor
from .backend.namespaces import publish
from .ops.api import op
from .ops.creation.factories import tensor
from .ops.linalg.fourier import (
    Dims,
    fft,
    fft2,
    fftn,
    hfft,
    hfft2,
    hfftn,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    ihfft2,
    ihfftn,
    irfft,
    irfft2,
    irfftn,
    listed_dims,
    rfft,
    rfft2,
    rfftn,
)

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "hfft2", "hfftn", "ifft", "ifft2", "ifftn", "ifftshift",
    "ihfft", "ihfft2", "ihfftn", "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip


def fftfreq(n: int, d: float = 1.0, **options: Any) -> Tensor:
    """The frequency of each term of `fft`, for `n` samples `d` apart. The options are those of `tensor`."""
    return tensor([k / (n * d) for k in (*range((n + 1) // 2), *range(-(n // 2), 0))], **options)


def rfftfreq(n: int, d: float = 1.0, **options: Any) -> Tensor:
    """The frequency of each term of `rfft`, for `n` samples `d` apart. The options are those of `tensor`."""
    return tensor([k / (n * d) for k in range(n // 2 + 1)], **options)


@op
def fftshift(input: Tensor, dim: Dims = None) -> Tensor:
    """The terms in order of frequency, with zero in the middle."""
    dims = listed_dims(input, dim)
    return input.roll([input.shape[axis] // 2 for axis in dims], dims)


@op
def ifftshift(input: Tensor, dim: Dims = None) -> Tensor:
    """The inverse of `fftshift`."""
    dims = listed_dims(input, dim)
    return input.roll([-(input.shape[axis] // 2) for axis in dims], dims)


publish(__name__)
