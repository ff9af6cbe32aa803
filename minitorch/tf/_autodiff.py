"""Gradients, asked for and defined in TensorFlow's way."""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable, Sequence
from typing import Any

import minitorch as mt

from ..autograd.gradients import as_dense
from ..core.graph import Node
from ..core.indexed import SparseRows
from ._convert import published, to_native, unwrapped
from ._spelling import Axes, Data, Dense, Given, spelled

__all__ = [
    "GradientTape",
    "UnconnectedGradients",
    "clip_by_global_norm",
    "clip_by_norm",
    "custom_gradient",
    "stop_gradient",
]


class UnconnectedGradients(enum.Enum):
    """What a tape answers for a source that the target does not depend on."""

    NONE = "none"
    ZERO = "zero"


def _publishing(method: Callable[..., Any]) -> Any:
    return functools.wraps(method)(lambda *args, **kwargs: published(method(*args, **kwargs)))


class GradientTape(mt.GradientTape):
    """`minitorch.GradientTape`, answering with TensorFlow's tensors."""

    gradient = _publishing(mt.GradientTape.gradient)
    jacobian = _publishing(mt.GradientTape.jacobian)
    batch_jacobian = _publishing(mt.GradientTape.batch_jacobian)

    def _backward(
        self, targets: Sequence[mt.Tensor], weights: Sequence[object], sources: Sequence[Node | None]
    ) -> list[mt.Tensor | SparseRows | None]:
        # The vjps count on minitorch's operators, so the pass must start from its own tensors.
        seeds = [mt.ones_like(to_native(y)) if w is None else unwrapped(w) for y, w in zip(targets, weights)]
        return [None if found is None else as_dense(found) for found in super()._backward(targets, seeds, sources)]


@spelled
def stop_gradient(input: Data) -> mt.Tensor:
    """The same values, through which no gradient flows."""
    return input.detach()


@spelled
def clip_by_norm(t: Dense, clip_norm: float, axes: Axes = None) -> mt.Tensor:
    """`t`, scaled down where its Euclidean norm over `axes` is above `clip_norm`."""
    return t * clip_norm / mt.linalg.vector_norm(t, dim=axes, keepdim=True).clamp_min(clip_norm)


@spelled
def clip_by_global_norm(t_list: Given, clip_norm: float) -> tuple[list[mt.Tensor | None], mt.Tensor]:
    """The tensors, scaled down together if their joint norm is above `clip_norm`, and that norm. None stays None."""
    tensors = [None if each is None else to_native(each) for each in t_list]
    norm = mt.linalg.vector_norm(mt.cat([each.flatten() for each in tensors if each is not None]))
    scale = clip_norm / norm.clamp_min(clip_norm)
    return [None if each is None else each * scale for each in tensors], norm


class _Custom(mt.autograd.Function):
    @staticmethod
    def forward(ctx: Any, function: Callable[..., Any], *inputs: mt.Tensor) -> Any:
        result, ctx.vjp = function(*published(inputs))
        return tuple(map(to_native, result)) if isinstance(result, list | tuple) else to_native(result)

    @staticmethod
    def backward(ctx: Any, *upstream: mt.Tensor) -> Any:
        found = ctx.vjp(*published(upstream))
        found = found if isinstance(found, list | tuple) else [found]
        return None, *(None if gradient is None else to_native(gradient) for gradient in found)


def custom_gradient(f: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a function that returns its result, and a function from that result's gradient to its arguments'."""

    @functools.wraps(f)
    def call(*args: Any, **kwargs: Any) -> Any:
        arguments = list(map(to_native, args))

        def forward(*inputs: mt.Tensor) -> Any:
            with GradientTape() as tape:
                result = f(*inputs, **kwargs)
            if tape.watched_variables():
                raise NotImplementedError(f"{f.__name__}() has a custom gradient, so pass its variables as arguments.")
            return result

        return published(_Custom.apply(forward, *arguments))

    return call
