"""Joining tensors, and cutting them apart."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...backend.promotion import promote_types
from ...core.primitive import Primitive, Trait
from ...core.state import Value, is_tensor
from ..api import op
from ..checks import axis_of, integer, integers, require_dimensions
from ..indexing.brackets import ALL, _slice
from ..operands import as_dtype
from .axes import _at_least
from .reshaping import _reshape

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "cat", "chunk", "column_stack", "concat", "concatenate", "dsplit", "dstack", "hsplit", "hstack", "row_stack",
    "split", "split_with_sizes", "stack", "tensor_split", "unbind", "vsplit", "vstack",
]  # fmt: skip


def _pieces(x: Value, axis: int, sizes: Sequence[int], cut: Primitive = _slice) -> list[Value]:
    """Views of consecutive stretches of `x` along `axis`."""
    return _between(x, axis, itertools.accumulate(sizes, initial=0), cut)


def _between(x: Value, axis: int, cuts: Iterable[int], cut: Primitive = _slice) -> list[Value]:
    return [cut(x, (*[ALL] * axis, slice(start, stop), ...)) for start, stop in itertools.pairwise(cuts)]


def _layers(x: Value, axis: int, cut: Primitive = _slice) -> list[Value]:
    """A view for each position along `axis`, without that axis."""
    return [cut(x, (*[ALL] * axis, place, ...)) for place in range(x.shape[axis])]


_cat = Primitive(
    "cat",
    lambda axis, sizes, *parts: np.concatenate(parts, axis),
    Trait.LINEAR | Trait.STACKS,
    vjp=lambda grad, needs, axis, sizes: (None, None, *_pieces(grad, axis, sizes)),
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
    """Join tensors along a dimension that they have. `stack` joins along a new one.

    Args:
        tensors: A list of tensors whose sizes match except in `dim`. An empty vector joins anything, and adds nothing.
        dim: The dimension that grows.

    Shape:
        (A, D) and (B, D) -> (A + B, D) for dim=0

    Example:
        >>> torch.cat([torch.zeros(2, 1), torch.ones(2, 2)], dim=1)
        tensor([[0., 1., 1.],
                [0., 1., 1.]])
    """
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


concat = concatenate = cat

_stack = Primitive(
    "stack",
    lambda axis, *parts: np.stack(parts, axis),
    Trait.LINEAR | Trait.STACKS,
    vjp=lambda grad, needs, axis: (None, *_layers(grad, axis)),
)


@op
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join tensors of one shape along a new dimension. `cat` joins along one that they have.

    Args:
        tensors: A list of K tensors.
        dim: Where the new dimension, of size K, goes.

    Shape:
        K of (A, B) -> (K, A, B) for dim=0, or (A, K, B) for dim=1

    Example:
        >>> torch.stack([torch.tensor([1, 2, 3]), torch.tensor([4, 5, 6])])
        tensor([[1, 2, 3],
                [4, 5, 6]])
    """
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
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join vectors end to end, and anything larger along dimension 1."""
    parts = [_at_least(tensor, 1) for tensor in _alike(tensors, "hstack")]
    return cat(parts, 0 if parts[0]._array.ndim == 1 else 1)


@op
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join along dimension 0, with each vector as one row."""
    return cat([_at_least(tensor, 2) for tensor in _alike(tensors, "vstack")], 0)


row_stack = vstack


@op
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join along dimension 2, with each matrix as one layer."""
    return cat([_at_least(tensor, 3) for tensor in _alike(tensors, "dstack")], 2)


@op
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """Join along dimension 1, with each vector as one column."""
    return cat([x if x.ndim > 1 else _reshape(x, (x.numel(), 1)) for x in _alike(tensors, "column_stack")], 1)


@op
def split(tensor: Tensor, split_size_or_sections: int | Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Views of consecutive pieces: of one size (the last may be shorter), or of the sizes listed."""
    require_dimensions(tensor, 1, "split")
    axis = axis_of(dim, tensor._array.ndim)
    length = tensor._array.shape[axis]
    if isinstance(split_size_or_sections, Sequence):
        sizes, name = integers((split_size_or_sections,), "the sizes"), "SplitWithSizesBackward0"
    else:
        size, name = integer(split_size_or_sections, "The split size"), "SplitBackward0"
        sizes = tuple(min(size, length - start) for start in range(0, length or 1, size)) if size > 0 else (size,)
    if sum(sizes) != length or min(sizes, default=0) < 0:
        raise RuntimeError(f"split() cannot cut dimension {dim}, of size {length}, into pieces of sizes {sizes}.")
    return tuple(_pieces(tensor, axis, sizes, _slice.named(name)))


@op
def split_method(input: Tensor, split_size: int | Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Views of consecutive pieces, as a tuple.

    Args:
        input: The tensor to cut.
        split_size: The size of every piece (the last may be shorter), or a list with the size of each.
        dim: The dimension to cut along.

    Shape:
        (A + B, D) -> (A, D) and (B, D) for split_size=[A, B] and dim=0

    Example:
        >>> torch.arange(5).split(2)
        (tensor([0, 1]), tensor([2, 3]), tensor([4]))
    """
    return split(input, split_size, dim)


@op
def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Views of consecutive pieces of the sizes listed."""
    return split(input, integers((split_sizes,), "the sizes"), dim)


def _count_of_pieces(count: object, function: str) -> int:
    number = integer(count, "The number of pieces")
    if number < 1:
        raise RuntimeError(f"{function}() needs at least one piece, but was asked for {number}.")
    return number


@op
def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """Views of at most `chunks` pieces of one size, of which the last may be shorter."""
    require_dimensions(input, 1, "chunk")
    count, length = _count_of_pieces(chunks, "chunk"), input._array.shape[axis_of(dim, input._array.ndim)]
    return split(input, -(-length // count) if length else [0] * count, dim)


@op
def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """A view for each position along `dim`, without that dimension: the reverse of `stack`."""
    if not input._array.ndim:
        raise IndexError("unbind() needs a dimension to remove, but got a 0-d tensor.")
    return tuple(_layers(input, axis_of(dim, input._array.ndim), _slice.named("UnbindBackward0")))


def _cuts(function: str, *forms: int | Sequence[int] | Tensor | None) -> int | Sequence[int]:
    """A number of pieces or the positions between them, from whichever argument was given."""
    given = [form for form in forms if form is not None]
    if len(given) != 1:
        raise TypeError(f"{function}() needs either a number of sections or a list of indices.")
    cuts = given[0]
    if is_tensor(cuts):
        if cuts._array.dtype != np.int64 or cuts._array.ndim > 1:
            raise RuntimeError(f"{function}() needs an int64 number or vector, but got {cuts.dtype} {cuts.shape}.")
        cuts = cuts.tolist()
    return integers((cuts,), "the indices") if isinstance(cuts, Sequence) else _count_of_pieces(cuts, function)


@op
def tensor_split(
    input: Tensor,
    indices_or_sections: int | Sequence[int] | Tensor | None = None,
    dim: int = 0,
    *,
    sections: int | None = None,
    indices: Sequence[int] | None = None,
) -> tuple[Tensor, ...]:
    """Views of exactly that many pieces, as even as can be, or of the pieces between the positions listed."""
    require_dimensions(input, 1, "tensor_split")
    axis = axis_of(dim, input._array.ndim)
    length, cuts = input._array.shape[axis], _cuts("tensor_split", indices_or_sections, sections, indices)
    if isinstance(cuts, int):
        size, longer = divmod(length, cuts)
        cuts = [place * size + min(place, longer) for place in range(1, cuts)]
    return tuple(_between(input, axis, (0, *cuts, length)))


def _split_evenly(function: str, input: Tensor, axis: int, *forms: int | Sequence[int] | None) -> tuple[Tensor, ...]:
    cuts, length = _cuts(function, *forms), input._array.shape[axis]
    if isinstance(cuts, int) and length % cuts:
        raise RuntimeError(f"{function}() cannot cut size {length} into {cuts} equal pieces. Use tensor_split().")
    return tensor_split(input, cuts, axis)


@op
def hsplit(
    input: Tensor, sections: int | Sequence[int] | None = None, *, indices: Sequence[int] | None = None
) -> tuple[Tensor, ...]:
    """`tensor_split` along dimension 1, or a vector's only one. A number of pieces must divide its size."""
    require_dimensions(input, 1, "hsplit")
    return _split_evenly("hsplit", input, min(input.ndim - 1, 1), sections, indices)


@op
def vsplit(
    input: Tensor, sections: int | Sequence[int] | None = None, *, indices: Sequence[int] | None = None
) -> tuple[Tensor, ...]:
    """`tensor_split` along dimension 0. A number of pieces must divide its size."""
    require_dimensions(input, 2, "vsplit")
    return _split_evenly("vsplit", input, 0, sections, indices)


@op
def dsplit(
    input: Tensor, sections: int | Sequence[int] | None = None, *, indices: Sequence[int] | None = None
) -> tuple[Tensor, ...]:
    """`tensor_split` along dimension 2. A number of pieces must divide its size."""
    require_dimensions(input, 3, "dsplit")
    return _split_evenly("dsplit", input, 2, sections, indices)
