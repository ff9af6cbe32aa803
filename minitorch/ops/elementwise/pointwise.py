"""The common functions of one number, applied to each element."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ...backend.arrays import Array
from ...core.primitive import Pointwise
from ...core.state import Value
from ...kernels.elementwise import activations
from ..api import elementwise
from .compare import _where
from .complex import _conj, _imag, _is_complex
from .primitives import Domain, Formula, zero_gradient

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "abs", "absolute", "cos", "exp", "exp2", "expm1", "log", "log1p", "log2", "log10", "neg", "negative", "positive",
    "reciprocal", "relu", "rsqrt", "sgn", "sigmoid", "sign", "sin", "sqrt", "tanh",
]  # fmt: skip


_neg = Formula("NegBackward0", Domain.NUMBERS, np.negative, x=lambda grad: -grad)


@elementwise
def neg(input: Tensor) -> Tensor:
    """`-input`."""
    _refuse_bool(input, "-")
    return _neg.of(input)


negative = neg


@elementwise
def positive(input: Tensor) -> Tensor:
    """`+input`, which is `input` itself."""
    _refuse_bool(input, "+")
    return input


def _refuse_bool(input: Tensor, sign: str) -> None:
    if input._array.dtype.kind == "b":
        raise RuntimeError(f"The sign {sign} is not defined for a bool tensor. To invert a mask, write ~mask.")


_abs: Formula = Formula("AbsBackward0", Domain.NUMBERS, np.abs, x=lambda grad, x: grad * _sgn(x))


@elementwise
def abs(input: Tensor) -> Tensor:
    """The absolute value. Its gradient at zero is zero."""
    return _abs.of(input)


absolute = abs


def _signum(x: Array) -> Array:
    if x.dtype.kind == "c":
        return np.where(x == 0, 0, x / np.abs(x))
    return x.copy() if x.dtype.kind == "b" else (x > 0).astype(x.dtype) - (x < 0)


_sign = Formula("SignBackward0", Domain.REAL_OR_BOOL, _signum, x=zero_gradient)


@elementwise
def sign(input: Tensor) -> Tensor:
    """-1, 0 or 1, as `input` is negative, zero or positive. NaN gives 0."""
    return _sign.of(input)


def _sgn_gradient(grad: Value, x: Value, out: Value) -> Value:
    """Only the part of `grad` that runs along the unit circle counts."""
    if not _is_complex(x):
        return zero_gradient(grad)
    return _where(x == 0, 0, 1j * out * _imag(grad * _conj(out)) / _abs(x))


_sgn: Formula = Formula("SgnBackward0", Domain.NUMBERS_OR_BOOL, _signum, holomorphic=False, x=_sgn_gradient)


@elementwise
def sgn(input: Tensor) -> Tensor:
    """`input / |input|`, and 0 at zero: `sign` extended to complex numbers."""
    return _sgn.of(input)


_exp = Formula("ExpBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.exp, x=lambda grad, out: grad * out)


@elementwise
def exp(input: Tensor) -> Tensor:
    """e to the power of `input`."""
    return _exp.of(input)


_exp2 = Formula("Exp2Backward0", Domain.AS_FLOAT_OR_COMPLEX, np.exp2, x=lambda grad, out: grad * out * math.log(2))


@elementwise
def exp2(input: Tensor) -> Tensor:
    """2 to the power of `input`."""
    return _exp2.of(input)


_expm1 = Formula("Expm1Backward0", Domain.AS_FLOAT_OR_COMPLEX, np.expm1, x=lambda grad, out: grad * (out + 1))


@elementwise
def expm1(input: Tensor) -> Tensor:
    """`exp(input) - 1`, accurate near zero."""
    return _expm1.of(input)


_log = Formula("LogBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.log, x=lambda grad, x: grad / x)


@elementwise
def log(input: Tensor) -> Tensor:
    """The natural logarithm."""
    return _log.of(input)


_log2 = Formula("Log2Backward0", Domain.AS_FLOAT_OR_COMPLEX, np.log2, x=lambda grad, x: grad / (x * math.log(2)))


@elementwise
def log2(input: Tensor) -> Tensor:
    """The logarithm to base 2."""
    return _log2.of(input)


_log10 = Formula("Log10Backward0", Domain.AS_FLOAT_OR_COMPLEX, np.log10, x=lambda grad, x: grad / (x * math.log(10)))


@elementwise
def log10(input: Tensor) -> Tensor:
    """The logarithm to base 10."""
    return _log10.of(input)


_log1p = Formula("Log1PBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.log1p, x=lambda grad, x: grad / (x + 1))


@elementwise
def log1p(input: Tensor) -> Tensor:
    """`log(1 + input)`, accurate near zero."""
    return _log1p.of(input)


_sqrt = Formula("SqrtBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.sqrt, x=lambda grad, out: grad / (2 * out))


@elementwise
def sqrt(input: Tensor) -> Tensor:
    """The square root."""
    return _sqrt.of(input)


_rsqrt = Formula(
    "RsqrtBackward0",
    Domain.AS_FLOAT_OR_COMPLEX,
    lambda x: 1 / np.sqrt(x),
    x=lambda grad, out: -0.5 * grad * (out * out * out),
)


@elementwise
def rsqrt(input: Tensor) -> Tensor:
    """`1 / sqrt(input)`."""
    return _rsqrt.of(input)


_reciprocal = Formula(
    "ReciprocalBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.reciprocal, x=lambda grad, out: -grad * (out * out)
)


@elementwise
def reciprocal(input: Tensor) -> Tensor:
    """`1 / input`."""
    return _reciprocal.of(input)


_sin: Formula = Formula("SinBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.sin, x=lambda grad, x: grad * _cos(x))


@elementwise
def sin(input: Tensor) -> Tensor:
    """The sine of an angle in radians."""
    return _sin.of(input)


_cos: Formula = Formula("CosBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.cos, x=lambda grad, x: -grad * _sin(x))


@elementwise
def cos(input: Tensor) -> Tensor:
    """The cosine of an angle in radians."""
    return _cos.of(input)


_tanh = Formula("TanhBackward0", Domain.AS_FLOAT_OR_COMPLEX, np.tanh, x=lambda grad, out: grad * (1 - out * out))


@elementwise
def tanh(input: Tensor) -> Tensor:
    """The hyperbolic tangent."""
    return _tanh.of(input)


# Where exp(-x) overflows the result is 0, as it should be, and the rule reads only the result.
_sigmoid = Formula(
    "SigmoidBackward0",
    Domain.AS_FLOAT_OR_COMPLEX,
    lambda x: 1 / (1 + np.exp(-x)),
    x=lambda grad, out: grad * (1 - out) * out,
)


@elementwise
def sigmoid(input: Tensor) -> Tensor:
    """`1 / (1 + exp(-input))`."""
    return _sigmoid.of(input)


_relu_gradient: Pointwise = Pointwise(
    "ThresholdBackwardBackward0", activations.relu_gradient, x=lambda grad, y: _relu_gradient(grad, y), y=zero_gradient
)
_relu = Formula("ReluBackward0", Domain.REAL, activations.relu, x=lambda grad, out: _relu_gradient(grad, out))


@elementwise
def relu(input: Tensor) -> Tensor:
    """`max(input, 0)`."""
    return _relu.of(input)
