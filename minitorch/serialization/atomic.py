"""Replacing a file so that a crash leaves either the old contents or the new, never a mixture."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
import sys
from collections.abc import Iterator
from typing import BinaryIO


class _MissingFolderError(FileNotFoundError, RuntimeError):
    """`open` raises the first of these for a missing folder, and `torch.save` the second."""


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Give a binary file whose contents replace `path` once the block ends without an error.

    The bytes go to a hidden file in the same folder, which is flushed to disk and then renamed. A symbolic link
    is followed, and an existing file keeps its permissions. A pipe or a device is written directly.
    """
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    if old is not None and not stat.S_ISREG(old.st_mode):
        with open(path, "wb") as file:
            yield file
        return

    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    if not os.path.isdir(folder):
        raise _MissingFolderError(f"Parent directory {folder} does not exist. Create it with os.makedirs first.")
    if old is not None and not os.access(target, os.W_OK):  # renaming would ignore the protection
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))

    temporary = os.path.join(folder, f".{name[:50]}.{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if old is not None:
                _inherit(temporary, old)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        raise
    _flush_folder(folder)


def _inherit(path: str, old: os.stat_result) -> None:
    """Give `path` the owner and permissions in `old`, as far as this user and this file system allow."""
    if sys.platform != "win32":
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with contextlib.suppress(OSError):
                os.chown(path, owner, group)
    with contextlib.suppress(OSError):
        os.chmod(path, stat.S_IMODE(old.st_mode))


def _flush_folder(folder: str) -> None:
    """Make a rename outlast a power cut. Windows and some network file systems cannot flush a folder."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
