"""What all distributions share: shapes, validation and printing."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import ClassVar, NoReturn, Self

import numpy as np

from .. import no_grad
from .._size import Size
from .._tensor import Tensor
from ..backend.arrays import Array
from ..backend.errors import how_to_convert
from ..core.basics import constant
from ..core.primitive import Primitive, Trait
from ..ops.checks import broadcasts_to
from .constraints import Constraint

__all__ = ["Distribution"]


def _require_fit(fits: Array, value: Array, subject: str, constraint: Constraint) -> None:
    if not fits.all():
        stray = constant(np.broadcast_to(value, fits.shape + value.shape[value.ndim - constraint.event_dim :])[~fits])[
            0
        ]
        hint = " A NaN from a model usually means that its training has diverged." * bool(stray.isnan().any())
        raise ValueError(
            f"The {subject} must be {constraint.explained()} ({constraint}), but found invalid values such as "
            f"{stray}.{hint}"
        )


_validate = Primitive("validate", _require_fit, Trait.CHECK | Trait.STACKS)


class Distribution:
    """A batch of probability distributions. A sample's shape is `sample_shape + batch_shape + event_shape`.

    Parameters are checked against `arg_constraints`, and values against `support`, unless `validate_args=False`.
    """

    arg_constraints: ClassVar[Mapping[str, Constraint]] = {}
    has_rsample = False
    has_enumerate_support = False
    _validate_args = True

    def __init__(
        self, batch_shape: Sequence[int] = (), event_shape: Sequence[int] = (), validate_args: bool | None = None
    ) -> None:
        self._batch_shape, self._event_shape = Size(batch_shape), Size(event_shape)
        self._validate_args = self._validate_args if validate_args is None else validate_args
        for name, value in self._parameters().items():
            self._require(f"parameter {name}", value, self.arg_constraints[name])

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        """Choose whether new distributions check their arguments, which takes time and waits for a GPU."""
        if value not in (True, False):
            raise ValueError(f"set_default_validate_args() takes True or False, but got {value!r}.")
        Distribution._validate_args = value

    @property
    def batch_shape(self) -> Size:
        """The shape of the batch, whose distributions are independent of each other."""
        return self._batch_shape

    @property
    def event_shape(self) -> Size:
        """The shape of one draw from one distribution."""
        return self._event_shape

    @property
    def support(self) -> Constraint | None:
        """The values that can be drawn, if they are known."""
        return None

    @property
    def mean(self) -> Tensor:
        """The expected value."""
        self._lacks("mean")

    @property
    def mode(self) -> Tensor:
        """The likeliest value, or NaN if there is no single one."""
        self._lacks("mode")

    @property
    def variance(self) -> Tensor:
        """The expected squared distance from the mean."""
        self._lacks("variance")

    @property
    def stddev(self) -> Tensor:
        """The square root of the variance."""
        return self.variance.sqrt()

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        """Random draws, through which no gradient flows."""
        with no_grad():
            return self.rsample(sample_shape)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        """Random draws, computed from noise and the parameters so that gradients reach the parameters."""
        self._lacks("rsample()", " Use sample(), and differentiate log_prob() of what it gives.")

    def log_prob(self, value: Tensor) -> Tensor:
        """The logarithm of the probability of `value`, or of the density there."""
        self._lacks("log_prob()")

    def cdf(self, value: Tensor) -> Tensor:
        """The probability of a draw no greater than `value`."""
        self._lacks("cdf()")

    def icdf(self, value: Tensor) -> Tensor:
        """The inverse of `cdf`: the quantile for the probability `value`."""
        self._lacks("icdf()")

    def entropy(self) -> Tensor:
        """The expected value of `-log_prob`."""
        self._lacks("entropy()")

    def perplexity(self) -> Tensor:
        """`exp(entropy)`: the number of equally likely outcomes that would be as uncertain."""
        return self.entropy().exp()

    def enumerate_support(self, expand: bool = True) -> Tensor:
        """Every possible value, along a new first dimension. Without `expand`, the batch's dimensions have size 1."""
        outcomes = self._outcomes()
        outcomes = outcomes.reshape(len(outcomes), *[1] * len(self.batch_shape), *self.event_shape)
        return outcomes.expand(self._extended_shape([len(outcomes)])) if expand else outcomes

    def expand(self, batch_shape: Sequence[int]) -> Self:
        """The same distribution over a larger batch. Its parameters are views of this one's."""
        if not broadcasts_to(self.batch_shape, tuple(batch_shape)):
            raise RuntimeError(f"A batch of shape {tuple(self.batch_shape)} cannot expand to {tuple(batch_shape)}.")
        expanded = copy.copy(self)
        for name, part in vars(self).items():
            if isinstance(part, Tensor | Distribution):
                shape = part.shape if isinstance(part, Tensor) else part.batch_shape
                setattr(expanded, name, part.expand((*batch_shape, *shape[len(self.batch_shape) :])))
        expanded._batch_shape = Size(batch_shape)
        return expanded

    def __repr__(self) -> str:
        parts = [f"{name}: {x if x.numel() == 1 else x.shape}" for name, x in self._parameters().items()]
        return f"{type(self).__name__}({', '.join(parts)})"

    def _parameters(self) -> dict[str, Tensor]:
        """The parameters that have been given, or computed so far."""
        return {name: value for name in self.arg_constraints if isinstance(value := vars(self).get(name), Tensor)}

    def _outcomes(self) -> Tensor:
        """The possible values of one distribution in the batch."""
        self._lacks("enumerate_support()")

    def _extended_shape(self, sample_shape: Sequence[int] = ()) -> Size:
        if isinstance(sample_shape, int):
            raise TypeError(f"A sample's shape is a tuple. Write sample(({sample_shape},)) for {sample_shape} draws.")
        return Size((*sample_shape, *self.batch_shape, *self.event_shape))

    def _validate_sample(self, value: Tensor) -> None:
        if not self._validate_args:
            return
        name, full, event = type(self).__name__, self._extended_shape(), self.event_shape
        if not isinstance(value, Tensor):
            remedy = how_to_convert(value)
            raise ValueError(f"{name} expects a Tensor, but got {type(value).__name__}.{remedy}")
        clash = any(1 not in sizes and sizes[0] != sizes[1] for sizes in zip(value.shape[::-1], full[::-1]))
        if clash or (event and value.shape[-len(event) :] != event):
            raise ValueError(
                f"A value of shape {tuple(value.shape)} does not suit a {name} with batch shape "
                f"{tuple(self.batch_shape)} and event shape {tuple(event)}."
            )
        if (support := self.support) is not None:
            self._require("value", value, support)

    def _require(self, what: str, value: Tensor, constraint: Constraint) -> None:
        if self._validate_args:
            _validate(constraint.check(value.detach()), value, f"{what} of {type(self).__name__}", constraint)

    def _lacks(self, what: str, remedy: str = "") -> NoReturn:
        raise NotImplementedError(f"{type(self).__name__} has no {what}.{remedy}")
