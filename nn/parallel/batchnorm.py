"""Batch normalization of a batch that is spread over several ranks."""

from __future__ import annotations

from typing import Any

from minitorch import distributed
from minitorch._tensor import Tensor
from minitorch.autograd.function import Function
from minitorch.autograd.grad_mode import no_grad
from minitorch.backend import devices, dtypes
from minitorch.distributed._job import Job
from minitorch.kernels.precision import widening
from minitorch.ops.neural.normalization import require_precision

from ..modules.batchnorm import _BatchNorm
from ..modules.module import Module

__all__ = ["SyncBatchNorm"]


class _SumOverRanks(Function):
    """Every rank's loss depends on the sum, so the gradient is summed over the ranks too."""

    @staticmethod
    def forward(ctx: Any, share: Tensor) -> Tensor:
        total = share.clone()
        distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        return _SumOverRanks.apply(grad)


class SyncBatchNorm(_BatchNorm):
    """Batch norm with the statistics of all the ranks' batches together, which they must run in step while training.

    In evaluation, and outside a job, it is the ordinary layer for an input of any rank.
    """

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        process_group: Job | None = None,
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias)
        self.process_group = process_group

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and distributed.is_initialized() and distributed.get_world_size(self.process_group) > 1):
            return super().forward(input)
        require_precision("SyncBatchNorm", input, self.weight, self.bias)
        return widening(self._across_ranks)(input.movedim(1, -1)).movedim(-1, 1).contiguous()

    def _across_ranks(self, x: Tensor) -> Tensor:
        rows = x.flatten(0, -2)
        count = int(_SumOverRanks.apply(rows.new_tensor(len(rows), dtype=dtypes.int64)))
        if count < 2:
            raise ValueError(f"Expected more than 1 value per channel when training, but all the ranks have {count}.")
        mean = _SumOverRanks.apply(rows.sum(0)) / count
        squares = _SumOverRanks.apply((rows - mean).square().sum(0))
        self._remember(mean, squares / (count - 1))
        out: Tensor = (x - mean) * (squares / count + self.eps).rsqrt()
        out = out if self.weight is None else out * self.weight
        return out if self.bias is None else out + self.bias

    @no_grad()
    def _remember(self, mean: Tensor, variance: Tensor) -> None:
        if self.track_running_stats and self.num_batches_tracked is not None:
            seen = self.num_batches_tracked.add_(1)
            share = 1 / int(seen) if self.momentum is None else self.momentum
            for running, measured in ((self.running_mean, mean), (self.running_var, variance)):
                if running is not None:
                    running.lerp_(measured.to(running.dtype), share)

    @classmethod
    def convert_sync_batchnorm(cls, module: Module, process_group: Job | None = None) -> Module:
        """`module`, with each batch norm replaced by one of these that has the same parameters and statistics."""
        if isinstance(module, _BatchNorm):
            settings = (module.eps, module.momentum, module.affine, module.track_running_stats)
            synced = cls(module.num_features, *settings, process_group).train(module.training)
            for name in ("weight", "bias", "running_mean", "running_var", "num_batches_tracked"):
                setattr(synced, name, getattr(module, name))
            return synced
        for name, child in list(module.named_children()):
            module.add_module(name, cls.convert_sync_batchnorm(child, process_group))
        return module
