"""Diagonals and triangles."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

import numpy as np

from ...backend import dtypes
from ...backend.arrays import Array, Shape, coordinates, filled, strided
from ...backend.errors import allocating
from ...core import basics
from ...core.basics import named
from ...core.mutation import write
from ...core.primitive import Primitive, Trait
from ..api import in_place, op
from ..checks import axis_of, integer, listed, require_dimensions, require_same_device
from ..creation.factories import Options, made, storage_of
from ..indexing.brackets import _as_value
from ..indexing.scatter import _replace
from ..operands import Number
from .axes import _at_least
from .join import _alike
from .reshaping import flatten

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "block_diag", "diag", "diag_embed", "diagflat", "diagonal", "diagonal_scatter", "trace", "tril", "tril_indices",
    "triu", "triu_indices",
]  # fmt: skip


def _diagonal_of(x: Array, offset: int, rows: int, columns: int) -> Array:
    """A writable view, which NumPy's own `diagonal` is not. One step along it is a step down and a step across."""
    x = x.transpose(*[axis for axis in range(x.ndim) if axis not in (rows, columns)], rows, columns)
    x = x[..., max(-offset, 0) :, max(offset, 0) :]
    return strided(x, (*x.shape[:-2], min(x.shape[-2:])), (*x.strides[:-2], sum(x.strides[-2:])))


def _zeros(like: Array, shape: Shape) -> Array:
    """Zeros, which for strings are empty."""
    return filled(shape, "" if like.dtype.kind == "O" else 0, like)


def _embedded(x: Array, offset: int, rows: int, columns: int, shape: Shape) -> Array:
    result = _zeros(x, shape)
    _diagonal_of(result, offset, rows, columns)[...] = x
    return result


_diagonal: Primitive = Primitive(
    "diagonal",
    _diagonal_of,
    Trait.VIEW | Trait.LINEAR | Trait.STACKS,
    x=lambda grad, offset, rows, columns, x_shape: _embed(grad, offset, rows, columns, x_shape),
)
_embed: Primitive = Primitive(
    "diag_embed",
    _embedded,
    Trait.LINEAR | Trait.STACKS,
    x=lambda grad, offset, rows, columns: _diagonal(grad, offset, rows, columns),
)


def _plane(function: str, dim1: int, dim2: int, ndim: int) -> tuple[int, int]:
    rows, columns = axis_of(dim1, ndim), axis_of(dim2, ndim)
    if rows == columns:
        raise RuntimeError(f"{function}() needs two different dimensions, but got {dim1} and {dim2}.")
    return rows, columns


@op
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A view of the diagonal of two dimensions, as the last dimension. A positive `offset` lies above the main one."""
    return _diagonal(input, integer(offset, "offset"), *_plane("diagonal", dim1, dim2, input._array.ndim))


@op
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Square matrices that have the last dimension of `input` on a diagonal, and zeros elsewhere."""
    plane, offset = _plane("diag_embed", dim1, dim2, input._array.ndim + 1), integer(offset, "offset")
    *shape, length = input._array.shape
    for axis in sorted(plane):
        shape.insert(axis, length + abs(offset))
    return _embed(input, offset, *plane, tuple(shape))


@op
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """The matrix that has a vector on a diagonal, or a copy of a matrix's diagonal."""
    if input._array.ndim == 1:
        return diag_embed(input, diagonal)
    if input._array.ndim != 2:
        raise RuntimeError(f"diag() needs a vector or a matrix, but got shape {input._array.shape}. Use diagonal().")
    return basics.copy.named("DiagonalBackward0_copy")(_diagonal(input, integer(diagonal, "diagonal"), 0, 1), "C")


@op
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """The matrix that has all the elements of `input` on a diagonal."""
    return diag_embed(flatten(input), offset)


@op
def diagonal_scatter(input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A copy with `src` in place of `diagonal(input, offset, dim1, dim2)`."""
    result = basics.copy(input, "C")
    _replace("diagonal_scatter", diagonal(result, offset, dim1, dim2), src)
    return named(result, "DiagonalScatterBackward0")


@op
def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's main diagonal."""
    if input._array.ndim != 2:
        raise RuntimeError(f"trace() needs a matrix, but got shape {input._array.shape}. Use diagonal(...).sum(-1).")
    return named(_diagonal(input, 0, 0, 1).sum(), "TraceBackward0")


@op
def fill_diagonal_(input: Tensor, fill_value: Number, wrap: bool = False) -> Tensor:
    """Set the main diagonal. With `wrap`, that of a tall matrix starts again after skipping a row."""
    require_dimensions(input, 2, "fill_diagonal_")
    shape, value = input._array.shape, _as_value(fill_value, input)
    if value._array.ndim or (len(shape) > 2 and len(set(shape)) > 1):
        raise RuntimeError(
            f"fill_diagonal_() needs one number, and a matrix or equal sizes, but got {value._array.shape} and {shape}."
        )
    for top in range(0, shape[0] if wrap else 1, shape[1] + 1):
        rest = input[top:]
        write(rest, value, tuple(coordinates((min(rest.shape),), input.device) * len(shape)), "CopySlices")
    return input


def _triangle_of(x: Array, offset: int, lower: bool) -> Array:
    rows, columns = (np.arange(size, like=x) for size in x.shape[-2:])
    edge = rows[:, None] + max(min(offset, len(columns)), -len(rows))
    return np.where(columns <= edge if lower else columns >= edge, x, _zeros(x, ()))


_triangle: Primitive = Primitive(
    "triangle",
    _triangle_of,
    Trait.LINEAR | Trait.STACKS,
    grad_fn="TrilBackward0",
    x=lambda grad, offset, lower: _triangle(grad, offset, lower),
)


@op
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    """A copy of each matrix with zeros above a diagonal. A positive `diagonal` lies above the main one."""
    require_dimensions(input, 2, "tril")
    return _triangle(input, integer(diagonal, "diagonal"), True)


@op
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    """A copy of each matrix with zeros below a diagonal. A positive `diagonal` lies above the main one."""
    require_dimensions(input, 2, "triu")
    return _triangle.named("TriuBackward0")(input, integer(diagonal, "diagonal"), False)


tril_ = in_place(tril)
triu_ = in_place(triu)


@allocating("Listing a triangle's positions")
def _triangle_positions(row: int, col: int, offset: int, lower: bool, options: Options) -> Tensor:
    shape = integer(row, "row"), integer(col, "col")
    if min(shape) < 0:
        raise RuntimeError(f"A matrix cannot have the negative size {shape}.")
    inside = _triangle_of(np.ones(shape, bool), integer(offset, "offset"), lower)
    return made(np.array(np.nonzero(inside), storage_of(options, dtypes.int64)), options)


def tril_indices(row: int, col: int, offset: int = 0, **options: Unpack[Options]) -> Tensor:
    """The rows, then the columns, of the elements that `tril` keeps in a `row` by `col` matrix."""
    return _triangle_positions(row, col, offset, True, options)


def triu_indices(row: int, col: int, offset: int = 0, **options: Unpack[Options]) -> Tensor:
    """The rows, then the columns, of the elements that `triu` keeps in a `row` by `col` matrix."""
    return _triangle_positions(row, col, offset, False, options)


@op
def block_diag(*tensors: Tensor) -> Tensor:
    """The matrix that has the given ones along its diagonal, and zeros elsewhere. A vector counts as a row."""
    if not tensors:
        return made(np.zeros((1, 0), storage_of({})), {})
    blocks = [_at_least(block, 2) for block in _alike(listed(tensors, "block_diag"), "block_diag")]
    shapes = [block._array.shape for block in blocks]
    if max(map(len, shapes)) > 2:
        raise RuntimeError(f"block_diag() needs matrices, vectors or numbers, but got shapes {shapes}.")
    result = blocks[0].new_zeros(tuple(map(sum, zip(*shapes))))
    top = left = 0
    for block, (height, width) in zip(blocks, shapes):
        require_same_device("block_diag", result, block)
        write(result, block, (slice(top, top + height), slice(left, left + width)), "CopySlices")
        top, left = top + height, left + width
    return named(result, "BlockDiagBackward0")
