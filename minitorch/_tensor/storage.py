"""The flat memory behind a tensor, as lessons on views and strides show it, and sharing it between processes."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..backend import devices, dtypes, formats, shared
from ..backend.namespaces import publish
from ..backend.spelling import qualified
from ..core.basics import constant
from ..core.mode import read
from ..core.primitive import Primitive, Trait
from ..ops.creation import factories

if TYPE_CHECKING:
    from . import Tensor

__all__ = ["TypedStorage", "UntypedStorage"]

_whole_memory = Primitive("whole_memory", lambda x, dtype: formats.owner(x).ravel("K").view(dtype), Trait.ALIAS)


class _Storage:
    """A flat run of elements in memory that tensors share."""

    _elements: Tensor

    @classmethod
    def _over(cls, elements: Tensor) -> Self:
        storage = object.__new__(cls)
        storage._elements = elements
        return storage

    @property
    def dtype(self) -> dtypes.dtype:
        """The type of the elements."""
        return self._elements.dtype

    @property
    def device(self) -> devices.device:
        """Where the memory is."""
        return self._elements.device

    def __len__(self) -> int:
        return len(self._elements)

    size = __len__

    def element_size(self) -> int:
        """The bytes that one element takes."""
        return self.dtype.itemsize

    def nbytes(self) -> int:
        """The bytes that the memory takes."""
        return self._elements.nbytes

    def data_ptr(self) -> int:
        """The address of the memory, which is the same for all its views."""
        return self._elements.data_ptr()

    def untyped(self) -> UntypedStorage:
        """The same memory as bytes."""
        return UntypedStorage._over(self._elements.view(dtypes.uint8))

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self.nbytes()

    def tolist(self) -> Any:
        """The elements as a list."""
        return self._elements.tolist()

    def __iter__(self) -> Iterator[Any]:
        yield from self.tolist()

    def __getitem__(self, index: int | slice) -> Any:
        return self._over(self._elements[index]) if isinstance(index, slice) else self._elements[index].item()

    def __setitem__(self, index: int | slice, value: float) -> None:
        self._elements[index] = value

    def _settings(self) -> str:
        return f"device={self.device}"

    def __repr__(self) -> str:
        title = qualified(f"storage.{type(self).__name__}({self._settings()})")
        return "".join(f" {element}\n" for element in self) + f"[{title} of size {len(self)}]"


class TypedStorage(_Storage):
    """All the elements in the memory that a tensor and its views share, in the order in which they lie."""

    def __init__(self) -> None:
        raise TypeError("A TypedStorage comes from a tensor's storage(). For new memory use UntypedStorage(nbytes).")

    def _settings(self) -> str:
        return f"dtype={self.dtype}, device={self.device}"


class UntypedStorage(_Storage):
    """Memory as bytes: that many unfilled ones, or those listed. `asarray(storage, dtype=...)` is a tensor over it."""

    def __init__(self, size: int | Sequence[int] = 0, *, device: devices.DeviceLike | None = None) -> None:
        make = factories.tensor if isinstance(size, Sequence) else factories.empty
        self._elements = make(size, dtype=dtypes.uint8, device=device)

    @classmethod
    def from_file(cls, filename: str | os.PathLike[str], shared: bool = False, nbytes: int = 0) -> Self:
        """The first `nbytes` of a file, which are read as they are needed. Writes reach the file only if `shared`."""
        if (held := os.path.getsize(filename)) < nbytes and not shared:
            raise RuntimeError(f"Cannot map {nbytes} bytes of {os.fspath(filename)}, which has only {held}.")
        if not nbytes:
            return cls()
        return cls._over(
            constant(np.memmap(filename, np.uint8, "r+" if shared else "c", shape=nbytes).view(np.ndarray))
        )

    def _as_tensor(self, kind: dtypes.dtype) -> Tensor:
        """A vector whose storage is this one, and not the larger one that it may be a slice of."""
        if self.device.type != "cpu":
            return self._elements.view(kind)
        array = np.frombuffer(read(self._elements, "asarray()").data, kind._storage)
        return constant(np.require(array, requirements=["ALIGNED"]))


def _memory(tensor: Tensor, kind: dtypes.dtype) -> Tensor:
    read(tensor, "storage()")  # all that is done with a storage's addresses stays in Python
    return _whole_memory(tensor, kind._storage)._as_class(tensor._plain)


def storage(input: Tensor) -> TypedStorage:
    """The memory that the tensor shares with its views, as a flat sequence of elements."""
    return TypedStorage._over(_memory(input, input.dtype))


def untyped_storage(input: Tensor) -> UntypedStorage:
    """The memory that the tensor shares with its views, as a sequence of bytes."""
    return UntypedStorage._over(_memory(input, dtypes.uint8))


def is_shared(input: Tensor) -> bool:
    """Whether the tensor lies in memory that other processes can write to."""
    return shared.is_shared(input._array)


def share_memory_(input: Tensor) -> Tensor:
    """Move a CPU tensor to memory that it shares with the `multiprocessing` children that inherit or are sent it.

    Views that were taken before keep the old memory.
    """
    if not devices.on_host(input._array) or input.dtype is dtypes.string:
        raise NotImplementedError(f"Only numbers on the CPU can be shared, but got {input.dtype} on {input.device}.")
    if not is_shared(input):
        input.data = constant(shared.shared_copy(read(input, "share_memory_()")))
    return input


publish(__name__)
