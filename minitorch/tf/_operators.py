"""Python's operators with TensorFlow's meaning."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, ClassVar

import minitorch as mt

from . import math
from ._spelling import Spelled, binary, unary
from .errors import InvalidArgumentError


def _reflected(function: Spelled) -> Spelled:
    return lambda self, other: function(other, self)


def _equality(comparison: Callable[[Any, Any], Any], if_unlike: bool) -> Spelled:
    """`==` or `!=`, for which shapes that do not broadcast are merely unequal."""

    def compared(x: mt.Tensor, y: mt.Tensor) -> Any:
        try:
            return comparison(x, y)
        except (RuntimeError, ValueError):
            return mt.tensor(if_unlike)

    function = binary(compared)

    def method(self: Any, other: Any) -> Any:
        try:
            return if_unlike if other is None else function(self, other)
        except InvalidArgumentError:
            if hasattr(other, "dtype") or isinstance(other, int | float | list | tuple):
                raise
            return if_unlike

    return method


class Operators:
    """A tensor never changes, so `x += y` makes a new one."""

    __hash__ = object.__hash__

    __add__: ClassVar[Spelled] = math.add
    __iadd__: ClassVar[Spelled] = __add__
    __sub__: ClassVar[Spelled] = math.subtract
    __isub__: ClassVar[Spelled] = __sub__
    __mul__: ClassVar[Spelled] = math.multiply
    __imul__: ClassVar[Spelled] = __mul__
    __truediv__: ClassVar[Spelled] = math.truediv
    __itruediv__: ClassVar[Spelled] = __truediv__
    __floordiv__: ClassVar[Spelled] = math.floordiv
    __ifloordiv__: ClassVar[Spelled] = __floordiv__
    __mod__: ClassVar[Spelled] = math.mod
    __imod__: ClassVar[Spelled] = __mod__
    __pow__: ClassVar[Spelled] = math.pow
    __ipow__: ClassVar[Spelled] = __pow__
    __matmul__ = binary(mt.matmul)
    __and__: ClassVar[Spelled] = binary(operator.and_)
    __iand__: ClassVar[Spelled] = __and__
    __or__: ClassVar[Spelled] = binary(operator.or_)
    __ior__: ClassVar[Spelled] = __or__
    __xor__: ClassVar[Spelled] = binary(operator.xor)
    __ixor__: ClassVar[Spelled] = __xor__
    __radd__ = _reflected(__add__)
    __rsub__ = _reflected(__sub__)
    __rmul__ = _reflected(__mul__)
    __rtruediv__ = _reflected(__truediv__)
    __rfloordiv__ = _reflected(__floordiv__)
    __rmod__ = _reflected(__mod__)
    __rpow__ = _reflected(__pow__)
    __rmatmul__ = _reflected(__matmul__)
    __rand__ = _reflected(__and__)
    __ror__ = _reflected(__or__)
    __rxor__ = _reflected(__xor__)
    __lt__ = math.less
    __le__ = math.less_equal
    __gt__ = math.greater
    __ge__ = math.greater_equal
    __eq__: ClassVar[Spelled] = _equality(operator.eq, False)
    __ne__: ClassVar[Spelled] = _equality(operator.ne, True)
    __neg__ = math.negative
    __abs__ = math.abs
    __invert__ = unary(operator.invert)
