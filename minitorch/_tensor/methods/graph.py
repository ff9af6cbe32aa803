"""The attributes and methods through which a tensor takes part in differentiation."""

from __future__ import annotations

import warnings
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self, cast

from ...backend.devices import device_of
from ...core.graph import Hook, Leaf, Node, OutputNode
from ...core.mutation import set_data, set_requires_grad
from ...core.primitive import effect
from ...core.state import TensorState
from ...ops import history
from .. import gradients
from ..grad_fn import GradFn, grad_fn_of
from ..hooks import RemovableHandle, add_hook

if TYPE_CHECKING:
    from .. import Tensor


class GraphMethods(TensorState):
    detach = history.detach
    detach_ = history.detach_

    @property
    def requires_grad(self) -> bool:
        """Whether gradients flow to this tensor. Set it on a leaf: results take it from their inputs.

        Example:
            >>> x = torch.ones(2)
            >>> x.requires_grad = True
            >>> (2 * x).requires_grad
            True
        """
        return self._history() is not None or (self._view is not None and self._view.cut_off)

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        set_requires_grad(cast("Tensor", self), wanted)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Ask for gradients for this tensor, or stop asking."""
        self.requires_grad = requires_grad
        return self

    @property
    def is_leaf(self) -> bool:
        """Whether this tensor has no recorded history. Only leaves get a `.grad` from `backward`."""
        node = self._history()
        return node is None or node is self._leaf

    @property
    def grad_fn(self) -> GradFn | None:
        """The operation that computed this tensor, or None for a leaf."""
        return None if self.is_leaf else grad_fn_of(self._node)

    @property
    def grad(self) -> Tensor | None:
        """The sum of the gradients that `backward` has left here, or None before the first.

        Only a leaf that requires grad gets one, or a tensor on which `retain_grad()` was called.

        Shape:
            That of the tensor.

        Example:
            >>> x = torch.tensor(1.0, requires_grad=True)
            >>> (3 * x).backward()
            >>> (4 * x).backward()
            >>> x.grad
            tensor(7.)
        """
        grad = history.get_grad(cast("Tensor", self))
        if grad is None and self._node is not self._leaf and not self.is_leaf and not self.retains_grad:
            warnings.warn(
                "This tensor is not a leaf, so backward() leaves its .grad as None. Call .retain_grad() on it "
                "first, or read the .grad of the leaf that it was computed from.",
                stacklevel=2,
            )
        return gradients.published(grad)

    @grad.setter
    def grad(self, grad: Tensor | None) -> None:
        if grad is not None and not isinstance(grad, TensorState):
            if not hasattr(grad, "_as_rows"):
                raise TypeError(f".grad must be a tensor or None, but got {type(grad).__name__}.")
            history.set_grad(self, grad._as_rows())
            return
        if grad is self:
            raise RuntimeError("A tensor cannot be its own .grad. Assign a .clone() of it.")
        if grad is not None:
            ours, theirs = ((x._array.shape, str(x._array.dtype), str(device_of(x._array))) for x in (self, grad))
            if ours != theirs:
                raise RuntimeError(f".grad must match its tensor, which is {ours}, but got {theirs}.")
        history.set_grad(cast("Tensor", self), grad)

    @grad.deleter
    def grad(self) -> None:
        self.grad = None

    @property
    def data(self) -> Tensor:
        """The same memory outside the graph. Unlike with `detach`, writes through it go unnoticed.

        Such a write can make a pending `backward` wrong without an error, so prefer `no_grad`.

        Shape:
            That of the tensor.

        Example:
            >>> weight = torch.ones(2, requires_grad=True)
            >>> weight.data *= 3
            >>> weight
            tensor([3., 3.], requires_grad=True)
        """
        return history.get_data(cast("Tensor", self))

    @data.setter
    def data(self, source: Tensor) -> None:
        if not isinstance(source, TensorState):
            raise TypeError(f".data must be a tensor, but got {type(source).__name__}.")
        set_data(cast("Tensor", self), source)

    @property
    def _version(self) -> int:
        """How many times this tensor's memory has been written in place."""
        return self._writes.count

    @property
    def _base(self) -> Tensor | None:
        """The tensor that this one is a view of, if any."""
        if self._view is None:
            return None
        base = self._view.base
        owner = base._successor() if base._successor else None
        return base if owner is None else None if owner is self else owner

    def _is_view(self) -> bool:
        return self._base is not None

    @property
    def output_nr(self) -> int:
        """Which of its `grad_fn`'s outputs this tensor is."""
        node = self._history()
        return node.number if isinstance(node, OutputNode) else 0

    @property
    def retains_grad(self) -> bool:
        """Whether this tensor is not a leaf, and yet `backward` fills its `.grad`."""
        node = self._history()
        return node is not None and node is not self._leaf and node.holder is not None and node.holder() is self

    def retain_grad(self) -> None:
        """Have `backward` fill this tensor's `.grad` although it is not a leaf."""
        _retain_grad(cast("Tensor", self))

    def register_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(grad)` once a pass, with this tensor's whole gradient. A tensor it returns replaces that."""
        return _register_hook(self, hook)

    def register_post_accumulate_grad_hook(self, hook: Callable[[Tensor], None]) -> RemovableHandle:
        """Call `hook(tensor)` each time that `backward` has added to this leaf's `.grad`."""
        node = _node_for(self, "register_post_accumulate_grad_hook")
        if not isinstance(node, Leaf):
            raise RuntimeError(f"Only a leaf takes a post-accumulate hook, but this tensor came from {node.name}.")
        if node.after_accumulating is None:
            node.after_accumulating = {}
        return add_hook(node.after_accumulating, hook)

    def backward(
        self,
        gradient: Tensor | None = None,
        retain_graph: bool | None = None,
        create_graph: bool = False,
        inputs: Tensor | Sequence[Tensor] | None = None,
    ) -> None:
        """Add this tensor's gradient to the `.grad` of every leaf that it depends on, or only of `inputs`.

            leaf.grad += sum over i of gradient[i] * d self[i] / d leaf

        Args:
            gradient: The weight of each element, in this tensor's shape. A tensor of one element needs none.
            retain_graph: Whether to keep the graph for another `backward`. By default, as `create_graph`.
            create_graph: Whether to record this pass too, so that the gradients can be differentiated.
            inputs: The only tensors whose `.grad` is to change.

        Shape:
            Each `.grad` has the shape of its tensor.

        Example:
            >>> x = torch.tensor([1.0, 3.0], requires_grad=True)
            >>> (x**2).sum().backward()
            >>> x.grad
            tensor([2., 6.])
        """
        gradients.backward(cast("Tensor", self), gradient, retain_graph, create_graph, inputs=inputs)


@effect
def _retain_grad(tensor: Tensor) -> None:
    node = _node_for(tensor, "retain_grad")
    if not isinstance(node, Leaf):
        node.holder = weakref.ref(tensor)


@effect
def _register_hook(tensor: TensorState, hook: Hook) -> RemovableHandle:
    node = _node_for(tensor, "register_hook")
    if node.hooks is None:
        node.hooks = {}
    return add_hook(node.hooks, hook)


def _node_for(tensor: TensorState, method: str) -> Node:
    node = tensor._history()
    if node is None:
        raise RuntimeError(f"{method}() needs a tensor that requires grad. Call .requires_grad_() on it first.")
    return node
