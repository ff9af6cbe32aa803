"""The primitives that the tape itself needs, to fit a gradient to its input."""

from __future__ import annotations

import numpy as np

from ..backend.arrays import broadcast
from ..backend.data import converted
from ..kernels.reduction import sums
from .primitive import Pointwise, Primitive
from .views import ViewPrimitive

# These rules leave the work to the engine, which sums and casts every gradient to fit its input.
cast = Pointwise("ToCopyBackward0", converted, array=lambda grad: grad)
copy = Pointwise("CloneBackward0", lambda x, order: x.copy(order=order), x=lambda grad: grad)
alias = ViewPrimitive("AliasBackward0", lambda x: x.view(), x=lambda grad: grad)
expand = ViewPrimitive("ExpandBackward0", lambda x, shape: broadcast(x, shape), x=lambda grad: grad)

sum_to = Primitive(
    "SumBackward1", lambda x, shape: sums.sum_to(x, shape), x=lambda grad, x_shape: expand(grad, x_shape)
)
zeros_like = Pointwise("ZerosLike", lambda x: np.zeros_like(x))
