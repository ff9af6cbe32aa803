"""Changing a tensor in place: its elements, its shape, its memory, or its place in the graph."""

from __future__ import annotations

import operator
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..backend import spelling
from ..backend.arrays import Array, Index, Shape
from ..backend.devices import device_of, run_beside
from ..backend.promotion import can_cast
from ..backend.strides import laid_out
from ..kernels.elementwise.arithmetic import copy_over
from . import basics
from .graph import Gradient, InputGradients, Leaf, Node, Options, is_differentiable, set_history
from .indexed import pick
from .mode import mode
from .op_nodes import SavingNode
from .primitive import Primitive, Trait, effect, transfer, writable
from .state import TensorState, result_class, tick, unwrap_each, wrap
from .views import ViewChain

if TYPE_CHECKING:
    from .._tensor import Tensor

EVERYTHING = (...,)

NEEDS_ONLY_ITS_RESULT: set[Callable[..., Tensor]] = set()
"""Operations whose vjp does not read their input, which an in-place form can therefore overwrite."""


@effect
def write(target: Tensor, value: Tensor, index: Index = EVERYTHING, grad_fn: str = "CopyBackwards") -> Tensor:
    """`target[index] = value`, where the caller has checked that `value` broadcasts to fit."""
    record = _will_record(target, value) and is_differentiable(target._array)
    if device_of(value._array) is not device_of(target._array):
        value = transfer(value, device_of(target._array), device_of(value._array))
    if value._array.dtype != target._array.dtype:
        value = basics.cast(value, target._array.dtype)
    value_node = value._history()  # before the write, which would renew it if it is a view of the target
    index = index if index is EVERYTHING else unwrap_each(index)
    run_beside(target._array, operator.setitem, writable(target), index, value._array)
    if record:
        _record_overwrite(target, value_node, index, grad_fn)
    return target


def update(target: Tensor, op: Callable[..., Tensor], *args: Any, **options: Any) -> Tensor:
    """`target[...] = op(target, *args, **options)`: the in-place form of any operation."""
    # A vjp may need the values that are about to be lost, so then the operation works on a copy.
    records = _will_record(target, *args, *options.values())
    result = op(_snapshot(target) if records and op not in NEEDS_ONLY_ITS_RESULT else target, *args, **options)
    if result._array.shape != target._array.shape:
        raise RuntimeError(
            f"{op.__name__}_() cannot store a result of shape {result._array.shape} in a tensor of shape "
            f"{target._array.shape}. Use {op.__name__}(), which makes a new tensor."
        )
    if result._array.dtype != target._array.dtype and not can_cast(result.dtype, target.dtype):
        raise RuntimeError(
            f"{op.__name__}_() gives a {result.dtype} result, which can't be cast to the tensor's "
            f"{target.dtype}. Use {op.__name__}(), which makes a new tensor, or convert the tensor first."
        )
    return write(target, result) if result._node is None or not mode.recording else _store(target, result)


@effect
def _snapshot(tensor: Tensor) -> Tensor:
    return wrap(basics.copy(basics.detach(tensor), "K")._array, None, tensor._history())


@effect
def _store(target: Tensor, result: Tensor) -> Tensor:
    """Give `target` the values and the history of a result that nothing else holds."""
    node, former = result._node, target._history()
    if node is not None and target._view is None and result._array.dtype == target._array.dtype:
        _will_record(target)
        run_beside(target._array, copy_over, writable(target), result._array)
        set_history(target, node)
    else:
        write(target, result)
    if isinstance(node, SavingNode) and node is not former:  # from now on, a write to the target spoils a saved `out`
        node.output_versions, node.output_since = (target._writes,), tick()
    return target


def credit_write(target: Tensor, node: Node | None) -> None:
    """Record that `target`, already overwritten outside the graph, now holds the result of `node`."""
    _will_record(target)
    target._writes.bump()
    if target._view is None:
        set_history(target, node)
    else:
        _record_overwrite(target, node, EVERYTHING, "CopySlices")


@effect
def become(target: Tensor, view_op: Callable[..., Tensor], *args: Any) -> Tensor:
    """Turn `target` into `view_op(target, *args)`, as `t_` and `unsqueeze_` do. No element moves."""
    record = _will_record(target)
    target._writes.bump()
    if target._node is not None and not record:
        return set_data(target, view_op(target, *args))
    former = wrap(target._array, result_class(target), target._node, target._writes)
    former._view, former._successor = target._view, weakref.ref(target)
    view = view_op(former, *args)
    target._array, target._view = view._array, view._view
    set_history(target, view._node)
    return target


@effect
def set_data(tensor: Tensor, source: Tensor) -> Tensor:
    """Put the memory of `source` under `tensor`, as `tensor.data = source` does. It stays the same leaf."""
    if tensor._node is not None and not is_differentiable(source._array):
        raise RuntimeError(f"A tensor that requires gradients cannot be given {source._array.dtype} data.")
    tensor._array, tensor._view = source._array.view(), None
    if tensor._leaf is not None:
        tensor._leaf.describe(tensor._array)
    return tensor


@effect
def set_requires_grad(tensor: Tensor, wanted: bool) -> None:
    """Make `tensor` a leaf of the graph, or take it out again."""
    node = tensor._history()
    if node is not None and node is not tensor._leaf:
        if wanted:
            return
        raise RuntimeError(
            f"Only a leaf tensor can stop requiring gradients, but this one was computed by {node.name}. "
            "Use .detach() for a tensor outside the graph."
        )
    if wanted:
        if not is_differentiable(tensor._array):
            raise RuntimeError(
                f"Only floating-point and complex tensors can require gradients, but this one is "
                f"{tensor.dtype}. Convert it with .float(), or write 1.0 for 1."
            )
        tensor._view = None
        tensor._leaf = tensor._leaf or Leaf(tensor)
        tensor._leaf.describe(tensor._array)
    tensor._node = tensor._leaf if wanted else None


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
            f"inside `with {spelling.prefix}no_grad():`."
        )
    if view is not None and view.cut_off:
        raise RuntimeError(
            "Cannot run an in-place operation on a view that was taken under no_grad, or returned by a custom "
            "Function, while gradients are being recorded. Write to a .clone(), or take the view in this mode."
        )
    return True


def _record_overwrite(target: Tensor, value: Node | None, index: Index, name: str) -> None:
    base, chain = (target, None) if target._view is None else (target._view.base, target._view.chain)
    set_history(base, Overwrite("CopySlices" if chain else name, base, value, chain, index))


class Overwrite(Node):
    """A base after part of it was overwritten. The new value gets that part's gradient, the old base the rest."""

    def __init__(self, name: str, base: Tensor, value: Node | None, chain: ViewChain | None, index: Index) -> None:
        super().__init__(name, (base._node, value), base._array)
        self.strides, self.chain, self.index = base._array.strides, chain, index

    def backward(self, grad: Gradient, options: Options) -> InputGradients:
        (old, value), gradients = self.parents, []
        if old is not None and options.wants(old):
            gradients.append((old, _erase(grad, self.strides, self.chain, self.index)))
        if value is not None and options.wants(value):
            gradients.append((value, pick(grad if self.chain is None else self.chain.replay(grad), self.index)))
        return gradients


def _erased(x: Array, strides: Shape, chain: ViewChain | None, index: Index) -> Array:
    """A copy of `x` with the overwritten part zeroed. It has the base's layout, so the chain gives a view."""
    rest: Gradient = laid_out(x, strides)
    (rest if chain is None else chain.replay(rest))[index] = 0
    return rest  # type: ignore[no-any-return]


_erase: Primitive = Primitive(
    "erase",
    _erased,
    Trait.NESTED | Trait.LINEAR,
    grad_fn="CopySlices",
    x=lambda grad, strides, chain, index: _erase(grad, strides, chain, index),
)
