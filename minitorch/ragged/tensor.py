"""The RaggedTensor class."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

import numpy as np

from .._tensor import Tensor
from ..backend import devices, dtypes
from ..backend.arrays import Array
from ..ops import arithmetic, creation, reduce
from ..ops.api import ELEMENTWISE, Structured
from ..ops.segments import take_rows
from ..tape.compact import Rows
from ..tape.state import wrap
from .partition import Partition

Function = TypeVar("Function", bound=Callable[..., Any])


class RaggedTensor(Structured):
    """Rows of unequal length, stored end to end in `values` and cut apart by `row_splits`.

    The values may be a ragged tensor themselves. Gradients flow through the values.
    """

    _implementations: ClassVar[dict[Callable[..., Any], Callable[..., Any]]] = {}

    def __init__(self, values: Tensor | RaggedTensor, partition: Partition) -> None:
        self.values = values
        self._partition = partition

    @classmethod
    def from_row_lengths(cls, values: Any, row_lengths: Any) -> RaggedTensor:
        """Cut `values` into rows of the given lengths."""
        values = values if isinstance(values, Tensor | RaggedTensor) else creation.tensor(values)
        lengths = creation.tensor(row_lengths, dtype=dtypes.int64, device=values.device)._array
        partition = Partition.from_lengths(lengths)
        if (lengths < 0).any() or partition.total != len(values):
            raise ValueError(f"The row lengths must not be negative, and must add up to {len(values)}.")
        return cls(values, partition)

    @classmethod
    def from_row_splits(cls, values: Any, row_splits: Any) -> RaggedTensor:
        """Cut `values` at the given positions, which run from 0 to their number."""
        splits = creation.tensor(row_splits, dtype=dtypes.int64)._array
        if not len(splits) or splits[0]:
            raise ValueError("The row splits must start at 0.")
        return cls.from_row_lengths(values, wrap(np.diff(splits)))

    @property
    def flat_values(self) -> Tensor:
        """The innermost values, as a dense tensor."""
        return self.values if isinstance(self.values, Tensor) else self.values.flat_values

    @property
    def row_splits(self) -> Tensor:
        return wrap(self._partition.splits.copy())

    @property
    def shape(self) -> tuple[int | None, ...]:
        """The size of each dimension, with None for the ragged ones."""
        return (len(self), None, *self.values.shape[1:])

    @property
    def dtype(self) -> dtypes.dtype:
        return self.values.dtype

    @property
    def device(self) -> devices.device:
        return self.values.device

    def __len__(self) -> int:
        return len(self._partition)

    def nrows(self) -> int:
        return len(self._partition)

    def row_lengths(self) -> Tensor:
        return wrap(self._partition.lengths)

    def with_flat_values(self, flat_values: Tensor) -> RaggedTensor:
        """The same rows, holding other values."""
        inner = flat_values if isinstance(self.values, Tensor) else self.values.with_flat_values(flat_values)
        return RaggedTensor(inner, self._partition)

    def to(self, *args: Any, **kwargs: Any) -> RaggedTensor:
        """On another device or in another dtype, as `Tensor.to`."""
        values = self.values.to(*args, **kwargs)
        return RaggedTensor(values, self._partition.to(values.device))

    def to_list(self) -> list[Any]:
        """The rows as nested Python lists."""
        values = self.values.tolist() if isinstance(self.values, Tensor) else self.values.to_list()
        return [values[start:stop] for start, stop in itertools.pairwise(self._partition.splits.tolist())]

    def __repr__(self) -> str:
        return f"ragged({self.to_list()})"

    def __getitem__(self, key: Tensor | tuple[slice, slice]) -> RaggedTensor:
        """The rows at a tensor of positions, or with `[:, start:stop]` a stretch of every row."""
        starts, lengths = self._partition.starts, self._partition.lengths
        if isinstance(key, Tensor):
            starts, lengths = (wrap(starts)[key]._array, wrap(lengths)[key]._array)
        else:
            first, end = _bound(key[1].start, lengths, 0 * lengths), _bound(key[1].stop, lengths, lengths)
            starts, lengths = starts + first, np.maximum(end - first, 0)
        partition = Partition.from_lengths(lengths)
        return RaggedTensor(gather(self.values, partition.walk(starts)), partition)

    def sum(self, dim: int) -> Any:
        return reduce.sum(self, dim)  # type: ignore[arg-type]

    def mean(self, dim: int) -> Any:
        return reduce.mean(self, dim)  # type: ignore[arg-type]

    def __add__(self, other: Any) -> RaggedTensor:
        return map_flat_values(arithmetic.add, self, other)

    def __radd__(self, other: Any) -> RaggedTensor:
        return map_flat_values(arithmetic.add, other, self)

    @classmethod
    def _dispatch(cls, operation: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if operation in cls._implementations:
            return cls._implementations[operation](*args, **kwargs)
        return map_flat_values(operation, *args, **kwargs) if operation in ELEMENTWISE else NotImplemented


def implements(operation: Callable[..., Any]) -> Callable[[Function], Function]:
    """Register the function that `operation` calls when it is given a ragged tensor."""

    def register(function: Function) -> Function:
        RaggedTensor._implementations[operation] = function
        return function

    return register


def map_flat_values(op: Callable[..., Tensor], *args: Any, **kwargs: Any) -> RaggedTensor:
    """Call `op` with each ragged argument replaced by its flat values, and give the result their rows."""
    first, *others = (arg for arg in (*args, *kwargs.values()) if isinstance(arg, RaggedTensor))
    if not all(other._partition.same_as(first._partition) for other in others):
        raise ValueError("The ragged tensors must have the same row lengths.")

    def flat(arg: Any) -> Any:
        return arg.flat_values if isinstance(arg, RaggedTensor) else arg

    return first.with_flat_values(op(*map(flat, args), **{name: flat(arg) for name, arg in kwargs.items()}))


def gather(values: Tensor | RaggedTensor, rows: Array) -> Tensor | RaggedTensor:
    """The given rows of a dense or a ragged tensor."""
    return take_rows(values, rows, Rows) if isinstance(values, Tensor) else values[wrap(rows)]


def _bound(position: int | None, lengths: Array, default: Array) -> Array:
    """Where one end of a slice falls in each row."""
    if position is None:
        return default
    bound: Array = np.maximum(lengths + position, 0) if position < 0 else np.minimum(lengths, position)
    return bound
