"""Updating many small parameters in one go.

NumPy takes as long to start an operation as to do it on a thousand elements, and an update is a dozen operations. So
the small parameters are laid end to end, as are their gradients and their state. The results have the same bits.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy import ndarray

from minitorch.backend.arrays import QUIET, Array
from minitorch.core.mode import mode
from minitorch.core.primitive import Primitive, all_writable, effect

Operands: TypeAlias = Sequence[Any]
"""A parameter, its gradient and its state: tensors, or None."""

_LARGEST = 2**12  # elements in a parameter that is worth copying
_FEWEST, _MOST = 3, 64  # parameters in a pack


def without_small(update: Primitive, calls: Iterable[Operands], settings: object) -> Iterable[Operands]:
    """Do the `calls` of `update` that can be packed, and return the others. An interpreter must see them all."""
    return calls if mode.interpreters else _update_small(update, calls, settings)


@effect
def _update_small(update: Primitive, calls: Iterable[Operands], settings: object) -> list[Operands]:
    """No two parameters in a pack may share memory."""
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
    arrays = [None if column[0] is None else [tensor._array for tensor in column] for column in columns]
    params = arrays[0] or []
    shapes, storage = [x.shape for x in params], params[0].dtype
    packed: list[Array | None] = []
    for place, each in enumerate(arrays):
        if each is None:
            packed.append(None)
        elif [x.shape for x in each if type(x) is ndarray and x.dtype is storage] == shapes:
            packed.append(np.concatenate(each, None))
        elif place not in update.writes and not each[0].ndim and len({x.item() for x in each}) == 1:
            packed.append(each[0])  # a count of steps
        else:
            return False
    all_writable([tensor for place in update.writes if arrays[place] for tensor in columns[place]])
    QUIET.copy().run(update.implementation, *packed, settings)
    ends = list(itertools.accumulate([x.size for x in params]))
    spans = list(map(slice, [0, *ends], ends))
    for place in update.writes:
        if (vector := packed[place]) is not None:
            for array, span, shape in zip(arrays[place] or (), spans, shapes):
                array[...] = vector[span] if len(shape) == 1 else vector[span].reshape(shape)
    return True
