"""Affine maps."""

from __future__ import annotations

from minitorch._tensor import Tensor
from minitorch.core.basics import named
from minitorch.ops.api import op
from minitorch.ops.checks import broadcasts_to, require_same_dtype
from minitorch.ops.linalg.matrix import matmul
from minitorch.ops.neural.linear import affine
from minitorch.ragged.tensor import applies_to_flat_values

__all__ = ["bilinear", "linear"]


@op
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`, over the last dimension of the input."""
    shape, sizes = input._array.shape, weight._array.shape
    if len(sizes) != 2:
        return matmul(input, weight.t()) if bias is None else matmul(input, weight.t()) + bias
    if shape[-1:] != sizes[1:]:
        raise RuntimeError(
            f"Linear expects {sizes[1]} input features, but got {shape[-1] if shape else 'none'} "
            f"(input shape {shape}). Check the Flatten or view before it."
        )
    if not input._array.dtype is weight._array.dtype is (weight if bias is None else bias)._array.dtype:
        require_same_dtype("linear", input, weight, bias)
    if bias is None:
        return affine.named("MmBackward0" if len(shape) == 2 else "UnsafeViewBackward0")(input, weight, None)
    primitive = affine if len(shape) == 2 else affine.named("ViewBackward0")
    if bias._array.shape == sizes[:1]:
        return primitive(input, weight, bias)
    if not broadcasts_to(bias._array.shape, (*shape[:-1], sizes[0])):
        raise RuntimeError(f"Linear has {sizes[0]} output features, but its bias has shape {bias._array.shape}.")
    return named(affine(input, weight, None) + bias, primitive.grad_fn)


@op
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input1 @ weight[k] @ input2 + bias[k]` for each output feature `k`, over the last dimension of the inputs."""
    if weight.shape[1:] != (*input1.shape[-1:], *input2.shape[-1:]) or input1.shape[:-1] != input2.shape[:-1]:
        raise RuntimeError(
            f"Bilinear expects two inputs of one batch shape with {tuple(weight.shape[1:])} features, but got shapes "
            f"{tuple(input1.shape)} and {tuple(input2.shape)}."
        )
    return linear((input1.unsqueeze(-1) * input2.unsqueeze(-2)).flatten(-2), weight.flatten(1), bias)


applies_to_flat_values(linear, trailing=1)
applies_to_flat_values(bilinear, trailing=1)
