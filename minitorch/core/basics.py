"""The primitives that the core itself needs, and the simplest ways to make a tensor."""

from __future__ import annotations

import numpy as np

from ..backend.arrays import broadcast, filled_on
from ..backend.data import converted
from ..kernels.reduction import sums
from .mode import GradMode
from .primitive import Primitive, Trait
from .state import Value

_COPY, _VIEW = Trait.ELEMENTWISE | Trait.LINEAR, Trait.VIEW | Trait.LINEAR

# These vjps leave the work to the engine, which sums and casts every gradient to fit its input.
cast = Primitive("cast", converted, _COPY, grad_fn="ToCopyBackward0", array=lambda grad: grad)
copy = Primitive("clone", lambda x, order: x.copy(order=order), _COPY, x=lambda grad: grad)
alias = Primitive("alias", lambda x: x.view(), _VIEW | Trait.STACKS, x=lambda grad: grad)
expand = Primitive("expand", lambda x, shape: broadcast(x, shape), _VIEW, x=lambda grad: grad)
identity = Primitive("identity", lambda x: x.view(), Trait.ALIAS | Trait.LINEAR | Trait.STACKS, x=lambda grad: grad)

detach = Primitive("detach", lambda x: x.view(), Trait.ALIAS | Trait.STACKS)
sum_to = Primitive(
    "sum_to",
    sums.sum_to,
    Trait.LINEAR,
    grad_fn="SumBackward1",
    array=lambda grad, array_shape: expand(grad, array_shape),
)
zeros_like = Primitive("zeros_like", lambda x: np.zeros_like(x), Trait.ELEMENTWISE)
full = Primitive("full", filled_on, Trait.FACTORY)
constant = Primitive("constant", lambda data: data, Trait.FACTORY | Trait.KEEPS_LAYOUT)
"""A tensor around an array, which is not copied. The array must depend on no tensor's values, and on no draws."""


def watched(x: Value) -> Value:
    """`x` with a node of its own to take gradients at. Its history stays, and so does what a transform knows of it."""
    if x._history() is not None:
        return alias(x)
    return identity(x).requires_grad_()


def released(x: Value) -> Value:
    """`x` without its history. Unlike `detach`, this keeps a tangent."""
    with GradMode(False):
        return x if x._history() is None else identity(x)


def named(result: Value, grad_fn: str) -> Value:
    """The result of several primitives, behind one more node that has PyTorch's name for the whole operation."""
    if result._node is None or result._node is result._leaf or result._node.name == grad_fn:
        return result
    return (identity if result._view is None else alias).named(grad_fn)(result)
