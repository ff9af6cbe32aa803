"""Element types, and how each is stored in an array."""

from __future__ import annotations

import enum
import functools
from typing import Any, TypeAlias

import numpy as np

from . import spelling
from .extras import require
from .spelling import PublicClass, qualified

Storage: TypeAlias = np.dtype[Any]


class Category(enum.IntEnum):
    """The kinds of element. Among numbers, a later kind can hold any earlier one."""

    BOOL = 0
    INTEGER = 1
    FLOAT = 2
    COMPLEX = 3
    STRING = 4
    QUANTIZED = 5


class dtype(metaclass=PublicClass):
    """The type of a tensor's elements, such as `minitorch.float32`."""

    def __init__(self, name: str, category: Category, itemsize: int) -> None:
        self._name = name
        self._category = category
        self.itemsize = itemsize
        self.is_floating_point = category is Category.FLOAT
        self.is_complex = category is Category.COMPLEX
        self.is_signed = not name.startswith(("uint", "quint", "bool", "string"))

    @functools.cached_property
    def _storage(self) -> Storage:
        if self is bfloat16:
            require("ml_dtypes", "bfloat16", "The bfloat16 dtype")  # which teaches NumPy the name
        if self._category is Category.QUANTIZED:
            return np.dtype([(self._name, self._name[1:])])  # a record, on which NumPy does no arithmetic
        return np.dtype(object if self is string else self._name)

    def _float_limits(self) -> Any:
        library = require("ml_dtypes", "bfloat16", "The bfloat16 dtype") if self is bfloat16 else np
        return library.finfo(self._storage)

    def to_complex(self) -> dtype:
        """The complex dtype whose parts can hold this floating-point one."""
        if not (self.is_floating_point or self.is_complex):
            raise RuntimeError(f"{self} has no complex counterpart.")
        return complex128 if self in (float64, complex128) else complex64

    def to_real(self) -> dtype:
        """The dtype of the parts of this complex one. Any other is its own."""
        return {complex64: float32, complex128: float64}.get(self, self)

    def __repr__(self) -> str:
        return qualified(self._name)

    def __reduce__(self) -> str:
        return "bool_" if self is bool_ else self._name


bool_ = dtype("bool", Category.BOOL, 1)
uint8 = dtype("uint8", Category.INTEGER, 1)
int8 = dtype("int8", Category.INTEGER, 1)
int16 = dtype("int16", Category.INTEGER, 2)
uint16 = dtype("uint16", Category.INTEGER, 2)
int32 = dtype("int32", Category.INTEGER, 4)
int64 = dtype("int64", Category.INTEGER, 8)
float16 = dtype("float16", Category.FLOAT, 2)
bfloat16 = dtype("bfloat16", Category.FLOAT, 2)
float32 = dtype("float32", Category.FLOAT, 4)
float64 = dtype("float64", Category.FLOAT, 8)
complex64 = dtype("complex64", Category.COMPLEX, 8)
complex128 = dtype("complex128", Category.COMPLEX, 16)
string = dtype("string", Category.STRING, 8)  # an array of references to Python's own `str`

_BY_NAME = {kind._name: kind for kind in list(globals().values()) if isinstance(kind, dtype)}
_default = float32

qint8 = dtype("qint8", Category.QUANTIZED, 1)
quint8 = dtype("quint8", Category.QUANTIZED, 1)
qint32 = dtype("qint32", Category.QUANTIZED, 4)
_QUANTIZED = {(kind._name,): kind for kind in (qint8, quint8, qint32)}

TENSOR_TYPES = {
    bool_: "BoolTensor", uint8: "ByteTensor", int8: "CharTensor", int16: "ShortTensor", int32: "IntTensor",
    int64: "LongTensor", float16: "HalfTensor", bfloat16: "BFloat16Tensor", float32: "FloatTensor",
    float64: "DoubleTensor", complex64: "ComplexFloatTensor", complex128: "ComplexDoubleTensor",
    string: "StringTensor", qint8: "quantized.QInt8Tensor", quint8: "quantized.QUInt8Tensor",
    qint32: "quantized.QInt32Tensor", uint16: "UInt16Tensor",
}  # fmt: skip
"""The old name of a tensor of each dtype, which `Tensor.type` speaks."""


@functools.lru_cache(256)
def from_storage(storage: Storage) -> dtype:
    """The dtype of a tensor whose array has the NumPy dtype `storage`."""
    if storage.kind == "O":
        return string
    if storage.names in _QUANTIZED:
        return _QUANTIZED[storage.names]
    if storage.name not in _BY_NAME:
        raise TypeError(
            f"A tensor cannot hold NumPy's {storage.name}. Convert the array with .astype() to one of: "
            f"{', '.join(_BY_NAME)}."
        )
    return _BY_NAME[storage.name]


def as_dtype(kind: object) -> dtype:
    """Check a `dtype=` argument. Python's own types stand for the widest dtype of their kind."""
    if isinstance(kind, dtype):
        return kind
    builtin: dict[type, dtype] = {bool: bool_, int: int64, float: float64, complex: complex128, str: string}
    if isinstance(kind, type) and kind in builtin:
        return builtin[kind]
    raise TypeError(f"dtype must be a dtype such as {spelling.prefix}float32, but got {kind!r}.")


def get_default_dtype() -> dtype:
    """The dtype that Python floats and the factories get: float32 unless changed."""
    return _default


def set_default_dtype(d: dtype, /) -> None:
    """Make `d` the dtype of Python floats, of the factories and of new layers."""
    global _default
    if not as_dtype(d).is_floating_point:
        raise TypeError(f"The default dtype must be a floating-point one, but got {d}.")
    _default = as_dtype(d)
