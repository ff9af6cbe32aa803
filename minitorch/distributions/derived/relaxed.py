"""Discrete choices made differentiable: the Concrete, or Gumbel-softmax, distributions.

A choice can be drawn by adding noise to the logits and taking the largest. A softmax takes the place of that last step
here, and comes closer to it as the temperature falls.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar, Self

from ..._tensor import Tensor
from .. import constraints
from .._chances import Trials
from ..categorical import Tally
from ..distribution import Distribution
from ..transformed_distribution import TransformedDistribution
from ..transforms import ExpTransform, SigmoidTransform
from ..utils import clamp_probs, probs_to_logits, softplus

__all__ = ["ExpRelaxedCategorical", "LogitRelaxedBernoulli", "RelaxedBernoulli", "RelaxedOneHotCategorical"]


class Tempered(Distribution):
    """Noisy logits, divided by a temperature that the whole batch shares."""

    has_rsample = True

    def expand(self, batch_shape: Sequence[int]) -> Self:
        expanded = super().expand(batch_shape)
        expanded.temperature = self.temperature
        return expanded

    def _keep_temperature(self, temperature: Tensor | float, like: Tensor) -> None:
        self.temperature = temperature if isinstance(temperature, Tensor) else like.new_tensor(temperature)
        self._require("parameter temperature", self.temperature, constraints.positive)

    def _uniforms(self, sample_shape: Sequence[int], like: Tensor) -> Tensor:
        return clamp_probs(like.new_empty(self._extended_shape(sample_shape)).uniform_())


class LogitRelaxedBernoulli(Tempered, Trials):
    """The log-odds of a `RelaxedBernoulli` draw: `(logits + logistic noise) / temperature`."""

    support = constraints.real

    def __init__(
        self,
        temperature: Tensor | float,
        probs: Tensor | float | None = None,
        logits: Tensor | float | None = None,
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(probs, logits, validate_args)
        self._keep_temperature(temperature, self._param)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        noise = self._uniforms(sample_shape, self.probs).logit()
        return (probs_to_logits(self.probs, is_binary=True) + noise) / self.temperature

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        noise = value * self.temperature - self.logits
        return self.temperature.log() - softplus(noise) - softplus(-noise)


class ExpRelaxedCategorical(Tempered, Tally):
    """The logarithm of a `RelaxedOneHotCategorical` draw: `log_softmax((logits + Gumbel noise) / temperature)`."""

    support = constraints.real_vector

    def __init__(
        self,
        temperature: Tensor | float,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(probs, logits, validate_args)
        self._keep_temperature(temperature, self._classes._param)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        noise = -(-self._uniforms(sample_shape, self.logits).log()).log()
        return ((self.logits + noise) / self.temperature).log_softmax(-1)

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        classes = self.event_shape[0]
        shares = (self.logits - value * self.temperature).log_softmax(-1)
        return shares.sum(-1) + (classes - 1) * self.temperature.log() + math.lgamma(classes)


class Relaxed(TransformedDistribution):
    """A `Tempered` distribution, taken from logits back to probabilities."""

    base_dist: LogitRelaxedBernoulli | ExpRelaxedCategorical

    @property
    def temperature(self) -> Tensor:
        """How soft the draws are. Near 0 they are almost discrete."""
        return self.base_dist.temperature

    @property
    def probs(self) -> Tensor:
        """The probabilities of the discrete choice."""
        return self.base_dist.probs

    @property
    def logits(self) -> Tensor:
        """The logits of the discrete choice."""
        return self.base_dist.logits


class RelaxedBernoulli(Relaxed):
    """A soft yes or no, between 0 and 1: `sigmoid((logits + logistic noise) / temperature)`."""

    arg_constraints: ClassVar = Trials.arg_constraints
    support = constraints.unit_interval

    def __init__(
        self,
        temperature: Tensor | float,
        probs: Tensor | float | None = None,
        logits: Tensor | float | None = None,
        validate_args: bool | None = None,
    ) -> None:
        base = LogitRelaxedBernoulli(temperature, probs, logits, validate_args)
        super().__init__(base, SigmoidTransform(), validate_args)


class RelaxedOneHotCategorical(Relaxed):
    """A soft one-hot vector, which sums to 1: `softmax((logits + Gumbel noise) / temperature)`."""

    arg_constraints: ClassVar = Tally.arg_constraints
    support = constraints.simplex

    def __init__(
        self,
        temperature: Tensor | float,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        base = ExpRelaxedCategorical(temperature, probs, logits, validate_args)
        super().__init__(base, ExpTransform(), validate_args)
