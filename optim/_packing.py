"""Updating many small parameters in one go.

NumPy takes as long to start an operation as to do it on a thousand elements, and an update is a dozen operations. So
the small parameters are laid end to end, as are their gradients and their state. The results have the same bits.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy import ndarray

from minitorch.backend.arrays import QUIET, Array
from minitorch.core.mode import mode
from minitorch.core.primitive import Primitive, effect, writable

Operands: TypeAlias = Sequence[Any]
"""A parameter, its gradient and its state: tensors, or None."""

_LARGEST = 2**12  # elements in a parameter that is worth copying
_FEWEST, _MOST = 3, 64  # parameters in a pack


def update_all(update: Primitive, calls: list[Operands], settings: object) -> None:
    """`update(*operands, settings)` for each of `calls`. An interpreter sees them one by one."""
    if len(calls) >= _FEWEST and not mode.interpreters:
        calls = _update_small(update, calls, settings)
    for operands in calls:
        update(*operands, settings)


@effect
def _update_small(update: Primitive, calls: list[Operands], settings: object) -> list[Operands]:
    """Do the calls that can be packed, and return the others. No two parameters in a pack may share memory."""
    small: dict[int, Operands] = {}
    others = []
    for operands in calls:
        param = operands[0]._array
        owner = id(param if param.base is None else param.base)
        if type(param) is ndarray and param.ndim and param.size <= _LARGEST and owner not in small:
            small[owner] = operands
        else:
            others.append(operands)
    waiting = list(small.values())
    for start in range(0, len(waiting), _MOST):
        pack = waiting[start : start + _MOST]
        if len(pack) < _FEWEST or not _update_pack(update, pack, settings):
            others += pack
    return others


@effect
def _update_pack(update: Primitive, pack: list[Operands], settings: object) -> bool:
    """Whether the calls were alike enough. If not, nothing has been done."""
    columns = list(zip(*pack))
    layouts = [(param._array.shape, param._array.dtype) for param in columns[0]]
    packed: list[Array | None] = []
    for place, column in enumerate(columns):
        if column[0] is None:
            packed.append(None)
            continue
        arrays = [tensor._array for tensor in column]
        if [(x.shape, x.dtype) for x in arrays if type(x) is ndarray and x.dtype is layouts[0][1]] == layouts:
            packed.append(np.concatenate(arrays, None))
        elif place not in update.writes and not arrays[0].ndim and len({x.item() for x in arrays}) == 1:
            packed.append(arrays[0])  # a count of steps
        else:
            return False
    targets = [
        (vector, list(map(writable, columns[place])))
        for place in update.writes
        if (vector := packed[place]) is not None
    ]
    QUIET.copy().run(update.implementation, *packed, settings)
    for vector, arrays in targets:
        start = 0
        for array in arrays:
            part = vector[start : (start := start + array.size)]
            array[...] = part if array.ndim == 1 else part.reshape(array.shape)
    return True
