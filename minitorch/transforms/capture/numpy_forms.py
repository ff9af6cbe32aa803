"""Forms of the commonest operations that NumPy computes straight into a planned buffer, with nothing left to decide."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...backend.arrays import Array
from ...backend.devices import CPU
from ...kernels.elementwise.arithmetic import LARGE
from ...kernels.linear.matmul import is_small
from .program import Op, Value

_UFUNCS = {"add": np.add, "mul": np.multiply}  # whose implementations choose between NumPy and a kernel


def into(function: Callable[..., Any] | None, name: str, *args: Any) -> Op:
    """An operation that writes its last argument."""
    return Op(name, function, args, writes=[args[-1]])


def into_buffers(ops: list[Op]) -> list[Op]:
    return [each for op in ops for each in (_is_simple(op) and _forms(op, op.results)) or [op]]


def _is_simple(op: Op) -> bool:
    """Whether it makes one small contiguous array on the host, of the floats that all its operands have."""
    out = op.results
    if not isinstance(out, Value) or out.block.family or out.layout.dtype.char not in "fd" or op.writes or op.kept:
        return False
    alike = all(x.layout.dtype == out.layout.dtype and x.layout.device is CPU for x in (out, *op.inputs()))
    return alike and out.layout.is_contiguous and all(0 < x.layout.size < LARGE for x in (out, *op.inputs()))


def _forms(op: Op, out: Value) -> list[Op] | None:
    function, dtype = _UFUNCS.get(op.name, op.function), out.layout.dtype
    if isinstance(function, np.ufunc) and all(isinstance(x, Value) or type(x) in (int, float) for x in op.args):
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
