"""The dtypes, memory formats and constants under all their public names."""

from math import e, inf, nan, pi

from .backend.dtypes import (
    bfloat16,
    complex64,
    complex128,
    dtype,
    float16,
    float32,
    float64,
    get_default_dtype,
    int8,
    int16,
    int32,
    int64,
    qint8,
    qint32,
    quint8,
    set_default_dtype,
    string,
    uint8,
    uint16,
)
from .backend.dtypes import bool_ as bool
from .backend.formats import (
    channels_last,
    channels_last_3d,
    contiguous_format,
    jagged,
    layout,
    memory_format,
    preserve_format,
    sparse_coo,
    strided,
)
from .backend.limits import finfo, iinfo
from .backend.promotion import can_cast, promote_types

short, int, long = int16, int32, int64
half, float, double = float16, float32, float64
cfloat, cdouble = complex64, complex128
newaxis = None

__all__ = [
    "bfloat16", "bool", "can_cast", "cdouble", "cfloat", "channels_last", "channels_last_3d", "complex64",
    "complex128", "contiguous_format", "double", "dtype", "e", "finfo", "float", "float16", "float32", "float64",
    "get_default_dtype", "half", "iinfo", "inf", "int", "int8", "int16", "int32", "int64", "jagged", "layout",
    "long", "memory_format", "nan", "newaxis", "pi", "preserve_format", "promote_types", "qint8", "qint32", "quint8",
    "set_default_dtype", "short", "sparse_coo", "strided", "string", "uint8", "uint16",
]  # fmt: skip
