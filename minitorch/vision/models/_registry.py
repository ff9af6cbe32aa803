"""Finding models and weights by name."""

from __future__ import annotations

import fnmatch
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from minitorch import nn

from ._weights import Builder, WeightsEnum, builders

__all__ = ["get_model", "get_model_builder", "get_model_weights", "get_weight", "list_models"]


def list_models(
    module: ModuleType | None = None,
    include: Iterable[str] | str | None = None,
    exclude: Iterable[str] | str | None = None,
) -> list[str]:
    """The names of the models, or of those in `module` that match a pattern such as "resnet*"."""

    def matching(patterns: Iterable[str] | str) -> set[str]:
        patterns = [patterns] if isinstance(patterns, str) else patterns
        return {name for pattern in patterns for name in fnmatch.filter(builders, pattern)}

    names = matching(include or "*") - matching(exclude or ())
    return sorted(name for name in names if module is None or hasattr(module, name))


def _entry(name: str) -> tuple[Builder[nn.Module], type[WeightsEnum]]:
    if name.lower() not in builders:
        raise ValueError(f"There is no model named {name!r}. Choose from {', '.join(list_models())}, or use timm.")
    return builders[name.lower()]


def get_model_builder(name: str) -> Builder[nn.Module]:
    """The function that builds the model with that name."""
    return _entry(name)[0]


def get_model(name: str, **config: Any) -> nn.Module:
    """Build the model with that name: `get_model("resnet18", weights="DEFAULT")`."""
    return get_model_builder(name)(**config)


def get_model_weights(name: Callable[..., nn.Module] | str) -> type[WeightsEnum]:
    """The weights that exist for a model, given its name or its function."""
    return _entry(name if isinstance(name, str) else name.__name__)[1]


def get_weight(name: str) -> WeightsEnum:
    """The weights with a full name such as "ResNet50_Weights.IMAGENET1K_V2"."""
    owner, _, member = name.partition(".")
    for _, choices in builders.values():
        if choices.__name__ == owner and member in choices.__members__:
            return choices[member]
    raise ValueError(f"There are no weights named {name!r}. A name is like 'ResNet18_Weights.DEFAULT'.")
