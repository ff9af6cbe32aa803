"""Activation functions."""

from __future__ import annotations

import math

from minitorch import sigmoid, tanh
from minitorch._tensor import Tensor
from minitorch.ops import pointwise
from minitorch.ops.softmax import log_softmax, softmax

__all__ = ["gelu", "log_softmax", "relu", "sigmoid", "softmax", "tanh"]


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """`max(input, 0)`."""
    return input.relu_() if inplace else pointwise.relu(input)


def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """`input` times the standard normal distribution function of it."""
    if approximate == "tanh":
        return 0.5 * input * (1 + tanh(math.sqrt(2 / math.pi) * (input + 0.044715 * input * input * input)))
    return 0.5 * input * (1 + (input * math.sqrt(0.5)).erf())
