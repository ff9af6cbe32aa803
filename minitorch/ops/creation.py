"""New tensors: from data, or filled with a pattern."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import numpy as np

from ..backend import dtypes
from ..backend.arrays import Array, Shape
from ..backend.data import adopt, converted, to_array
from ..backend.devices import DeviceLike, device_of, move, on_host, resolve, working_on
from ..tape.node import set_requires_grad
from ..tape.state import TensorState, is_tensor, wrap
from .api import op
from .checks import Sizes, integers
from .operands import Number, common_dtype

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = ["arange", "empty", "from_numpy", "full", "ones", "ones_like", "tensor", "zeros", "zeros_like"]


class Options(TypedDict, total=False):
    """The keyword arguments that every factory takes."""

    dtype: dtypes.dtype | None
    device: DeviceLike | None
    requires_grad: bool


def storage_of(options: Options, default: dtypes.dtype | None = None) -> dtypes.Storage:
    """The NumPy dtype that `options` ask for: else that of `default`, else that of the default float."""
    return dtypes.as_dtype(options.get("dtype") or default or dtypes.get_default_dtype())._storage


def made(array: Array, options: Options) -> Tensor:
    """A new leaf tensor around `array`, on the device and with the `requires_grad` that `options` ask for."""
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"Unexpected keyword argument {unknown.pop()!r} when making a tensor.")
    result = wrap(move(array, resolve(options.get("device"))))
    if options.get("requires_grad"):
        set_requires_grad(result, True)
    return result


def like(input: Tensor, options: Options) -> Options:
    """`options`, with the dtype and device of `input` wherever they are silent."""
    device = options.get("device")
    place = device_of(input._array) if device is None else device
    return options | {"dtype": options.get("dtype") or input.dtype, "device": place}


def shape_from(sizes: Sequence[Sizes], size: Sizes | None = None) -> Shape:
    """The shape given as `f(2, 3)`, `f((2, 3))` or `f(size=(2, 3))`."""
    if not sizes and size is None:
        raise TypeError("A size is needed, such as (2, 3), or () for a single number.")
    shape = integers(sizes or (size,), "the size")
    if min(shape, default=0) < 0:
        raise RuntimeError(f"Cannot make a tensor with a negative dimension: {shape}.")
    return shape


def tensor(data: Any, **options: Unpack[Options]) -> Tensor:
    """A new tensor holding a copy of `data`: a number, a string, an array, or nested lists of them."""
    kind = options.get("dtype") and dtypes.as_dtype(options.get("dtype"))
    if is_tensor(data):
        options = like(data, options)
        return made(converted(data._array, storage_of(options)), options)
    return made(to_array(_without_tensors(data), kind), options)


def _without_tensors(data: Any) -> Any:
    """Nested lists, with each one-element tensor in them replaced by its number."""
    if isinstance(data, TensorState):
        if data._array.size != 1:
            raise ValueError(
                f"A list given to tensor() may hold only one-element tensors, but one has shape "
                f"{data._array.shape}. Use minitorch.stack() to join tensors."
            )
        return (data._array if on_host(data._array) else move(data._array, resolve("cpu"))).reshape(())
    if isinstance(data, list | tuple) and any(issubclass(t, TensorState | list | tuple) for t in set(map(type, data))):
        return [_without_tensors(item) for item in data]
    return data


def from_numpy(ndarray: Array) -> Tensor:
    """A tensor that shares the memory of a NumPy array."""
    if not isinstance(ndarray, np.ndarray):
        raise TypeError(f"from_numpy() expects a NumPy array, but got {type(ndarray).__name__}. Use tensor().")
    return wrap(adopt(ndarray))


def zeros(*sizes: Sizes, size: Sizes | None = None, **options: Unpack[Options]) -> Tensor:
    """A tensor of zeros."""
    shape, storage = shape_from(sizes, size), storage_of(options)
    with working_on(resolve(options.get("device"))) as library:
        return made(np.full(shape, "", object) if storage.kind == "O" else library.zeros(shape, storage), options)


def empty(*sizes: Sizes, size: Sizes | None = None, **options: Unpack[Options]) -> Tensor:
    """A tensor to be filled later. Do not rely on what it holds."""
    return zeros(*sizes, size=size, **options)


def full(size: Sequence[int], fill_value: Tensor | Number | str, **options: Unpack[Options]) -> Tensor:
    """A tensor with every element `fill_value`."""
    filling = tensor(fill_value, dtype=options.get("dtype"))._array
    with working_on(resolve(options.get("device"))) as library:
        return made(library.full(shape_from((), size), filling.item(), filling.dtype), options)


def ones(*sizes: Sizes, size: Sizes | None = None, **options: Unpack[Options]) -> Tensor:
    """A tensor of ones."""
    return full(shape_from(sizes, size), 1.0, **options)


@op
def zeros_like(input: Tensor, **options: Unpack[Options]) -> Tensor:
    """Zeros with the shape, dtype and device of `input`."""
    return zeros(input._array.shape, **like(input, options))


@op
def ones_like(input: Tensor, **options: Unpack[Options]) -> Tensor:
    """Ones with the shape, dtype and device of `input`."""
    return ones(input._array.shape, **like(input, options))


def arange(start: float = 0, end: float | None = None, step: float = 1, **options: Unpack[Options]) -> Tensor:
    """`start`, `start + step`, and so on, stopping before `end`. With one argument, that is the end."""
    bounds: list[Any] = [0, start, step] if end is None else [start, end, step]
    start, end, step = bounds = [bound.item() if hasattr(bound, "item") else bound for bound in bounds]
    if not step or not all(map(math.isfinite, bounds)) or (end - start) * step < 0:
        raise RuntimeError(f"arange() cannot go from {start} to {end} in steps of {step}.")
    values = start + step * np.arange(math.ceil((end - start) / step), dtype=np.int64)
    return made(converted(values, storage_of(options, common_dtype(bounds))), options)
