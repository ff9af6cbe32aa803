"""The bell curve."""

from __future__ import annotations

import math

from .._tensor import Tensor
from ._location_scale import LocationScale

__all__ = ["Normal"]


class Normal(LocationScale):
    """The Gaussian with mean `loc` and standard deviation `scale`, whose standard density is `exp(-z²/2) / √(2π)`."""

    _standard_variance = 1.0
    _standard_entropy = math.log(2 * math.pi * math.e) / 2

    @property
    def stddev(self) -> Tensor:
        return self.scale

    def _fill(self, noise: Tensor) -> Tensor:
        return noise.normal_()

    def _log_density(self, z: Tensor) -> Tensor:
        return -0.5 * z**2 - math.log(2 * math.pi) / 2

    def _cdf(self, z: Tensor) -> Tensor:
        return (-z / math.sqrt(2)).erfc() / 2

    def _quantile(self, p: Tensor) -> Tensor:
        return math.sqrt(2) * (2 * p - 1).erfinv()
