"""Starting values for parameters. Each function fills a tensor in place, outside the graph, and returns it."""

from __future__ import annotations

from minitorch._tensor import Tensor
from minitorch.ops.generator import Generator
from minitorch.tape.mode import no_grad

__all__ = ["normal_", "uniform_"]


@no_grad()
def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Draw uniformly from [a, b)."""
    return tensor.uniform_(a, b, generator=generator)


@no_grad()
def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Draw from a normal distribution."""
    return tensor.normal_(mean, std, generator=generator)
