"""Computing a layer's weight from other parameters before each call: weight and spectral normalization."""

from __future__ import annotations

from typing import TypeVar

from minitorch._tensor import Tensor
from minitorch.autograd.grad_mode import no_grad
from minitorch.nn.modules.hooks import function_of
from minitorch.ops.reduction.norms import vector_norm

from ..functional import normalize
from ..modules import ConvTranspose1d, ConvTranspose2d, ConvTranspose3d, Module
from ..parameter import Parameter

__all__ = ["remove_spectral_norm", "remove_weight_norm", "spectral_norm", "weight_norm"]

Layer = TypeVar("Layer", bound=Module)


class _Recipe:
    """A forward pre-hook that sets the attribute `name` from members called `name_...`."""

    suffixes: tuple[str, ...]

    def __init__(self, name: str) -> None:
        self.name = name

    def members(self, module: Module) -> list[Tensor]:
        return [getattr(module, f"{self.name}_{suffix}") for suffix in self.suffixes]

    def weight(self, module: Module, learning: bool) -> Tensor:
        raise NotImplementedError

    def __call__(self, module: Module, inputs: object) -> None:
        setattr(module, self.name, self.weight(module, module.training))

    def replace(self, module: Module, *members: Tensor) -> None:
        """Put `members` in the place of the parameter."""
        delattr(module, self.name)
        for suffix, member in zip(self.suffixes, members):
            if isinstance(member, Parameter):
                module.register_parameter(f"{self.name}_{suffix}", member)
            else:
                module.register_buffer(f"{self.name}_{suffix}", member)
        module.register_forward_pre_hook(self)

    @classmethod
    def remove(cls, module: Module, name: str, title: str) -> None:
        for key, hook in module._forward_pre_hooks.items():
            if isinstance(recipe := function_of(hook), cls) and recipe.name == name:
                weight = Parameter(recipe.weight(module, learning=False).detach())
                for suffix in cls.suffixes:
                    delattr(module, f"{name}_{suffix}")
                setattr(module, name, weight)
                del module._forward_pre_hooks[key]
                return
        raise ValueError(f"{type(module).__name__} has no {title} on '{name}' to remove.")


def _parameter(module: Module, name: str) -> Parameter:
    parameter = getattr(module, name)
    if not isinstance(parameter, Parameter):
        raise RuntimeError(f"'{name}' of {type(module).__name__} is not a parameter. Is it normalized already?")
    return parameter


class _WeightNorm(_Recipe):
    suffixes = ("g", "v")

    def __init__(self, name: str, dim: int | None) -> None:
        super().__init__(name)
        self.dim = dim

    def weight(self, module: Module, learning: bool) -> Tensor:
        g, v = self.members(module)
        return v * (g / slice_lengths(v, self.dim))


def as_matrix(weight: Tensor, dim: int) -> Tensor:
    return weight.movedim(dim, 0).reshape(weight.shape[dim], -1)


def slice_lengths(weight: Tensor, dim: int | None) -> Tensor:
    if dim is None or dim == -1:
        return vector_norm(weight)
    shape = [1] * weight.ndim
    shape[dim] = -1
    return vector_norm(as_matrix(weight, dim), dim=1).reshape(shape)


def output_dim(module: Module) -> int:
    """The dimension of a layer's weight that counts its outputs."""
    return int(isinstance(module, ConvTranspose1d | ConvTranspose2d | ConvTranspose3d))


def weight_norm(module: Layer, name: str = "weight", dim: int | None = 0) -> Layer:
    """Learn a weight's length and direction apart: `weight = weight_g * weight_v / |weight_v|`.

    Each slice along `dim` has a length of its own. With None or -1, the whole tensor has one.
    """
    recipe, weight = _WeightNorm(name, dim), _parameter(module, name).detach()
    recipe.replace(module, Parameter(slice_lengths(weight, dim)), Parameter(weight))
    recipe(module, ())
    return module


def remove_weight_norm(module: Layer, name: str = "weight") -> Layer:
    """Make the weight a plain parameter again, with its present value."""
    _WeightNorm.remove(module, name, "weight_norm")
    return module


class _SpectralNorm(_Recipe):
    suffixes = ("orig", "u", "v")

    def __init__(self, name: str, iterations: int, eps: float, dim: int) -> None:
        super().__init__(name)
        self.iterations, self.eps, self.dim = iterations, eps, dim

    def unit(self, vector: Tensor) -> Tensor:
        return normalize(vector, dim=0, eps=self.eps)

    def weight(self, module: Module, learning: bool) -> Tensor:
        original, u, v = self.members(module)
        matrix = as_matrix(original, self.dim)
        with no_grad():
            for _ in range(self.iterations if learning else 0):
                v.copy_(self.unit(u @ matrix))
                u.copy_(self.unit(matrix @ v))
        # Copies, because a GAN calls its discriminator again before the backward pass.
        return original / (u.clone() @ (matrix @ v.clone()))


def spectral_norm(
    module: Layer, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> Layer:
    """Divide a weight by its largest singular value: `weight = weight_orig / (weight_u @ W @ weight_v)`.

    W is the weight as a matrix with the outputs' dimension, `dim`, first. Each call in training improves the two
    singular vectors by power iteration.
    """
    if n_power_iterations < 1:
        raise ValueError(f"n_power_iterations must be at least 1, but got {n_power_iterations}.")
    if dim is None:
        dim = output_dim(module)
    recipe, weight = _SpectralNorm(name, n_power_iterations, eps, dim), _parameter(module, name)
    u, v = (recipe.unit(weight.new_empty(size).normal_()) for size in as_matrix(weight, dim).shape)
    recipe.replace(module, weight, u, v)
    setattr(module, name, weight.data)  # so that an initializer, applied afterwards, reaches the parameter
    return module


def remove_spectral_norm(module: Layer, name: str = "weight") -> Layer:
    """Make the weight a plain parameter again, with its present value."""
    _SpectralNorm.remove(module, name, "spectral_norm")
    return module
