"""The named tuples that operations with several results return. Each class has the name of its operation."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ._tensor import Tensor


def _printed(results: NamedTuple) -> str:
    fields = ",\n".join(f"{name}={value!r}" for name, value in results._asdict().items())
    return f"{__name__}.{type(results).__name__}(\n{fields})"


class Selection(NamedTuple):
    """Elements chosen along a dimension, and their positions in it."""

    values: Tensor
    indices: Tensor

    def __repr__(self) -> str:
        return _printed(self)


class max(Selection):
    """The largest elements, and their positions."""


class min(Selection):
    """The smallest elements, and their positions."""


class cummax(Selection):
    """The largest elements so far, and their positions."""


class cummin(Selection):
    """The smallest elements so far, and their positions."""


class sort(Selection):
    """The elements in order, and their positions."""


class topk(Selection):
    """The first k elements in order, and their positions."""


class kthvalue(Selection):
    """The kth smallest elements, and their positions."""


class median(Selection):
    """The middle elements, and their positions."""


class nanmedian(Selection):
    """The middle elements apart from NaNs, and their positions."""


class mode(Selection):
    """The most frequent elements, and their positions."""


class aminmax(NamedTuple):
    """The smallest and the largest values."""

    min: Tensor
    max: Tensor

    def __repr__(self) -> str:
        return _printed(self)


class histogram(NamedTuple):
    """What falls in each bin, and where the bins begin and end."""

    hist: Tensor
    bin_edges: Tensor

    def __repr__(self) -> str:
        return _printed(self)
