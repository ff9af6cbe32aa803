"""Forms of the commonest operations that NumPy computes straight into a planned buffer, with nothing left to decide."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ...backend.arrays import Array
from ...backend.devices import CPU
from ...kernels.elementwise.arithmetic import LARGE
from ...kernels.linear.matmul import is_small
from ...kernels.optim.updates import SPECK
from .program import Op, Settings, Value

# The implementations of these choose between NumPy and a kernel.
_UFUNCS = {"add": np.add, "mul": np.multiply, "tanh": np.tanh}


def into(function: Callable[..., Any] | None, name: str, *args: Any) -> Op:
    """An operation that writes its last argument."""
    return Op(name, function, args, writes=[args[-1]])


def into_buffers(ops: list[Op]) -> list[Op]:
    found, vectors = [], dict[Settings, Value]()
    for op in ops:
        if op.function and op.name == "sgd":
            found += _descent(vectors, *op.args) or [op]
        else:
            found += (_is_simple(op) and _forms(op, op.results)) or [op]
    return found


def _descent(
    vectors: dict[Settings, Value], param: Value, grad: Value, velocity: Value | None, _: object, settings: Settings
) -> list[Op] | None:
    """Plain SGD, with or without momentum. Calling a kernel for it would take longer than the arithmetic."""
    group, dtype = settings.group, np.dtype(np.float32)
    if group["weight_decay"] or group["dampening"] or group["nesterov"] or not 0 < param.layout.size < LARGE:
        return None
    if not all(x.layout.dtype == dtype and x.layout.device is CPU for x in (param, grad, velocity or param)):
        return None
    ops, step = [], Value.new(param.shape, dtype)
    if settings not in vectors:
        vectors[settings] = Value.new((2,), dtype)
        ops.append(settings.packed(("lr", "momentum"), vectors[settings]))
    lr, momentum = (vectors[settings].viewed(operator.itemgetter((place, ...))) for place in range(2))
    if velocity is not None:
        speck = np.array(SPECK, dtype)
        for function, operand in (np.multiply, momentum), (np.add, grad), (np.add, speck), (np.subtract, speck):
            ops.append(into(function, function.__name__[:3], velocity, operand, velocity))
    return [*ops, into(np.multiply, "mul", velocity or grad, lr, step), into(np.subtract, "sub", param, step, param)]


def _is_simple(op: Op) -> bool:
    """Whether it makes one small contiguous array on the host, of the floats that all its operands have."""
    out = op.results
    if not isinstance(out, Value) or out.block.family or out.layout.dtype.char not in "fd" or op.writes or op.kept:
        return False
    alike = all(x.layout.dtype == out.layout.dtype and x.layout.device is CPU for x in (out, *op.inputs()))
    return alike and out.layout.is_contiguous and all(0 < x.layout.size < LARGE for x in (out, *op.inputs()))


def _forms(op: Op, out: Value) -> list[Op] | None:
    function, dtype = _UFUNCS.get(op.name, op.function), out.layout.dtype
    takes_out = isinstance(function, np.ufunc) and function not in (np.maximum, np.minimum)  # by position
    if takes_out and all(isinstance(x, Value) or type(x) in (int, float) for x in op.args):
        with np.errstate(all="ignore"):  # a 0-d array is a quicker operand than a number
            operands = [x if isinstance(x, Value) else np.array(x, dtype) for x in op.args]
        return [into(function, op.name, *operands, out)]
    if op.name == "sigmoid":
        one = np.ones((), dtype)
        negated, power = into(np.negative, "neg", op.args[0], out), into(np.exp, "exp", out, out)
        return [negated, power, into(np.add, "add", out, one, out), into(np.divide, "div", one, out, out)]
    if any(len(x.shape) != 2 for x in op.inputs()[:2]):
        return None
    match op.name, op.args:
        case "linear", (x, weight, bias):
            product = _product(x, weight.viewed(np.transpose), out)
            return product and product + [into(np.add, "add", out, bias, out)] * (bias is not None)
        case "matmul", (x, y):
            return _product(x, y, out)
        case "outer_sum", (x, y):
            return _product(x.viewed(np.transpose), y, out)
        case "vector_sum", (x,) if x.shape[0] <= 512:
            return _product(np.ones(x.shape[0], dtype), x, out)
    return None


def _product(x: Value | Array, y: Value, out: Value) -> list[Op] | None:
    hollow = [np.broadcast_to(np.zeros((), out.layout.dtype), each.shape) for each in (x, y)]
    if not is_small(*hollow):
        return None
    return [into(np.multiply if x.shape[1:] == (1,) else np.ndarray.dot, "matmul", x, y, out)]
