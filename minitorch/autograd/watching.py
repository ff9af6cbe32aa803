"""What a `GradientTape` watches: constants that it lends a node to, and the variables that it sees used."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..core.graph import Leaf, Node
from ..core.mode import Interpreter
from ..core.mutation import set_requires_grad
from ..core.primitive import Primitive, Trait
from ..core.state import is_tensor

if TYPE_CHECKING:
    from .._tensor import Tensor
    from ..core.views import View

_loans: dict[Node, tuple[set[object], View | None]] = {}  # the tapes that need the node, and the view set aside
_lending = threading.Lock()


def lend_node(tensor: Tensor, tape: object) -> Node:
    """The node of `tensor`. A constant has one only until every tape that asked has called `recall_node`."""
    with _lending:
        view, constant = tensor._view, tensor._history() is None
        if constant:
            set_requires_grad(tensor, True)
        node = tensor._node
        assert node is not None
        if constant:
            _loans[node] = set(), view
        if node in _loans:
            _loans[node][0].add(tape)
        return node


def recall_node(tensor: Tensor, node: Node, tape: object) -> None:
    """Undo `lend_node`."""
    with _lending:
        if node in _loans:
            tapes, view = _loans[node]
            tapes.discard(tape)
            if not tapes:
                del _loans[node]
                tensor._node, tensor._view = None, view


def is_variable(node: Node) -> bool:
    """Whether the node's tensor requires gradients in its own right, and not because a tape watches it."""
    tensor = node.holder() if isinstance(node, Leaf) and node.holder else None
    return node not in _loans and (tensor is None or tensor._node is node)


class VariablesUsed(Interpreter):
    """Collects the leaves that require gradients as they are computed with."""

    passive = True

    def __init__(self) -> None:
        self.found: dict[Node, Tensor] = {}

    def call(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        if primitive.differentiable or Trait.CUSTOM in primitive.traits:
            for arg in args:
                if is_tensor(arg) and (leaf := arg._leaf) and leaf is arg._node:
                    self.note(leaf, arg)
        return primitive(*args)

    def note(self, node: Node, tensor: Tensor) -> None:
        if isinstance(node, Leaf) and node not in _loans:
            self.found[node] = tensor
