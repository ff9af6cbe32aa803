"""The in-place forms of elementwise operations."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..tape.writes import update
from . import arithmetic, pointwise
from .operands import Number, Operand

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = ["cos_", "exp_", "log_", "neg_", "relu_", "sigmoid_", "sin_", "sqrt_", "tanh_"]


def add_(input: Tensor, other: Operand, *, alpha: Number = 1) -> Tensor:
    return update(input, arithmetic.add, other, alpha=alpha)


def sub_(input: Tensor, other: Operand, *, alpha: Number = 1) -> Tensor:
    return update(input, arithmetic.sub, other, alpha=alpha)


def mul_(input: Tensor, other: Operand) -> Tensor:
    return update(input, arithmetic.mul, other)


def div_(input: Tensor, other: Operand) -> Tensor:
    return update(input, arithmetic.div, other)


def pow_(input: Tensor, exponent: Operand) -> Tensor:
    return update(input, arithmetic.pow, exponent)


def neg_(input: Tensor) -> Tensor:
    return update(input, pointwise.neg)


def exp_(input: Tensor) -> Tensor:
    return update(input, pointwise.exp)


def log_(input: Tensor) -> Tensor:
    return update(input, pointwise.log)


def sqrt_(input: Tensor) -> Tensor:
    return update(input, pointwise.sqrt)


def sin_(input: Tensor) -> Tensor:
    return update(input, pointwise.sin)


def cos_(input: Tensor) -> Tensor:
    return update(input, pointwise.cos)


def tanh_(input: Tensor) -> Tensor:
    return update(input, pointwise.tanh)


def sigmoid_(input: Tensor) -> Tensor:
    return update(input, pointwise.sigmoid)


def relu_(input: Tensor) -> Tensor:
    return update(input, pointwise.relu)
