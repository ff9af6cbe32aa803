"""Setting some of a layer's weights to zero for good: `weight = weight_orig * weight_mask` before each call.

An `amount` is a number of entries, or as a float their share, among those that earlier pruning has left.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar, TypeAlias

from minitorch._tensor import Tensor
from minitorch.backend.namespaces import publish
from minitorch.nn.modules.hooks import function_of
from minitorch.ops.creation.factories import ones_like
from minitorch.ops.random.draws import rand, rand_like
from minitorch.ops.reduction.norms import vector_norm
from minitorch.ops.shape.join import cat

from ..modules import Module
from .reparametrization import Layer, as_matrix

__all__ = [
    "BasePruningMethod", "L1Unstructured", "LnStructured", "RandomStructured", "RandomUnstructured", "custom_from_mask",
    "global_unstructured", "identity", "is_pruned", "l1_unstructured", "ln_structured", "random_structured",
    "random_unstructured", "remove",
]  # fmt: skip

Amount: TypeAlias = int | float


class BasePruningMethod:
    """A way to choose what to prune, and the forward pre-hook that applies the mask.

    A subclass defines `compute_mask`. When a tensor is pruned again, `PRUNING_TYPE` says what that is shown: the
    remaining entries ("unstructured"), the remaining slices along `self.dim` ("structured"), or all ("global").
    """

    PRUNING_TYPE: ClassVar[str] = "global"
    _tensor_name: str
    dim: int

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        """`default_mask`, with zeros also where the scores `t` are to be pruned."""
        raise NotImplementedError(f"{type(self).__name__} must define compute_mask(self, t, default_mask).")

    def __call__(self, module: Module, inputs: object) -> None:
        name = self._tensor_name
        setattr(module, name, getattr(module, f"{name}_mask") * getattr(module, f"{name}_orig"))

    @classmethod
    def apply(
        cls, module: Module, name: str, *args: Any, importance_scores: Tensor | None = None, **kwargs: Any
    ) -> BasePruningMethod:
        """Prune the parameter `name`, judged by `importance_scores` or else by itself. The rest makes the method."""
        method, tensor = cls(*args, **kwargs), getattr(module, name)
        method._tensor_name = name
        scores = _scores(tensor, importance_scores)
        if name in _pruners(module):
            mask = method._narrowed(scores, getattr(module, f"{name}_mask"))
        else:
            mask = method.compute_mask(scores, ones_like(scores))
            module.register_parameter(f"{name}_orig", tensor)
            delattr(module, name)
            module.register_forward_pre_hook(method)
        module.register_buffer(f"{name}_mask", mask.to(tensor.dtype))
        method(module, ())
        return method

    def remove(self, module: Module) -> None:
        """Put the zeros into the parameter, and drop the mask. The hook is left for the caller to take off."""
        name = self._tensor_name
        parameter = getattr(module, f"{name}_orig")
        parameter.data = parameter.data * getattr(module, f"{name}_mask")
        delattr(module, f"{name}_orig")
        delattr(module, f"{name}_mask")
        setattr(module, name, parameter)

    def _narrowed(self, scores: Tensor, mask: Tensor) -> Tensor:
        left: Any = ...
        if self.PRUNING_TYPE == "unstructured":
            left = mask == 1
        elif self.PRUNING_TYPE == "structured":
            left = (*[slice(None)] * (self.dim % mask.ndim), as_matrix(mask, self.dim).any(1))
        mask = mask.clone()
        mask[left] = self.compute_mask(scores[left], mask[left])
        return mask


def _scores(tensor: Tensor, given: Tensor | None) -> Tensor:
    if given is not None and given.shape != tensor.shape:
        raise ValueError(f"Expected a shape of {tuple(tensor.shape)}, like the parameter's, but got {given.shape}.")
    return (tensor if given is None else given).detach()


def _pruners(module: Module) -> dict[str, tuple[int, BasePruningMethod]]:
    """For each pruned tensor of `module` itself, its hook's key and the hook."""
    hooks = {key: function_of(hook) for key, hook in module._forward_pre_hooks.items()}
    return {hook._tensor_name: (key, hook) for key, hook in hooks.items() if isinstance(hook, BasePruningMethod)}


def _extremes(scores: Tensor, amount: Amount, largest: bool = False) -> Tensor:
    """The flat positions of the lowest `amount` of the scores, or of the largest."""
    size = scores.numel()
    if not 0 <= amount <= (1 if isinstance(amount, float) else size):
        raise ValueError(f"amount must be a share from 0.0 to 1.0 or a count up to {size}, but got {amount}.")
    count = round(amount * size) if isinstance(amount, float) else amount
    return scores.flatten().topk(count, largest=largest).indices


class L1Unstructured(BasePruningMethod):
    """Prunes the entries nearest to zero."""

    PRUNING_TYPE = "unstructured"

    def __init__(self, amount: Amount) -> None:
        self.amount = amount

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return default_mask.flatten().index_fill(0, _extremes(t.abs(), self.amount), 0).view_as(t)


class RandomUnstructured(BasePruningMethod):
    """Prunes entries at random."""

    PRUNING_TYPE = "unstructured"

    def __init__(self, amount: Amount) -> None:
        self.amount = amount

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return default_mask.flatten().index_fill(0, _extremes(rand_like(t), self.amount, largest=True), 0).view_as(t)


class LnStructured(BasePruningMethod):
    """Prunes the slices along `dim`, such as channels, that have the least `n`-norm."""

    PRUNING_TYPE = "structured"

    def __init__(self, amount: Amount, n: float, dim: int = -1) -> None:
        self.amount, self.n, self.dim = amount, n, dim

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        norms = vector_norm(as_matrix(t, self.dim), self.n, dim=1)
        return default_mask.index_fill(self.dim, _extremes(norms, self.amount), 0)


class RandomStructured(BasePruningMethod):
    """Prunes slices along `dim` at random."""

    PRUNING_TYPE = "structured"

    def __init__(self, amount: Amount, dim: int = -1) -> None:
        self.amount, self.dim = amount, dim

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return default_mask.index_fill(self.dim, _extremes(rand(t.shape[self.dim], device=t.device), self.amount), 0)


class _FromMask(BasePruningMethod):
    def __init__(self, mask: Tensor) -> None:
        self.mask = mask

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return default_mask * _scores(t, self.mask)


def l1_unstructured(module: Layer, name: str, amount: Amount, importance_scores: Tensor | None = None) -> Layer:
    """Prune the entries of a parameter that are nearest to zero."""
    L1Unstructured.apply(module, name, amount, importance_scores=importance_scores)
    return module


def random_unstructured(module: Layer, name: str, amount: Amount) -> Layer:
    """Prune entries of a parameter at random."""
    RandomUnstructured.apply(module, name, amount)
    return module


def ln_structured(
    module: Layer, name: str, amount: Amount, n: float, dim: int, importance_scores: Tensor | None = None
) -> Layer:
    """Prune the slices of a parameter along `dim` that have the least `n`-norm."""
    LnStructured.apply(module, name, amount, n, dim, importance_scores=importance_scores)
    return module


def random_structured(module: Layer, name: str, amount: Amount, dim: int) -> Layer:
    """Prune slices of a parameter along `dim` at random."""
    RandomStructured.apply(module, name, amount, dim)
    return module


def custom_from_mask(module: Layer, name: str, mask: Tensor) -> Layer:
    """Prune a parameter where `mask` is zero."""
    _FromMask.apply(module, name, mask)
    return module


def identity(module: Layer, name: str) -> Layer:
    """Give a parameter a mask of ones, so that the state of a pruned model can be loaded."""
    return custom_from_mask(module, name, ones_like(getattr(module, name)))


def global_unstructured(
    parameters: Iterable[tuple[Module, str]],
    pruning_method: type[BasePruningMethod],
    importance_scores: dict[tuple[Module, str], Tensor] | None = None,
    **kwargs: Any,
) -> None:
    """Prune several parameters, given as (module, name), as if they were one. `kwargs` make the method."""
    if pruning_method.PRUNING_TYPE != "unstructured":
        raise TypeError(f"Only an unstructured method can prune across parameters, but got {pruning_method.__name__}.")
    scores = {pair: _scores(getattr(*pair), (importance_scores or {}).get(pair)) for pair in parameters}
    masks = [getattr(module, f"{name}_mask", ones_like(part)) for (module, name), part in scores.items()]
    joined = (cat([part.flatten() for part in parts]) for parts in (scores.values(), masks))
    pieces = pruning_method(**kwargs)._narrowed(*joined).split([mask.numel() for mask in masks])
    for (module, name), mask, piece in zip(scores, masks, pieces):
        custom_from_mask(module, name, piece.view_as(mask))


def remove(module: Layer, name: str) -> Layer:
    """Make a pruned parameter an ordinary one that has the zeros, and drop its mask."""
    if name not in _pruners(module):
        raise ValueError(f"'{name}' of {type(module).__name__} is not pruned.")
    key, method = _pruners(module)[name]
    method.remove(module)
    del module._forward_pre_hooks[key]
    return module


def is_pruned(module: Module) -> bool:
    """Whether `module`, or any inside it, has a pruned parameter."""
    return any(map(_pruners, module.modules()))


publish(__name__)
