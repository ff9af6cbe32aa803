"""Writing into a ragged tensor, with square brackets or in-place methods. The rows keep their lengths."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._tensor import Tensor
from ..ops.creation.ranges import arange
from .broadcast import spread_over
from .indexing import getitem
from .nested_lists import convert
from .state import RaggedState, layers, ragged

if TYPE_CHECKING:
    from .tensor import RaggedTensor


def setitem(tensor: RaggedTensor, key: Any, value: Any) -> None:
    """`tensor[key] = value`. The same key, applied to the numbers of the elements, says which to write."""
    first, *rest = key if isinstance(key, tuple) and key else (key,)
    if type(first) is int:  # one row is a view
        getitem(tensor, first)[tuple(rest)] = convert(value, tensor.dtype, tensor.device)
        return
    partitions, flat = layers(tensor)
    places = getitem(ragged(partitions, arange(flat.numel(), device=flat.device).view(flat.shape)), key)
    given = convert(value, tensor.dtype, tensor.device).to(tensor.device, tensor.dtype)
    flat.put_(layers(places)[1], spread_over(places, given).clone())  # it may be a view of what is overwritten


def in_place(method: Callable[..., Tensor], tensor: RaggedTensor, /, *args: Any, **kwargs: Any) -> RaggedTensor:
    """Call a method of `Tensor` that overwrites each element on its own, such as `mul_`."""

    def fitted(operand: Any) -> Any:
        return (
            spread_over(tensor, operand)
            if isinstance(operand, Tensor | RaggedState._plain) and operand.ndim
            else operand
        )

    method(tensor.flat_values, *map(fitted, args), **{name: fitted(each) for name, each in kwargs.items()})
    return tensor
