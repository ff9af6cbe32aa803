"""Functions of random draws."""

from __future__ import annotations

from collections.abc import Sequence

from .. import no_grad
from .._tensor import Tensor
from . import constraints
from .distribution import Distribution
from .transforms import Transform
from .utils import last_dimensions

__all__ = ["TransformedDistribution"]


class TransformedDistribution(Distribution):
    """Draws from `base_distribution`, passed through `transforms` in turn: `p(y) = p(x) / |dy/dx|`."""

    def __init__(
        self,
        base_distribution: Distribution,
        transforms: Transform | Sequence[Transform],
        validate_args: bool | None = None,
    ) -> None:
        self.transforms = list(transforms) if isinstance(transforms, Sequence) else [transforms]
        shape: tuple[int, ...] = base_distribution._extended_shape()
        for transform in self.transforms:
            if not isinstance(transform, Transform):
                raise ValueError(f"transforms must be a Transform or a list of them, but got {transform!r}.")
            shape = transform.forward_shape(shape)
        batch = shape[: len(shape) - len(base_distribution.event_shape)]
        self.base_dist = (
            base_distribution if batch == base_distribution.batch_shape else base_distribution.expand(batch)
        )
        self.has_rsample = base_distribution.has_rsample
        super().__init__(batch, base_distribution.event_shape, validate_args)

    @property
    def support(self) -> constraints.Constraint | None:
        if not self.transforms:
            return self.base_dist.support
        values, dimensions = self.transforms[-1].codomain, len(self.event_shape)
        return constraints.independent(values, dimensions) if dimensions else values

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        with no_grad():
            return self._forward(self.base_dist.sample(sample_shape))

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._forward(self.base_dist.rsample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        stretch: Tensor | int = 0
        for transform in self.transforms[::-1]:
            source = transform.inv(value)
            logs = transform.log_abs_det_jacobian(source, value)
            value, stretch = source, stretch + last_dimensions(logs, len(self.event_shape)).sum(-1)
        return self.base_dist.log_prob(value) - stretch

    def cdf(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        for transform in self.transforms[::-1]:
            value = transform.inv(value)
        return self._oriented(self.base_dist.cdf(value))

    def icdf(self, value: Tensor) -> Tensor:
        return self._forward(self.base_dist.icdf(self._oriented(value)))

    def _forward(self, value: Tensor) -> Tensor:
        for transform in self.transforms:
            value = transform(value)
        return value

    def _oriented(self, p: Tensor) -> Tensor:
        """`p`, or `1 - p` where the transforms together reverse the order."""
        for transform in self.transforms:
            p = transform.sign * p + (1 - transform.sign) / 2
        return p
