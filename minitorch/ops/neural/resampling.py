"""Linear maps along one dimension, as primitives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...backend.devices import device_of, move
from ...core.primitive import Primitive, Trait
from ...kernels.conv import resampling as kernels
from ...kernels.conv.resampling import Resampling

if TYPE_CHECKING:
    from ..._tensor import Tensor

_resample: Primitive = Primitive(
    "resample",
    kernels.resample,
    Trait.LINEAR | Trait.STACKS,
    x=lambda grad, axis, matrix: _resample(grad, axis, matrix.transposed),
)
_copy = Primitive(
    "resample_copy",
    lambda x, axis, matrix: x.take(move(matrix.sources, device_of(x)), axis),
    Trait.LINEAR | Trait.STACKS,
    grad_fn="ResampleBackward0",
    x=lambda grad, axis, matrix: _resample(grad, axis, matrix.transposed),
)


def resample(input: Tensor, matrices: Sequence[Resampling], copying: bool = False) -> Tensor:
    """Apply a matrix along each of the last dimensions. `copying` says that each row has a single entry, of 1."""
    steps = list(enumerate(matrices, input._array.ndim - len(matrices)))
    # The last dimension is the slowest to copy along, and the quickest to multiply along: it goes first either way.
    for axis, matrix in reversed(steps):
        input = (_copy if copying else _resample)(input, axis, matrix)
    return input
