"""Distributions that take their probabilities either as they are or as logits."""

from __future__ import annotations

from typing import ClassVar

from .._size import Size
from .._tensor import Tensor
from . import constraints
from .distribution import Distribution
from .utils import broadcast_all, lazy_property, logits_to_probs, probs_to_logits


class Chances(Distribution):
    """Whichever of `probs` and `logits` was not given is computed on first use."""

    _is_binary: ClassVar[bool]
    _param: Tensor  # the one that was given

    def _one_of(self, probs: Tensor | float | None, logits: Tensor | float | None) -> Tensor | float:
        given = [each for each in (probs, logits) if each is not None]
        if len(given) != 1:
            raise ValueError(
                f"{type(self).__name__} takes either probs or logits, but got {'both' if given else 'neither'}."
            )
        return given[0]

    def _keep(self, given: Tensor, as_logits: bool) -> None:
        self._param = vars(self)["logits" if as_logits else "probs"] = given

    @lazy_property
    def probs(self) -> Tensor:
        """The probabilities."""
        return logits_to_probs(self.logits, self._is_binary)

    @lazy_property
    def logits(self) -> Tensor:
        """The log-odds of a yes-or-no event, or the logarithms of the probabilities of several."""
        return probs_to_logits(self.probs, self._is_binary)

    @property
    def param_shape(self) -> Size:
        """The shape of `probs` and of `logits`."""
        return self._param.shape


class Trials(Chances):
    """A distribution about trials that each succeed or fail."""

    arg_constraints: ClassVar = {"probs": constraints.unit_interval, "logits": constraints.real}
    _is_binary = True

    def __init__(
        self,
        probs: Tensor | float | None = None,
        logits: Tensor | float | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self._keep(broadcast_all(self._one_of(probs, logits))[0], probs is None)
        super().__init__(self._param.shape, (), validate_args)


class CountedTrials(Trials):
    """Trials with a `total_count`, which is broadcast against their chances."""

    def __init__(
        self,
        total_count: Tensor | float,
        probs: Tensor | float | None = None,
        logits: Tensor | float | None = None,
        validate_args: bool | None = None,
    ) -> None:
        counts, given = broadcast_all(total_count, self._one_of(probs, logits))
        self.total_count = counts.to(given.dtype)
        super().__init__(None if probs is None else given, None if logits is None else given, validate_args)
