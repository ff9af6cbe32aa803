"""A bell with tails so heavy that it has no mean."""

from __future__ import annotations

import math

from .._tensor import Tensor
from ._location_scale import LocationScale

__all__ = ["Cauchy"]


class Cauchy(LocationScale):
    """The distribution whose standard density is `1 / (π * (1 + z²))`."""

    _standard_mean = math.nan
    _standard_variance = math.inf
    _standard_entropy = math.log(4 * math.pi)

    def _fill(self, noise: Tensor) -> Tensor:
        return noise.cauchy_()

    def _log_density(self, z: Tensor) -> Tensor:
        return -(z**2).log1p() - math.log(math.pi)

    def _cdf(self, z: Tensor) -> Tensor:
        return 0.5 + z.atan() / math.pi

    def _quantile(self, p: Tensor) -> Tensor:
        return (math.pi * (p - 0.5)).tan()
