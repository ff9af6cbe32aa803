"""One choice among several, as a vector."""

from __future__ import annotations

from collections.abc import Sequence

from .. import eye
from .._tensor import Tensor
from . import constraints
from .categorical import Tally

__all__ = ["OneHotCategorical", "OneHotCategoricalStraightThrough"]


class OneHotCategorical(Tally):
    """A `Categorical` whose draws are vectors of zeros with a 1 at the chosen class."""

    support = constraints.one_hot
    has_enumerate_support = True

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Tensor:
        return self._counted(self._classes.mode[None])

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._counted(self._classes.sample(sample_shape)[None])

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        return self._classes.log_prob(value.argmax(-1))

    def entropy(self) -> Tensor:
        return self._classes.entropy()

    def _outcomes(self) -> Tensor:
        return eye(self.param_shape[-1], dtype=self.probs.dtype, device=self.probs.device)


class OneHotCategoricalStraightThrough(OneHotCategorical):
    """A `OneHotCategorical` whose `rsample` passes gradients on as if it had returned `probs`."""

    has_rsample = True

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.probs - self.probs.detach() + self.sample(sample_shape)
