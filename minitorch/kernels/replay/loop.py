"""The loop itself: it walks a table of instructions, and shares the large ones among the threads of the pool."""

from __future__ import annotations

from numba import types

from ..machine.compiling import in_place, inner
from ..machine.parallel import ALL, forked
from . import table
from .addresses import WORD, floats, operand, words
from .elementwise import elementwise
from .products import product, total
from .training import cross_entropy, update


@inner
def _execute(part: int, parts: int, instruction: int, arrays: int) -> None:
    if forked(part, parts):
        return
    opcode, at = words(instruction)[0], instruction + table.HEADER * WORD
    if opcode == table.ELEMENTWISE:
        elementwise(part, parts, at, instruction + words(instruction)[1] * WORD, arrays)
    elif opcode == table.PRODUCT:
        product(part, parts, at, arrays)
    elif opcode == table.TOTAL:
        total(part, parts, at, arrays)
    elif opcode == table.COUNT:
        floats(operand(at, arrays))[0] += 1
    else:
        update(part, parts, opcode, at, arrays)


def _run(instruction: int, arrays: int, threads: int) -> int:
    """Run the table at the address `instruction`. The result is 0, or else the number from 1 of a check that failed."""
    number = 1
    while words(instruction)[0] != table.END:
        if words(instruction)[0] != table.CROSS_ENTROPY:
            parts = min(words(instruction)[2], threads)
            _execute(ALL if parts > 1 else 0, parts, instruction, arrays)
        elif not cross_entropy(instruction + table.HEADER * WORD, arrays):
            return number
        instruction, number = instruction + words(instruction)[1] * WORD, number + 1
    return 0


run = in_place(_run, signature=(types.intp, types.intp, types.intp))
