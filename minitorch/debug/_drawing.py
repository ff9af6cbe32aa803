"""`draw`: showing the graph behind a tensor, as text or through Graphviz."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from pathlib import Path

from .._tensor import Tensor
from ..backend.extras import require
from ..nn import Module
from ._boxes import Box, boxes_of

_COLORS = {"result": "#eeeeee", "leaf": "#cfe5ff", "constant": "white", "omitted": "#fff2c4"}


def draw(
    tensor: Tensor,
    names: Module | Mapping[str, object] | None = None,
    path: str | os.PathLike[str] | None = None,
    *,
    max_nodes: int = 60,
) -> Drawing:
    """The graph that computed `tensor`. A notebook shows it as a picture, `print` as text, and `path` saves it.

    `names` is a model, or a dict of tensors and models such as `locals()`. The graph keeps no intermediate results,
    so values appear for leaves and named tensors, and gradients wherever `backward` has left a `.grad`. An operand
    that needs no gradient, such as a batch of inputs, appears only if it is a named tensor.
    """
    if not isinstance(tensor, Tensor):
        raise TypeError(f"draw() takes a tensor, but got {type(tensor).__name__}. Pass the loss, without .item().")
    if max_nodes < 1:
        raise ValueError(f"max_nodes must be at least 1, but got {max_nodes}.")
    drawing = Drawing(boxes_of(tensor, _tensors_by_name(names), max_nodes))
    if path is not None:
        drawing.save(path)
    return drawing


def _tensors_by_name(names: Module | Mapping[str, object] | None) -> dict[str, Tensor]:
    if isinstance(names, Module):
        return dict([*names.named_parameters(), *names.named_buffers()])
    if not isinstance(names, Mapping | None):
        raise TypeError(f"names must be a model or a dict, but got {type(names).__name__}. A file goes in path=.")
    found = {}
    for name, value in (names or {}).items():
        if isinstance(value, Tensor):
            found[name] = value
        elif isinstance(value, Module):
            found |= {f"{name}.{inner}": tensor for inner, tensor in _tensors_by_name(value).items()}
    return found


class Drawing:
    """What `draw` returns. It holds text only, so it keeps no graph alive."""

    def __init__(self, boxes: Sequence[Box]) -> None:
        self._boxes = boxes

    def __repr__(self) -> str:
        """A line for each tensor, after those of its inputs. One without a name gets a number."""
        order = list(TopologicalSorter({place: box.inputs for place, box in enumerate(self._boxes)}).static_order())
        labels = {place: self._boxes[place].name or f"%{number}" for number, place in enumerate(order, 1)}
        lines = []
        for place in order:
            box = self._boxes[place]
            call = f"{box.operation}({', '.join(labels[source] for source in box.inputs)})"
            lines.append((f"{labels[place]} = {call if box.kind == 'result' else box.kind}", "  ".join(box.facts)))
        width = max(len(formula) for formula, _ in lines)
        return "\n".join(f"{formula.ljust(width)}  {facts}" for formula, facts in lines)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file of the kind that the suffix names: .svg, .png, .pdf, Graphviz's own .dot, or .txt."""
        file = Path(path)
        kind = file.suffix[1:].lower()
        if kind not in ("svg", "png", "pdf", "dot", "txt"):
            raise ValueError(f"A drawing is saved as .svg, .png, .pdf, .dot or .txt, but got {file.name!r}.")
        file.write_bytes(f"{self}\n".encode() if kind == "txt" else self._rendered(kind))

    def _repr_svg_(self) -> str | None:
        """The picture for a notebook, which shows the text instead if Graphviz is missing."""
        try:
            return self._rendered("svg").decode()
        except (ModuleNotFoundError, FileNotFoundError):
            return None

    def _rendered(self, kind: str) -> bytes:
        graphviz = require("graphviz", "draw", "A picture of a graph")
        style = {"shape": "box", "style": "rounded,filled", "fontname": "Helvetica", "fontsize": "11"}
        graph = graphviz.Digraph(graph_attr={"ranksep": "0.3"}, node_attr=style, edge_attr={"arrowsize": "0.7"})
        for place, box in enumerate(self._boxes):
            title = " = ".join(filter(None, (box.name, box.operation)))
            # Graphviz reads backslashes, entities and <...> in a label, so each is defused.
            lines = [graphviz.escape(line.replace("&", "&amp;")) for line in filter(None, (title, *box.facts))]
            graph.node(str(place), graphviz.nohtml(r"\n".join(lines)), fillcolor=_COLORS[box.kind])
            graph.edges((str(source), str(place)) for source in box.inputs)
        try:
            return bytes(graph.source.encode() if kind == "dot" else graph.pipe(format=kind))
        except graphviz.ExecutableNotFound:
            raise FileNotFoundError(
                "A picture of a graph needs Graphviz's program `dot`, which is not on the PATH. Install graphviz "
                "with apt, brew, winget or conda, or print() the drawing."
            ) from None
