"""Turning an object into a pickle, with its tensors' memory left outside."""

from __future__ import annotations

import codecs
import dataclasses
import io
import pickle
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeAlias

from .._size import Size
from .._tensor import Tensor
from .._tensor.copying import user_attributes
from .._tensor.quantized import per_tensor_affine
from ..backend import devices, dtypes, formats
from ..core.mode import read
from ..nn.parameter import Parameter
from ..ops.random.generator import Generator
from ..ragged import RaggedTensor
from ..sparse import SparseTensor
from . import rebuild
from .names import STORAGE_TYPES, WRITTEN
from .storages import Storage, Storages

_Call: TypeAlias = tuple[Callable[..., object], tuple[object, ...]]

_NAMES = {id(thing): name for name, thing in WRITTEN.items()}


@dataclasses.dataclass
class _Blank:
    """An integer to be filled in at the end: a storage's extent is known only once all its tensors are met."""

    value: Callable[[], int]


class Pickler(pickle._Pickler):
    """Python's own pickler in its pure-Python form, which alone can name a module without importing it."""

    write: Callable[[bytes], object]
    memoize: Callable[[object], None]
    memo: dict[int, object]

    def __init__(self, protocol: int) -> None:
        self._output = io.BytesIO()
        super().__init__(self._output, protocol)
        self._protocol = pickle.HIGHEST_PROTOCOL if protocol < 0 else protocol
        self._blanks: list[tuple[int, _Blank]] = []
        self._strings: dict[str, str] = {}
        self.storages = Storages()

    def pickled(self, obj: object) -> bytes:
        """The pickle of `obj`. Unlike `dump`, this writes no frames, so that every byte's position is known."""
        self.write(pickle.PROTO + bytes([self._protocol]))
        self.save(obj)
        self.write(pickle.STOP)
        for position, blank in self._blanks:
            self._output.seek(position)
            self._output.write(blank.value().to_bytes(8, "little"))
        return self._output.getvalue()

    def save(self, obj: object, save_persistent_id: bool = True) -> None:
        if type(obj) is str:  # so that the bytes do not depend on which equal strings are one object
            obj = self._strings.setdefault(obj, obj)
        if type(obj) is _Blank:
            self.write(pickle.LONG1 + b"\x08" + bytes(8))
            self._blanks.append((self._output.tell() - 8, obj))
        elif id(obj) in _NAMES and id(obj) not in self.memo:
            module, _, name = _NAMES[id(obj)].rpartition(".")
            self.write(pickle.GLOBAL + f"{module}\n{name}\n".encode())
            self.memoize(obj)
        else:
            super().save(obj, save_persistent_id)  # type: ignore[misc]

    def persistent_id(self, obj: object) -> tuple[object, ...] | None:
        if type(obj) is not Storage:
            return None
        array = obj.arrays[0]
        kind, place = STORAGE_TYPES.get(dtypes.from_storage(array.dtype)), str(devices.device_of(array))
        if kind is None:  # PyTorch's newer dtypes have no storage class, and are kept as bytes
            return "storage", STORAGE_TYPES[dtypes.uint8], obj.key, place, _Blank(lambda: obj.numel() * array.itemsize)
        return "storage", kind, obj.key, place, _Blank(obj.numel)

    def reducer_override(self, obj: Any) -> Any:
        """The call that will make `obj` again, wherever Python's own choice would not do."""
        if isinstance(obj, Tensor):
            return self._tensor(obj)
        if isinstance(obj, RaggedTensor):
            return rebuild.ragged, (obj.values, obj.row_splits)
        if isinstance(obj, SparseTensor):
            indices = obj._indices()
            return rebuild.sparse, (formats.sparse_coo, (indices, obj._entries, obj.shape, False))
        kind = type(obj)
        if kind is formats.layout:
            return rebuild.layout, (f"torch.{obj._name}",)
        if kind is Size:
            return Size, (tuple(obj),)
        if kind is devices.device:
            return kind, (obj.type,) if obj.index is None else (obj.type, obj.index)
        if kind is Generator:
            return kind, (obj.device,), (obj.initial_seed(), None, obj.get_state())
        if kind is bytes and not obj:  # Python would call `bytes`, which PyTorch does not allow
            return codecs.encode, ("", "latin1")
        if kind in (set, frozenset) and all(isinstance(item, str | bytes | int | float | tuple | None) for item in obj):
            return kind, (sorted(obj, key=repr),)  # a set's own order changes from one process to the next
        return NotImplemented

    def _tensor(self, tensor: Tensor) -> _Call:
        attributes = user_attributes(tensor)
        if type(tensor) is Parameter:
            hooks: OrderedDict[int, object] = OrderedDict()
            args = (tensor.detach(), tensor.requires_grad, hooks)
            return (rebuild.parameter_with_attributes, (*args, attributes)) if attributes else (rebuild.parameter, args)
        make, contents = self._contents(tensor)
        if type(tensor) is Tensor and not attributes:
            return make, contents
        return rebuild.subclass, (make, type(tensor), contents, attributes)

    def _contents(self, tensor: Tensor) -> _Call:
        array = read(tensor, "save()")
        if tensor.dtype is dtypes.string:
            return rebuild.strings, ([str(text) if isinstance(text, str) else text for text in array.flat], array.shape)
        storage, array = self.storages.place(array)
        offset = _Blank(lambda: storage.offset_of(array))
        view = (storage, offset, array.shape, formats.element_strides(array))
        if tensor.is_quantized:
            grid = (per_tensor_affine, tensor.q_scale(), tensor.q_zero_point())
            return rebuild.quantized, (*view, grid, False, OrderedDict())
        if tensor.dtype not in STORAGE_TYPES:
            return rebuild.dense_from_bytes, (*view, False, OrderedDict(), tensor.dtype)
        return rebuild.dense, (*view, tensor.requires_grad, OrderedDict())
