"""`grad_fn`: a window on a node, for looking at the graph."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..backend.errors import released_error
from ..backend.spelling import qualified
from ..core.graph import Leaf, Node, OutputNode
from ..core.mode import GradMode
from ..core.op_nodes import JointNode, OpNode
from ..core.vjp import OUT

if TYPE_CHECKING:
    from . import Tensor

_open: weakref.WeakValueDictionary[int, GradFn] = weakref.WeakValueDictionary()
_SECOND_OPERANDS = {"Bmm": "mat2", "Dot": "tensor", "Mm": "mat2", "Mv": "vec", "Pow": "exponent"}


class GradFn:
    """One operation in the graph. Its class has the operation's name, as in PyTorch."""

    def __init__(self, node: Node) -> None:
        self._node = node

    def name(self) -> str:
        return self._node.name

    @property
    def next_functions(self) -> tuple[tuple[GradFn | None, int], ...]:
        """For each input, the operation that computed it and which of that one's outputs it was."""
        return tuple(
            (grad_fn_of(parent), parent.number if isinstance(parent, OutputNode) else 0)
            for parent in _operands(self._node)
        )

    @property
    def variable(self) -> Tensor | None:
        """The leaf tensor that an AccumulateGrad stands for."""
        if not isinstance(self._node, Leaf):
            raise AttributeError(f"{self.name()} has no variable: only AccumulateGrad does.")
        return self._node.holder() if self._node.holder else None

    def __getattr__(self, name: str) -> Any:
        """`_saved_self` and the like are what the node keeps for backward. A custom Function's shows its `ctx`."""
        if name.startswith("_saved_") and name in (places := _saved_places(node := worker_of(self._node))):
            return _saved_value(node, places[name])
        if name.startswith("_") or not hasattr(self._node, "ctx"):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}.")
        return getattr(self._node.ctx, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_saved_places(worker_of(self._node))]

    def __repr__(self) -> str:
        name = qualified(f"autograd.function.{self.name()}") if hasattr(self._node, "ctx") else self.name()
        return f"<{name} object at {id(self):#x}>"


def worker_of(node: Node) -> Node:
    """The node that does the work of `node`, which may only stand for an output or give an operation its name."""
    while isinstance(node, OutputNode) or (isinstance(node, OpNode) and node.primitive.name == "identity"):
        node = node.parents[0] or node
    return node


def _operands(node: Node) -> Sequence[Node | None]:
    """A node's parents, without the places of arguments that could never have a gradient."""
    node = worker_of(node)
    if isinstance(node, OpNode):
        parents = [parent for parent, vjp in zip(node.parents, node.primitive.vjps) if vjp is not None]
        return [parents[place] for place in node.primitive.shown_order or range(len(parents))]
    if isinstance(node, JointNode):
        return [parent for parent, version in zip(node.parents, node.versions) if version is not None]
    return node.parents


def _saved_places(node: Node) -> dict[str, int]:
    """The attribute for each value that a node's vjps read. The operands and the result have PyTorch's names."""
    if not isinstance(node, OpNode | JointNode) or hasattr(node, "ctx"):
        return {}
    primitive, other = node.primitive, _SECOND_OPERANDS.get(node.title, "other")
    names = [{"x": "self", "y": other}.get(name, name) for name in primitive.arguments]
    reads = {place for vjp in (*primitive.vjps, primitive.joint_vjp) if vjp for place in vjp.reads}
    return {f"_saved_{'result' if place == OUT else names[place]}": place for place in reads if place >= OUT}


def _saved_value(node: Node, place: int) -> object:
    """None if only the gradient of an input that needs none would have read it."""
    assert isinstance(node, OpNode | JointNode)
    if node.saved is None:
        raise released_error(node.name)
    kept = [each[1:] for each in node.saved] if isinstance(node, OpNode) else [(node.vjp, node.saved)]
    for vjp, values in kept:
        if place in vjp.reads:
            node.check_unchanged([place])
            with GradMode(True):
                (value,) = node.as_tensors([place], [values[vjp.reads.index(place)]])
            if not isinstance(leaf := node.parents[place] if place >= 0 else None, Leaf):
                return value
            owner = leaf.holder() if leaf.holder else None
            return owner if owner is not None and owner._writes is value._writes else value.detach().requires_grad_()
    return None


@functools.cache
def _named(name: str) -> type[GradFn]:
    return type(name, (GradFn,), {})


def grad_fn_of(node: Node | None) -> GradFn | None:
    """The window on `node`: the same object for as long as anyone holds it."""
    if node is None:
        return None
    node = node.source if isinstance(node, OutputNode) else node
    return _open.setdefault(node.order, _named(node.name)(node))
