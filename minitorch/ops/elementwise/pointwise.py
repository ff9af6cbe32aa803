"""The common functions of one number, applied to each element."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ...backend.arrays import Array
from ...backend.domains import Domain
from ...core.mutation import NEEDS_ONLY_ITS_RESULT
from ...core.primitive import Primitive, Trait
from ...core.state import Value
from ...kernels.elementwise import activations
from ..api import elementwise_op
from .compare import _where
from .complex import _conj, _imag, _is_complex
from .primitives import apply, elementwise, zero_gradient

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "abs", "absolute", "cos", "exp", "exp2", "expm1", "log", "log1p", "log2", "log10", "neg", "negative", "positive",
    "reciprocal", "relu", "rsqrt", "sgn", "sigmoid", "sign", "sin", "sqrt", "tanh",
]  # fmt: skip


_neg = elementwise("neg", Domain.NUMBERS, np.negative, x=lambda grad: -grad)


@elementwise_op
def neg(input: Tensor) -> Tensor:
    """`-input`."""
    _refuse_bool(input, "-")
    return apply(_neg, input)


negative = neg


@elementwise_op
def positive(input: Tensor) -> Tensor:
    """`+input`, which is `input` itself."""
    _refuse_bool(input, "+")
    return input


def _refuse_bool(input: Tensor, sign: str) -> None:
    if input._array.dtype.kind == "b":
        raise RuntimeError(f"The sign {sign} is not defined for a bool tensor. To invert a mask, write ~mask.")


_abs: Primitive = elementwise("abs", Domain.NUMBERS, np.abs, x=lambda grad, x: grad * _sgn(x))


@elementwise_op
def abs(input: Tensor) -> Tensor:
    """The absolute value. Its gradient at zero is zero."""
    return apply(_abs, input)


absolute = abs


def _signum(x: Array) -> Array:
    if x.dtype.kind == "c":
        return np.where(x == 0, 0, x / np.abs(x))
    return x.copy() if x.dtype.kind == "b" else (x > 0).astype(x.dtype) - (x < 0)


_sign = elementwise("sign", Domain.REAL_OR_BOOL, _signum, x=zero_gradient)


@elementwise_op
def sign(input: Tensor) -> Tensor:
    """-1, 0 or 1, as `input` is negative, zero or positive. NaN gives 0."""
    return apply(_sign, input)


def _sgn_gradient(grad: Value, x: Value, out: Value) -> Value:
    """Only the part of `grad` that runs along the unit circle counts."""
    if not _is_complex(x):
        return zero_gradient(grad)
    return _where(x == 0, 0, 1j * out * _imag(grad * _conj(out)) / _abs(x))


_sgn: Primitive = elementwise("sgn", Domain.NUMBERS_OR_BOOL, _signum, holomorphic=False, x=_sgn_gradient)


@elementwise_op
def sgn(input: Tensor) -> Tensor:
    """`input / |input|`, and 0 at zero: `sign` extended to complex numbers."""
    return apply(_sgn, input)


_exp = elementwise("exp", Domain.AS_FLOAT_OR_COMPLEX, np.exp, x=lambda grad, out: grad * out)


@elementwise_op
def exp(input: Tensor) -> Tensor:
    """e to the power of each element.

        out = e ** input

    Args:
        input: The exponents. Integers give floats.

    Shape:
        (...) -> (...)

    Example:
        >>> torch.exp(torch.tensor([0.0, 1.0]))
        tensor([1.0000, 2.7183])
    """
    return apply(_exp, input)


_exp2 = elementwise("exp2", Domain.AS_FLOAT_OR_COMPLEX, np.exp2, x=lambda grad, out: grad * out * math.log(2))


@elementwise_op
def exp2(input: Tensor) -> Tensor:
    """2 to the power of `input`."""
    return apply(_exp2, input)


_expm1 = elementwise("expm1", Domain.AS_FLOAT_OR_COMPLEX, np.expm1, x=lambda grad, out: grad * (out + 1))


@elementwise_op
def expm1(input: Tensor) -> Tensor:
    """`exp(input) - 1`, accurate near zero."""
    return apply(_expm1, input)


_log = elementwise("log", Domain.AS_FLOAT_OR_COMPLEX, np.log, x=lambda grad, x: grad / x)


@elementwise_op
def log(input: Tensor) -> Tensor:
    """The natural logarithm of each element.

        e ** out = input

    Args:
        input: Positive numbers. Zero gives -inf, and a negative number NaN.

    Shape:
        (...) -> (...)

    Example:
        >>> torch.log(torch.tensor([1.0, 10.0, 0.0]))
        tensor([0.0000, 2.3026,   -inf])
    """
    return apply(_log, input)


_log2 = elementwise("log2", Domain.AS_FLOAT_OR_COMPLEX, np.log2, x=lambda grad, x: grad / (x * math.log(2)))


@elementwise_op
def log2(input: Tensor) -> Tensor:
    """The logarithm to base 2."""
    return apply(_log2, input)


_log10 = elementwise("log10", Domain.AS_FLOAT_OR_COMPLEX, np.log10, x=lambda grad, x: grad / (x * math.log(10)))


@elementwise_op
def log10(input: Tensor) -> Tensor:
    """The logarithm to base 10."""
    return apply(_log10, input)


_log1p = elementwise("log1p", Domain.AS_FLOAT_OR_COMPLEX, np.log1p, x=lambda grad, x: grad / (x + 1))


@elementwise_op
def log1p(input: Tensor) -> Tensor:
    """`log(1 + input)`, accurate near zero."""
    return apply(_log1p, input)


_sqrt = elementwise("sqrt", Domain.AS_FLOAT_OR_COMPLEX, np.sqrt, x=lambda grad, out: grad / (2 * out))


@elementwise_op
def sqrt(input: Tensor) -> Tensor:
    """The square root."""
    return apply(_sqrt, input)


_rsqrt = elementwise(
    "rsqrt", Domain.AS_FLOAT_OR_COMPLEX, lambda x: 1 / np.sqrt(x), x=lambda grad, out: -0.5 * grad * (out * out * out)
)


@elementwise_op
def rsqrt(input: Tensor) -> Tensor:
    """`1 / sqrt(input)`."""
    return apply(_rsqrt, input)


_reciprocal = elementwise(
    "reciprocal", Domain.AS_FLOAT_OR_COMPLEX, np.reciprocal, x=lambda grad, out: -grad * (out * out)
)


@elementwise_op
def reciprocal(input: Tensor) -> Tensor:
    """`1 / input`."""
    return apply(_reciprocal, input)


_sin: Primitive = elementwise("sin", Domain.AS_FLOAT_OR_COMPLEX, np.sin, x=lambda grad, x: grad * _cos(x))


@elementwise_op
def sin(input: Tensor) -> Tensor:
    """The sine of an angle in radians."""
    return apply(_sin, input)


_cos: Primitive = elementwise("cos", Domain.AS_FLOAT_OR_COMPLEX, np.cos, x=lambda grad, x: -grad * _sin(x))


@elementwise_op
def cos(input: Tensor) -> Tensor:
    """The cosine of an angle in radians."""
    return apply(_cos, input)


_tanh_gradient: Primitive = Primitive(
    "tanh_gradient",
    activations.tanh_gradient,
    Trait.ELEMENTWISE,
    grad_fn="TanhBackwardBackward0",
    x=lambda grad, y: _tanh_gradient(grad, y),
    y=lambda grad, x, y: -2 * grad * x * y,
)
_tanh = elementwise("tanh", Domain.AS_FLOAT_OR_COMPLEX, activations.tanh, x=lambda grad, out: _tanh_gradient(grad, out))


@elementwise_op
def tanh(input: Tensor) -> Tensor:
    """The hyperbolic tangent of each element, between -1 and 1.

        out = (exp(input) - exp(-input)) / (exp(input) + exp(-input))

    Args:
        input: Any numbers. Integers give floats.

    Shape:
        (...) -> (...)

    Example:
        >>> torch.tanh(torch.tensor([-1.0, 0.0, 20.0]))
        tensor([-0.7616,  0.0000,  1.0000])
    """
    return apply(_tanh, input)


_sigmoid_gradient: Primitive = Primitive(
    "sigmoid_gradient",
    activations.sigmoid_gradient,
    Trait.ELEMENTWISE,
    grad_fn="SigmoidBackwardBackward0",
    x=lambda grad, y: _sigmoid_gradient(grad, y),
    y=lambda grad, x, y: grad * x * (1 - 2 * y),
)
_sigmoid = elementwise(
    "sigmoid", Domain.AS_FLOAT_OR_COMPLEX, activations.sigmoid, x=lambda grad, out: _sigmoid_gradient(grad, out)
)


@elementwise_op
def sigmoid(input: Tensor) -> Tensor:
    """The logistic function of each element, between 0 and 1.

        out = 1 / (1 + exp(-input))

    Args:
        input: Any numbers, such as scores to turn into probabilities. Integers give floats.

    Shape:
        (...) -> (...)

    Example:
        >>> torch.sigmoid(torch.tensor([-2.0, 0.0, 2.0]))
        tensor([0.1192, 0.5000, 0.8808])
    """
    return apply(_sigmoid, input)


_relu_gradient: Primitive = Primitive(
    "relu_gradient",
    activations.relu_gradient,
    Trait.ELEMENTWISE,
    grad_fn="ThresholdBackwardBackward0",
    x=lambda grad, y: _relu_gradient(grad, y),
    y=zero_gradient,
)
_relu = elementwise("relu", Domain.REAL, activations.relu, x=lambda grad, out: _relu_gradient(grad, out))


@elementwise_op
def relu(input: Tensor) -> Tensor:
    """`max(input, 0)`."""
    return apply(_relu, input)


NEEDS_ONLY_ITS_RESULT.update((exp, relu, sigmoid, sqrt, tanh))
