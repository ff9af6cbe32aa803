"""Elementary functions of lanes, over the whole range of float32."""

from __future__ import annotations

from typing import Any

from .compiling import inner
from .simd import exp, larger, where


@inner
def full_exp(x: Any) -> Any:
    """The square of `exp(x / 2)` overflows and underflows where `exp(x)` should."""
    root = exp(0 - larger(-50, x * -0.5))
    return root * root


@inner
def sigmoid(x: Any) -> Any:
    return 1 / (1 + full_exp(0 - x))


@inner
def tanh(x: Any) -> Any:
    """Near zero the quotient would lose digits, so there it is the Taylor series."""
    square, power = x * x, exp(0 - larger(-20, x * -2))
    series = x + x * square * (-1 / 3 + square * (2 / 15 + square * (-17 / 315 + square * (62 / 2835))))
    return where(square <= 1 / 16, series, (power - 1) / (power + 1))
