"""The functions that a checkpoint calls to make its tensors. Their arguments come from the file: trust none."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._tensor import Tensor
from .._tensor.copying import as_class
from .._tensor.quantized import Scheme, quantize_per_tensor
from ..backend import dtypes, formats
from ..backend.arrays import Array, Shape, strided
from ..core.basics import constant
from ..core.mode import read
from ..core.primitive import Primitive, Trait
from ..core.state import TensorState
from ..nn.parameter import Parameter
from ..ragged import RaggedTensor
from ..sparse import SparseTensor
from .errors import UnsupportedCheckpointError, damaged
from .storages import reach


def is_count(value: object) -> bool:
    """Whether `value` can be a size, an offset or a stride."""
    return type(value) is int and 0 <= value < 2**63


def _counts(values: object, what: str) -> tuple[int, ...]:
    if not isinstance(values, tuple) or not all(map(is_count, values)):
        raise damaged(f"a tensor's {what} is not a tuple of whole numbers")
    return tuple(values)


def _view(flat: Array, offset: int, size: Shape, stride: Shape) -> Array:
    if 0 in size:
        return np.empty_like(flat, shape=size)
    return strided(flat[offset:], size, tuple(step * flat.itemsize for step in stride))


# Tensors in one storage share its memory, but each is a leaf: none is a view of another.
_storage_view = Primitive("storage_view", _view, Trait.ALIAS)
_storage_as = Primitive("storage_as", lambda flat, dtype: flat.view(dtype), Trait.ALIAS)


def dense(
    storage: Tensor,
    offset: int,
    size: tuple[int, ...],
    stride: tuple[int, ...],
    requires_grad: bool = False,
    hooks: object = None,  # always empty: neither framework saves hooks
    flags: Mapping[str, bool] | None = None,
) -> Tensor:
    """A view of `storage`, which is a flat tensor. The offset and the strides count elements."""
    size, stride = _counts(size, "shape"), _counts(stride, "stride")
    if storage.ndim != 1 or not storage.is_contiguous() or len(size) != len(stride) or not is_count(offset):
        raise damaged("a tensor's storage, offset, shape and stride do not fit together")
    if 0 not in size and offset + sum((n - 1) * step for n, step in zip(size, stride)) >= len(storage):
        raise damaged(
            f"a tensor of shape {size}, stride {stride} and offset {offset} "
            f"reaches past the {len(storage)} elements of its storage"
        )
    for flag, apply in (("conj", Tensor.conj), ("neg", Tensor.neg)):  # which PyTorch puts off until needed
        if flags and flags.get(flag):
            storage = apply(storage)
    return _storage_view(storage, offset, size, stride).requires_grad_(requires_grad)


def dense_from_bytes(
    storage: Tensor,
    offset: int,
    size: tuple[int, ...],
    stride: tuple[int, ...],
    requires_grad: bool,
    hooks: object,
    dtype: dtypes.dtype,
    flags: Mapping[str, bool] | None = None,
) -> Tensor:
    """As `dense`, for a storage of bytes whose dtype is given apart. NumPy refuses to view bytes as strings."""
    return dense(_storage_as(storage, dtype._storage), offset, size, stride, requires_grad, hooks, flags)


def quantized(
    storage: Tensor,
    offset: int,
    size: tuple[int, ...],
    stride: tuple[int, ...],
    grid: tuple[Scheme, float, int],
    requires_grad: bool,
    hooks: object,
) -> Tensor:
    """As `dense`, with a scale and a zero point, which a quantized array keeps in its NumPy dtype."""
    _, scale, zero_point = grid
    pattern = quantize_per_tensor(constant(np.empty(0, np.float32)), scale, zero_point, storage.dtype)
    return dense(_storage_as(storage, pattern._array.dtype), offset, size, stride)


def strings(elements: list[str], size: tuple[int, ...]) -> Tensor:
    """A string tensor, from its elements in row-major order."""
    size = _counts(size, "shape")
    if type(elements) is not list or len(elements) != math.prod(size):
        raise damaged(f"a string tensor of shape {size} has the wrong number of elements")
    if not all(isinstance(element, str | bytes) for element in elements):
        raise damaged("a string tensor holds something other than strings")
    return constant(np.array(elements, object).reshape(size))


def parameter(data: Tensor, requires_grad: bool, hooks: object) -> Tensor:
    """A Parameter around `data`."""
    return Parameter(data, requires_grad)


def parameter_with_attributes(data: Tensor, requires_grad: bool, hooks: object, attributes: dict[str, Any]) -> Tensor:
    """A Parameter on which its user had set attributes."""
    return _with_attributes(Parameter(data, requires_grad), attributes)


def subclass(
    make: Callable[..., Tensor], kind: type[Tensor], args: tuple[Any, ...], attributes: dict[str, Any] | None
) -> Tensor:
    """The tensor `make(*args)` as an instance of `kind`, with its user's attributes."""
    if make not in (dense, dense_from_bytes, quantized, strings) or not issubclass(kind, Tensor):
        raise damaged("a tensor's class or contents are not those of a tensor")
    plain = make(*args)
    result = as_class(plain.detach(), kind).requires_grad_(plain.requires_grad)
    return _with_attributes(result, attributes or {})


def _with_attributes(tensor: Tensor, attributes: dict[str, Any]) -> Tensor:
    if attributes.keys() & TensorState.__annotations__.keys():
        raise damaged("a tensor's attributes would overwrite its internals")
    vars(tensor).update(attributes)
    return tensor


def ragged(values: Tensor | RaggedTensor, row_splits: Tensor) -> RaggedTensor:
    """A ragged tensor. `from_row_splits` checks the splits."""
    _require_stored(row_splits)
    return RaggedTensor.from_row_splits(values, row_splits)


def layout(name: str) -> formats.layout:
    """The layout that PyTorch prints as `name`."""
    known = {"torch.strided": formats.strided, "torch.sparse_coo": formats.sparse_coo}
    if name not in known:
        raise UnsupportedCheckpointError(
            f"The checkpoint uses the layout {name}, but minitorch has only strided and sparse_coo. "
            "In PyTorch, convert with .to_sparse_coo() or .to_dense() and save again."
        )
    return known[name]


def sparse(layout: formats.layout, parts: tuple[Any, ...]) -> SparseTensor:
    """A sparse tensor. As in PyTorch, the file has one row of indices for each dimension."""
    indices, values, size = parts[0], parts[1], _counts(parts[2], "shape")
    _require_stored(indices)
    rank = len(indices)
    if indices.dtype is not dtypes.int64 or indices.ndim != 2 or rank > len(size):
        raise damaged(f"a sparse tensor of shape {size} has indices of shape {tuple(indices.shape)}")
    if values.shape != (indices.shape[1], *size[rank:]):
        raise damaged(f"a sparse tensor of shape {size} has values of shape {tuple(values.shape)}")
    if any(((row < 0) | (row >= limit)).any() for row, limit in zip(indices, size)):
        raise damaged(f"a sparse tensor has an index outside its shape {size}")
    return SparseTensor(indices.t().clone(memory_format=formats.contiguous_format), values, size)


def _require_stored(positions: Tensor) -> None:
    """Refuse a tensor that is about to be copied if a few bytes of file stand for any number of its elements."""
    array = read(positions, "Loading a ragged or sparse tensor")
    if array.nbytes > max(reach(array), 2**24):
        raise damaged(f"{array.size} positions are claimed by {reach(array)} bytes")
