"""An elementwise primitive that knows which dtypes it is defined for."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ...backend import dtypes
from ...backend.arrays import filled
from ...backend.dtypes import Category
from ...core import basics
from ...core.graph import label
from ...core.primitive import Pointwise
from ...core.state import TensorState, Value, is_tensor
from ..operands import Operand, as_dtype, common_dtype, convert

if TYPE_CHECKING:
    from ..._tensor import Tensor

_BOOL, _INTEGER, _FLOAT = Category.BOOL, Category.INTEGER, Category.FLOAT
_COMPLEX, _STRING = Category.COMPLEX, Category.STRING


class Domain(enum.Enum):
    """What a formula takes: the category that lower ones are promoted to, then those that it computes in."""

    ANYTHING = _BOOL, (_BOOL, _INTEGER, _FLOAT, _COMPLEX, _STRING)
    ORDERED = _BOOL, (_BOOL, _INTEGER, _FLOAT, _STRING)
    NUMBERS_OR_BOOL = _BOOL, (_BOOL, _INTEGER, _FLOAT, _COMPLEX)
    NUMBERS = _BOOL, (_INTEGER, _FLOAT, _COMPLEX)
    REAL_OR_BOOL = _BOOL, (_BOOL, _INTEGER, _FLOAT)
    REAL = _BOOL, (_INTEGER, _FLOAT)
    INTEGERS_OR_BOOL = _BOOL, (_BOOL, _INTEGER)
    INTEGERS = _BOOL, (_INTEGER,)
    FLOATS = _BOOL, (_FLOAT,)
    FLOATS_OR_COMPLEX = _BOOL, (_FLOAT, _COMPLEX)
    AS_FLOAT = _FLOAT, (_FLOAT,)
    AS_FLOAT_OR_COMPLEX = _FLOAT, (_FLOAT, _COMPLEX)


class Formula(Pointwise):
    """A pointwise primitive with a domain. Call it in a gradient rule, and call `of` on what a user gave.

    A formula may assume single precision or better: `of` takes half precision there and back, so that only
    the result is rounded, and `half * 1e5` does not overflow on account of the factor alone.
    """

    def __init__(
        self,
        name: str,
        domain: Domain,
        forward: Callable[..., Any],
        holomorphic: bool = True,
        **rules: Callable[..., Any],
    ) -> None:
        super().__init__(name, forward, holomorphic, **rules)
        self.at_least, self.categories = domain.value
        self.ready = "fd" * (_FLOAT in self.categories)  # NumPy's codes of the dtypes that need no preparing

    def of(self, *operands: Operand) -> Tensor:
        """The formula applied to `operands` in their common dtype."""
        storage = None
        for operand in operands:  # a short cut for the floats that make up most calls
            if isinstance(operand, TensorState):
                if storage is None:
                    storage = operand._array.dtype
                elif storage is not operand._array.dtype:
                    break
            elif type(operand) is not float and type(operand) is not int:
                break
        else:
            if storage is not None and storage.char in self.ready:
                return self(*operands)
        return self.promoted(operands)

    def promoted(self, operands: tuple[Operand, ...]) -> Tensor:
        kind = common_dtype(operands, self.at_least)
        if kind._category not in self.categories:
            raise self.refusal(kind)
        if kind.is_floating_point and kind.itemsize < 4 and self.differentiable:
            uniform = all(is_tensor(operand) and operand.dtype is kind for operand in operands)
            if not (uniform and isinstance(self.forward, np.ufunc)):
                return label(as_dtype(self(*convert(operands, dtypes.float32)), kind), self.name)
        return self(*convert(operands, kind))

    def refusal(self, kind: dtypes.dtype) -> Exception:
        if kind is dtypes.string:
            remedy = "Strings support +, == and ordering, and the functions of minitorch.strings."
        else:
            kinds = " or ".join(category.name.lower() for category in self.categories if category is not _STRING)
            remedy = f"It takes {kinds} tensors: convert them with .to(dtype)."
        return NotImplementedError(f"{self.title.removeprefix('Special')} is not defined for {kind} tensors. {remedy}")


def as_array_like(operand: Any, other: Any) -> Any:
    """`operand`, if it is a number, as a 0-d array or tensor like `other`. NumPy's `log(2.0)` would be a float64."""
    return _constant(other, operand) if np.isscalar(operand) else operand


_constant = Pointwise("Constant", lambda x, value: filled((), value, x))


def zero_gradient(grad: Value) -> Value:
    """The rule of a function that is flat between its steps."""
    return basics.zeros_like(grad)


def no_gradient(what: str) -> Callable[[Value], Value]:
    """The rule for an input whose derivative is not defined."""

    def rule(grad: Value) -> Value:
        raise NotImplementedError(f"The derivative for {what} is not implemented. Pass a .detach() of the tensor.")

    return rule
