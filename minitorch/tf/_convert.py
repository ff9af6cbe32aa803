"""TensorFlow's values as minitorch's, and back."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, ClassVar, Self

import numpy as np

import minitorch as mt

from ..backend.dtypes import Category
from ..backend.nests import map_leaves
from ..backend.promotion import can_cast
from ..core.mode import read
from ..ops.checks import outside
from ..ragged.nested_lists import DEEPEST, TOO_DEEP
from ..ragged.state import layers
from .dtypes import DType, as_dtype
from .errors import InvalidArgumentError

NATIVE = (mt.Tensor, mt.RaggedTensor, mt.SparseTensor)
_PYTHON = {bool, int, float, complex, str}


class Face:
    """A tensor of any kind as TensorFlow shows it. All computing is done on the minitorch tensor behind it."""

    _faces: ClassVar[dict[type, type[Face]]] = {}

    def __init_subclass__(cls, of: type | None = None) -> None:
        super().__init_subclass__()
        if of is not None:
            Face._faces[of] = cls

    @classmethod
    def _around(cls, native: Any) -> Self:
        raise NotImplementedError

    def _native(self) -> Any:
        raise NotImplementedError


def published(nest: Any) -> Any:
    """The same structure with TensorFlow's tensors in place of minitorch's."""

    def face(item: Any) -> Any:
        if isinstance(item, Face):
            return item
        return next((face._around(item) for kind, face in Face._faces.items() if isinstance(item, kind)), item)

    return map_leaves(face, nest)


def unwrapped(nest: Any) -> Any:
    """The inverse of `published`. Bytes become text."""

    def behind(item: Any) -> Any:
        if isinstance(item, np.ndarray) and item.dtype.kind in "SO" and item.size:
            return unwrapped(item.tolist())
        return item._native() if isinstance(item, Face) else item.decode() if isinstance(item, bytes) else item

    return nest if _element_types(nest) <= _PYTHON else map_leaves(behind, nest)


def setting(nest: Any) -> Any:
    """An argument such as a shape or an axis in plain Python values, even if it was given as tensors."""

    def plain(item: Any) -> Any:
        if isinstance(item, mt.Tensor | np.ndarray | np.generic):
            item = item.tolist()
        return native_dtype(item) if isinstance(item, DType) else unwrapped(item)

    return map_leaves(plain, nest)


def native_dtype(kind: object) -> mt.dtype:
    name = as_dtype(kind).name
    if not hasattr(mt, name):
        raise TypeError(f"No tensor here can have the dtype {name}. Use a wider signed integer.")
    return as_dtype(kind)._native


def _element_types(nest: Any) -> set[type]:
    """The types of what nested lists hold. It goes level by level, which spares a Python call for each element."""
    if not isinstance(nest, list | tuple | range):
        return {type(nest)}
    found: set[type] = set()
    rows: list[Sequence[Any]] = [nest]
    for _ in range(DEEPEST):
        types = set(map(type, chain.from_iterable(rows)))
        lists = {kind for kind in types if issubclass(kind, list | tuple | range)}
        found |= types - lists
        if not lists:
            return found
        distinct = dict(zip(map(id, rows), rows)).values()  # or a list that contains itself would fill the memory
        rows = [item for row in distinct for item in row if type(item) in lists]
    raise ValueError(TOO_DEEP)


def _first_element(nest: Any) -> Any:
    for _ in range(DEEPEST):
        if not isinstance(nest, list | tuple):
            break
        nest = next((item for item in nest if not isinstance(item, list | tuple) or item), None)
    return nest


def to_native(value: Any, dtype: mt.dtype | None = None, build: Callable[..., Any] = mt.tensor) -> Any:
    """`value` as a minitorch tensor. Other data gets `dtype`, or else float32 or int32 where it is Python's."""
    if dtype in (None, mt.string) and isinstance(_first_element(value), str):
        # Text has no width to choose and no gradient to keep, so it needs a closer look only if it holds bytes too.
        with contextlib.suppress(TypeError, ValueError):
            return build(value)
    if not (types := _element_types(value)) <= _PYTHON:
        value = unwrapped(value)
    if isinstance(value, NATIVE):
        return value
    if build is mt.tensor and any(issubclass(kind, mt.Tensor) for kind in types):
        return mt.stack(alike(value))  # which, unlike a copy, lets gradients through
    found = build(value)
    if dtype is None and found.dtype.is_complex and types <= _PYTHON:
        dtype = mt.complex128
    if dtype is None:
        is_python = found.dtype is mt.int64 and all(issubclass(kind, int) for kind in types)
        fits = is_python and outside(read(layers(found)[1], "Choosing a dtype"), -(2**31), 2**31) is None
        return found.to(mt.int32) if fits else found
    if found.dtype is dtype:
        return found
    loses = found.numel() and not (isinstance(value, np.ndarray) or can_cast(found.dtype, dtype))
    if dtype._category is Category.QUANTIZED:
        return mt.quantize_per_tensor(found.float(), 1.0, 0, dtype)
    if loses:
        raise TypeError(
            f"Cannot make a {as_dtype(dtype).name} tensor of {as_dtype(found.dtype).name} values. Use tf.cast."
        )
    return build(value, dtype=dtype)


def to_dense_native(value: Any, dtype: mt.dtype | None = None) -> mt.Tensor:
    """As `to_native`, but a value that is a tensor already must be dense, and have `dtype` if that is given."""
    found = to_native(value, dtype)
    if not isinstance(found, mt.Tensor):
        raise ValueError(f"Expected a dense tensor, but got a {type(found).__name__}. Convert it first.")
    if dtype not in (None, found.dtype):
        raise ValueError(f"Expected {as_dtype(dtype).name} values, but got {as_dtype(found.dtype).name}. Use tf.cast.")
    return found


def dense_or_ragged(value: Any, dtype: mt.dtype | None = None) -> Any:
    """As `to_native`, but lists whose rows differ in length become a ragged tensor."""
    try:
        return to_native(value, dtype)
    except InvalidArgumentError:
        raise
    except ValueError:
        return to_native(value, dtype, mt.ragged.constant)


def alike(values: Sequence[Any]) -> list[Any]:
    """Tensors of one dtype. TensorFlow never promotes: other data follows the tensors, and they must agree."""
    if not len(values):
        return []
    leader = next((place for place, value in enumerate(values) if isinstance(value, (Face, *NATIVE))), 0)
    first = dense_or_ragged(values[leader])
    try:
        found = [first if place == leader else dense_or_ragged(x, first.dtype) for place, x in enumerate(values)]
    except TypeError as error:
        raise InvalidArgumentError(str(error)) from None
    if len(names := dict.fromkeys(as_dtype(tensor.dtype).name for tensor in found)) > 1:
        raise InvalidArgumentError(f"The operands need one dtype, but have {' and '.join(names)}. Use tf.cast.")
    return found
