"""Where an array lives: in NumPy on the CPU, in CuPy on a CUDA device, or nowhere, on the meta device.

Array code calls NumPy's functions whatever the device, because NumPy hands a call on a CuPy array over to
CuPy. Only making an array from nothing, and moving one, need this module.
"""

from __future__ import annotations

import contextlib
import functools
import re
import threading
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
import numpy.typing as npt

from . import gpu_memory
from .extras import require
from .placeholders import Placeholder, hollow
from .spelling import PublicClass

Array: TypeAlias = npt.NDArray[Any]
R = TypeVar("R")

_TYPES = ("cpu", "cuda", "meta")
# PyTorch's other types. A program or a checkpoint may name one, but no tensor can go there.
_ABSENT_TYPES = (
    "fpga", "hip", "hpu", "ideep", "ipu", "lazy", "maia", "mkldnn", "mps", "mtia", "opencl", "opengl", "privateuseone",
    "ve", "vulkan", "xla", "xpu",
)  # fmt: skip


class device(metaclass=PublicClass):
    """A place for tensors: `device("cpu")`, `device("cuda")`, `device("cuda:1")` or `device("cuda", 1)`.

    Tensors on `device("meta")` have shapes, but no values and no memory.

    Inside `with device(...):` it is where the factories put new tensors.
    PyTorch's other types, such as "mps", can be named but hold no tensors.

    Args:
        type: "cpu", "cuda", "cuda:N" or "meta". An integer stands for that GPU.
        index: The number of the GPU, if `type` does not give it. By default the current one.

    Example:
        >>> place = torch.device("cpu")
        >>> torch.zeros(2, device=place).device == place
        True
    """

    type: str
    index: int | None

    def __init__(self, type: str | int | device, index: int | None = None) -> None:
        spelled = f"cuda:{type}" if isinstance(type, int) else str(type)
        spelled += "" if index is None else f":{index}"
        parts = re.fullmatch(r"([a-z]+)(?::(\d+))?", spelled)
        if parts is None or (parts[1] not in _TYPES and parts[1] not in _ABSENT_TYPES):
            raise RuntimeError(f"Unknown device {spelled!r}. Use 'cpu', 'cuda', 'cuda:N' or 'meta'.")
        self.type = parts[1]
        self.index = None if parts[2] is None else int(parts[2])

    def __enter__(self) -> device:
        _defaults.blocks.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _defaults.blocks.pop()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, device) and (self.type, self.index) == (other.type, other.index)

    def __hash__(self) -> int:
        return hash((self.type, self.index))

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        return f"device(type='{self.type}'" + (")" if self.index is None else f", index={self.index})")


DeviceLike: TypeAlias = device | str | int
CPU, META = device("cpu"), device("meta")


class _Defaults(threading.local):
    def __init__(self) -> None:
        self.blocks = [CPU]  # the default device, then that of each `with` block that is open
        self.gpu = 0  # the one that "cuda" means


_defaults = _Defaults()


def get_default_device() -> device:
    """The device on which the factories put new tensors, in this thread."""
    return resolve(None)


def set_default_device(device: DeviceLike | None) -> None:
    """Make the factories, and so new layers, use `device` in this thread. `from_numpy` stays on the CPU."""
    _defaults.blocks[0] = CPU if device is None else resolve(device)


@functools.cache
def cupy() -> ModuleType:
    """CuPy, once it is known to have a GPU to work with."""
    try:
        module = require("cupy", "cuda13", "The cuda device")
    except ModuleNotFoundError as error:
        raise RuntimeError(f'{error} (or ".[cuda12]" for a driver older than 580).') from None
    except ImportError as error:
        raise RuntimeError(f"CuPy is installed but does not load. Is it the build for your CUDA?\n{error}") from None
    try:
        module.cuda.runtime.getDeviceCount()
    except RuntimeError as error:
        raise RuntimeError(
            f"CuPy is installed but found no usable NVIDIA GPU ({error}). "
            "Check the driver with nvidia-smi, or use device='cpu'."
        ) from None
    gpu_memory.watch(module)
    return module


def gpus_in_use() -> bool:
    """Whether `cupy()` has been called with success."""
    return cupy.cache_info().currsize > 0


def gpu_count() -> int:
    """The number of usable GPUs."""
    try:
        return int(cupy().cuda.runtime.getDeviceCount())
    except RuntimeError:
        return 0


def resolve(place: DeviceLike | None) -> device:
    """The exact device that a `device=` argument means."""
    if place is None:
        place = _defaults.blocks[-1]
    if place is CPU or place == "cpu":
        return CPU
    place = device(place)
    if place.type not in _TYPES:
        raise RuntimeError(f"minitorch cannot put tensors on '{place}'. Use 'cpu', 'cuda', 'cuda:N' or 'meta'.")
    if place.type != "cuda":
        return CPU if place.type == "cpu" else META
    runtime = cupy().cuda.runtime
    if place.index is None:
        return _gpu(_defaults.gpu)
    if place.index >= runtime.getDeviceCount():
        raise RuntimeError(f"There is no {place}: this machine has {runtime.getDeviceCount()} CUDA device(s).")
    return _gpu(place.index)


def resolve_gpu(place: DeviceLike | None) -> device:
    """The exact GPU that an argument means. None is the current one."""
    place = device("cuda" if place is None else place)
    if place.type != "cuda":
        raise ValueError(f"Expected a cuda device, but got '{place}'.")
    return resolve(place)


def choose_gpu(place: device) -> None:
    """Make "cuda" mean the exact GPU `place` in this thread."""
    _defaults.gpu = place.index or 0
    cupy().cuda.Device(place.index).use()


@functools.cache
def _gpu(index: int) -> device:
    return device("cuda", index)


HOST_ARRAYS = (np.ndarray, np.generic)


def on_host(array: Array) -> bool:
    """Whether `array` is in the CPU's memory."""
    return isinstance(array, HOST_ARRAYS) or (isinstance(array, Placeholder) and array.device is CPU)


def device_of(array: Array) -> device:
    """The device that holds `array`. There is one object for each, so `is` compares them."""
    if isinstance(array, HOST_ARRAYS):
        return CPU
    return array.device if isinstance(array, Placeholder) else _gpu(int(array.device.id))


_ON_CPU = contextlib.nullcontext(np)


def working_on(place: device) -> contextlib.AbstractContextManager[ModuleType]:
    """A block in which arrays are made and worked on at `place`. It gives the array library: NumPy for meta."""
    return _ON_CPU if place is CPU or place is META else _on_gpu(place)


@contextlib.contextmanager
def _on_gpu(place: device) -> Iterator[ModuleType]:
    with cupy().cuda.Device(place.index):
        yield cupy()


def run_beside(array: Array, function: Callable[..., R], /, *args: Any, **kwargs: Any) -> R:
    """Call `function` with CuPy working on the device of `array`, which CuPy would not choose by itself."""
    if isinstance(array, HOST_ARRAYS):
        return function(*args, **kwargs)
    with working_on(device_of(array)):
        return function(*args, **kwargs)


def on_meta(shape: tuple[int, ...], dtype: npt.DTypeLike) -> Array:
    """A contiguous array on the meta device."""
    return cast("Array", Placeholder(hollow(shape, dtype), META))


def move(array: Array, place: device) -> Array:
    """`array` on the device `place`: itself if it is there already."""
    if device_of(array) is place:
        return array
    if isinstance(array, Placeholder):
        raise array.no_values(f"Copying to {place}")
    if array.dtype.kind == "O":
        raise RuntimeError(f"Strings stay on the CPU and cannot move to {place}. Hash them to ids first.")
    if place is META:
        return on_meta(array.shape, array.dtype)
    if not array.flags.c_contiguous and all(array.strides):  # keep the order of the axes in memory
        order = sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))
        packed = run_beside(array, array.transpose(order).copy, order="C")
        return move(packed, place).transpose([order.index(axis) for axis in range(array.ndim)])
    if not array.ndim and place is not CPU:  # CuPy would fill it in, and write -0.0 as 0.0
        return move(array.reshape(1), place).reshape(())
    with working_on(place) as library:
        moved: Array = cupy().asnumpy(array) if place is CPU else library.asarray(array, order="C")
    return moved
