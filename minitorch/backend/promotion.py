"""Which dtype results when dtypes meet. These are PyTorch's rules, which are not NumPy's."""

from __future__ import annotations

import functools
from collections.abc import Iterable

import numpy as np

from . import dtypes
from .dtypes import Category, dtype


@functools.cache
def promote_types(type1: dtype, type2: dtype) -> dtype:
    """The smallest dtype that holds both. An integer never widens a float: int64 and float32 give float32."""
    if type1 is type2:
        return type1
    low, high = sorted((type1, type2), key=lambda kind: kind._category)
    if high is dtypes.string:
        raise TypeError(f"Strings and numbers ({low}) cannot be combined in one operation.")
    if high._category is Category.QUANTIZED:
        raise NotImplementedError(f"{high} cannot be combined with {low}. Use .dequantize() first.")
    if low._category < Category.FLOAT <= high._category:
        return high
    if dtypes.bfloat16 in (low, high):
        return promote_types(dtypes.float32, high if low is dtypes.bfloat16 else low)
    return dtypes.from_storage(np.promote_types(low._storage, high._storage))


def scalar_dtype(value: object) -> dtype:
    """The dtype that a Python number or string takes when nothing else decides."""
    if isinstance(value, bool):
        return dtypes.bool_
    if isinstance(value, int):
        return dtypes.int64
    if isinstance(value, float):
        return dtypes.get_default_dtype()
    if isinstance(value, complex):
        return promote_types(dtypes.get_default_dtype(), dtypes.complex64)
    if isinstance(value, str):
        return dtypes.string
    raise TypeError(f"Expected a tensor or a number, but got {type(value).__name__}.")


def promote_ranked(*ranks: Iterable[dtype]) -> dtype:
    """Combine groups of dtypes, strongest group first: tensors, then 0-d tensors, then Python numbers.

    A weaker group counts only if its category is higher, so float32 times 0.5 stays float32 and int64
    times 0.5 becomes float32.
    """
    strong, *weaker = (functools.reduce(promote_types, group) for group in map(list, ranks) if group)
    for weak in weaker:
        if weak.is_complex and strong.is_floating_point:
            strong = promote_types(strong, dtypes.complex64)
        elif weak._category > strong._category or strong is dtypes.string:
            strong = promote_types(strong, weak)
    return strong


def can_cast(from_: dtype, to: dtype) -> bool:
    """Whether a result of dtype `from_` may be stored in a tensor of dtype `to`: never into a lower kind."""
    return from_ is to or from_._category <= to._category < Category.STRING
