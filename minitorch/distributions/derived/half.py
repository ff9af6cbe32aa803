"""Symmetric distributions, folded at 0."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar

from ... import full_like, where, zeros_like
from ..._tensor import Tensor
from .. import constraints
from .._location_scale import LocationScale
from ..cauchy import Cauchy
from ..distribution import Distribution
from ..normal import Normal

__all__ = ["HalfCauchy", "HalfNormal"]


class Folded(Distribution):
    """`|x|` for an `x` that is symmetric about 0, so that each value has twice the density."""

    arg_constraints: ClassVar = {"scale": constraints.positive}
    support = constraints.nonnegative
    has_rsample = True
    _family: ClassVar[type[LocationScale]]

    def __init__(self, scale: Tensor | float, validate_args: bool | None = None) -> None:
        self.base_dist = self._family(0, scale, validate_args=False)
        super().__init__(self.base_dist.batch_shape, (), validate_args)
        self._require("parameter scale", self.scale, constraints.positive)

    @property
    def scale(self) -> Tensor:
        """The scale of the distribution before it is folded."""
        return self.base_dist.scale

    @property
    def mode(self) -> Tensor:
        return zeros_like(self.scale)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.base_dist.rsample(sample_shape).abs()

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        return where(value >= 0, self.base_dist.log_prob(value) + math.log(2), -math.inf)

    def cdf(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        return 2 * self.base_dist.cdf(value) - 1

    def icdf(self, value: Tensor) -> Tensor:
        return self.base_dist.icdf((1 + value) / 2)

    def entropy(self) -> Tensor:
        return self.base_dist.entropy() - math.log(2)


class HalfNormal(Folded):
    """`|x|` for `x` drawn from `Normal(0, scale)`."""

    _family = Normal

    @property
    def mean(self) -> Tensor:
        return math.sqrt(2 / math.pi) * self.scale

    @property
    def variance(self) -> Tensor:
        return self.scale**2 - self.mean**2


class HalfCauchy(Folded):
    """`|x|` for `x` drawn from `Cauchy(0, scale)`."""

    _family = Cauchy

    @property
    def mean(self) -> Tensor:
        return full_like(self.scale, math.inf)

    @property
    def variance(self) -> Tensor:
        return self.mean
