"""The methods and operators that work element by element."""

from typing import ClassVar

from ..ops import arithmetic, compare, complex, in_place, pointwise
from ..ops.api import Operator, operator, reflected


class ElementwiseMethods:
    add = arithmetic.add
    sub = arithmetic.sub
    mul = arithmetic.mul
    div = arithmetic.div
    pow = arithmetic.pow

    neg = pointwise.neg
    exp = pointwise.exp
    log = pointwise.log
    sqrt = pointwise.sqrt
    sin = pointwise.sin
    cos = pointwise.cos
    tanh = pointwise.tanh
    sigmoid = pointwise.sigmoid
    relu = pointwise.relu

    conj = complex.conj

    eq = compare.eq
    ne = compare.ne
    lt = compare.lt
    le = compare.le
    gt = compare.gt
    ge = compare.ge
    bitwise_and = compare.bitwise_and
    bitwise_or = compare.bitwise_or
    bitwise_not = compare.bitwise_not

    add_ = in_place.add_
    sub_ = in_place.sub_
    mul_ = in_place.mul_
    div_ = in_place.div_
    pow_ = in_place.pow_
    neg_ = in_place.neg_
    exp_ = in_place.exp_
    log_ = in_place.log_
    sqrt_ = in_place.sqrt_
    sin_ = in_place.sin_
    cos_ = in_place.cos_
    tanh_ = in_place.tanh_
    sigmoid_ = in_place.sigmoid_
    relu_ = in_place.relu_

    __add__: ClassVar[Operator] = operator(arithmetic.add)
    __radd__: ClassVar[Operator] = reflected(arithmetic.add)
    __iadd__: ClassVar[Operator] = operator(in_place.add_)
    __sub__: ClassVar[Operator] = operator(arithmetic.sub)
    __rsub__: ClassVar[Operator] = reflected(arithmetic.sub)
    __isub__: ClassVar[Operator] = operator(in_place.sub_)
    __mul__: ClassVar[Operator] = operator(arithmetic.mul)
    __rmul__: ClassVar[Operator] = reflected(arithmetic.mul)
    __imul__: ClassVar[Operator] = operator(in_place.mul_)
    __truediv__: ClassVar[Operator] = operator(arithmetic.div)
    __rtruediv__: ClassVar[Operator] = reflected(arithmetic.div)
    __itruediv__: ClassVar[Operator] = operator(in_place.div_)
    __pow__: ClassVar[Operator] = operator(arithmetic.pow)
    __rpow__: ClassVar[Operator] = reflected(arithmetic.pow)
    __ipow__: ClassVar[Operator] = operator(in_place.pow_)
    __and__: ClassVar[Operator] = operator(compare.bitwise_and)
    __rand__: ClassVar[Operator] = reflected(compare.bitwise_and)
    __or__: ClassVar[Operator] = operator(compare.bitwise_or)
    __ror__: ClassVar[Operator] = reflected(compare.bitwise_or)
    __eq__: ClassVar[Operator] = operator(compare.eq)  # type: ignore[assignment]
    __ne__: ClassVar[Operator] = operator(compare.ne)  # type: ignore[assignment]
    __lt__: ClassVar[Operator] = operator(compare.lt)
    __le__: ClassVar[Operator] = operator(compare.le)
    __gt__: ClassVar[Operator] = operator(compare.gt)
    __ge__: ClassVar[Operator] = operator(compare.ge)
    __neg__ = pointwise.neg
    __invert__ = compare.bitwise_not
