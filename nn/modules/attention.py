"""Attention as a layer."""

from __future__ import annotations

from minitorch._tensor import Tensor
from minitorch.backend import devices, dtypes
from minitorch.ops.creation.factories import empty

from .. import functional as F
from .. import init
from ..parameter import Parameter
from .linear import NonDynamicallyQuantizableLinear
from .module import Module

__all__ = ["MultiheadAttention"]


class MultiheadAttention(Module):
    """Project queries, keys and values, attend in `num_heads` slices of them, and project the joined results.

    Inputs are (time, batch, features), or (batch, time, features) if `batch_first`, or (time, features). Keys and
    values have `kdim` and `vdim` features if those are given. `add_bias_kv` adds a learned key and value to every
    sequence, and `add_zero_attn` a pair of zeros.

    A ragged input is (batch, None, features) whatever `batch_first` says. It needs no padding mask, and `is_causal`
    needs no `attn_mask`. Pass `need_weights=False` if the weights are not wanted: that is several times as fast.
    """

    in_proj_weight: Parameter | None
    q_proj_weight: Parameter | None
    k_proj_weight: Parameter | None
    v_proj_weight: Parameter | None
    in_proj_bias: Parameter | None

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
    ) -> None:
        super().__init__()
        if embed_dim <= 0 or num_heads <= 0:
            raise ValueError(f"embed_dim and num_heads must be at least 1, but got {embed_dim} and {num_heads}.")
        if embed_dim % num_heads:
            raise AssertionError(f"Heads share the features, so num_heads={num_heads} must divide {embed_dim=}.")
        self.embed_dim = embed_dim
        self.kdim = embed_dim if kdim is None else kdim
        self.vdim = embed_dim if vdim is None else vdim
        self.num_heads = num_heads
        self.head_dim = embed_dim // num_heads
        self.dropout = dropout
        self.batch_first = batch_first
        self.add_zero_attn = add_zero_attn
        self._qkv_same_embed_dim = stacked = embed_dim == self.kdim == self.vdim

        def parameter(wanted: bool, *shape: int) -> Parameter | None:
            return Parameter(empty(shape, device=device, dtype=dtype)) if wanted else None

        self.register_parameter("in_proj_weight", parameter(stacked, 3 * embed_dim, embed_dim))
        for name, features in zip("qkv", (embed_dim, self.kdim, self.vdim)):
            self.register_parameter(f"{name}_proj_weight", parameter(not stacked, embed_dim, features))
        self.register_parameter("in_proj_bias", parameter(bias, 3 * embed_dim))
        self.out_proj = NonDynamicallyQuantizableLinear(embed_dim, embed_dim, bias, device, dtype)
        self.bias_k = parameter(add_bias_kv, 1, 1, embed_dim)
        self.bias_v = parameter(add_bias_kv, 1, 1, embed_dim)
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for draw, parameters in (
            (init.xavier_uniform_, [self.in_proj_weight, self.q_proj_weight, self.k_proj_weight, self.v_proj_weight]),
            (init.zeros_, [self.in_proj_bias, self.out_proj.bias]),
            (init.xavier_normal_, [self.bias_k, self.bias_v]),
        ):
            for parameter in parameters:
                if parameter is not None:
                    draw(parameter)

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        """The output, shaped as the query, and the weights, (batch, queries, keys), unless they are not needed.

        A boolean mask is True where a query may *not* look, and a floating-point one is added to the scores.
        `key_padding_mask` is (batch, keys). `attn_mask` is (queries, keys) or (batch · heads, queries, keys), and
        `is_causal` promises that it is the causal mask. Without `average_attn_weights`, each head has its weights.
        """
        swapped = self.batch_first and query.ndim == key.ndim == value.ndim == 3
        if swapped:  # each tensor once, since self-attention is recognised by its inputs being the same
            turned = {x: x if x.is_nested else x.transpose(0, 1) for x in dict.fromkeys((query, key, value))}
            query, key, value = turned[query], turned[key], turned[value]
        output, weights = F.multi_head_attention_forward(
            query,
            key,
            value,
            self.embed_dim,
            self.num_heads,
            self.in_proj_weight,
            self.in_proj_bias,
            self.bias_k,
            self.bias_v,
            self.add_zero_attn,
            self.dropout,
            self.out_proj.weight,
            self.out_proj.bias,
            training=self.training,
            key_padding_mask=key_padding_mask,
            need_weights=need_weights,
            attn_mask=attn_mask,
            use_separate_proj_weight=not self._qkv_same_embed_dim,
            q_proj_weight=self.q_proj_weight,
            k_proj_weight=self.k_proj_weight,
            v_proj_weight=self.v_proj_weight,
            average_attn_weights=average_attn_weights,
            is_causal=is_causal,
        )
        if not swapped or output.is_nested:
            return output, weights
        output = output.transpose(0, 1)
        return output if self.training or output.requires_grad else output.contiguous(), weights  # as PyTorch's is
