"""`tf.math`. Early TensorFlow had these names at the top level, so they are there too."""

from __future__ import annotations

import minitorch as mt
from minitorch.nn import functional

from . import _elementwise, _reducing
from ._elementwise import *  # noqa: F403
from ._reducing import *  # noqa: F403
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


softplus = passing(functional.softplus, features="Data")
invert_permutation = spelled(mt.invert_permutation, "Dense")

__all__ = ["invert_permutation", "l2_normalize", "log_softmax", "softmax", "softplus"]
__all__ += _elementwise.__all__
__all__ += _reducing.__all__
