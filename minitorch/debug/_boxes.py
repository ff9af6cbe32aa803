"""A tensor's graph as boxes of text, ready for any way of showing them."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from .._tensor import Tensor
from .._tensor.grad_fn import worker_of
from ..backend.devices import CPU, move
from ..core.graph import Leaf, Node, OutputNode
from ..core.op_nodes import SavingNode

_MOST_NUMBERS = 6
_LONGEST_NAME = 80


@dataclass
class Box:
    """One tensor. `inputs` are the places, in the list of boxes, of those that it was computed from."""

    kind: Literal["result", "leaf", "constant", "omitted"]
    name: str = ""
    operation: str = ""
    facts: list[str] = field(default_factory=list)
    inputs: list[int] = field(default_factory=list)


def boxes_of(root: Tensor, names: Mapping[str, Tensor], limit: int) -> list[Box]:
    """The `limit` boxes nearest to `root`, whose own is the first, and if there are more, one that stands for them."""
    named = {id(tensor._history() or tensor): (name, tensor) for name, tensor in reversed(list(names.items()))}
    constants = [tensor for _, tensor in named.values() if tensor._node is None]
    start = root._history() or root
    named.setdefault(id(start), ("", root))
    places, waiting = {id(start): 0}, deque([start])
    boxes: list[Box] = []
    while waiting:
        item = waiting.popleft()
        inputs = _inputs(item, constants) if isinstance(item, Node) else []
        for source in inputs:
            if id(source) not in places:
                places[id(source)] = len(places)
                waiting.append(source)
        if len(boxes) < limit:
            boxes.append(_box(item, *named.get(id(item), ("", None))))
            boxes[-1].inputs = [min(places[id(source)], limit) for source in inputs]
    if len(places) > limit:
        boxes.append(Box("omitted", facts=[f"{len(places) - limit} more, beyond max_nodes={limit}"]))
    return boxes


def _inputs(node: Node, constants: Sequence[Tensor]) -> list[Node | Tensor]:
    """The node's parents. A constant has no node, but a named one is known by its memory."""
    node = worker_of(node)
    versions = node.versions if isinstance(node, SavingNode) else [None] * len(node.parents)
    found = (
        parent or next((constant for constant in constants if constant._writes is version), None)
        for parent, version in zip(node.parents, versions)
    )
    return [source for source in found if source is not None]


def _box(item: Node | Tensor, name: str, tensor: Tensor | None) -> Box:
    box = Box(
        "leaf" if isinstance(item, Leaf) else "result" if isinstance(item, Node) else "constant", _printable(name)
    )
    if isinstance(item, Node):
        tensor = item.holder() if tensor is None and item.holder else tensor
        if box.kind == "result":
            box.operation = _printable(item.title) + (f"[{item.number}]" if isinstance(item, OutputNode) else "")
    box.facts.append(f"shape {tuple(item.shape or ())}")
    for label, value in (("value", tensor), ("grad", None if tensor is None else tensor._grad)):
        if isinstance(value, Tensor) and value.numel() <= _MOST_NUMBERS:
            box.facts.append(f"{label} {_numbers(move(value._array, CPU).tolist())}")
        elif label == "grad" and isinstance(value, Tensor):
            box.facts.append(f"largest |grad| {float(np.abs(value._array).max()):.4g}")
    return box


def _numbers(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_numbers, value))}]"
    return f"{value:.4g}" if isinstance(value, float | complex) else _printable(repr(value))


def _printable(text: object) -> str:
    """One short line, with control characters spelt out."""
    line = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(text))
    return line if len(line) <= _LONGEST_NAME else f"{line[: _LONGEST_NAME - 3]}..."
