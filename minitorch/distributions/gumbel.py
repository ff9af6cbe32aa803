"""The largest of many draws."""

from __future__ import annotations

import math

from .. import finfo
from .._tensor import Tensor
from ._location_scale import LocationScale

__all__ = ["Gumbel"]

_EULER = 0.5772156649015329


class Gumbel(LocationScale):
    """The distribution whose standard `cdf` is `exp(-exp(-z))`. The argmax of logits plus its draws is categorical."""

    _standard_mean = _EULER
    _standard_variance = math.pi**2 / 6
    _standard_entropy = 1 + _EULER

    def _fill(self, noise: Tensor) -> Tensor:
        limits = finfo(noise.dtype)
        return self._quantile(limits.tiny + noise.uniform_() * (1 - limits.eps))

    def _log_density(self, z: Tensor) -> Tensor:
        return -z - (-z).exp()

    def _cdf(self, z: Tensor) -> Tensor:
        return (-(-z).exp()).exp()

    def _quantile(self, p: Tensor) -> Tensor:
        return -(-p.log()).log()
