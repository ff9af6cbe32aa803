"""One choice among several."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar

from .. import arange, broadcast_shapes, finfo, multinomial, ones_like
from .._size import Size
from .._tensor import Tensor
from . import constraints
from ._chances import Chances
from .distribution import Distribution
from .utils import broadcast_all

__all__ = ["Categorical"]


class Categorical(Chances):
    """A class number, drawn in proportion to the last dimension of `probs` or of `exp(logits)`."""

    arg_constraints: ClassVar = {"probs": constraints.simplex, "logits": constraints.real_vector}
    has_enumerate_support = True
    _is_binary = False

    def __init__(
        self, probs: Tensor | None = None, logits: Tensor | None = None, validate_args: bool | None = None
    ) -> None:
        (given,) = broadcast_all(self._one_of(probs, logits))
        if not given.ndim:
            raise ValueError("Categorical needs a last dimension with an entry for each class, but got one number.")
        self._keep(given - given.logsumexp(-1, True) if probs is None else given / given.sum(-1, True), probs is None)
        super().__init__(given.shape[:-1], (), validate_args)

    @property
    def support(self) -> constraints.Constraint:
        return constraints.integer_interval(0, self.param_shape[-1] - 1)

    @property
    def mean(self) -> Tensor:
        """NaN, since classes are names rather than amounts."""
        return self._param.new_full(self.batch_shape, math.nan)

    @property
    def mode(self) -> Tensor:
        return self.probs.argmax(-1)

    @property
    def variance(self) -> Tensor:
        return self.mean

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        shape = self._extended_shape(sample_shape)
        rows = self.probs.detach().reshape(-1, self.param_shape[-1])
        return multinomial(rows, math.prod(sample_shape), replacement=True).t().reshape(shape)

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        shape = broadcast_shapes(value.shape, self.batch_shape)
        logits = self.logits if shape == self.batch_shape else self.logits.expand(*shape, -1)
        return logits.gather(-1, value.long().expand(shape).unsqueeze(-1)).squeeze(-1)

    def entropy(self) -> Tensor:
        finite = self.logits.clamp(min=finfo(self._param.dtype).min)  # so that an impossible class adds 0
        return -(self.probs * finite).sum(-1)

    def _outcomes(self) -> Tensor:
        return arange(self.param_shape[-1], device=self._param.device)


class Tally(Distribution):
    """A distribution over vectors that count how often each class was drawn."""

    arg_constraints: ClassVar = Categorical.arg_constraints

    def __init__(
        self, probs: Tensor | None = None, logits: Tensor | None = None, validate_args: bool | None = None
    ) -> None:
        self._classes = Categorical(probs, logits, validate_args)
        super().__init__(self._classes.batch_shape, self.param_shape[-1:], validate_args)

    @property
    def probs(self) -> Tensor:
        """The probability of each class."""
        return self._classes.probs

    @property
    def logits(self) -> Tensor:
        """The logarithms of `probs`."""
        return self._classes.logits

    @property
    def param_shape(self) -> Size:
        """The shape of `probs` and of `logits`."""
        return self._classes.param_shape

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.probs)

    def _counted(self, draws: Tensor) -> Tensor:
        """How often each class occurs along the first dimension of `draws`."""
        counts = draws.new_zeros(*draws.shape[1:], *self.event_shape)
        places = draws.movedim(0, -1)
        return counts.scatter_add(-1, places, ones_like(places)).to(self.probs.dtype)
