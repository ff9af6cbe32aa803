"""Attention within rows: the queries of row i see the keys of row i, so there is no padding to hide.

Attention runs along the ragged dimension, and heads may come before or after it. A dense operand is rows of one length.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import cast

from minitorch._tensor import Tensor
from minitorch.backend import dtypes
from minitorch.core.mode import mode
from minitorch.kernels.precision import widening
from minitorch.ops.checks import require_inexact, require_same_dtype
from minitorch.ops.neural.attention import attend_rows
from minitorch.ragged import cat, map_flat_values, positions
from minitorch.ragged.partition import Partition, require_same_rows
from minitorch.ragged.products import multiply
from minitorch.ragged.state import AnyTensor, UsuallyRagged, folded, layers, levels, nest, rank
from minitorch.ragged.tensor import implements

from ..affine import linear
from ..attention import scaled_dot_product_attention
from ..dropouts import dropout, kept_flags
from ..multihead import multi_head_attention_forward, projected
from ..padding import pad


def _fused(
    query: AnyTensor, key: AnyTensor, value: AnyTensor, depth: int, p: float, causal: bool, scale: float
) -> AnyTensor:
    """Attention along dimension `depth`, in one kernel."""
    (partitions, q), ((*_, keys), k), (_, v) = (layers(x, depth) for x in (query, key, value))
    heads = math.prod(q.shape[1:-1])
    shape = (*q.shape[:-1], v.shape[-1])
    q, k, v = (x if x.ndim == 3 else x.reshape(len(x), heads, x.shape[-1]) for x in (q, k, v))
    out = _attended(q, k, v, partitions[-1], keys, p, causal, scale)
    return nest(partitions, out if len(shape) == 3 else out.reshape(shape))


@widening
def _attended(
    query: Tensor, key: Tensor, value: Tensor, queries: Partition, keys: Partition, p: float, causal: bool, scale: float
) -> Tensor:
    kept = kept_flags((query.shape[1] * int((queries.lengths * keys.lengths).sum()),), query.device, p) if p else None
    out: Tensor = attend_rows(query, key, value, kept, queries.splits, keys.splits, scale, causal, mode.recording)[0]
    return out / (1 - p) if p else out


def _later(query: AnyTensor, key: AnyTensor, depth: int) -> UsuallyRagged:
    """The causal mask of (..., queries, keys), for operands whose dimension `depth` runs along them."""
    return positions(key, depth).unsqueeze(-2) > positions(query, depth).unsqueeze(-1)


def _weights(query: AnyTensor, key: AnyTensor, masks: Sequence[AnyTensor], scale: float, p: float) -> UsuallyRagged:
    """(..., queries, keys), from operands of (..., None, size). A boolean mask hides where it is True."""
    scores = multiply(query * scale, key, transposed=True)
    for mask in masks:
        if any(own is None and size not in (None, 1) for own, size in zip(scores.shape[::-1], mask.shape[::-1])):
            raise ValueError(
                f"A mask of shape {tuple(mask.shape)} does not fit scores of {scores.shape}, whose rows differ in "
                "length. Ragged rows have no padding to hide, and is_causal=True (tgt_is_causal=True in a decoder) "
                "needs no mask. Any other mask must be ragged too."
            )
        if mask.dtype is not dtypes.bool_ and not mask.dtype.is_floating_point:
            raise RuntimeError(f"A mask is boolean, or floats to add to the scores, but got {mask.dtype}. Use .bool().")
        if rank(mask) and mask.ndim == 3 < scores.ndim:  # the heads share it
            mask = mask.unsqueeze(1)
        scores = scores.masked_fill(mask, -math.inf) if mask.dtype is dtypes.bool_ else scores + mask.to(scores.dtype)
    if not masks:
        return map_flat_values(dropout, scores.softmax(-1), p)
    blind = (scores == -math.inf).all(-1, keepdim=True)
    return map_flat_values(dropout, scores.masked_fill(blind, 0).softmax(-1).masked_fill(blind, 0), p)


def _with_heads_of(query: AnyTensor, x: AnyTensor, depth: int, enable_gqa: bool) -> AnyTensor:
    """Keys or values, with each head repeated for its group of query heads."""
    axis = depth + 1 if query.ndim == depth + 3 else depth - 1
    if not axis or query.ndim != x.ndim:
        return x
    wanted, heads = query.shape[axis], x.shape[axis]
    if not wanted or not heads or wanted == heads or wanted % heads or not (enable_gqa or heads == 1):
        return x
    repeated: AnyTensor = cat([x.unsqueeze(axis + 1)] * (wanted // heads), axis + 1).flatten(axis, axis + 1)
    return repeated


def _check(query: AnyTensor, key: AnyTensor, value: AnyTensor, depth: int) -> None:
    shapes = [tuple(x.shape) for x in (query, key, value)]
    q, k, v = (shape[depth + 1 :] for shape in shapes)
    if not q or q != k or len(v) != len(q) or v[:-1] != q[:-1]:
        raise RuntimeError(
            "Attention expects ragged tensors of (batch, None, size), (batch, None, heads, size) or (batch, heads, "
            f"None, size), with keys of the queries' size, but got {shapes[0]}, {shapes[1]} and {shapes[2]}."
        )
    rows, flats = zip(*(levels(x, depth) for x in (query, key, value)))
    require_same_rows(rows[0][:-1], rows[1], "Attention needs a row of keys for each row of queries")
    require_same_rows(rows[1], rows[2], "Each key needs a value")
    require_inexact(flats[0], "scaled_dot_product_attention")
    require_same_dtype("scaled_dot_product_attention", *flats)


@implements(scaled_dot_product_attention)
def _attention(
    query: AnyTensor,
    key: AnyTensor,
    value: AnyTensor,
    attn_mask: AnyTensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> AnyTensor:
    query, key, value = (folded(*layers(x)) for x in (query, key, value))
    if not (depth := max(map(rank, (query, key, value)))):
        raise ValueError("Attention on dense tensors takes a dense attn_mask. Pad this one with .to_tensor().")
    key, value = (_with_heads_of(query, x, depth, enable_gqa) for x in (key, value))
    _check(query, key, value, depth)
    scale = 1 / math.sqrt(query.shape[-1] or 1) if scale is None else float(scale)
    if attn_mask is None and 0 <= dropout_p < 1 and query.shape[-1] and value.shape[-1]:
        return _fused(query, key, value, depth, dropout_p, is_causal, scale)
    masks = [] if attn_mask is None else [~attn_mask if attn_mask.dtype is dtypes.bool_ else attn_mask]
    q, k, v = (x.transpose(depth, -2) for x in (query, key, value))
    weights = _weights(q, k, masks + ([_later(q, k, -2)] if is_causal else []), scale, dropout_p)
    out: AnyTensor = (weights @ v).transpose(depth, -2)
    return out


@implements(multi_head_attention_forward)
def _multihead(
    query: AnyTensor,
    key: AnyTensor,
    value: AnyTensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: AnyTensor | None = None,
    need_weights: bool = True,
    attn_mask: AnyTensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> tuple[AnyTensor, AnyTensor | None]:
    """A dense operand is (time, batch, features), as it is without a ragged one beside it."""
    inputs, size = [query, key, value], embed_dim_to_check // num_heads
    if any(x.ndim != 3 or x.shape[-1] is None for x in inputs) or query.shape[-1] != num_heads * size:
        raise AssertionError(
            f"Attention expects ragged tensors of (batch, None, features), with embed_dim={embed_dim_to_check} in the "
            f"query, but got {tuple(query.shape)}, {tuple(key.shape)} and {tuple(value.shape)}."
        )
    if static_k is not None or static_v is not None:
        raise NotImplementedError("static_k and static_v do not go with ragged tensors. Pad with .to_tensor().")
    projections = [q_proj_weight, k_proj_weight, v_proj_weight] if use_separate_proj_weight else [in_proj_weight]
    parts = projected(cast("list[Tensor]", inputs), projections, in_proj_bias)
    q, k, v = [cast("AnyTensor", x if x.is_nested else x.transpose(0, 1)) for x in parts]

    causal = is_causal and key_padding_mask is None and not need_weights  # then the kernel needs no mask
    if is_causal and not causal and (attn_mask is None or not rank(attn_mask)):
        attn_mask = _later(q, k, 1)
    masks: list[AnyTensor] = [] if causal or attn_mask is None else [attn_mask]
    if key_padding_mask is not None:
        masks.append(key_padding_mask[:, None, None])
    extras = [] if bias_k is None or bias_v is None else [(bias_k, bias_v)]
    if add_zero_attn:
        extras.append((out_proj_weight.new_zeros(1, 1, num_heads * size),) * 2)
    for pair in extras:  # one more key and value, which every query may see
        k, v = (cat([x, new.expand(len(x), 1, -1)], 1) for x, new in zip((k, v), pair))
        masks = [pad(cast("Tensor", mask), (0, 1)) for mask in masks]

    q, k, v = (x.unflatten(2, (num_heads, size)) for x in (q, k, v))
    _check(q, k, v, 1)
    p, scale = dropout_p if training else 0.0, 1 / math.sqrt(size)
    needs_product = bool(masks) or (p > 0 and need_weights) or not 0 <= p < 1
    weights = _weights(q.transpose(1, 2), k.transpose(1, 2), masks, scale, p) if need_weights or needs_product else None
    if weights is not None and needs_product:
        mixed = (weights @ v.transpose(1, 2)).transpose(1, 2)
    else:  # so the backward pass goes through the weights only if they are in the loss
        mixed = _fused(q, k, v, 1, p, causal, scale)
    if weights is not None and need_weights and average_attn_weights:
        weights = sum(weights.unbind(1)) / num_heads
    out = map_flat_values(linear, mixed.flatten(2), out_proj_weight, out_proj_bias)
    return out if rank(query) else out.transpose(0, 1), weights if need_weights else None
