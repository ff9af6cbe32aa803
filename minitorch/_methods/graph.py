"""The attributes and methods through which a tensor takes part in differentiation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self, cast

from ..backend.devices import device_of
from ..tape import gradients
from ..tape.compact import SparseRows
from ..tape.grad_fn import GradFn, grad_fn_of
from ..tape.node import set_requires_grad
from ..tape.state import TensorState, detach, wrap
from ..tape.writes import replace_array

if TYPE_CHECKING:
    from .._tensor import Tensor


class GraphMethods(TensorState):
    detach = detach

    @property
    def requires_grad(self) -> bool:
        """Whether gradients flow to this tensor."""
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
        """The sum of the gradients that `backward` has left here, or None before the first."""
        return gradients.published(self._grad)

    @grad.setter
    def grad(self, grad: Tensor | None) -> None:
        if grad is not None and not isinstance(grad, TensorState):
            if not hasattr(grad, "_as_rows"):
                raise TypeError(f".grad must be a tensor or None, but got {type(grad).__name__}.")
            self._grad = cast(SparseRows, grad._as_rows())
            return
        if grad is not None:
            ours, theirs = ((x.shape, str(x.dtype), str(device_of(x))) for x in (self._array, grad._array))
            if ours != theirs:
                raise RuntimeError(f".grad must match its tensor, which is {ours}, but got {theirs}.")
        self._grad = grad

    @property
    def data(self) -> Tensor:
        """The same memory outside the graph. Unlike with `detach`, writes through it go unnoticed."""
        return wrap(self._array)

    @data.setter
    def data(self, source: Tensor) -> None:
        if not isinstance(source, TensorState):
            raise TypeError(f".data must be a tensor, but got {type(source).__name__}.")
        replace_array(cast("Tensor", self), source._array)

    def backward(
        self,
        gradient: Tensor | None = None,
        retain_graph: bool | None = None,
        create_graph: bool = False,
        inputs: Tensor | Sequence[Tensor] | None = None,
    ) -> None:
        """Add this tensor's gradient to the `.grad` of every leaf that it depends on, or only of `inputs`."""
        gradients.backward(cast("Tensor", self), gradient, retain_graph, create_graph, inputs=inputs)
