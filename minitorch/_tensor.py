"""The Tensor class. What it is stands here, and what it can compute in the tables of `_methods`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self, cast

import numpy as np

from . import _copying, _printing
from ._methods.algebra import AlgebraMethods
from ._methods.arranging import ArrangingMethods
from ._methods.elementwise import ElementwiseMethods
from ._methods.graph import GraphMethods
from ._methods.making import MakingMethods
from ._methods.reducing import ReducingMethods
from ._size import Size
from .backend import devices, dtypes, formats
from .backend.arrays import Array
from .ops import creation
from .ops.checks import axis_of
from .tape.mode import mode
from .tape.state import TensorState, Version


class Tensor(GraphMethods, ElementwiseMethods, ArrangingMethods, ReducingMethods, AlgebraMethods, MakingMethods):
    """An array of numbers or strings that can record how it was computed.

    Make one with `minitorch.tensor(data)` or a factory such as `zeros`. The results of operations on a
    subclass have that subclass.
    """

    __array_priority__ = 1000  # so that `np.float64(2) * tensor` is the tensor's to compute
    __hash__ = object.__hash__

    layout = formats.strided
    is_sparse = False

    def __init__(self, *data: Any) -> None:
        """`Tensor(data)` is a tensor of the default float dtype, and `Tensor(2, 3)` an unfilled one."""
        if all(isinstance(size, int) for size in data):
            self._array = creation.empty(data or (0,))._array
        else:
            self._array = creation.tensor(*data, dtype=dtypes.get_default_dtype())._array
        self._writes = Version()

    def __init_subclass__(cls) -> None:
        if cls.__base__ is Tensor and "_survives_ops" not in vars(cls):
            cls._survives_ops = True

    @property
    def shape(self) -> Size:
        return Size(self._array.shape)

    @property
    def ndim(self) -> int:
        return self._array.ndim

    @property
    def dtype(self) -> dtypes.dtype:
        return dtypes.from_storage(self._array.dtype)

    @property
    def device(self) -> devices.device:
        return devices.device_of(self._array)

    @property
    def is_cuda(self) -> bool:
        """Whether the tensor is on a GPU."""
        return not devices.on_host(self._array)

    @property
    def is_cpu(self) -> bool:
        """Whether the tensor is on the CPU."""
        return devices.on_host(self._array)

    @property
    def is_quantized(self) -> bool:
        """Whether the tensor came from `quantize_per_tensor`."""
        return self._array.dtype.names is not None

    @property
    def itemsize(self) -> int:
        """The bytes that one element takes."""
        return self._array.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes that all the elements take."""
        return self._array.nbytes

    def get_device(self) -> int:
        """The index of the tensor's GPU, or -1 on the CPU."""
        index = self.device.index
        return -1 if index is None else index

    def size(self, dim: int | None = None) -> Any:
        """The shape, or the size of one dimension."""
        if dim is not None and not self.ndim:
            raise IndexError(f"A 0-d tensor has no dimension {dim}.")
        return self.shape if dim is None else self._array.shape[axis_of(dim, self.ndim)]

    def dim(self) -> int:
        """The number of dimensions."""
        return self._array.ndim

    ndimension = dim

    def item(self) -> Any:
        """The only element, as a Python number or string."""
        if self._array.size != 1:
            raise RuntimeError(
                f"item() needs a tensor with one element, but this one has shape {self._array.shape}. "
                "Use .tolist(), or reduce it first with .sum() or .mean()."
            )
        return self._array.item()

    def tolist(self) -> Any:
        """The elements as nested Python lists."""
        return self._array.tolist()

    def numpy(self, *, force: bool = False) -> Array:
        """The tensor's memory as a NumPy array. With `force`, whatever its device and history."""
        if not force and mode.recording and self.requires_grad:
            raise RuntimeError("Can't call numpy() on a tensor that requires grad. Use .detach().numpy().")
        if not force and not devices.on_host(self._array):
            raise TypeError(f"NumPy cannot read a tensor on {self.device}. Use .cpu().numpy().")
        return devices.move(self._array, devices.CPU).view()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.numpy(), dtype, copy=copy)

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("A 0-d tensor has no len(). Use .item() for its number.")
        return len(self._array)

    def __iter__(self) -> Iterator[Tensor]:
        if not self.ndim:
            raise TypeError("Cannot iterate over a 0-d tensor. Use .item() for its number.")
        return (self[row] for row in range(len(self)))

    def __bool__(self) -> bool:
        if self._array.size != 1:
            raise RuntimeError(
                f"The truth of a tensor of shape {self._array.shape} is ambiguous. Use .any() or .all()."
            )
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __index__(self) -> int:
        if self._array.size != 1 or self._array.dtype.kind not in "biu":
            raise TypeError("Only an integer tensor with one element can serve as an index.")
        return int(self.item())

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if not self.ndim else object.__format__(self, spec)

    def __repr__(self) -> str:
        array = self.numpy(force=True)
        unsaid = (dtypes.get_default_dtype(), dtypes.int64, dtypes.bool_, dtypes.complex64, dtypes.string)
        notes = [] if self.device is devices.CPU else [f"device='{self.device}'"]
        if _printing.needs_size_suffix(array):
            notes.append(f"size={array.shape}")
        if self.dtype not in (unsaid if array.size else unsaid[:1]):
            notes.append(f"dtype={self.dtype}")
        if self.grad_fn is not None:
            notes.append(f"grad_fn=<{self.grad_fn.name()}>")
        elif self.requires_grad:
            notes.append("requires_grad=True")
        return _printing.render(array, f"{type(self).__name__ if self._survives_ops else 'tensor'}(", notes)

    def __copy__(self) -> Self:
        return cast("Self", _copying.shallow_copy(self))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return cast("Self", _copying.deep_copy(self, memo))

    def __reduce__(self) -> tuple[Any, ...]:
        return _copying.pickled(self)


TensorState._plain = Tensor
