"""What a ragged tensor is made of: a dense tensor of values, and a partition for each dimension above them.

The modules beside this one take tensors apart with `layers`, and put their results together with `nest`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from .._tensor import Tensor
from ..ops.api import Structured
from .partition import Partition

if TYPE_CHECKING:
    from .tensor import RaggedTensor

AnyTensor: TypeAlias = "Tensor | RaggedTensor"

# Whether some results are dense or ragged depends on ranks, which a type checker cannot see. These two name
# the usual case, and let a caller who knows better use the other.
UsuallyDense: TypeAlias = "Tensor | Any"
UsuallyRagged: TypeAlias = "RaggedTensor | Any"


class RaggedState(Structured):
    """The part of `RaggedTensor` that its operations work with."""

    _remedy = (
        " Use the .values or ragged.map_flat_values(), which ignore where rows end. For work along a row, loop over"
        " the rows or pad with .to_tensor()."
    )

    _partitions: tuple[Partition, ...]  # outermost first
    _flat: Tensor

    _plain: ClassVar[type[RaggedTensor]]  # RaggedTensor itself, which is defined above its operations

    @property
    def _partition(self) -> Partition:
        return self._partitions[0]


def ragged(partitions: Sequence[Partition], values: AnyTensor) -> RaggedTensor:
    """`values` cut into rows by each of `partitions`, from the last to the first. Nothing is checked."""
    result = object.__new__(RaggedState._plain)
    inner, result._flat = layers(values)
    result._partitions = (*partitions, *inner)
    return result


def nest(partitions: Sequence[Partition], values: AnyTensor) -> AnyTensor:
    """As `ragged`, but dense if no dimension is ragged."""
    inner, flat = layers(values)
    partitions = (*partitions, *inner)
    widths = [partition.width for partition in partitions if partition.width is not None]
    if len(widths) < len(partitions):
        return ragged(partitions, flat)
    return flat.reshape(len(partitions[0]), *widths, *flat.shape[1:]) if partitions else flat


def folded(partitions: Sequence[Partition], values: AnyTensor) -> AnyTensor:
    """As `nest`, with the uniform dimensions after the last ragged one as dimensions of the flat values."""
    inner, flat = layers(values)
    outer = [*partitions, *inner]
    while outer and (width := outer[-1].width) is not None:
        flat = flat.reshape(len(outer.pop()), width, *flat.shape[1:])
    return nest(outer, flat)


def layers(tensor: AnyTensor, depth: int = 0) -> tuple[tuple[Partition, ...], Tensor]:
    """The partitions and the flat values. Dense dimensions become partitions until there are `depth` of them."""
    partitions, flat = ((), tensor) if isinstance(tensor, Tensor) else (tensor._partitions, tensor._flat)
    if (missing := depth - len(partitions)) > 0:
        shape = flat._array.shape
        for axis in range(1, missing + 1):
            partitions += (Partition.uniform(math.prod(shape[:axis]), shape[axis], flat.device),)
        flat = flat.reshape(partitions[-1].total, *shape[missing + 1 :])
    return partitions, flat


def levels(tensor: AnyTensor, depth: int = 0) -> tuple[tuple[Partition, ...], Tensor]:
    """As `layers`, after one row that holds the whole tensor, so that partition `i` describes dimension `i`."""
    partitions, flat = layers(tensor, depth)
    return (Partition.uniform(1, len(tensor), flat.device), *partitions), flat


def peel(tensor: AnyTensor) -> tuple[Partition, AnyTensor]:
    """The outermost partition, and what it cuts into rows."""
    partitions, flat = layers(tensor, 1)
    return partitions[0], ragged(partitions[1:], flat) if partitions[1:] else flat


def rank(tensor: AnyTensor) -> int:
    """The number of partitions."""
    return 0 if isinstance(tensor, Tensor) else len(tensor._partitions)
