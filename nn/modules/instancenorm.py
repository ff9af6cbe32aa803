"""Instance normalization as layers."""

from __future__ import annotations

import warnings

from minitorch._tensor import Tensor
from minitorch.backend import devices, dtypes

from .. import functional as F
from .batchnorm import _NormBase
from .utils import _channels

__all__ = ["InstanceNorm1d", "InstanceNorm2d", "InstanceNorm3d"]


class _InstanceNorm(_NormBase):
    """`instance_norm` with its state, of which there is none by default."""

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias)

    def forward(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        batch = input.unsqueeze(0) if input.ndim == self._ranks[0] and not input.is_nested else input
        if (channels := _channels(batch)) != self.num_features:
            problem = f"{type(self).__name__} has num_features={self.num_features}, but got {channels} channels."
            if self.affine:
                raise ValueError(problem)
            warnings.warn(problem, stacklevel=2)
        measure = self.training or not self.track_running_stats
        out = F.instance_norm(
            batch, self.running_mean, self.running_var, self.weight, self.bias, measure, self.momentum or 0.0, self.eps
        )
        return out if batch is input else out.squeeze(0)


class InstanceNorm1d(_InstanceNorm):
    """Normalize each channel of each sequence on its own."""

    _ranks = (2, 3)


class InstanceNorm2d(_InstanceNorm):
    """Normalize each channel of each image on its own."""

    _ranks = (3, 4)


class InstanceNorm3d(_InstanceNorm):
    """Normalize each channel of each volume on its own."""

    _ranks = (4, 5)
