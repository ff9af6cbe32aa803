"""Adam."""

from __future__ import annotations

from collections.abc import Sequence

from minitorch._tensor import Tensor
from minitorch.backend.arrays import Array
from minitorch.core.state import Value
from minitorch.kernels.optim.updates import adam_step

from ._elementwise import ElementwiseOptimizer, Settings, buffer, counted, update
from ._groups import Params, Rate, State, checked

__all__ = ["Adam"]


def _fused(
    param: Array, grad: Array, step: float, mean: Array, square: Array, peak: Array | None, settings: Settings
) -> None:
    """`Adam._update` by a kernel. Correcting `lr` and `eps` for the means' bias saves two passes over the arrays."""
    (beta1, beta2), decay = settings.betas, settings.weight_decay
    decay, shrink = (0, 1 - settings.lr * decay) if settings.decoupled_weight_decay else (decay, 1)
    correction = (1 - beta2**step) ** 0.5
    lr = settings.lr * correction / (1 - beta1**step)
    adam_step(param, grad, mean, square, peak, lr, decay, shrink, beta1, beta2, settings.eps * correction)


class Adam(ElementwiseOptimizer):
    """Steps along the running mean of the gradient, divided by the root of the running mean of its square.

    At step t, counted from 1, with `m` and `v` starting at 0:

        g = grad + weight_decay * param
        m = beta1 * m + (1 - beta1) * g
        v = beta2 * v + (1 - beta2) * g**2
        param -= lr * (m / (1 - beta1**t)) / (sqrt(v / (1 - beta2**t)) + eps)

    Args:
        params: The tensors to update, or dicts that hold "params" and settings of their own.
        lr: The learning rate: about how far an element moves while its gradient is steady.
        betas: `(beta1, beta2)`, how much of each running mean a step keeps.
        eps: Keeps the divisor above 0.
        weight_decay: The strength of the L2 penalty, which pulls the parameters toward 0.
        amsgrad: Whether to divide by the largest `v` so far, rather than the latest.
        maximize: Whether to go up the gradient rather than down.
        decoupled_weight_decay: Whether to decay as `AdamW` does.
        foreach, fused: Hints about speed that change nothing.
        capturable, differentiable: Not supported: leave them False.

    Example:
        >>> x = torch.tensor([1.0, 10.0], requires_grad=True)
        >>> optimizer = optim.Adam([x], lr=0.1)
        >>> (x**2).sum().backward()
        >>> optimizer.step()  # both move by lr, though their gradients differ
        >>> x
        tensor([0.9000, 9.9000], requires_grad=True)
    """

    _shaped_state = ("exp_avg", "exp_avg_sq", "max_exp_avg_sq")

    def __init__(
        self,
        params: Params,
        lr: Rate = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:
        defaults = checked(
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            amsgrad=amsgrad,
            maximize=maximize,
            foreach=foreach,
            capturable=capturable,
            differentiable=differentiable,
            fused=fused,
            decoupled_weight_decay=decoupled_weight_decay,
        )
        super().__init__(params, defaults)

    def _advance(self, state: State, param: Tensor, settings: Settings) -> Sequence[Tensor | None]:
        step, mean, square = counted(state), buffer(state, "exp_avg", param), buffer(state, "exp_avg_sq", param)
        return step, mean, square, buffer(state, "max_exp_avg_sq", param) if settings.amsgrad else None

    @update("adam", fused=_fused, averages=("mean", "square"))
    @staticmethod
    def _update(
        param: Value, grad: Value, step: float, mean: Value, square: Value, peak: Value | None, settings: Settings
    ) -> None:
        """Kingma and Ba (2015), with the weight decay of AdamW and the running maximum of AMSGrad as options."""
        beta1, beta2 = settings.betas
        if settings.decoupled_weight_decay:
            param *= 1 - settings.lr * settings.weight_decay
        else:
            grad = grad + settings.weight_decay * param
        mean[...] = beta1 * mean + (1 - beta1) * grad
        square[...] = beta2 * square + (1 - beta2) * grad**2
        if peak is not None:
            peak[...] = square = peak.clip(square, None)
        unbiased_mean, unbiased_square = mean / (1 - beta1**step), square / (1 - beta2**step)
        param -= settings.lr * unbiased_mean / (unbiased_square**0.5 + settings.eps)
