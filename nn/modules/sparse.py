"""Tables of learned vectors."""

from __future__ import annotations

from typing import Self

from minitorch import empty, no_grad
from minitorch._tensor import Tensor
from minitorch.backend import devices, dtypes
from minitorch.ragged import RaggedTensor

from .. import functional as F
from .. import init
from ..functional.lookup import padding_row
from ..parameter import Parameter
from .module import Module

__all__ = ["Embedding", "EmbeddingBag"]

_DEFAULTS = {"padding_idx": None, "max_norm": None, "norm_type": 2, "scale_grad_by_freq": False, "sparse": False}


class _Table(Module):
    """A vector for each id from 0 to `num_embeddings - 1`."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
    ) -> None:
        super().__init__()
        self.num_embeddings = num_embeddings
        self.embedding_dim = embedding_dim
        self.padding_idx = padding_row(padding_idx, num_embeddings)
        self.max_norm = max_norm
        self.norm_type = norm_type
        self.scale_grad_by_freq = scale_grad_by_freq
        self.sparse = sparse
        shape = (num_embeddings, embedding_dim)
        if _weight is not None and _weight.shape != shape:
            raise AssertionError(f"The table should have shape {shape}, but the one given has {tuple(_weight.shape)}.")
        self.weight = Parameter(empty(shape, device=device, dtype=dtype) if _weight is None else _weight, not _freeze)
        if _weight is None:
            self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the vectors from the standard normal distribution, except for the padding's, which is zero."""
        init.normal_(self.weight)
        if self.padding_idx is not None:
            with no_grad():
                self.weight[self.padding_idx] = 0

    def _described(self, *options: str) -> str:
        """The sizes, and those of the `options` that are not at their defaults."""
        changed = [f"{name}={value!r}" for name in options if (value := getattr(self, name)) != _DEFAULTS.get(name)]
        return ", ".join([str(self.num_embeddings), str(self.embedding_dim), *changed])


def _sizes(embeddings: Tensor) -> tuple[int, int]:
    if embeddings.ndim != 2:
        raise AssertionError(f"from_pretrained() needs a matrix with a row for each id, not {tuple(embeddings.shape)}.")
    return embeddings.shape[0], embeddings.shape[1]


class Embedding(_Table):
    """Looks up a learned vector for each id, in a dense or a ragged tensor: see `functional.embedding`.

        out[..., :] = weight[input[...], :]

    Args:
        num_embeddings: The number of ids, which run from 0.
        embedding_dim: The length of each vector.
        padding_idx: An id whose vector starts as zeros and gets no gradient.
        max_norm: Vectors that are looked up and are longer than this are first shortened, in place.
        norm_type: The p of the p-norm that measures that length.
        scale_grad_by_freq: Whether to divide each vector's gradient by how often the input has its id.
        sparse: Whether the gradient holds only the rows that were used.
        _weight, _freeze: The table to start from, and whether it stays fixed. Use `from_pretrained` for these.
        device, dtype: Those of the parameter.

    Shape:
        Integers of (...) -> (..., embedding_dim)
        `weight` is (num_embeddings, embedding_dim).

    Example:
        >>> table = nn.Embedding(100, 8)
        >>> tuple(table(torch.tensor([[5, 99, 0], [7, 7, 1]])).shape)
        (2, 3, 8)
    """

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
    ) -> Self:
        """A layer around the given table, which it trains only without `freeze`."""
        return cls(
            *_sizes(embeddings), padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse, embeddings, freeze
        )

    def forward(self, input: Tensor) -> Tensor:
        limit = self.max_norm, self.norm_type
        return F.embedding(input, self.weight, self.padding_idx, *limit, self.scale_grad_by_freq, self.sparse)

    def extra_repr(self) -> str:
        return self._described(*_DEFAULTS)


class EmbeddingBag(_Table):
    """Looks up the vectors of each bag of ids and pools them: see `functional.embedding_bag`."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        _weight: Tensor | None = None,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
    ) -> None:
        options = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
        super().__init__(num_embeddings, embedding_dim, *options, _weight, device=device, dtype=dtype)
        self.mode = mode
        self.include_last_offset = include_last_offset

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
    ) -> Self:
        """A layer around the given table, which it trains only without `freeze`."""
        options = max_norm, norm_type, scale_grad_by_freq, mode, sparse
        count, width = _sizes(embeddings)
        layer = cls(count, width, *options, embeddings, include_last_offset, padding_idx)
        layer.weight.requires_grad = not freeze
        return layer

    def forward(
        self,
        input: Tensor | RaggedTensor,
        offsets: Tensor | None = None,
        per_sample_weights: Tensor | RaggedTensor | None = None,
    ) -> Tensor:
        options = self.max_norm, self.norm_type, self.scale_grad_by_freq, self.mode, self.sparse
        return F.embedding_bag(
            input, self.weight, offsets, *options, per_sample_weights, self.include_last_offset, self.padding_idx
        )

    def extra_repr(self) -> str:
        return self._described("max_norm", "norm_type", "scale_grad_by_freq", "mode", "padding_idx")
