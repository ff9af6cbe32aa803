"""Preparing the parameters of distributions."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable
from typing import Any, TypeVar

from .. import broadcast_tensors, enable_grad, finfo, get_default_dtype, logaddexp, tensor, zeros_like
from .._tensor import Tensor
from ..backend.errors import how_to_convert
from ..backend.namespaces import publish

__all__ = ["broadcast_all", "clamp_probs", "lazy_property", "logits_to_probs", "probs_to_logits"]

T = TypeVar("T")


def lazy_property(method: Callable[[Any], T]) -> functools.cached_property[T]:
    """An attribute computed on first use. It keeps its history even if that use is under `no_grad`."""

    @functools.wraps(method)
    def recorded(self: object) -> T:
        with enable_grad():
            return method(self)

    return functools.cached_property(recorded)


def broadcast_all(*values: Tensor | float) -> tuple[Tensor, ...]:
    """Tensors and numbers as tensors of one shape. Numbers take the dtype and device of the first tensor."""
    for value in values:
        if not isinstance(value, Tensor | numbers.Number):
            raise ValueError(
                f"A distribution's parameters are tensors or numbers, but got {type(value).__name__}."
                + how_to_convert(value)
            )
    model = next((value for value in values if isinstance(value, Tensor)), None)
    dtype = model.dtype if model is not None and model.is_floating_point() else get_default_dtype()
    device = None if model is None else model.device
    tensors = tuple(x if isinstance(x, Tensor) else tensor(x, dtype=dtype, device=device) for x in values)
    return tensors if len({x.shape for x in tensors}) == 1 else tuple(broadcast_tensors(*tensors))


def clamp_probs(probs: Tensor) -> Tensor:
    """Probabilities kept just inside 0 and 1, so that their logarithms and odds are finite."""
    margin = finfo(probs.dtype).eps
    return probs.clamp(margin, 1 - margin)


def probs_to_logits(probs: Tensor, is_binary: bool = False) -> Tensor:
    """`log(p)`, or for yes-or-no events the log-odds `log(p / (1 - p))`."""
    inside = clamp_probs(probs)
    return inside.log() - (-inside).log1p() if is_binary else inside.log()


def logits_to_probs(logits: Tensor, is_binary: bool = False) -> Tensor:
    """The softmax of the last dimension, or for yes-or-no events the sigmoid."""
    return logits.sigmoid() if is_binary else logits.softmax(-1)


def softplus(x: Tensor) -> Tensor:
    """`log(1 + exp(x))`. For log-odds `x`, this is `-log(1 - p)`, and `softplus(-x)` is `-log(p)`."""
    return logaddexp(zeros_like(x), x)


def last_dimensions(x: Tensor, count: int) -> Tensor:
    """`x` with its last `count` dimensions merged into one, ready to be reduced."""
    return x.flatten(-count) if count else x.unsqueeze(-1)


publish(__name__)
