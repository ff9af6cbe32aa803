"""Discrete Fourier transforms. All are composed from one primitive: the complex transform along one dimension."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from ...backend import dtypes
from ...backend.arrays import Array
from ...core.primitive import Primitive, Trait
from ..api import op
from ..checks import axis_of
from ..shape.join import cat

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "fft", "fft2", "fftn", "hfft", "hfft2", "hfftn", "ifft", "ifft2", "ifftn", "ihfft", "ihfft2", "ihfftn", "irfft",
    "irfft2", "irfftn", "rfft", "rfft2", "rfftn",
]  # fmt: skip

Norm: TypeAlias = Literal["backward", "ortho", "forward"]
"""Which direction is divided by the length: the inverse, both by its square root, or the forward one."""
Dims: TypeAlias = Sequence[int] | int | None

_ADJOINT = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


def _transformed(x: Array, axis: int, inverse: bool, norm: Norm) -> Array:
    return (np.fft.ifft if inverse else np.fft.fft)(x, axis=axis, norm=norm).astype(x.dtype, copy=False)


# The conjugate transpose of a transform is the opposite transform with the same scale.
_transform: Primitive = Primitive(
    "fft",
    _transformed,
    Trait.LINEAR | Trait.STACKS,
    grad_fn="FftC2CBackward0",
    holomorphic=False,
    x=lambda grad, axis, inverse, norm: _transform(grad, axis, not inverse, _ADJOINT[norm]),
)


def _resized(x: Tensor, n: int | None, dim: int) -> Tensor:
    """`x` cut, or padded with zeros, to `n` points."""
    axis, size = axis_of(dim, x.ndim), x.size(dim)
    n = size if n is None or n == -1 else n
    if n < 1:
        raise RuntimeError(f"A Fourier transform needs at least one point, but got {n}.")
    if n <= size:
        return x if n == size else x.narrow(axis, 0, n)
    return cat([x, x.new_zeros((*x.shape[:axis], n - size, *x.shape[axis + 1 :]))], axis)


def _along(x: Tensor, n: int | None, dim: int, norm: str | None, inverse: bool) -> Tensor:
    if norm is not None and norm not in _ADJOINT:
        raise RuntimeError(f"norm must be 'backward', 'ortho' or 'forward', but got {norm!r}.")
    kind = x.dtype if x.is_floating_point() or x.is_complex() else dtypes.get_default_dtype()
    return _transform(_resized(x, n, dim).to(kind.to_complex()), dim, inverse, norm or "backward")


@op
def fft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """`X[k] = Σ x[t] exp(-2πi kt / n)` along `dim`, after cutting or padding it to `n` points."""
    return _along(input, n, dim, norm, inverse=False)


@op
def ifft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The inverse of `fft`: `x[t] = Σ X[k] exp(2πi kt / n) / n`."""
    return _along(input, n, dim, norm, inverse=True)


@op
def rfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The first `n // 2 + 1` terms of a real signal's `fft`. The others are their conjugates."""
    if input.is_complex():
        raise RuntimeError(f"rfft() needs a real tensor, but got {input.dtype}. Use fft().")
    whole = fft(input, n, dim, norm)
    return whole.narrow(dim, 0, whole.size(dim) // 2 + 1).contiguous()


@op
def irfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The inverse of `rfft`, with `n` points. An odd `n` has to be given."""
    n = 2 * (input.size(dim) - 1) if n is None or n == -1 else n
    half = _resized(input, n // 2 + 1 if n > 0 else n, dim)
    mirrored = half.narrow(dim, 1, (n - 1) // 2).flip(dim).conj()
    return ifft(cat([half, mirrored], dim), n, dim, norm).real.contiguous()


def listed_dims(input: Tensor, dim: Dims, count: int | None = None) -> list[int]:
    """The dimensions named, or else the last `count`, or else all."""
    if dim is None:
        dim = range(-(input.ndim if count is None else count), 0)
    return [axis_of(axis, input.ndim) for axis in ([dim] if isinstance(dim, int) else dim)]


def _steps(input: Tensor, s: Sequence[int] | None, dim: Dims) -> list[tuple[int | None, int]]:
    """The length and the dimension of each one-dimensional transform."""
    dims = listed_dims(input, dim, None if s is None else len(s))
    if not dims or len(set(dims)) != len(dims) or (s is not None and len(s) != len(dims)):
        raise RuntimeError(f"Expected distinct dimensions and one size for each, but got dim={dim} and s={s}.")
    return [(None if s is None else s[place], axis) for place, axis in enumerate(dims)]


def _each(transform: Callable[..., Tensor], x: Tensor, steps: list[tuple[int | None, int]], norm: str | None) -> Tensor:
    for n, dim in steps:
        x = transform(x, n, dim, norm)
    return x


@op
def fftn(input: Tensor, s: Sequence[int] | None = None, dim: Dims = None, norm: str | None = None) -> Tensor:
    """`fft` along several dimensions, with the lengths `s`."""
    return _each(fft, input, _steps(input, s, dim), norm)


@op
def ifftn(input: Tensor, s: Sequence[int] | None = None, dim: Dims = None, norm: str | None = None) -> Tensor:
    """The inverse of `fftn`."""
    return _each(ifft, input, _steps(input, s, dim), norm)


@op
def rfftn(input: Tensor, s: Sequence[int] | None = None, dim: Dims = None, norm: str | None = None) -> Tensor:
    """`rfft` along the last of the dimensions, and `fft` along the others."""
    *others, last = _steps(input, s, dim)
    return _each(fft, rfft(input, *last, norm), others, norm)


@op
def irfftn(input: Tensor, s: Sequence[int] | None = None, dim: Dims = None, norm: str | None = None) -> Tensor:
    """The inverse of `rfftn`."""
    *others, last = _steps(input, s, dim)
    return irfft(_each(ifft, input, others, norm), *last, norm)


@op
def fft2(input: Tensor, s: Sequence[int] | None = None, dim: Dims = (-2, -1), norm: str | None = None) -> Tensor:
    """`fftn` over the last two dimensions."""
    return fftn(input, s, dim, norm)


@op
def ifft2(input: Tensor, s: Sequence[int] | None = None, dim: Dims = (-2, -1), norm: str | None = None) -> Tensor:
    """`ifftn` over the last two dimensions."""
    return ifftn(input, s, dim, norm)


@op
def rfft2(input: Tensor, s: Sequence[int] | None = None, dim: Dims = (-2, -1), norm: str | None = None) -> Tensor:
    """`rfftn` over the last two dimensions."""
    return rfftn(input, s, dim, norm)


@op
def irfft2(input: Tensor, s: Sequence[int] | None = None, dim: Dims = (-2, -1), norm: str | None = None) -> Tensor:
    """`irfftn` over the last two dimensions."""
    return irfftn(input, s, dim, norm)


@op
def hfftn(input: Tensor, s: Sequence[int] | None = None, dim: Dims = None, norm: str | None = None) -> Tensor:
    """`fftn` of a signal with Hermitian symmetry, of which `input` is the first half. The result is real."""
    return irfftn(input.conj(), s, dim, _ADJOINT.get(norm or "backward", norm))


@op
def ihfftn(input: Tensor, s: Sequence[int] | None = None, dim: Dims = None, norm: str | None = None) -> Tensor:
    """The inverse of `hfftn`."""
    return rfftn(input, s, dim, _ADJOINT.get(norm or "backward", norm)).conj()


@op
def hfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """`hfftn` along one dimension."""
    return hfftn(input, None if n is None else [n], dim, norm)


@op
def hfft2(input: Tensor, s: Sequence[int] | None = None, dim: Dims = (-2, -1), norm: str | None = None) -> Tensor:
    """`hfftn` over the last two dimensions."""
    return hfftn(input, s, dim, norm)


@op
def ihfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """`ihfftn` along one dimension."""
    return ihfftn(input, None if n is None else [n], dim, norm)


@op
def ihfft2(input: Tensor, s: Sequence[int] | None = None, dim: Dims = (-2, -1), norm: str | None = None) -> Tensor:
    """`ihfftn` over the last two dimensions."""
    return ihfftn(input, s, dim, norm)
