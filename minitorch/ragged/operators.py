"""Python's operators on ragged tensors, which are those of the dense values after broadcasting."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from ..ops.api import OPERANDS
from .broadcast import broadcasting
from .nested_lists import convert
from .state import RaggedState

if TYPE_CHECKING:
    from .tensor import RaggedTensor

_Unary: TypeAlias = "Callable[[Any], RaggedTensor]"
_Binary: TypeAlias = "Callable[[Any, object], RaggedTensor]"


def _unary(function: Callable[[Any], Any]) -> _Unary:
    return lambda self: broadcasting(function, self)


def _binary(function: Callable[[Any, Any], Any]) -> _Binary:
    def method(self: RaggedTensor, other: object) -> Any:
        if isinstance(other, list | tuple):
            other = convert(other, device=self.device)
        return broadcasting(function, self, other) if isinstance(other, (RaggedState, *OPERANDS)) else NotImplemented

    return method


def _reflected(function: Callable[[Any, Any], Any]) -> _Binary:
    return _binary(lambda self, other: function(other, self))


class Operators:
    __array_ufunc__ = None  # so that `array + ragged` is the ragged tensor's to compute
    __hash__ = object.__hash__

    __add__: ClassVar[_Binary] = _binary(operator.add)
    __radd__: ClassVar[_Binary] = _reflected(operator.add)
    __sub__: ClassVar[_Binary] = _binary(operator.sub)
    __rsub__: ClassVar[_Binary] = _reflected(operator.sub)
    __mul__: ClassVar[_Binary] = _binary(operator.mul)
    __rmul__: ClassVar[_Binary] = _reflected(operator.mul)
    __truediv__: ClassVar[_Binary] = _binary(operator.truediv)
    __rtruediv__: ClassVar[_Binary] = _reflected(operator.truediv)
    __floordiv__: ClassVar[_Binary] = _binary(operator.floordiv)
    __rfloordiv__: ClassVar[_Binary] = _reflected(operator.floordiv)
    __mod__: ClassVar[_Binary] = _binary(operator.mod)
    __rmod__: ClassVar[_Binary] = _reflected(operator.mod)
    __pow__: ClassVar[_Binary] = _binary(operator.pow)
    __rpow__: ClassVar[_Binary] = _reflected(operator.pow)
    __and__: ClassVar[_Binary] = _binary(operator.and_)
    __rand__: ClassVar[_Binary] = _reflected(operator.and_)
    __or__: ClassVar[_Binary] = _binary(operator.or_)
    __ror__: ClassVar[_Binary] = _reflected(operator.or_)
    __xor__: ClassVar[_Binary] = _binary(operator.xor)
    __rxor__: ClassVar[_Binary] = _reflected(operator.xor)
    __lshift__: ClassVar[_Binary] = _binary(operator.lshift)
    __rlshift__: ClassVar[_Binary] = _reflected(operator.lshift)
    __rshift__: ClassVar[_Binary] = _binary(operator.rshift)
    __rrshift__: ClassVar[_Binary] = _reflected(operator.rshift)
    __eq__: ClassVar[_Binary] = _binary(operator.eq)  # type: ignore[assignment]
    __ne__: ClassVar[_Binary] = _binary(operator.ne)  # type: ignore[assignment]
    __lt__: ClassVar[_Binary] = _binary(operator.lt)
    __le__: ClassVar[_Binary] = _binary(operator.le)
    __gt__: ClassVar[_Binary] = _binary(operator.gt)
    __ge__: ClassVar[_Binary] = _binary(operator.ge)
    __neg__: ClassVar[_Unary] = _unary(operator.neg)
    __pos__: ClassVar[_Unary] = _unary(operator.pos)
    __abs__: ClassVar[_Unary] = _unary(operator.abs)
    __invert__: ClassVar[_Unary] = _unary(operator.invert)
