"""The activations that models spend real time in.

GELU and SiLU are `x * gate(x)`. Their slope shares most of its work with their value, so their kernels give both.
"""

from __future__ import annotations

import math

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ..dispatch import kernel
from ..precision import number_like, polynomial
from ..special.error_function import erfc

# P(Z > x) = polynomial(x) ** -16 / 2 for a standard normal Z, within 1.5e-7 (Abramowitz and Stegun, 26.2.19).
TAIL = (1.0, 0.0498673470, 0.0211410061, 0.0032776263, 0.0000380036, 0.0000488906, 0.0000053830)
TAIL_SLOPE = tuple(16 * power * coefficient for power, coefficient in enumerate(TAIL))[1:]
TAIL_END = 40.0  # where the tail is 0 in float32, and the polynomials are still finite

TANH_GELU = 2 * math.sqrt(2 / math.pi), 0.044715  # the tanh form's gate is sigmoid(a * (x + b * x³))


def _is_large(x: Array) -> bool:
    """Whether `x` is a contiguous float array on which a faster loop makes up for a slower start."""
    return x.size >= 4096 and type(x) is np.ndarray and x.dtype.char in "fd" and x.flags.c_contiguous


def _is_worth_loading(x: Array, *_: object) -> bool:
    """Whether to use a Numba kernel whose `exp` rounds differently."""
    return x.size >= 2**14 and x.dtype.char == "f" and x.flags.c_contiguous


@kernel(numba=".activations_numba")
def masked_fill(x: Array, mask: Array, value: Array | float) -> Array:
    """`where(mask, value, x)`."""
    if not (type(value) is int and value == 0 and _is_large(x) and mask.shape == x.shape and mask.dtype.kind == "b"):
        return np.where(mask, value, x)
    # `where` branches for each element. Multiplying the bits by 0 or 1 does not, and it clears NaN as well.
    out, bits = pool.empty(x.shape, x), f"i{x.itemsize}"
    np.multiply(x.view(bits), ~mask, out=out.view(bits))
    return out


def chosen(condition: Array, x: Array | float, y: Array | float) -> Array:
    """`where(condition, x, y)`."""
    if type(y) is np.ndarray and _is_large(y):
        return masked_fill(y, condition, x)
    if type(x) is np.ndarray and _is_large(x) and condition.dtype.kind == "b":
        return masked_fill(x, ~condition, y)
    return np.where(condition, x, y)


def relu(x: Array) -> Array:
    """`max(x, 0)`."""
    return large_relu(x) if _is_large(x) else np.maximum(x, 0)


@kernel(numba=".activations_numba")
def large_relu(x: Array) -> Array:
    """Against a constant, NumPy's `clip` is several times faster than its `maximum`."""
    return x.clip(0, math.inf, out=pool.empty(x.shape, x))


@kernel(numba=".activations_numba", cuda=".activations_cuda")
def relu_gradient(x: Array, y: Array) -> Array:
    """The gradient `x`, but 0 where the activation `y` is not positive."""
    return masked_fill.reference(x, y <= 0, 0)


@kernel(numba=".activations_numba")
def sloped(values: Array, x: Array, slope: Array | float) -> Array:
    """`where(x > 0, values, values * slope)` for a finite slope, without a branch for each element."""
    positive = (x > 0).astype(x.dtype)
    out: Array = ((1 - positive) * slope + positive) * values
    return out


@kernel(numba=".activations_numba")
def hardtanh(x: Array, low: float, high: float) -> Array:
    return x.clip(low, high)


@kernel(numba=".activations_numba")
def within(values: Array, x: Array, low: float, high: float) -> Array:
    """`values`, but 0 where `x` has reached a limit."""
    return masked_fill.reference(values, (x <= low) | (x >= high), 0)


@kernel(numba=".activations_numba", when=_is_worth_loading)
def sigmoid(x: Array) -> Array:
    """Where `exp(-x)` overflows the result is 0, as it should be."""
    one = number_like(1, x)
    out: Array = one / (one + np.exp(-x))
    return out


@kernel(numba=".activations_numba")
def sigmoid_gradient(x: Array, y: Array) -> Array:
    """The gradient `x` of the activation `y`, taken back to its input."""
    out: Array = x * (number_like(1, y) - y) * y
    return out


@kernel(numba=".activations_numba", when=_is_worth_loading)
def tanh(x: Array) -> Array:
    out: Array = np.tanh(x)
    return out


@kernel(numba=".activations_numba")
def tanh_gradient(x: Array, y: Array) -> Array:
    """The gradient `x` of the activation `y`, taken back to its input."""
    out: Array = x * (number_like(1, y) - y * y)
    return out


@kernel(numba=".activations_numba", when=_is_worth_loading)
def elu(x: Array, alpha: float, scale: float, rate: float) -> Array:
    out: Array = (relu(x) + alpha * np.expm1(np.minimum(x, 0) * rate)) * scale
    return out


@kernel(numba=".activations_numba", when=_is_worth_loading)
def elu_slope(x: Array, alpha: float, scale: float, rate: float) -> Array:
    return np.where(x <= 0, np.exp(np.minimum(x, 0) * rate) * (alpha * scale * rate), scale)


@kernel(numba=".activations_numba", when=_is_worth_loading)
def softplus(x: Array) -> Array:
    """`log(1 + exp(x))`, arranged so that `exp` cannot overflow."""
    out: Array = relu(x) + np.log1p(np.exp(-abs(x)))
    return out


def _horner(x: Array, coefficients: tuple[float, ...]) -> Array:
    return polynomial(x, coefficients, out=pool.empty(x.shape, x))


@kernel(numba=".activations_numba", cuda=".activations_cuda")
def gelu(x: Array, with_slope: bool) -> tuple[Array, Array | None]:
    """`x * P(Z < x)` and its slope, for a vector. In float32 it is plain arithmetic, which beats NumPy's `exp`."""
    if x.itemsize == 8:
        gate = erfc(x * -math.sqrt(0.5)) / 2
        return x * gate, gate + x * np.exp(x * x / -2) / math.sqrt(math.tau) if with_slope else None
    size = np.abs(x, out=pool.empty(x.shape, x))
    size.clip(0, TAIL_END, out=size)
    base = _horner(size, TAIL)
    tail = np.square(base, out=pool.empty(x.shape, x))
    for _ in range(3):
        np.square(tail, out=tail)
    np.divide(0.5, tail, out=tail)
    slope = None
    if with_slope:
        slope = _horner(size, TAIL_SLOPE)
        slope *= tail
        slope /= base  # the normal density, as the derivative of the tail
        slope *= x
    gate = np.abs(np.subtract(x > 0, tail, out=tail), out=tail)
    if slope is not None:
        slope += gate
    gate *= x
    return gate, slope


def _sigmoid_gated(x: Array, negated: Array, steepness: Array | None) -> tuple[Array, Array | None]:
    """`x * sigmoid(u)` from `-u`, which is overwritten, and its slope if given the `steepness` `x * du/dx`."""
    gate = np.exp(negated, out=negated)
    gate += 1
    np.divide(1, gate, out=gate)
    slope = None
    if steepness is not None:
        slope = np.subtract(1, gate, out=pool.empty(x.shape, x))
        slope *= steepness
        slope += 1
        slope *= gate
    gate *= x
    return gate, slope


@kernel(numba=".activations_numba", cuda=".activations_cuda", when=_is_worth_loading)
def silu(x: Array, with_slope: bool) -> tuple[Array, Array | None]:
    """`x * sigmoid(x)` and its slope, for a vector."""
    return _sigmoid_gated(x, np.negative(x, out=pool.empty(x.shape, x)), x if with_slope else None)


@kernel(numba=".activations_numba", cuda=".activations_cuda", when=_is_worth_loading)
def tanh_gelu(x: Array, with_slope: bool) -> tuple[Array, Array | None]:
    """The tanh form of GELU and its slope, for a vector. `(1 + tanh(u)) / 2` is `sigmoid(2 * u)`."""
    a, b = TANH_GELU
    near = x.clip(-TAIL_END, TAIL_END, out=pool.empty(x.shape, x))  # beyond, the gate is flat and x³ may overflow
    square = np.square(near, out=pool.empty(x.shape, x))

    def cubic(first: float, third: float) -> Array:
        values = _horner(square, (first, third))
        values *= near
        return values

    return _sigmoid_gated(x, cubic(-a, -a * b), cubic(a, 3 * a * b) if with_slope else None)
