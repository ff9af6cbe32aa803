"""The tensors that a module learns."""

from __future__ import annotations

from minitorch._tensor import Tensor
from minitorch.ops.creation import empty

__all__ = ["Parameter"]


class Parameter(Tensor):
    """A tensor that becomes one of a module's `parameters()` when it is assigned to an attribute.

    It shares the memory of `data`. The results of operations on it are plain tensors.
    """

    _survives_ops = False

    def __init__(self, data: Tensor | None = None, requires_grad: bool = True) -> None:
        data = empty(0) if data is None else data
        if not isinstance(data, Tensor):
            raise TypeError(f"Parameter expects a Tensor, but got {type(data).__name__}. Use minitorch.tensor(...).")
        self._array, self._writes = data._array, data._writes
        self._node = self._view = None
        self.requires_grad = requires_grad

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"
