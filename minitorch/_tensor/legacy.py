"""The old ways to make a tensor and to name its type: `Tensor(2, 3)`, `LongTensor([1, 2])` and the like."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._size import Size
from ..backend import devices, dtypes, formats, spelling
from ..backend.spelling import qualified
from ..core import basics
from ..core.state import is_tensor
from ..ops.creation import factories
from ..ops.elementwise import convert

if TYPE_CHECKING:
    from . import Tensor

__all__ = [
    "BFloat16Tensor", "BoolTensor", "ByteTensor", "CharTensor", "DoubleTensor", "FloatTensor", "HalfTensor",
    "IntTensor", "LongTensor", "ShortTensor", "set_default_tensor_type", "typename",
]  # fmt: skip


def construct(
    kind: dtypes.dtype | None,
    /,
    *args: Any,
    data: Any = None,
    size: Sequence[int] | None = None,
    device: devices.DeviceLike | None = None,
    **others: object,
) -> Tensor:
    """What the old constructors make of data, or of a size. A `kind` of None is the default dtype."""
    if others:
        raise TypeError(f"This constructor takes no {next(iter(others))}=. Use {spelling.prefix}tensor(data, ...).")
    args += (() if data is None else (data,)) + (() if size is None else (Size(size),))
    if len(args) != 1 or isinstance(args[0], Size | int | np.integer):
        return factories.empty(*args or (0,), dtype=kind, device=device)
    (source,) = args
    if is_tensor(source):
        if kind not in (None, source.dtype):
            raise TypeError(f"This constructor takes a {kind} tensor, but got {source.dtype}. Use .to({kind}).")
        return basics.alias(convert.to(source, device=device))
    if isinstance(source, str) or not hasattr(source, "__len__"):
        raise TypeError(
            f"This constructor takes a sequence of numbers or a size, but got {source!r}. "
            f"For a tensor of one value, use {spelling.prefix}tensor(value)."
        )
    return factories.as_tensor(source, kind or dtypes.get_default_dtype(), device)


def new(input: Tensor, *args: Any, device: devices.DeviceLike | None = None, **named: Any) -> Tensor:
    """The old form of `new_tensor(data)` and `new_empty(2, 3)`."""
    return construct(input.dtype, *args, device=input.device if device is None else device, **named)


class TensorType(type):
    """A class such as `FloatTensor`. Its instances are the ordinary tensors that have its dtype and device."""

    dtype: dtypes.dtype
    is_cuda: bool
    layout = formats.strided
    is_sparse = False

    def __call__(cls, *args: Any, device: devices.DeviceLike | None = None, **named: Any) -> Tensor:
        home = "cuda" if cls.is_cuda else "cpu"
        if device is not None and devices.device(device).type != home:
            raise RuntimeError(f"{cls} makes tensors on the {home}, not on {device}. Use tensor(data, device=...).")
        return construct(cls.dtype, *args, device=home if device is None else device, **named)

    def __instancecheck__(cls, instance: object) -> bool:
        return is_tensor(instance) and instance.dtype is cls.dtype and instance.is_cuda == cls.is_cuda

    def __repr__(cls) -> str:
        return f"<class '{qualified('cuda.' * cls.is_cuda + cls.__name__)}'>"


_TYPE_DOC = """The {kind} tensors on the {device}. New code writes `tensor(data, dtype=...)`.

Args:
    args: Data, such as `[1, 0]`. Or sizes, such as `2, 3`, for an unfilled tensor.
    device: The device, which must be of the type "{device}".
    named: `data` or `size` by name.

Example:
    >>> torch.{name}([1, 0]).dtype == torch.{kind}
    True
    >>> tuple(torch.{name}(2, 3).shape)
    (2, 3)
"""


@functools.cache
def tensor_class(kind: dtypes.dtype, device: str) -> TensorType:
    """The class for tensors of one dtype on "cpu" or on "cuda"."""
    name = "cuda." * (device == "cuda") + dtypes.TENSOR_TYPES[kind]
    members = {
        "dtype": kind,
        "is_cuda": device == "cuda",
        "__module__": "minitorch.cuda" if device == "cuda" else "minitorch",
        "__doc__": _TYPE_DOC.format(name=name, kind=kind._name, device=device),
    }
    return TensorType(dtypes.TENSOR_TYPES[kind], (), members)


BoolTensor = tensor_class(dtypes.bool_, "cpu")
ByteTensor = tensor_class(dtypes.uint8, "cpu")
CharTensor = tensor_class(dtypes.int8, "cpu")
ShortTensor = tensor_class(dtypes.int16, "cpu")
IntTensor = tensor_class(dtypes.int32, "cpu")
LongTensor = tensor_class(dtypes.int64, "cpu")
HalfTensor = tensor_class(dtypes.float16, "cpu")
BFloat16Tensor = tensor_class(dtypes.bfloat16, "cpu")
FloatTensor = tensor_class(dtypes.float32, "cpu")
DoubleTensor = tensor_class(dtypes.float64, "cpu")


def set_default_tensor_type(t: TensorType | str, /) -> None:
    """`set_default_dtype` and `set_default_device` in one, given a type such as `DoubleTensor` or its name."""
    device, kind = convert.tensor_type(t)
    place = devices.resolve(device)
    dtypes.set_default_dtype(kind)
    devices.set_default_device(place)


def typename(obj: object, /) -> str:
    """The `type()` of a tensor, the full name of a class or function, or else that of the object's class."""
    if is_tensor(obj):
        return str(obj.type())
    named: Any = obj if hasattr(obj, "__qualname__") else type(obj)
    return f"{named.__module__}.{named.__qualname__}".removeprefix("builtins.")
