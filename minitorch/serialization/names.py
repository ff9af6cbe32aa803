"""The names by which a checkpoint refers to functions, classes and dtypes.

Wherever PyTorch has the thing, the name is PyTorch's. These names are part of the format: they stay the same
when the code behind them moves.
"""

from __future__ import annotations

import dataclasses
import sys
from types import ModuleType

from .._size import Size
from .._tensor import Tensor
from .._tensor.quantized import per_tensor_affine
from ..backend import devices, dtypes
from ..nn.parameter import Parameter
from ..ops.random.generator import Generator
from . import rebuild


@dataclasses.dataclass(frozen=True)
class StorageType:
    """Stands for a class such as `torch.FloatStorage`, which only tells the dtype."""

    dtype: dtypes.dtype


_PREFIXES = {
    dtypes.bool_: "Bool",
    dtypes.uint8: "Byte",
    dtypes.int8: "Char",
    dtypes.int16: "Short",
    dtypes.int32: "Int",
    dtypes.int64: "Long",
    dtypes.float16: "Half",
    dtypes.bfloat16: "BFloat16",
    dtypes.float32: "Float",
    dtypes.float64: "Double",
    dtypes.complex64: "ComplexFloat",
    dtypes.complex128: "ComplexDouble",
    dtypes.qint8: "QInt8",
    dtypes.quint8: "QUInt8",
    dtypes.qint32: "QInt32",
}
STORAGE_TYPES = {kind: StorageType(kind) for kind in _PREFIXES}

WRITTEN: dict[str, object] = {
    **{f"torch.{kind._name}": kind for kind in (*_PREFIXES, dtypes.uint16)},
    **{f"torch.{prefix}Storage": STORAGE_TYPES[kind] for kind, prefix in _PREFIXES.items()},
    "torch.Size": Size,
    "torch.Tensor": Tensor,
    "torch.device": devices.device,
    "torch.per_tensor_affine": per_tensor_affine,
    "torch._C.Generator": Generator,
    "torch.nn.parameter.Parameter": Parameter,
    "torch._utils._rebuild_tensor_v2": rebuild.dense,
    "torch._utils._rebuild_tensor_v3": rebuild.dense_from_bytes,
    "torch._utils._rebuild_parameter": rebuild.parameter,
    "torch._utils._rebuild_parameter_with_state": rebuild.parameter_with_attributes,
    "torch._utils._rebuild_qtensor": rebuild.quantized,
    "torch._utils._rebuild_sparse_tensor": rebuild.sparse,
    "torch._tensor._rebuild_from_type_v2": rebuild.subclass,
    "torch.serialization._get_layout": rebuild.layout,
    "minitorch.string": dtypes.string,
    "minitorch.serialization.rebuild.strings": rebuild.strings,
    "minitorch.serialization.rebuild.ragged": rebuild.ragged,
}
"""What `save` writes under a name other than Python's own."""

READ: dict[str, object] = {
    **WRITTEN,
    **{f"torch.cuda.{prefix}Storage": STORAGE_TYPES[kind] for kind, prefix in _PREFIXES.items()},
    "torch.storage.UntypedStorage": STORAGE_TYPES[dtypes.uint8],
    "torch._utils._rebuild_tensor": rebuild.dense,
}
"""What `load` understands, which includes spellings that only PyTorch writes."""

_RENAMED = {
    "torch._C._nn": "torch.nn.functional",
    "torch.nn.modules.linear.NonDynamicallyQuantizableLinear": "torch.nn.Linear",
}


def counterpart(module: str, name: str) -> object | None:
    """minitorch's version of something in PyTorch, or None. The two spread their classes over different files,
    so `torch.nn.modules.conv.Conv2d` is sought in ever shorter paths, and found as `minitorch.nn.Conv2d`."""
    root = sys.modules[__name__.partition(".")[0]]
    path = f"{_RENAMED.get(module, module)}.{name}"
    if path == "torch.torch_version.TorchVersion":
        return str
    if path == "torch._C._VariableFunctionsClass":  # which holds `torch.relu` and its kind
        return root
    _, *packages, name = _RENAMED.get(path, path).split(".")
    places = [root]
    for package in packages:
        inner = getattr(places[-1], package, None)
        if not isinstance(inner, ModuleType):
            break
        places.append(inner)
    return next((getattr(place, name) for place in reversed(places) if hasattr(place, name)), None)
