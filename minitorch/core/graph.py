"""The graph. A node stands for one tensor, and knows how to pass its gradient to the nodes before it.

Nodes hold arrays and older nodes, and never a tensor. So the graph has no cycles, and is freed the moment
its last tensor is.
"""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from .freeing import free_in_turn
from .state import TensorState, tick

if TYPE_CHECKING:
    from .._tensor import Tensor
    from ..backend.arrays import Array, Shape
    from ..backend.dtypes import Storage

Gradient: TypeAlias = Any
"""What travels between nodes: an array, a Tensor, an `IndexedGradient`, or on the way to a node with several
outputs, a dict from output number to one of those."""

InputGradients: TypeAlias = Sequence[tuple["Node", Gradient]]
Hook: TypeAlias = Callable[["Tensor"], "Tensor | None"]


class Options(NamedTuple):
    """The options of one backward pass."""

    wanted: Set[Node] | None  # the nodes that need a gradient; None for all
    retain_graph: bool
    create_graph: bool

    def wants(self, node: Node | None) -> bool:
        return node is not None and (self.wanted is None or node in self.wanted)


class Node:
    """One tensor's place in the graph."""

    hooks: dict[int, Hook] | None = None
    holder: weakref.ref[Tensor] | None = None  # the tensor, if any, that keeps this gradient as `.grad`
    dated = 0  # for a node made after the event that it stands for, the time of that event

    if sys.platform == "emscripten":
        __del__ = free_in_turn

    def __init__(self, name: str, parents: Sequence[Node | None], output: Array | None) -> None:
        """A node for the array `output`, or if that is None, for several outputs that each have an `OutputNode`."""
        self.name = name
        self.parents = parents
        self.order = tick()
        self.describe(output)

    def describe(self, output: Array | None) -> None:
        """Note the shape and dtype that gradients arriving here must have."""
        self.shape: Shape | None = None if output is None else output.shape
        self.dtype: Storage | None = None if output is None else output.dtype

    @property
    def title(self) -> str:
        """The name of the operation: `Mul` for `MulBackward0`."""
        return self.name.partition("Backward")[0]

    def backward(self, grad: Gradient, options: Options) -> InputGradients:
        """Each wanted parent with its gradient. The engine may add into an array that is not a view."""
        return ()


class Leaf(Node):
    """Where the graph begins: a tensor that the user asked gradients for."""

    after_accumulating: dict[int, Callable[[Tensor], object]] | None = None  # hooks for when `.grad` is up to date

    def __init__(self, tensor: Tensor) -> None:
        super().__init__("AccumulateGrad", (), tensor._array)
        self.holder = weakref.ref(tensor)


class OutputNode(Node):
    """One output of an operation that has several."""

    def __init__(self, source: Node, number: int, output: Array) -> None:
        super().__init__(source.name, (source,), output)
        self.source = source
        self.number = number
        self.dated = source.order

    def backward(self, grad: Gradient, options: Options) -> InputGradients:
        return [(self.source, {self.number: grad})] if options.wants(self.source) else ()


def is_differentiable(array: Array) -> bool:
    """Whether `array` holds floats or complex numbers."""
    storage = array.dtype
    return storage.kind == "f" or (storage.kind not in "biuO" and storage.names is None)


def set_history(tensor: TensorState, new: Node | None) -> None:
    """Give `tensor` a new node. If it was keeping its gradient, it keeps the new node's instead."""
    old = tensor._node
    if old is not None and new is not None and old is not new and old.holder is not None:
        new.holder, old.holder = old.holder, None
    tensor._node = new


def ancestors(nodes: Iterable[Node | None]) -> Iterator[Node]:
    """These nodes and all those before them, each once."""
    waiting = list(nodes)
    seen: set[Node] = set()
    while waiting:
        if (node := waiting.pop()) is not None and node not in seen:
            yield node
            seen.add(node)
            waiting += node.parents
