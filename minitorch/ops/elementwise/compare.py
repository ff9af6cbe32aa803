"""Comparisons, tests for special values, and choosing by a condition."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, overload

import numpy as np

from ...backend import dtypes
from ...backend.arrays import Array
from ...backend.domains import Domain
from ...core.basics import named
from ...core.mode import read
from ...core.primitive import Primitive, Trait
from ...core.state import is_tensor
from ...kernels.elementwise import activations
from ..api import elementwise_op, op
from ..checks import require_same_dtype
from ..operands import Operand, as_dtype, common_dtype, convert, require_fit, unify
from .primitives import apply, elementwise

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "allclose", "eq", "equal", "ge", "greater", "greater_equal", "gt", "isclose", "isfinite", "isin", "isinf", "isnan",
    "isneginf", "isposinf", "isreal", "le", "less", "less_equal", "lt", "masked_fill", "ne", "not_equal", "result_type",
    "where",
]  # fmt: skip


_eq = elementwise("eq", Domain.ANYTHING, np.equal)


@elementwise_op
def eq(input: Operand, other: Operand) -> Tensor:
    """`input == other`, element by element."""
    return apply(_eq, input, other)


_ne = elementwise("ne", Domain.ANYTHING, np.not_equal)


@elementwise_op
def ne(input: Operand, other: Operand) -> Tensor:
    """`input != other`, element by element."""
    return apply(_ne, input, other)


_lt = elementwise("lt", Domain.ORDERED, np.less)


@elementwise_op
def lt(input: Operand, other: Operand) -> Tensor:
    """`input < other`, element by element."""
    return apply(_lt, input, other)


_le = elementwise("le", Domain.ORDERED, np.less_equal)


@elementwise_op
def le(input: Operand, other: Operand) -> Tensor:
    """`input <= other`, element by element."""
    return apply(_le, input, other)


_gt = elementwise("gt", Domain.ORDERED, np.greater)


@elementwise_op
def gt(input: Operand, other: Operand) -> Tensor:
    """`input > other`, element by element."""
    return apply(_gt, input, other)


_ge = elementwise("ge", Domain.ORDERED, np.greater_equal)


@elementwise_op
def ge(input: Operand, other: Operand) -> Tensor:
    """`input >= other`, element by element."""
    return apply(_ge, input, other)


not_equal = ne
less = lt
less_equal = le
greater = gt
greater_equal = ge

_isnan = elementwise("isnan", Domain.NUMBERS_OR_BOOL, np.isnan)


@elementwise_op
def isnan(input: Tensor) -> Tensor:
    """Which elements are NaN."""
    return apply(_isnan, input)


_isinf = elementwise("isinf", Domain.NUMBERS_OR_BOOL, np.isinf)


@elementwise_op
def isinf(input: Tensor) -> Tensor:
    """Which elements are infinite, with either sign."""
    return apply(_isinf, input)


_isfinite = elementwise("isfinite", Domain.NUMBERS_OR_BOOL, np.isfinite)


@elementwise_op
def isfinite(input: Tensor) -> Tensor:
    """Which elements are neither NaN nor infinite."""
    return apply(_isfinite, input)


_isposinf = elementwise("isposinf", Domain.REAL_OR_BOOL, lambda x: x == math.inf)


@elementwise_op
def isposinf(input: Tensor) -> Tensor:
    """Which elements are positive infinity."""
    return apply(_isposinf, input)


_isneginf = elementwise("isneginf", Domain.REAL_OR_BOOL, lambda x: x == -math.inf)


@elementwise_op
def isneginf(input: Tensor) -> Tensor:
    """Which elements are negative infinity."""
    return apply(_isneginf, input)


_isreal = elementwise("isreal", Domain.NUMBERS_OR_BOOL, lambda x: x.imag == 0)


@elementwise_op
def isreal(input: Tensor) -> Tensor:
    """Which elements have no imaginary part."""
    return apply(_isreal, input)


def _close(x: Array, y: Array, rtol: float, atol: float, equal_nan: bool) -> Array:
    same = (x == y) | (np.isnan(x) & np.isnan(y)) if equal_nan else x == y
    if x.dtype.kind in "biu":
        x, y = x.astype(np.float64), y.astype(np.float64)
    error = abs(x - y)
    close: Array = same | (np.isfinite(error) & (error <= atol + rtol * abs(y)))
    return close


_isclose = Primitive("isclose", _close, Trait.ELEMENTWISE)


@elementwise_op
def isclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    """Where `|input - other| <= atol + rtol * |other|`. An infinity is close only to itself."""
    require_same_dtype("isclose", input, other)
    Domain.NUMBERS_OR_BOOL.require(input._array.dtype, "isclose")
    if rtol < 0 or atol < 0:
        raise RuntimeError(f"isclose() needs tolerances of zero or more, but got rtol={rtol} and atol={atol}.")
    return _isclose(input, other, float(rtol), float(atol), equal_nan)


@op
def allclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds for every element."""
    return bool(read(isclose(input, other, rtol, atol, equal_nan), "allclose()").all())


@op
def equal(input: Tensor, other: Tensor) -> bool:
    """Whether two tensors have the same shape and the same elements. NaN is not equal to itself."""
    return input._array.shape == other._array.shape and bool(read(eq(input, other), "equal()").all())


def _among(x: Array, candidates: Array, invert: bool) -> Array:
    if x.dtype.kind == "O":  # NumPy would compare every pair of strings
        known = set(candidates.flat)
        return np.array([(text in known) != invert for text in x.flat], bool).reshape(x.shape)
    return np.isin(x, candidates, invert=invert)


_isin = Primitive("isin", _among)


@op
def isin(elements: Operand, test_elements: Operand, *, assume_unique: bool = False, invert: bool = False) -> Tensor:
    """Which of `elements` occur in `test_elements`, or with `invert` which do not.

    The answer is the same whether or not the caller promises, with `assume_unique`, that nothing repeats.
    """
    kind = common_dtype((elements, test_elements))
    if kind is dtypes.bool_ or kind.is_complex:
        raise RuntimeError(f"isin() takes integers, floats or strings, but got {kind}. Convert them with .to(dtype).")
    return _isin(*(convert([operand], kind)[0] for operand in (elements, test_elements)), bool(invert))


@op
def result_type(tensor: Operand, other: Operand) -> dtypes.dtype:
    """The dtype of `tensor + other`."""
    return common_dtype((tensor, other))


_where: Primitive = Primitive(
    "where",
    activations.chosen,
    Trait.ELEMENTWISE,
    x=lambda grad, condition: _where(condition, grad, 0),
    y=lambda grad, condition: _where(condition, 0, grad),
)


@overload
def where(condition: Tensor) -> tuple[Tensor, ...]: ...
@overload
def where(condition: Tensor, input: Operand, other: Operand) -> Tensor: ...
@elementwise_op
def where(condition: Tensor, input: Operand | None = None, other: Operand | None = None) -> Tensor | tuple[Tensor, ...]:
    """`input` where `condition` is true, and `other` elsewhere.

    Given only a condition: the positions where it holds, as one tensor of indices for each dimension.
    """
    if input is None and other is None:
        return condition.nonzero(as_tuple=True)
    if input is None or other is None:
        raise TypeError("where() takes a condition and two values to choose from, or a condition alone.")
    if condition._array.dtype.char not in "?B":
        raise RuntimeError(f"where() needs a bool condition, but got {condition.dtype}. Compare it: x != 0.")
    return _where(as_dtype(condition, dtypes.bool_), *unify(input, other))


@elementwise_op
def keep_where(input: Tensor, condition: Tensor, other: Operand) -> Tensor:
    """The tensor's own elements where `condition` is true, and `other` elsewhere."""
    return where(condition, input, other)


_masked_fill: Primitive = Primitive(
    "masked_fill",
    activations.masked_fill,
    Trait.ELEMENTWISE,
    x=lambda grad, mask: _masked_fill(grad, mask, 0),
    value=lambda grad, mask: _where(mask, grad, 0),
)


@elementwise_op
def masked_fill(input: Tensor, mask: Tensor, value: Operand) -> Tensor:
    """`input` with `value`, a number or a 0-d tensor, wherever `mask` is true. The dtype stays that of `input`."""
    if mask._array.dtype.kind != "b":
        raise RuntimeError(f"masked_fill() needs a bool mask, but got {mask.dtype}. Compare it: mask == 0.")
    if getattr(value, "ndim", 0):
        raise RuntimeError("masked_fill() fills with a number or a 0-d tensor. For a tensor of values, use where().")
    if type(value) is float and input._array.dtype.char in "fd" and (abs(value) < 1e38 or math.isinf(value)):
        return _masked_fill(input, mask, value)
    kind = input.dtype
    if common_dtype((input, value)).is_complex and not kind.is_complex:
        raise RuntimeError(f"masked_fill() cannot put a complex value into a {kind} tensor. Convert the tensor first.")
    require_fit(value, kind, "masked_fill")
    result = _masked_fill(input, mask, convert((input, value), kind)[1])
    return named(result, "MaskedFillBackward1") if is_tensor(value) else result
