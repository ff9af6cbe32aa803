"""Safetensors files, which hold named tensors and nothing that could run. They need the `safetensors` extra."""

from __future__ import annotations

import os
from collections.abc import Mapping

import numpy as np

from .._tensor import Tensor
from ..backend import devices, dtypes
from ..backend.extras import require
from ..backend.namespaces import publish
from ..core.basics import constant
from ..core.mode import read
from .atomic import atomic_write
from .errors import DamagedCheckpointError, UnsupportedCheckpointError

__all__ = ["load_file", "save_file"]

_DTYPES = {
    "BOOL": dtypes.bool_,
    "U8": dtypes.uint8,
    "I8": dtypes.int8,
    "I16": dtypes.int16,
    "U16": dtypes.uint16,
    "I32": dtypes.int32,
    "I64": dtypes.int64,
    "F16": dtypes.float16,
    "BF16": dtypes.bfloat16,
    "F32": dtypes.float32,
    "F64": dtypes.float64,
    "C64": dtypes.complex64,
}


def save_file(
    tensors: Mapping[str, Tensor], filename: str | os.PathLike[str], metadata: Mapping[str, str] | None = None
) -> None:
    """Write dense numeric tensors by name, replacing `filename` in one step. Shared memory is written twice."""
    library = require("safetensors.numpy", "safetensors", "Writing a safetensors file")
    if not isinstance(tensors, Mapping):
        raise ValueError(
            f"save_file takes a dict of tensors, such as a state_dict(), but got {type(tensors).__name__}."
        )
    for name, tensor in tensors.items():
        if not isinstance(name, str) or name == "__metadata__":
            raise ValueError(f"A tensor's name must be a string other than '__metadata__', but got {name!r}.")
        if not isinstance(tensor, Tensor) or tensor.dtype not in _DTYPES.values():
            found = f"has dtype {tensor.dtype}" if isinstance(tensor, Tensor) else f"is a {type(tensor).__name__}"
            raise ValueError(f"Safetensors cannot hold {name!r}, which {found}. Use minitorch.save.")
    if metadata and not all(isinstance(text, str) for pair in metadata.items() for text in pair):
        raise TypeError(f"metadata must map strings to strings, but got {metadata!r}.")
    # The library copies memory as it lies, whatever the strides.
    arrays = {name: np.asarray(read(tensor.cpu(), "save_file()"), order="C") for name, tensor in tensors.items()}
    with atomic_write(filename) as file:
        file.write(library.save(arrays, dict(metadata) if metadata else None))


def load_file(filename: str | os.PathLike[str], device: devices.DeviceLike = "cpu") -> dict[str, Tensor]:
    """Read every tensor in a safetensors file onto `device`."""
    library = require("safetensors", "safetensors", "Reading a safetensors file")
    place = devices.resolve(device)
    tensors = {}
    try:
        with library.safe_open(os.fspath(filename), "np") as file:
            for name in sorted(file.keys()):
                code = file.get_slice(name).get_dtype()
                if code not in _DTYPES:
                    raise UnsupportedCheckpointError(
                        f"{name!r} in {os.fspath(filename)} has the dtype {code}, which minitorch does not have. "
                        "Convert it with the program that wrote it."
                    )
                storage = _DTYPES[code]._storage  # first, because it teaches NumPy bfloat16
                tensors[name] = constant(devices.move(np.require(file.get_tensor(name), storage, ["A", "W"]), place))
    except library.SafetensorError as error:
        raise DamagedCheckpointError(
            f"{os.fspath(filename)} is cut short, damaged or not a safetensors file ({error}). "
            "Copy it again; for a .pt or .pth file, use minitorch.load."
        ) from None
    return tensors


publish(__name__)
