"""Reading the layout that PyTorch wrote before version 1.6, in which many pretrained weights are still kept.

It is five pickles in a row (a magic number, a version, facts about the machine, the object, and the keys of its
storages), and then each storage as a length and its bytes. It has no checksums.
"""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable
from typing import IO, Any, ClassVar

from ..backend.arrays import Array
from . import names
from .archive import read_bytes
from .errors import CheckpointError, damaged, truncated
from .unpickling import storage_id

MAGICS = tuple(pickle.dumps(0x1950A86A20F9469CFC6C, protocol) for protocol in range(1, 6))
"""The first pickle, as each protocol spells it."""


class _Inert:
    """Takes the place of every class and function, and lets itself be filled with anything."""

    def __init__(self, *args: object) -> None: ...
    def __setitem__(self, *args: object) -> None: ...
    def __call__(self, *args: object) -> _Inert:
        return self

    def append(self, item: object) -> None: ...


class _Bounded(io.RawIOBase):
    """A file that does not believe a length beyond its end, for which `read` would allocate."""

    def __init__(self, file: IO[bytes], end: int) -> None:
        self._file, self._end = file, end

    def read(self, size: int = -1) -> bytes:
        if size > self._end - self._file.tell():
            raise truncated("it ends inside one of its pickles")
        return self._file.read(size)

    def readline(self, size: int | None = None) -> bytes:
        line = self._file.readline()
        if not line.endswith(b"\n"):
            raise truncated("it ends inside one of its pickles")
        return line


class _Survey(pickle._Unpickler):
    """Goes through a pickle without running any of it, to learn each storage's element size and so its place."""

    stack: list[Any]
    read: Callable[[int], bytes]

    def __init__(self, file: _Bounded, itemsizes: dict[str, int]) -> None:
        super().__init__(file, encoding="latin1")
        self._itemsizes = itemsizes

    def find_class(self, module: str, name: str) -> object:
        found = names.READ.get(f"{module}.{name}")
        return found if isinstance(found, names.StorageType) else _Inert

    def persistent_load(self, pid: Any) -> object:
        if pid[0] == "module":
            return _Inert
        kind, key, *_ = storage_id(pid)
        self._itemsizes[key] = kind.dtype.itemsize
        return _Inert()

    def _drop_state(self) -> None:
        self.stack.pop()

    def _skip_bytearray(self) -> None:
        """Python's own version allocates the length that is claimed before it reads."""
        self.stack.append(self.read(int.from_bytes(self.read(8), "little")))

    dispatch: ClassVar[dict[int, Callable[[Any], None]]] = {
        **{
            code: action
            for code, action in pickle._Unpickler.dispatch.items()
            if code not in pickle.EXT1 + pickle.EXT2 + pickle.EXT4
        },
        pickle.BUILD[0]: _drop_state,
        pickle.BYTEARRAY8[0]: _skip_bytearray,
    }


class Legacy:
    """The checkpoint that begins at `start` in `file`. Its `end` may be followed by another."""

    byteorder = "little"

    def __init__(self, file: IO[bytes], start: int, end: int) -> None:
        self._file = file
        file.seek(start)
        itemsizes: dict[str, int] = {}
        stops = []
        try:
            for _ in range(5):
                keys = _Survey(_Bounded(file, end), itemsizes).load()
                stops.append(file.tell())
            layout = [(key, itemsizes[key]) for key in keys]
        except (CheckpointError, OSError):
            raise
        except Exception as error:
            raise damaged(f"its pickles cannot be read ({type(error).__name__}: {error})") from None
        self.pickled = read_bytes(file, stops[2], stops[3] - stops[2]).tobytes()
        self._extents: dict[str, tuple[int, int]] = {}
        self.end = stops[4]
        for key, itemsize in layout:
            file.seek(self.end)
            nbytes = int.from_bytes(file.read(8), "little") * itemsize
            self._extents[key] = self.end + 8, nbytes
            self.end += 8 + nbytes
            if self.end > end:
                raise truncated(f"it has {end - start} bytes, but its storages need at least {self.end - start}")

    def storage(self, key: str, nbytes: int) -> Array:
        """The bytes of one storage, of which the pickle expects `nbytes`."""
        if key not in self._extents or self._extents[key][1] != nbytes:
            raise damaged(f"storage {key!r} is missing, or does not have {nbytes} bytes")
        return read_bytes(self._file, *self._extents[key])
