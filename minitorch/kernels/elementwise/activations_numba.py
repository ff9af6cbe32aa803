"""Activations and their gradients, each in one pass over memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...backend.arrays import Array
from ..machine import elementary
from ..machine.lanewise import lanewise
from ..machine.simd import Floats, where
from .activations import TAIL, TAIL_END, TAIL_SLOPE, TANH_GELU


@lanewise
def large_relu(x: Floats) -> Floats:
    return where(x < 0, 0, x)


@lanewise
def relu_gradient(x: Floats, y: Floats) -> Floats:
    return where(y <= 0, 0, x)


@lanewise
def masked_fill(x: Floats, mask: Floats, value: Floats) -> Floats:
    return where(mask, value, x)


@lanewise
def sloped(values: Floats, x: Floats, slope: Floats) -> Floats:
    positive = x > 0
    return ((1 - positive) * slope + positive) * values


@lanewise
def hardtanh(x: Floats, low: Floats, high: Floats) -> Floats:
    return where(x < low, low, where(x > high, high, x))


@lanewise
def within(values: Floats, x: Floats, low: Floats, high: Floats) -> Floats:
    return where(x <= low, 0, where(x >= high, 0, values))


@lanewise
def sigmoid(x: Floats) -> Floats:
    return elementary.sigmoid(x)


@lanewise
def sigmoid_gradient(x: Floats, y: Floats) -> Floats:
    return x * (1 - y) * y


@lanewise
def tanh(x: Floats) -> Floats:
    return elementary.tanh(x)


@lanewise
def tanh_gradient(x: Floats, y: Floats) -> Floats:
    return x * (1 - y * y)


@lanewise
def elu(x: Floats, alpha: Floats, scale: Floats, rate: Floats) -> Floats:
    return where(x > 0, x, alpha * elementary.expm1(x * rate)) * scale


@lanewise
def elu_slope(x: Floats, alpha: Floats, scale: Floats, rate: Floats) -> Floats:
    return where(x <= 0, elementary.full_exp(x * rate) * (alpha * scale * rate), scale)


@lanewise
def softplus(x: Floats) -> Floats:
    return where(x < 0, 0, x) + elementary.log1p(elementary.full_exp(where(x < 0, x, 0 - x)))


def _gated(formula: Callable[..., Any], x: Array, with_slope: bool) -> object:
    found = formula(x, results=1 + with_slope)
    return found if found is NotImplemented else (*found, None)[:2]


def gelu(x: Array, with_slope: bool) -> object:
    return _gated(_gelu, x, with_slope)


@lanewise
def _gelu(x: Floats) -> tuple[Floats, Floats]:
    a, b = TAIL, TAIL_SLOPE
    size = where(x < 0, 0 - x, x)
    size = where(size > TAIL_END, TAIL_END, size)
    base = (((((size * a[6] + a[5]) * size + a[4]) * size + a[3]) * size + a[2]) * size + a[1]) * size + a[0]
    rise = ((((size * b[5] + b[4]) * size + b[3]) * size + b[2]) * size + b[1]) * size + b[0]
    power = base * base
    power = power * power
    power = power * power
    tail = 0.5 / (power * power)
    gate = where(x > 0, 1 - tail, tail)
    return gate * x, rise * tail / base * x + gate


def silu(x: Array, with_slope: bool) -> object:
    return _gated(_silu, x, with_slope)


@lanewise
def _silu(x: Floats) -> tuple[Floats, Floats]:
    gate = elementary.sigmoid(x)
    return gate * x, ((1 - gate) * x + 1) * gate


def tanh_gelu(x: Array, with_slope: bool) -> object:
    return _gated(_tanh_gelu, x, with_slope)


@lanewise
def _tanh_gelu(x: Floats) -> tuple[Floats, Floats]:
    a, b = TANH_GELU
    near = where(x < -TAIL_END, -TAIL_END, where(x > TAIL_END, TAIL_END, x))
    gate = elementary.sigmoid((near * near * (a * b) + a) * near)
    return gate * x, ((1 - gate) * (near * near * (3 * a * b) + a) * near + 1) * gate
