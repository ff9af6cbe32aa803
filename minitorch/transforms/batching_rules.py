"""Batching rules: how to run a primitive on all the slices of a batch at once.

A rule gets the primitive's own arguments, of which some are batched. It returns the stack of results. Most primitives
need no rule of their own: `rule_of` and `rewrite_of` say what they get instead.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ..backend.arrays import Index, Shape
from ..backend.formats import axis_order, in_memory_order, memory_format
from ..core import basics
from ..core.mutation import EVERYTHING, write
from ..core.primitive import Primitive, Trait
from ..core.state import is_tensor, unwrap
from ..core.views import ViewChain
from ..kernels.segments.indexed import add_at_index, has_positions
from ..ops.creation.ranges import arange
from ..ops.elementwise.compare import _where
from ..ops.indexing.brackets import ALL, _slice
from ..ops.linalg.matrix import _matmul
from ..ops.random.draws import _permutation
from ..ops.reduction.sums import _sum
from ..ops.shape.join import _stack
from ..ops.shape.reshaping import _permute, _reshape, _transpose

if TYPE_CHECKING:
    from .._tensor import Tensor
    from .batching import Batching

Rule: TypeAlias = Callable[..., Any]

_AXES = {"axis", "first", "second", "rows", "columns"}  # the parameters that count axes from the front


def rule_of(primitive: Primitive) -> Rule:
    """A primitive's own rule, or else the one that its traits allow."""
    if primitive.name in _RULES:
        return _RULES[primitive.name]
    if Trait.ELEMENTWISE in primitive.traits:
        return _broadcast
    return _stacked if Trait.STACKS in primitive.traits else slice_by_slice


def rewrite_of(primitive: Primitive) -> Callable[..., Any] | None:
    """What stands in for a primitive, if other primitives do: they are then batched in their turn."""
    return primitive.decomposition or REWRITES.get(primitive.name)


# The three general rules


def _broadcast(batch: Batching, primitive: Primitive, *args: Any) -> Any:
    """The operands broadcast anyway, so the batch is just one more dimension in front."""
    ndim = max([arg._array.ndim for arg in args if is_tensor(arg)])
    return primitive(*[batch.aligned(arg, ndim) for arg in args])


def _stacked(batch: Batching, primitive: Primitive, *args: Any) -> Any:
    """Every operand becomes a stack, and every axis moves one place back."""
    moved = []
    for name, arg in itertools.zip_longest(primitive.arguments, args):
        if is_tensor(arg):
            arg = batch.stack(arg)
        elif name in _AXES:
            arg += arg >= 0
        elif name == "axes":
            arg = tuple([axis + (axis >= 0) for axis in arg])
        elif name == "shape":
            arg = (batch.size, *arg)
        moved.append(arg)
    return primitive(*moved)


def slice_by_slice(batch: Batching, primitive: Primitive, *args: Any) -> Any:
    """The last resort: a loop around this one primitive."""
    if Trait.DYNAMIC_SHAPE in primitive.traits:
        batch.give_up("A shape depends on a slice's values.", "Keep the shape fixed, with where() or masked_fill().")
    if primitive.shares_memory:
        batch.give_up(f"{primitive.title} depends on where a slice lies in memory.", "Do that outside vmap().")

    def at(row: int, arg: Any) -> Any:
        if type(arg) is tuple:
            return tuple([at(row, part) for part in arg])
        return _slice(batch.stack(arg), (row, ...)) if batch.owns(arg) else arg

    results: list[Any] = [primitive(*at(row, args)) for row in range(batch.size)]
    if type(results[0]) is tuple:
        return tuple([_stack(0, *column) for column in zip(*results)])
    return None if results[0] is None else _stack(0, *results)


# Shapes


def packed(stack: Tensor, order: Sequence[int]) -> Tensor:
    """A copy of `stack` in which each slice has its axes in memory in the given `order`."""
    return _in_order(stack, (0, *[axis + 1 for axis in order]))


def _in_order(x: Tensor, order: Sequence[int]) -> Tensor:
    if list(order) == sorted(order):
        return basics.copy(x, "C")
    return _permute(basics.copy(_permute(x, tuple(order)), "C"), tuple(map(list(order).index, range(len(order)))))


def _expand(batch: Batching, expand: Primitive, x: Tensor, shape: Shape) -> Tensor:
    return expand(batch.aligned(x, len(shape)), (batch.size, *shape))


def _sum_to(batch: Batching, sum_to: Primitive, x: Tensor, shape: Shape) -> Tensor:
    kept = (1,) * (x.ndim - len(shape)) + shape
    return _reshape(sum_to(batch.stack(x), (batch.size, *kept)), (batch.size, *shape))


def _roll(batch: Batching, roll: Primitive, x: Tensor, shifts: Shape, axes: Shape) -> Tensor:
    if axes:
        return roll(batch.stack(x), shifts, tuple([axis + 1 for axis in axes]))
    return _reshape(roll(_reshape(batch.stack(x), (batch.size, x.numel())), shifts, (1,)), (batch.size, *x.shape))


def _along_an_axis(batch: Batching, primitive: Primitive, x: Tensor, *options: Any) -> Any:
    """These accept axis 0 for a 0-d tensor, whose stack has no axis 1."""
    if x.ndim:
        return _stacked(batch, primitive, x, *options)
    return basics.alias(batch.stack(x)) if primitive.is_view else slice_by_slice(batch, primitive, x, *options)


def _masking(batch: Batching, primitive: Primitive, x: Tensor, *others: Any) -> Tensor:
    """The others broadcast to the shape of `x`, but not the other way round."""
    return primitive(batch.stack(x), *[batch.aligned(other, x.ndim) for other in others])


def _of_shape_alone(batch: Batching, primitive: Primitive, x: Tensor, *options: Any) -> Tensor:
    return batch.stack(primitive(_slice(batch.stack(x), (0, ...)), *options))


def _reformat(batch: Batching, _: Primitive, x: Tensor, wanted: memory_format) -> Tensor:
    return packed(batch.stack(x), axis_order(x._array, wanted))


# Indexing


class _Positions:
    """An index into one slice, as an index into the stack. The batch's own positions go in front."""

    def __init__(self, batch: Batching, index: Index, shape: Shape, like: Tensor) -> None:
        self.batch, self.index, self.order = batch, (ALL, *index), None
        if not has_positions(index):
            return
        axes = [axis for axis, part in enumerate(index) if hasattr(part, "shape")]
        rank = max([index[axis].ndim for axis in axes])
        rows = _reshape(arange(batch.size, device=like.device), (batch.size, *[1] * rank))
        self.index = (rows, *[batch.aligned(part, rank) for part in index])
        # Now the picked dimensions come first. In one slice, positions that stand side by side keep their place.
        before = axes[0] if axes[-1] - axes[0] < len(axes) else 0
        picked, rest = range(1, 1 + rank), range(1 + rank, 1 + rank + len(shape) - len(axes))
        self.order = (0, *rest[:before], *picked, *rest[before:])

    def picked(self, stack: Tensor) -> Tensor:
        """What the stack's index picked, as each slice's would have."""
        return stack if self.order is None else _permute(stack, self.order)

    def values(self, x: Tensor) -> Tensor:
        """The values for each slice's positions, as the stack's index takes them."""
        if self.order is None:
            return self.batch.stack(x)
        stack = _reshape(self.batch.stack(x), (self.batch.size, *[1] * (len(self.order) - 1 - x.ndim), *x.shape))
        return _permute(stack, tuple(map(self.order.index, range(len(self.order)))))


def _pick(batch: Batching, pick: Primitive, x: Tensor, index: Index) -> Tensor:
    at = _Positions(batch, index, x.shape, x)
    picked = at.picked(pick(batch.stack(x), at.index))
    if not any(part.ndim for part in index if hasattr(part, "shape")):
        batch.not_views.add(picked._writes)
    return picked


def _spread(batch: Batching, spread: Primitive, values: Tensor, index: Index, shape: Shape, _: object) -> Tensor:
    at = _Positions(batch, index, shape, values)
    return spread(at.values(values), at.index, (batch.size, *shape), add_at_index)


def _combine(batch: Batching, primitive: Primitive, x: Tensor, index: Index, values: Tensor, *options: Any) -> Tensor:
    at = _Positions(batch, index, x.shape, x)
    return primitive(batch.stack(x), at.index, at.values(values), *options)


def _look_up(batch: Batching, primitive: Primitive, table: Tensor, rows: Tensor, *options: Any) -> Tensor:
    if batch.owns(table) or getattr(options[0], "by_frequency", False):
        return slice_by_slice(batch, primitive, table, rows, *options)  # type: ignore[no-any-return]
    return primitive(table, batch.stack(rows), *options)


def write_stacks(
    batch: Batching, _: Primitive, target: Tensor, value: Tensor, index: Index = EVERYTHING, *name: str
) -> None:
    """`target[index] = value`, in every slice."""
    at, stack = _Positions(batch, index, target.shape, target), batch.stack(target)
    if at.order is None:
        write(stack, batch.aligned(value, _slice(stack, at.index).ndim - 1), at.index, *name)
    else:
        write(stack, at.values(value), at.index, *name)


def is_masked(target: Tensor, value: Tensor, index: Index = EVERYTHING, *name: str) -> bool:
    """Whether a write puts one number wherever a mask says."""
    return has_positions(index[:1]) and bool(unwrap(index[0]).dtype == np.bool_)


def masked_write(target: Tensor, value: Tensor, index: Index, *name: str) -> Tensor:
    mask = _reshape(index[0], (*index[0].shape, *[1] * (target.ndim - index[0].ndim)))
    return write(target, _where(mask, value.to(target), target), EVERYTHING, *name)


def _erase(x: Tensor, strides: Shape, chain: ViewChain | None, index: Index) -> Tensor:
    rest = _in_order(x, in_memory_order(strides))
    write(rest if chain is None else chain.replay(rest), x.new_zeros(()), index)
    return rest


# Products


def _matrices(batch: Batching, x: Tensor) -> Tensor:
    """The vectors along the last dimension of `x`, as the rows of a matrix, or of one for each slice."""
    shape = math.prod(x.shape[:-1]), x.shape[-1]
    return _reshape(batch.stack(x), (batch.size, *shape)) if batch.owns(x) else _reshape(x, shape)


def _product(batch: Batching, matmul: Primitive, x: Tensor, y: Tensor) -> Tensor:
    """If all slices share one matrix, a single tall product beats many small ones."""
    if y.ndim == 2 and not batch.owns(y):
        rows = _reshape(batch.stack(x), (batch.size * math.prod(x.shape[:-1]), len(y)))
        return _reshape(matmul(rows, y), (batch.size, *x.shape[:-1], y.shape[1]))
    if x.ndim == 2 == y.ndim and y.shape[1] == 1 and not batch.owns(x):
        return _reshape(matmul(_reshape(batch.stack(y), (batch.size, len(y))), x.T), (batch.size, len(x), 1))
    return _broadcast(batch, matmul, x, y)  # type: ignore[no-any-return]


def _linear(batch: Batching, linear: Primitive, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if batch.owns(weight):
        out = _matmul(_matrices(batch, x), _transpose(batch.stack(weight), 1, 2))
        out = _reshape(out, (batch.size, *x.shape[:-1], len(weight)))
    elif batch.owns(bias):
        out = linear(batch.aligned(x, x.ndim), weight, None)
    else:
        return linear(batch.stack(x), weight, bias)
    return out if bias is None else out + batch.aligned(bias, x.ndim)


def _outer_sum(batch: Batching, _: Primitive, x: Tensor, y: Tensor) -> Tensor:
    return _matmul(_matrices(batch, x).mT, _matrices(batch, y))


# Convolutions. Slices that share their filters are just more samples. Those that don't are more groups.


def _as_samples(batch: Batching, primitive: Primitive, x: Tensor, *others: Any) -> Tensor:
    out = primitive(_reshape(batch.stack(x), (batch.size * len(x), *x.shape[1:])), *others)
    return _reshape(out, (batch.size, len(x), *out.shape[1:]))


def _as_channels(batch: Batching, x: Tensor) -> Tensor:
    return _reshape(_transpose(batch.stack(x), 0, 1), (len(x), batch.size * x.shape[1], *x.shape[2:]))


def _convolve(
    batch: Batching, convolve: Primitive, x: Tensor, weight: Tensor, bias: Tensor | None, window: object, groups: int
) -> Tensor:
    if batch.owns(weight):
        filters = _reshape(batch.stack(weight), (batch.size * len(weight), *weight.shape[1:]))
        out = convolve(_as_channels(batch, x), filters, None, window, batch.size * groups)
        out = _transpose(_reshape(out, (len(x), batch.size, out.shape[1] // batch.size, *out.shape[2:])), 0, 1)
    elif batch.owns(bias):
        out = _as_samples(batch, convolve, x, weight, None, window, groups)
    else:
        return _as_samples(batch, convolve, x, weight, bias, window, groups)
    if bias is None:
        return out
    return out + _reshape(batch.stack(bias), (batch.size, 1, len(bias), *[1] * (x.ndim - 2)))


def _filter_gradient(
    batch: Batching, primitive: Primitive, x: Tensor, y: Tensor, window: object, groups: int
) -> Tensor:
    out = primitive(_as_channels(batch, x), _as_channels(batch, y), window, batch.size * groups)
    return _reshape(out, (batch.size, y.shape[1], *out.shape[1:]))


def _draw(batch: Batching, draw: Primitive, sampler: object, shape: Shape, *others: Any) -> Any:
    """Draws that do not depend on their place are made in one go, as PyTorch makes them."""
    if sampler is _permutation or any(map(is_tensor, others)):
        return slice_by_slice(batch, draw, sampler, shape, *others)
    return draw(sampler, (batch.size, *shape), *others)


_RULES: dict[str, Rule] = {
    "expand": _expand,
    "sum_to": _sum_to,
    "roll": _roll,
    "slice": lambda batch, primitive, x, index: primitive(batch.stack(x), (ALL, *index)),
    "permute": lambda batch, primitive, x, axes: primitive(batch.stack(x), (0, *[axis + 1 for axis in axes])),
    "tile": lambda batch, primitive, x, counts: primitive(batch.aligned(x, len(counts)), (1, *counts)),
    "constant_pad": lambda batch, primitive, x, margins, value: primitive(batch.stack(x), [(0, 0), *margins], value),
    "in_order": lambda batch, primitive, x, shape, order: primitive(
        batch.stack(x), (batch.size, *shape), [0, *[axis + 1 for axis in order]]
    ),
    "noise": lambda batch, primitive, draws, x, y: basics.detach(batch.stack(draws)),
    **dict.fromkeys(["dropout", "relu_gradient", "zero_where"], _masking),
    **dict.fromkeys(["formatted", "reformat"], _reformat),
    **dict.fromkeys(["transpose", "locate"], _along_an_axis),
    **dict.fromkeys(["number_like", "offsets", "identity_like", "nothing_like"], _of_shape_alone),
    "index": _pick,
    "spread": _spread,
    **dict.fromkeys(["scatter_add", "extreme_at"], _combine),
    **dict.fromkeys(["embedding", "take_rows"], _look_up),
    "matmul": _product,
    "linear": _linear,
    "outer_sum": _outer_sum,
    **dict.fromkeys(["solve", "solve_triangular"], _broadcast),
    **dict.fromkeys(["convolve", "convolve_back"], _convolve),
    "filter_gradient": _filter_gradient,
    **dict.fromkeys(["im2col", "col2im"], _as_samples),
    "draw": _draw,
}

REWRITES: dict[str, Callable[..., Any]] = {
    "snapshot": lambda tensor: basics.copy(tensor, "K"),
    "store": write,
    "erase": _erase,
    "vector_sum": lambda x: _sum(x, tuple(range(x.ndim - 1)), False),
    "channel_sums": lambda y: _sum(y, (0, *range(2, y.ndim)), False),
}
