"""Limited-memory BFGS."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from minitorch._tensor import Tensor
from minitorch.autograd.grad_mode import enable_grad
from minitorch.backend.arrays import Array
from minitorch.core.basics import constant
from minitorch.core.mode import read

from ._groups import Group, Params, Rate, State, checked, plain_numbers
from ._line_search import Point, strong_wolfe
from .optimizer import Optimizer

__all__ = ["LBFGS"]


class LBFGS(Optimizer):
    """Newton's method, with the curvature estimated from how the gradient changed over the last few moves.

    It treats all the parameters as one vector, and wants the loss of the whole dataset. One `step` makes up to
    `max_iter` moves. They have the length `lr`, unless `line_search_fn` is "strong_wolfe".
    """

    def __init__(
        self,
        params: Params,
        lr: Rate = 1,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
    ) -> None:
        defaults = checked(
            lr=lr,
            max_iter=max_iter,
            max_eval=max_iter * 5 // 4 if max_eval is None else max_eval,
            tolerance_grad=tolerance_grad,
            tolerance_change=tolerance_change,
            history_size=history_size,
            line_search_fn=line_search_fn,
        )
        super().__init__(params, defaults)

    def add_param_group(self, param_group: Group) -> None:
        """Set the only group."""
        if self.param_groups:
            raise ValueError("LBFGS moves all the parameters as one vector, so it takes only one parameter group.")
        super().add_param_group(param_group)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Minimize `closure`, which zeroes the gradients, calls `backward` and returns the loss. Return its first."""
        if closure is None:
            raise TypeError(
                "LBFGS.step needs a closure that zeroes the gradients, calls backward and returns the loss."
            )
        group = plain_numbers(self.param_groups[0])
        if group["line_search_fn"] not in (None, "strong_wolfe"):
            raise RuntimeError(f"line_search_fn must be None or 'strong_wolfe', but got {group['line_search_fn']!r}.")
        state = self.state[group["params"][0]]
        state.setdefault("func_evals", 0)
        state.setdefault("n_iter", 0)
        objective = _Objective(group["params"], closure, state)
        with np.errstate(all="ignore"):
            _minimize(objective, state, group)
        return objective.first_loss


class _Objective:
    """The loss as a function of one real vector."""

    def __init__(self, params: list[Tensor], closure: Callable[[], Any], state: State) -> None:
        self.params = params
        self.closure = enable_grad()(closure)
        self.state = state
        self.evaluations = 0
        self.first_loss: Any = None

    def evaluate(self) -> tuple[float, Array]:
        """The loss and its gradient, where the parameters are now."""
        loss = self.closure()
        if loss is None:
            raise TypeError("The closure given to LBFGS.step must return the loss.")
        self.first_loss = self.first_loss if self.evaluations else loss
        self.evaluations += 1
        self.state["func_evals"] += 1
        return float(loss), np.concatenate([_flat_gradient(param) for param in self.params])

    def move(self, step: Array) -> None:
        start = 0
        for param in self.params:
            size = param.numel() * (2 if param.is_complex() else 1)
            piece = step[start : start + size]
            param.detach().add_(constant(piece[::2] + 1j * piece[1::2] if param.is_complex() else piece).view_as(param))
            start += size

    def probe(self, direction: Array, distance: float) -> Point:
        """Look at a point along `direction`, and come back."""
        origin = [param.detach().clone() for param in self.params]
        self.move(distance * direction)
        loss, grad = self.evaluate()
        for param, values in zip(self.params, origin):
            param.detach().copy_(values)
        return Point(distance, loss, float(grad @ direction), grad)


def _flat_gradient(param: Tensor) -> Array:
    array = read(param.new_zeros(param.shape) if param.grad is None else param.grad.to_dense(), "LBFGS")
    return array.ravel().view(array.real.dtype)


def _minimize(objective: _Objective, state: State, group: Group) -> None:
    loss, grad = objective.evaluate()
    for moves in range(1, group["max_iter"] + 1):
        if float(abs(grad).max()) <= group["tolerance_grad"]:
            return
        state["n_iter"] += 1
        if state["n_iter"] == 1:
            state.update(old_dirs=[], old_stps=[], ro=[], H_diag=1)
            distance = group["lr"] / max(1, float(abs(grad).sum()))  # with no curvature to go by, stay near
        else:
            _remember(
                state,
                read(state["d"], "LBFGS") * float(state["t"]),
                grad - read(state["prev_flat_grad"], "LBFGS"),
                group,
            )
            distance = group["lr"]
        direction = _newton_direction(grad, state)
        state.update(d=constant(direction), t=distance, prev_flat_grad=constant(grad), prev_loss=loss)
        slope, scale = float(grad @ direction), float(abs(direction).max())
        if slope > -group["tolerance_change"]:
            return
        if group["line_search_fn"]:
            probe, budget = functools.partial(objective.probe, direction), group["max_eval"] - objective.evaluations
            state["t"], loss, _, grad = strong_wolfe(probe, Point(0, loss, slope, grad), distance, scale, budget)
        objective.move(state["t"] * direction)
        if moves == group["max_iter"]:
            return
        if not group["line_search_fn"]:
            loss, grad = objective.evaluate()
        stalled = (
            abs(state["t"]) * scale <= group["tolerance_change"]
            or abs(loss - state["prev_loss"]) < group["tolerance_change"]
        )
        if stalled or objective.evaluations >= group["max_eval"]:
            return


def _remember(state: State, move: Array, change: Array, group: Group) -> None:
    """Keep a move and the change that it made to the gradient, if the loss curved upward along it."""
    curvature = change @ move
    if curvature > 1e-10:
        for name, value in (("old_dirs", change), ("old_stps", move), ("ro", 1 / curvature)):
            state[name] = [*state[name], constant(np.asarray(value, like=move))][-group["history_size"] :]
        state["H_diag"] = float(curvature / (change @ change))


def _newton_direction(grad: Array, state: State) -> Array:
    """`-H⁻¹ grad` by the two-loop recursion, which never forms the estimated Hessian `H`."""
    history = [
        [read(each, "LBFGS") for each in entry] for entry in zip(state["old_stps"], state["old_dirs"], state["ro"])
    ]
    direction, shares = -grad, []
    for move, change, inverse_curvature in reversed(history):
        shares.append(move @ direction * inverse_curvature)
        direction -= shares[-1] * change
    direction *= float(state["H_diag"])
    for move, change, inverse_curvature in history:
        direction += (shares.pop() - change @ direction * inverse_curvature) * move
    return direction
