"""A fused run of elementwise operations, done a chunk at a time.

Every step works on whole lanes. An array that is not contiguous, or does not end on a whole lane, is first gathered
into a register or scattered from one.
"""

from __future__ import annotations

from typing import Any

from numba import types

from ..machine.compiling import inner, routine
from ..machine.elementary import full_exp, sigmoid, tanh
from ..machine.matrices import on_stack
from ..machine.parallel import portion
from ..machine.simd import filled, load, spread, sqrt, store, where
from . import table
from .addresses import WORD, flags, floats, operand, words
from .table import CHUNK, LANES, STEP

_ROOM = CHUNK + LANES  # elements in a register. Gathering a row may run over by some lanes.
_REGISTERS = table.REGISTERS


@inner
def _apply(what: int, count: int, out: Any, x: Any, y: Any, z: Any, moves: tuple[int, int, int]) -> None:
    """`moves` has 1 for an argument with a value for each element, and 0 for a number."""
    a, b, c = moves
    if what == table.MUL:
        for i in range(0, count, LANES):
            store(out, i, load(x, i * a, LANES) * load(y, i * b, LANES))
    elif what == table.ADD:
        for i in range(0, count, LANES):
            store(out, i, load(x, i * a, LANES) + load(y, i * b, LANES))
    elif what == table.SUB:
        for i in range(0, count, LANES):
            store(out, i, load(x, i * a, LANES) - load(y, i * b, LANES))
    elif what == table.COPY:
        for i in range(0, count, LANES):
            store(out, i, load(x, i * a, LANES))
    elif what == table.CHOOSE:
        for i in range(0, count, LANES):
            store(out, i, where(load(x, i * a, LANES) <= 0, load(y, i * b, LANES), load(z, i * c, LANES)))
    elif what == table.DIV:
        for i in range(0, count, LANES):
            store(out, i, load(x, i * a, LANES) / load(y, i * b, LANES))
    elif what == table.SQRT:
        for i in range(0, count, LANES):
            store(out, i, sqrt(load(x, i * a, LANES)))
    elif what == table.EXP:
        for i in range(0, count, LANES):
            store(out, i, full_exp(load(x, i * a, LANES)))
    elif what == table.TANH:
        for i in range(0, count, LANES):
            store(out, i, tanh(load(x, i * a, LANES)))
    else:
        for i in range(0, count, LANES):
            store(out, i, sigmoid(load(x, i * a, LANES)))


@inner
def _move_row(what: int, register: Any, row: int, stride: int, length: int) -> None:
    whole = length // LANES * LANES if stride == (1 if what == table.GATHER_FLAGS else 4) else 0
    if what == table.GATHER_FLAGS:
        for i in range(0, whole, LANES):
            store(register, i, load(flags(row), i, LANES))
        for i in range(whole, length):
            register[i] = flags(row)[i * stride] != 0
    elif what == table.SCATTER:
        for i in range(0, whole, LANES):
            store(floats(row), i, load(register, i, LANES))
        for i in range(whole, length):
            store(floats(row + i * stride), 0, load(register, i, 1))
    elif stride == 0:
        for i in range(0, length, LANES):
            store(register, i, spread(floats(row), 0, LANES))
    else:
        for i in range(0, whole, LANES):
            store(register, i, load(floats(row), i, LANES))
        for i in range(whole, length):
            store(register, i, load(floats(row + i * stride), 0, 1))


@inner
def _move(what: int, register: int, array: int, layout: Any, start: int, count: int) -> None:
    """Gather or scatter `count` elements from number `start` on. `layout` points to four sizes and four strides."""
    i = j = k = column = done = 0
    if start:
        rows, column = start // layout[3], start % layout[3]
        i, j, k = rows // layout[2] // layout[1], rows // layout[2] % layout[1], rows % layout[2]
    while done < count:
        length = min(layout[3] - column, count - done)
        row = array + i * layout[4] + j * layout[5] + k * layout[6] + column * layout[7]
        _move_row(what, floats(register + 4 * done), row, layout[7], length)
        done, column, k = done + length, 0, k + 1
        if k == layout[2]:
            j, k = j + 1, 0
            if j == layout[1]:
                i, j = i + 1, 0
    if what != table.SCATTER:  # so that the spare lanes hold nothing that is slow to compute with
        store(floats(register), count, filled(1, LANES))


@inner
def _chunk_of(at: int, arrays: int, registers: int, start: int) -> int:
    """The address of an operand's elements from number `start` on."""
    kind: int = words(at)[2]
    if kind == table.REGISTER:
        return registers + 4 * _ROOM * int(words(at)[1])
    return operand(at, arrays) + 4 * start * (kind == table.VECTOR)


@routine(types.none(types.intp, types.intp, types.intp, types.intp, types.intp))
def elementwise(part: int, parts: int, at: int, end: int, arrays: int) -> None:
    total, room = words(at)[0], on_stack(_REGISTERS, _ROOM)
    registers = int(room.ctypes.data)
    for chunk in portion(part, parts, (total + CHUNK - 1) // CHUNK):
        start = chunk * CHUNK
        count = min(total - start, CHUNK)
        for step in range(at + WORD, end, STEP * WORD):
            fields = words(step)
            out = _chunk_of(step + WORD, arrays, registers, start)
            if fields[0] <= table.SCATTER:
                _move(fields[0], out, operand(step + 4 * WORD, arrays), words(step + 6 * WORD), start, count)
                continue
            x = floats(_chunk_of(step + 4 * WORD, arrays, registers, start))
            y = floats(_chunk_of(step + 7 * WORD, arrays, registers, start))
            z = floats(_chunk_of(step + 10 * WORD, arrays, registers, start))
            moves = min(fields[6], 1), min(fields[9], 1), min(fields[12], 1)
            _apply(fields[0], count, floats(out), x, y, z, moves)
