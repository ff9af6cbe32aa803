"""`tf.math`. Early TensorFlow had these names at the top level, so they are there too."""

from __future__ import annotations

import minitorch as mt
from minitorch.backend.namespaces import publish
from minitorch.nn import functional

from . import _elementwise, _reducing
from ._elementwise import *  # noqa: F403
from ._reducing import *  # noqa: F403
from ._selecting import scatter_nd
from ._spelling import Axes, Data, Dense, passing, spelled


@spelled
def softmax(logits: Data, axis: int | None = None) -> mt.Tensor:
    """`exp(logits)`, scaled to sum to 1 along `axis`, which is the last unless given."""
    return mt.softmax(logits, -1 if axis is None else axis)


@spelled
def log_softmax(logits: Data, axis: int | None = None) -> mt.Tensor:
    """The logarithm of `softmax`."""
    return mt.log_softmax(logits, -1 if axis is None else axis)


@spelled
def l2_normalize(x: Dense, axis: Axes = None, epsilon: float = 1e-12) -> mt.Tensor:
    """`x / sqrt(max(sum(x ** 2), epsilon))`."""
    return x * x.square().sum(axis, keepdim=True).clamp_min(epsilon).rsqrt()


@spelled
def lbeta(x: Dense) -> mt.Tensor:
    """`sum(lgamma(x)) - lgamma(sum(x))` along the last axis: the logarithm of the beta function."""
    return x.lgamma().sum(-1) - x.sum(-1).lgamma()


@spelled
def confusion_matrix(labels: Dense, predictions: Dense, num_classes: int | None = None) -> mt.Tensor:
    """How often each label, by row, meets each prediction, by column."""
    pairs = mt.stack([labels.long(), predictions.long()], -1)
    count = int(pairs.max()) + 1 if num_classes is None else num_classes
    counts: mt.Tensor = scatter_nd(pairs, mt.ones_like(labels, dtype=mt.int32), [count, count])
    return counts


log_sigmoid = passing(functional.logsigmoid, x="Data")
softplus = passing(functional.softplus, features="Data")
invert_permutation = spelled(mt.invert_permutation, "Dense")

__all__ = [
    "confusion_matrix",
    "invert_permutation",
    "l2_normalize",
    "lbeta",
    "log_sigmoid",
    "log_softmax",
    "softmax",
    "softplus",
]
__all__ += _elementwise.__all__
__all__ += _reducing.__all__


publish(__name__)
