"""Data-parallel training: each rank has a copy of the model and a share of each batch."""

from __future__ import annotations

import contextlib
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from minitorch._tensor import Tensor
from minitorch._tensor.gradients import after_backward
from minitorch._tensor.hooks import RemovableHandle
from minitorch.autograd.evidence import tensors_in
from minitorch.autograd.grad_mode import is_grad_enabled
from minitorch.backend.devices import DeviceLike, resolve
from minitorch.distributed._job import Job
from minitorch.distributed.process_group import current

from ..modules.module import Module
from ..parameter import UninitializedParameter
from ._replicas import average_gradients, copy_from_rank_zero

__all__ = ["DistributedDataParallel"]


class DistributedDataParallel(Module):
    """`module`, with the gradients of all the ranks averaged at the end of each backward pass.

    The copies start as rank 0's and take the same steps, so they stay equal. With `broadcast_buffers`, each backward
    pass also gives them rank 0's buffers. A forward pass sends nothing, so one rank may evaluate alone.

    Unused parameters are always found, and gradients are always views of their bucket. So `find_unused_parameters`,
    `gradient_as_bucket_view` and `static_graph` have nothing left to switch on.
    """

    def __init__(
        self,
        module: Module,
        device_ids: Sequence[DeviceLike] | None = None,
        output_device: DeviceLike | None = None,
        *,
        broadcast_buffers: bool = True,
        init_sync: bool = True,
        process_group: Job | None = None,
        bucket_cap_mb: float | None = None,
        find_unused_parameters: bool = False,
        gradient_as_bucket_view: bool = False,
        static_graph: bool = False,
    ) -> None:
        super().__init__()
        job, parameters = current(process_group), list(module.parameters())
        _check(parameters, [*(device_ids or ()), *([] if output_device is None else [output_device])])
        self.module = module
        self.device_ids = device_ids
        self.broadcast_buffers = broadcast_buffers
        self.bucket_bytes_cap = (25 if bucket_cap_mb is None else bucket_cap_mb) * 2**20
        self.require_backward_grad_sync = True
        self._watching: list[RemovableHandle] = []
        if init_sync:
            shapes = zlib.crc32(repr([parameter.shape for parameter in parameters]).encode())
            with job.exchange(f"share a model of {len(parameters)} parameters, whose shapes hash to {shapes:08x}"):
                tensors = [*parameters, *(module.buffers() if broadcast_buffers else ())]
            copy_from_rank_zero(job, tensors, self.bucket_bytes_cap)

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if self.device_ids:
            inputs = tuple(self._on_device(value) for value in inputs)
            kwargs = {name: self._on_device(value) for name, value in kwargs.items()}
        output = self.module(*inputs, **kwargs)
        if is_grad_enabled():
            self._stop_watching()
            if self.require_backward_grad_sync:
                self._watch(output)
        return output

    @contextlib.contextmanager
    def no_sync(self) -> Iterator[None]:
        """Let the gradients of the forward passes in this block add up unsent. The next pass averages them all."""
        before, self.require_backward_grad_sync = self.require_backward_grad_sync, False
        try:
            yield
        finally:
            self.require_backward_grad_sync = before

    def _on_device(self, value: object) -> object:
        return value.to(next(self.parameters()).device) if isinstance(value, Tensor) else value

    def _watch(self, output: object) -> None:
        """Notice the backward pass by the output, if this rank used no parameter, or else by any parameter."""
        for tensor in tensors_in(output):
            if not tensor.is_leaf:
                tensor.register_hook(self._on_gradient)
        trained = (parameter for parameter in self.parameters() if parameter.requires_grad)
        self._watching = [parameter.register_post_accumulate_grad_hook(self._on_gradient) for parameter in trained]

    def _stop_watching(self) -> None:
        while self._watching:
            self._watching.pop().remove()

    def _on_gradient(self, _: Tensor) -> None:
        after_backward(self._synchronize)

    def _synchronize(self) -> None:
        self._stop_watching()
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        average_gradients(current(), trained, self.bucket_bytes_cap)
        if self.broadcast_buffers:
            copy_from_rank_zero(current(), list(self.buffers()), self.bucket_bytes_cap)


def _check(parameters: Sequence[Tensor], places: Sequence[DeviceLike]) -> None:
    if any(isinstance(parameter, UninitializedParameter) for parameter in parameters):
        raise RuntimeError("The module has lazy layers without weights. Run a batch through it before wrapping it.")
    if not any(parameter.requires_grad for parameter in parameters):
        raise RuntimeError("The module has no parameter that requires grad, so there is nothing to average.")
    for place in map(resolve, places):
        if any(parameter.device != place for parameter in parameters):
            raise ValueError(f"device_ids and output_device must name the module's one device, but got {place}.")
