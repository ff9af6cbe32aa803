"""Linear maps along one dimension, as primitives."""

from __future__ import annotations

from collections.abc import Sequence

from minitorch._tensor import Tensor
from minitorch.backend.devices import device_of, move
from minitorch.core.primitive import Primitive
from minitorch.kernels.conv import resampling as kernels
from minitorch.kernels.conv.resampling import Resampling

__all__: list[str] = []

_resample: Primitive = Primitive(
    "resample", kernels.resample, x=lambda grad, axis, matrix: _resample(grad, axis, matrix.transposed)
)
_copy = Primitive(
    "resample_copy",
    lambda x, axis, matrix: x.take(move(matrix.sources, device_of(x)), axis),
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
