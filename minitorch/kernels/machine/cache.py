"""Machine code on disk, which can never change or stop a computation.

Numba's own cache numbers its files through an index, without a lock. Two processes can then leave one signature's code
under another's name, and nothing checks what is loaded. Here each signature has a file of its own, which starts with
a digest of the code and of all that it was compiled from. A file that does not match is compiled and written again.

Numba documents no way to replace its files, so `tests/kernels/test_cache.py` checks that this one still takes effect.
"""

from __future__ import annotations

import contextlib
import hashlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import FunctionCache


def _digest(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()


# A kernel takes in functions and constants from other files, so an edit to any of them makes all the code stale.
_SOURCES = map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py")))
_ORIGIN = _digest(*_SOURCES, f"{sys.version} {numba.__version__} {llvmlite.__version__} {np.__version__}".encode())


class VerifiedCache(FunctionCache):
    """One function's code, in the folder that Numba chooses. If no folder can be written, that is a RuntimeError."""

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self.stem = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self.name = f"{function.__module__}.{function.__qualname__}"

    def _locate(self, signature: object, codegen: Any) -> tuple[Path, bytes]:
        """A signature's file, and what it should hold. New sources use the same file, so old code does not pile up."""
        identity = f"{self.name} {signature!r} {codegen.magic_tuple()} {sys.implementation.cache_tag}".encode()
        return Path(self.cache_path, f"{self.stem}.{_digest(identity)[:8].hex()}.kernel"), _ORIGIN + identity

    def load_overload(self, signature: object, context: Any) -> object:
        context.refresh()
        path, label = self._locate(signature, context.codegen())
        try:
            contents = path.read_bytes()
        except OSError:
            return None
        digest, code = contents[: len(_ORIGIN)], contents[len(_ORIGIN) :]
        return self._impl.rebuild(context, pickle.loads(code)) if digest == _digest(label, code) else None

    def save_overload(self, signature: object, compiled: Any) -> None:
        if self._impl.check_cachable(compiled):
            path, label = self._locate(signature, compiled.codegen)
            code = serialize.dumps(self._impl.reduce(compiled))
            with contextlib.suppress(OSError):  # as on a full disk. The next process compiles it again.
                path.write_bytes(_digest(label, code) + code)
