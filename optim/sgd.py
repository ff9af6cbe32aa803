"""Stochastic gradient descent."""

from __future__ import annotations

from collections.abc import Sequence

from minitorch._tensor import Tensor
from minitorch.backend.arrays import Array
from minitorch.core.indexed import SparseRows, rows_to_update
from minitorch.core.state import Value
from minitorch.kernels.optim.updates import momentum_step, sgd_step
from minitorch.ops.creation.factories import tensor

from ._elementwise import ElementwiseOptimizer, Settings, buffer, state_of, update
from ._groups import Params, Rate, State, checked

__all__ = ["SGD"]


_FLAGS = tensor(False, device="cpu"), tensor(True, device="cpu")  # as tensors, which a trace does not freeze


def _fused(param: Array, grad: Array, velocity: Array | None, is_first: Array | None, settings: Settings) -> None:
    """`SGD._update` by a kernel."""
    if velocity is None:
        sgd_step(param, grad, settings.lr, settings.weight_decay)
    else:
        gain = 1 if is_first else 1 - settings.dampening
        momentum_step(
            param, grad, velocity, settings.lr, settings.weight_decay, settings.momentum, gain, settings.nesterov
        )


@update("sgd_rows")
def _update_rows(param: Value, rows: Value, grad: Value, settings: Settings) -> None:
    param[rows] -= settings.lr * grad


class SGD(ElementwiseOptimizer):
    """`param -= lr * grad`, or with `momentum` a step along a running sum of the gradients.

        g = grad + weight_decay * param
        v = momentum * v + (1 - dampening) * g    # v = g at the first step, and without momentum
        param -= lr * v

    Args:
        params: The tensors to update, or dicts that hold "params" and settings of their own.
        lr: The learning rate.
        momentum: How much of the running sum each step keeps, often 0.9.
        dampening: How much of each new gradient stays out of that sum.
        weight_decay: The strength of the L2 penalty, which pulls the parameters toward 0.
        nesterov: Whether to step along `g + momentum * v` in place of `v`. It needs a momentum, and no dampening.
        maximize: Whether to go up the gradient rather than down.
        foreach, fused: Hints about speed that change nothing.
        differentiable: Not supported: leave it False.

    Example:
        >>> x = torch.tensor([1.0, 10.0], requires_grad=True)
        >>> optimizer = optim.SGD([x], lr=0.1)
        >>> (x**2).sum().backward()
        >>> optimizer.step()
        >>> x
        tensor([0.8000, 8.0000], requires_grad=True)
    """

    _shaped_state = ("momentum_buffer",)

    def __init__(
        self,
        params: Params,
        lr: Rate = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        if nesterov and (not momentum or dampening):
            raise ValueError("nesterov=True needs a momentum, and no dampening.")
        defaults = checked(
            lr=lr,
            momentum=momentum,
            dampening=dampening,
            weight_decay=weight_decay,
            nesterov=nesterov,
            maximize=maximize,
            foreach=foreach,
            differentiable=differentiable,
            fused=fused,
        )
        super().__init__(params, defaults)

    def _advance(self, state: State, param: Tensor, settings: Settings) -> Sequence[Tensor | None]:
        if not settings.momentum:
            return None, None
        is_first = _FLAGS[state.get("momentum_buffer") is None]
        return buffer(state, "momentum_buffer", param), is_first

    @update("sgd", fused=_fused)
    @staticmethod
    def _update(param: Value, grad: Value, velocity: Value | None, is_first: Value | None, settings: Settings) -> None:
        """Gradient descent, with momentum as in Sutskever and others (2013), but with the rate applied last."""
        grad = grad + settings.weight_decay * param
        if velocity is not None:
            velocity[...] = grad if is_first else settings.momentum * velocity + (1 - settings.dampening) * grad
            grad = grad + settings.momentum * velocity if settings.nesterov else velocity
        param -= settings.lr * grad

    def _step_rows(self, param: Tensor, grad: SparseRows, settings: Settings) -> None:
        if settings.momentum or settings.weight_decay:  # either moves every row
            self._update(param, grad.dense(), *state_of(self, param, settings), settings)
        else:
            _update_rows(param, *rows_to_update(grad), settings)
