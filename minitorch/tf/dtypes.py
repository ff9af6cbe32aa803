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
_NUMBERS = {
    "float32": 1, "float64": 2, "int32": 3, "uint8": 4, "int16": 5, "int8": 6, "string": 7, "complex64": 8, "int64": 9,
    "bool": 10, "qint8": 11, "quint8": 12, "qint32": 13, "bfloat16": 14, "qint16": 15, "quint16": 16, "uint16": 17,
    "complex128": 18, "float16": 19, "uint32": 22, "uint64": 23,
}  # fmt: skip


class DType(mt.dtype):
    """A dtype that prints and describes itself as TensorFlow's do. It equals minitorch's dtype of the same name."""

    def __new__(cls, native: object) -> DType:
        return as_dtype(native)

    def __init__(self, native: object) -> None:
        """There is one object for each dtype: `DType(1)` and `DType("float32")` are `tf.float32` itself."""

    def _describe(self, native: mt.dtype) -> DType:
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
        self.as_datatype_enum = _NUMBERS[self.name]
        _BY_NAME[self.name] = self
        return self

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
    if type(kind) is int:
        return next((name for name, number in _NUMBERS.items() if number == kind), None)
    if kind is float:
        return "float32"
    if isinstance(kind, type | np.dtype):
        return "string" if np.dtype(kind).kind in "OSUT" else np.dtype(kind).name
    return None


def as_dtype(type_value: object) -> DType:
    """The DType for a name, a number from TensorFlow's list of types, a NumPy type or a minitorch dtype."""
    if (name := _name_of(type_value)) not in _BY_NAME:
        found = "a tensor. Pass its .dtype" if hasattr(type_value, "shape") else repr(type_value)
        raise TypeError(f"Expected a dtype such as tf.float32, but got {found}.")
    return _BY_NAME[str(name)]


def _defined(native: mt.dtype) -> DType:
    return object.__new__(DType)._describe(native)


bool = _defined(mt.bool)
uint8 = _defined(mt.uint8)
int8 = _defined(mt.int8)
int16 = _defined(mt.int16)
int32 = _defined(mt.int32)
int64 = _defined(mt.int64)
float16 = half = _defined(mt.float16)
bfloat16 = _defined(mt.bfloat16)
float32 = _defined(mt.float32)
float64 = double = _defined(mt.float64)
complex64 = _defined(mt.complex64)
complex128 = _defined(mt.complex128)
string = _defined(mt.string)
qint8 = _defined(mt.qint8)
quint8 = _defined(mt.quint8)
qint32 = _defined(mt.qint32)

# These describe themselves, but no tensor can have them.
uint16 = _defined(mt.uint16)
uint32 = _defined(mt.dtype("uint32", Category.INTEGER, 4))
uint64 = _defined(mt.dtype("uint64", Category.INTEGER, 8))
qint16 = _defined(mt.dtype("qint16", Category.QUANTIZED, 2))
quint16 = _defined(mt.dtype("quint16", Category.QUANTIZED, 2))


publish(__name__)
