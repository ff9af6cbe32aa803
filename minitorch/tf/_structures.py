"""TensorFlow's ragged and sparse tensors."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np

import minitorch as mt

from ..ragged.state import ragged
from ._convert import Face, published, setting, to_native, unwrapped
from ._operators import Operators
from ._shape import TensorShape
from ._spelling import Spelled, spelled
from ._tensor import Tensor, as_printed
from .dtypes import DType


class _Structure(Face):
    __array_ufunc__ = None  # so that `array * structure` is the structure's to compute

    _values: Tensor  # always the same object, so that a tape can watch it

    @property
    def shape(self) -> TensorShape:
        """The size of each dimension, with None for the ragged ones."""
        return TensorShape(self._native().shape)

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._values.dtype

    def get_shape(self) -> TensorShape:
        """The size of each dimension."""
        return self.shape

    def eval(self, *args: object, **kwargs: object) -> NoReturn:
        """There is no graph to run."""
        self._values.eval()


def _attribute(name: str) -> Any:
    return property(lambda self: published(getattr(self._native(), name)), doc=getattr(mt.RaggedTensor, name).__doc__)


def _method(name: str, *kinds: str) -> Spelled:
    return spelled(getattr(mt.RaggedTensor, name), "Data", *kinds)


def _factory(name: str, *kinds: str) -> Spelled:
    function = spelled(getattr(mt.RaggedTensor, name), "Data", *kinds)
    # The rows are always checked, which validate=False permits.
    return staticmethod(lambda *args, validate=True, **kwargs: function(*args, **kwargs))


class RaggedTensor(_Structure, Operators, of=mt.RaggedTensor):
    """A `minitorch.RaggedTensor` whose parts and results are TensorFlow's tensors."""

    _partitions: Sequence[Any]

    def __init__(self) -> None:
        raise TypeError("Make a RaggedTensor with tf.ragged.constant(), or with a method such as from_row_lengths().")

    @classmethod
    def _around(cls, native: mt.RaggedTensor) -> Self:
        face = object.__new__(cls)
        face._partitions, face._values = native._partitions, Tensor._around(native.flat_values)
        return face

    def _native(self) -> mt.RaggedTensor:
        return ragged(self._partitions, self._values._native())

    from_row_lengths = _factory("from_row_lengths", "Dense")
    from_row_splits = _factory("from_row_splits", "Dense")
    from_row_starts = _factory("from_row_starts", "Dense")
    from_row_limits = _factory("from_row_limits", "Dense")
    from_value_rowids = _factory("from_value_rowids", "Dense")
    from_uniform_row_length = _factory("from_uniform_row_length")
    from_nested_row_splits = _factory("from_nested_row_splits", "Given")
    from_nested_row_lengths = _factory("from_nested_row_lengths", "Given")
    from_nested_value_rowids = _factory("from_nested_value_rowids", "Given")
    from_tensor = _factory("from_tensor", "Given", "Given")
    from_sparse = _factory("from_sparse")

    ragged_rank = _attribute("ragged_rank")
    row_splits = _attribute("row_splits")
    nested_row_splits = _attribute("nested_row_splits")
    uniform_row_length = _attribute("uniform_row_length")

    bounding_shape = _method("bounding_shape")
    row_lengths = _method("row_lengths")
    row_starts = _method("row_starts")
    row_limits = _method("row_limits")
    value_rowids = _method("value_rowids")
    nested_row_lengths = _method("nested_row_lengths")
    nested_value_rowids = _method("nested_value_rowids")
    with_values = _method("with_values", "Data")
    with_flat_values = _method("with_flat_values", "Data")
    merge_dims = _method("merge_dims")
    to_tensor = _method("to_tensor", "Given")
    to_sparse = _method("to_sparse")

    @property
    def flat_values(self) -> Tensor:
        """The innermost values, as a dense tensor."""
        return self._values

    @property
    def values(self) -> Any:
        """The rows, end to end. This is ragged itself if there are several ragged dimensions."""
        return self._values if len(self._partitions) == 1 else published(self._native().values)

    def nrows(self, out_type: Any = mt.int64, name: str | None = None) -> Tensor:
        """The size of the first dimension, as a tensor."""
        return Tensor._around(mt.tensor(len(self._partitions[0]), dtype=setting(out_type)))

    def to_list(self) -> list[Any]:
        """The rows as nested Python lists."""
        return self._native().to_list()

    def numpy(self) -> Any:
        """The rows as a NumPy array, which holds an array for each if their lengths differ."""
        return self._rows(self._values.numpy())

    def _rows(self, values: Any) -> Any:
        for partition in reversed(self._partitions):
            if (width := partition.longest()) * len(partition) == partition.total:
                values = values.reshape(len(partition), width, *values.shape[1:])
            else:
                bounds = itertools.pairwise(partition.splits.tolist())
                values = np.fromiter([values[start:stop] for start, stop in bounds], object)
        return values

    def __getitem__(self, key: Any) -> Any:
        return published(self._native()[unwrapped(key)])

    def __iter__(self) -> Iterator[Any]:
        return map(published, self._native())

    def __bool__(self) -> bool:
        return bool(self._native())

    def __repr__(self) -> str:
        return f"<tf.RaggedTensor {_as_text(self._rows(as_printed(self._values)))}>"


def _as_text(item: Any) -> str:
    if not isinstance(item, np.ndarray):
        return str(item)
    return np.array2string(item, separator=", ", formatter={"all": _as_text}) if item.size else str(item.tolist())


class SparseTensorValue(NamedTuple):
    """The parts of a sparse tensor as NumPy arrays."""

    indices: Any
    values: Any
    dense_shape: Any

    @property
    def shape(self) -> Any:
        """Early TensorFlow's name for `dense_shape`."""
        return self.dense_shape


class SparseTensor(_Structure, of=mt.SparseTensor):
    """A `minitorch.SparseTensor` with TensorFlow's attributes. Early TensorFlow called `dense_shape` just `shape`."""

    _pattern: mt.SparseTensor

    def __init__(self, indices: Any, values: Any, dense_shape: Any = None, *, shape: Any = None) -> None:
        if (dense_shape is None) == (shape is None):
            raise TypeError("SparseTensor() needs either dense_shape or shape.")
        sizes = setting(shape if dense_shape is None else dense_shape)
        self._pattern = mt.SparseTensor(unwrapped(indices), to_native(values), sizes)
        self._values = values if type(values) is Tensor else Tensor._around(self._pattern._entries)

    @classmethod
    def _around(cls, native: mt.SparseTensor) -> Self:
        face = object.__new__(cls)
        face._pattern, face._values = native, Tensor._around(native._entries)
        return face

    def _native(self) -> mt.SparseTensor:
        return self._pattern.with_values(self._values._native())

    @property
    def indices(self) -> Tensor:
        """The positions of the values, with a row for each."""
        return Tensor._around(self._pattern._indices().t())

    @property
    def values(self) -> Tensor:
        """The stored elements."""
        return self._values

    @property
    def dense_shape(self) -> Tensor:
        """The shape, as a tensor."""
        return Tensor._around(self._pattern.dense_shape)

    with_values = spelled(mt.SparseTensor.with_values, "Data", "Dense")
    __mul__ = __rmul__ = Operators.__mul__
    __truediv__ = Operators.__truediv__

    def __repr__(self) -> str:
        return f"SparseTensor(indices={self.indices!s}, values={self.values!s}, dense_shape={self.dense_shape!s})"
