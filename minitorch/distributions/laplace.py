"""Two exponentials, back to back."""

from __future__ import annotations

import math

from .. import finfo
from .._tensor import Tensor
from ._location_scale import LocationScale

__all__ = ["Laplace"]


class Laplace(LocationScale):
    """The distribution whose standard density is `exp(-|z|) / 2`."""

    _standard_variance = 2.0
    _standard_entropy = math.log(2 * math.e)

    def _fill(self, noise: Tensor) -> Tensor:
        return self._from_signed(noise.uniform_(finfo(noise.dtype).eps - 1, 1))

    def _log_density(self, z: Tensor) -> Tensor:
        return -z.abs() - math.log(2)

    def _cdf(self, z: Tensor) -> Tensor:
        return (1 - z.sign() * (-z.abs()).expm1()) / 2

    def _quantile(self, p: Tensor) -> Tensor:
        return self._from_signed(2 * p - 1)

    def _from_signed(self, uniform: Tensor) -> Tensor:
        return -uniform.sign() * (-uniform.abs()).log1p()
