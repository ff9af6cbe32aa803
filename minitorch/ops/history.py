"""A tensor's place in the graph: leaving it, and the gradient that it keeps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..core import basics
from ..core.indexed import SparseRows
from ..core.primitive import effect
from ..core.state import wrap

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = ["detach", "detach_"]


def detach(input: Tensor) -> Tensor:
    """A tensor that shares `input`'s memory but not its history, so that no gradient flows through it.

    Args:
        input: The tensor to treat as a constant. It keeps its own history.

    Shape:
        (...) -> (...)

    Example:
        >>> x = torch.tensor(3.0, requires_grad=True)
        >>> (x * x.detach()).backward()  # the derivative of x * 3
        >>> x.grad
        tensor(3.)
    """
    return basics.detach(input)


def detach_(input: Tensor) -> Tensor:
    """Cut `input` itself off from its history, leaving a leaf that needs no gradient."""
    if input._base is not None:
        raise RuntimeError("A view shares its history with its base, so it can't be detached in place. Use .detach().")
    _forget_history(input)
    return input


@effect
def _forget_history(tensor: Tensor) -> None:
    if tensor._node is not None and tensor.retains_grad:
        tensor._node.holder = None
    tensor._node = tensor._view = None


@effect
def get_data(tensor: Tensor) -> Tensor:
    """`tensor.data`: the same memory, with no history and a count of writes of its own."""
    return wrap(tensor._array.view())


@effect
def get_grad(tensor: Tensor) -> Tensor | SparseRows | None:
    """`tensor.grad`, as it is stored."""
    return tensor._grad


@effect
def set_grad(tensor: Tensor, grad: Tensor | SparseRows | None) -> None:
    """`tensor.grad = grad`, unchecked."""
    tensor._grad = grad


@effect
def clear_grads(tensors: Sequence[Tensor], set_to_none: bool) -> None:
    """Drop each tensor's `.grad`, or else zero it. A sparse one is always dropped."""
    for tensor in tensors:
        grad = tensor._grad
        if set_to_none or grad is None or isinstance(grad, SparseRows):
            tensor._grad = None
        else:
            tensor._grad = (grad.detach() if grad.requires_grad else grad).zero_()
