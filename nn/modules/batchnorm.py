"""Batch normalization as layers."""

from __future__ import annotations

from typing import ClassVar

from minitorch._tensor import Tensor
from minitorch.backend import devices, dtypes
from minitorch.backend.errors import remedy_for
from minitorch.backend.namespaces import publish
from minitorch.ops.creation.factories import ones, zeros
from minitorch.ops.neural.normalization import count_batch

from .. import functional as F
from .normalization import _Affine

__all__ = ["BatchNorm1d", "BatchNorm2d", "BatchNorm3d"]


class _NormBase(_Affine):
    """A layer that normalizes channels, and may keep running statistics of them for evaluation."""

    _ranks: ClassVar[tuple[int, ...]] = ()  # how many dimensions an input may have, if that is limited
    _optional_state = ("num_batches_tracked",)  # old checkpoints have none

    running_mean: Tensor | None
    running_var: Tensor | None
    num_batches_tracked: Tensor | None

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__((num_features,), affine, bias, device, dtype)
        self.num_features = num_features
        self.eps = eps
        self.momentum = momentum
        self.affine = affine
        self.track_running_stats = track_running_stats
        statistics = {
            "running_mean": zeros(num_features, device=device, dtype=dtype),
            "running_var": ones(num_features, device=device, dtype=dtype),
            "num_batches_tracked": zeros((), device=device, dtype=dtypes.int64),
        }
        for name, start in statistics.items():
            self.register_buffer(name, start if track_running_stats else None)

    def reset_running_stats(self) -> None:
        """Forget the batches seen so far."""
        for statistic, start in ((self.running_mean, 0), (self.running_var, 1), (self.num_batches_tracked, 0)):
            if statistic is not None:
                statistic.fill_(start)

    def reset_parameters(self) -> None:
        """Set the weight to 1 and the bias to 0, and forget the batches seen so far."""
        super().reset_parameters()
        self.reset_running_stats()

    def _check_input_dim(self, input: Tensor) -> None:
        if self._ranks and input.ndim not in self._ranks:
            raise ValueError(
                f"{type(self).__name__} expected {' or '.join(f'{rank}D' for rank in self._ranks)} input "
                f"(got {input.ndim}D input of shape {tuple(input.shape)})."
                + remedy_for(input, " For one sample, use .unsqueeze(0).")
            )

    def extra_repr(self) -> str:
        return (
            f"{self.num_features}, eps={self.eps}, momentum={self.momentum}, affine={self.affine}, "
            f"bias={self.bias is not None}, track_running_stats={self.track_running_stats}"
        )


class _BatchNorm(_NormBase):
    """`batch_norm` with its state. With `momentum=None` the running statistics are plain averages of all batches."""

    def forward(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        mean, variance = self.running_mean, self.running_var
        counter = self.num_batches_tracked if self.training and self.track_running_stats else None
        momentum = 1 / (counter.double() + 1) if self.momentum is None and counter is not None else self.momentum or 0.0
        if self.training and not self.track_running_stats:
            mean = variance = None
        measure = self.training or mean is None
        out = F.batch_norm(input, mean, variance, self.weight, self.bias, measure, momentum, self.eps)
        if counter is not None:
            count_batch(counter)
        return out


class BatchNorm1d(_BatchNorm):
    """Normalize each channel across a batch of shape `(batch, channels)` or `(batch, channels, length)`."""

    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Normalize each channel across a batch of shape `(batch, channels, height, width)`."""

    _ranks = (4,)


class BatchNorm3d(_BatchNorm):
    """Normalize each channel across a batch of shape `(batch, channels, depth, height, width)`."""

    _ranks = (5,)


publish(__name__, names={"SyncBatchNorm": "nn.parallel.batchnorm"})
