"""One random probability."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from .. import stack
from .._tensor import Tensor
from . import constraints
from .dirichlet import Dirichlet
from .distribution import Distribution
from .utils import broadcast_all

__all__ = ["Beta"]


class Beta(Distribution):
    """The distribution whose density is proportional to `x^(concentration1 - 1) * (1 - x)^(concentration0 - 1)`."""

    arg_constraints: ClassVar = {"concentration1": constraints.positive, "concentration0": constraints.positive}
    support = constraints.unit_interval
    has_rsample = True

    def __init__(
        self, concentration1: Tensor | float, concentration0: Tensor | float, validate_args: bool | None = None
    ) -> None:
        self._pair = Dirichlet(stack(broadcast_all(concentration1, concentration0), -1), validate_args=False)
        super().__init__(self._pair.batch_shape, (), validate_args)
        self._require("concentrations", self._pair.concentration, constraints.positive)

    @property
    def concentration1(self) -> Tensor:
        """The weight on 1, often called alpha."""
        return self._pair.concentration[..., 0]

    @property
    def concentration0(self) -> Tensor:
        """The weight on 0, often called beta."""
        return self._pair.concentration[..., 1]

    @property
    def mean(self) -> Tensor:
        return self._pair.mean[..., 0]

    @property
    def mode(self) -> Tensor:
        return self._pair.mode[..., 0]

    @property
    def variance(self) -> Tensor:
        return self._pair.variance[..., 0]

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._pair.rsample(sample_shape)[..., 0]

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        return self._pair.log_prob(stack([value, 1 - value], -1))

    def entropy(self) -> Tensor:
        return self._pair.entropy()
