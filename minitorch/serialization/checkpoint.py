"""`save` and `load`."""

from __future__ import annotations

import contextlib
import io
import os
import pickle
from collections.abc import Iterator
from types import ModuleType
from typing import IO, Any, TypeAlias

from . import archive, legacy
from .atomic import atomic_write
from .errors import CheckpointError, foreign, truncated
from .pickling import Pickler
from .placement import MapLocation, placement
from .unpickling import RestrictedUnpickler, Unpickler

FileLike: TypeAlias = str | os.PathLike[str] | IO[bytes]


def save(
    obj: object,
    f: FileLike,
    pickle_module: ModuleType = pickle,
    pickle_protocol: int = 2,
    _use_new_zipfile_serialization: bool = True,
) -> None:
    """Write `obj` to a file, in PyTorch's format.

    A path is replaced in one step: if saving fails or is killed, the previous file stays whole. The same object
    always gives the same bytes. Tensors keep their shared memory and `requires_grad`, but not `.grad` or history.

    Args:
        obj: Usually a dict of tensors and plain values, such as a model's `state_dict()`.
        f: A path, or a binary file that is open for writing.
        pickle_module: Leave it as `pickle`.
        pickle_protocol: The version of pickle's format, at least 2.
        _use_new_zipfile_serialization: Leave it True: the layout of PyTorch before 1.6 is read, but not written.

    Example:
        >>> torch.save({"epoch": 3, "model": nn.Linear(3, 2).state_dict()}, "checkpoint.pt")
        >>> list(torch.load("checkpoint.pt")["model"])
        ['weight', 'bias']
    """
    _check_file(f, "write", "wb")
    _check_pickle_module(pickle_module)
    if pickle_protocol in (0, 1):
        raise ValueError(f"pickle_protocol must be at least 2, but got {pickle_protocol}.")
    if not _use_new_zipfile_serialization:
        raise NotImplementedError(
            "_use_new_zipfile_serialization=False asks for the layout of PyTorch before 1.6, which minitorch reads "
            "but does not write. Leave the argument out."
        )
    pickler = Pickler(pickle_protocol)
    pickled = pickler.pickled(obj)
    with atomic_write(f) if isinstance(f, str | os.PathLike) else contextlib.nullcontext(f) as file:
        archive.write_archive(file, pickled, list(pickler.storages))
        if hasattr(file, "flush"):
            file.flush()


def load(
    f: FileLike,
    map_location: MapLocation | None = None,
    pickle_module: ModuleType | None = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    **pickle_load_args: Any,
) -> Any:
    """Read what `minitorch.save` or `torch.save` wrote. A file that cannot be loaded raises a `CheckpointError`.

    Args:
        f: A path, or a binary file that is open for reading.
        map_location: Where the tensors go: by default, to the devices that they were saved from. A device, a dict
            from old devices to new, or a function `(storage, old_device)` that returns the storage, a flat tensor,
            where it wants it.
        pickle_module: Leave it out.
        weights_only: By default only tensors, plain values and the `safe_globals` are loaded. False admits anything,
            such as a whole model, and lets the file run any code.
        mmap: If True, tensors use the file's pages until they are written. It needs a path.
        pickle_load_args: Options for the unpickler, such as `encoding`.

    Example:
        >>> torch.save({"weight": torch.ones(2)}, "weights.pt")
        >>> torch.load("weights.pt", map_location="cpu")
        {'weight': tensor([1., 1.])}
    """
    _check_file(f, "read", "rb")
    _check_pickle_module(pickle_module or pickle)
    if mmap and not isinstance(f, str | os.PathLike):
        raise ValueError("mmap=True needs a path, but got an open file.")
    unpickler = RestrictedUnpickler if _is_restricted(weights_only, pickle_module) else Unpickler
    place = placement(map_location)
    with _opened(f) as file:
        source, end = _recognise(file, bool(mmap))
        result = unpickler(source, place, **pickle_load_args).load()
        file.seek(end)
        return result


def _check_file(f: object, method: str, mode: str) -> None:
    if isinstance(f, io.TextIOBase):
        raise TypeError(f"A checkpoint is binary, but the file is open as text. Open it with mode {mode!r}.")
    if not isinstance(f, str | os.PathLike) and not hasattr(f, method):
        raise AttributeError(
            f"f must be a path or a file with a {method}() method, but got {type(f).__name__}. "
            "The calls are save(obj, path) and load(path); wrap bytes in io.BytesIO."
        )


def _check_pickle_module(module: ModuleType) -> None:
    if module is not pickle:
        raise NotImplementedError(f"pickle_module can only be Python's own pickle, but got {module!r}.")


def _is_restricted(weights_only: bool | None, pickle_module: ModuleType | None) -> bool:
    """Whether the allow-list applies. The environment can insist on it, but lift it only where the call is silent."""
    always, by_default_not = (
        os.environ.get(f"TORCH_FORCE_{name}_LOAD", "").lower() in ("1", "y", "yes", "true")
        for name in ("WEIGHTS_ONLY", "NO_WEIGHTS_ONLY")
    )
    if always and by_default_not:
        raise RuntimeError(
            "Both TORCH_FORCE_WEIGHTS_ONLY_LOAD and TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD are set. Unset one."
        )
    if weights_only is None:
        weights_only = not by_default_not and pickle_module is None
    return always or weights_only


@contextlib.contextmanager
def _opened(f: FileLike) -> Iterator[IO[bytes]]:
    """`f` as a file that can seek. Any complaint about its contents gets its name."""
    with open(f, "rb") if isinstance(f, str | os.PathLike) else contextlib.nullcontext(f) as file:
        try:
            yield file if hasattr(file, "seekable") and file.seekable() else io.BytesIO(file.read())
        except CheckpointError as error:
            if isinstance(name := getattr(file, "name", None), str):
                error.args = (f"Cannot load {name}. {error}",)
            raise


def _recognise(file: IO[bytes], mapped: bool) -> tuple[archive.Archive | legacy.Legacy, int]:
    """The checkpoint that begins at `file`'s position, and where it ends."""
    start = file.tell()
    head = file.read(64)
    file.seek(0, os.SEEK_END)
    end = file.tell()
    if head.startswith(archive.MAGIC):
        return archive.Archive(file, start, end, mapped), end
    if head.startswith(legacy.MAGICS):
        if mapped:
            raise RuntimeError("mmap=True needs a zip checkpoint, but this one has the legacy layout. Save it again.")
        source = legacy.Legacy(file, start, end)
        return source, source.end
    if any(magic.startswith(head) for magic in (archive.MAGIC, *legacy.MAGICS)):
        raise truncated(f"it has only {len(head)} bytes" if head else "it is empty")
    raise foreign(head)
