"""The graph. A node stands for one tensor, and knows how to pass its gradient to the nodes before it.

Nodes hold arrays and older nodes, and never a tensor. So the graph has no cycles, and is freed the moment
its last tensor is.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Sequence, Set
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from .state import tick

if TYPE_CHECKING:
    from .._tensor import Tensor
    from ..backend.arrays import Array, Shape
    from ..backend.dtypes import Storage

Gradient: TypeAlias = Any
"""What travels between nodes: an array, a Tensor under `create_graph`, a `Compact`, or on the way to a node
with several outputs, a dict from output number to one of those."""

Shares: TypeAlias = Iterable[tuple["Node", Gradient]]
Hook: TypeAlias = Callable[["Tensor"], "Tensor | None"]


class Pass(NamedTuple):
    """The terms of one backward pass."""

    wanted: Set[Node] | None  # the nodes that need a gradient; None for all
    retain_graph: bool
    create_graph: bool

    def wants(self, node: Node | None) -> bool:
        return node is not None and (self.wanted is None or node in self.wanted)


class Node:
    """One tensor's place in the graph."""

    name: str
    parents: Sequence[Node | None] = ()
    hooks: dict[int, Hook] | None = None
    holder: weakref.ref[Tensor] | None = None  # the tensor, if any, that keeps this gradient as `.grad`
    dated = 0  # for a node made after the event that it stands for, the time of that event

    def __init__(self, name: str, parents: Sequence[Node | None], output: Array | None) -> None:
        """A node for the array `output`, or if that is None, for several outputs that each have a `Port`."""
        self.name = name
        self.parents = parents
        self.order = tick()
        self.describe(output)

    def describe(self, output: Array | None) -> None:
        """Note the shape and dtype that gradients arriving here must have."""
        self.shape: Shape | None = None if output is None else output.shape
        self.dtype: Storage | None = None if output is None else output.dtype

    def operands(self) -> Sequence[Node | None]:
        """The parents, without the places of arguments that could never have a gradient."""
        return self.parents

    def backward(self, grad: Gradient, terms: Pass) -> Shares:
        """Each wanted parent with its share of `grad`.

        The engine takes over a share that owns its memory, and adds to it in place. Return a view of an
        array that something else still uses.
        """
        return ()


class Leaf(Node):
    """Where the graph begins: a tensor that the user asked gradients for."""

    after_deposit: dict[int, Callable[[Tensor], object]] | None = None  # hooks that run once `.grad` is up to date

    def __init__(self, tensor: Tensor) -> None:
        super().__init__("AccumulateGrad", (), tensor._array)
        self.holder = weakref.ref(tensor)


class Port(Node):
    """One output of an operation that has several."""

    def __init__(self, source: Node, number: int, output: Array) -> None:
        super().__init__(source.name, (source,), output)
        self.source = source
        self.number = number
        self.dated = source.order

    def backward(self, grad: Gradient, terms: Pass) -> Shares:
        return [(self.source, {self.number: grad})] if terms.wants(self.source) else ()


def is_differentiable(array: Array) -> bool:
    """Whether `array` holds floats or complex numbers."""
    storage = array.dtype
    return storage.kind == "f" or (storage.kind not in "biuO" and storage.names is None)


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


def operation_name(node_name: str) -> str:
    """The name of the operation behind a node: `Mul` for `MulBackward0`."""
    return node_name.partition("Backward")[0]


def label(result: Tensor, name: str) -> Tensor:
    """Give a newly computed result the `grad_fn` name that PyTorch prints for it."""
    node = result._node
    if node is not None and node is not result._leaf:
        (node.source if isinstance(node, Port) else node).name = name
    return result
