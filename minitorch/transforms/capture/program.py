"""A captured step as a straight line of operations on arrays. Autograd has had its say, and is gone from it."""

from __future__ import annotations

import hashlib
import math
import operator
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from ...backend import devices, dtypes, formats
from ...backend.arrays import Array, Shape
from ...backend.nests import Nest, leaves, map_leaves
from ...backend.placeholders import hollow
from ..program import Listing, Variable, is_array, is_constant


class Layout(NamedTuple):
    """All that there is to an array but its elements. The strides are in bytes."""

    shape: Shape
    strides: Shape
    dtype: dtypes.Storage
    device: devices.device = devices.CPU

    @staticmethod
    def of(array: Array) -> Layout:
        return Layout(array.shape, array.strides, array.dtype, devices.device_of(array))

    @staticmethod
    def contiguous(shape: Shape, dtype: dtypes.Storage) -> Layout:
        strides = [math.prod(shape[axis + 1 :]) * dtype.itemsize for axis in range(len(shape))]
        return Layout(shape, tuple(strides), dtype)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """From the start of the first element to the end of the last."""
        reach = sum((size - 1) * stride for size, stride in zip(self.shape, self.strides))
        return reach + self.dtype.itemsize if self.size else 0

    @property
    def is_contiguous(self) -> bool:
        wanted = Layout.contiguous(self.shape, self.dtype).strides
        return all(size == 1 or found == stride for size, found, stride in zip(self.shape, self.strides, wanted))


@dataclass(eq=False)
class Block:
    """The memory of one array, which its views share."""

    layout: Layout
    tensor: Variable | None = None  # the tensor from outside that it belongs to
    data: Array | None = None  # its elements, if they are the same on every call
    escapes: bool = False  # it outlives the call, as a result or a gradient, so each call needs a new one
    family: Block | None = None  # another block that it may overlap

    @property
    def whole(self) -> Value:
        return Value(self, 0, self.layout)

    @property
    def root(self) -> Block:
        """Blocks that may overlap have the same root."""
        return self if self.family is None else self.family.root


@dataclass(frozen=True)
class Value:
    """An array that starts `offset` bytes into a block."""

    block: Block
    offset: int
    layout: Layout

    @staticmethod
    def new(shape: Shape, dtype: dtypes.Storage) -> Value:
        return Block(Layout.contiguous(shape, dtype)).whole

    @property
    def shape(self) -> Shape:
        return self.layout.shape

    def viewed(self, view: Callable[[Array], Array]) -> Value:
        """The value of `view(self)`. It is worked out on an array with no memory behind it, which nothing may read."""
        shape, strides, dtype, device = self.layout
        found = view(whole := hollow(shape, dtype, strides))
        offset = self.offset + formats.address(found) - formats.address(whole)
        return Value(self.block, offset, Layout(found.shape, found.strides, dtype, device))


@dataclass(eq=False)
class Residuals(Variable):
    """What a fused kernel keeps for its backward, which may include the arrays that it was given."""

    holds: Sequence[Value] = ()


@dataclass(eq=False)
class Settings(Variable):
    """An optimizer's settings for one group. The guards see to it that each stays switched on, or off."""

    optimizer: Any = None
    number: int = 0

    @property
    def group(self) -> dict[str, Any]:
        group: dict[str, Any] = self.optimizer.param_groups[self.number]
        return group

    def packed(self, names: Sequence[str], vector: Value) -> Op:
        """An operation that puts some of them into a vector. `betas`, which are two, must come last."""
        get, pack = (
            operator.itemgetter(*names),
            struct.Struct(f"{vector.layout.size}{vector.layout.dtype.char}").pack_into,
        )

        def settings(optimizer: Any, vector: Array) -> None:
            values = get(optimizer.param_groups[self.number])
            pack(vector.data, 0, *((*values[:-1], *values[-1]) if names[-1] == "betas" else values))

        return Op("settings", settings, (self.optimizer, vector), writes=[vector])


@dataclass(eq=False)
class Op:
    """`results = function(*args)`, which also changes the arguments in `writes`. Both are nests."""

    name: str
    function: Callable[..., Any] | None  # None if the native loop runs it
    args: Sequence[Nest]
    results: Nest = None
    writes: Sequence[Value] = ()
    kept: bool = False  # it must run even if nothing uses what it makes, as a draw or a check must
    steps: Sequence[Op] = ()  # the operations that were fused into this one
    reference: Op | None = None  # for a native check, the call that says what is wrong

    def inputs(self) -> list[Value]:
        """The arrays that must still be there when it runs."""
        found = [leaf for arg in self.args for leaf in ([arg] if type(arg) is Value else leaves(arg))]
        held = [value for each in found if isinstance(each, Residuals) for value in each.holds]
        return [each for each in found if isinstance(each, Value)] + held

    def outputs(self) -> list[Value]:
        return [*values_in(self.results), *self.writes]

    def blocks(self) -> list[Block]:
        return list(dict.fromkeys(value.block for value in (*self.inputs(), *values_in(self.results))))


def values_in(nest: Nest) -> list[Value]:
    return [] if nest is None else [each for each in leaves(nest) if isinstance(each, Value)]


def variables_in(nest: Nest) -> list[Variable]:
    return [each for each in leaves(nest) if isinstance(each, Variable)]


@dataclass(eq=False)
class Program:
    """The operations that lead from `inputs`, the tensors that exist before a call, to its `outputs`."""

    inputs: list[Variable] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)
    outputs: Nest = None

    def fingerprint(self) -> list[object]:
        """What is equal for two recordings that do the same."""
        numbers: dict[object, int] = {}

        def of(leaf: Any) -> object:
            if isinstance(leaf, Value):
                return numbers.setdefault(leaf.block, len(numbers)), leaf.offset, leaf.layout
            return numbers.setdefault(leaf, len(numbers)) if isinstance(leaf, Variable) else _parameter(leaf)

        lines = [self.inputs, *((op.name, op.args, op.results) for op in self.ops), self.outputs]
        return [[of(leaf) for leaf in leaves(line)] for line in lines]

    def lines(self) -> Iterator[str]:
        listing = _Listing()
        for op in self.ops:
            if len(op.steps) > 1:
                yield "fused:  # native"
                yield from (f"    {listing.line(step)}" for step in op.steps)
            else:
                yield listing.line(op.steps[0] if op.steps else op) + ("" if op.function else "  # native")
        yield f"return {listing.spelt(self.outputs)}"


def _parameter(value: Any) -> object:
    """A static parameter. Functions and the like are made anew by each call, so they cannot be told by identity."""
    if is_array(value):
        elements = devices.move(value, devices.CPU)
        contents = repr(elements.tolist()).encode() if value.dtype.hasobject else elements.tobytes()
        return value.shape, value.dtype, hashlib.sha256(contents).digest()
    if isinstance(value, FunctionType):
        return value.__code__
    is_plain = is_constant(value) or isinstance(value, slice | range | np.dtype | dtypes.dtype | devices.device)
    return type(value), repr(value) if is_plain else None


class _Listing(Listing):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: dict[Block, Variable] = {}

    def line(self, op: Op) -> str:
        args = list(op.args)
        results = op.results
        if args and results is None and len(op.writes) == 1 and args[-1] is op.writes[0]:
            results = args.pop()
        call = f"{op.name}({', '.join(map(self.spelt, args))})"
        made = ", ".join(self.spelt(each) for each in leaves(results) if isinstance(each, Value | Variable))
        return f"{made} = {call}" if made else call

    def spelt(self, value: Any) -> str:
        if not isinstance(value, Value):
            return super().spelt(value)
        name = super().spelt(value.block.tensor or self.blocks.setdefault(value.block, Variable("")))
        return f"{name}{list(value.shape)}".replace(" ", "")


def substituted(op: Op, replace: Callable[[Value], Value]) -> None:
    """Put `replace(value)` in the place of each of an operation's values."""

    def each(leaf: object) -> object:
        if isinstance(leaf, Residuals):
            leaf.holds = [replace(value) for value in leaf.holds]
        return replace(leaf) if isinstance(leaf, Value) else leaf

    op.args, op.results, op.writes = map_leaves(each, (op.args, op.results, op.writes))
