"""`nn.DataParallel`, on one device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._tensor import Tensor
from ..backend.devices import DeviceLike
from ..cuda import is_available
from ..nn import Module

__all__ = ["DataParallel"]


class DataParallel(Module):
    """Holds a model as `.module`, and runs each whole batch on one GPU: the first of `device_ids`, or else the
    model's own. Without a GPU it only calls the model. `DistributedDataParallel` is the way to use several."""

    def __init__(
        self,
        module: Module,
        device_ids: Sequence[DeviceLike] | None = None,
        output_device: DeviceLike | None = None,
        dim: int = 0,
    ) -> None:
        super().__init__()
        self.module = module
        self.device_ids = list(device_ids or [0])[:1] if is_available() else []
        self.output_device = output_device if self.device_ids else None
        self.dim = dim
        if self.device_ids and not any(parameter.is_cuda for parameter in module.parameters()):
            module.to(self.device_ids[0])

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if not self.device_ids:
            return self.module(*inputs, **kwargs)
        home = next((parameter.device for parameter in self.parameters()), self.device_ids[0])
        output = self.module(*_moved(inputs, home), **_moved(kwargs, home))
        return output if self.output_device is None else _moved(output, self.output_device)


def _moved(value: Any, device: DeviceLike) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_moved(item, device) for item in value)
    if type(value) is dict:
        return {key: _moved(item, device) for key, item in value.items()}
    return value.to(device) if isinstance(value, Tensor) else value
