"""A bell with heavy tails."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar

from .. import where
from .._tensor import Tensor
from ..ops.operands import inexact
from . import constraints
from .chi2 import Chi2
from .distribution import Distribution
from .utils import broadcast_all

__all__ = ["StudentT"]


class StudentT(Distribution):
    """Student's t with `df` degrees of freedom: `loc + scale * z / sqrt(c / df)`, for a normal `z` and a `Chi2` `c`."""

    arg_constraints: ClassVar = {"df": constraints.positive, "loc": constraints.real, "scale": constraints.positive}
    support = constraints.real
    has_rsample = True

    def __init__(
        self,
        df: Tensor | float,
        loc: Tensor | float = 0.0,
        scale: Tensor | float = 1.0,
        validate_args: bool | None = None,
    ) -> None:
        self.df, self.loc, self.scale = broadcast_all(df, loc, scale)
        super().__init__(self.df.shape, (), validate_args)

    @property
    def mean(self) -> Tensor:
        return where(self.df > 1, self.loc, math.nan)

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return where(self.df > 2, self.scale**2 * self.df / (self.df - 2), where(self.df > 1, math.inf, math.nan))

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        z = inexact(self.df).new_empty(self._extended_shape(sample_shape)).normal_()
        return self.loc + self.scale * z * (self.df / Chi2(self.df, False).rsample(sample_shape)).sqrt()

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        z = (value - self.loc) / self.scale
        return -(self.df + 1) / 2 * (z**2 / self.df).log1p() - self._log_normaliser()

    def entropy(self) -> Tensor:
        half = self.df / 2
        return (half + 0.5) * ((half + 0.5).digamma() - half.digamma()) + self._log_normaliser()

    def _log_normaliser(self) -> Tensor:
        half = self.df / 2
        return (self.scale * (math.pi * self.df).sqrt()).log() + half.lgamma() - (half + 0.5).lgamma()
