"""Other arrangements of a tensor's elements. Most are views, which share its memory."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ..backend.arrays import Shape
from ..tape import basics
from ..tape.node import label
from ..tape.views import ViewOrCopy, ViewPrimitive
from ..tape.writes import become
from .api import op
from .checks import Dims, Sizes, axes_of, axis_of, broadcasts_to, integers

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = ["clone", "flatten", "permute", "reshape", "squeeze", "t", "transpose", "unsqueeze"]

_reshape: ViewOrCopy = ViewOrCopy(
    "ViewBackward0", lambda x, shape: x.reshape(shape), x=lambda grad, x_shape: _reshape(grad, x_shape)
)


def _inferred(shape: Shape, old: Shape) -> Shape:
    """`shape` with its -1, if it has one, worked out so that it holds as many elements as `old`."""
    count, product = math.prod(old), math.prod(shape)
    if product == count and min(shape, default=0) >= 0:
        return shape
    if [size for size in shape if size < 0] == [-1] and product and count % product == 0:
        return tuple([count // -product if size == -1 else size for size in shape])
    raise RuntimeError(
        f"Shape {shape} is invalid for a tensor of shape {old}, which has {count} elements. The sizes must "
        "multiply to that number; one of them may be -1, to be worked out from the rest."
    )


@op
def reshape(input: Tensor, *sizes: Sizes, shape: Sizes = ()) -> Tensor:
    """The same elements in another shape: a view if the strides allow one, and a copy if not."""
    return _reshape(input, _inferred(integers(sizes or (shape,), "the shape"), input._array.shape))


@op
def view(input: Tensor, *sizes: Sizes, size: Sizes = ()) -> Tensor:
    """The same elements in another shape, always sharing memory."""
    result = _reshape(input, _inferred(integers(sizes or (size,), "the shape"), input._array.shape))
    if result._view is None:
        raise RuntimeError(
            f"Cannot view a tensor of shape {input._array.shape} as {result._array.shape}: its elements are not "
            "contiguous in memory, as after a transpose. Use .reshape(), which copies when it must."
        )
    return result


@op
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """Merge the dimensions from `start_dim` to `end_dim`, both included, into one."""
    shape = input._array.shape
    first, last = axis_of(start_dim, len(shape)), axis_of(end_dim, len(shape))
    if first > last:
        raise RuntimeError(f"flatten() needs start_dim ({start_dim}) to come no later than end_dim ({end_dim}).")
    if shape and first == last:
        return input
    return _reshape(input, (*shape[:first], math.prod(shape[first : last + 1]), *shape[last + 1 :]))


@op
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """A view with a new dimension of size 1 at `dim`."""
    shape = input._array.shape
    axis = axis_of(dim, len(shape) + 1)
    return label(_reshape(input, (*shape[:axis], 1, *shape[axis:])), "UnsqueezeBackward0")


@op
def squeeze(input: Tensor, dim: Dims = None) -> Tensor:
    """A view without the dimensions of size 1: all of them, or those among `dim`."""
    axes = axes_of(dim, input._array.ndim)
    shape = tuple([size for axis, size in enumerate(input._array.shape) if size != 1 or axis not in axes])
    return label(_reshape(input, shape), "SqueezeBackward0" if dim is None else "SqueezeBackward1")


_permute: ViewPrimitive = ViewPrimitive(
    "PermuteBackward0",
    lambda x, axes: x.transpose(axes),
    x=lambda grad, axes: _permute(grad, tuple(map(axes.index, range(len(axes))))),
)


@op
def permute(input: Tensor, *order: Sizes, dims: Sizes = ()) -> Tensor:
    """A view whose dimension `i` is the input's dimension `dims[i]`."""
    ndim = input._array.ndim
    axes = integers(order or (dims,), "dims")
    if len(axes) == ndim:
        axes = tuple([axis_of(dim, ndim) for dim in axes])
    if sorted(axes) != list(range(ndim)):
        raise RuntimeError(f"permute() needs each of the {ndim} dimensions once, but got {axes}.")
    return _permute(input, axes)


_transpose: ViewPrimitive = ViewPrimitive(
    "TransposeBackward0",
    lambda x, first, second: x.swapaxes(first, second) if x.ndim else x.view(),
    x=lambda grad, first, second: _transpose(grad, first, second),
)


@op
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """A view with two dimensions swapped."""
    return _transpose(input, axis_of(dim0, input._array.ndim), axis_of(dim1, input._array.ndim))


@op
def t(input: Tensor) -> Tensor:
    """The transpose of a matrix. A vector or a number is its own."""
    if input._array.ndim > 2:
        raise RuntimeError(f"t() is for matrices, but got shape {input._array.shape}. Use transpose() or .mT.")
    return label(_transpose(input, 0, -1), "TBackward0")


@op
def expand(input: Tensor, *sizes: Sizes, size: Sizes = ()) -> Tensor:
    """A view in which dimensions of size 1, and new leading ones, repeat. A size of -1 stays as it is."""
    old, asked = input._array.shape, integers(sizes or (size,), "the shape")
    padded = (-1,) * (len(asked) - len(old)) + old
    shape = tuple([present if new == -1 else new for new, present in zip(asked, padded)])
    if min(shape, default=0) < 0 or not broadcasts_to(old, shape):
        raise RuntimeError(f"Cannot expand shape {old} to {asked}: only dimensions of size 1 can grow.")
    return basics.expand(input, shape)


@op
def clone(input: Tensor) -> Tensor:
    """A copy in new memory, through which gradients flow."""
    return basics.copy(input, "K")


@op
def contiguous(input: Tensor) -> Tensor:
    """The tensor itself if its elements lie in order in memory, and otherwise a copy in which they do."""
    return input if input._array.flags.c_contiguous else basics.copy(input, "C")


def t_(input: Tensor) -> Tensor:
    return become(input, t)


def transpose_(input: Tensor, dim0: int, dim1: int) -> Tensor:
    return become(input, transpose, dim0, dim1)


def unsqueeze_(input: Tensor, dim: int) -> Tensor:
    return become(input, unsqueeze, dim)


def squeeze_(input: Tensor, dim: Dims = None) -> Tensor:
    return become(input, squeeze, dim)
