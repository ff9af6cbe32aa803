"""Turning scores into probabilities."""

from __future__ import annotations

import warnings

from minitorch._tensor import Tensor
from minitorch.backend import dtypes
from minitorch.ops.api import op
from minitorch.ops.creation.factories import empty_like, zeros_like
from minitorch.ops.neural import softmax as ops

__all__ = ["gumbel_softmax", "log_softmax", "softmax", "softmin"]


def _chosen(dim: int | None, input: Tensor, function: str, stacklevel: int) -> int:
    """`dim`, or else the one that old programs count on: the channels, if the input is a sample or batch of images."""
    if dim is not None:
        return dim
    dim = 0 if input.ndim in (0, 1, 3) else 1
    warnings.warn(
        f"Implicit dimension choice for {function} is deprecated. It uses dim={dim} here: pass the one you mean.",
        stacklevel=stacklevel,
    )
    return dim


def softmax(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: dtypes.dtype | None = None) -> Tensor:
    """Turn scores into probabilities that sum to 1 along `dim`.

        out[i] = exp(input[i]) / sum over j of exp(input[j])

    Args:
        input: The raw scores.
        dim: The dimension of the classes, usually -1. Leaving it out is deprecated, and warns.
        _stacklevel: Which caller that warning names.
        dtype: The dtype to convert to first.

    Shape:
        (...) -> (...)

    Example:
        >>> F.softmax(torch.tensor([[1.0, 1.0], [0.0, 2.0]]), dim=-1)
        tensor([[0.5000, 0.5000],
                [0.1192, 0.8808]])
    """
    return ops.softmax(input, _chosen(dim, input, "softmax", _stacklevel), dtype)


def softmin(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: dtypes.dtype | None = None) -> Tensor:
    """`softmax(-input)`."""
    return ops.softmax(-input, _chosen(dim, input, "softmin", _stacklevel), dtype)


def log_softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: dtypes.dtype | None = None
) -> Tensor:
    """`log(softmax(input))`, which stays finite where the softmax rounds to 0.

        out[i] = input[i] - log(sum over j of exp(input[j]))

    Args:
        input: The raw scores.
        dim: The dimension of the classes, usually -1. Leaving it out is deprecated, and warns.
        _stacklevel: Which caller that warning names.
        dtype: The dtype to convert to first.

    Shape:
        (...) -> (...)

    Example:
        >>> F.log_softmax(torch.tensor([0.0, 200.0]), dim=-1)
        tensor([-200.,    0.])
    """
    return ops.log_softmax(input, _chosen(dim, input, "log_softmax", _stacklevel), dtype)


@op
def gumbel_softmax(logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1) -> Tensor:
    """A differentiable draw of a class: `softmax((logits + g) / tau)`, for Gumbel noise `g`.

    If `hard`, the result is one-hot, but has the gradient of the soft one.
    """
    if eps != 1e-10:
        warnings.warn("gumbel_softmax() has no use for eps, which is deprecated.", stacklevel=3)
    waits = empty_like(logits.contiguous()).exponential_()
    soft = ops.softmax((logits - waits.log()) / tau, dim)
    if not hard:
        return soft
    return zeros_like(soft).scatter_(dim, soft.argmax(dim, keepdim=True), 1.0) - soft.detach() + soft
