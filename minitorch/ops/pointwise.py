"""Functions of one number, applied to each element."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..tape.primitive import Pointwise
from .api import elementwise
from .compare import _where
from .operands import inexact

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = ["cos", "exp", "log", "neg", "relu", "sigmoid", "sin", "sqrt", "tanh"]

_neg = Pointwise("NegBackward0", np.negative, x=lambda grad: -grad)


@elementwise
def neg(input: Tensor) -> Tensor:
    """`-input`."""
    return _neg(input)


_exp = Pointwise("ExpBackward0", np.exp, x=lambda grad, out: grad * out)


@elementwise
def exp(input: Tensor) -> Tensor:
    """e to the power of `input`."""
    return _exp(inexact(input))


_log = Pointwise("LogBackward0", np.log, x=lambda grad, x: grad / x)


@elementwise
def log(input: Tensor) -> Tensor:
    """The natural logarithm."""
    return _log(inexact(input))


_sqrt = Pointwise("SqrtBackward0", np.sqrt, x=lambda grad, out: grad / (2 * out))


@elementwise
def sqrt(input: Tensor) -> Tensor:
    """The square root."""
    return _sqrt(inexact(input))


_sin: Pointwise = Pointwise("SinBackward0", np.sin, x=lambda grad, x: grad * _cos(x))
_cos: Pointwise = Pointwise("CosBackward0", np.cos, x=lambda grad, x: -grad * _sin(x))


@elementwise
def sin(input: Tensor) -> Tensor:
    """The sine of an angle in radians."""
    return _sin(inexact(input))


@elementwise
def cos(input: Tensor) -> Tensor:
    """The cosine of an angle in radians."""
    return _cos(inexact(input))


_tanh = Pointwise("TanhBackward0", np.tanh, x=lambda grad, out: grad * (1 - out * out))


@elementwise
def tanh(input: Tensor) -> Tensor:
    """The hyperbolic tangent."""
    return _tanh(inexact(input))


_sigmoid = Pointwise("SigmoidBackward0", lambda x: 1 / (1 + np.exp(-x)), x=lambda grad, out: grad * (1 - out) * out)


@elementwise
def sigmoid(input: Tensor) -> Tensor:
    """`1 / (1 + exp(-input))`."""
    return _sigmoid(inexact(input))


_relu = Pointwise("ReluBackward0", lambda x: np.maximum(x, 0), x=lambda grad, out: _where(out <= 0, 0, grad))


@elementwise
def relu(input: Tensor) -> Tensor:
    """`max(input, 0)`."""
    return _relu(input)
