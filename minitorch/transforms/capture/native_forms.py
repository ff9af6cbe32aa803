"""The operations that the native loop can do, each put in terms of its few instructions.

A rule gives None for arguments that the loop does not handle. The operation then stays a call of its own kernel.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from ...backend.arrays import Index, Shape
from ...backend.devices import CPU
from ...kernels.machine.simd import REGISTER
from ...kernels.replay import table
from ...kernels.segments.indexed import add_at_index, add_once
from ..program import Variable
from .numpy_forms import into
from .passes import overlaps
from .program import Layout, Op, Settings, Value, values_in

ELEMENTWISE = {
    "copy": table.COPY, "add": table.ADD, "sub": table.SUB, "mul": table.MUL, "div": table.DIV,
    "choose": table.CHOOSE, "sqrt": table.SQRT, "exp": table.EXP, "tanh": table.TANH, "sigmoid": table.SIGMOID,
}  # fmt: skip

Operand: TypeAlias = Value | float

_FLOAT, _BOOL, _LONG, _DOUBLE = map(np.dtype, (np.float32, np.bool_, np.int64, np.float64))
_MOST_WEIGHTS = 2**20 if REGISTER == 16 else 2**18  # beyond which BLAS does better
_MOST_TERMS = 2**11  # in one running total, which loses digits
_LONG_SUM, _WORTH_SHARING = 2**8, 2**19  # terms, and multiplications
_MOST_SCORES = 2**17  # whose slopes fit in the arena

# After the rate, the weight decay and `eps`.
_SETTINGS = {
    "sgd": ("momentum", "dampening", "nesterov"),
    "adam": ("decoupled_weight_decay", "betas"),
    "rmsprop": ("alpha",),
    "adagrad": ("lr_decay",),
}


class _UnsuitedError(Exception):
    """The native loop cannot do this."""


def _require(condition: object) -> None:
    if not condition:
        raise _UnsuitedError


def lowered(ops: list[Op]) -> list[Op]:
    """`ops`, with native operations in the place of all those that have a native form."""
    lowering, found = _Lowering(ops), []
    for op in ops:
        lowering.ops = []
        try:
            _require(op.function and all(map(_is_reachable, values_in((op.args, op.results)))))
            lowering.lower(op)
            found += lowering.ops
        except _UnsuitedError:
            found.append(op)
    return found


def _is_reachable(value: Value) -> bool:
    layout = value.layout
    is_whole = all(step % layout.dtype.itemsize == 0 for step in (value.offset, *layout.strides))
    return layout.device is CPU and layout.size > 0 and layout.dtype in (_FLOAT, _BOOL, _LONG) and is_whole


def _is_dense(value: object) -> bool:
    return isinstance(value, Value) and value.layout.dtype == _FLOAT and value.layout.is_contiguous


def _broadcast(value: Value, shape: Shape) -> Value:
    added = len(shape) - len(value.shape)
    own = [stride if size > 1 else 0 for size, stride in zip(value.shape, value.layout.strides)]
    strides = (*[0] * added, *own[max(-added, 0) :])
    return Value(value.block, value.offset, value.layout._replace(shape=shape, strides=strides))


def _merged(value: Value) -> Value:
    """The same elements in the same order, with as few axes as can be."""
    shape: list[int] = []
    strides: list[int] = []
    for size, stride in zip(value.shape, value.layout.strides):
        if shape and strides[-1] == size * stride:
            shape[-1], strides[-1] = shape[-1] * size, stride
        elif size > 1:
            shape.append(size)
            strides.append(stride)
    _require(len(shape) <= table.AXES)
    dtype = value.layout.dtype
    return Value(value.block, value.offset, Layout(tuple(shape or [1]), tuple(strides or [dtype.itemsize]), dtype))


def _sliced(value: Value, index: Index) -> Value:
    _require(all(part is None or part is ... or type(part) in (int, slice) for part in index))
    part = value.viewed(lambda x: x[index if ... in index else (*index, ...)])
    _require(part.layout.size)
    return part


class _Lowering:
    def __init__(self, ops: list[Op]) -> None:
        self.ops: list[Op] = []  # for the operation in hand
        self.slopes: dict[object, Value] = {}  # of each native loss, by its residuals
        self.settings: dict[object, Value] = {}  # as vectors
        # A loss can be native only if its backward kernels will be.
        self.opaque = {x for op in ops if not self._is_loss_backward(op) for x in op.args if isinstance(x, Variable)}

    @staticmethod
    def _is_loss_backward(op: Op) -> bool:
        is_ours = op.name in ("cross_entropy_backward", "squared_error_backward")
        return is_ours and all(map(_is_reachable, op.outputs())) and _is_dense(op.results[0]) and _is_dense(op.args[0])

    def lower(self, op: Op) -> None:
        out = op.results
        match op.name, op.args:
            case name, args if name in ELEMENTWISE:
                self.each(name, self.made(out), *args)
            case "clone" | "cast", (x, _):
                self.each("copy", self.made(out), x)
            case "full", (_, number, _, _):
                self.each("copy", self.made(out), number)
            case "zeros_like", _:
                self.each("copy", self.made(out), 0)
            case "reshape", (x, _):
                self.each("copy", self.made(out).viewed(lambda array: array.reshape(x.shape)), x)
            case "neg", (x,):
                self.each("mul", self.made(out), x, -1)
            case "pow_by_number", (x, 2):
                self.each("mul", self.made(out), x, x)
            case "relu", (x,):
                self.each("choose", self.made(out), x, 0, x)
            case "relu_gradient", (grad, y):
                self.each("choose", self.made(out), y, 0, grad)
            case "leaky", (x, slope):
                self.each("choose", self.made(out), x, self.new("mul", out.shape, x, slope), x)
            case "sloped", (values, x, slope):  # NaN passes both for positive and for negative, and must get `slope`
                is_positive = self.new("choose", out.shape, self.new("mul", out.shape, x, -1), 1, 0)
                slopes = self.new("choose", out.shape, is_positive, slope, self.new("choose", out.shape, x, slope, 1))
                self.each("mul", self.made(out), slopes, values)
            case "tanh_gradient", (grad, y):
                self.each("mul", self.made(out), grad, self.new("sub", out.shape, 1, self.new("mul", out.shape, y, y)))
            case "sigmoid_gradient", (grad, y):
                self.each("mul", self.made(out), self.new("mul", out.shape, grad, self.new("sub", out.shape, 1, y)), y)
            case "where", (Value() as condition, x, y) if condition.layout.dtype == _BOOL:
                self.each("choose", self.made(out), condition, y, x)
            case "masked_fill", (x, mask, number):
                self.each("choose", self.made(out), mask, x, number)
            case "dropout", (x, kept, scale):
                self.each("mul", self.made(out), self.new("mul", out.shape, x, kept), scale)
            case "assign", (x, index, target):
                self.each("copy", _sliced(target, index), x)
            case "add_into", (total, x):
                self.each("add", total, total, x)
            case "add_at", (total, index, x, adder) if adder in (add_at_index, add_once):
                self.each("add", part := _sliced(total, index), part, x)
            case "spread", (x, index, _, adder) if adder in (add_at_index, add_once):
                self.each("copy", self.made(out), 0)
                self.each("copy", _sliced(out, index), x)
            case "cat", (axis, _, *parts):
                self.joined(self.made(out), axis % len(out.shape), parts)
            case "stack", (axis, *parts):
                axis %= len(out.shape)
                self.joined(self.made(out), axis, [x.viewed(lambda a: np.expand_dims(a, axis)) for x in parts])
            case "linear", (x, weight, bias):
                _require(len(weight.shape) == 2)
                self.product(self.rows(self.made(out)), self.rows(x), weight.viewed(np.transpose), bias)
            case "outer_sum", (x, y):
                self.product(self.made(out), self.rows(x).viewed(np.transpose), self.rows(y), None)
            case "matmul", (x, y):
                self.product(self.made(out), x, y, None)
            case "vector_sum", (x,):
                self.total(self.made(out), x, range(len(x.shape) - 1))
            case "sum", (x, axes, _):
                self.total(self.made(out), x, axes)
            case "mean", (x, axes, _):
                self.total(self.made(out), x, axes)
                self.each("div", out, out, x.layout.size // out.layout.size)
            case "sum_to", (x, shape):
                padded = (1,) * (len(x.shape) - len(shape)) + shape
                self.total(self.made(out), x, [axis for axis, size in enumerate(padded) if size == 1])
            case "cross_entropy", (scores, classes, None, ignored, "mean" | "sum" as reduction, 0):
                self.cross_entropy(op, scores, classes, ignored, reduction == "mean")
            case "squared_error", (x, y, "mean" | "sum" as reduction):
                self.squared_error(out[0], out[1], x, y, x.layout.size if reduction == "mean" else 1)
            case "cross_entropy_backward" | "squared_error_backward", (grad, _, residuals, *_) if (
                residuals in self.slopes
            ):
                self.each("mul", self.made(out[0]), self.slopes[residuals], grad)
            case "count", (counter,):
                _require(_is_dense(counter))
                self.ops.append(into(None, "count", counter))
            case "sgd", (param, grad, velocity, is_first, settings):
                self.update(op, param, grad, settings, is_first, velocity)
            case ("adam", (param, grad, step, mean, square, None, settings)) if _is_dense(step):
                self.update(op, param, grad, settings, step, mean, square)
            case ("rmsprop", (param, grad, step, square, None, None, settings)) | (
                "adagrad", (param, grad, step, square, settings)
            ) if _is_dense(step):  # fmt: skip
                self.update(op, param, grad, settings, step, square)
            case _:
                raise _UnsuitedError

    def made(self, out: Value) -> Value:
        """`out`, which the loop will write into where a kernel would have returned it."""
        _require(_is_dense(out) and not out.block.family)
        return out

    def each(self, name: str, out: Value, *operands: Operand) -> None:
        """An elementwise operation. Booleans count as zeros and ones."""

        def spread(x: Operand) -> Operand:
            if not isinstance(x, Value):
                _require(isinstance(x, int | float | np.float32))
                return float(x)
            _require(x.layout.dtype != _LONG)
            return _merged(_broadcast(x, out.shape))

        _require(out.layout.dtype == _FLOAT)
        op = into(None, name, *map(spread, operands), _merged(out))
        _require(not overlaps(op.writes[0], op))
        self.ops.append(op)

    def new(self, name: str, shape: Shape, *operands: Operand) -> Value:
        self.each(name, out := Value.new(shape, _FLOAT), *operands)
        return out

    def dense(self, x: Value) -> Value:
        return x if _is_dense(x) else self.new("copy", x.shape, x)

    def rows(self, x: Value) -> Value:
        """`x` as a matrix, with its leading axes merged."""
        shape = -1, x.shape[-1]
        try:
            return x.viewed(lambda array: array.reshape(shape, copy=False))
        except ValueError:
            return self.dense(x).viewed(lambda array: array.reshape(shape))

    def joined(self, out: Value, axis: int, parts: Sequence[Value]) -> None:
        start = 0
        for part in parts:
            span = slice(start, start := start + part.shape[axis])
            self.each("copy", _sliced(out, (*[slice(None)] * axis, span)), part)

    def product(self, out: Value, x: Value, y: Value, bias: Value | None) -> None:
        _require(min(len(x.shape), len(y.shape)) >= 2 and len(out.shape) <= 4)
        _require(x.layout.dtype == y.layout.dtype == _FLOAT and (bias is None or bias.shape == out.shape[-1:]))
        weights = math.prod(y.shape[-2:])  # a few rows do not repay the copying of many
        _require(weights <= (_MOST_WEIGHTS if x.shape[-2] >= 8 else 2**14))
        x, y = (_broadcast(each, (*out.shape[:-2], *each.shape[-2:])) for each in (x, y))
        depth = x.shape[-1]
        is_deep = len(out.shape) == 2 and depth % 2 == 0 and depth >= max(_LONG_SUM, *out.shape) and bias is None
        if is_deep and x.layout.strides[0] == _FLOAT.itemsize and depth * out.layout.size >= _WORTH_SHARING:
            # As in a weight's gradient. Two threads each sum the half of the batch that they have in their cache.
            x = x.viewed(lambda array: array.reshape(len(array), 2, -1).swapaxes(0, 1))
            y, halves = y.viewed(lambda array: array.reshape(2, depth // 2, -1)), Value.new((2, *out.shape), _FLOAT)
            self.ops.append(into(None, "matmul", x, y, None, halves))
            self.each("add", out, _sliced(halves, (0,)), _sliced(halves, (1,)))
        else:
            self.ops.append(into(None, "matmul", x, y, bias and self.dense(bias), out))

    def total(self, out: Value, x: Value, axes: Sequence[int]) -> None:
        summed = [axis for axis in axes if x.shape[axis] > 1]
        first, last = (summed[0], summed[-1] + 1) if summed else (0, 0)
        sizes = tuple(map(math.prod, (x.shape[:first], x.shape[first:last], x.shape[last:])))
        _require(x.layout.dtype == _FLOAT and sizes[0] * sizes[2] == out.layout.size)
        if sizes[0] == 1 < sizes[2] and sizes[1] >= _LONG_SUM and sizes[1] % 8 == 0:  # threads share out the rows
            blocks = self.dense(x).viewed(lambda array: array.reshape(8, -1, sizes[2]))
            self.total(x := Value.new((8, sizes[2]), _FLOAT), blocks, [1])
            sizes = 1, 8, sizes[2]
        _require(sizes[1] <= _MOST_TERMS * (table.LANES if sizes[2] == 1 else 1))
        self.ops.append(into(None, "sum", self.dense(x).viewed(lambda array: array.reshape(sizes)), out))

    def cross_entropy(self, op: Op, scores: Value, classes: Value, ignored: int, is_mean: bool) -> None:
        loss, residuals = op.results
        _require(residuals not in self.opaque and scores.layout.size <= _MOST_SCORES and _is_dense(loss))
        _require(classes.layout.dtype == _LONG and classes.layout.is_contiguous and abs(ignored) < 2**31)
        scores, slopes = self.dense(scores), Value.new(scores.shape, _FLOAT)
        check = Op(op.name, op.function, (scores, *op.args[1:]))
        args = scores, classes, ignored, is_mean, slopes, loss
        self.ops.append(Op("cross_entropy", None, args, writes=[slopes, loss], kept=True, reference=check))
        self.slopes[residuals] = slopes

    def squared_error(self, loss: Value, residuals: Variable, x: Value, y: Value, count: int) -> None:
        _require(residuals not in self.opaque)
        errors = self.new("sub", x.shape, x, y)
        slopes = self.new("mul", x.shape, errors, 2 / count)
        self.total(self.made(loss), self.new("mul", x.shape, errors, errors), range(len(x.shape)))
        self.each("div", loss, loss, count)
        self.slopes[residuals] = slopes

    def update(
        self, op: Op, param: Value, grad: Value, settings: Settings, counter: Value | None, *state: Value | None
    ) -> None:
        _require(all(_is_dense(x) and x.shape == param.shape for x in (param, grad, *state) if x is not None))
        if settings not in self.settings:
            names = ("lr", "weight_decay", "lr" if op.name == "sgd" else "eps", *_SETTINGS[op.name])
            self.settings[settings] = vector = Value.new((len(names) + ("betas" in names),), _DOUBLE)
            self.ops.append(settings.packed(names, vector))
        args = param, grad, self.settings[settings], counter, *(*state, None)[:2]
        self.ops.append(Op(op.name, None, args, writes=op.writes))
