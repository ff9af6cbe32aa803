"""What a tensor carries: its array, its place in the graph, and a record of writes to its memory."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, TypeGuard

if TYPE_CHECKING:
    import weakref

    from .._tensor import Tensor
    from ..backend.arrays import Array, Index
    from .graph import Leaf, Node
    from .indexed import SparseRows
    from .views import View

Value: TypeAlias = "Tensor"
"""A Tensor or a bare array. A vjp may get either, so it keeps to operators, `shape`, `ndim` and primitives."""

tick = itertools.count(1).__next__
"""The clock. Every node and every write takes the next number, which tells which came first."""


class Version:
    """The writes to one block of memory. All the tensors that share the block share this."""

    count = 0
    written_at = 0
    writer = (0, "")  # the number of a write and the line that made it, noted by anomaly detection
    latest_write: ClassVar[list[int]] = [0]  # to any block: if older than a node, it has nothing to check

    def bump(self) -> None:
        self.count += 1
        self.written_at = now = tick()
        if now > self.latest_write[0]:  # another thread may have written since `tick` returned
            self.latest_write[0] = now


def bump_all(*tensors: TensorState) -> None:
    """`Version.bump` for each of many tensors, as one event."""
    now = tick()
    for tensor in tensors:
        version = tensor._writes
        version.count += 1
        version.written_at = now
    Version.latest_write[0] = max(now, Version.latest_write[0])


class TensorState:
    """The part of `Tensor` that the core works with."""

    _array: Array
    _writes: Version
    _node: Node | None  # where this tensor's gradient goes; None if it needs none
    _leaf: Leaf | None = None  # outlasts `requires_grad_(False)`, so that hooks do
    _view: View | None
    _grad: Tensor | SparseRows | None = None
    _successor: weakref.ref[Tensor] | None = None  # the tensor that this one was, before a `t_()` or the like

    _plain: ClassVar[type[Tensor]]  # Tensor itself, which is defined in a higher layer
    _survives_ops: ClassVar[bool] = False  # whether results computed from this class have this class

    def _history(self) -> Node | None:
        """This tensor's node, brought up to date if it is a view whose base has been written."""
        if self._view is not None:
            self._view.refresh(self)
        return self._node


def wrap(
    array: Array, kind: type[Tensor] | None = None, node: Node | None = None, writes: Version | None = None
) -> Tensor:
    """A tensor around `array`, which is not copied."""
    tensor = object.__new__(kind or TensorState._plain)
    tensor._array = array
    tensor._writes = writes or Version()
    tensor._node = node
    tensor._view = None
    return tensor


def unwrap(value: Any) -> Any:
    """A tensor's array. Anything else passes through."""
    return value._array if isinstance(value, TensorState) else value


def unwrap_each(values: Index) -> Index:
    return tuple([value._array if isinstance(value, TensorState) else value for value in values])


def is_tensor(obj: object) -> TypeGuard[Tensor]:
    """Whether `obj` is a Tensor."""
    return isinstance(obj, TensorState)


def result_class(tensor: Tensor) -> type[Tensor]:
    """The class of results computed from `tensor`."""
    return type(tensor) if tensor._survives_ops else TensorState._plain
