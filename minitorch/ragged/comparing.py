"""Questions about a ragged tensor as a whole."""

from __future__ import annotations

import numpy as np

from .._tensor import Tensor
from ..core.basics import constant
from ..core.mode import read
from .broadcast import broadcasting
from .state import AnyTensor, UsuallyDense, levels


def equal(input: AnyTensor, other: AnyTensor) -> bool:
    """Whether two tensors have the same rows, holding the same values."""
    if input.ndim != other.ndim:
        return False
    (first, values), (second, others) = levels(input, input.ndim - 1), levels(other, other.ndim - 1)
    return not any(one.difference(two) for one, two in zip(first, second)) and values.equal(others)


def allclose(
    input: AnyTensor, other: AnyTensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> bool:
    """Whether `|input - other| <= atol + rtol * |other|` everywhere, after broadcasting."""
    return bool(broadcasting(Tensor.isclose, input, other, rtol, atol, equal_nan).all())


def nonzero(input: AnyTensor, *, as_tuple: bool = False) -> UsuallyDense:
    """The position of each nonzero element, as the rows of a matrix, or `as_tuple` of its columns."""
    partitions, flat = levels(input, input.ndim - 1)
    places, columns = np.flatnonzero(read(flat, "nonzero()")), []
    for partition in reversed(partitions):
        rows = partition.rows()[places]
        columns.append(places - partition.starts[rows])
        places = rows
    return tuple(map(constant, columns[::-1])) if as_tuple else constant(np.stack(columns[::-1], 1))
