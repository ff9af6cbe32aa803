"""Checkpoints: files in PyTorch's format, which either framework can write and the other can read."""

from ..backend.namespaces import publish as _publish
from . import safetensors as safetensors
from .allowed import add_safe_globals, clear_safe_globals, get_safe_globals, safe_globals
from .archive import FORMAT_VERSION
from .atomic import atomic_write
from .checkpoint import load, save
from .errors import (
    CheckpointError,
    DamagedCheckpointError,
    NotACheckpointError,
    TruncatedCheckpointError,
    UnsafeCheckpointError,
    UnsupportedCheckpointError,
)

__all__ = [
    "FORMAT_VERSION",
    "CheckpointError",
    "DamagedCheckpointError",
    "NotACheckpointError",
    "TruncatedCheckpointError",
    "UnsafeCheckpointError",
    "UnsupportedCheckpointError",
    "add_safe_globals",
    "atomic_write",
    "clear_safe_globals",
    "get_safe_globals",
    "load",
    "safe_globals",
    "save",
]

_publish(__name__, {"safetensors": "serialization.safetensors"})
