"""The SparseTensor class: what it stores, and how operations find their sparse forms."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self, TypeAlias, TypeVar

import numpy as np

from .._size import Size
from .._tensor import Tensor
from ..backend import devices, dtypes, formats
from ..backend.arrays import Array, Shape
from ..core.basics import constant
from ..core.indexed import SparseRows
from ..core.mode import read
from ..ops.api import OPERANDS, Structured
from ..ops.creation import factories
from ..ops.indexing.segments import assemble, sum_runs, take_distinct
from ..ops.linalg.sparse_products import Pattern
from ..ops.shape.layouts import Sparse
from . import printing
from .positions import as_positions, as_shape, check, grouped

Function = TypeVar("Function", bound=Callable[..., Any])
_Operator: TypeAlias = Callable[..., Any]

_IMPLEMENTATIONS: dict[object, Callable[..., Any]] = {}


def _operator(operation: Callable[..., Any], reflected: bool = False) -> _Operator:
    def method(self: SparseTensor, *others: object) -> Any:
        if not all(isinstance(other, (Structured, *OPERANDS)) for other in others):
            return NotImplemented
        return operation(*others, self) if reflected else operation(self, *others)

    return method


class SparseTensor(Sparse):
    """A tensor that is zero except for `values`, whose positions are the rows of `indices`.

    This is TensorFlow's layout. `sparse_coo_tensor` and the accessors have PyTorch's: a column for each position.
    Values that share a position add up, and gradients flow through the values. Those methods of `Tensor` whose
    operations take sparse tensors, such as `t`, `sum` and `abs`, are methods here too.

    >>> SparseTensor([[0, 2], [1, 0]], [7, 9], [2, 3]).to_dense().tolist()
    [[0, 0, 7], [9, 0, 0]]
    """

    layout = formats.sparse_coo
    __array_ufunc__ = None  # so that `np.float32(2) * sparse` is the sparse tensor's to compute

    _positions: Array  # which never changes, so that to an interpreter it is a constant
    _entries: Tensor
    _coalesced: bool = False
    shape: Size

    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        self._entries = values if isinstance(values, Tensor) else factories.tensor(values)
        self.shape = Size(as_shape(dense_shape))
        positions = as_positions(indices, self.device)
        if positions.shape == (0,):
            positions = positions.reshape(0, self.ndim)
        if positions.ndim != 2:
            raise ValueError(f"indices must be a matrix with a row for each value, but has shape {positions.shape}.")
        check(positions, tuple(self._entries.shape), tuple(self.shape), ValueError)
        self._positions = positions.astype(np.int64, copy=False)

    @property
    def dense_shape(self) -> Tensor:
        """The shape, as a tensor."""
        return factories.tensor(self.shape, dtype=dtypes.int64, device=self.device)

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return len(self.shape)

    @property
    def dtype(self) -> dtypes.dtype:
        """The type of the elements."""
        return self._entries.dtype

    @property
    def device(self) -> devices.device:
        """Where the values and their positions are."""
        return self._entries.device

    @property
    def is_cuda(self) -> bool:
        """Whether the tensor is on a GPU."""
        return self._entries.is_cuda

    @property
    def requires_grad(self) -> bool:
        """Whether gradients flow to the values."""
        return self._entries.requires_grad

    @property
    def grad_fn(self) -> object:
        """The operation that computed the values, or None."""
        return self._entries.grad_fn

    @property
    def grad(self) -> SparseTensor | None:
        """The gradient that has collected in the values, once for each position."""
        if (grad := self._entries.grad) is None:
            return None
        order, splits = grouped(self._positions)
        firsts = order[splits[:-1]]
        return assembled(self._positions[firsts], take_distinct(grad, firsts), self.shape, coalesced=True)

    @grad.setter
    def grad(self, grad: None) -> None:
        if grad is not None:
            raise TypeError("A sparse tensor's .grad can only be set to None.")
        self._entries.grad = None

    @property
    def data(self) -> SparseTensor:
        """The same memory outside the graph."""
        return self.with_values(self._entries.data)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Start or stop recording gradients for the values."""
        self._entries.requires_grad_(requires_grad)
        return self

    def size(self, dim: int | None = None) -> Any:
        """The shape, or the size of one dimension."""
        return self.shape if dim is None else self.shape[dim]

    def dim(self) -> int:
        """The number of dimensions."""
        return self.ndim

    def numel(self) -> int:
        """The number of elements, counting the zeros."""
        return math.prod(self.shape)

    def sparse_dim(self) -> int:
        """How many dimensions the indices cover."""
        return int(self._positions.shape[1])

    def dense_dim(self) -> int:
        """How many dimensions each stored value has."""
        return self._entries.ndim - 1

    def is_coalesced(self) -> bool:
        """Whether the positions are known to ascend without repeats."""
        return self._coalesced or self._nnz() < 2

    def _nnz(self) -> int:
        """The number of stored values."""
        return len(self._entries)

    def _indices(self) -> Tensor:
        """A copy of the positions as they are stored, with a column for each."""
        return constant(self._positions.T.copy())

    def _values(self) -> Tensor:
        """The values as they are stored, outside the graph."""
        return self._entries.detach()

    def indices(self) -> Tensor:
        """The positions of a coalesced tensor, with a column for each."""
        self._require_coalesced("indices")
        return self._indices()

    def values(self) -> Tensor:
        """The values of a coalesced tensor, with their history."""
        self._require_coalesced("values")
        return self._entries

    def _require_coalesced(self, accessor: str) -> None:
        if not self.is_coalesced():
            raise RuntimeError(f"{accessor}() needs a coalesced tensor. Call .coalesce() first, or ._{accessor}().")

    def with_values(self, new_values: Any) -> SparseTensor:
        """The same positions, holding other values."""
        values = new_values if isinstance(new_values, Tensor) else factories.tensor(new_values, device=self.device)
        if values.shape[:1] != (self._nnz(),):
            raise ValueError(f"Expected {self._nnz()} values, one for each position, but got shape {values.shape}.")
        shape = (*self.shape[: self.sparse_dim()], *values.shape[1:])
        result = assembled(devices.move(self._positions, values.device), values, shape, self._coalesced)
        if self.sparse_dim() == 2 and values.device == self.device:
            result._pattern = self._pattern  # so that learned values are not sorted anew in every step
        return result

    def coalesce(self) -> SparseTensor:
        """The same tensor with its positions sorted, and the values that share one added up."""
        if self.is_coalesced():
            return self
        order, splits = grouped(self._positions)
        positions, values = self._positions[order[splits[:-1]]], take_distinct(self._entries, order)
        if len(positions) < len(values):
            if self.dtype is dtypes.string:
                repeated = positions[(np.diff(splits) > 1).argmax()].tolist()
                raise ValueError(f"Several strings are at {repeated}. Unlike numbers they do not add up: keep one.")
            values = sum_runs(values, splits)
        return assembled(positions, values, self.shape, coalesced=True)

    def to_dense(self, default_value: Any = None) -> Tensor:
        """A dense tensor with `default_value` wherever nothing is stored: by default zero, or the empty string."""
        if default_value is None:
            default_value = "" if self.dtype is dtypes.string else 0
        filling = factories.as_tensor(default_value, dtype=self.dtype, device=self.device)
        if filling.ndim:
            raise ValueError(f"default_value must be a single value, but has shape {tuple(filling.shape)}.")
        stored, slots = self.coalesce(), math.prod(self.shape[: self.sparse_dim()])
        places = stored._flat_positions()
        if filling.requires_grad:
            blank = filling.expand(slots, *self._entries.shape[1:])
            return blank.index_copy(0, constant(places), stored._entries).reshape(self.shape)
        return assemble(slots, filling, (places,), stored._entries).reshape(self.shape)

    def _flat_positions(self) -> Array:
        """Each position as one number, counted in row-major order."""
        flat: Array = np.zeros(len(self._positions), np.int64, like=self._positions)
        for column, size in zip(self._positions.T, self.shape):
            flat = flat * size + column
        return flat

    @functools.cached_property
    def _pattern(self) -> Pattern:
        """The positions of a matrix, as products use them."""
        return Pattern(self._positions[:, 0], self._positions[:, 1], (self.shape[0], self.shape[1]))

    def _as_rows(self) -> SparseRows:
        """This tensor as the core keeps a sparse `.grad`."""
        if self.sparse_dim() != 1:
            raise RuntimeError(f"A sparse .grad has one sparse dimension, not {self.sparse_dim()}. Use .to_sparse(1).")
        return SparseRows(
            read(self._entries, "A sparse .grad"), self._positions[:, 0], tuple(self.shape), self._coalesced
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_positions": constant(self._positions)}  # a tensor knows how to leave a GPU and return

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _positions=read(state["_positions"], "Copying a sparse tensor"))

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, key: int | tuple[int, ...]) -> Any:
        result = self
        for index in key if isinstance(key, tuple) else (key,):
            result = result.select(0, index)
        return result

    def __bool__(self) -> bool:
        raise RuntimeError("The truth of a sparse tensor is ambiguous. Use ._nnz(), or compare it with None.")

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Array:
        raise TypeError("NumPy has no sparse arrays. Use .to_dense() first.")

    __repr__ = printing.describe
    __add__: ClassVar[_Operator] = _operator(Tensor.add)
    __radd__: ClassVar[_Operator] = _operator(Tensor.add, reflected=True)
    __sub__: ClassVar[_Operator] = _operator(Tensor.sub)
    __mul__: ClassVar[_Operator] = _operator(Tensor.mul)
    __rmul__: ClassVar[_Operator] = _operator(Tensor.mul, reflected=True)
    __truediv__: ClassVar[_Operator] = _operator(Tensor.div)
    __pow__: ClassVar[_Operator] = _operator(Tensor.pow)
    __matmul__: ClassVar[_Operator] = _operator(Tensor.matmul)
    __rmatmul__: ClassVar[_Operator] = _operator(Tensor.matmul, reflected=True)
    __neg__: ClassVar[_Operator] = _operator(Tensor.neg)
    __abs__: ClassVar[_Operator] = _operator(Tensor.abs)

    @property
    def T(self) -> SparseTensor:
        """The dimensions in reverse order."""
        result: SparseTensor = self.permute(*reversed(range(self.ndim)))
        return result

    def __getattr__(self, name: str) -> Callable[..., Any]:
        """Any other method of `Tensor` whose operation takes sparse tensors."""
        if name.startswith("_") or (function := _IMPLEMENTATIONS.get(getattr(Tensor, name, None))) is None:
            remedy = " A dense tensor has: use .to_dense() or ._values()." if hasattr(Tensor, name) else ""
            raise AttributeError(f"A SparseTensor has no attribute {name!r}.{remedy}")
        return functools.partial(function, self)

    @classmethod
    def _dispatch(cls, operation: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        function = _IMPLEMENTATIONS.get(operation)
        return NotImplemented if function is None else function(*args, **kwargs)


def assembled(positions: Array, values: Tensor, shape: Shape, coalesced: bool = False) -> SparseTensor:
    """A sparse tensor of these parts. Nothing is checked or copied."""
    result = object.__new__(SparseTensor)
    result._positions, result._entries = positions, values
    result.shape, result._coalesced = Size(shape), coalesced
    return result


def implements(*operations: Callable[..., Any]) -> Callable[[Function], Function]:
    """Register the function that `operations` call when they are given a sparse tensor."""

    def register(function: Function) -> Function:
        _IMPLEMENTATIONS.update(dict.fromkeys(operations, function))
        return function

    return register


def require_sparse(input: object, function: str) -> None:
    if not isinstance(input, SparseTensor):
        raise TypeError(f"{function}() expects a sparse tensor, but got {type(input).__name__}. Use .to_sparse().")


SparseRows.publish = lambda rows: assembled(rows.rows[:, None], constant(rows.values), rows.shape, rows.distinct)
