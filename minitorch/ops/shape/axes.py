"""Moving, adding and broadcasting dimensions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..._size import Size
from ...backend.arrays import Shape
from ...core import basics
from ...core.mutation import become
from ..api import op
from ..checks import Sizes, axis_of, integers, listed, require_same_device, require_same_dtype
from .reshaping import _permute, _reshape, _transpose, expand, transpose
from .windows import as_strided, narrow, select

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "adjoint", "as_strided", "atleast_1d", "atleast_2d", "atleast_3d", "broadcast_shapes", "broadcast_tensors",
    "broadcast_to", "meshgrid", "moveaxis", "movedim", "narrow", "select", "swapaxes", "swapdims",
]  # fmt: skip


def reversed_dims(input: Tensor) -> Tensor:
    """A view with the dimensions in reverse order: the transpose of a matrix.

    Shape:
        (A, B) -> (B, A)

    Example:
        >>> torch.tensor([[1, 2], [3, 4]]).T
        tensor([[1, 3],
                [2, 4]])
    """
    return _permute(input, tuple(range(input._array.ndim - 1, -1, -1)))


def matrix_transpose(input: Tensor) -> Tensor:
    """A view with the last two dimensions swapped: the transpose of each matrix in a batch."""
    if input._array.ndim == 1:
        raise RuntimeError(
            f"Only matrices have a matrix transpose, but got shape {input._array.shape}. Use unsqueeze()."
        )
    return _transpose(input, -2, -1)


@op
def adjoint(input: Tensor) -> Tensor:
    """The conjugate transpose of each matrix in a batch."""
    swapped = matrix_transpose(input)
    return swapped.conj() if input._array.dtype.kind == "c" else swapped


def hermitian(input: Tensor) -> Tensor:
    """The conjugate transpose of a matrix."""
    if input._array.ndim > 2:
        raise RuntimeError(f".H is for one matrix, but got shape {input._array.shape}. Use .mH for a batch.")
    return adjoint(input)


@op
def swapaxes(input: Tensor, axis0: int, axis1: int) -> Tensor:
    """NumPy's name for `transpose`."""
    return transpose(input, axis0, axis1)


def swapaxes_(input: Tensor, axis0: int, axis1: int) -> Tensor:
    """`swapaxes` in place."""
    return become(input, transpose, axis0, axis1)


swapdims = transpose


@op
def movedim(input: Tensor, source: Sizes, destination: Sizes) -> Tensor:
    """A view with the dimensions `source` moved to the places `destination`. The others keep their order."""
    ndim = input._array.ndim
    old, new = ([axis_of(dim, ndim) for dim in integers((dims,), "the dimensions")] for dims in (source, destination))
    if not len(old) == len(new) == len(set(old)) == len(set(new)):
        raise RuntimeError(
            f"movedim() needs one place for each dimension, without repeats, but got {source} and {destination}."
        )
    moved, rest = dict(zip(new, old)), (axis for axis in range(ndim) if axis not in old)
    return _permute(input, tuple([moved[place] if place in moved else next(rest) for place in range(ndim)]))


moveaxis = movedim


def _common_shape(shapes: Sequence[Shape]) -> Shape:
    common = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, size in enumerate(shape, -len(shape)):
            if size < 0 or (size != 1 and common[axis] not in (1, size)):
                raise RuntimeError(
                    f"Cannot broadcast shapes {' and '.join(map(str, shapes))} at dimension {axis}. Counting "
                    "from the last dimension, sizes must match or be 1."
                )
            common[axis] = common[axis] if size == 1 else size
    return tuple(common)


def broadcast_shapes(*shapes: Sizes) -> Size:
    """The shape to which tensors of all these shapes broadcast."""
    return Size(_common_shape([integers((shape,), "a shape") for shape in shapes]))


@op
def broadcast_to(input: Tensor, size: Sequence[int]) -> Tensor:
    """NumPy's name for `expand`."""
    return expand(input, size)


@op
def broadcast_tensors(*tensors: Tensor | Sequence[Tensor]) -> tuple[Tensor, ...]:
    """Views of the tensors, all expanded to one shape."""
    parts = listed(tensors, "broadcast_tensors")
    shape = _common_shape([part._array.shape for part in parts])
    return tuple([part if part._array.shape == shape else basics.expand(part, shape) for part in parts])


def _at_least(input: Tensor, ndim: int) -> Tensor:
    """`input` with `ndim` dimensions or more. The first two are added in front, and the third behind."""
    shape = input._array.shape
    if len(shape) >= ndim:
        return input
    return _reshape.named("UnsqueezeBackward0")(input, (1,) * (min(ndim, 2) - len(shape)) + shape + (1,) * (ndim - 2))


def _each_at_least(tensors: Sequence[Tensor | Sequence[Tensor]], ndim: int) -> Tensor | tuple[Tensor, ...]:
    results = tuple([_at_least(tensor, ndim) for tensor in listed(tensors, f"atleast_{ndim}d")])
    return results[0] if len(tensors) == 1 and not isinstance(tensors[0], Sequence) else results


@op
def atleast_1d(*tensors: Tensor | Sequence[Tensor]) -> Any:
    """The tensor, or a tuple if there are several, with a number viewed as a vector."""
    return _each_at_least(tensors, 1)


@op
def atleast_2d(*tensors: Tensor | Sequence[Tensor]) -> Any:
    """The tensor, or a tuple if there are several, with a number or vector viewed as one row."""
    return _each_at_least(tensors, 2)


@op
def atleast_3d(*tensors: Tensor | Sequence[Tensor]) -> Any:
    """The tensor, or a tuple if there are several, with shape (n,) viewed as (1, n, 1) and (m, n) as (m, n, 1)."""
    return _each_at_least(tensors, 3)


@op
def meshgrid(*tensors: Tensor | Sequence[Tensor], indexing: str | None = None) -> tuple[Tensor, ...]:
    """The coordinates of a grid: view `i` repeats vector `i` along every dimension but `i`.

    `indexing="xy"` swaps the first two dimensions, as plots expect. The default is `"ij"`.
    """
    vectors = listed(tensors, "meshgrid")
    if indexing not in (None, "ij", "xy"):
        raise RuntimeError(f"meshgrid() takes indexing='ij' or 'xy', but got {indexing!r}.")
    if not vectors or any(vector._array.ndim > 1 for vector in vectors):
        raise RuntimeError(f"meshgrid() needs one or more vectors, but got shapes {[x._array.shape for x in vectors]}.")
    for vector in vectors:
        require_same_dtype("meshgrid", vectors[0], vector)
        require_same_device("meshgrid", vectors[0], vector)
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    shape = tuple([vectors[axis]._array.size for axis in axes])
    return tuple(
        basics.expand(_reshape(vector, (shape[axis],) + (1,) * (len(shape) - axis - 1)), shape)
        for vector, axis in zip(vectors, axes)
    )
