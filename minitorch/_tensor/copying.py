"""Copying and pickling tensors. The class, `requires_grad` and the user's own attributes come along."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

from ..backend import devices, formats, shared
from ..backend.arrays import Array, Shape, strided
from ..backend.dtypes import Storage
from ..core.mode import read
from ..core.mutation import set_requires_grad
from ..core.primitive import effect
from ..core.state import TensorState, Version, wrap

if TYPE_CHECKING:
    from . import Tensor


def user_attributes(tensor: Tensor) -> dict[str, Any]:
    return {name: value for name, value in vars(tensor).items() if name not in TensorState.__annotations__}


def rebuild(kind: type[Tensor], array: Array, device: str, requires_grad: bool) -> Tensor:
    """The tensor that a pickle describes."""
    tensor = wrap(devices.move(array, devices.resolve(device)), kind)
    set_requires_grad(tensor, requires_grad)
    return tensor


def rebuild_meta(kind: type[Tensor], shape: Shape, storage: Storage, requires_grad: bool) -> Tensor:
    """The tensor on the meta device that a pickle describes."""
    return rebuild(kind, devices.on_meta(shape, storage), "meta", requires_grad)


def pickled(tensor: Tensor) -> tuple[Any, ...]:
    """A recipe for a leaf with this tensor's elements. Its history and its `.grad` stay behind."""
    if tensor.is_meta:
        described = (type(tensor), tensor._array.shape, tensor._array.dtype, tensor.requires_grad)
        return rebuild_meta, described, user_attributes(tensor) or None
    array = devices.move(read(tensor, "Pickling a tensor"), devices.CPU)
    if not array.flags.writeable:
        array = array.copy()
    elements = shared.Parcel(array) if shared.is_shared(array) else array
    recipe = (type(tensor), elements, str(tensor.device), tensor.requires_grad)
    return rebuild, recipe, user_attributes(tensor) or None


@effect
def as_class(tensor: Tensor, kind: type[Tensor]) -> Tensor:
    """An instance of `kind` to take the place of `tensor`."""
    instance = wrap(tensor._array, kind, tensor._node, tensor._writes)
    instance._view = tensor._view
    return instance


@effect
def shallow_copy(tensor: Tensor) -> Any:
    """A leaf that shares this tensor's memory."""
    duplicate = wrap(tensor._array.view(), type(tensor), None, tensor._writes)
    set_requires_grad(duplicate, tensor.requires_grad)
    vars(duplicate).update(user_attributes(tensor))
    return duplicate


def deep_copy(tensor: Tensor, memo: dict[Any, Any]) -> Any:
    """A leaf in new memory, with a copy of `.grad`. Tensors copied together share memory if they did before."""
    if not tensor.is_leaf:
        raise RuntimeError("Only leaf tensors can be deep-copied. Use .detach() or .clone().")
    if tensor.is_meta:
        array, writes = tensor._array.view(), Version()
    else:
        array, writes = _in_copied_memory(read(tensor, "deepcopy()"), memo)
    duplicate = memo[id(tensor)] = wrap(array, type(tensor), None, writes)
    set_requires_grad(duplicate, tensor.requires_grad)
    duplicate._grad = copy.deepcopy(tensor._grad, memo)
    vars(duplicate).update(copy.deepcopy(user_attributes(tensor), memo))
    return duplicate


def _in_copied_memory(array: Array, memo: dict[Any, Any]) -> tuple[Array, Version]:
    """The same view as `array` of a copy of the memory that it lies in."""
    whole = formats.owner(array)
    order = formats.axis_order(whole, formats.preserve_format)
    if not array.size or min(array.strides, default=0) < 0 or not whole.transpose(order).flags.c_contiguous:
        return array.copy(order="K"), Version()
    key = ("memory", id(whole))
    if key not in memo:
        with devices.working_on(devices.device_of(whole)):
            # The original is kept too, so that nothing else takes its id.
            memo[key] = whole.transpose(order).copy(order="C").reshape(-1), Version(), whole
    memory, writes, _ = memo[key]
    offset = formats.address(array) - formats.address(whole)
    if array.dtype == whole.dtype and not offset % array.itemsize:
        start = memory[offset // array.itemsize :]
    else:
        start = memory.view("uint8")[offset : memory.nbytes - (memory.nbytes - offset) % array.itemsize].view(
            array.dtype
        )
    return strided(start, array.shape, array.strides), writes
