"""The weights of attention, and the primitives that find them and average the values in one kernel."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ...backend import devices, dtypes
from ...backend.arrays import Array
from ...core.primitive import Trait
from ...kernels.attention import dot_product as kernels
from ...kernels.attention import rows as row_kernels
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


def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    kept: Tensor | None,
    scale: float,
    causal: bool,
    keep: bool,
) -> Tensor:
    """`kept` says which weights escape dropout, and `keep` whether a backward pass may follow."""
    weights = attention_weights(query, key, mask, scale, causal)
    return (weights if kept is None else weights * kept) @ value


def _attention_in_rows(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    kept: Tensor | None,
    query_splits: Array,
    key_splits: Array,
    scale: float,
    causal: bool,
    keep: bool,
) -> Tensor:
    """The same within each row, for tensors of (values, heads, size) that the splits cut into rows."""
    out = query.new_zeros(*query.shape[:2], value.shape[2])
    for queries, keys, pairs, shape in row_kernels.batches(query_splits, key_splits, query.shape[1], kept is not None):
        q, k, v = (x.unflatten(0, (shape[0], -1)).transpose(1, 2) for x in (query[queries], key[keys], value[keys]))
        flags = None if kept is None else kept[pairs].view(shape)
        out[queries] = _attention(q, k, v, None, flags, scale, causal, keep).transpose(1, 2).flatten(0, 1)
    return out


_NODE = "ScaledDotProductAttentionBackward0"
attend = fused("attend", kernels.forward, kernels.backward, _attention, Trait.KEEPS_LAYOUT, grad_fn=_NODE)
attend_rows = fused(
    "attend_rows", row_kernels.forward_rows, row_kernels.backward_rows, _attention_in_rows, grad_fn=_NODE
)
