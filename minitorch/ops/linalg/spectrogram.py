"""The short-time Fourier transform: the spectrum of each of a signal's overlapping frames."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...backend import dtypes
from ..api import op
from ..checks import require_all
from ..creation.factories import tensor
from ..creation.ranges import arange
from ..elementwise.complex import view_as_real
from ..shape.join import cat
from .fourier import fft, ifft, irfft, rfft

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["istft", "stft"]

_COPYING_MODES: dict[str, Any] = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}  # NumPy's names


def _padded(x: Tensor, before: int, after: int, mode: str = "constant") -> Tensor:
    if mode == "constant":
        return cat([x.new_zeros(*x.shape[:-1], before), x, x.new_zeros(*x.shape[:-1], after)], -1)
    if mode not in _COPYING_MODES or (mode == "reflect" and before >= x.shape[-1]):
        raise RuntimeError(
            f"Cannot add {before} samples to each end of {x.shape[-1]} with pad_mode={mode!r}. Use a smaller n_fft, "
            "center=False, or one of 'constant', 'replicate' and 'circular'."
        )
    return x[..., tensor(np.pad(np.arange(x.shape[-1]), (before, after), _COPYING_MODES[mode]), device=x.device)]


def _framing(x: Tensor, n_fft: int, hop: int | None, length: int | None, window: Tensor | None) -> tuple[int, Tensor]:
    """The step between frames, and the window in the middle of a frame."""
    hop, length = n_fft // 4 if hop is None else hop, n_fft if length is None else length
    window = x.new_ones(length, dtype=x.dtype.to_real()) if window is None else window
    if hop < 1 or not 0 < length <= n_fft or window.shape != (length,):
        raise RuntimeError(
            f"Frames need hop_length >= 1 and a window of win_length values, at most n_fft={n_fft}, but got "
            f"hop_length={hop}, win_length={length} and a window of shape {tuple(window.shape)}."
        )
    return hop, _padded(window, (n_fft - length) // 2, (n_fft - length + 1) // 2)


@op
def stft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> Tensor:
    """The spectrum of `window` times each frame of `n_fft` samples, as ([batch,] frequencies, frames).

    A frame starts every `hop_length` samples, by default `n_fft // 4`. With `center`, the signal is padded so that
    frame t is centred on sample `t * hop_length`. A real signal gives only the frequencies from 0 up, unless
    `onesided=False`. Pass `return_complex=True`: False gives pairs of a real and an imaginary part.
    """
    hop, taper = _framing(input, n_fft, hop_length, win_length, window)
    is_complex = input.is_complex() or taper.is_complex()
    if return_complex is None and not is_complex:
        raise RuntimeError("stft() of a real signal needs return_complex=True.")
    if (onesided and is_complex) or (center and align_to_window is not None):
        raise RuntimeError("stft() cannot be onesided for complex values, and align_to_window needs center=False.")
    if input.ndim not in (1, 2) or not input.numel() or input.dtype.to_real() not in (dtypes.float32, dtypes.float64):
        raise (NotImplementedError if input.dtype is dtypes.bool_ else RuntimeError)(
            f"stft() takes ([batch,] samples) in single or double precision, but got {input.dtype} of "
            f"{tuple(input.shape)}."
        )
    if center:
        input = _padded(input, n_fft // 2, n_fft // 2, pad_mode)
    elif align_to_window:
        margin = (n_fft - (win_length or n_fft)) // 2
        input = _padded(input, margin, margin)
    if input.shape[-1] < n_fft:
        raise RuntimeError(f"A signal of {input.shape[-1]} samples is shorter than one frame, n_fft={n_fft}.")
    transform = fft if is_complex or onesided is False else rfft
    spectra = transform(input.unfold(-1, n_fft, hop) * taper, norm="ortho" if normalized else None).mT
    return view_as_real(spectra) if return_complex is False else spectra


@op
def istft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    """The signal whose `stft` with these settings is nearest to `input`, cut or padded to `length`.

    It is `Σ window * frame / Σ window²` over the frames that overlap at each sample.
    """
    if not input.is_complex() or 0 in (input.size(-2), input.numel()) or input.ndim > 3:
        raise RuntimeError(
            f"istft() takes complex ([batch,] frequencies, frames), but got {input.dtype} of {tuple(input.shape)}."
        )
    hop, taper = _framing(input, n_fft, hop_length, win_length, window)
    onesided = input.shape[-2] != n_fft if onesided is None else onesided
    if input.shape[-2] != (n_fft // 2 + 1 if onesided else n_fft) or (onesided and return_complex):
        raise RuntimeError(
            f"{input.shape[-2]} frequencies do not fit n_fft={n_fft} with onesided={onesided} and "
            f"return_complex={return_complex}."
        )
    spectra, norm = input.mT[..., : None if return_complex else n_fft // 2 + 1], "ortho" if normalized else None
    frames = (ifft if return_complex else irfft)(spectra, n_fft, norm=norm) * taper
    total, margin = n_fft + hop * (frames.shape[-2] - 1), n_fft // 2 if center else 0
    places = arange(total, device=input.device).unfold(0, n_fft, hop).flatten()
    kept = slice(margin, total - margin if length is None else margin + length)

    def overlapped(x: Tensor) -> Tensor:
        return x.new_zeros(*x.shape[:-2], total).index_add(-1, places, x.flatten(-2))[..., kept]

    weights = overlapped((taper * taper).expand(frames.shape[-2:]))
    require_all(weights.abs() >= 1e-11, "Every window is 0 at some sample. Use a smaller hop_length.", RuntimeError)
    signal = overlapped(frames) / weights
    return signal if length is None else _padded(signal, 0, length - signal.shape[-1])
