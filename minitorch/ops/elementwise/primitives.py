"""Making elementwise primitives, and applying them to operands of any dtype."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ...backend import dtypes
from ...backend.arrays import filled
from ...backend.domains import Domain
from ...core import basics
from ...core.primitive import Primitive, Trait
from ...core.state import TensorState, Value, is_tensor
from ..operands import Operand, common_dtype, convert

if TYPE_CHECKING:
    from ..._tensor import Tensor


def elementwise(name: str, domain: Domain, implementation: Callable[..., Any], **options: Any) -> Primitive:
    """A primitive that treats each element on its own. Call it in a vjp, and `apply` it to what a user gave.

    Its implementation may assume single precision or better. `apply` takes half precision there and back, so that only
    the result is rounded, and `half * 1e5` does not overflow on account of the factor alone.
    """
    return Primitive(name, implementation, Trait.ELEMENTWISE, domain=domain, **options)


def apply(primitive: Primitive, *operands: Operand) -> Tensor:
    """An elementwise primitive of `operands` in their common dtype, which must be in its domain."""
    domain, storage = primitive.domain or Domain.ANYTHING, None
    for operand in operands:  # a short cut for the floats that make up most calls
        if isinstance(operand, TensorState):
            if storage is None:
                storage = operand._array.dtype
            elif storage is not operand._array.dtype:
                break
        elif type(operand) is not float and type(operand) is not int:
            break
    else:
        if storage is not None and storage.char in domain.ready:
            return primitive(*operands)
    kind = common_dtype(operands, domain.at_least)
    domain.require(kind._storage, primitive.title)
    if kind.is_floating_point and kind.itemsize < 4 and primitive.differentiable:
        uniform = all(is_tensor(operand) and operand.dtype is kind for operand in operands)
        if not (uniform and isinstance(primitive.implementation, np.ufunc)):
            return basics.cast.named(primitive.grad_fn)(primitive(*convert(operands, dtypes.float32)), kind._storage)
    return primitive(*convert(operands, kind))


def as_array_like(operand: Any, other: Any) -> Any:
    """`operand`, if it is a number, as a 0-d array or tensor like `other`. NumPy's `log(2.0)` would be a float64."""
    return _constant(other, operand) if np.isscalar(operand) else operand


_constant = Primitive("number_like", lambda x, value: filled((), value, x), Trait.ELEMENTWISE)


def zero_gradient(grad: Value) -> Value:
    """The vjp of a function that is flat between its steps."""
    return basics.zeros_like(grad)


def no_gradient(what: str) -> Callable[[Value], Value]:
    """The vjp for an input whose derivative is not defined."""

    def vjp(grad: Value) -> Value:
        raise NotImplementedError(f"The derivative for {what} is not implemented. Pass a .detach() of the tensor.")

    return vjp
