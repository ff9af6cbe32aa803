"""Quantized tensors: small integers that stand for the floats `(integer - zero_point) * scale`.

The scale and the zero point are part of the array's NumPy dtype, so they follow it through views, indexing,
copies and pickles. That dtype is a record, so arithmetic on the bare integers is refused.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from ..backend import devices, dtypes, formats
from ..backend.arrays import Array
from ..backend.limits import iinfo
from ..core.primitive import Primitive
from ..ops.api import op
from ..ops.checks import integer
from ..ops.operands import as_dtype

if TYPE_CHECKING:
    from . import Tensor

__all__ = ["dequantize", "int_repr", "per_tensor_affine", "q_scale", "q_zero_point", "quantize_per_tensor"]


class Scheme(formats.Constant):
    """How a quantized tensor's integers map to floats."""


per_tensor_affine = Scheme("per_tensor_affine")


class Grid(NamedTuple):
    """The floats that a quantized tensor can hold."""

    scale: float
    zero_point: int


@op
def quantize_per_tensor(input: Tensor, scale: float | Tensor, zero_point: int | Tensor, dtype: dtypes.dtype) -> Tensor:
    """`round(input / scale + zero_point)`, clamped to the range of `dtype`: qint8, quint8 or qint32."""
    grid, kind = Grid(float(scale), integer(zero_point, "zero_point")), dtypes.as_dtype(dtype)
    if input.dtype is not dtypes.float32 or not devices.on_host(input._array):
        raise RuntimeError(f"Only float32 on the CPU can be quantized, but got {input.type()}. Use .float().cpu().")
    if kind._category is not dtypes.Category.QUANTIZED:
        raise RuntimeError(f"quantize_per_tensor() makes qint8, quint8 or qint32, but was asked for {kind}.")
    limits = iinfo(kind)
    if not 0 < grid.scale < math.inf or not limits.min <= grid.zero_point <= limits.max:
        raise RuntimeError(
            f"{kind} needs a positive scale and a zero_point from {limits.min} to {limits.max}, "
            f"but got {grid.scale} and {grid.zero_point}."
        )

    return _quantize(input, kind, grid)


def _quantized(x: Array, kind: dtypes.dtype, grid: Grid) -> Array:
    # Ties fall as in PyTorch, which leaves the product unrounded for the 8-bit dtypes.
    values, limits = x.astype(np.float64) if kind.itemsize == 1 else x, iinfo(kind)
    steps = np.rint((values * (1 / np.float32(grid.scale)) + grid.zero_point).astype(np.float32))
    levels = np.array(np.fmin(np.fmax(steps.astype(np.float64), limits.min), limits.max), kind._storage[0])
    return levels.view(np.dtype({"names": [kind._name], "formats": [kind._storage[0]], "titles": [grid]}))


_quantize = Primitive("quantize", _quantized)
_levels = Primitive("int_repr", lambda x: x.view(x.dtype[0]).copy())


def _grid(input: Tensor, function: str) -> Grid:
    fields, name = input._array.dtype.fields, input.dtype._name
    if fields is None:
        raise NotImplementedError(f"{function}() needs a tensor from quantize_per_tensor(), but got {input.dtype}.")
    return cast("Grid", fields[name][-1])


@op
def dequantize(tensor: Tensor) -> Tensor:
    """The float32 values that a tensor stands for."""
    if not tensor.is_quantized:
        return as_dtype(tensor, dtypes.float32)
    grid = _grid(tensor, "dequantize")
    return (_levels(tensor).long() - grid.zero_point).float() * grid.scale


@op
def int_repr(input: Tensor) -> Tensor:
    """A copy of the integers that a quantized tensor stores."""
    _grid(input, "int_repr")
    return _levels(input)


@op
def q_scale(input: Tensor) -> float:
    """The distance between neighbouring values of a quantized tensor."""
    return _grid(input, "q_scale").scale


@op
def q_zero_point(input: Tensor) -> int:
    """The integer that stands for 0 in a quantized tensor."""
    return _grid(input, "q_zero_point").zero_point


def qscheme(input: Tensor) -> Scheme:
    """How this tensor is quantized: always with one scale and one zero point."""
    _grid(input, "qscheme")
    return per_tensor_affine
