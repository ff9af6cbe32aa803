"""Tensors that store only their nonzero elements."""

from ..backend.namespaces import publish as _publish
from . import elementwise as _elementwise  # noqa: F401 (lets the ordinary operations take sparse tensors)
from .arrange import concat, reorder, reshape, retain, transpose
from .make import (
    ByteTensor,
    CharTensor,
    DoubleTensor,
    FloatTensor,
    HalfTensor,
    IntTensor,
    LongTensor,
    ShortTensor,
    coalesce,
    to_dense,
)
from .products import addmm, mm, spmm
from .reduce import log_softmax, softmax, sum
from .tensor import SparseTensor

__all__ = [
    "ByteTensor", "CharTensor", "DoubleTensor", "FloatTensor", "HalfTensor", "IntTensor", "LongTensor", "ShortTensor",
    "SparseTensor", "addmm", "coalesce", "concat", "log_softmax", "mm", "reorder", "reshape", "retain", "softmax",
    "spmm", "sum", "to_dense", "transpose",
]  # fmt: skip

_publish(__name__)
