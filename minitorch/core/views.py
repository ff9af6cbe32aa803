"""Views: tensors that share another's memory.

A view remembers its base and the operations that led from there. When a write gives the base a new history,
the view gets its own by replaying them, the next time that it is used.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ..backend.arrays import same_buffer
from .graph import Gradient, Leaf, Node, Pass, Shares
from .mode import enable_grad, mode
from .op_nodes import Step
from .primitive import Primitive
from .state import TensorState, Value, wrap

if TYPE_CHECKING:
    from .._tensor import Tensor


class Route:
    """The operations that lead from a base to a view: those of `earlier`, then `primitive(..., *options)`."""

    def __init__(self, earlier: Route | None, primitive: Primitive, options: Sequence[Any]) -> None:
        self.earlier = earlier
        self.primitive = primitive
        self.options = options

    def replay(self, base: Value) -> Value:
        """The same view of another tensor, or array, of the base's shape."""
        legs = [self]
        while legs[-1].earlier is not None:
            legs.append(legs[-1].earlier)
        for leg in reversed(legs):
            base = leg.primitive(base, *leg.options)
        return base


class View:
    """The link from a tensor to the base whose memory it shares."""

    def __init__(self, source: Tensor, primitive: Primitive, options: Sequence[Any]) -> None:
        earlier = source._view
        self.origin: Tensor = source if earlier is None else earlier.origin
        self.route: Route = Route(earlier.route if earlier else None, primitive, options)
        self.writes_seen = source._writes.count
        self.base_node = self.base._node
        # A view taken under no_grad is cut off from the history of its base.
        self.cut_off: bool = (source._node is not None and not mode.recording) or bool(earlier and earlier.cut_off)

    @property
    def base(self) -> Tensor:
        """The tensor that owns the history. An origin reshaped in place has become a view in its turn."""
        base = self.origin
        return base if base._view is None else base._view.base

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
        with enable_grad():
            node = self.route.replay(base)._node
        set_history(tensor, node)
        while node is not None and node is not base._node:
            node.dated = base._node.order
            node = node.parents[0]


class _Invalid(Node):
    """Stands for an input that a custom Function returned, once it has been written: its history cannot be replayed."""

    def backward(self, grad: Gradient, terms: Pass) -> Shares:
        if not terms.wants(self.parents[0]):
            return ()
        raise RuntimeError(
            "A custom Function returned its input, or a view of it, and that memory was then changed in place. "
            "Return a .clone() from forward(), or change a .clone()."
        )


class ViewPrimitive(Primitive):
    """A primitive whose result shares the memory of its first argument, the only tensor that it takes."""

    def __init__(self, name: str, forward: Callable[..., Any], x: Callable[..., Any], holomorphic: bool = True) -> None:
        super().__init__(name, forward, holomorphic, x=x)

    def finish(self, args: Sequence[Any], values: list[Any], output: Any, kind: type[Any], record: bool) -> Tensor:
        source = args[0]
        result = wrap(output, kind, None, source._writes)
        result._view = View(source, self, args[1:])
        if record:
            self.complete(values, None, output)
            result._node = Step(self, args, values, result)
        return result


class ViewOrCopy(ViewPrimitive):
    """A primitive that gives a view if the strides allow one, and a copy if not."""

    def finish(self, args: Sequence[Any], values: list[Any], output: Any, kind: type[Any], record: bool) -> Tensor:
        shared = same_buffer(output, values[0]) or not output.size
        return (ViewPrimitive if shared else Primitive).finish(self, args, values, output, kind, record)


def set_history(tensor: TensorState, new: Node | None) -> None:
    """Give `tensor` a new node. If it was keeping its gradient, it keeps the new node's instead."""
    old = tensor._node
    if old is not None and new is not None and old is not new and old.holder is not None:
        new.holder, old.holder = old.holder, None
    tensor._node = new
