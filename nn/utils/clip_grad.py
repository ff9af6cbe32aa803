"""Limiting the size of gradients, between `backward` and the optimizer's step."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator

import numpy as np

from minitorch._tensor import Tensor
from minitorch.backend import devices
from minitorch.backend.arrays import Array
from minitorch.core.indexed import SparseRows
from minitorch.core.mutation import writable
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

    Here and in the other functions of this file, `foreach` is a hint about speed that changes nothing.
    """
    grads = _gradients(parameters)
    total = get_total_norm(grads, norm_type, error_if_nonfinite)
    _scale(grads, max_norm, total)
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
    _scale(_gradients(parameters), max_norm, total_norm)


def get_total_norm(
    tensors: Tensor | Iterable[Tensor],
    norm_type: float | str = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """The norm of the tensors, taken as one vector."""
    arrays = [each._array for each in ([tensors] if isinstance(tensors, Tensor) else tensors)]
    if not arrays:
        return tensor(0.0)
    total = _norm(arrays, float(norm_type))
    if error_if_nonfinite and not total.isfinite():
        raise RuntimeError(
            f"The gradients have the non-finite norm {total.item()}, so they cannot be clipped. Find its source with "
            "autograd.detect_anomaly(), or pass error_if_nonfinite=False."
        )
    return total


@np.errstate(all="ignore")
def _norm(arrays: list[Array], order: float) -> Tensor:
    if order == 2 and all(type(array) is np.ndarray and array.dtype.char in "fd" for array in arrays):
        return wrap(np.asarray(np.sqrt(sum(np.vdot(array, array) for array in arrays))))  # one quick pass over each
    place = devices.device_of(arrays[0])
    return vector_norm(stack([vector_norm(wrap(array), order).to(place) for array in arrays]), order)


@np.errstate(all="ignore")
def _scale(grads: list[Tensor], max_norm: float, total: Tensor) -> None:
    factor = devices.run_beside(total._array, lambda: np.minimum(float(max_norm) / (total._array + 1e-6), 1))
    if total.is_cpu and factor == 1:  # on a GPU, looking would mean waiting
        return
    for grad in grads:
        array = writable(grad)
        devices.run_beside(array, array.__imul__, factor if total.is_cpu else devices.move(factor, grad.device))


def _gradients(parameters: Tensor | Iterable[Tensor]) -> list[Tensor]:
    """The gradients. For a sparse one, its values once those for the same row are added up."""
    params = [parameters] if isinstance(parameters, Tensor) else list(parameters)
    if not params and isinstance(parameters, Iterator):
        warnings.warn("There is nothing to clip: the generator of parameters is empty or used up.", stacklevel=3)
    grads = []
    for param in params:
        if isinstance(param._grad, SparseRows):
            rows, values = param._grad.coalesced()
            param._grad = SparseRows(values.copy(), rows, param._grad.shape, distinct=True)
            grads.append(wrap(param._grad.values))
        elif param._grad is not None:
            grads.append(param._grad)
    return grads
