"""What can be asked about a tensor without computing anything."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..backend import formats
from ..core.state import is_tensor
from .api import op
from .checks import axis_of

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = [
    "is_complex", "is_conj", "is_floating_point", "is_nonzero", "is_same_size", "is_signed", "is_tensor", "numel",
]  # fmt: skip


@op
def numel(input: Tensor) -> int:
    """The number of elements: the product of the sizes.

    Args:
        input: The tensor to count. A 0-d tensor has one element.

    Example:
        >>> torch.zeros(2, 3, 4).numel()
        24
    """
    return input._array.size


@op
def is_floating_point(input: Tensor) -> bool:
    """Whether the elements are real floating-point numbers."""
    return input.dtype.is_floating_point


@op
def is_complex(input: Tensor) -> bool:
    """Whether the elements are complex numbers."""
    return input.dtype.is_complex


@op
def is_conj(input: Tensor) -> bool:
    """False: `conj()` computes its result at once, so no tensor waits to be conjugated."""
    return False


@op
def is_signed(input: Tensor) -> bool:
    """Whether the dtype can hold negative numbers."""
    return input.dtype.is_signed


@op
def is_nonzero(input: Tensor) -> bool:
    """Whether the only element differs from zero."""
    return bool(input)


@op
def is_same_size(input: Tensor, other: Tensor) -> bool:
    """Whether the two shapes are equal."""
    return input._array.shape == other._array.shape


def element_size(input: Tensor) -> int:
    """The bytes that one element takes."""
    return input._array.itemsize


def stride(input: Tensor, dim: int | None = None) -> Any:
    """How many elements apart in memory neighbours lie, along every dimension or along `dim`."""
    if dim is not None and not input.ndim:
        raise IndexError(f"A 0-d tensor has no dimension {dim}.")
    strides = formats.element_strides(input._array)
    return strides if dim is None else strides[axis_of(dim, input.ndim)]


def data_ptr(input: Tensor) -> int:
    """The address of the first element, or 0 if there is none."""
    return formats.address(input._array) if input._array.size else 0


def storage_offset(input: Tensor) -> int:
    """How many elements into the memory that it shares this tensor starts."""
    return formats.offset_in_owner(input._array)


def is_contiguous(input: Tensor, memory_format: formats.memory_format | None = None) -> bool:
    """Whether the elements lie in memory without gaps: in order, or as `memory_format` says."""
    return input._array.flags.c_contiguous if memory_format is None else formats.has_format(input._array, memory_format)
