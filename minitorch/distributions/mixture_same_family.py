"""Mixtures."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from .._tensor import Tensor
from ..ops.checks import broadcasts_to
from .categorical import Categorical
from .distribution import Distribution

__all__ = ["MixtureSameFamily"]


class MixtureSameFamily(Distribution):
    """A draw from one of the components in the last batch dimension, which a `Categorical` chooses."""

    def __init__(
        self, mixture_distribution: Categorical, component_distribution: Distribution, validate_args: bool | None = None
    ) -> None:
        batch = component_distribution.batch_shape
        if not isinstance(mixture_distribution, Categorical):
            raise ValueError(f"A Categorical must choose the component, but got {type(mixture_distribution).__name__}.")
        weights = mixture_distribution.logits.shape
        if weights[-1:] != batch[-1:] or not broadcasts_to(weights, batch):
            raise ValueError(f"Weights of shape {tuple(weights)} do not suit a batch of {tuple(batch)} components.")
        self.mixture_distribution, self.component_distribution = mixture_distribution, component_distribution
        super().__init__(batch[:-1], component_distribution.event_shape, validate_args)

    @property
    def mean(self) -> Tensor:
        return self._averaged(self.component_distribution.mean)

    @property
    def variance(self) -> Tensor:
        offsets = self.component_distribution.mean - self.mean.unsqueeze(self._axis)
        return self._averaged(self.component_distribution.variance + offsets**2)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        choices = self.mixture_distribution.expand(self.batch_shape).sample(sample_shape)
        draws = self.component_distribution.sample(sample_shape)
        return draws.take_along_dim(choices.reshape(*choices.shape, *[1] * -self._axis), self._axis).squeeze(self._axis)

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        each = self.component_distribution.log_prob(value.unsqueeze(self._axis))
        return (each + self.mixture_distribution.logits.log_softmax(-1)).logsumexp(-1)

    def cdf(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        return self._averaged(self.component_distribution.cdf(value.unsqueeze(self._axis)))

    def expand(self, batch_shape: Sequence[int]) -> Self:
        components = self.component_distribution.expand((*batch_shape, self.mixture_distribution.param_shape[-1]))
        return type(self)(self.mixture_distribution.expand(batch_shape), components, self._validate_args)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(\n  {self.mixture_distribution},\n  {self.component_distribution})"

    @property
    def _axis(self) -> int:
        """Where the components lie in a draw from them all."""
        return -1 - len(self.event_shape)

    def _averaged(self, values: Tensor) -> Tensor:
        weights = self.mixture_distribution.probs
        return (values * weights.reshape(*weights.shape, *[1] * len(self.event_shape))).sum(self._axis)
