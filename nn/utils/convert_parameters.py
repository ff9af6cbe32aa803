"""A model's parameters as one long vector, and back."""

from __future__ import annotations

from collections.abc import Iterable

from minitorch._tensor import Tensor
from minitorch.ops.shape.join import cat

__all__ = ["parameters_to_vector", "vector_to_parameters"]


def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    """The parameters flattened and joined. Gradients flow back to them."""
    return cat([param.reshape(-1) for param in parameters])


def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """Make each parameter's data the next piece of `vec`, whose memory it then shares."""
    if not isinstance(vec, Tensor):
        raise TypeError(f"Expected a tensor of values, but got {type(vec).__name__}. Use as_tensor().")
    params = list(parameters)
    if (needed := sum(param.numel() for param in params)) > vec.numel():
        raise RuntimeError(f"The parameters have {needed} elements, but the vector has only {vec.numel()}.")
    start = 0
    for param in params:
        param.data = vec.detach()[start : start + param.numel()].view(param.shape)
        start += param.numel()
