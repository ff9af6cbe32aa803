"""The dtypes that an operation takes."""

from __future__ import annotations

import enum

from . import dtypes, spelling
from .dtypes import Category, Storage

_BOOL, _INTEGER, _FLOAT = Category.BOOL, Category.INTEGER, Category.FLOAT
_COMPLEX, _STRING = Category.COMPLEX, Category.STRING


class Domain(enum.Enum):
    """The category that lower ones are promoted to, and the categories that an operation computes in."""

    ANYTHING = _BOOL, (_BOOL, _INTEGER, _FLOAT, _COMPLEX, _STRING)
    ORDERED = _BOOL, (_BOOL, _INTEGER, _FLOAT, _STRING)
    NUMBERS_OR_BOOL = _BOOL, (_BOOL, _INTEGER, _FLOAT, _COMPLEX)
    NUMBERS = _BOOL, (_INTEGER, _FLOAT, _COMPLEX)
    REAL_OR_BOOL = _BOOL, (_BOOL, _INTEGER, _FLOAT)
    REAL = _BOOL, (_INTEGER, _FLOAT)
    INTEGERS_OR_BOOL = _BOOL, (_BOOL, _INTEGER)
    INTEGERS = _BOOL, (_INTEGER,)
    FLOATS = _BOOL, (_FLOAT,)
    FLOATS_OR_COMPLEX = _BOOL, (_FLOAT, _COMPLEX)
    AS_FLOAT = _FLOAT, (_FLOAT,)
    AS_FLOAT_OR_COMPLEX = _FLOAT, (_FLOAT, _COMPLEX)

    def __init__(self, at_least: Category, categories: tuple[Category, ...]) -> None:
        self.at_least, self.categories = at_least, categories
        self.ready = "fd" * (_FLOAT in categories)  # NumPy's codes of the dtypes that need no second look

    def require(self, storage: Storage, operation: str) -> None:
        """Refuse a dtype that is not in this domain."""
        if storage.char in self.ready or (kind := dtypes.from_storage(storage))._category in self.categories:
            return
        if kind is dtypes.string:
            remedy = f"Strings support +, == and ordering, and the functions of {spelling.prefix}strings."
        elif kind._category is Category.QUANTIZED:
            remedy = "Use .dequantize() first."
        else:
            kinds = " or ".join(category.name.lower() for category in self.categories if category is not _STRING)
            remedy = f"It takes {kinds} tensors: convert them with .to(dtype)."
        raise NotImplementedError(f"{operation.removeprefix('Special')} is not defined for {kind} tensors. {remedy}")
