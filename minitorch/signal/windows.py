"""Windows of `M` points, under SciPy's names. They are symmetric, or with `sym=False` periodic, as `stft` wants."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

import numpy as np

from .._tensor import Tensor
from ..backend.namespaces import publish
from ..ops.creation import tapers
from ..ops.creation.factories import Options

__all__ = [
    "bartlett", "blackman", "cosine", "exponential", "gaussian", "general_cosine", "general_hamming", "hamming", "hann",
    "kaiser", "nuttall",
]  # fmt: skip


def _reach(M: int, sym: bool) -> float:
    """How many points lie between a window's middle and its edge."""
    return (M - sym) / 2


def _require_positive(name: str, value: float) -> None:
    if value <= 0:
        raise ValueError(f"{name} must be positive, but got {value}.")


def general_cosine(M: int, *, a: Iterable[float], sym: bool = True, **options: Unpack[Options]) -> Tensor:
    """`Σ a[k] cos(kπx)`, for x from -1 to 1."""
    if not (weights := list(a)):
        raise ValueError("general_cosine() needs at least one coefficient.")
    return tapers.sampled(lambda x: np.cos(np.pi * np.outer(x, range(len(weights)))) @ weights, M, not sym, options)


def general_hamming(M: int, *, alpha: float = 0.54, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    """`alpha + (1 - alpha) cos(πx)`, for x from -1 to 1."""
    return tapers.hamming_window(M, not sym, alpha, 1 - alpha, **options)


def nuttall(M: int, *, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    """Nuttall's sum of four cosines, which leaks very little into distant frequencies."""
    return general_cosine(M, a=[0.3635819, 0.4891775, 0.1365995, 0.0106411], sym=sym, **options)


def cosine(M: int, *, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    """One arch of a cosine, which reaches 0 half a point beyond each edge."""
    reach = _reach(M, sym)
    return tapers.sampled(lambda x: np.cos(np.pi / 2 * x * reach / (reach + 0.5)), M, not sym, options)


def gaussian(M: int, *, std: float = 1.0, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    """`exp(-(d / std)² / 2)`, at the distance d from the middle."""
    _require_positive("std", std)
    return tapers.sampled(lambda x: np.exp(-((x * _reach(M, sym) / std) ** 2) / 2), M, not sym, options)


def exponential(
    M: int, *, center: float | None = None, tau: float = 1.0, sym: bool = True, **options: Unpack[Options]
) -> Tensor:
    """`exp(-d / tau)`, at the distance d from `center`, which is by default the middle."""
    _require_positive("tau", tau)
    if sym and center is not None:
        raise ValueError("A symmetric window has its center in the middle. Pass sym=False.")
    shift = 0 if center is None else _reach(M, sym) - center
    window = tapers.sampled(lambda x: np.exp(-abs(x * _reach(M, sym) + shift) / tau), M, not sym, options)
    return window * np.exp(-abs(center) / tau).item() if M == 1 and center else window


def kaiser(M: int, *, beta: float = 12.0, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    """`kaiser_window`."""
    return tapers.kaiser_window(M, not sym, beta, **options)


def bartlett(M: int, *, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    """`bartlett_window`."""
    return tapers.bartlett_window(M, not sym, **options)


def blackman(M: int, *, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    """`blackman_window`."""
    return tapers.blackman_window(M, not sym, **options)


def hamming(M: int, *, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    """`hamming_window`."""
    return tapers.hamming_window(M, not sym, **options)


def hann(M: int, *, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    """`hann_window`."""
    return tapers.hann_window(M, not sym, **options)


publish(__name__)
