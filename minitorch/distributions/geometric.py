"""Waiting for a success."""

from __future__ import annotations

from collections.abc import Sequence

from .. import finfo, where, zeros_like
from .._tensor import Tensor
from . import constraints
from ._chances import Trials
from .utils import softplus

__all__ = ["Geometric"]


class Geometric(Trials):
    """The number of failures before the first success: `k` has probability `(1 - probs)^k * probs`."""

    support = constraints.nonnegative_integer

    def __init__(
        self,
        probs: Tensor | float | None = None,
        logits: Tensor | float | None = None,
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(probs, logits, validate_args)
        if probs is not None:
            self._require("parameter probs", self.probs, constraints.positive)

    @property
    def mean(self) -> Tensor:
        return 1 / self.probs - 1

    @property
    def mode(self) -> Tensor:
        return zeros_like(self.probs)

    @property
    def variance(self) -> Tensor:
        return self.mean / self.probs

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        noise = self._param.new_empty(self._extended_shape(sample_shape)).uniform_(finfo(self._param.dtype).tiny, 1)
        return (noise.log() / (-self.probs.detach()).log1p()).floor()

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        return value * (-where(value == 0, 0, self.probs)).log1p() + self.probs.log()

    def entropy(self) -> Tensor:
        return softplus(-self.logits) + self.mean * softplus(self.logits)
