"""The largest and the smallest. A NaN counts as both."""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from ... import return_types
from ...backend.arrays import Array, Shape
from ...core.basics import named
from ...core.primitive import Primitive, Trait
from ...core.state import Value, is_tensor
from ...kernels.precision import widening
from ...kernels.reduction import ranks
from ...kernels.reduction.sums import total
from ..api import op
from ..checks import Dims, integer
from ..elementwise.bounds import maximum, minimum
from ..elementwise.compare import _where
from .selection import chosen_axis, locate, require_ordered, values_at
from .sums import _axes, _count, _kept

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["amax", "amin", "aminmax", "argmax", "argmin", "max", "min"]


@widening
def _equal_shares(x: Array, chosen: Array, axes: Shape) -> Array:
    ties: Array = ((x == chosen) | ((x != x) & (chosen != chosen))).astype(x.dtype)
    ties /= total(ties, axes, True)
    return ties


_shares = Primitive("shares", _equal_shares, Trait.STACKS)


def _among_ties(grad: Value, x: Value, axes: Shape, out: Value) -> Value:
    """The gradient of a result that is one of the elements: all that equal it get an equal share."""
    shares = _shares(x, _kept(out, axes, x.shape), axes)
    return _where(shares == 0, 0, _kept(grad, axes, x.shape) * shares)


_amax = Primitive("amax", lambda x, axes, keepdim: x.max(axes, keepdims=keepdim), Trait.STACKS, x=_among_ties)
_amin = Primitive("amin", lambda x, axes, keepdim: x.min(axes, keepdims=keepdim), Trait.STACKS, x=_among_ties)


def _extreme(primitive: Primitive, function: str, input: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    require_ordered(input, function)
    axes = _axes(input, dim, keepdim)
    if not _count(axes, input._array.shape):
        error = RuntimeError if dim in (None, (), []) else IndexError
        raise error(f"{function}() has nothing to choose from in shape {input._array.shape}, with dim={dim}.")
    return primitive(input, axes, keepdim)


@op
def amax(input: Tensor, dim: Dims = (), keepdim: bool = False) -> Tensor:
    """The largest value along any number of dimensions. Ties share the gradient equally."""
    return _extreme(_amax, "amax", input, dim, keepdim)


@op
def amin(input: Tensor, dim: Dims = (), keepdim: bool = False) -> Tensor:
    """The smallest value along any number of dimensions. Ties share the gradient equally."""
    return _extreme(_amin, "amin", input, dim, keepdim)


@op
def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> return_types.aminmax:
    """The smallest and the largest value, as `(min, max)`."""
    ends = (_extreme(primitive, "aminmax", input, dim, keepdim) for primitive in (_amin, _amax))
    return return_types.aminmax(*(named(end, "AminmaxBackward0") for end in ends))


def _position(function: str, input: Tensor, dim: int | None, keepdim: bool, largest: bool) -> Tensor:
    require_ordered(input, function, RuntimeError, booleans=False)
    if dim is None:
        position = _position(function, input.reshape(-1), 0, keepdim, largest)
        return position.reshape((1,) * input._array.ndim) if keepdim else position
    return locate(input, ranks.extreme, chosen_axis(input, dim, keepdim, function), keepdim, (largest,))


@op
def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The position of the first largest element, as int64.

    Args:
        input: The tensor to search, such as a batch of class scores.
        dim: The dimension to search along. Without it, the position is in the flattened tensor.
        keepdim: Whether that dimension stays, with size 1.

    Shape:
        (N, C) -> (). For dim=1, (N, C) -> (N,), or (N, 1) with keepdim

    Example:
        >>> torch.tensor([[0.1, 0.7, 0.2], [0.8, 0.1, 0.1]]).argmax(dim=1)
        tensor([1, 0])
    """
    return _position("argmax", input, dim, keepdim, largest=True)


@op
def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The position of the first smallest element: along `dim`, or else in the flattened tensor."""
    return _position("argmin", input, dim, keepdim, largest=False)


def _max_or_min(
    largest: bool, input: Tensor, dim: int | Tensor | None, keepdim: bool, other: Tensor | None
) -> Tensor | return_types.Selection:
    """Tell the three forms of `max` and `min` apart."""
    kind = return_types.max if largest else return_types.min
    function = kind.__name__
    if is_tensor(dim) and other is None:
        dim, other = None, dim
    if dim is None and not keepdim:
        if other is not None:
            return (maximum if largest else minimum)(input, other)
        return named(
            _extreme(_amax if largest else _amin, function, input, None, False), f"{function.title()}Backward1"
        )
    if dim is None or other is not None or isinstance(dim, list | tuple):
        raise TypeError(
            f"{function}() takes nothing, another tensor, or one dim with keepdim, but got dim={dim}. "
            f"For several dimensions, use a{function}()."
        )
    require_ordered(input, function)
    axis = chosen_axis(input, integer(dim, "dim"), keepdim, function)
    positions = locate(input, ranks.extreme, axis, keepdim, (largest,))
    return kind(values_at(input, positions, axis, f"{function.title()}Backward0"), positions)


@overload
def max(input: Tensor, dim: int, keepdim: bool = False) -> return_types.Selection: ...
@overload
def max(input: Tensor, dim: Tensor | None = None, *, other: Tensor | None = None) -> Tensor: ...
@op
def max(
    input: Tensor, dim: int | Tensor | None = None, keepdim: bool = False, *, other: Tensor | None = None
) -> Tensor | return_types.Selection:
    """The largest, in one of three senses.

    - `max(x)` is the largest element. Ties share the gradient equally.
    - `max(x, dim)` is `(values, indices)` along `dim`. The first of any ties is chosen, and gets the gradient.
    - `max(x, other)` is `maximum(x, other)`.

    Args:
        input: The tensor `x`.
        dim: The dimension to search along.
        keepdim: Whether that dimension stays, with size 1.
        other: A tensor to compare with, element by element. The two broadcast.

    Shape:
        (A, B) -> (). For dim=1, (A, B) -> two of (A,), or of (A, 1) with keepdim

    Example:
        >>> x = torch.tensor([[1, 9, 3], [7, 5, 6]])
        >>> x.max()
        tensor(9)
        >>> values, indices = x.max(dim=1)
        >>> values, indices
        (tensor([9, 7]), tensor([1, 0]))
    """
    return _max_or_min(True, input, dim, keepdim, other)


@overload
def min(input: Tensor, dim: int, keepdim: bool = False) -> return_types.Selection: ...
@overload
def min(input: Tensor, dim: Tensor | None = None, *, other: Tensor | None = None) -> Tensor: ...
@op
def min(
    input: Tensor, dim: int | Tensor | None = None, keepdim: bool = False, *, other: Tensor | None = None
) -> Tensor | return_types.Selection:
    """The smallest: `min(x)`, `min(x, dim)` or `min(x, other)`, each as for `max`."""
    return _max_or_min(False, input, dim, keepdim, other)
