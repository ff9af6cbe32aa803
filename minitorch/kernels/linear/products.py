"""Matrix products, and those that a linear layer makes of them.

A batch becomes a matrix, with a row for each sample or token. If that is real work, its products are Numba's.
"""

from __future__ import annotations

import math

import numpy as np

from ...backend.arrays import Array
from ..dispatch import kernel
from ..elementwise.arithmetic import add_into, reshaped
from ..reduction.sums import sum_down, total
from .matmul import is_small, matmul

# Anything smaller goes straight to its reference, since even asking a kernel takes time.
_LEAST_WORK = 2**19  # multiplications
_FEWEST_SUMMED = 2**15  # elements


def _for_blas(x: Array) -> Array:
    """`x` with gapless rows or gapless columns. On any other layout NumPy may use a far slower loop."""
    if x.flags.c_contiguous or x.flags.f_contiguous:
        return x
    (rows, columns), (down, across), step = x.shape[-2:], x.strides[-2:], x.itemsize
    usable = (across == step and down >= columns * step) or (down == step and across >= rows * step)
    return x if usable else x.copy(order="C")


def product(x: Array, y: Array) -> Array:
    """`x @ y`, for matrices or stacks of them."""
    if x.ndim == 2 == y.ndim and x.dtype.char in "fd" and len(y) > 1 and is_small(x, y):
        small: Array = x.dot(y)  # which starts sooner than `@`, but first zeroes its result
        return small
    if x.itemsize == 2 and x.dtype.kind != "i":  # BLAS has no half precision, and sums in it would be poor
        return product(x.astype(np.float32), y.astype(np.float32)).astype(x.dtype)
    if x.dtype.kind in "bO":
        raise NotImplementedError("Matrix products need numbers. Convert a bool tensor with .float().")
    large: Array = x * y if x.shape[-1] == 1 == y.shape[-2] else stacked_product(x, y)
    return large


def _are_many_and_small(x: Array, y: Array) -> bool:
    """Whether these are stacks of matrices on which BLAS would hardly have started when it was done."""
    if not (3 <= x.ndim <= 4 and x.shape[:-2] == y.shape[:-2] and x.dtype.char == "f"):
        return False
    rows, depth, width = *x.shape[-2:], y.shape[-1]
    return bool(x.size * width >= 2**17 and rows >= 4 and width >= 8 and rows * depth * width <= 2**18)


@kernel(numba=".products_numba", when=_are_many_and_small)
def stacked_product(x: Array, y: Array) -> Array:
    return matmul(_for_blas(x), _for_blas(y))


def _rows(x: Array) -> Array:
    """`x` as a matrix, with all its leading dimensions merged: one tall product beats many short ones."""
    if x.flags.c_contiguous and x.size:
        return x.reshape(-1, x.shape[-1])
    return reshaped(x, (math.prod(x.shape[:-1]), x.shape[-1]))


def _is_real_work(x: Array, width: int) -> bool:
    """Whether the product with a weight is worth Numba's while. The weight must fill the lanes and fit the cache."""
    if x.size * width < _LEAST_WORK or x.dtype.char != "f":
        return False
    depth = x.shape[-1]
    return min(depth, width) >= 16 and x.size >= 32 * depth and depth * width <= 2**20


def has_many_rows(x: Array) -> bool:
    """With yet more, the Numba kernel's running total would lose digits."""
    return (
        x.size >= _FEWEST_SUMMED and x.shape[-1] >= 8 and 32 <= x.size // x.shape[-1] <= 2**17 and x.dtype.char == "f"
    )


def affine(x: Array, weight: Array, bias: Array | None) -> Array:
    """`x @ weight.T + bias`, for each vector along the last dimension of `x`."""
    if x.ndim != 2:
        return affine(_rows(x), weight, bias).reshape(*x.shape[:-1], len(weight))
    return (affine_rows if x.size * len(weight) >= _LEAST_WORK else affine_rows.reference)(x, weight, bias)


@kernel(numba=".products_numba", when=lambda x, weight, bias: _is_real_work(x, len(weight)))
def affine_rows(x: Array, weight: Array, bias: Array | None) -> Array:
    out = product(x, weight.T)
    if bias is not None:
        add_into(out, bias)
    return out


def outer_sum(x: Array, y: Array) -> Array:
    """The sum of the outer products of each vector of `x` with its fellow in `y`."""
    if x.ndim != 2:
        x, y = _rows(x), _rows(y)
    return outer_sum_rows(x, y) if x.size * y.shape[1] >= _LEAST_WORK else product(x.T, y)


@kernel(numba=".products_numba", when=lambda x, y: _is_real_work(x, y.shape[1]))
def outer_sum_rows(x: Array, y: Array) -> Array:
    return product(x.T, y)


def vector_sum(x: Array) -> Array:
    """The sum of the vectors along the last dimension."""
    rows = x if x.ndim == 2 else _rows(x)
    return (sum_of_rows if x.size >= _FEWEST_SUMMED else sum_of_rows.reference)(rows)


@kernel(numba=".products_numba", when=has_many_rows)
def sum_of_rows(x: Array) -> Array:
    return sum_down(x) if x.dtype.char in "fd" else total(x, (0,), False)


def affine_gradients(grad: Array, x: Array, weight: Array, has_bias: bool) -> list[Array]:
    """The gradients of the arguments of `affine`."""
    if x.ndim != 2:
        for_x, *others = affine_gradients(_rows(grad), _rows(x), weight, has_bias)
        return [for_x.reshape(x.shape), *others]
    return (gradients_of_rows if x.size * len(weight) >= _LEAST_WORK else gradients_of_rows.reference)(
        grad, x, weight, has_bias
    )


@kernel(numba=".products_numba", when=lambda grad, x, weight, has_bias: _is_real_work(x, len(weight)))
def gradients_of_rows(grad: Array, x: Array, weight: Array, has_bias: bool) -> list[Array]:
    found = [product(grad, weight), product(grad.T, x)]
    return [*found, vector_sum(grad)] if has_bias else found
