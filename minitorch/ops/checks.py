"""Checks of dimensions, sizes and positions that the families share."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ..backend.arrays import Array, Shape, extremes
from ..backend.devices import device_of, on_host
from ..backend.errors import how_to_convert
from ..core.primitive import Primitive, Trait
from ..core.state import is_tensor

if TYPE_CHECKING:
    from .._tensor import Tensor

Dims: TypeAlias = int | Sequence[int] | None
Sizes: TypeAlias = int | Sequence[int]
"""One argument of a function that takes a shape as `f(2, 3)` or as `f((2, 3))`."""


def integer(value: Any, name: str) -> int:
    """`value` as a Python int. A NumPy integer or a one-element integer tensor will do."""
    try:
        return operator.index(value)
    except TypeError:
        remedy = " Use // to divide integers, or int(...)." if isinstance(value, float) else ""
        raise TypeError(f"{name} must be an integer, but got {value!r}.{remedy}") from None


def integers(values: Sequence[Any], name: str) -> Shape:
    """The integers given as `f(2, 3)` or as `f((2, 3))`."""
    if len(values) == 1 and isinstance(values[0], (list, tuple, range)):
        values = values[0]
    for value in values:
        if type(value) is not int:
            return tuple([integer(each, f"Each entry of {name}") for each in values])
    return tuple(values)


def listed(tensors: Sequence[Any], function: str) -> Sequence[Tensor]:
    """The tensors given as `f(a, b)` or as `f([a, b])`."""
    if len(tensors) == 1 and isinstance(tensors[0], list | tuple):
        tensors = tensors[0]
    for place, tensor in enumerate(tensors):
        if not is_tensor(tensor):
            raise TypeError(
                f"{function}() expects tensors, but got {type(tensor).__name__} at position {place}."
                + how_to_convert(tensor)
            )
    return tensors


def axis_of(dim: int, ndim: int) -> int:
    """The axis that `dim` names, counted from the front. A 0-d tensor answers to 0 and -1."""
    if type(dim) is not int:
        dim = integer(dim, "dim")
    count = ndim or 1
    if not -count <= dim < count:
        raise IndexError(f"Dimension out of range: expected dim from {-count} to {count - 1}, but got {dim}.")
    return dim % count


def axes_of(dim: Dims, ndim: int) -> Shape:
    """The axes that `dim` names, in order. None, or an empty sequence, names them all."""
    if type(dim) is int and -ndim <= dim < ndim:
        return (dim % ndim,)
    dims = () if dim is None else dim if isinstance(dim, list | tuple | range) else (dim,)
    axes = sorted([axis_of(each, ndim) for each in dims])
    if len(set(axes)) < len(axes):
        raise RuntimeError(f"dim={dim} names a dimension more than once.")
    return tuple(axes if axes and ndim else range(ndim))


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    """Whether a tensor of `shape` can be broadcast to exactly `target`."""
    return len(shape) <= len(target) and all(size in (1, full) for size, full in zip(shape[::-1], target[::-1]))


def outside(positions: Array, low: int, high: int) -> int | None:
    """One of `positions` that is not in `range(low, high)`, if there is one.

    Every array of positions needs this: NumPy wraps negative ones around, and CuPy all that are out of range.
    """
    if not positions.size:
        return None
    least, greatest = map(int, extremes(positions) if on_host(positions) else (positions.min(), positions.max()))
    return least if least < low else greatest if greatest >= high else None


def _checked_positions(positions: Array, low: int, high: int, error: Callable[[int], Exception]) -> Array:
    if (stray := outside(positions, low, high)) is not None:
        raise error(stray)
    return positions.astype(np.int64)


checked_positions = Primitive("checked_positions", _checked_positions, Trait.CHECK | Trait.STACKS)
"""An int64 copy of positions, which a vjp may keep whatever happens to the original. Raises `error(stray)`."""


def _check(holds: Array, message: str, error: type[Exception]) -> None:
    if not holds.all():
        raise error(message)


_check_all = Primitive("require_all", _check, Trait.CHECK | Trait.STACKS)


def require_all(holds: Tensor, message: str, error: type[Exception] = RuntimeError) -> None:
    """Refuse values, in a way that an interpreter can repeat."""
    _check_all(holds, message, error)


def require_dimensions(input: Tensor, least: int, function: str) -> None:
    if input._array.ndim < least:
        raise RuntimeError(
            f"{function}() needs a tensor with at least {least} dimension{'s' * (least > 1)}, but got shape "
            f"{input._array.shape}. Add one with unsqueeze()."
        )


def require_same_device(function: str, first: Tensor, other: Tensor) -> None:
    if device_of(first._array) is not device_of(other._array):
        raise RuntimeError(
            f"{function}() needs all tensors on the same device, but found {first.device} and {other.device}. "
            "Move one with .to()."
        )


def require_inexact(input: Tensor, function: str) -> None:
    if input._array.dtype.kind in "biuO":
        raise RuntimeError(
            f"{function}() needs a floating-point tensor, but got {input.dtype}. Convert it with .float()."
        )


def require_positions(input: Tensor, function: str, name: str) -> None:
    if input._array.dtype.kind != "i" or input._array.itemsize < 4:
        raise RuntimeError(
            f"{function}() expects '{name}' to be int64 or int32, but got {input.dtype}. Convert it with .long()."
        )


def require_same_dtype(function: str, first: Tensor, *others: Tensor | None) -> None:
    for other in others:
        if other is not None and other._array.dtype != first._array.dtype:
            raise RuntimeError(
                f"{function}() needs tensors of the same dtype, but got {first.dtype} and {other.dtype}. "
                "Convert one with .float() or .to(dtype). Data from NumPy is often float64."
            )
