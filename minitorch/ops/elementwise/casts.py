"""The methods that are named after a dtype. Each gives the tensor itself if it has that dtype already."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...backend import dtypes, formats
from .convert import cast

if TYPE_CHECKING:
    from ..._tensor import Tensor


def bool(input: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
    """The tensor as bool."""
    return cast(input, dtypes.bool_, memory_format)


def byte(input: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
    """The tensor as uint8."""
    return cast(input, dtypes.uint8, memory_format)


def char(input: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
    """The tensor as int8."""
    return cast(input, dtypes.int8, memory_format)


def short(input: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
    """The tensor as int16."""
    return cast(input, dtypes.int16, memory_format)


def int(input: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
    """The tensor as int32."""
    return cast(input, dtypes.int32, memory_format)


def long(input: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
    """The tensor as int64, the dtype of indices and class numbers: itself if it is that already.

    Args:
        input: The tensor to convert. Fractions are cut off, toward zero.
        memory_format: The order of the elements in memory. By default it is kept.

    Shape:
        (...) -> (...)

    Example:
        >>> torch.tensor([2.9, -2.9]).long()
        tensor([ 2, -2])
    """
    return cast(input, dtypes.int64, memory_format)


def half(input: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
    """The tensor as float16."""
    return cast(input, dtypes.float16, memory_format)


def bfloat16(input: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
    """The tensor as bfloat16."""
    return cast(input, dtypes.bfloat16, memory_format)


def float(input: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
    """The tensor as float32: itself if it is that already.

    Args:
        input: The tensor to convert. Booleans become 0 and 1.
        memory_format: The order of the elements in memory. By default it is kept.

    Shape:
        (...) -> (...)

    Example:
        >>> torch.tensor([True, False]).float()
        tensor([1., 0.])
    """
    return cast(input, dtypes.float32, memory_format)


def double(input: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
    """The tensor as float64."""
    return cast(input, dtypes.float64, memory_format)


def cfloat(input: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
    """The tensor as complex64."""
    return cast(input, dtypes.complex64, memory_format)


def cdouble(input: Tensor, *, memory_format: formats.memory_format | None = None) -> Tensor:
    """The tensor as complex128."""
    return cast(input, dtypes.complex128, memory_format)
