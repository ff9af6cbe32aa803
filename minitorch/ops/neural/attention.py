"""The weights of attention, and the primitive that finds them and averages the values in one kernel."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ...backend import devices, dtypes
from ...core.primitive import Trait
from ...kernels.attention import dot_product as kernels
from ..creation.factories import full
from ..elementwise.compare import where
from ..fused import fused
from .softmax import softmax

if TYPE_CHECKING:
    from ..._tensor import Tensor


def causal_mask(
    queries: int, keys: int, device: devices.DeviceLike | None = None, dtype: dtypes.dtype | None = None
) -> Tensor:
    """What to add to the scores to hide from query i the keys after i."""
    return full((queries, keys), -math.inf, device=device, dtype=dtype).triu(1)


def hiding(hidden: Tensor, like: Tensor) -> Tensor:
    """What to add to scores of the dtype of `like` to hide those where `hidden` is True."""
    return where(hidden, -math.inf, like.new_zeros(()))


def attention_scores(query: Tensor, key: Tensor, mask: Tensor | None, scale: float) -> Tensor:
    """`query @ key.T * scale + mask`."""
    scores = (query * scale) @ key.transpose(-2, -1)
    return scores if mask is None else scores + mask


def attention_weights(query: Tensor, key: Tensor, mask: Tensor | None, scale: float, causal: bool) -> Tensor:
    """The softmax of the scores, but zeros instead of NaN for a query that may see no key."""
    scores = attention_scores(query, key, mask, scale)
    if causal:
        later = full(scores.shape[-2:], True, device=scores.device).triu(1)
        scores = scores.masked_fill(later, -math.inf)  # adding -inf would let a NaN through
    if mask is None:
        return softmax(scores, -1)
    blind = (scores == -math.inf).all(-1, keepdim=True)
    return where(blind, 0, softmax(where(blind, 0, scores), -1))


attend = fused(
    "attend",
    kernels.forward,
    kernels.backward,
    lambda query, key, value, mask, scale, causal, keep: attention_weights(query, key, mask, scale, causal) @ value,
    Trait.KEEPS_LAYOUT,
    grad_fn="ScaledDotProductAttentionBackward0",
)
