"""Bringing the operands of an operation to one dtype."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ..backend import dtypes
from ..backend.arrays import QUIET, Array
from ..backend.data import adopt
from ..backend.dtypes import Category, dtype
from ..backend.promotion import promote_ranked, scalar_dtype
from ..core import basics
from ..core.state import TensorState, is_tensor

if TYPE_CHECKING:
    from .._tensor import Tensor

Number: TypeAlias = bool | int | float | complex
Operand: TypeAlias = "Tensor | Number | str | np.generic | Array"


def as_dtype(input: Tensor, kind: dtype) -> Tensor:
    """`input` with the dtype `kind`: itself if it has it already."""
    return input if input._array.dtype == kind._storage else basics.cast(input, kind._storage)


def inexact(input: Tensor) -> Tensor:
    """`input` as the argument of a function such as `exp`: integers and booleans become the default float."""
    return as_dtype(input, dtypes.get_default_dtype()) if input._array.dtype.kind in "biu" else input


def unify(x: Any, y: Any, at_least: Category = Category.BOOL) -> Sequence[Any]:
    """`promote` for two operands, with a short cut for the floats that make up most calls."""
    if isinstance(x, TensorState):
        storage = x._array.dtype
        if storage.char in "fd" and (
            y._array.dtype is storage if isinstance(y, TensorState) else y.__class__ in (float, int)
        ):
            return x, y
    elif x.__class__ in (float, int) and isinstance(y, TensorState) and y._array.dtype.char in "fd":
        return x, y
    return promote((x, y), at_least)


def promote(operands: Sequence[Operand], at_least: Category = Category.BOOL) -> list[Any]:
    """The operands in their common dtype, ready for a primitive. Numbers stay numbers, unless all are."""
    return convert(operands, common_dtype(operands, at_least))


def convert(operands: Sequence[Operand], kind: dtype) -> list[Any]:
    """The operands in the dtype `kind`. Numbers stay numbers, unless all are."""
    converted = [as_dtype(x, kind) if is_tensor(x) else _number(x, kind) for x in map(plain, operands)]
    if not any(isinstance(operand, TensorState) for operand in converted):
        converted[0] = basics.constant(np.array(converted[0], kind._storage))
    return converted


def common_dtype(operands: Sequence[Operand], at_least: Category = Category.BOOL) -> dtype:
    """The dtype in which an operation on `operands` is carried out."""
    tensors: list[dtype] = []
    scalars: list[dtype] = []
    numbers: list[dtype] = []
    for operand in map(plain, operands):
        if isinstance(operand, TensorState):
            (tensors if operand._array.ndim else scalars).append(dtypes.from_storage(operand._array.dtype))
        else:
            numbers.append(scalar_dtype(operand))
    kind = promote_ranked(tensors, scalars, numbers)
    if kind._category < at_least:
        return dtypes.int64 if at_least is Category.INTEGER else dtypes.get_default_dtype()
    return kind


def require_fit(value: object, kind: dtype, function: str) -> None:
    """Refuse a number that would overflow in `kind`, where an operation stores it as it is."""
    value = plain(value)
    if not isinstance(value, int | float) or kind._category not in (Category.INTEGER, Category.FLOAT):
        return
    if kind.is_floating_point:
        fits = abs(value) < 65504 or not math.isfinite(value) or np.isfinite(_number(value, kind))
    else:
        limits = np.iinfo(kind._storage)
        fits = (limits.min or -limits.max) <= value <= limits.max  # small negative numbers wrap around in uint8
    if not fits:
        raise RuntimeError(
            f"{function}() got the value {value}, which cannot be converted to {kind} without overflow. "
            "Use a smaller value, or a wider dtype."
        )


def plain(operand: Any) -> Any:
    """A NumPy scalar counts as a Python number, and a NumPy array as a tensor."""
    if isinstance(operand, np.generic):
        return operand.item()
    return basics.constant(adopt(operand)) if isinstance(operand, np.ndarray) else operand


def _number(value: Any, kind: dtype) -> Any:
    """A Python number in the dtype `kind`. An integer that does not fit wraps around, as in PyTorch."""
    if kind is dtypes.string:
        return value
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise OverflowError(f"The integer {value} is too large for a tensor.")
    return QUIET.copy().run(np.array(value).astype, kind._storage)[()]
