"""A stretch of native operations as a table for the native loop. `kernels/replay/table.py` has the format."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from ...backend.arrays import Array
from ...kernels.machine.parallel import SMALLEST_SHARE
from ...kernels.machine.thread_pool import thread_pool
from ...kernels.replay import loop, table
from .native_forms import ELEMENTWISE
from .program import Block, Op, Value

_UPDATES = {"sgd": table.SGD, "adam": table.ADAM, "rmsprop": table.RMSPROP, "adagrad": table.ADAGRAD}
_NO_OPERAND = table.NONE, 0


def _padded(numbers: Sequence[int], filler: int) -> list[int]:
    return [*[filler] * (table.AXES - len(numbers)), *numbers]


class Table:
    """`run` takes the arena followed by an array for each of `blocks`."""

    def __init__(self, ops: Sequence[Op], offsets: Mapping[Block, int]) -> None:
        self.offsets = offsets
        self.blocks: dict[Block, int] = {}
        self.checks = {number: op.reference for number, op in enumerate(ops, 1) if op.reference}
        self.most_parts = 1
        self._words: list[int] = []
        self._numbers: list[tuple[int, float]] = []  # with the place of the operand that refers to each
        for op in ops:
            self._add(op)
        self._words.append(table.END)
        for place, number in self._numbers:
            self._words[place + 1] = (len(self._words) - place) * np.dtype(np.intp).itemsize
            with np.errstate(all="ignore"):
                self._words += np.full(table.LANES, number, np.float32).view(np.intp).tolist()
        self._table = np.array(self._words, np.intp)
        self._address = self._table.ctypes.data

    def run(self, arrays: tuple[Array, ...]) -> int:
        """0, or the number of an operation that refused its operands. Those after it have not run."""
        threads = 1
        if self.most_parts > 1 and (threads := min(thread_pool.size, self.most_parts)) > 1:
            thread_pool.wake(threads - 1)
        return loop.run(self._address, id(arrays), threads)

    def _operands(self, *values: Value | None) -> list[int]:
        words: list[int] = []
        for value in values:
            if value is None:
                words += _NO_OPERAND
            elif value.block in self.offsets:
                words += 0, self.offsets[value.block] + value.offset
            else:
                words += self.blocks.setdefault(value.block, len(self.blocks) + 1), value.offset
        return words

    def _add(self, op: Op) -> None:
        """`work` is about as many elements as a simple pass would get through in the same time."""
        start = len(self._words)
        self._words += [0] * table.HEADER
        match op.name, op.args:
            case "fused", _:
                opcode, count = table.ELEMENTWISE, op.steps[0].writes[0].layout.size
                self._words.append(count)
                self._add_steps(op)
                work = count * (1 + len(op.steps) // 4)
            case "matmul", (x, y, bias, out):
                opcode, work = table.PRODUCT, out.layout.size * x.shape[-1] // 16
                self._words += *self._operands(out, x, y, bias), *_padded(x.shape, 1), y.shape[-1]
                self._words += *_padded(x.layout.strides, 0), *_padded(y.layout.strides, 0)
                self._words.append(0 if bias is None else bias.layout.size // y.shape[-1])
            case "sum", (x, out):
                opcode, work = table.TOTAL, x.layout.size
                self._words += *self._operands(out, x), *x.shape
            case "cross_entropy", (scores, classes, ignored, is_mean, slopes, loss):
                opcode, work = table.CROSS_ENTROPY, 0
                self._words += *self._operands(loss, slopes, scores, classes), *scores.shape, ignored, is_mean
            case "count", (counter,):
                opcode, work = table.COUNT, 0
                self._words += self._operands(counter)
            case name, args:
                opcode, work = _UPDATES[name], 2 * args[0].layout.size
                self._words += *self._operands(*args), args[0].layout.size
        parts = max(work // SMALLEST_SHARE, 1)
        self.most_parts = max(self.most_parts, parts)
        self._words[start : start + table.HEADER] = opcode, len(self._words) - start, parts

    def _add_steps(self, op: Op) -> None:
        in_memory, registers, numbers = set(op.args), dict[Value, int](), itertools.count()
        for step in op.steps:
            *operands, out = step.args
            for x in operands:
                if isinstance(x, Value) and x not in registers and not self._is_vector(x):
                    registers[x] = next(numbers)
                    self._add_move(table.GATHER if x.layout.dtype.char == "f" else table.GATHER_FLAGS, registers[x], x)
            if out not in registers and not (out in in_memory and self._is_vector(out)):
                registers[out] = next(numbers)
            end = len(self._words) + table.STEP
            self._words.append(ELEMENTWISE[step.name])
            for x in (out, *operands, None, None)[:4]:
                if isinstance(x, float):
                    self._numbers.append((len(self._words), x))
                    self._words += table.TABLE, 0, table.NUMBER
                elif x in registers:
                    self._words += table.NONE, registers[x], table.REGISTER
                else:
                    self._words += *self._operands(x), table.VECTOR
            self._words += [0] * (end - len(self._words))
            if out in registers and out in in_memory:
                self._add_move(table.SCATTER, registers[out], out)
        assert next(numbers) <= table.REGISTERS

    def _is_vector(self, value: Value) -> bool:
        """Whether whole lanes can be read from it and written to it where it is."""
        layout = value.layout
        has_room = value.block in self.offsets and layout.nbytes == value.block.layout.nbytes
        return layout.dtype.char == "f" and layout.is_contiguous and (has_room or layout.size % table.LANES == 0)

    def _add_move(self, what: int, register: int, value: Value) -> None:
        step = [what, table.NONE, register, table.REGISTER, *self._operands(value)]
        step += *_padded(value.shape, 1), *_padded(value.layout.strides, 0)
        self._words += step + [0] * (table.STEP - len(step))
