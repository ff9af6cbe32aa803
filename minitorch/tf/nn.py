"""`tf.nn`: the activations, losses and lookups that tensor tutorials use. Layers are in `minitorch.nn`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import minitorch as mt
from minitorch.backend.namespaces import publish
from minitorch.nn import functional

from . import _selecting, math
from ._autodiff import clip_by_norm
from ._spelling import Data, Dense, Same, passing, spelled

__all__ = [
    "bias_add", "dropout", "elu", "embedding_lookup", "gelu", "l2_loss", "l2_normalize", "leaky_relu", "log_softmax",
    "moments", "relu", "sigmoid", "sigmoid_cross_entropy_with_logits", "silu", "softmax",
    "softmax_cross_entropy_with_logits", "softplus", "sparse_softmax_cross_entropy_with_logits", "swish", "tanh",
    "top_k",
]  # fmt: skip


@spelled
def leaky_relu(features: Data, alpha: float = 0.2) -> mt.Tensor:
    """`features` where positive, and `alpha * features` elsewhere."""
    return functional.leaky_relu(features, alpha)


@spelled
def l2_loss(t: Dense) -> mt.Tensor:
    """`sum(t ** 2) / 2`."""
    return t.square().sum() / 2


@spelled
def gelu(features: Data, approximate: bool = False) -> mt.Tensor:
    """`features` times the normal distribution function of them."""
    return functional.gelu(features, approximate="tanh" if approximate else "none")


@spelled
def dropout(x: Data, rate: float) -> mt.Tensor:
    """Each element is zeroed with probability `rate`, and the rest are scaled by `1 / (1 - rate)`."""
    return functional.dropout(x, rate)


@spelled
def moments(x: Dense, axes: Sequence[int], *, keepdims: bool = False) -> tuple[mt.Tensor, mt.Tensor]:
    """The mean and the variance."""
    return x.mean(axes, keepdims), x.var(axes, correction=0, keepdim=keepdims)


@spelled
def softmax_cross_entropy_with_logits(labels: Dense, logits: Dense, axis: int = -1) -> mt.Tensor:
    """`-sum(labels * log_softmax(logits))` along `axis`."""
    return -(labels.to(logits.dtype) * logits.log_softmax(axis)).sum(axis)


@spelled
def sparse_softmax_cross_entropy_with_logits(labels: Dense, logits: Dense) -> mt.Tensor:
    """`-log_softmax(logits)` at the class that each label names."""
    return -logits.log_softmax(-1).gather(-1, labels.long().unsqueeze(-1)).squeeze(-1)


@spelled
def sigmoid_cross_entropy_with_logits(labels: Same, logits: Same) -> mt.Tensor:
    """`log(1 + exp(logits)) - labels * logits`."""
    return mt.logaddexp(logits, mt.zeros_like(logits)) - labels * logits


@spelled
def embedding_lookup(params: Data, ids: Data, max_norm: float | None = None) -> Any:
    """The rows of `params` at `ids`, each scaled down to a norm of `max_norm` if that is given."""
    rows = params if max_norm is None else clip_by_norm(params, max_norm, list(range(1, params.ndim)))
    return _selecting.gather(rows, ids)


relu = passing(mt.relu, features="Data")
silu = swish = passing(functional.silu, features="Data")
bias_add = passing(mt.add, value="Same", bias="Same")
elu = passing(functional.elu, features="Data")
softmax = math.softmax
log_softmax = math.log_softmax
softplus = math.softplus
sigmoid = math.sigmoid
tanh = math.tanh
top_k = math.top_k
l2_normalize = math.l2_normalize


publish(__name__)
