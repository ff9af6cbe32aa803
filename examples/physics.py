"""Learn the motion of a damped spring from its equation alone, with a physics-informed network.

The network is a function x(t). It sees no measurements: its loss is how far it is from obeying

    x'' + 2 γ x' + ω² x = 0,    x(0) = 1,    x'(0) = 0.

Autograd supplies x' and x'', and then differentiates the loss that they are part of.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

from tqdm import trange

import minitorch
from minitorch import Tensor, nn, optim

from ._command import Parser, drawing

DAMPING, FREQUENCY, DURATION = 0.3, 2.0, 6.0  # γ, ω and the last t


def exact(t: Tensor) -> Tensor:
    """The known solution, used only to judge the result."""
    slowed = math.sqrt(FREQUENCY**2 - DAMPING**2)
    return (-DAMPING * t).exp() * ((slowed * t).cos() + DAMPING / slowed * (slowed * t).sin())


def derivative(x: Tensor, t: Tensor) -> Tensor:
    """dx/dt at each t. Each x depends on its own t alone, so the gradient of their sum holds them all."""
    (slope,) = minitorch.autograd.grad(x.sum(), t, create_graph=True)
    return slope


def physics_loss(model: nn.Module, t: Tensor) -> Tensor:
    """The squared errors in the equation and at the start, which is `t[0]`."""
    x: Tensor = model(t)
    velocity = derivative(x, t)
    acceleration = derivative(velocity, t)
    residual = acceleration + 2 * DAMPING * velocity + FREQUENCY**2 * x
    return residual.square().mean() + (x[0, 0] - 1) ** 2 + velocity[0, 0] ** 2


def train(model: nn.Module, steps: int, device: str) -> None:
    t = minitorch.linspace(0, DURATION, 64, device=device)[:, None].requires_grad_()
    optimizer = optim.Adam(model.parameters())
    schedule = optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.02, total_steps=steps)

    @minitorch.capture
    def step() -> Tensor:
        loss = physics_loss(model, t)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        return loss

    for _ in (bar := trange(steps, unit="step")):
        bar.set_postfix(loss=f"{step().item():.1e}", refresh=False)


def plot(t: Tensor, learned: Tensor, path: Path) -> None:
    with drawing(path, 6.5, 3.6) as figure:
        axes = figure.subplots()
        axes.plot(t.numpy(), exact(t).numpy(), color="lightgray", linewidth=6, label="exact")
        axes.plot(t.numpy(), learned.numpy(), label="network")
        axes.set(title="A damped spring, learned from its equation", xlabel="time t", ylabel="position x")
        axes.legend()


def main(arguments: Sequence[str] | None = None) -> None:
    parser = Parser(__doc__, plot="the learned motion over the exact one")
    parser.add_count("--steps", 2000, "steps of training")
    options = parser.start(arguments)

    model = nn.Sequential(nn.Linear(1, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 1))
    train(model.to(options.device), options.steps, options.device)

    t = minitorch.linspace(0, DURATION, 500)[:, None]
    learned = model(t.to(options.device)).detach().cpu()
    print(f"Largest distance from the exact solution: {(learned - exact(t)).abs().max().item():.4f}")
    if options.plot:
        plot(t, learned, options.plot)


if __name__ == "__main__":
    main()
