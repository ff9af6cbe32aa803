"""Arithmetic on two or three operands, which broadcast."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...backend import dtypes
from ...backend.arrays import Array
from ...backend.domains import Domain
from ...backend.dtypes import Category
from ...core.basics import named
from ...core.primitive import Primitive
from ...core.state import TensorState, Value, is_tensor
from ...kernels.elementwise import arithmetic
from ..api import elementwise_op
from ..checks import require_same_dtype
from ..operands import Number, Operand, as_dtype, common_dtype, convert, plain
from .compare import _where
from .pointwise import _log
from .primitives import apply, as_array_like, elementwise, no_gradient, zero_gradient
from .rounding import _trunc

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "add", "addcdiv", "addcmul", "div", "divide", "float_power", "floor_divide", "fmod", "gcd", "lcm", "lerp", "mul",
    "multiply", "pow", "remainder", "rsub", "square", "sub", "subtract", "true_divide",
]  # fmt: skip


def _scaled(formula: Primitive, input: Operand, other: Operand, alpha: Number) -> Tensor:
    """`formula` of `input` and `alpha * other`, in the dtype that `input` and `other` have in common."""
    kind, factor = common_dtype((input, other)), common_dtype((alpha,))
    if factor._category > max(kind._category, Category.INTEGER) or kind is dtypes.string:
        raise RuntimeError(f"alpha={alpha} cannot scale {kind} tensors. Convert them first, or leave alpha out.")
    x, y, scale = convert((input, other, alpha), dtypes.float32 if kind in (dtypes.float16, dtypes.bfloat16) else kind)
    return named(as_dtype(apply(formula, x, apply(_mul, y, scale)), kind), formula.grad_fn)


_add = elementwise("add", Domain.ANYTHING, arithmetic.add, x=lambda grad: grad, y=lambda grad: grad)


@elementwise_op
def add(input: Operand, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`input + alpha * other`. Strings are joined."""
    return apply(_add, input, other) if alpha == 1 else _scaled(_add, input, other, alpha)


_sub = elementwise("sub", Domain.NUMBERS, np.subtract, x=lambda grad: grad, y=lambda grad: -grad)
_rsub, _rsub_from_number = _sub.named("RsubBackward0"), _sub.named("RsubBackward1")


def _difference(primitive: Primitive, x: Operand, y: Operand, alpha: Number) -> Tensor:
    for operand in (x, y):
        if operand._array.dtype.kind == "b" if isinstance(operand, TensorState) else type(operand) is bool:
            raise RuntimeError("Subtraction is not defined for bool. Invert a mask with ~mask, or use mask.float().")
    return apply(primitive, x, y) if alpha == 1 else _scaled(primitive, x, y, alpha)


@elementwise_op
def sub(input: Operand, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`input - alpha * other`."""
    return _difference(_sub, input, other, alpha)


subtract = sub


@elementwise_op
def rsub(input: Tensor, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`other - alpha * input`."""
    return _difference(_rsub if isinstance(other, TensorState) else _rsub_from_number, other, input, alpha)


_mul = elementwise(
    "mul", Domain.NUMBERS_OR_BOOL, arithmetic.multiply, x=lambda grad, y: grad * y, y=lambda grad, x: grad * x
)


@elementwise_op
def mul(input: Operand, other: Operand) -> Tensor:
    """`input * other`."""
    return apply(_mul, input, other)


multiply = mul


def _divisor(x: Array, y: Array) -> Array:
    """`y`, unless it has an integer zero: among integers there is no infinity to answer with."""
    if not isinstance(y, int | float) and y.dtype.kind in "iu" and x.size and not y.all():
        raise RuntimeError("ZeroDivisionError: integer division by zero. Convert to float to get inf or NaN.")
    return y


def _truncated_quotient(x: Array, y: Array) -> Array:
    integers = np.result_type(x, y).kind in "iu"
    quotient: Array = (x - np.fmod(x, _divisor(x, y))) // y if integers else np.trunc(x / y)
    return quotient


def _floored_quotient(x: Array, y: Array) -> Array:
    if not _are_floats_on_a_gpu(x, y):
        return x // _divisor(x, y)
    rest, past = _rest_toward_zero(x, y)
    return np.where(np.isnan(rest) & (y == 0), x / y, np.rint((x - rest) / y) - past)


def _floored_rest(x: Array, y: Array) -> Array:
    if not _are_floats_on_a_gpu(x, y):
        return x % _divisor(x, y)
    rest, past = _rest_toward_zero(x, y)
    return np.where(past, rest + y, rest)


def _are_floats_on_a_gpu(x: Array, y: Array) -> bool:
    """CuPy takes `floor(x / y)` for `x // y`, which makes `1 // 0.1` 10 and `1 % inf` NaN."""
    return any(hasattr(each, "__cuda_array_interface__") and each.dtype.kind not in "biu" for each in (x, y))


def _rest_toward_zero(x: Array, y: Array) -> tuple[Array, Array]:
    """The exact remainder of truncated division, and whether its quotient is one past the floor."""
    rest = np.fmod(x, y)
    return rest, (rest != 0) & ((rest < 0) != (y < 0))


_div = elementwise(
    "div", Domain.AS_FLOAT_OR_COMPLEX, np.divide, x=lambda grad, y: grad / y, y=lambda grad, x, y: -grad * (x / y / y)
)
_DIVISIONS = {
    None: _div,
    "floor": elementwise(
        "div_floor", Domain.REAL, _floored_quotient, grad_fn="DivBackward2", x=zero_gradient, y=zero_gradient
    ),
    "trunc": elementwise(
        "div_trunc", Domain.REAL, _truncated_quotient, grad_fn="DivBackward2", x=zero_gradient, y=zero_gradient
    ),
}


@elementwise_op
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    """`input / other`, a float even for integers. `rounding_mode` "floor" rounds it down, and "trunc" towards zero."""
    if rounding_mode not in _DIVISIONS:
        raise RuntimeError(f"div() expects rounding_mode to be None, 'floor' or 'trunc', but got {rounding_mode!r}.")
    return apply(_DIVISIONS[rounding_mode], input, other)


divide = div


def rdiv(input: Tensor, other: Operand) -> Tensor:
    """The operator `other / input`, under the name that PyTorch prints: it multiplies by a reciprocal."""
    return apply(_div.named("MulBackward0"), other, input)


@elementwise_op
def true_divide(input: Operand, other: Operand) -> Tensor:
    """`input / other`, a float even for integers."""
    return apply(_div, input, other)


_floor_divide = elementwise(
    "floor_divide", Domain.REAL, _floored_quotient, x=no_gradient("floor_divide"), y=no_gradient("floor_divide")
)


@elementwise_op
def floor_divide(input: Operand, other: Operand) -> Tensor:
    """`input // other`: the quotient, rounded down."""
    return apply(_floor_divide, input, other)


_remainder = elementwise(
    "remainder", Domain.REAL, _floored_rest, x=lambda grad: grad, y=lambda grad, x, y: -grad * _DIVISIONS["floor"](x, y)
)


@elementwise_op
def remainder(input: Operand, other: Operand) -> Tensor:
    """`input % other`, which has the sign of `other`."""
    return apply(_remainder.named(f"RemainderBackward{is_tensor(other):d}"), input, other)


_fmod = elementwise(
    "fmod",
    Domain.REAL,
    lambda x, y: np.fmod(x, _divisor(x, y)),
    x=lambda grad: grad,
    y=lambda grad, x, y: -grad * _trunc(x / y),
)


@elementwise_op
def fmod(input: Tensor, other: Operand) -> Tensor:
    """What is left after dividing towards zero, which has the sign of `input`."""
    return apply(_fmod.named(f"FmodBackward{is_tensor(other):d}"), input, other)


_gcd = elementwise("gcd", Domain.INTEGERS, np.gcd)


@elementwise_op
def gcd(input: Tensor, other: Tensor) -> Tensor:
    """The greatest common divisor of integers."""
    return apply(_gcd, input, other)


_lcm = elementwise("lcm", Domain.INTEGERS, np.lcm)


@elementwise_op
def lcm(input: Tensor, other: Tensor) -> Tensor:
    """The least common multiple of integers."""
    return apply(_lcm, input, other)


def _power(x: Array, y: Array) -> Array:
    if np.result_type(x, y).kind != "i":
        power: Array = x**y
        return power
    # An integer to a negative power is rounded towards zero, which leaves something only of 1 and -1.
    return np.where(y < 0, np.power(x, y & 1) * (abs(x) == 1), np.power(x, np.maximum(y, 0)))


def _fixed_power(x: Array, y: float) -> Array:
    """`x ** y` for a number `y`. Products and roots are many times faster than the general routine."""
    if y == 2:
        return x * x
    if y == 3:
        cube: Array = x * x * x
        return cube
    if y == 0.5:
        root: Array = np.sqrt(x)
        return root
    power: Array = 1 / _fixed_power(x, -y) if y in (-0.5, -2) else x**y
    return power.astype(x.dtype, copy=False)  # NumPy makes integers of booleans


def _fixed_power_gradient(grad: Value, x: Value, y: float) -> Value:
    if y == 0:
        return zero_gradient(grad)
    return grad * (y * (x if y == 2 else _pow_by_number(x, y - 1)))


def _exponent_gradient(grad: Value, x: Value, y: Value, out: Value) -> Value:
    """`out * log(x)`. At a base of zero that reads `0 * -inf`, though the power is flat there."""
    base = as_array_like(x, out)
    return grad * _where((base == 0) & (y.real >= 0), 0, out * _log(base))


_pow_by_number = elementwise(
    "pow_by_number", Domain.NUMBERS_OR_BOOL, _fixed_power, grad_fn="PowBackward0", x=_fixed_power_gradient
)
_pow: Primitive = elementwise(
    "pow",
    Domain.NUMBERS,
    _power,
    grad_fn="PowBackward1",
    x=lambda grad, x, y: _where(y == 0, 0, grad * (y * _pow(x, y - 1))),
    y=_exponent_gradient,
)


@elementwise_op
def pow(input: Operand, exponent: Operand) -> Tensor:
    """Each element to a power. The gradient stays finite where both the base and the exponent are zero.

        out = input ** exponent

    Args:
        input: The base: a tensor or a number.
        exponent: The power: a tensor or a number.

    Shape:
        (...) -> (...). Two tensors broadcast.

    Example:
        >>> torch.tensor([1.0, 2.0, 3.0]).pow(2)
        tensor([1., 4., 9.])
    """
    power = plain(exponent)
    if is_tensor(power):
        return apply(_pow.named("PowBackward1" if is_tensor(input) else "PowBackward2"), input, power)
    if isinstance(power, int) and power < 0 and common_dtype((input,))._category < Category.FLOAT:
        raise RuntimeError(f"Integers cannot be raised to the negative integer power {power}. Use .float() first.")
    return apply(_pow_by_number, input, power)


@elementwise_op
def square(input: Tensor) -> Tensor:
    """`input ** 2`."""
    return apply(_pow_by_number, input, 2)


@elementwise_op
def float_power(input: Operand, exponent: Operand) -> Tensor:
    """`input ** exponent`, computed in float64 or complex128 whatever the operands are."""
    kind = dtypes.complex128 if common_dtype((input, exponent)).is_complex else dtypes.float64
    return pow(*convert((input, exponent), kind))


_addcmul = elementwise(
    "addcmul",
    Domain.NUMBERS,
    lambda x, a, b, value: x + value * a * b,
    x=lambda grad: grad,
    a=lambda grad, b, value: grad * (b * value),
    b=lambda grad, a, value: grad * (a * value),
    value=lambda grad, a, b: grad * a * b,
)


@elementwise_op
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1) -> Tensor:
    """`input + value * tensor1 * tensor2`. For integer tensors, `value` is cut to an integer."""
    if isinstance(value, float) and common_dtype((input, tensor1, tensor2))._category < Category.FLOAT:
        value = int(value)
    return apply(_addcmul, input, tensor1, tensor2, value)


_addcdiv = elementwise(
    "addcdiv",
    Domain.FLOATS_OR_COMPLEX,
    lambda x, a, b, value: x + value * a / b,
    x=lambda grad: grad,
    a=lambda grad, b, value: grad * (value / b),
    b=lambda grad, a, b, value: -grad * (value * a / b / b),
    value=lambda grad, a, b: grad * a / b,
)


@elementwise_op
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1) -> Tensor:
    """`input + value * tensor1 / tensor2`."""
    if common_dtype((tensor1, tensor2))._category < Category.FLOAT:
        raise RuntimeError("addcdiv() does not divide integers. Convert tensor1 or tensor2 with .float().")
    return apply(_addcdiv, input, tensor1, tensor2, value)


def _between(x: Array, end: Array, weight: Array) -> Array:
    """Measured from the nearer end, so that the weights 0 and 1 give the ends exactly."""
    near = abs(weight) < 0.5
    if np.isscalar(near):
        start, share = (x, weight) if near else (end, weight - 1)
    else:
        start, share = np.where(near, x, end), np.where(near, weight, weight - 1)
    point: Array = start + share * (end - x)
    return point


_lerp = elementwise(
    "lerp",
    Domain.FLOATS_OR_COMPLEX,
    _between,
    x=lambda grad, weight: grad * (1 - weight),
    end=lambda grad, weight: grad * weight,
    weight=lambda grad, x, end: grad * (end - x),
)


@elementwise_op
def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    """`input + weight * (end - input)`: the point that lies `weight` of the way to `end`."""
    require_same_dtype("lerp", input, end)
    Domain.FLOATS_OR_COMPLEX.require(input._array.dtype, "Lerp")
    return apply(_lerp.named("LerpBackward1" if is_tensor(weight) else "LerpBackward0"), input, end, weight)
