"""The dtypes under TensorFlow's names."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

import minitorch as mt

from ..backend.dtypes import Category, Storage
from ..backend.namespaces import publish

__all__ = [
    "DType", "as_dtype", "bfloat16", "bool", "complex64", "complex128", "double", "float16", "float32", "float64",
    "half", "int8", "int16", "int32", "int64", "qint8", "qint16", "qint32", "quint8", "quint16", "string", "uint8",
    "uint16", "uint32", "uint64",
]  # fmt: skip

_BY_NAME: dict[str, DType] = {}


class DType(mt.dtype):
    """A dtype that prints and describes itself as TensorFlow's do. It equals minitorch's dtype of the same name."""

    def __init__(self, native: mt.dtype) -> None:
        super().__init__(native._name, native._category, native.itemsize)
        self._native = native
        self.name = native._name
        self.size = native.itemsize
        self.base_dtype = self
        self.is_bool = native._category is Category.BOOL
        self.is_integer = native._category is Category.INTEGER
        self.is_floating = native.is_floating_point
        self.is_quantized = native._category is Category.QUANTIZED
        self.is_unsigned = self.name.startswith("uint")
        _BY_NAME[self.name] = self

    @property
    def _storage(self) -> Storage:
        return self._native._storage

    @property
    def as_numpy_dtype(self) -> Any:
        """NumPy's type for these elements."""
        return self._storage if self.is_quantized else self._storage.type

    @property
    def real_dtype(self) -> DType:
        """The dtype of the parts of a complex one. Any other is its own."""
        return as_dtype(self._native.to_real())

    @property
    def min(self) -> Any:
        """The lowest finite value."""
        return self._limits().min

    @property
    def max(self) -> Any:
        """The highest finite value."""
        return self._limits().max

    def _limits(self) -> Any:
        if self.is_integer or self.is_quantized:
            return np.iinfo(self.name.removeprefix("q"))
        if not self.is_floating:
            raise TypeError(f"{self} has no lowest or highest value.")
        return mt.finfo(self._native)

    def __eq__(self, other: object) -> builtins.bool:
        return _name_of(other) == self.name

    def __hash__(self) -> int:
        return hash(self._native)

    def __reduce__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __str__(self) -> str:
        return f"<dtype: {self.name!r}>"


def _name_of(kind: object) -> str | None:
    if isinstance(kind, mt.dtype):
        return kind._name
    if isinstance(kind, str):
        return {"half": "float16", "float": "float32", "double": "float64"}.get(kind, kind)
    if kind is float:
        return "float32"
    if isinstance(kind, type | np.dtype):
        return "string" if np.dtype(kind).kind in "OSUT" else np.dtype(kind).name
    return None


def as_dtype(type_value: object) -> DType:
    """The DType for a name, a NumPy type or a minitorch dtype."""
    if (name := _name_of(type_value)) not in _BY_NAME:
        raise TypeError(f"Expected a dtype such as tf.float32, but got {type_value!r}.")
    return _BY_NAME[str(name)]


bool = DType(mt.bool)
uint8 = DType(mt.uint8)
int8 = DType(mt.int8)
int16 = DType(mt.int16)
int32 = DType(mt.int32)
int64 = DType(mt.int64)
float16 = half = DType(mt.float16)
bfloat16 = DType(mt.bfloat16)
float32 = DType(mt.float32)
float64 = double = DType(mt.float64)
complex64 = DType(mt.complex64)
complex128 = DType(mt.complex128)
string = DType(mt.string)
qint8 = DType(mt.qint8)
quint8 = DType(mt.quint8)
qint32 = DType(mt.qint32)

# These describe themselves, but no tensor can have them.
uint16 = DType(mt.dtype("uint16", Category.INTEGER, 2))
uint32 = DType(mt.dtype("uint32", Category.INTEGER, 4))
uint64 = DType(mt.dtype("uint64", Category.INTEGER, 8))
qint16 = DType(mt.dtype("qint16", Category.QUANTIZED, 2))
quint16 = DType(mt.dtype("quint16", Category.QUANTIZED, 2))


publish(__name__)
