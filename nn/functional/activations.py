"""The smooth activations. Those made of straight pieces are in `ops/piecewise.py`."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from minitorch._tensor import Tensor
from minitorch.backend import dtypes, pool
from minitorch.backend.arrays import Array
from minitorch.backend.domains import Domain
from minitorch.core.basics import named
from minitorch.core.mode import mode
from minitorch.core.mutation import update
from minitorch.core.primitive import Primitive, Trait
from minitorch.core.state import Value
from minitorch.kernels.elementwise import activations as kernels
from minitorch.kernels.elementwise.arithmetic import combine
from minitorch.ops.api import elementwise_op, op
from minitorch.ops.checks import axis_of, require_dimensions
from minitorch.ops.elementwise.compare import _where
from minitorch.ops.elementwise.pointwise import _sigmoid, _tanh, sigmoid, tanh
from minitorch.ops.elementwise.primitives import apply, elementwise
from minitorch.ops.fused import fused
from minitorch.ops.neural.piecewise import _applied, _zero_where
from minitorch.ops.operands import as_dtype
from minitorch.ragged.tensor import applies_along_values

__all__ = [
    "celu", "celu_", "elu", "elu_", "gelu", "glu", "logsigmoid", "mish", "selu", "selu_", "sigmoid", "silu",
    "softplus", "softsign", "tanh", "tanhshrink",
]  # fmt: skip

SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805


_elu_slope = Primitive(
    "elu_slope",
    kernels.elu_slope,
    Trait.ELEMENTWISE,
    grad_fn="EluBackwardBackward0",
    x=lambda grad, x, rate, out: _zero_where(grad * out * rate, x > 0, x),
)
_elu = elementwise(
    "elu", Domain.FLOATS, kernels.elu, x=lambda grad, x, alpha, scale, rate: grad * _elu_slope(x, alpha, scale, rate)
)


@elementwise_op
def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """`input` where it is positive, and elsewhere `alpha * (exp(input) - 1)`."""
    return _applied(_elu, inplace, input, alpha, 1, 1, names=("EluBackward0", "EluBackward1"))


@elementwise_op
def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """`input` where it is positive, and elsewhere `alpha * (exp(input / alpha) - 1)`, whose slope at 0 is 1 too."""
    if alpha == 0:
        raise RuntimeError("celu() divides by alpha, which therefore cannot be 0.")
    return _applied(_elu, inplace, input, alpha, 1, 1 / alpha, names=("CeluBackward0", "CeluBackward1"))


@elementwise_op
def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """`1.0507 * elu(input, 1.6733)`, which keeps a mean of 0 and a variance of 1 from layer to layer."""
    return _applied(_elu, inplace, input, SELU_ALPHA, SELU_SCALE, 1, names=("EluBackward0", "EluBackward1"))


def elu_(input: Tensor, alpha: float = 1.0) -> Tensor:
    """`elu`, in place."""
    return elu(input, alpha, inplace=True)


def celu_(input: Tensor, alpha: float = 1.0) -> Tensor:
    """`celu`, in place."""
    return celu(input, alpha, inplace=True)


def selu_(input: Tensor) -> Tensor:
    """`selu`, in place."""
    return selu(input, inplace=True)


def _gated(
    name: str, kernel: Callable[[Array, bool], tuple[Array, Array | None]], gate: Callable[[Tensor], Tensor]
) -> Callable[[Tensor], Tensor]:
    """The function `x * gate(x)`, computed by a kernel that gives its slope as well."""

    def forward(x: Array, with_slope: bool) -> tuple[Array, Array | None]:
        out, slope = kernel(x.ravel(), with_slope)
        return out.reshape(x.shape), slope

    def backward(grad: Array, needs: list[bool], residuals: Array, x: Array) -> list[Array]:
        return [combine(grad, residuals.reshape(x.shape), np.multiply, pool.empty(x.shape, x))]

    primitive = fused(kernel.__name__, forward, backward, lambda x, with_slope: x * gate(x), grad_fn=name)

    def activation(input: Tensor) -> Tensor:
        if input._array.dtype.char in "fd":
            return primitive(input, mode.recording and input.requires_grad)[0]
        if not input.dtype.is_floating_point:
            raise NotImplementedError(f"{primitive.title} needs a floating-point tensor, but got {input.dtype}.")
        return named(as_dtype(activation(as_dtype(input, dtypes.float32)), input.dtype), name)

    return activation


def _tanh_gate(x: Tensor) -> Tensor:
    a, b = kernels.TANH_GELU
    return sigmoid(a * (x + b * x * x * x))


_silu = _gated("SiluBackward0", kernels.silu, sigmoid)
_GELUS = {
    "none": _gated("GeluBackward0", kernels.gelu, lambda x: (1 + (x * math.sqrt(0.5)).erf()) / 2),
    "tanh": _gated("GeluBackward0", kernels.tanh_gelu, _tanh_gate),
}


@elementwise_op
def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """`x * P(Z < x)` for a standard normal Z.

    With `approximate="tanh"` the probability is taken as `(1 + tanh(sqrt(2 / π) * (x + 0.044715 * x³))) / 2`.
    """
    if approximate not in _GELUS:
        raise RuntimeError(f"gelu() expects approximate to be 'none' or 'tanh', but got {approximate!r}.")
    return _GELUS[approximate](input)


@elementwise_op
def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """`input * sigmoid(input)`, also known as swish."""
    return update(input, _silu) if inplace else _silu(input)


_softplus = elementwise(
    "softplus",
    Domain.FLOATS,
    lambda x, beta, threshold: np.where(x * beta > threshold, x, kernels.softplus(x * beta) / beta),
    x=lambda grad, x, beta, threshold: _where(x * beta > threshold, grad, grad * _sigmoid(x * beta)),
)


@elementwise_op
def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """`log(1 + exp(beta * input)) / beta`, a smooth `relu`. Where `beta * input > threshold` it is just `input`."""
    return _applied(_softplus, False, input, beta, threshold)


_logsigmoid = elementwise(
    "logsigmoid",
    Domain.FLOATS,
    lambda x: -kernels.softplus(-x),
    grad_fn="LogSigmoidBackward0",
    x=lambda grad, x: grad * _sigmoid(-x),
)


@elementwise_op
def logsigmoid(input: Tensor) -> Tensor:
    """`log(sigmoid(input))`, which stays finite where the sigmoid rounds to 0."""
    return apply(_logsigmoid, input)


def _mish_gradient(grad: Value, x: Value) -> Value:
    gate = _tanh(-_logsigmoid(-x))
    return grad * (gate + x * _sigmoid(x) * (1 - gate * gate))


_mish = elementwise("mish", Domain.FLOATS, lambda x: x * np.tanh(kernels.softplus(x)), x=_mish_gradient)


@elementwise_op
def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """`input * tanh(softplus(input))`."""
    return _applied(_mish, inplace, input)


@elementwise_op
def softsign(input: Tensor) -> Tensor:
    """`input / (1 + |input|)`."""
    return input / (1 + input.abs())


@elementwise_op
def tanhshrink(input: Tensor) -> Tensor:
    """`input - tanh(input)`."""
    return input - tanh(input)


@op
def glu(input: Tensor, dim: int = -1) -> Tensor:
    """`a * sigmoid(b)`, where `a` and `b` are the two halves of `input` along `dim`."""
    require_dimensions(input, 1, "glu")
    half, odd = divmod(input.shape[axis_of(dim, input.ndim)], 2)
    if odd:
        raise RuntimeError(
            f"glu() halves dimension {dim}, whose size must be even, but got shape {input._array.shape}."
        )
    if not input.dtype.is_floating_point:
        raise NotImplementedError(f"glu() needs a floating-point tensor, but got {input.dtype}. Use .float().")
    return named(input.narrow(dim, 0, half) * sigmoid(input.narrow(dim, half, half)), "GluBackward0")


applies_along_values(glu)
