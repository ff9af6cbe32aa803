"""One yes or no."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .. import bernoulli, where
from .._tensor import Tensor
from . import constraints
from ._chances import Trials
from .utils import softplus

__all__ = ["Bernoulli"]


class Bernoulli(Trials):
    """1 with probability `probs`, and otherwise 0."""

    support = constraints.boolean
    has_enumerate_support = True

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Tensor:
        return where(self.probs == 0.5, math.nan, self.probs.detach().round())

    @property
    def variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return bernoulli(self.probs.detach().expand(self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        return -self._surprise(value)

    def entropy(self) -> Tensor:
        return self._surprise(self.probs)

    def _surprise(self, value: Tensor) -> Tensor:
        return value * softplus(-self.logits) + (1 - value) * softplus(self.logits)

    def _outcomes(self) -> Tensor:
        return self._param.new_tensor([0, 1])
