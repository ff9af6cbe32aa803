"""Attention: each query takes an average of the values, weighted by how well it matches their keys."""

from __future__ import annotations

import math

import numpy as np

from minitorch._tensor import Tensor
from minitorch.backend import dtypes
from minitorch.backend.arrays import Shape
from minitorch.core.mode import mode
from minitorch.kernels.precision import widening
from minitorch.ops.api import op
from minitorch.ops.checks import broadcasts_to, require_inexact, require_same_dtype
from minitorch.ops.neural.attention import attend, attention_weights, hiding

from .dropouts import dropout, kept_flags

__all__ = ["scaled_dot_product_attention"]


def _shared_heads(x: Tensor, query: Tensor) -> Tensor:
    """Keys or values with each head repeated for its group of query heads."""
    if min(x.ndim, query.ndim) < 3 or query.shape[-3] % x.shape[-3]:
        raise RuntimeError(
            f"enable_gqa needs the heads of key and value to divide the query's, but got shapes {tuple(x.shape)} and "
            f"{tuple(query.shape)}. The heads are dimension -3."
        )
    return x if x.shape[-3] == query.shape[-3] else x.repeat_interleave(query.shape[-3] // x.shape[-3], -3)


def _batch_shape(query: Shape, key: Shape, value: Shape) -> Shape:
    """What the dimensions before the last two broadcast to."""
    if min(len(query), len(key), len(value)) < 2 or query[-1] != key[-1] or key[-2] != value[-2]:
        raise RuntimeError(
            "Attention expects query (..., queries, size), key (..., keys, size) and value (..., keys, any size), "
            f"but got {query}, {key} and {value}."
        )
    if query[:-2] == key[:-2] == value[:-2]:
        return query[:-2]
    try:
        return np.broadcast_shapes(query[:-2], key[:-2], value[:-2])
    except ValueError:
        raise RuntimeError(
            f"Attention cannot broadcast the leading dimensions of {query}, {key} and {value}. If several query heads "
            "share a key head, pass enable_gqa=True."
        ) from None


def _additive(mask: Tensor, query: Tensor, shape: Shape) -> Tensor:
    if not broadcasts_to(mask._array.shape, shape):
        raise RuntimeError(
            f"attn_mask of shape {mask._array.shape} does not broadcast to the scores, (..., queries, keys) = {shape}. "
            "A padding mask of (batch, keys) needs mask[:, None, None]."
        )
    if mask.dtype not in (dtypes.bool_, dtypes.float32, query.dtype):
        raise RuntimeError(f"attn_mask must be bool or {query.dtype}, but got {mask.dtype}. Convert it with .bool().")
    mask = hiding(~mask, query) if mask.dtype == dtypes.bool_ else mask
    return mask if mask.ndim > 1 else mask.reshape(1, -1)


@op
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """`softmax(query @ key.T * scale + attn_mask) @ value`, where `scale` is 1 / sqrt(query.size(-1)) unless given.

    A boolean mask is True where a query may look. `is_causal` hides from query i the keys after i. A query that may
    look nowhere gets zeros. Weights are dropped whenever `dropout_p` is above 0, so pass 0 to evaluate. With
    `enable_gqa`, groups of query heads share each head of key and value.
    """
    require_inexact(query, "scaled_dot_product_attention")
    require_same_dtype("scaled_dot_product_attention", query, key, value)
    if enable_gqa:
        key, value = _shared_heads(key, query), _shared_heads(value, query)
    batch = _batch_shape(query._array.shape, key._array.shape, value._array.shape)
    (queries, size), keys = query._array.shape[-2:], key._array.shape[-2]
    mask = None if attn_mask is None else _additive(attn_mask, query, (*batch, queries, keys))
    scale = 1 / math.sqrt(size or 1) if scale is None else float(scale)
    return _attention(query, key, value, mask, dropout_p, is_causal, scale, batch)


@widening
def _attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, p: float, causal: bool, scale: float, batch: Shape
) -> Tensor:
    inputs = query, key, value
    has_odd_dropout = p and not (0 < p < 1 and query._array.shape[:-2] == batch)
    if has_odd_dropout or (mask is not None and mask.requires_grad) or not all(x._array.size for x in inputs):
        return dropout(attention_weights(query, key, mask, scale, causal), p) @ value
    leading = batch or (1,)
    expanded = [x if x._array.shape[:-2] == leading else x.expand(*leading, -1, -1) for x in inputs]
    kept = kept_flags((*leading, query.shape[-2], key.shape[-2]), query.device, p) if p else None
    output: Tensor = attend(*expanded, mask, kept, scale, causal, mode.recording)[0]
    output = output / (1 - p) if p else output
    return output if batch else output[0]
