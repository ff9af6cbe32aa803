"""Activations, and their slopes in the same pass."""

from __future__ import annotations

from ...backend.arrays import Array
from ..machine.launching import alike, blank, each, launch
from .activations import TAIL_END, TANH_GELU


def relu_gradient(x: Array, y: Array) -> object:
    out = blank(x)
    started = alike(x, y) and launch("elementwise/activations.cu", "relu_gradient", each(x.size), x, y, out, x.size)
    return out if started else NotImplemented


def _gated(name: str, x: Array, with_slope: bool, *constants: float) -> object:
    results = blank(x), blank(x) if with_slope else None
    started = launch("elementwise/activations.cu", name, each(x.size), x, *results, *constants, x.size)
    return results if started else NotImplemented


def gelu(x: Array, with_slope: bool) -> object:
    return _gated("gelu", x, with_slope)


def silu(x: Array, with_slope: bool) -> object:
    return _gated("silu", x, with_slope)


def tanh_gelu(x: Array, with_slope: bool) -> object:
    return _gated("tanh_gelu", x, with_slope, *TANH_GELU, TAIL_END)
