"""Making tensors, and converting them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import minitorch as mt

from ._convert import Face, to_dense_native, to_native
from ._spelling import Data, Dense, Given, Same, spelled
from .dtypes import as_dtype

__all__ = [
    "cast", "constant", "convert_to_tensor", "eye", "fill", "identity", "is_tensor", "linspace", "meshgrid", "one_hot",
    "ones", "ones_like", "range", "sequence_mask", "zeros", "zeros_like",
]  # fmt: skip

_Sizes = int | Sequence[int]


def _sizes(shape: _Sizes) -> tuple[int, ...]:
    return (shape,) if isinstance(shape, int) else tuple(shape)


@spelled
def convert_to_tensor(value: Given, dtype: mt.dtype | None = None) -> mt.Tensor:
    """`value` as a dense tensor. Python's integers become int32, and its floats float32."""
    return to_dense_native(value, dtype)


@spelled
def constant(value: Given, dtype: mt.dtype | None = None, shape: _Sizes | None = None) -> mt.Tensor:
    """A tensor of `value`, which is reshaped to `shape`, or repeated to fill it if it is a single element."""
    found = to_dense_native(value, dtype)
    if shape is None:
        return found
    return found.reshape(()).expand(_sizes(shape)).clone() if found.numel() == 1 else found.reshape(_sizes(shape))


def is_tensor(x: object) -> bool:
    """Whether `x` is a tensor of any kind, or a variable."""
    return isinstance(x, Face | mt.Tensor)


@spelled
def identity(input: Data) -> mt.Tensor:
    """A copy."""
    return input.clone()


@spelled
def cast(x: Data, dtype: mt.dtype) -> mt.Tensor:
    """`x` in another dtype. Floats become integers by dropping their fractions."""
    return (mt.int_repr(x) if as_dtype(x.dtype).is_quantized else x).to(dtype)


@spelled
def zeros(shape: _Sizes, dtype: mt.dtype = mt.float32) -> mt.Tensor:
    """A tensor of zeros."""
    return mt.zeros(_sizes(shape), dtype=dtype)


@spelled
def ones(shape: _Sizes, dtype: mt.dtype = mt.float32) -> mt.Tensor:
    """A tensor of ones."""
    return mt.ones(_sizes(shape), dtype=dtype)


@spelled
def zeros_like(input: Data, dtype: mt.dtype | None = None) -> mt.Tensor:
    """Zeros in the shape of `input`."""
    return mt.zeros_like(input, dtype=dtype)


@spelled
def ones_like(input: Data, dtype: mt.dtype | None = None) -> mt.Tensor:
    """Ones in the shape of `input`."""
    return mt.ones_like(input, dtype=dtype)


@spelled
def fill(dims: _Sizes, value: Dense) -> mt.Tensor:
    """A tensor whose every element is `value`."""
    return value.reshape(()).expand(_sizes(dims)).clone()


@spelled
def eye(
    num_rows: int, num_columns: int | None = None, batch_shape: _Sizes | None = None, dtype: mt.dtype = mt.float32
) -> mt.Tensor:
    """An identity matrix, or a batch of them."""
    matrix = mt.eye(num_rows, num_rows if num_columns is None else num_columns, dtype=dtype)
    return matrix.expand(*_sizes(batch_shape or ()), *matrix.shape).clone()


@spelled
def range(start: Dense, limit: Dense | None = None, delta: Dense | None = None, dtype: mt.dtype | None = None) -> Any:
    """The numbers from `start` up to `limit`, `delta` apart. Given one number, those from 0 up to it."""
    given = [bound for bound in (start, limit, delta) if bound is not None]
    dtype = dtype or max((bound.dtype for bound in given), key=lambda kind: (kind._category, kind.itemsize))
    first, stop = (0, start.item()) if limit is None else (start.item(), limit.item())
    return mt.arange(first, stop, 1 if delta is None else delta.item(), dtype=dtype)


@spelled
def linspace(start: Same, stop: Same, num: int, axis: int = 0) -> mt.Tensor:
    """`num` evenly spaced values from `start` to `stop`, both included, along a new `axis`."""
    dtype = start.dtype if start.is_floating_point() else mt.float64
    first, last = mt.broadcast_tensors(start.double(), stop.double())
    fractions = mt.linspace(0, 1, num, dtype=mt.float64, device=start.device)
    return mt.lerp(first.unsqueeze(-1), last.unsqueeze(-1), fractions).movedim(-1, axis).to(dtype)


@spelled
def meshgrid(*args: Given, indexing: str = "xy") -> list[mt.Tensor]:
    """The coordinates of every point of the grid that the vectors span."""
    return list(mt.meshgrid(*[to_native(vector) for vector in args], indexing=indexing))


@spelled
def one_hot(
    indices: Data,
    depth: int,
    on_value: Given = None,
    off_value: Given = None,
    axis: int | None = None,
    dtype: mt.dtype | None = None,
) -> mt.Tensor:
    """A new axis of size `depth`, with `on_value` at each index. An index out of range has it nowhere."""
    given = [to_native(value, dtype) for value in (on_value, off_value) if value is not None]
    dtype = given[0].dtype if given else dtype or mt.float32
    on, off = (to_native(bool(n) if x is None else x, dtype) for x, n in ((on_value, 1), (off_value, 0)))
    result = mt.where(indices.unsqueeze(-1) == mt.arange(depth, device=indices.device), on, off)
    return result if axis in (None, -1) else result.movedim(-1, axis or 0)


@spelled
def sequence_mask(lengths: Dense, maxlen: int | None = None, dtype: mt.dtype = mt.bool) -> mt.Tensor:
    """For each length, a row that is true for that many places."""
    if maxlen is None:
        maxlen = max(int(lengths.max()), 0) if lengths.numel() else 0
    places = mt.arange(maxlen, device=lengths.device)
    return (places < lengths.unsqueeze(-1)).to(dtype)
