"""Counting successes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from .. import arange, binomial, minimum
from .._tensor import Tensor
from . import constraints
from ._chances import CountedTrials, Trials
from .utils import softplus

__all__ = ["Binomial"]


class Binomial(CountedTrials):
    """The number of successes in `total_count` trials, each of which succeeds with probability `probs`."""

    arg_constraints: ClassVar = {"total_count": constraints.nonnegative_integer, **Trials.arg_constraints}
    has_enumerate_support = True

    def __init__(
        self,
        total_count: Tensor | int = 1,
        probs: Tensor | float | None = None,
        logits: Tensor | float | None = None,
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(total_count, probs, logits, validate_args)

    @property
    def support(self) -> constraints.Constraint:
        return constraints.integer_interval(0, self.total_count)

    @property
    def mean(self) -> Tensor:
        return self.total_count * self.probs

    @property
    def mode(self) -> Tensor:
        return minimum((self.mean + self.probs).floor(), self.total_count)

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.probs)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        shape = self._extended_shape(sample_shape)
        return binomial(self.total_count.expand(shape), self.probs.expand(shape)).detach()

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        failures = self.total_count - value
        orders = (self.total_count + 1).lgamma() - (value + 1).lgamma() - (failures + 1).lgamma()
        return orders - value * softplus(-self.logits) - failures * softplus(self.logits)

    def entropy(self) -> Tensor:
        logs = self.log_prob(self.enumerate_support(expand=False))
        return -(logs.exp() * logs).sum(0)

    def _outcomes(self) -> Tensor:
        most = int(self.total_count.max())
        if (self.total_count != most).any():
            raise NotImplementedError("To list a Binomial's outcomes, its whole batch needs the same total_count.")
        return arange(most + 1, dtype=self._param.dtype, device=self._param.device)
