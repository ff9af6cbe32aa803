"""Reading by tensors of positions."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal, overload

import numpy as np

from ...backend.arrays import Index, Shape, coordinates
from ...backend.devices import device_of
from ...core.basics import full, named
from ...core.indexed import pick
from ...core.primitive import Primitive, Trait
from ..api import op
from ..checks import Sizes, axis_of, checked_positions, integers, require_positions, require_same_device
from ..shape.axes import _at_least, _common_shape, broadcast_tensors
from ..shape.reshaping import _reshape, expand, flatten
from .brackets import ALL, _nonzero, _picked, from_front

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "argwhere",
    "gather",
    "index_select",
    "masked_select",
    "nonzero",
    "nonzero_static",
    "take",
    "take_along_dim",
    "unravel_index",
]


def _checked(
    function: str, input: Tensor, index: Tensor, size: int, error: type[Exception], negative: bool = False
) -> Tensor:
    """A copy of the positions in `index`, each in `range(size)`. They may be `negative`, to count from the end."""
    require_same_device(function, input, index)
    if index._array.size:
        require_positions(index, function, "index")
    low = -size if negative else 0

    def out_of_bounds(stray: int) -> Exception:
        return error(f"{function}(): index {stray} is out of bounds for size {size}. Use {low} to {size - 1}.")

    positions = checked_positions(index, low, size, out_of_bounds)
    return from_front(positions, size) if low else positions


def _grid(positions: Tensor, axis: int, shape: Shape) -> Index:
    """An index of `shape` that has `positions` on `axis`, and each element's own position on the other axes."""
    own = coordinates((*shape[:axis], 1, *shape[axis + 1 :]), device_of(positions._array))
    return (*own[:axis], positions, *own[axis + 1 :])


def _along(function: str, input: Tensor, dim: int, index: Tensor) -> Index:
    """The index that `gather` reads and `scatter` writes, for an input with at least one dimension."""
    shape, found = input._array.shape, index._array.shape or (1,)
    axis = axis_of(dim, len(shape))
    if not index._array.size:
        return (full(found, 0, np.int64, input.device),) * len(shape)
    if len(found) != len(shape) or any(found[other] > shape[other] for other in range(len(shape)) if other != axis):
        raise RuntimeError(
            f"{function}() needs an index with as many dimensions as the input, and no larger except in dimension "
            f"{dim}, but got index {index._array.shape} for input {shape}. To add one, use index.unsqueeze({dim})."
        )
    return _grid(_shaped(_checked(function, input, index, shape[axis], RuntimeError), found), axis, found)


def _shaped(result: Tensor, shape: Shape) -> Tensor:
    return result if result._array.shape == shape else _reshape(result, shape)


@op
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    """The elements that `index` names along `dim`. For dim=1, `out[i, j] = input[i, index[i, j]]`."""
    if sparse_grad:
        raise NotImplementedError("gather() has no sparse_grad. For sparse gradients use Embedding(sparse=True).")
    source = _at_least(input, 1)
    return named(_shaped(pick(source, _along("gather", source, dim, index)), index._array.shape), "GatherBackward0")


@op
def take(input: Tensor, index: Tensor) -> Tensor:
    """The elements at positions `index` of the flattened input, in the shape of `index`."""
    positions = _checked("take", input, index, input._array.size, IndexError, negative=True)
    return pick.named("TakeBackward0")(flatten(input), (positions,))


@op
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """`gather`, with the other dimensions broadcast. Without `dim`, both tensors are flattened."""
    if dim is None:
        return gather(flatten(input), 0, flatten(indices))
    shape, found = input._array.shape, indices._array.shape
    if len(shape) != len(found):
        raise RuntimeError(
            f"take_along_dim() needs equally many dimensions, but got input {shape} and indices {found}."
        )
    axis = axis_of(dim, len(shape))
    if not shape:
        raise IndexError(f"take_along_dim() cannot use dimension {dim} of a 0-d tensor.")
    common = _common_shape([(*sizes[:axis], 1, *sizes[axis + 1 :]) for sizes in (shape, found)])
    positions = _checked("take_along_dim", input, indices, shape[axis], RuntimeError, negative=True)
    source = expand(input, (*common[:axis], shape[axis], *common[axis + 1 :]))
    return pick.named("GatherBackward0")(source, _grid(positions, axis, common))


def _require_vector(function: str, index: Tensor, error: type[Exception] = IndexError) -> None:
    if index._array.ndim > 1:
        raise error(f"{function}() needs a vector of positions, but got shape {index._array.shape}. Flatten it.")


@op
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """The slices at positions `index` of dimension `dim`. For dim=1, `input[:, index]`."""
    source = _at_least(input, 1)
    axis = axis_of(dim, source._array.ndim)
    _require_vector("index_select", index)
    require_positions(index, "index_select", "index")
    size = source._array.shape[axis]
    if not input._array.ndim and index._array.size != 1:
        raise RuntimeError(f"index_select() takes one position from a 0-d tensor, but got {index._array.size}.")
    positions = _checked("index_select", input, index, size, IndexError if size and axis != 1 else RuntimeError)
    result = _picked(source, (*[ALL] * axis, _at_least(positions, 1)))
    return named(result if source is input else _reshape(result, ()), "IndexSelectBackward0")


def _require_mask(function: str, input: Tensor, mask: Tensor) -> None:
    require_same_device(function, input, mask)
    if mask._array.dtype.kind != "b":
        raise RuntimeError(f"{function}() needs a bool mask, but got {mask.dtype}. Convert it with .bool().")


@op
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """A vector of the elements where `mask` is true. The two broadcast."""
    _require_mask("masked_select", input, mask)
    source, mask = broadcast_tensors(_at_least(input, 1), mask)
    return pick.named("MaskedSelectBackward0")(source, _nonzero(mask))


_argwhere = Primitive("argwhere", lambda x: np.argwhere(x).astype(np.int64, copy=False), Trait.DYNAMIC_SHAPE)


@op
def argwhere(input: Tensor) -> Tensor:
    """The positions of the nonzero elements, one in each row."""
    return _argwhere(input)


@overload
def nonzero(input: Tensor, *, as_tuple: Literal[False] = False) -> Tensor: ...
@overload
def nonzero(input: Tensor, *, as_tuple: Literal[True]) -> tuple[Tensor, ...]: ...
@op
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Tensor | tuple[Tensor, ...]:
    """The positions of the nonzero elements: one in each row, or `as_tuple` a vector for each dimension."""
    return _nonzero.several(_at_least(input, 1)) if as_tuple else _argwhere(input)


@op
def nonzero_static(input: Tensor, *, size: int, fill_value: int = -1) -> Tensor:
    """`nonzero` with exactly `size` rows: cut short, or filled up with `fill_value`."""
    if size < 0:
        raise RuntimeError(f"nonzero_static() needs a size of at least 0, but got {size}.")
    found = _argwhere(input)[:size]
    result = found.new_full((size, input.ndim), fill_value)
    result[: len(found)] = found
    return result


_coordinate = Primitive("coordinate", lambda x, stride, size: x.astype(np.int64) // stride % size, Trait.STACKS)


@op
def unravel_index(indices: Tensor, shape: Sizes) -> tuple[Tensor, ...]:
    """For positions in a flattened tensor of `shape`, the position along each dimension."""
    sizes = integers((shape,), "the shape")
    if indices._array.dtype.kind not in "iu":
        raise TypeError(f"unravel_index() needs integer positions, but got {indices.dtype}.")
    if min(sizes, default=1) < 1:
        raise ValueError(f"unravel_index() needs a shape of positive sizes, but got {sizes}.")
    return tuple([_coordinate(indices, math.prod(sizes[axis + 1 :]), size) for axis, size in enumerate(sizes)])
