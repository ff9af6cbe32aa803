"""Tables of learned vectors."""

from __future__ import annotations

from typing import Any, Self

from minitorch._tensor import Tensor
from minitorch.backend import devices, dtypes
from minitorch.ops.creation import empty
from minitorch.ragged import RaggedTensor

from .. import functional as F
from .. import init
from ..parameter import Parameter
from .module import Module

__all__ = ["Embedding", "EmbeddingBag"]


class _Table(Module):
    """A vector for each id from 0 to `num_embeddings - 1`."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        *,
        sparse: bool = False,
        _weight: Tensor | None = None,
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
    ) -> None:
        super().__init__()
        self.num_embeddings = num_embeddings
        self.embedding_dim = embedding_dim
        self.sparse = sparse
        self.weight = Parameter(
            empty(num_embeddings, embedding_dim, device=device, dtype=dtype) if _weight is None else _weight
        )
        if _weight is None:
            self.reset_parameters()

    @classmethod
    def from_pretrained(cls, embeddings: Tensor, freeze: bool = True, **options: Any) -> Self:
        """A layer around the given table, which it trains only without `freeze`."""
        layer = cls(*embeddings.shape, _weight=embeddings, **options)
        layer.weight.requires_grad = not freeze
        return layer

    def reset_parameters(self) -> None:
        init.normal_(self.weight)

    def extra_repr(self) -> str:
        return f"{self.num_embeddings}, {self.embedding_dim}"


class Embedding(_Table):
    """Looks up a vector for each id. With `sparse`, the gradient holds only the rows that were used."""

    def forward(self, input: Tensor) -> Tensor:
        return F.embedding(input, self.weight, sparse=self.sparse)


class EmbeddingBag(_Table):
    """Looks up the vectors of each bag of ids and pools them, without ever holding them all."""

    def __init__(self, num_embeddings: int, embedding_dim: int, *, mode: str = "mean", **options: Any) -> None:
        super().__init__(num_embeddings, embedding_dim, **options)
        self.mode = mode

    def forward(self, input: Tensor | RaggedTensor, offsets: Tensor | None = None) -> Tensor:
        return F.embedding_bag(input, self.weight, offsets, mode=self.mode, sparse=self.sparse)
