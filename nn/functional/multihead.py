"""Attention with several heads, each of which looks through its own slice of three projections."""

from __future__ import annotations

import math
from collections.abc import Sequence

from minitorch import cat, softmax
from minitorch._tensor import Tensor
from minitorch.backend import dtypes
from minitorch.backend.arrays import Shape
from minitorch.ops.api import op
from minitorch.ops.neural.attention import attention_scores, causal_mask, hiding

from .affine import linear
from .attention import scaled_dot_product_attention
from .dropouts import dropout

__all__ = ["multi_head_attention_forward"]

_LAYOUT = "Inputs are (time, batch, features), or (batch, time, features) with batch_first=True."


def _check_inputs(query: Tensor, key: Tensor, value: Tensor, embed_dim: int, num_heads: int) -> None:
    if query.ndim not in (2, 3) or not query.ndim == key.ndim == value.ndim:
        raise AssertionError(
            "Attention expects query, key and value all with a batch (3-D) or all without (2-D), but got "
            f"{query.ndim}-D, {key.ndim}-D and {value.ndim}-D."
        )
    if query.shape[-1] != embed_dim or embed_dim % num_heads:
        raise AssertionError(
            f"Attention expects embed_dim={embed_dim} features, shared evenly among {num_heads} heads, but the query "
            f"has {query.shape[-1]}."
        )
    if key.shape[:-1] != value.shape[:-1]:
        raise AssertionError(f"Each key needs a value, but got {tuple(key.shape[:-1])} and {tuple(value.shape[:-1])}.")
    if query.shape[1:-1] != key.shape[1:-1]:
        raise RuntimeError(f"The queries are a batch of {query.shape[1]}, but the keys of {key.shape[1]}. {_LAYOUT}")


def projected(inputs: Sequence[Tensor], weights: Sequence[Tensor | None], bias: Tensor | None) -> Sequence[Tensor]:
    """The queries, keys and values, from one stacked weight or from three."""
    given = [weight for weight in weights if weight is not None]
    if len(given) < len(weights):
        raise AssertionError("Pass in_proj_weight, or use_separate_proj_weight with the q, k and v weights.")
    if len(given) == 1 and inputs[0] is inputs[1] is inputs[2]:
        return linear(inputs[0], given[0], bias).chunk(3, -1)
    biases: Sequence[Tensor | None] = [None] * 3 if bias is None else bias.chunk(3)
    return list(map(linear, inputs, given[0].chunk(3) if len(given) == 1 else given, biases))


def _as_scores(mask: Tensor, name: str, like: Tensor) -> Tensor:
    if mask.dtype != dtypes.bool_ and not mask.is_floating_point():
        raise AssertionError(f"{name} must be bool or floating-point, but got {mask.dtype}. Convert it with .bool().")
    return hiding(mask, like) if mask.dtype == dtypes.bool_ else mask.to(like.dtype)


def _joint_mask(
    attn_mask: Tensor | None, padding: Tensor | None, query: Tensor, batch: Shape, keys: int
) -> Tensor | None:
    """Both masks as one, to add to scores of (batch, heads, queries, keys)."""
    count, heads, queries, _ = query.shape
    mask = None
    if attn_mask is not None:
        if attn_mask.shape not in ((queries, keys), (count * heads, queries, keys)):
            raise RuntimeError(
                f"attn_mask must be (queries, keys) = {queries, keys} or (batch * heads, queries, keys) = "
                f"{count * heads, queries, keys}, but got {tuple(attn_mask.shape)}. {_LAYOUT}"
            )
        mask = _as_scores(attn_mask, "attn_mask", query)
        mask = mask if mask.ndim == 2 else mask.reshape(count, heads, queries, keys)
    if padding is not None:
        if padding.shape != (*batch, keys):
            raise AssertionError(
                f"key_padding_mask must be ({'batch, ' * len(batch)}keys) = {(*batch, keys)}, but got "
                f"{tuple(padding.shape)}. {_LAYOUT}"
            )
        padding = _as_scores(padding, "key_padding_mask", query).reshape(count, 1, 1, keys)
        mask = padding if mask is None else mask + padding
    return mask


@op
def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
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
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> tuple[Tensor, Tensor | None]:
    """What `nn.MultiheadAttention` computes, on inputs of (time, batch, features) or (time, features).

    `static_k` and `static_v`, of (batch · heads, keys, head size), replace the projected keys and values.
    """
    _check_inputs(query, key, value, embed_dim_to_check, num_heads)
    if (bias_k is None) != (bias_v is None) or (bias_k is not None and (static_k is not None or static_v is not None)):
        raise AssertionError("Pass bias_k and bias_v together, and not with static_k or static_v.")
    batch, size = query._array.shape[1:-1], embed_dim_to_check // num_heads
    count = math.prod(batch)

    def by_head(x: Tensor) -> Tensor:
        return x.reshape(len(x), count, num_heads, size).permute(1, 2, 0, 3)

    projections = [q_proj_weight, k_proj_weight, v_proj_weight] if use_separate_proj_weight else [in_proj_weight]
    q, k, v = map(by_head, projected([query, key, value], projections, in_proj_bias))
    k, v = (
        x if static is None else static.reshape(count, num_heads, -1, size)
        for x, static in ((k, static_k), (v, static_v))
    )

    causal = is_causal and key_padding_mask is None and not need_weights  # then the kernel needs no mask
    if is_causal and attn_mask is None and not causal:
        attn_mask = causal_mask(len(query), k.shape[2], q.device, q.dtype)
    mask = _joint_mask(None if causal else attn_mask, key_padding_mask, q, batch, k.shape[2])

    extras = [] if bias_k is None or bias_v is None else [(bias_k, bias_v)]
    if add_zero_attn:
        extras.append((q.new_zeros(num_heads * size),) * 2)
    for pair in extras:  # one more key and value, which every query may see
        k, v = (cat([x, new.reshape(num_heads, 1, size).expand(count, -1, -1, -1)], 2) for x, new in zip((k, v), pair))
        mask = None if mask is None else cat([mask, mask.new_zeros(*mask.shape[:-1], 1)], -1)

    weights, dropout_p = None, dropout_p if training else 0.0
    if need_weights:
        weights = dropout(softmax(attention_scores(q, k, mask, 1 / math.sqrt(size)), -1), dropout_p)
        mixed = weights @ v
        weights = weights.mean(1) if average_attn_weights else weights
        weights = weights if batch else weights.squeeze(0)
    else:
        mixed = scaled_dot_product_attention(q, k, v, mask, dropout_p, causal)
    return linear(mixed.permute(2, 0, 1, 3).reshape(query.shape), out_proj_weight, out_proj_bias), weights
