"""Matrix products."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ..tape.node import label
from ..tape.primitive import Primitive
from .api import op
from .checks import require_same_dtype
from .shape import _reshape, _transpose

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = ["matmul"]

# Both operands have at least two dimensions here. `matmul` makes vectors into matrices first.
_matmul: Primitive = Primitive(
    "MmBackward0",
    lambda x, y: x @ y,
    x=lambda grad, y: _matmul(grad, _transpose(y, -1, -2)),
    y=lambda grad, x: _matmul(_transpose(x, -1, -2), grad),
)
_NAMES = {(1, 1): "DotBackward0", (2, 1): "MvBackward0", (1, 2): "SqueezeBackward4", (2, 2): "MmBackward0"}


@op
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """The matrix product `input @ other`.

    A vector on the left is a row, and on the right a column. Dimensions before the last two are batches,
    which broadcast.
    """
    require_same_dtype("matmul", input, other)
    left, right = input._array.shape, other._array.shape
    if not left or not right or left[-1] != right[-min(2, len(right))]:
        raise RuntimeError(
            f"matmul() shapes cannot be multiplied: {left} and {right}. "
            "The first needs as many columns as the second has rows."
        )
    if len(left) == len(right) == 2:
        return _matmul(input, other)
    matrix = other if len(right) > 1 else _reshape(other, (*right, 1))
    if len(right) <= 2:  # one tall product is faster than a batch of short ones
        batch, rows = left[:-2], _reshape(input, (math.prod(left[:-1]), left[-1]))
    else:
        batch, rows = _batch_shape(left, right), input if len(left) > 1 else _reshape(input, (1, *left))
    shape = (*batch, *left[-2:-1], *(right[-1:] if len(right) > 1 else ()))
    name = _NAMES.get((len(left), len(right)), "UnsafeViewBackward0")
    return label(_reshape(_matmul(rows, matrix), shape), name)


def _batch_shape(left: tuple[int, ...], right: tuple[int, ...]) -> tuple[int, ...]:
    try:
        return left[:-2] if left[:-2] == right[:-2] else np.broadcast_shapes(left[:-2], right[:-2])
    except ValueError:
        raise RuntimeError(f"matmul() cannot broadcast the batch dimensions of {left} and {right}.") from None
