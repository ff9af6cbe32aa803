"""Softmax, its logarithm and its gradient, along the last axis."""

from __future__ import annotations

from ...backend.arrays import Array, Shape
from ..machine.launching import alike, blank, each_row, launch

_SOURCE = "attention/softmax.cu"


def _along_rows(name: str, arrays: tuple[Array, ...], axes: Shape, *settings: bool) -> object:
    x = arrays[0]
    if axes != (x.ndim - 1,) or not x.size or not alike(*arrays):
        return NotImplemented
    out, sizes = blank(x), (x.size // x.shape[-1], x.shape[-1])
    return out if launch(_SOURCE, name, each_row(*sizes), *arrays, out, *settings, *sizes) else NotImplemented


def softmax(x: Array, axes: Shape) -> object:
    return _along_rows("softmax", (x,), axes, False)


def log_softmax(x: Array, axes: Shape) -> object:
    return _along_rows("softmax", (x,), axes, True)


def softmax_gradient(x: Array, y: Array, axes: Shape) -> object:
    return _along_rows("softmax_gradient", (x, y), axes)
