"""Separate two interlocking half circles, which no straight line can, with a small multilayer perceptron."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

from tqdm import trange

import minitorch
from minitorch import Tensor, nn, optim

from ._command import Parser, drawing


def make_moons(count: int, device: str) -> tuple[Tensor, Tensor]:
    """Noisy points in the plane, and each one's moon: 0 for the upper, 1 for the lower."""
    labels = minitorch.arange(count) % 2
    angles = math.pi * minitorch.rand(count)
    upper = minitorch.stack([angles.cos(), angles.sin()], dim=1)
    lower = minitorch.tensor([1.0, 0.5]) - upper
    points = minitorch.where(labels[:, None] == 0, upper, lower) + 0.15 * minitorch.randn(count, 2)
    return points.to(device), labels.to(device)


def train(model: nn.Module, points: Tensor, labels: Tensor, steps: int) -> None:
    optimizer = optim.Adam(model.parameters(), lr=0.01)

    @minitorch.capture
    def step() -> Tensor:
        loss = nn.functional.cross_entropy(model(points), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss

    for _ in (bar := trange(steps, unit="step")):
        bar.set_postfix(loss=f"{step().item():.3f}", refresh=False)


@minitorch.no_grad()
def plot(model: nn.Module, points: Tensor, labels: Tensor, path: Path) -> None:
    x, y = minitorch.meshgrid(minitorch.linspace(-1.6, 2.6, 200), minitorch.linspace(-1.1, 1.6, 200), indexing="xy")
    chances = model(minitorch.stack([x, y], dim=-1).to(points.device)).softmax(dim=-1)[..., 1].cpu()
    with drawing(path, 6.5, 4) as figure:
        axes = figure.subplots()
        shading = axes.contourf(x.numpy(), y.numpy(), chances.numpy(), levels=10, cmap="coolwarm", alpha=0.5)
        axes.scatter(points[:, 0].tolist(), points[:, 1].tolist(), c=labels.tolist(), cmap="coolwarm", s=10)
        axes.set_title("New points, over what the model learned")
        figure.colorbar(shading, label="probability of the lower moon")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = Parser(__doc__, plot="the decision boundary")
    parser.add_count("--steps", 300, "steps of training")
    options = parser.start(arguments)

    model = nn.Sequential(nn.Linear(2, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 2))
    train(model.to(options.device), *make_moons(500, options.device), options.steps)

    points, labels = make_moons(1000, options.device)
    accuracy = (model(points).argmax(dim=1) == labels).float().mean()
    print(f"Accuracy on {len(points):,} new points: {accuracy.item():.1%}")
    if options.plot:
        plot(model, points, labels, options.plot)


if __name__ == "__main__":
    main()
