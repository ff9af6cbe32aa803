"""Turning a pickle back into an object.

A pickle is a program for a small stack machine. It can do harm in three ways: by naming any function, by calling
what it has named, and by setting attributes. `RestrictedUnpickler` guards each of them.
"""

from __future__ import annotations

import io
import pickle
import sys
from collections import Counter, OrderedDict
from collections.abc import Callable
from typing import Any, ClassVar, Protocol

from .. import _moved
from .._size import Size
from .._tensor import Tensor
from ..backend.arrays import Array
from ..core.basics import constant
from ..nn.parameter import Parameter
from ..ops.random.generator import Generator
from . import allowed, modules, names, rebuild
from .errors import CheckpointError, UnsafeCheckpointError, UnsupportedCheckpointError, damaged
from .placement import Placement

_PYTHON: dict[int, Callable[[Any], None]] = pickle._Unpickler.dispatch  # what each instruction does, by its byte


class Source(Protocol):
    """A checkpoint file of either layout."""

    pickled: bytes
    byteorder: str

    def storage(self, key: str, nbytes: int) -> Array: ...


class Unpickler(pickle._Unpickler):
    """Loads whatever the file asks for, with minitorch standing in for PyTorch."""

    stack: list[Any]

    def __init__(self, source: Source, place: Placement, **options: Any) -> None:
        super().__init__(io.BytesIO(source.pickled), **{"encoding": "utf-8", **options})
        self._source = source
        self._place = place
        self._storages: dict[tuple[str, names.StorageType], Tensor] = {}
        self._callers_fault = False

    def load(self) -> Any:
        try:
            return super().load()
        except (CheckpointError, ImportError, OSError, MemoryError):
            raise
        except Exception as error:
            if self._callers_fault:
                raise
            raise damaged(f"its contents cannot be rebuilt ({type(error).__name__}: {error})") from error

    def _outside(self, function: Callable[..., Any], *args: object) -> Any:
        """Call something whose failure is not the file's fault, and so keeps its own exception."""
        self._callers_fault = True
        result = function(*args)
        self._callers_fault = False
        return result

    def find_class(self, module: str, name: str) -> Any:
        path = f"{module}.{name}"
        if path in names.READ:
            return names.READ[path]
        if module.partition(".")[0] != "torch":
            return self._outside(super().find_class, module, name)
        found = names.counterpart(module, name)
        if found is None:
            raise UnsupportedCheckpointError(
                f"The checkpoint uses {path}, which minitorch does not have. "
                "In PyTorch, convert it to ordinary tensors of a common dtype and save again."
            )
        return found

    def persistent_load(self, pid: Any) -> Any:
        if pid[0] == "module":  # the legacy layout keeps a class's source beside it
            return pid[1]
        kind, key, location, numel, part = storage_id(pid)
        if (key, kind) not in self._storages:
            flat = self._source.storage(key, numel * kind.dtype.itemsize).view(kind.dtype._storage)
            if self._source.byteorder != sys.byteorder:
                flat = flat.byteswap()
            self._storages[key, kind] = self._outside(self._place, constant(flat), location)
        return self._storages[key, kind] if part is None else self._storages[key, kind][part]

    def _build(self) -> None:
        """Give the object under the top of the stack the state on top of it."""
        instance, state = self.stack[-2:]
        if type(instance) is Generator:
            instance.set_state(self.stack.pop()[2].to("cpu"))
        elif modules.is_from_pytorch(instance, state):
            modules.adopt(instance, self.stack.pop())
        else:
            _PYTHON[pickle.BUILD[0]](self)

    dispatch: ClassVar[dict[int, Callable[[Any], None]]] = {**_PYTHON, pickle.BUILD[0]: _build}


def storage_id(pid: Any) -> tuple[names.StorageType, str, str, int, slice | None]:
    """The type, key, device and length in a pickle's reference to a storage, and the part that a view of it takes."""
    match pid:
        case ("storage", names.StorageType() as kind, str(key), str(location), numel, *view) if rebuild.is_count(numel):
            match view:
                case [] | [None]:
                    return kind, key, location, numel, None
                case [(_, start, length)] if all(map(rebuild.is_count, (start, length))) and start + length <= numel:
                    return kind, key, location, numel, slice(start, start + length)
    raise damaged("a reference to a storage is malformed")


def _encode(text: str, encoding: str) -> bytes:
    """How protocol 2 spells bytes."""
    if encoding != "latin1":
        raise damaged("bytes are spelled in an encoding other than latin1")
    return str.encode(text, encoding)


_CONTAINERS = (set, frozenset, bytes, bytearray, complex, OrderedDict, Counter, Size)
_DEFAULTS: dict[str, object] = {
    **{f"{kind.__module__}.{kind.__name__}": kind for kind in _CONTAINERS},
    "_codecs.encode": _encode,
    **names.READ,
}
_PYTHON2_NAMES = {"xrange": "range", "unicode": "str", "long": "int"}
_REFUSED = pickle.INST + pickle.OBJ + pickle.EXT1 + pickle.EXT2 + pickle.EXT4  # other ways to name and to call


class RestrictedUnpickler(Unpickler):
    """Loads only tensors, plain values and what the user has allowed."""

    read: Callable[[int], bytes]

    def __init__(self, source: Source, place: Placement, **options: Any) -> None:
        super().__init__(source, place, **options)
        self._added = allowed.by_name()
        self._added_ids = set(map(id, self._added.values()))
        self._callable_ids = self._added_ids | set(map(id, _DEFAULTS.values())) - {id(Tensor), id(Parameter)}

    def find_class(self, module: str, name: str) -> Any:
        if module == "__builtin__":  # protocol 2 keeps Python 2's names
            module, name = "builtins", _PYTHON2_NAMES.get(name, name)
        path = f"{module}.{name}"
        for table in (_DEFAULTS, self._added):
            if path in table:
                return table[path]
        # What the user allowed may be in the file under PyTorch's name for it, or under an earlier release's.
        found = super().find_class(module, name) if module.partition(".")[0] == "torch" else _moved.find(module, name)
        if found is not None and id(found) in self._added_ids:
            return found
        raise _unsafe(f"use {path}", f"allow it with minitorch.serialization.add_safe_globals([{name}]), or ")

    def _call(self) -> None:
        function, args = self.stack[-2:]
        if id(function) not in self._callable_ids or type(args) is not tuple:
            raise _unsafe(f"call {_describe(function)}")
        # `bytearray(10**12)` would allocate, and `set(tensor)` would run for as long as the tensor claims to be.
        if function in _CONTAINERS and not all(type(arg) in (list, tuple, dict, bytes, float) for arg in args):
            raise damaged(f"a {function.__name__} is made from something other than its elements")
        _PYTHON[pickle.REDUCE[0]](self)

    def _create(self) -> None:
        self._require_added(self.stack[-2])
        _PYTHON[pickle.NEWOBJ[0]](self)

    def _create_with_keywords(self) -> None:
        self._require_added(self.stack[-3])
        _PYTHON[pickle.NEWOBJ_EX[0]](self)

    def _require_added(self, kind: object) -> None:
        if id(kind) not in self._added_ids:
            raise _unsafe(f"create a blank {_describe(kind)}")

    def _build(self) -> None:
        kind = type(self.stack[-2])
        if kind not in (OrderedDict, Generator) and id(kind) not in self._added_ids:
            raise _unsafe(f"set the attributes of a {kind.__name__}", "allow that class with add_safe_globals, or ")
        super()._build()

    def _bytearray(self) -> None:
        """Python's own version allocates the length that is claimed before it reads."""
        self.stack.append(bytearray(self.read(int.from_bytes(self.read(8), "little"))))

    def _refuse(self) -> None:
        raise _unsafe("run a pickle instruction that checkpoints do not use")

    dispatch: ClassVar[dict[int, Callable[[Any], None]]] = {
        **_PYTHON,
        **dict.fromkeys(_REFUSED, _refuse),
        pickle.REDUCE[0]: _call,
        pickle.NEWOBJ[0]: _create,
        pickle.NEWOBJ_EX[0]: _create_with_keywords,
        pickle.BUILD[0]: _build,
        pickle.BYTEARRAY8[0]: _bytearray,
    }


def _describe(thing: object) -> str:
    return thing.__name__ if isinstance(thing, type) else f"an object of type {type(thing).__name__}"


def _unsafe(request: str, remedy: str = "") -> UnsafeCheckpointError:
    return UnsafeCheckpointError(
        f"Weights only load failed: the checkpoint asks to {request}, which is not allowed by default because it "
        f"could run any code. If you trust the file, {remedy}pass weights_only=False."
    )
