"""The Bernoulli's formula, as a density over all of [0, 1]."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ... import where
from ..._tensor import Tensor
from .. import constraints
from .._chances import Trials
from ..utils import clamp_probs, lazy_property, probs_to_logits, softplus

__all__ = ["ContinuousBernoulli"]


class ContinuousBernoulli(Trials):
    """The distribution on [0, 1] whose density is proportional to `probs^x * (1 - probs)^(1 - x)`.

    Its formulas divide 0 by 0 where `probs` is 1/2, so between the two `lims` their Taylor series are used.
    """

    support = constraints.unit_interval
    has_rsample = True

    def __init__(
        self,
        probs: Tensor | float | None = None,
        logits: Tensor | float | None = None,
        lims: tuple[float, float] = (0.499, 0.501),
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(probs, logits, validate_args)
        self._lims = lims
        if probs is not None:
            self._keep(clamp_probs(self._param), as_logits=False)

    @lazy_property
    def probs(self) -> Tensor:
        """The shape parameter, kept just inside 0 and 1."""
        return clamp_probs(self.logits.sigmoid())

    @property
    def mean(self) -> Tensor:
        flat, slope = self._slope()
        return where(flat, 1 / 2 + self.logits / 12 - self.logits**3 / 720, -1 / (-slope).expm1() - 1 / slope)

    @property
    def variance(self) -> Tensor:
        flat, slope = self._slope()
        return where(flat, 1 / 12 - self.logits**2 / 240, 1 / slope**2 - 1 / (2 * (slope / 2).sinh()) ** 2)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.icdf(self.probs.new_empty(self._extended_shape(sample_shape)).uniform_())

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        return self._log_density(value)

    def cdf(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        flat, slope = self._slope()
        return where(flat, value, (slope * value).expm1() / slope.expm1()).clamp(0, 1)

    def icdf(self, value: Tensor) -> Tensor:
        flat, slope = self._slope()
        return where(flat, value, (value * slope.expm1()).log1p() / slope)

    def entropy(self) -> Tensor:
        return -self._log_density(self.mean)  # which is linear, and so has its mean at the mean

    def _log_density(self, value: Tensor) -> Tensor:
        flat, slope = self._slope()
        series = math.log(2) + self.logits**2 / 12 - 7 * self.logits**4 / 1440
        log_normaliser = where(flat, series, (slope / (slope / 2).tanh()).log())
        return log_normaliser - value * softplus(-self.logits) - (1 - value) * softplus(self.logits)

    def _slope(self) -> tuple[Tensor, Tensor]:
        """Where the density is nearly flat, and the slope of its logarithm, with 1 in those places to divide by."""
        flat = (self.probs > self._lims[0]) & (self.probs <= self._lims[1])
        return flat, where(flat, 1, probs_to_logits(self.probs, is_binary=True))
