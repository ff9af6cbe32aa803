"""Joining tensors, and cutting them apart."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..backend.promotion import promote_types
from ..tape.node import label
from ..tape.primitive import Joint
from ..tape.state import Value
from .api import op
from .checks import axis_of, integer, integers
from .indexing import ALL, _slice
from .operands import as_dtype
from .shape import _reshape

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = ["cat", "split", "stack"]


def _pieces(x: Value, axis: int, sizes: Sequence[int]) -> list[Value]:
    """Views of consecutive stretches of `x` along `axis`."""
    bounds = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    return [_slice(x, (*[ALL] * axis, slice(start, stop), ...)) for start, stop in bounds]


_cat = Joint(
    "CatBackward0",
    lambda axis, sizes, *parts: np.concatenate(parts, axis),
    lambda grad, needs, axis, sizes: (None, None, *_pieces(grad, axis, sizes)),
)


def _alike(tensors: Sequence[Tensor], function: str) -> Sequence[Tensor]:
    """The tensors in their common dtype."""
    if not tensors:
        error = ValueError if function == "cat" else RuntimeError
        raise error(f"{function}() needs at least one tensor, but the list is empty.")
    if len({tensor._array.dtype for tensor in tensors}) == 1:
        return tensors
    kind = functools.reduce(promote_types, [tensor.dtype for tensor in tensors])
    return [as_dtype(tensor, kind) for tensor in tensors]


@op
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join tensors along a dimension that they have. An empty vector joins anything, and adds nothing."""
    tensors = _alike(tensors, "cat")
    shapes = [tensor._array.shape for tensor in tensors]
    if () in shapes:
        raise RuntimeError(f"cat() cannot join the 0-d tensor at position {shapes.index(())}. Use stack().")
    first = next((shape for shape in shapes if shape != (0,)), None)
    if first is None:
        return _cat(0, [0] * len(tensors), *tensors)
    axis = axis_of(dim, len(first))
    before, after = first[:axis], first[axis + 1 :]
    parts = [_reshape(x, (*before, 0, *after)) if x._array.shape == (0,) else x for x in tensors]
    for place, shape in enumerate(part._array.shape for part in parts):
        if len(shape) != len(first) or shape[:axis] != before or shape[axis + 1 :] != after:
            raise RuntimeError(
                f"cat() needs sizes that match except in dimension {dim}, but got {first} and, "
                f"at position {place}, {shape}."
            )
    return _cat(axis, [part._array.shape[axis] for part in parts], *parts)


_stack = Joint(
    "StackBackward0",
    lambda axis, *parts: np.stack(parts, axis),
    lambda grad, needs, axis: (
        None,
        *(_slice(grad, (*[ALL] * axis, i, ...)) for i in range(grad.shape[axis])),
    ),
)


@op
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join tensors of one shape along a new dimension."""
    tensors = _alike(tensors, "stack")
    first = tensors[0]._array.shape
    for place, tensor in enumerate(tensors):
        if tensor._array.shape != first:
            raise RuntimeError(
                f"stack() needs tensors of equal shape, but got {first} and, at position {place}, "
                f"{tensor._array.shape}. Pad them, or use a ragged tensor."
            )
    return _stack(axis_of(dim, len(first) + 1), *tensors)


@op
def split(tensor: Tensor, split_size_or_sections: int | Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Views of consecutive pieces: of one size (the last may be shorter), or of the sizes listed."""
    if not tensor._array.ndim:
        raise RuntimeError("split() needs a tensor with at least one dimension.")
    axis = axis_of(dim, tensor._array.ndim)
    length = tensor._array.shape[axis]
    if isinstance(split_size_or_sections, Sequence):
        sizes, name = integers((split_size_or_sections,), "the sizes"), "SplitWithSizesBackward0"
    else:
        size, name = integer(split_size_or_sections, "The split size"), "SplitBackward0"
        sizes = tuple(min(size, length - start) for start in range(0, length or 1, size)) if size > 0 else (size,)
    if sum(sizes) != length or min(sizes, default=0) < 0:
        raise RuntimeError(f"split() cannot cut dimension {dim}, of size {length}, into pieces of sizes {sizes}.")
    return tuple([label(piece, name) for piece in _pieces(tensor, axis, sizes)])
