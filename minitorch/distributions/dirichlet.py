"""Random probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from .. import arange, finfo, where, xlogy
from .._tensor import Tensor
from ..ops.operands import inexact
from . import constraints
from ._gamma_draws import standard_gamma
from .distribution import Distribution
from .utils import broadcast_all

__all__ = ["Dirichlet"]


class Dirichlet(Distribution):
    """Vectors of probabilities, with a density proportional to the product of `x^(concentration - 1)`."""

    arg_constraints: ClassVar = {"concentration": constraints.independent(constraints.positive, 1)}
    support = constraints.simplex
    has_rsample = True

    def __init__(self, concentration: Tensor, validate_args: bool | None = None) -> None:
        (self.concentration,) = broadcast_all(concentration)
        if not self.concentration.ndim:
            raise ValueError("Dirichlet needs a last dimension with an entry for each class, but got one number.")
        super().__init__(concentration.shape[:-1], concentration.shape[-1:], validate_args)

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.concentration.sum(-1, True)

    @property
    def mode(self) -> Tensor:
        excess = (self.concentration - 1).clamp(min=0)
        first_corner = arange(self.event_shape[0], device=excess.device) == 0  # one of the peaks, if all corners are
        return where((self.concentration < 1).all(-1, True), first_corner, excess / excess.sum(-1, True))

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.mean) / (self.concentration.sum(-1, True) + 1)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        draws = standard_gamma(self.concentration.expand(self._extended_shape(sample_shape)))
        dtype = inexact(self.concentration).dtype
        return (draws / draws.sum(-1, True)).clamp(finfo(dtype).tiny, 1 - finfo(dtype).eps / 2).to(dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        return xlogy(self.concentration - 1, value).sum(-1) - self._log_normaliser()

    def entropy(self) -> Tensor:
        return self._log_normaliser() - ((self.concentration - 1) * self._expected_logs()).sum(-1)

    def _log_normaliser(self) -> Tensor:
        return self.concentration.lgamma().sum(-1) - self.concentration.sum(-1).lgamma()

    def _expected_logs(self) -> Tensor:
        return self.concentration.digamma() - self.concentration.sum(-1, True).digamma()
