"""Results that a later `backward` could go through, as a model's are outside `no_grad`.

Usually none does. So a replay builds no graph, and leaves one node that can: it runs a trace of the step again.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ...autograd.evidence import tensors_in
from ...backend.errors import changed_error, released_error
from ...backend.nests import Nest
from ...core import basics
from ...core.backward import run_backward
from ...core.graph import Gradient, InputGradients, Leaf, Node, Options
from ...core.mode import GradMode
from ...core.state import is_tensor, wrap
from ..recorder import Recorder
from .effects import can_go_backward

if TYPE_CHECKING:
    from ..._tensor import Tensor


class DeferredGraph:
    """For a `call` that changes nothing, and reads no tensors but `inputs`. `on_use` hears of each backward pass."""

    def __init__(self, call: Callable[[], Nest], inputs: Sequence[Tensor], on_use: Callable[[], None]) -> None:
        with Recorder(list(inputs)) as recorder:
            results = tensors_in(call())
        self.trace, self.on_use = recorder.program(results), on_use
        self.live = [place for place, y in enumerate(results) if can_go_backward(y) and not any(y is x for x in inputs)]
        shared = {x._writes for x in inputs}
        if self.trace.captured or any(results[place]._writes in shared for place in self.live):
            raise RuntimeError("The trace does not stand for the step.")

    def attach(self, result: Nest, inputs: Sequence[Tensor]) -> None:
        """Give a replay's `result` its history."""
        node, results = _Rebuilding(self, inputs), tensors_in(result)
        for place in self.live:
            y = results[place]
            y._node, y._view = _Result((y._node or node).name, node, place, y), None


class _Result(Node):
    """One result's node, under the name that it has in a plain call."""

    def __init__(self, name: str, call: Node, place: int, result: Tensor) -> None:
        super().__init__(name, (call,), result._array)
        self.call, self.place = call, place

    def backward(self, grad: Gradient, options: Options) -> InputGradients:
        return [(self.call, {self.place: grad})] if options.wants(self.call) else ()


class _Rebuilding(Node):
    """Keeps a call's inputs. Data is copied, since it may be overwritten, and parameters are checked instead."""

    def __init__(self, graph: DeferredGraph, inputs: Sequence[Tensor]) -> None:
        super().__init__("CapturedBackward", [x._history() for x in inputs], None)
        self.graph = graph
        self.inputs: list[Tensor] | None = [
            wrap(x._array, None, node, x._writes)
            if isinstance(node, Leaf)
            else wrap(basics.copy(basics.detach(x), "K")._array, None, node)
            for x, node in zip(inputs, self.parents)
        ]

    def backward(self, grad: Gradient, options: Options) -> InputGradients:
        if self.inputs is None:
            raise released_error(self.name)
        self.graph.on_use()
        for x in self.inputs:
            if x._writes.written_at > self.order:
                raise changed_error(self.name, "a parameter", x._writes)
        with GradMode(True):
            xs = [basics.alias(x) for x in self.inputs]
        ys = self.graph.trace.run(xs)
        seeds = [(ys[place]._history(), seed if is_tensor(seed) else wrap(seed)) for place, seed in grad.items()]
        parents = {
            x._node: parent for x, parent in zip(xs, self.parents) if x._node and parent and options.wants(parent)
        }
        found = run_backward(seeds, parents, accumulate=False, retain_graph=True, create_graph=options.create_graph)
        if not options.retain_graph:
            self.inputs = None
        return [(parents[node], gradient) for node, gradient in found.items()]
