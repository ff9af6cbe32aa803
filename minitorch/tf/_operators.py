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

    __add__ = __iadd__ = math.add
    __sub__ = __isub__ = math.subtract
    __mul__ = __imul__ = math.multiply
    __truediv__ = __itruediv__ = math.truediv
    __floordiv__ = __ifloordiv__ = math.floordiv
    __mod__ = __imod__ = math.mod
    __pow__ = __ipow__ = math.pow
    __matmul__ = binary(mt.matmul)
    __and__ = __iand__ = binary(operator.and_)
    __or__ = __ior__ = binary(operator.or_)
    __xor__ = __ixor__ = binary(operator.xor)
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
