"""Weight and spectral normalization as parametrizations. Those of `nn.utils` use hooks, and other state-dict keys."""

from __future__ import annotations

from minitorch._tensor import Tensor
from minitorch.autograd.grad_mode import no_grad
from minitorch.backend.namespaces import publish

from ..functional import normalize
from ..modules import Module
from .parametrize import Layer, register_parametrization
from .reparametrization import as_matrix, output_dim, slice_lengths

__all__ = ["spectral_norm", "weight_norm"]


class _WeightNorm(Module):
    def __init__(self, dim: int | None) -> None:
        super().__init__()
        self.dim = dim

    def forward(self, g: Tensor, v: Tensor) -> Tensor:
        return v * (g / slice_lengths(v, self.dim))

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return slice_lengths(weight, self.dim), weight


def weight_norm(module: Layer, name: str = "weight", dim: int | None = 0) -> Layer:
    """Learn the length `original0` and the direction `original1` of each slice of a weight along `dim` apart."""
    return register_parametrization(module, name, _WeightNorm(dim), unsafe=True)


class _SpectralNorm(Module):
    _u: Tensor
    _v: Tensor

    def __init__(self, weight: Tensor, iterations: int, dim: int, eps: float) -> None:
        super().__init__()
        self.iterations, self.dim, self.eps = iterations, dim, eps
        if weight.ndim > 1:
            matrix = as_matrix(weight, dim)
            for name, size in zip(("_u", "_v"), matrix.shape):
                self.register_buffer(name, self.unit(weight.new_empty(size).normal_()))
            self.improve(matrix, 15)

    def unit(self, vector: Tensor) -> Tensor:
        return normalize(vector, dim=0, eps=self.eps)

    @no_grad()
    def improve(self, matrix: Tensor, iterations: int) -> None:
        """Power iteration."""
        for _ in range(iterations):
            self._u.copy_(self.unit(matrix @ self._v))
            self._v.copy_(self.unit(self._u @ matrix))

    def forward(self, weight: Tensor) -> Tensor:
        if weight.ndim == 1:
            return self.unit(weight)
        matrix = as_matrix(weight, self.dim)
        self.improve(matrix, self.iterations if self.training else 0)
        return weight / (self._u.clone() @ (matrix @ self._v.clone()))  # backward may come after the next call


def spectral_norm(
    module: Layer, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> Layer:
    """Divide a weight by an estimate of its largest singular value, which improves each time it is read in training."""
    if n_power_iterations < 1:
        raise ValueError(f"n_power_iterations must be at least 1, but got {n_power_iterations}.")
    if not isinstance(weight := getattr(module, name, None), Tensor):
        raise ValueError(f"{type(module).__name__} has no parameter or buffer '{name}' to normalize.")
    function = _SpectralNorm(weight, n_power_iterations, output_dim(module) if dim is None else dim, eps)
    return register_parametrization(module, name, function)


publish(__name__)
