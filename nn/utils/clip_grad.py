"""Limiting the size of gradients, between `backward` and the optimizer's step."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from minitorch._tensor import Tensor
from minitorch._tensor.gradients import members, values_of
from minitorch.backend.arrays import Array
from minitorch.backend.devices import device_of, move, on_host, run_beside
from minitorch.core.indexed import SparseRows
from minitorch.core.primitive import Primitive, Trait, effect
from minitorch.core.state import wrap
from minitorch.linalg import vector_norm
from minitorch.ops.creation.factories import tensor
from minitorch.ops.shape.join import stack

__all__ = ["clip_grad_norm", "clip_grad_norm_", "clip_grad_value_", "clip_grads_with_norm_", "get_total_norm"]


def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: float | str = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """Scale the gradients so that their norm, taken as one vector, is at most `max_norm`. Return the norm before.

        grad *= min(1, max_norm / (norm + 1e-6))

    Args:
        parameters: The tensors whose `.grad` is scaled, in place. Call this between `backward` and `step`.
        max_norm: The largest norm to let through.
        norm_type: The p of the p-norm, or "inf" for the largest magnitude.
        error_if_nonfinite: Whether a norm that is NaN or infinite raises an error.
        foreach: Here and in the other functions of this file, a hint about speed that changes nothing.

    Shape:
        Gradients of any shapes -> ()

    Example:
        >>> x = torch.zeros(2, requires_grad=True)
        >>> x.grad = torch.tensor([3.0, 4.0])
        >>> nn.utils.clip_grad_norm_([x], max_norm=1.0), x.grad
        (tensor(5.), tensor([0.6000, 0.8000]))
    """
    grads = _gradients(parameters)
    total = get_total_norm(grads, norm_type, error_if_nonfinite)
    _scale(grads, float(max_norm), total)
    return total


clip_grad_norm = clip_grad_norm_  # its older name


def clip_grad_value_(parameters: Tensor | Iterable[Tensor], clip_value: float, foreach: bool | None = None) -> None:
    """Clamp each element of the gradients between `-clip_value` and `clip_value`."""
    for grad in _gradients(parameters):
        grad.detach().clamp_(-float(clip_value), float(clip_value))


def clip_grads_with_norm_(
    parameters: Tensor | Iterable[Tensor], max_norm: float, total_norm: Tensor, foreach: bool | None = None
) -> None:
    """Multiply the gradients by `min(1, max_norm / (total_norm + 1e-6))`."""
    _scale(_gradients(parameters), float(max_norm), total_norm)


def get_total_norm(
    tensors: Tensor | Iterable[Tensor],
    norm_type: float | str = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """The norm of the tensors, taken as one vector."""
    parts, order = [tensors] if isinstance(tensors, Tensor) else list(tensors), float(norm_type)
    if not parts:
        return tensor(0.0)
    if order == 2 and all(on_host(part._array) and part._array.dtype.char in "fd" for part in parts):
        total = _euclidean_norm(*parts)
    else:
        total = vector_norm(stack([vector_norm(part.detach(), order).to(parts[0].device) for part in parts]), order)
    if error_if_nonfinite:
        _check_finite(total)
    return total


def _require_finite(total: Array) -> None:
    if not np.isfinite(total):
        raise RuntimeError(
            f"The gradients have the non-finite norm {total.item()}, so they cannot be clipped. Find its source with "
            "autograd.detect_anomaly(), or pass error_if_nonfinite=False."
        )


def _scale_down(grads: Sequence[Array], max_norm: float, total: Array) -> None:
    factor = run_beside(total, lambda: np.minimum(max_norm / (total + 1e-6), 1))
    if not on_host(total) or factor != 1:  # on a GPU, looking would mean waiting
        for grad in grads:
            run_beside(grad, grad.__imul__, factor if on_host(total) else move(factor, device_of(grad)))


_euclidean_norm = Primitive("euclidean_norm", lambda *parts: np.sqrt(sum(map(np.vdot, parts, parts))))
_check_finite = Primitive("check_finite_norm", _require_finite, Trait.CHECK)
_scale = Primitive("clip_to_norm", _scale_down, Trait.NESTED, writes=["grads"])


def _gradients(parameters: Tensor | Iterable[Tensor]) -> tuple[Tensor, ...]:
    params = [values_of(each) for each in members(parameters)]
    if not params and isinstance(parameters, Iterator):
        warnings.warn("There is nothing to clip: the generator of parameters is empty or used up.", stacklevel=3)
    return tuple([grad for grad in _stored_gradients(params) if grad is not None])


@effect
def _stored_gradients(params: Sequence[Tensor]) -> list[Tensor | None]:
    """Each `.grad`. For a sparse one, its values once those for the same row are added up."""
    grads = []
    for param in params:
        if isinstance(grad := param._grad, SparseRows):
            rows, values = grad.coalesced()
            grad = wrap(values.copy())
            param._grad = SparseRows(grad._array, rows, param._array.shape, distinct=True)
        grads.append(grad)
    return grads
