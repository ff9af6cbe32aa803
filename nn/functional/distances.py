"""How near vectors are to each other."""

from __future__ import annotations

from minitorch import broadcast_tensors, cdist, triu_indices
from minitorch._tensor import Tensor
from minitorch.core.basics import named
from minitorch.linalg import vector_norm
from minitorch.ops.api import op
from minitorch.ops.checks import require_inexact
from minitorch.ops.operands import promote
from minitorch.ragged.tensor import implements

__all__ = ["cosine_similarity", "pairwise_distance", "pdist"]


def _direction(x: Tensor, dim: int, eps: float) -> Tensor:
    length = vector_norm(x, 2, dim, keepdim=True)
    return x / (length + (length.clamp(min=eps) - length).detach())


def _cosine(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    x1, x2 = broadcast_tensors(x1, x2)
    return (_direction(x1, dim, eps) * _direction(x2, dim, eps)).sum(dim)


@op
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """`x1 · x2 / (|x1| * |x2|)` along `dim`, where each length counts as at least `eps`."""
    x1, x2 = promote((x1, x2))
    require_inexact(x1, "cosine_similarity")
    return _cosine(x1, x2, dim, eps)


@op
def pairwise_distance(x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False) -> Tensor:
    """The `p`-norm of `x1 - x2 + eps` along the last dimension."""
    return named(vector_norm(x1 - x2 + eps, p, -1, keepdim), "NormBackward1")


@op
def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """The `p`-norm distance between each two rows of a matrix, in the order (0, 1), (0, 2), ..., (1, 2), ..."""
    if input.ndim != 2 or p < 0:
        raise RuntimeError(f"pdist() takes a matrix and p of at least 0, but got {tuple(input.shape)} and p={p}.")
    first, second = triu_indices(len(input), len(input), 1, device=input.device)
    return named(cdist(input, input, p, "donot_use_mm_for_euclid_dist")[first, second], "PdistBackward0")


implements(cosine_similarity)(_cosine)
implements(pairwise_distance)(lambda x1, x2, p=2.0, eps=1e-6, keepdim=False: vector_norm(x1 - x2 + eps, p, -1, keepdim))
