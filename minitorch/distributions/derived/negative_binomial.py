"""Counting successes until enough trials have failed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from ... import poisson, where
from ..._tensor import Tensor
from .. import constraints
from .._chances import CountedTrials
from ..gamma import Gamma
from ..utils import softplus

__all__ = ["NegativeBinomial"]


class NegativeBinomial(CountedTrials):
    """The number of successes before `total_count` failures, where a trial succeeds with probability `probs`.

    It is also a Poisson whose rate is drawn from a Gamma, so `total_count` need not be whole.
    """

    arg_constraints: ClassVar = {
        "total_count": constraints.greater_than_eq(0),
        "probs": constraints.half_open_interval(0.0, 1.0),
        "logits": constraints.real,
    }
    support = constraints.nonnegative_integer

    @property
    def mean(self) -> Tensor:
        return self.total_count * self.logits.exp()

    @property
    def mode(self) -> Tensor:
        return ((self.total_count - 1) * self.logits.exp()).floor().clamp(min=0)

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 + self.logits.exp())

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return poisson(Gamma(self.total_count, (-self.logits).exp(), validate_args=False).sample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        trials = self.total_count + value
        orders = where(trials == 0, 0, trials.lgamma() - (value + 1).lgamma() - self.total_count.lgamma())
        return orders - value * softplus(-self.logits) - self.total_count * softplus(self.logits)
