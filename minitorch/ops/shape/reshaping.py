"""Other arrangements of a tensor's elements. Most are views, which share its memory."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...backend import dtypes, formats
from ...backend.arrays import Array, Shape
from ...core import basics
from ...core.basics import named
from ...core.mode import read
from ...core.mutation import become, set_data
from ...core.primitive import Primitive, Trait, effect
from ...core.state import wrap
from ...kernels.elementwise.arithmetic import reshaped
from ..api import op
from ..checks import Dims, Sizes, axes_of, axis_of, broadcasts_to, integers
from ..operands import as_dtype

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "clone", "flatten", "permute", "ravel", "reshape", "squeeze", "t", "transpose", "unflatten", "unsqueeze",
]  # fmt: skip

_reshape: Primitive = Primitive(
    "reshape",
    reshaped,
    Trait.VIEW | Trait.MAY_COPY | Trait.LINEAR | Trait.STACKS,
    grad_fn="ViewBackward0",
    x=lambda grad, x_shape: _reshape(grad, x_shape),
)


def _inferred(shape: Shape, old: Shape) -> Shape:
    """`shape` with its -1, if it has one, worked out so that it holds as many elements as `old`."""
    count, product = math.prod(old), math.prod(shape)
    least = min(shape) if shape else 0
    if product == count and least >= 0:
        return shape
    if least == -1 and shape.count(-1) == 1 and product and count % product == 0:
        place = shape.index(-1)
        return (*shape[:place], count // -product, *shape[place + 1 :])
    raise RuntimeError(
        f"Shape {shape} is invalid for a tensor of shape {old}, which has {count} elements. The sizes must "
        "multiply to that number; one of them may be -1, to be worked out from the rest."
    )


def _reshaped(input: Tensor, shape: Shape) -> Tensor:
    """`_reshape`, with PyTorch's name for the node when it had to copy."""
    result = _reshape(input, shape)
    return named(result, "UnsafeViewBackward0") if result._view is None else result


@op
def reshape(input: Tensor, *sizes: Sizes, shape: Sizes | None = None) -> Tensor:
    """The same elements in another shape: a view if the strides allow one, and a copy if not.

    Args:
        input: The tensor, whose elements are taken row by row.
        sizes, shape: The new shape, as `2, 3` or `(2, 3)` or `shape=(2, 3)`. One size may be -1, and is worked out.

    Shape:
        Any with the same number of elements, such as (N, C, H, W) -> (N, C * H * W)

    Example:
        >>> torch.arange(6).reshape(-1, 3)
        tensor([[0, 1, 2],
                [3, 4, 5]])
    """
    return _reshaped(input, _inferred(integers(sizes or (shape,), "the shape"), input._array.shape))


@op
def view(
    input: Tensor, *sizes: Sizes | dtypes.dtype, size: Sizes | None = None, dtype: dtypes.dtype | None = None
) -> Tensor:
    """The same elements in another shape, always sharing memory. Given a dtype, the same bytes read as that.

    Args:
        input: A tensor whose strides allow the shape. After a transpose they may not: use `reshape` then.
        sizes, size: The new shape, as `2, 3` or `(2, 3)` or `size=(2, 3)`. One size may be -1, and is worked out.
        dtype: The dtype to read the bytes as, given in place of a shape.

    Shape:
        Any with the same number of elements, such as (N, C, H, W) -> (N, C * H * W)

    Example:
        >>> torch.arange(6).view(2, -1)
        tensor([[0, 1, 2],
                [3, 4, 5]])
    """
    if dtype is not None or (len(sizes) == 1 and isinstance(sizes[0], dtypes.dtype)):
        return _reinterpreted(input, dtypes.as_dtype(dtype or sizes[0]))
    result = _reshape(input, _inferred(integers(sizes or (size,), "the shape"), input._array.shape))
    if result._view is None:
        raise RuntimeError(
            f"Cannot view a tensor of shape {input._array.shape} as {result._array.shape}: its elements are not "
            "contiguous in memory, as after a transpose. Use .reshape(), which copies when it must."
        )
    return result


def _bytes_as(x: Array, kind: dtypes.dtype) -> Array:
    found = dtypes.from_storage(x.dtype)
    if dtypes.string in (kind, found):
        raise RuntimeError(f"Cannot view {found} as {kind}: strings have no fixed bytes.")
    if kind.itemsize != x.itemsize:
        gapless = x.ndim and (x.strides[-1] == x.itemsize or x.shape[-1] == 1 or not x.size)
        if not gapless or x.shape[-1] * x.itemsize % kind.itemsize:
            raise RuntimeError(
                f"Cannot view {found} of shape {x.shape} as {kind}: the last dimension must be "
                f"contiguous, and fill a whole number of {kind.itemsize}-byte elements."
            )
    return x.view(kind._storage)


_reinterpreted = Primitive("view_dtype", _bytes_as, Trait.ALIAS | Trait.STACKS)


@op
def view_as(input: Tensor, other: Tensor) -> Tensor:
    """`view(other.shape)`."""
    return view(input, other._array.shape)


@op
def reshape_as(input: Tensor, other: Tensor) -> Tensor:
    """`reshape(other.shape)`."""
    return reshape(input, other._array.shape)


@op
def ravel(input: Tensor) -> Tensor:
    """All the elements as a contiguous vector: a view if the input is contiguous."""
    return _reshape(contiguous(input), (input._array.size,))


@op
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """A view with one dimension split into several of the given `sizes`, one of which may be -1."""
    shape, parts = input._array.shape, integers((sizes,), "sizes")
    axis = axis_of(dim, len(shape))
    if not shape or not parts:
        raise RuntimeError(f"unflatten() needs a dimension and its new sizes, but got shape {shape} and {parts}.")
    return _reshape(input, (*shape[:axis], *_inferred(parts, (shape[axis],)), *shape[axis + 1 :]))


@op
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """Merge the dimensions from `start_dim` to `end_dim`, both included, into one.

    Args:
        input: The tensor. As with `reshape`, the result shares its memory if the strides allow.
        start_dim, end_dim: The first and the last dimension to merge. By default, all are merged.

    Shape:
        (N, C, H, W) -> (N, C * H * W) for start_dim=1

    Example:
        >>> tuple(torch.zeros(8, 3, 4, 4).flatten(1).shape)
        (8, 48)
    """
    shape = input._array.shape
    first, last = axis_of(start_dim, len(shape)), axis_of(end_dim, len(shape))
    if first > last:
        raise RuntimeError(f"flatten() needs start_dim ({start_dim}) to come no later than end_dim ({end_dim}).")
    if shape and first == last:
        return input
    return _reshaped(input, (*shape[:first], math.prod(shape[first : last + 1]), *shape[last + 1 :]))


@op
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """A view with a new dimension of size 1 at `dim`.

    Args:
        input: The tensor to view.
        dim: The position of the new dimension in the result. -1 puts it last.

    Shape:
        (A, B) -> (1, A, B) for dim=0, or (A, B, 1) for dim=-1

    Example:
        >>> torch.tensor([1, 2, 3]).unsqueeze(0)  # a batch of one
        tensor([[1, 2, 3]])
    """
    shape = input._array.shape
    axis = axis_of(dim, len(shape) + 1)
    return _reshape.named("UnsqueezeBackward0")(input, (*shape[:axis], 1, *shape[axis:]))


@op
def squeeze(input: Tensor, dim: Dims = None, *more: int) -> Tensor:
    """A view without the dimensions of size 1: all of them, or those among `dim`.

    Args:
        input: The tensor to view.
        dim, more: One dimension or several. Without any, a batch of one sample loses its batch dimension too.

    Shape:
        (1, A, 1) -> (A,), or (1, A) for dim=2

    Example:
        >>> x = torch.zeros(1, 3, 1)
        >>> tuple(x.squeeze().shape), tuple(x.squeeze(2).shape)
        ((3,), (1, 3))
    """
    if more:
        dim = integers((dim, *more), "dim")
    several = isinstance(dim, list | tuple)
    axes = () if several and not dim else axes_of(dim, input._array.ndim)
    shape = tuple([size for axis, size in enumerate(input._array.shape) if size != 1 or axis not in axes])
    return _reshape.named("SqueezeBackward0" if dim is None else "SqueezeBackward2" if several else "SqueezeBackward1")(
        input, shape
    )


_permute: Primitive = Primitive(
    "permute",
    lambda x, axes: x.transpose(axes),
    Trait.VIEW | Trait.LINEAR,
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


_transpose: Primitive = Primitive(
    "transpose",
    lambda x, first, second: x.swapaxes(first, second) if x.ndim else x.view(),
    Trait.VIEW | Trait.LINEAR | Trait.STACKS,
    x=lambda grad, first, second: _transpose(grad, first, second),
)


@op
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """A view with two dimensions swapped.

    Args:
        input: The tensor to view.
        dim0, dim1: The two dimensions, in either order.

    Shape:
        (A, B, C) -> (A, C, B) for dimensions 1 and 2

    Example:
        >>> tuple(torch.zeros(8, 5, 3).transpose(1, 2).shape)
        (8, 3, 5)
    """
    return _transpose(input, axis_of(dim0, input._array.ndim), axis_of(dim1, input._array.ndim))


@op
def t(input: Tensor) -> Tensor:
    """The transpose of a matrix, as a view. A vector or a number is its own.

        out[i, j] = input[j, i]

    Args:
        input: A tensor of at most two dimensions. For more, use `transpose`.

    Shape:
        (A, B) -> (B, A)

    Example:
        >>> torch.tensor([[1, 2], [3, 4]]).t()
        tensor([[1, 3],
                [2, 4]])
    """
    if input._array.ndim > 2:
        raise RuntimeError(f"t() is for matrices, but got shape {input._array.shape}. Use transpose() or .mT.")
    return _transpose.named("TBackward0")(input, 0, -1)


@op
def expand(input: Tensor, *sizes: Sizes, size: Sizes | None = None) -> Tensor:
    """A view in which dimensions of size 1, and new leading ones, repeat. A size of -1 stays as it is."""
    old, asked = input._array.shape, integers(sizes or (size,), "the shape")
    padded = (-1,) * (len(asked) - len(old)) + old
    shape = tuple([present if new == -1 else new for new, present in zip(asked, padded)])
    if min(shape, default=0) < 0 or not broadcasts_to(old, shape):
        raise RuntimeError(f"Cannot expand shape {old} to {asked}: only dimensions of size 1 can grow.")
    return basics.expand(input, shape)


@op
def expand_as(input: Tensor, other: Tensor) -> Tensor:
    """`expand(other.shape)`."""
    return expand(input, other._array.shape)


_formatted = Primitive(
    "formatted", formats.formatted, Trait.ELEMENTWISE, grad_fn="CloneBackward0", array=lambda grad: grad
)


@op
def clone(input: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
    """A copy in new memory, through which gradients flow. `detach().clone()` is a copy without history.

    Args:
        input: The tensor to copy.
        memory_format: The order of the elements in memory. By default it keeps the input's layout.

    Shape:
        (...) -> (...)

    Example:
        >>> x = torch.ones(2)
        >>> x.clone().zero_(), x
        (tensor([0., 0.]), tensor([1., 1.]))
    """
    if memory_format is None:
        return basics.copy(input, "K")
    formats.axis_order(input._array, memory_format)  # which refuses a format that does not suit
    return _formatted(input, memory_format)


@op
def contiguous(input: Tensor, *, memory_format: formats.memory_format = formats.contiguous_format) -> Tensor:
    """The tensor itself if its elements lie in order in memory, and otherwise a copy in which they do.

    Args:
        input: Typically the result of a transpose, which `view` would refuse.
        memory_format: The order that is wanted: by default, row by row.

    Shape:
        (...) -> (...)

    Example:
        >>> torch.tensor([[1, 2], [3, 4]]).t().contiguous().view(-1)
        tensor([1, 3, 2, 4])
    """
    if memory_format is formats.contiguous_format:
        return input if input._array.flags.c_contiguous else basics.copy(input, "C")
    if formats.has_format(input._array, memory_format):
        return input
    if memory_format is formats.preserve_format:
        raise RuntimeError("contiguous() cannot preserve a layout that is not contiguous. Leave memory_format out.")
    return _formatted(input, memory_format)


@op
def sum_to_size(input: Tensor, *sizes: Sizes, size: Sizes | None = None) -> Tensor:
    """Add up along the dimensions in which `size` would have to be expanded to give the input's shape."""
    shape, old = integers(sizes or (size,), "the shape"), input._array.shape
    if not broadcasts_to(shape, old):
        raise RuntimeError(f"Cannot sum shape {old} down to {shape}, which does not broadcast to it.")
    if shape == old:
        return input
    return basics.sum_to(as_dtype(input, dtypes.int64) if input._array.dtype.kind in "biu" else input, shape)


@op
def resize_(input: Tensor, *sizes: Sizes, size: Sizes | None = None) -> Tensor:
    """Give the tensor any shape. It keeps the elements that come first in memory, and new ones are zero."""
    shape = integers(sizes or (size,), "the shape")
    if input._history() is not None:
        raise RuntimeError("Cannot resize a tensor that requires grad. Use reshape(), or .detach() it first.")
    if min(shape, default=0) < 0:
        raise RuntimeError(f"Cannot resize a tensor to a negative dimension: {shape}.")
    return input if shape == input._array.shape else _resize(input, shape)


@effect
def _resize(target: Tensor, shape: Shape) -> Tensor:
    flat, count = read(target, "resize_()").ravel("K"), math.prod(shape)
    if count > flat.size:
        blank = "" if target.dtype is dtypes.string else 0
        flat = np.concatenate([flat, np.full_like(flat, blank, shape=(count - flat.size,))])
    target._writes.bump()
    return set_data(target, wrap(flat[:count].reshape(shape)))


@op
def resize_as_(input: Tensor, the_template: Tensor) -> Tensor:
    """`resize_(the_template.shape)`."""
    return resize_(input, the_template._array.shape)


def t_(input: Tensor) -> Tensor:
    """`t` in place."""
    return become(input, t)


def transpose_(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """`transpose` in place."""
    return become(input, transpose, dim0, dim1)


def unsqueeze_(input: Tensor, dim: int) -> Tensor:
    """`unsqueeze` in place."""
    return become(input, unsqueeze, dim)


def squeeze_(input: Tensor, dim: Dims = None, *more: int) -> Tensor:
    """`squeeze` in place."""
    return become(input, squeeze, dim, *more)
