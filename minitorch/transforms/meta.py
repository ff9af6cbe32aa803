"""The meta device: what shape and dtype a primitive would give, found without any values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..backend import errors
from ..backend.arrays import QUIET, Array, Shape
from ..backend.devices import META, on_meta
from ..backend.nests import Nest, leaves, map_leaves
from ..backend.placeholders import Placeholder, hollow
from ..core.mode import GradMode, mode
from ..core.primitive import Primitive, Trait
from ..core.state import unwrap, wrap


def infer(primitive: Primitive, values: list[Any]) -> Any:
    """What the implementation would return for `values`, some of which are placeholders."""
    operands = [value for value in leaves(values) if isinstance(value, Placeholder)]
    for operand in operands:
        if type(operand) is not Placeholder or Trait.DYNAMIC_SHAPE in primitive.traits or primitive.name == "transfer":
            raise operand.no_values("Copying to another device" if primitive.name == "transfer" else primitive.title)
    if primitive.writes:
        return None
    if primitive.shares_memory:
        return _view(primitive, values)
    if primitive.decomposition is not None:
        return _decomposed(primitive.decomposition, values), None
    if primitive.name in _SHAPES:
        return on_meta(_SHAPES[primitive.name](*values), operands[0].dtype)
    named = dict(zip(primitive.arguments, values))
    if Trait.ELEMENTWISE in primitive.traits and primitive.name != "number_like":
        errors.require_broadcastable(primitive.title, shapes := [operand.shape for operand in operands])
        return on_meta(np.broadcast_shapes(*shapes), _on_stand_ins(primitive, values, shrink=True).dtype)
    if "axes" in named and Trait.STACKS in primitive.traits:  # a reduction, or else it keeps the shape
        sizes = [1 if axis in named["axes"] and "keepdim" in named else n for axis, n in enumerate(operands[0].shape)]
        shape = [n for axis, n in enumerate(sizes) if named.get("keepdim", True) or axis not in named["axes"]]
        return on_meta(tuple(shape), _on_stand_ins(primitive, values, shrink=True).dtype)
    return map_leaves(lambda y: y if y is None else on_meta(y.shape, y.dtype), _on_stand_ins(primitive, values))


def _replaced(values: Sequence[Any], replace: Callable[[Placeholder], object]) -> list[Any]:
    def leaf(value: object) -> object:
        if type(value) is tuple:
            return tuple(map(leaf, value))
        return replace(value) if isinstance(value, Placeholder) else value

    return list(map(leaf, values))


def _on_stand_ins(primitive: Primitive, values: Sequence[Any], shrink: bool = False) -> Nest:
    """Run the implementation on numbers that it cannot object to. `shrink` makes every size 1."""

    def stand_in(operand: Placeholder) -> Array:
        if shrink or operand.dtype.kind == "b":
            return np.ones((1,) * operand.ndim if shrink else operand.shape, operand.dtype)
        if operand.dtype.kind in "iu":
            return np.zeros(operand.shape, operand.dtype)  # a position within any bounds
        diagonal = np.eye(*operand.shape[-2:]) if operand.ndim > 1 else 0
        return np.full(operand.shape, (1 + diagonal) / 2, operand.dtype)  # probabilities, and positive definite

    return QUIET.copy().run(primitive.implementation, *_replaced(values, stand_in))


def _view(primitive: Primitive, values: Sequence[Any]) -> Placeholder:
    """A view only works on strides, and so can be taken of a layout."""
    x = values[0].layout
    if primitive.name == "reshape":
        try:
            return Placeholder(x.reshape(values[1], copy=False), META)
        except ValueError:
            return Placeholder(hollow(x.shape, x.dtype).reshape(values[1]), META)
    if primitive.name == "restride":
        return Placeholder(hollow(values[1].shape, values[1].dtype, values[1].strides), META)
    view = primitive.implementation(*_replaced(values, lambda operand: operand.layout))
    return Placeholder(view.view(type(x)), META)


def _decomposed(decomposition: Callable[..., Any], values: Sequence[Any]) -> Nest:
    outside, mode.interpreters = mode.interpreters, ()
    try:
        with GradMode(False):
            return map_leaves(unwrap, decomposition(*_replaced(values, wrap)))  # type: ignore[arg-type]
    finally:
        mode.interpreters = outside


def _positions(index: Placeholder) -> Array:
    return np.zeros(index.shape, np.intp)


def _product(x: Array, y: Array) -> Shape:
    return (*np.broadcast_shapes(x.shape[:-2], y.shape[:-2]), x.shape[-2], y.shape[-1])


# For the primitives that would take long on stand-ins, or much memory. Each has the dtype of its first operand.
_SHAPES: dict[str, Callable[..., Shape]] = {
    "matmul": _product,
    "linear": lambda x, weight, bias: (*x.shape[:-1], len(weight)),
    "outer_sum": lambda x, y: (x.shape[-1], y.shape[-1]),
    "vector_sum": lambda x: x.shape[-1:],
    "convolve": lambda x, weight, bias, window, groups: (len(x), len(weight), *window.counts),
    "convolve_back": lambda y, weight, bias, window, groups: (len(y), weight.shape[1] * groups, *window.lengths),
    "filter_gradient": lambda x, y, window, groups: (y.shape[1], x.shape[1] // groups, *window.size),
    "embedding": lambda table, ids, learning: (*ids.shape, *table.shape[1:]),
    "take_rows": lambda x, rows, kind: (*rows.shape, *x.shape[1:]),
    "index": lambda x, index: np.broadcast_to(False, x.shape)[tuple(_replaced(index, _positions))].shape,
    "sum_to": lambda x, shape: shape,
    "spread": lambda values, index, shape, add: shape,
    "triangle": lambda x, offset, lower: x.shape,
    "cumsum": lambda x, axis: x.shape,
    "cat": lambda axis, sizes, x, *others: (*x.shape[:axis], sum(sizes), *x.shape[axis + 1 :]),
    "stack": lambda axis, x, *others: (*x.shape[:axis], 1 + len(others), *x.shape[axis:]),
}
