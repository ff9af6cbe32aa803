"""The flat memory behind a tensor, as lessons on views and strides show it, and sharing it between processes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..backend import devices, dtypes, formats, shared
from ..backend.spelling import qualified
from ..core.basics import constant
from ..core.mode import read
from ..core.primitive import Primitive, Trait

if TYPE_CHECKING:
    from . import Tensor


_whole_memory = Primitive("whole_memory", lambda x, dtype: formats.owner(x).ravel("K").view(dtype), Trait.ALIAS)


class TypedStorage:
    """All the elements in the memory that a tensor and its views share, in the order in which they lie."""

    def __init__(self, tensor: Tensor, kind: dtypes.dtype) -> None:
        read(tensor, "storage()")  # all that is done with a storage's addresses stays in Python
        self._elements = _whole_memory(tensor, kind._storage)._as_class(tensor._plain)
        self.dtype, self.device = kind, tensor.device

    def __len__(self) -> int:
        return len(self._elements)

    size = __len__

    def nbytes(self) -> int:
        """The bytes that the memory takes."""
        return self._elements.nbytes

    def data_ptr(self) -> int:
        """The address of the memory, which is the same for all its views."""
        return self._elements.data_ptr()

    def tolist(self) -> Any:
        """The elements as a list."""
        return self._elements.tolist()

    def __iter__(self) -> Iterator[Any]:
        yield from self.tolist()

    def __getitem__(self, index: int) -> Any:
        return self._elements[index].item()

    def __setitem__(self, index: int, value: float) -> None:
        self._elements[index] = value

    def _settings(self) -> str:
        return f"dtype={self.dtype}, device={self.device}"

    def __repr__(self) -> str:
        title = qualified(f"storage.{type(self).__name__}({self._settings()})")
        return "".join(f" {element}\n" for element in self) + f"[{title} of size {len(self)}]"


class UntypedStorage(TypedStorage):
    """The same memory as bytes."""

    def _settings(self) -> str:
        return f"device={self.device}"


def storage(input: Tensor) -> TypedStorage:
    """The memory that the tensor shares with its views, as a flat sequence of elements."""
    return TypedStorage(input, input.dtype)


def untyped_storage(input: Tensor) -> UntypedStorage:
    """The memory that the tensor shares with its views, as a sequence of bytes."""
    return UntypedStorage(input, dtypes.uint8)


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
