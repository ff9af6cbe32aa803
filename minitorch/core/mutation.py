"""Changing a tensor in place. Every `_` operation, assignment and optimizer update comes through here."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from numpy import ndarray

from ..backend import devices
from ..backend.arrays import Array, Index, Shape
from ..backend.devices import device_of
from ..backend.formats import in_memory_order
from ..backend.promotion import can_cast
from . import basics
from .graph import Gradient, Leaf, Node, Pass, Shares, is_differentiable
from .indexed import pick
from .mode import mode
from .op_nodes import Recorded
from .primitive import Primitive, transfer
from .state import TensorState, result_class, wrap
from .views import Route, set_history

if TYPE_CHECKING:
    from .._tensor import Tensor

EVERYTHING = (...,)


def writable(tensor: Tensor) -> Array:
    """The array of a tensor that the caller is about to overwrite, outside the graph."""
    array = tensor._array
    flags = array.flags
    if not flags.c_contiguous and any(size > 1 and not stride for size, stride in zip(array.shape, array.strides)):
        raise RuntimeError(
            "Cannot write into a tensor whose elements share one memory location, as those of an expand() "
            "do. Write into a .clone() of it."
        )
    if type(array) is ndarray and not flags.writeable:
        raise RuntimeError("Cannot write into a tensor made from a read-only array. Write into a .clone() of it.")
    tensor._writes.bump()
    return array


def write(target: Tensor, value: Tensor, index: Index = EVERYTHING, name: str = "CopyBackwards") -> Tensor:
    """`target[index] = value`, where the caller has checked that `value` broadcasts to fit."""
    record = _will_record(target, value) and is_differentiable(target._array)
    if device_of(value._array) is not device_of(target._array):
        value = transfer(value, device_of(target._array), device_of(value._array))
    if value._array.dtype != target._array.dtype:
        value = basics.cast(value, target._array.dtype)
    value_node = value._history()  # before the write, which would renew it if it is a view of the target
    writable(target)[index] = value._array
    if record:
        _record_overwrite(target, value_node, index, name)
    return target


def credit_write(target: Tensor, node: Node | None) -> None:
    """Record that `target`, already overwritten outside the graph, now holds the result of `node`."""
    _will_record(target)
    target._writes.bump()
    if target._view is None:
        set_history(target, node)
    else:
        _record_overwrite(target, node, EVERYTHING, "CopySlices")


def _record_overwrite(target: Tensor, value: Node | None, index: Index, name: str) -> None:
    base = target if target._view is None else target._view.base
    route = target._view.route if target._view else None
    set_history(base, Overwrite("CopySlices" if route else name, base, value, route, index))


def update(target: Tensor, op: Callable[..., Tensor], *args: Any, **options: Any) -> Tensor:
    """`target[...] = op(target, *args, **options)`: the in-place form of any operation."""
    if devices.several_gpus and devices.is_elsewhere(target._array):
        return devices.run_beside(target._array, update, target, op, *args, **options)
    record = _will_record(target, *args, *options.values())
    # The gradient rule may need the values that are about to be lost, so it works on a copy.
    before = wrap(target._array.copy(order="K"), None, target._node) if record else target
    result = op(before, *args, **options)
    if result._array.shape != target._array.shape:
        raise RuntimeError(
            f"{op.__name__}_() cannot store a result of shape {result._array.shape} in a tensor of shape "
            f"{target._array.shape}. Use {op.__name__}(), which makes a new tensor."
        )
    same_dtype = result._array.dtype == target._array.dtype
    if not same_dtype and not can_cast(result.dtype, target.dtype):
        raise RuntimeError(
            f"{op.__name__}_() gives a {result.dtype} result, which can't be cast to the tensor's "
            f"{target.dtype}. Use {op.__name__}(), which makes a new tensor, or convert the tensor first."
        )
    node = result._node
    if node is not None and record and same_dtype and target._view is None:
        writable(target)[...] = result._array
        set_history(target, node)
    else:
        write(target, result)
    if isinstance(node, Recorded) and node is not before._node:
        node.guard_output(target._writes)
    return target


def become(target: Tensor, view_op: Callable[..., Tensor], *args: Any) -> Tensor:
    """Turn `target` into `view_op(target, *args)`, as `t_` and `unsqueeze_` do. No element moves."""
    record = _will_record(target)
    target._writes.bump()
    if target._node is not None and not record:
        replace_array(target, view_op(target, *args)._array)
        return target
    former = wrap(target._array, result_class(target), target._node, target._writes)
    former._view, former._successor = target._view, weakref.ref(target)
    view = view_op(former, *args)
    target._array, target._view = view._array, view._view
    set_history(target, view._node)
    return target


def replace_array(tensor: Tensor, array: Array) -> None:
    """Put other memory under `tensor`, as `tensor.data = ...` does. It stays the same leaf."""
    if tensor._node is not None and not is_differentiable(array):
        raise RuntimeError(f"A tensor that requires gradients cannot be given {array.dtype} data.")
    tensor._array, tensor._view = array, None
    if tensor._leaf is not None:
        tensor._leaf.describe(array)


def _will_record(target: Tensor, *sources: object) -> bool:
    """Whether a write into `target` belongs in the graph. Raises if it does and cannot."""
    if not mode.recording:
        return False
    view = target._view
    base = target if view is None else view.base
    if target._history() is None and base._node is None:
        return any(isinstance(source, TensorState) and source._history() is not None for source in sources)
    if isinstance(base._node, Leaf):
        raise RuntimeError(
            f"Cannot run an in-place operation on {'a' if view is None else 'a view of a'} leaf tensor that "
            "requires grad: its gradient is for the value that it has now. To update a parameter, do so "
            "inside `with minitorch.no_grad():`."
        )
    if view is not None and view.cut_off:
        raise RuntimeError(
            "Cannot run an in-place operation on a view that was taken under no_grad, or returned by a custom "
            "Function, while gradients are being recorded. Write to a .clone(), or take the view in this mode."
        )
    return True


class Overwrite(Node):
    """A base after part of it was overwritten. The new value gets that part's gradient, the old base the rest."""

    def __init__(self, name: str, base: Tensor, value: Node | None, route: Route | None, index: Index) -> None:
        super().__init__(name, (base._node, value), base._array)
        self.strides = base._array.strides
        self.index = index
        self.route = route

    def backward(self, grad: Gradient, terms: Pass) -> Shares:
        old, value = self.parents
        if old is not None and terms.wants(old):
            yield old, _erase(grad, self.strides, self.route, self.index)
        if value is not None and terms.wants(value):
            yield value, pick(grad if self.route is None else self.route.replay(grad), self.index)


def _erased(x: Array, strides: Shape, route: Route | None, index: Index) -> Array:
    """A copy of `x` with the overwritten part zeroed. It has the base's layout, so the route gives a view."""
    axes = in_memory_order(strides)
    rest: Gradient = x.transpose(axes).copy(order="C").transpose(sorted(range(x.ndim), key=axes.__getitem__))
    (rest if route is None else route.replay(rest))[index] = 0
    return rest  # type: ignore[no-any-return]


_erase: Primitive = Primitive(
    "CopySlices", _erased, x=lambda grad, strides, route, index: _erase(grad, strides, route, index)
)
