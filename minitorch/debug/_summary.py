"""`summary`: a model's layers, with the shapes that they give and the parameters that they hold."""

from __future__ import annotations

import copy
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from .._table import tabulate
from ..autograd.evidence import tensors_in
from ..autograd.grad_mode import no_grad
from ..nn import Module
from ..random import fork_rng


class Layer(NamedTuple):
    """A row of a summary. `shapes` are those of its first call's outputs, and `parameters` includes its children's."""

    name: str
    kind: str
    shapes: list[tuple[int, ...]]
    calls: int
    parameters: int


@dataclass(repr=False)
class Summary:
    """What `summary` returns, which prints as a table. A parameter that layers share counts once in the totals."""

    layers: list[Layer]
    parameters: int
    trainable: int

    def __repr__(self) -> str:
        rows = [
            (
                "  " * layer.name.count(".") + layer.name if layer.name else "(model)",
                layer.kind,
                ", ".join(map(str, layer.shapes)),
                str(layer.calls or ""),
                f"{layer.parameters:,}",
            )
            for layer in self.layers
        ]
        table = tabulate(("Layer", "Type", "Output shape", "Calls", "Parameters"), rows, text_columns=3)
        return f"{table}\n{self.parameters:,} parameters, {self.trainable:,} trainable"


def summary(model: Module, *inputs: object, **keywords: object) -> Summary:
    """Tabulate the layers of `model` as it computes `model(*inputs, **keywords)`.

    A copy does the computing, in evaluation mode. The model and the random stream stay as they were.
    """
    if not isinstance(model, Module):
        raise TypeError(f"summary() takes an nn.Module, but got {type(model).__name__}.")
    copied = _copy_of(model).eval()
    outputs: defaultdict[Module, list[list[tuple[int, ...]]]] = defaultdict(list)

    def note(module: Module, args: object, output: object) -> None:
        outputs[module].append([tuple(tensor.shape) for tensor in tensors_in(output)])

    for module in copied.modules():
        module.register_forward_hook(note)
    with no_grad(), fork_rng():
        try:
            copied(*inputs, **keywords)
        except Exception as error:
            if not tensors_in([inputs, keywords]):
                error.add_note("summary() takes an example batch, not its shape: summary(model, zeros(1, 3, 32, 32)).")
            raise
    layers = [
        Layer(name, type(module).__name__, next(iter(outputs[module]), []), len(outputs[module]), _size(module))
        for name, module in copied.named_modules()
    ]
    trainable = sum(parameter.numel() for parameter in copied.parameters() if parameter.requires_grad)
    return Summary([*layers[1:], layers[0]], _size(copied), trainable)


def _size(module: Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())


def _copy_of(model: Module) -> Module:
    """A deep copy, even if the model has kept results with a history, or things like open files, which are shared."""
    attributes = [value for module in model.modules() for value in vars(module).values()]
    copies: dict[int, object] = {id(kept): kept.detach().clone() for kept in tensors_in(attributes) if not kept.is_leaf}
    for value in attributes:
        if not isinstance(value, Module):
            try:
                copy.deepcopy(value, copies)
            except TypeError:
                copies[id(value)] = value
    return copy.deepcopy(model, copies)
