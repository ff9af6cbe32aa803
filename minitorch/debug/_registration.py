"""Layers that a model uses but does not know it has."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary, WeakSet

from .._tensor import Tensor
from ..autograd.evidence import Line, users_line
from ..core.graph import Node
from ..core.state import tick
from ..nn import Module, Parameter
from ._warnings import UnregisteredLayerWarning
from ._watcher import Watcher

_CONTAINERS = (list, tuple, dict, set)


def _parameters_in(value: object, depth: int = 3) -> Iterator[Parameter]:
    """The parameters in nested containers. A model may keep a whole data set in one, so the search is bounded."""
    if isinstance(value, Parameter):
        yield value
    elif isinstance(value, Module):
        yield from value.parameters()
    elif isinstance(value, _CONTAINERS) and depth:
        for item in itertools.islice(value.values() if isinstance(value, dict) else value, 100):
            yield from _parameters_in(item, depth - 1)


class UnregisteredLayer(Watcher):
    """The mistake is a parameter that a model trains with, but holds only through a plain container.

    A list is harmless if its layers are registered elsewhere too, or are frozen, or run under `no_grad`.
    """

    category = UnregisteredLayerWarning

    def __init__(self, running: Sequence[Module]) -> None:
        super().__init__(running)
        self.hidden: WeakKeyDictionary[Module, dict[Node | None, str]] = WeakKeyDictionary()
        self.registered: WeakSet[Node] = WeakSet()

    def entered(self, module: Module, inputs: Sequence[Tensor]) -> None:
        if len(self.running) > 1 or module in self.hidden:
            return
        self.registered.update(p._leaf for p in module.parameters() if p._leaf is not None)
        self.hidden[module] = {
            parameter._leaf: f"{type(owner).__name__}.{name} is a plain {type(value).__name__}"
            for owner in module.modules()
            for name, value in vars(owner).items()
            if isinstance(value, _CONTAINERS)
            for parameter in _parameters_in(value)
            if parameter._leaf is not None
        }

    def computed(self, operation: str, args: Sequence[object], results: Sequence[Tensor]) -> None:
        hidden = self.hidden.get(self.running[0]) if self.running and results[0]._node is not None else None
        for arg in args if hidden else ():
            if hidden and isinstance(arg, Parameter) and arg._node in hidden and arg._node not in self.registered:
                self.warn(
                    f"{hidden[arg._node]}, so parameters(), state_dict(), to() and eval() miss what it holds, and "
                    "an optimizer built from parameters() does not train it. Use nn.ModuleList or nn.ModuleDict for "
                    "layers, and nn.ParameterList or nn.ParameterDict for parameters."
                )


class LayerInForward(Watcher):
    """The mistake is a layer with weights that each call of `forward` builds anew.

    One that is built on the first call and then kept, as a lazy layer is, is no mistake.
    """

    category = UnregisteredLayerWarning

    def __init__(self, running: Sequence[Module]) -> None:
        super().__init__(running)
        self.began = 0  # the time at which the outermost module was called
        self.built: list[tuple[Module, Line]] = []
        self.has_built: WeakKeyDictionary[Module, set[Line]] = WeakKeyDictionary()

    def entered(self, module: Module, inputs: Sequence[Tensor]) -> None:
        if len(self.running) == 1:
            self.began, self.built = tick(), []
        elif self.is_new(module):
            self.built.append((module, users_line()))

    def is_new(self, layer: Module) -> bool:
        return any(p._leaf is not None and p._leaf.order > self.began for p in layer.parameters(recurse=False))

    def left(self, module: Module, outputs: Sequence[Tensor]) -> None:
        if len(self.running) > 1:
            return
        built, self.built = self.built, []
        for layer, line in built:
            if layer not in module.modules() or line in self.has_built.get(module, ()):
                self.warn(
                    f"This {type(layer).__name__} is built inside forward(), so it has new random weights at every "
                    "call, and never learns. Build it once, in __init__, as an attribute of the model.",
                    line,
                )
        self.has_built.setdefault(module, set()).update(line for _, line in built)
