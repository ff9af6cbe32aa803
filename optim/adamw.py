"""Adam with decoupled weight decay."""

from __future__ import annotations

from ._groups import Params, Rate, State
from .adam import Adam

__all__ = ["AdamW"]


class AdamW(Adam):
    """Adam whose weight decay shrinks the parameter by `lr * weight_decay` directly, and stays out of the means.

    At step t, counted from 1, with `m` and `v` starting at 0:

        param *= 1 - lr * weight_decay
        m = beta1 * m + (1 - beta1) * grad
        v = beta2 * v + (1 - beta2) * grad**2
        param -= lr * (m / (1 - beta1**t)) / (sqrt(v / (1 - beta2**t)) + eps)

    Args:
        params: The tensors to update, or dicts that hold "params" and settings of their own.
        lr: The learning rate.
        betas: `(beta1, beta2)`, how much of each running mean a step keeps.
        eps: Keeps the divisor above 0.
        weight_decay: How strongly the parameters shrink. Unlike in `Adam`, it is on by default.
        amsgrad: Whether to divide by the largest `v` so far, rather than the latest.
        maximize: Whether to go up the gradient rather than down.
        foreach, fused: Hints about speed that change nothing.
        capturable, differentiable: Not supported: leave them False.

    Example:
        >>> x = torch.tensor(10.0, requires_grad=True)
        >>> optimizer = optim.AdamW([x], lr=0.1, weight_decay=0.5)
        >>> x.backward()
        >>> optimizer.step()  # shrinks by 5%, then moves by lr
        >>> x
        tensor(9.4000, requires_grad=True)
    """

    def __init__(
        self,
        params: Params,
        lr: Rate = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        super().__init__(
            params,
            lr,
            betas,
            eps,
            weight_decay,
            amsgrad,
            foreach=foreach,
            maximize=maximize,
            capturable=capturable,
            differentiable=differentiable,
            fused=fused,
            decoupled_weight_decay=True,
        )

    def __setstate__(self, state: State) -> None:
        super().__setstate__(state)
        for group in self.param_groups:  # which may have been saved by Adam
            group["decoupled_weight_decay"] = True
