"""Comparisons, tests for special values, and choosing by a condition."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, overload

import numpy as np

from ...backend import dtypes
from ...backend.arrays import Array
from ...core.graph import label
from ...core.primitive import Pointwise, Primitive
from ...core.state import is_tensor, wrap
from ..api import elementwise, op
from ..checks import require_same_dtype
from ..operands import Operand, as_dtype, common_dtype, convert, require_fit, unify
from .primitives import Domain, Formula

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "allclose", "eq", "equal", "ge", "greater", "greater_equal", "gt", "isclose", "isfinite", "isin", "isinf", "isnan",
    "isneginf", "isposinf", "isreal", "le", "less", "less_equal", "lt", "masked_fill", "ne", "not_equal", "result_type",
    "where",
]  # fmt: skip


_eq = Formula("Eq", Domain.ANYTHING, np.equal)


@elementwise
def eq(input: Operand, other: Operand) -> Tensor:
    """`input == other`, element by element."""
    return _eq.of(input, other)


_ne = Formula("Ne", Domain.ANYTHING, np.not_equal)


@elementwise
def ne(input: Operand, other: Operand) -> Tensor:
    """`input != other`, element by element."""
    return _ne.of(input, other)


_lt = Formula("Lt", Domain.ORDERED, np.less)


@elementwise
def lt(input: Operand, other: Operand) -> Tensor:
    """`input < other`, element by element."""
    return _lt.of(input, other)


_le = Formula("Le", Domain.ORDERED, np.less_equal)


@elementwise
def le(input: Operand, other: Operand) -> Tensor:
    """`input <= other`, element by element."""
    return _le.of(input, other)


_gt = Formula("Gt", Domain.ORDERED, np.greater)


@elementwise
def gt(input: Operand, other: Operand) -> Tensor:
    """`input > other`, element by element."""
    return _gt.of(input, other)


_ge = Formula("Ge", Domain.ORDERED, np.greater_equal)


@elementwise
def ge(input: Operand, other: Operand) -> Tensor:
    """`input >= other`, element by element."""
    return _ge.of(input, other)


not_equal = ne
less = lt
less_equal = le
greater = gt
greater_equal = ge

_isnan = Formula("Isnan", Domain.NUMBERS_OR_BOOL, np.isnan)


@elementwise
def isnan(input: Tensor) -> Tensor:
    """Which elements are NaN."""
    return _isnan.of(input)


_isinf = Formula("Isinf", Domain.NUMBERS_OR_BOOL, np.isinf)


@elementwise
def isinf(input: Tensor) -> Tensor:
    """Which elements are infinite, with either sign."""
    return _isinf.of(input)


_isfinite = Formula("Isfinite", Domain.NUMBERS_OR_BOOL, np.isfinite)


@elementwise
def isfinite(input: Tensor) -> Tensor:
    """Which elements are neither NaN nor infinite."""
    return _isfinite.of(input)


_isposinf = Formula("Isposinf", Domain.REAL_OR_BOOL, lambda x: x == math.inf)


@elementwise
def isposinf(input: Tensor) -> Tensor:
    """Which elements are positive infinity."""
    return _isposinf.of(input)


_isneginf = Formula("Isneginf", Domain.REAL_OR_BOOL, lambda x: x == -math.inf)


@elementwise
def isneginf(input: Tensor) -> Tensor:
    """Which elements are negative infinity."""
    return _isneginf.of(input)


_isreal = Formula("Isreal", Domain.NUMBERS_OR_BOOL, lambda x: x.imag == 0)


@elementwise
def isreal(input: Tensor) -> Tensor:
    """Which elements have no imaginary part."""
    return _isreal.of(input)


def _close(x: Array, y: Array, rtol: float, atol: float, equal_nan: bool) -> Array:
    same = (x == y) | (np.isnan(x) & np.isnan(y)) if equal_nan else x == y
    if x.dtype.kind in "biu":
        x, y = x.astype(np.float64), y.astype(np.float64)
    error = abs(x - y)
    close: Array = same | (np.isfinite(error) & (error <= atol + rtol * abs(y)))
    return close


_isclose = Pointwise("Isclose", _close)


@elementwise
def isclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    """Where `|input - other| <= atol + rtol * |other|`. An infinity is close only to itself."""
    require_same_dtype("isclose", input, other)
    if rtol < 0 or atol < 0:
        raise RuntimeError(f"isclose() needs tolerances of zero or more, but got rtol={rtol} and atol={atol}.")
    return _isclose(input, other, float(rtol), float(atol), equal_nan)


@op
def allclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds for every element."""
    return bool(isclose(input, other, rtol, atol, equal_nan)._array.all())


@op
def equal(input: Tensor, other: Tensor) -> bool:
    """Whether two tensors have the same shape and the same elements. NaN is not equal to itself."""
    return input._array.shape == other._array.shape and bool(eq(input, other)._array.all())


def _among(x: Array, candidates: Array, invert: bool) -> Array:
    if x.dtype.kind == "O":  # NumPy would compare every pair of strings
        known = set(candidates.flat)
        return np.array([(text in known) != invert for text in x.flat], bool).reshape(x.shape)
    return np.isin(x, candidates, invert=invert)


_isin = Primitive("Isin", _among)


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


_where: Pointwise = Pointwise(
    "WhereBackward0",
    lambda condition, x, y: np.where(condition, x, y),
    x=lambda grad, condition: _where(condition, grad, 0),
    y=lambda grad, condition: _where(condition, 0, grad),
)


@overload
def where(condition: Tensor) -> tuple[Tensor, ...]: ...
@overload
def where(condition: Tensor, input: Operand, other: Operand) -> Tensor: ...
@elementwise
def where(condition: Tensor, input: Operand | None = None, other: Operand | None = None) -> Tensor | tuple[Tensor, ...]:
    """`input` where `condition` is true, and `other` elsewhere.

    Given only a condition: the positions where it holds, as one tensor of indices for each dimension.
    """
    if input is None and other is None:
        return tuple(wrap(axis.astype(np.int64)) for axis in np.nonzero(np.atleast_1d(condition._array)))
    if input is None or other is None:
        raise TypeError("where() takes a condition and two values to choose from, or a condition alone.")
    if condition._array.dtype.char not in "?B":
        raise RuntimeError(f"where() needs a bool condition, but got {condition.dtype}. Compare it: x != 0.")
    return _where(as_dtype(condition, dtypes.bool_), *unify(input, other))


@elementwise
def keep_where(input: Tensor, condition: Tensor, other: Operand) -> Tensor:
    """The tensor's own elements where `condition` is true, and `other` elsewhere."""
    return where(condition, input, other)


_masked_fill = Pointwise(
    "MaskedFillBackward0",
    lambda x, mask, value: np.where(mask, value, x),
    x=lambda grad, mask: _where(mask, 0, grad),
    value=lambda grad, mask: _where(mask, grad, 0),
)


@elementwise
def masked_fill(input: Tensor, mask: Tensor, value: Operand) -> Tensor:
    """`input` with `value`, a number or a 0-d tensor, wherever `mask` is true. The dtype stays that of `input`."""
    if mask._array.dtype.kind != "b":
        raise RuntimeError(f"masked_fill() needs a bool mask, but got {mask.dtype}. Compare it: mask == 0.")
    if getattr(value, "ndim", 0):
        raise RuntimeError("masked_fill() fills with a number or a 0-d tensor. For a tensor of values, use where().")
    kind = input.dtype
    if common_dtype((input, value)).is_complex and not kind.is_complex:
        raise RuntimeError(f"masked_fill() cannot put a complex value into a {kind} tensor. Convert the tensor first.")
    require_fit(value, kind, "masked_fill")
    result = _masked_fill(input, mask, convert((input, value), kind)[1])
    return label(result, "MaskedFillBackward1") if is_tensor(value) else result
