"""Dropout. On the CPU, the same seed gives PyTorch's masks."""

from __future__ import annotations

import math
import warnings
from typing import cast

from minitorch._tensor import Tensor
from minitorch.backend.arrays import Shape
from minitorch.backend.devices import Array, device, device_of, working_on
from minitorch.backend.stream import Stream
from minitorch.core.mutation import update
from minitorch.core.primitive import Primitive, Trait
from minitorch.kernels.random import dropout as kernels
from minitorch.ops.api import op
from minitorch.ops.checks import require_dimensions, require_inexact
from minitorch.ops.creation.factories import laid_out_like
from minitorch.ops.random.draws import draw
from minitorch.ragged.tensor import applies_to_flat_values

from .activations import SELU_ALPHA, SELU_SCALE

__all__ = ["alpha_dropout", "dropout", "dropout1d", "dropout2d", "dropout3d", "feature_alpha_dropout"]

_SELU_FLOOR = -SELU_ALPHA * SELU_SCALE  # what `selu` tends to on the left

_keep: Primitive = Primitive(
    "dropout",
    kernels.keep,
    Trait.ELEMENTWISE,
    grad_fn="MulBackward0",
    x=lambda grad, kept, scale: _keep(grad, kept, scale),
)


def _flips(count: int, stream: Stream, place: device, chance: float) -> Array:
    with working_on(place) as library:
        kernels.flip_coins(flips := library.empty(count, bool), stream, chance)
    return cast("Array", flips)


def kept_flags(shape: Shape, place: device, p: float) -> Tensor:
    """A tensor in which each element is True with probability `1 - p`."""
    return draw(_flips, shape, None, place, place, 1 - p)


def _kept(input: Tensor, p: float, leading: int | None) -> Tensor:
    """True with probability `1 - p`, for each element or for each position in the `leading` dimensions."""
    shape, place = input._array.shape, device_of(input._array)
    if leading is None:
        return laid_out_like(input, kept_flags(shape, place, p))
    return kept_flags(shape[:leading] + (1,) * (len(shape) - leading), place, p)


def _drop(input: Tensor, p: float, training: bool, inplace: bool, leading: int | None, alpha: bool = False) -> Tensor:
    if not 0 <= p <= 1:
        raise ValueError(f"dropout probability has to be between 0 and 1, but got {p}.")
    if not training or p == 0 or not input._array.size:
        return input
    if p == 1:
        return input.mul_(0) if inplace else input * 0
    require_inexact(input, "dropout")
    if leading is not None:
        require_dimensions(input, leading, "dropout")

    def dropped(x: Tensor) -> Tensor:
        kept = _kept(x, p, leading)
        if not alpha:
            return _keep(x, kept, 1 / (1 - p))
        gain = 1 / math.sqrt((1 - p) * (1 + p * _SELU_FLOOR**2))
        return _keep(x, kept, gain) + (1 - p - kept.to(x.dtype)) * (gain * _SELU_FLOOR)

    return update(input, dropped) if inplace else dropped(input)


@op
def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """In training, zero each element with probability `p`, and divide the rest by `1 - p` to keep the mean."""
    return _drop(input, p, training, inplace, None)


@op
def dropout1d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`dropout` of whole channels of a `(batch, channels, length)` or `(channels, length)` input."""
    if input.ndim not in (2, 3):
        raise RuntimeError(f"dropout1d() expects a 2D or 3D input, but got shape {input._array.shape}.")
    return _drop(input, p, training, inplace, input.ndim - 1)


def _warn_of_rank(function: str, input: Tensor, *ranks: int) -> None:
    if input.ndim not in ranks:
        warnings.warn(
            f"{function}() expects an input with {' or '.join(map(str, ranks))} dimensions, but got shape "
            f"{input._array.shape}. Use dropout() for single elements, or dropout1d() for channels of sequences.",
            stacklevel=4,
        )


@op
def dropout2d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`dropout` of whole channels of a `(batch, channels, height, width)` input."""
    _warn_of_rank("dropout2d", input, 4)
    return _drop(input, p, training, inplace, 2)


@op
def dropout3d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`dropout` of whole channels of a `(batch, channels, depth, height, width)` input, or of one without a batch."""
    _warn_of_rank("dropout3d", input, 4, 5)
    return _drop(input, p, training, inplace, 2 if input.ndim == 5 else 1)


@op
def alpha_dropout(input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False) -> Tensor:
    """Dropout for `selu` networks: dropped elements take its lowest value, and mean 0 and variance 1 are restored."""
    return _drop(input, p, training, inplace, None, alpha=True)


@op
def feature_alpha_dropout(input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False) -> Tensor:
    """`alpha_dropout` of whole channels."""
    return _drop(input, p, training, inplace, 2, alpha=True)


applies_to_flat_values(dropout)
applies_to_flat_values(alpha_dropout)
