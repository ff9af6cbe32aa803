"""Modules that hold other modules."""

from __future__ import annotations

from typing import Any

from .module import Module

__all__ = ["Sequential"]


class Sequential(Module):
    """Layers applied one after another."""

    def __init__(self, *layers: Module) -> None:
        super().__init__()
        for position, layer in enumerate(layers):
            self.add_module(str(position), layer)

    def forward(self, input: Any) -> Any:
        layers = vars(self)
        for name in self._names["module"]:
            input = layers[name](input)
        return input
