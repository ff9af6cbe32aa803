"""Arithmetic on two operands, which broadcast."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..backend.dtypes import Category
from ..tape.primitive import Pointwise
from ..tape.state import is_tensor
from .api import elementwise
from .compare import _where
from .operands import Number, Operand, as_dtype, common_dtype, unify
from .pointwise import _log

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = ["add", "div", "mul", "pow", "sub"]


def _scaled(input: Operand, other: Operand, alpha: Number) -> Sequence[Operand]:
    """`input` and `alpha * other`, in the dtype that `input` and `other` have in common."""
    x, y = unify(input, other)
    kind = common_dtype((x, y))
    if isinstance(alpha, float) and kind._category < Category.FLOAT:
        raise RuntimeError(f"alpha must be an integer for {kind} tensors, but got {alpha}.")
    return x, as_dtype(mul(y, alpha), kind) if is_tensor(y) else y * np.array(alpha).astype(kind._storage)[()]


_add = Pointwise("AddBackward0", np.add, x=lambda grad: grad, y=lambda grad: grad)


@elementwise
def add(input: Operand, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`input + alpha * other`."""
    return _add(*(unify(input, other) if alpha == 1 else _scaled(input, other, alpha)))


_sub = Pointwise("SubBackward0", np.subtract, x=lambda grad: grad, y=lambda grad: -grad)


@elementwise
def sub(input: Operand, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`input - alpha * other`."""
    return _sub(*(unify(input, other) if alpha == 1 else _scaled(input, other, alpha)))


_mul = Pointwise("MulBackward0", np.multiply, x=lambda grad, y: grad * y, y=lambda grad, x: grad * x)


@elementwise
def mul(input: Operand, other: Operand) -> Tensor:
    """`input * other`."""
    return _mul(*unify(input, other))


_div = Pointwise("DivBackward0", np.divide, x=lambda grad, y: grad / y, y=lambda grad, x, y: -grad * (x / y / y))


@elementwise
def div(input: Operand, other: Operand) -> Tensor:
    """`input / other`, a float even for integers."""
    return _div(*unify(input, other, Category.FLOAT))


_pow = Pointwise(
    "PowBackward1",
    lambda x, y: x**y,
    x=lambda grad, x, y: _where(y == 0, 0, grad * y * x ** (y - 1)),
    y=lambda grad, x, out: grad * _where((x == 0) & (out <= 1), 0, out * _log(x)),
)


@elementwise
def pow(input: Operand, exponent: Operand) -> Tensor:
    """`input ** exponent`."""
    return _pow(*unify(input, exponent))
