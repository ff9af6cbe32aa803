"""Fully connected layers."""

from __future__ import annotations

import math

from minitorch._tensor import Tensor
from minitorch.backend import devices, dtypes
from minitorch.ops.creation.factories import empty

from .. import functional as F
from .. import init
from ..parameter import Parameter
from .module import Module

__all__ = ["Bilinear", "Identity", "Linear"]


class Linear(Module):
    """A fully connected layer, over the last dimension of the input.

        out = input @ weight.T + bias

    Args:
        in_features: The length of each input vector.
        out_features: The length of each output vector.
        bias: Whether to learn a bias.
        device, dtype: Those of the parameters.

    Shape:
        (..., in_features) -> (..., out_features)
        `weight` is (out_features, in_features), and `bias` (out_features,).

    Example:
        >>> tuple(nn.Linear(4, 2)(torch.ones(5, 4)).shape)
        (5, 2)
    """

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
    ) -> None:
        super().__init__()
        self.in_features = in_features
        self.out_features = out_features
        self.weight, self.bias = _unfilled((out_features, in_features), bias, device, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the weight and the bias uniformly from ±1 / sqrt(in_features)."""
        _draw(self.weight, self.bias)

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, out_features={self.out_features}, bias={self.bias is not None}"


class NonDynamicallyQuantizableLinear(Linear):
    """`Linear`, under the name that PyTorch prints for the output of `MultiheadAttention`."""


class Bilinear(Module):
    """`input1 @ weight[k] @ input2 + bias[k]` for each output feature `k`."""

    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        bias: bool = True,
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
    ) -> None:
        super().__init__()
        self.in1_features = in1_features
        self.in2_features = in2_features
        self.out_features = out_features
        self.weight, self.bias = _unfilled((out_features, in1_features, in2_features), bias, device, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the weight and the bias uniformly from ±1 / sqrt(in1_features)."""
        _draw(self.weight, self.bias)

    def forward(self, input1: Tensor, input2: Tensor) -> Tensor:
        return F.bilinear(input1, input2, self.weight, self.bias)

    def extra_repr(self) -> str:
        sizes = f"in1_features={self.in1_features}, in2_features={self.in2_features}, out_features={self.out_features}"
        return f"{sizes}, bias={self.bias is not None}"


class Identity(Module):
    """Returns its input. It takes any arguments, so that it can stand in for any layer."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__()

    def forward(self, input: Tensor) -> Tensor:
        return input


def _unfilled(
    shape: tuple[int, ...], bias: bool, device: devices.DeviceLike | None, dtype: dtypes.dtype | None
) -> tuple[Parameter, Parameter | None]:
    weight = Parameter(empty(shape, device=device, dtype=dtype))
    return weight, Parameter(weight.new_empty(shape[:1])) if bias else None


def _draw(weight: Parameter, bias: Parameter | None) -> None:
    bound = 1 / math.sqrt(weight.shape[1]) if weight.shape[1] else 0
    init.uniform_(weight, -bound, bound)
    if bias is not None:
        init.uniform_(bias, -bound, bound)
