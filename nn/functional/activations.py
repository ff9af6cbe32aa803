"""Activation functions."""

from __future__ import annotations

from minitorch import sigmoid, tanh
from minitorch._tensor import Tensor
from minitorch.ops import pointwise
from minitorch.ops.softmax import log_softmax, softmax

__all__ = ["log_softmax", "relu", "sigmoid", "softmax", "tanh"]


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """`max(input, 0)`."""
    return input.relu_() if inplace else pointwise.relu(input)
