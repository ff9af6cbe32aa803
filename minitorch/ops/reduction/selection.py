"""What the operations that choose elements share: each finds positions, and the values are then read from them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ...backend.arrays import Array, coordinates
from ...backend.devices import device_of
from ...core import basics
from ...core.indexed import pick
from ...core.primitive import Primitive, Trait
from ..checks import integer
from ..shape.reshaping import _reshape
from .sums import _axes

if TYPE_CHECKING:
    from ..._tensor import Tensor


def require_ordered(
    input: Tensor, function: str, error: type[RuntimeError] = NotImplementedError, booleans: bool = True
) -> None:
    """Refuse complex numbers, and without `booleans` those too. Which `error` PyTorch raises depends on the op."""
    if not booleans and input._array.dtype.kind == "b":
        raise error(f"{function}() needs numbers, but got {input.dtype}. Convert it with .int().")
    if input._array.dtype.kind == "c":
        raise error(f"{function}() needs numbers that have an order, but got {input.dtype}. Compare their .abs().")


def chosen_axis(input: Tensor, dim: int, keepdim: bool, function: str) -> int:
    """The axis from which one element is to be chosen, which therefore cannot be empty."""
    (axis,) = _axes(input, integer(dim, "dim"), keepdim) or (0,)
    if input._array.ndim and not input._array.shape[axis]:
        raise IndexError(f"{function}() has nothing to choose from in dimension {dim} of shape {input._array.shape}.")
    return axis


def _located(x: Array, kernel: Callable[..., Array], axis: int, keepdim: bool, options: tuple[object, ...]) -> Array:
    if not x.ndim:
        return np.zeros_like(x, np.int64)
    positions = kernel(x, axis, *options)
    return positions if keepdim else positions.squeeze(axis)


locate = Primitive("locate", _located, Trait.STACKS)
"""The positions that `kernel(x, axis, *options)` finds. A 0-d tensor has only the position 0."""


def values_at(input: Tensor, positions: Tensor, axis: int, name: str) -> Tensor:
    """The elements at `positions` along `axis`, an axis that `positions` may lack. They alone get a gradient."""
    source = input if input._array.ndim else _reshape(input, (1,))
    index: list[Array | Tensor] = list(coordinates(positions._array.shape, device_of(positions._array)))
    # A copy, because the gradient needs these positions whatever the caller does with them.
    index[axis : axis + (positions._array.ndim == source._array.ndim)] = [basics.copy(positions, "K")]
    return pick.named(name)(source, tuple(index))
