"""Sharing memory with other libraries, through DLPack and Python's buffers."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..backend import devices, dtypes, formats
from ..backend.arrays import Array
from ..core.basics import constant
from ..core.mode import read
from ..core.state import is_tensor
from ..ops.api import op
from ..ops.creation import factories
from ..ops.elementwise import convert
from .storage import UntypedStorage

if TYPE_CHECKING:
    from . import Tensor

__all__ = ["asarray", "from_dlpack", "frombuffer", "to_dlpack"]

_DLPACK_CPU, _DLPACK_CUDA, _DLPACK_PINNED = 1, 2, 3


def export(
    input: Tensor,
    *,
    stream: Any = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """The DLPack capsule that another library's `from_dlpack` asks for."""
    if input.requires_grad:
        raise BufferError("Cannot export a tensor that requires grad. Export its .detach().")
    if input._array.dtype.kind not in "biufc":
        raise BufferError(f"A {input.dtype} tensor cannot be exported through DLPack. Convert it first.")
    return read(input, "Exporting a tensor").__dlpack__(
        stream=stream, max_version=max_version, dl_device=dl_device, copy=copy
    )


def export_device(input: Tensor) -> tuple[int, int]:
    """DLPack's code for the kind of device, and the device's index."""
    return (_DLPACK_CUDA, input.get_device()) if input.is_cuda else (_DLPACK_CPU, 0)


@op
def to_dlpack(tensor: Tensor) -> Any:
    """A DLPack capsule of the tensor's memory, which can be read once."""
    return export(tensor.detach())


class _Capsule:
    """A bare capsule, dressed as the exporter that NumPy and CuPy expect."""

    def __init__(self, capsule: object, device: tuple[int, int]) -> None:
        self.capsule, self.device = capsule, device

    def __dlpack__(self, **_: object) -> object:
        return self.capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device


def _exporter(source: Any) -> Any:
    if hasattr(source, "__dlpack__"):
        return source
    if type(source).__name__ != "PyCapsule":
        raise TypeError(f"from_dlpack() needs an object with __dlpack__, but got {type(source).__name__}.")
    import ctypes

    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    try:
        address = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(source, b"dltensor")
    except ValueError:
        raise RuntimeError("This DLPack capsule is invalid or has been used. Each can be read only once.") from None
    # A DLTensor opens with the address of its data, then the kind and index of its device.
    kind, index = (ctypes.c_int32 * 2).from_address(address + ctypes.sizeof(ctypes.c_void_p))
    return _Capsule(source, (kind, index))


def _writable(array: Array) -> Array:
    """The same memory, open to writes. A bare capsule cannot say that it allows them, so NumPy assumes not."""
    interface = array.__array_interface__ | {"data": (formats.address(array), False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, base=array))


def from_dlpack(ext_tensor: Any, *, device: devices.DeviceLike | None = None, copy: bool | None = None) -> Tensor:
    """A tensor that shares the memory of another library's array, or of a DLPack capsule."""
    exporter = _exporter(ext_tensor)
    kind, index = exporter.__dlpack_device__()
    if kind in (_DLPACK_CPU, _DLPACK_PINNED):
        array = np.from_dlpack(exporter)
        shared = factories.from_numpy(_writable(array) if isinstance(exporter, _Capsule) else array)
    else:
        with devices.working_on(devices.resolve(index)) as library:
            shared = constant(library.from_dlpack(exporter))
    return _converted(shared, None, device, copy)


def frombuffer(
    buffer: Any, *, dtype: dtypes.dtype, count: int = -1, offset: int = 0, requires_grad: bool = False
) -> Tensor:
    """A vector that shares the memory of `buffer`: `count` elements, or all, from `offset` bytes in."""
    kind = dtypes.as_dtype(dtype)
    if kind._category > dtypes.Category.COMPLEX:
        raise TypeError(f"frombuffer() cannot read {kind} values.")
    room = memoryview(buffer).nbytes - offset
    if offset < 0 or room <= 0 or not count or (room % kind.itemsize if count < 0 else count * kind.itemsize > room):
        raise ValueError(
            f"frombuffer() cannot read {'whole' if count < 0 else count} {kind} values from a buffer of "
            f"{room + offset} bytes at offset {offset}."
        )
    return constant(np.frombuffer(buffer, kind._storage, count, offset)).requires_grad_(requires_grad)


def asarray(
    obj: Any,
    *,
    dtype: dtypes.dtype | None = None,
    device: devices.DeviceLike | None = None,
    copy: bool | None = None,
    requires_grad: bool | None = None,
) -> Tensor:
    """Any data as a tensor, sharing its memory if possible. `copy=True` always copies and `copy=False` never does."""
    if is_tensor(obj):
        result = _converted(obj, dtype, device, copy)
    elif isinstance(obj, np.ndarray):
        result = _converted(factories.from_numpy(obj), dtype, devices.resolve(device), copy)
    elif isinstance(obj, UntypedStorage):
        result = _converted(obj._as_tensor(dtype or dtypes.get_default_dtype()), None, device, copy)
    elif isinstance(obj, bytes | bytearray | memoryview):
        result = _converted(frombuffer(obj, dtype=dtype or dtypes.get_default_dtype()), None, device, copy)
    elif hasattr(obj, "__dlpack__") or type(obj).__name__ == "PyCapsule":
        result = _converted(from_dlpack(obj), dtype, device, copy)
    elif copy is False:
        raise ValueError(f"A {type(obj).__name__} has no memory to share, so copy=False cannot be met.")
    else:
        result = factories.tensor(obj, dtype=dtype, device=device)
    if requires_grad is None or requires_grad == result.requires_grad:
        return result
    return result.detach().requires_grad_(requires_grad)


def _converted(
    shared: Tensor, dtype: dtypes.dtype | None, device: devices.DeviceLike | None, copy: bool | None
) -> Tensor:
    result = convert.to(shared, device=device, dtype=dtype, copy=bool(copy))
    if copy is False and result is not shared:
        raise ValueError(f"Turning a {shared.type()} into a {result.type()} takes a copy, but copy=False forbids one.")
    return result
