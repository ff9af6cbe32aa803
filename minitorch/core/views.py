"""Views: tensors that share another's memory.

A view remembers its base and the chain of operations that led from there. When a write gives the base a new history,
the view gets its own by replaying the chain, the next time that it is used.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .graph import Gradient, InputGradients, Leaf, Node, Options, set_history
from .mode import GradMode, mode
from .state import TensorState, Value

if TYPE_CHECKING:
    from .._tensor import Tensor
    from .primitive import Primitive


class ViewChain:
    """The operations that lead from a base to a view: those of `earlier`, then `primitive(..., *options)`."""

    def __init__(self, earlier: ViewChain | None, primitive: Primitive, options: Sequence[Any]) -> None:
        self.earlier = earlier
        self.primitive = primitive
        self.options = options
        self.length: int = 1 if earlier is None else earlier.length + 1

    def replay(self, base: Value) -> Value:
        """The same view of another tensor, or array, of the base's shape."""
        links = [self]
        while links[-1].earlier is not None:
            links.append(links[-1].earlier)
        for link in reversed(links):
            base = link.primitive(base, *link.options)
        return base


class View:
    """The link from a tensor to the base whose memory it shares."""

    def __init__(self, source: Tensor, primitive: Primitive, options: Sequence[Any]) -> None:
        earlier = source._view
        self.origin: Tensor = source if earlier is None else earlier.origin
        self.chain: ViewChain = ViewChain(earlier.chain if earlier else None, primitive, options)
        self.writes_seen = source._writes.count
        self.base_node = source._node if earlier is None else self.base._node
        # A view taken under no_grad is cut off from the history of its base.
        self.cut_off: bool = (source._node is not None and not mode.recording) or bool(earlier and earlier.cut_off)

    @property
    def base(self) -> Tensor:
        """The tensor that owns the history. An origin reshaped in place has become a view in its turn."""
        return base_of(self.origin)

    def refresh(self, tensor: TensorState) -> None:
        """Give `tensor`, this view's owner, the history that its base has now."""
        if self.writes_seen == tensor._writes.count:
            return
        self.writes_seen = tensor._writes.count
        if self.cut_off and tensor._node is not None:
            set_history(tensor, _Invalid("Invalid", (tensor._node,), tensor._array))
        base = self.base
        if base._node is self.base_node or base._node is None or isinstance(base._node, Leaf) or self.cut_off:
            return
        self.base_node = base._node
        with GradMode(True):
            node = self.chain.replay(base)._node
        set_history(tensor, node)
        while node is not None and node is not base._node:
            node.dated = base._node.order
            node = node.parents[0]


def base_of(tensor: Tensor) -> Tensor:
    """The base of a view. Any other tensor is its own."""
    return tensor if tensor._view is None else tensor._view.base


class _Invalid(Node):
    """Stands for an input that a custom Function returned, once it has been written: its history cannot be replayed."""

    def backward(self, grad: Gradient, options: Options) -> InputGradients:
        if not options.wants(self.parents[0]):
            return ()
        raise RuntimeError(
            "A custom Function returned its input, or a view of it, and that memory was then changed in place. "
            "Return a .clone() from forward(), or change a .clone()."
        )
