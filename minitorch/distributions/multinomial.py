"""Counting choices."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .. import where
from .._tensor import Tensor
from . import constraints
from .binomial import Binomial
from .categorical import Tally

__all__ = ["Multinomial"]


class Multinomial(Tally):
    """How often each class comes up in `total_count` draws from a `Categorical`."""

    def __init__(
        self,
        total_count: int = 1,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if not isinstance(total_count, int):
            raise NotImplementedError(f"Multinomial takes one int as total_count, but got {total_count!r}.")
        self.total_count = total_count
        super().__init__(probs, logits, validate_args)

    @property
    def support(self) -> constraints.Constraint:
        return constraints.multinomial(self.total_count)

    @property
    def mean(self) -> Tensor:
        return self.total_count * self.probs

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._counted(self._classes.sample((self.total_count, *sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        orders = (value.sum(-1) + 1).lgamma() - (value + 1).lgamma().sum(-1)
        return orders + (value * where((value == 0) & self.logits.isinf(), 0, self.logits)).sum(-1)

    def entropy(self) -> Tensor:
        # Only the expected log-factorials of the counts have no closed form. Each count alone is binomial.
        marginal = Binomial(self.total_count, self.probs, validate_args=False)
        counts = marginal.enumerate_support(expand=False)
        factorials = (marginal.log_prob(counts).exp() * (counts + 1).lgamma()).sum((0, -1))
        return self.total_count * self._classes.entropy() + factorials - math.lgamma(self.total_count + 1)
