"""Arithmetic, conversions and the pointwise functions that leave zero as it is."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._tensor import Tensor
from ..core.indexed import pick
from ..ops.checks import broadcasts_to, require_same_device
from ..ops.indexing.segments import take_distinct
from ..ops.operands import Number, plain
from ..ops.shape.join import cat
from .positions import grouped
from .tensor import SparseTensor, assembled, implements


def _on_values(operation: Callable[..., Tensor], linear: bool) -> None:
    """Let `operation` take sparse tensors. Unless it is linear, values that share a position are added up first."""

    @implements(operation)
    def on_values(input: SparseTensor, *args: Any, **kwargs: Any) -> SparseTensor:
        stored = input if linear else input.coalesce()
        values = operation(stored._entries, *args, **kwargs)
        return stored if values is stored._entries else stored.with_values(values)


for _name in (
    "neg", "negative", "neg_", "conj", "clone", "detach", "detach_", "zero_", "to", "cpu", "cuda", "type_as",
    "half", "bfloat16", "float", "double",
):  # fmt: skip
    _on_values(getattr(Tensor, _name), linear=True)

for _name in (
    "abs", "sign", "sqrt", "square", "log1p", "expm1", "relu", "sin", "sinh", "tan", "tanh", "asin", "asinh", "atan",
    "atanh", "erf", "floor", "ceil", "round", "trunc", "isnan", "isinf", "nan_to_num", "bool", "int", "long",
):  # fmt: skip
    _on_values(getattr(Tensor, _name), linear=False)


@implements(Tensor.is_floating_point)
def _is_floating_point(input: SparseTensor) -> bool:
    return input.dtype.is_floating_point


@implements(Tensor.is_complex)
def _is_complex(input: SparseTensor) -> bool:
    return input.dtype.is_complex


@implements(Tensor.pow)
def _pow(input: SparseTensor, exponent: float) -> SparseTensor:
    if not isinstance(exponent, int | float) or exponent <= 0:
        raise RuntimeError("A sparse tensor can be raised only to a positive number, which keeps its zeros.")
    stored = input.coalesce()
    return stored.with_values(stored._entries**exponent)


def _require_alike(function: str, input: SparseTensor, other: SparseTensor) -> None:
    require_same_device(function, input._entries, other._entries)
    if input.shape != other.shape or input.sparse_dim() != other.sparse_dim():
        raise RuntimeError(
            f"{function}() needs sparse tensors of one shape and sparse_dim, but got {tuple(input.shape)} with "
            f"{input.sparse_dim()} and {tuple(other.shape)} with {other.sparse_dim()}."
        )


@implements(Tensor.add)
def _add(input: Any, other: Any, *, alpha: Number = 1) -> Tensor | SparseTensor:
    """The sum is sparse if both terms are, and otherwise dense."""
    if alpha != 1:
        other = other * alpha
    if isinstance(input, SparseTensor) and isinstance(other, SparseTensor):
        _require_alike("add", input, other)
        positions = np.concatenate([input._positions, other._positions])
        return assembled(positions, cat([input._entries, other._entries]), input.shape).coalesce()
    if not all(isinstance(term, Tensor | SparseTensor) for term in (input, other)):
        raise RuntimeError("Adding a number to a sparse tensor would fill it. Use .to_dense() first.")
    total: Tensor = input.to_dense() + other.to_dense()
    return total


@implements(Tensor.sub, Tensor.subtract)
def _sub(input: Any, other: Any, *, alpha: Number = 1) -> Tensor | SparseTensor:
    return _add(input, other, alpha=-alpha)


def _facing(sparse: SparseTensor, other: Any, function: str) -> Any:
    """The elements of a number or a dense tensor that stand where `sparse` has values."""
    if not isinstance(other := plain(other), Tensor) or not other.ndim:
        return other
    require_same_device(function, sparse._entries, other)
    if not broadcasts_to(other.shape, sparse.shape):
        raise RuntimeError(f"{function}() cannot broadcast {tuple(other.shape)} to the sparse {tuple(sparse.shape)}.")
    # An axis of size 1 is read at 0. Expanding it instead would make a gradient of the full dense size.
    other = other[(None,) * (sparse.ndim - other.ndim)]
    return pick(other, tuple(column * (size > 1) for column, size in zip(sparse._positions.T, other.shape)))


@implements(Tensor.mul, Tensor.multiply)
def _mul(input: Any, other: Any) -> SparseTensor:
    left, right = (input, other) if isinstance(input, SparseTensor) else (other, input)
    if not isinstance(right, SparseTensor):
        return left.with_values(left._entries * _facing(left, right, "mul"))
    _require_alike("mul", left, right)
    left, right = left.coalesce(), right.coalesce()
    order, splits = grouped(np.concatenate([left._positions, right._positions]))
    pairs = splits[:-1][splits[1:] - splits[:-1] == 2]
    ours, theirs = order[pairs], order[pairs + 1] - left._nnz()
    values = take_distinct(left._entries, ours) * take_distinct(right._entries, theirs)
    return assembled(left._positions[ours], values, left.shape, coalesced=True)


@implements(Tensor.div, Tensor.divide, Tensor.true_divide)
def _div(input: SparseTensor, other: Any, *, rounding_mode: str | None = None) -> SparseTensor:
    if isinstance(other, SparseTensor):
        raise RuntimeError("Dividing by a sparse tensor would divide by its zeros. Use .to_dense() first.")
    stored = input if rounding_mode is None else input.coalesce()
    return stored.with_values(stored._entries.div(_facing(stored, other, "div"), rounding_mode=rounding_mode))


@implements(Tensor.mul_)
def _mul_(input: SparseTensor, other: Any) -> SparseTensor:
    input._entries.mul_(_facing(input, other, "mul_"))
    return input


@implements(Tensor.div_)
def _div_(input: SparseTensor, other: Any) -> SparseTensor:
    input._entries.div_(_facing(input, other, "div_"))
    return input


@implements(Tensor.sparse_mask)
def _sparse_mask(input: Tensor, mask: SparseTensor) -> SparseTensor:
    if input.shape != mask.shape:
        raise RuntimeError(f"sparse_mask() needs equal shapes, but got {tuple(input.shape)} and {tuple(mask.shape)}.")
    return mask.with_values(_facing(mask, input, "sparse_mask") if input.ndim else input.repeat(mask._nnz()))
