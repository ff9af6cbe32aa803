"""The node that a primitive leaves behind: its vjps, each with the values that it will read."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from numpy import ndarray

from ..backend.errors import changed_error, released_error
from .graph import Gradient, InputGradients, Node, Options, OutputNode, is_differentiable
from .mode import mode
from .state import TensorState, Version, tick, wrap
from .vjp import OUT, RESIDUALS, Vjp

if TYPE_CHECKING:
    from .._tensor import Tensor
    from ..backend.arrays import Array
    from .primitive import Primitive


class SavingNode(Node):
    """What every primitive's node does: save values, and vouch for them when backward comes."""

    primitive: Primitive
    versions: list[Version | None]  # of each argument that is a tensor
    output_versions: Sequence[Version]
    output_since: int

    def check_unchanged(self, places: Sequence[int]) -> None:
        for place in places:
            if place == OUT:
                for written in self.output_versions:
                    if written.written_at > self.output_since:
                        raise changed_error(self.name, "its result", written)
            elif place >= 0 and (version := self.versions[place]) and version.written_at > self.order:
                raise changed_error(self.name, f"its input number {place + 1}", version)

    def as_tensors(self, places: Sequence[int], values: Sequence[Any]) -> list[Any]:
        """Saved arrays as tensors again. Under `create_graph`, each has the history that it had."""
        restored = list(values)
        for slot, (place, value) in enumerate(zip(places, restored)):
            if place == OUT:
                outputs = [self.output_as_tensor(*each) for each in enumerate(value if self.shape is None else [value])]
                restored[slot] = tuple(outputs) if self.shape is None else outputs[0]
            elif place >= 0 and self.versions[place] is not None:
                restored[slot] = wrap(
                    value, None, self.parents[place] if mode.recording else None, self.versions[place]
                )
        return restored

    def output_as_tensor(self, number: int, output: Array) -> Tensor:
        node = self.node_of_output(number, output) if mode.recording else None
        return wrap(output, None, node, self.output_versions[number])

    def node_of_output(self, number: int, output: Array) -> Node | None:
        return self


class OpNode(SavingNode):
    """A call of a primitive that has one vjp for each input."""

    saved: list[tuple[Node, Vjp, Sequence[Any]]] | None

    def __init__(self, primitive: Primitive, args: Sequence[Any], values: list[Any], result: Tensor) -> None:
        # Every recorded operation passes here, so this sets the fields itself instead of calling Node's.
        self.parents = parents = []
        self.versions = versions = []
        self.saved = saved = []
        for arg, vjp in zip(args, primitive.vjps):
            parent = version = None
            if isinstance(arg, TensorState):
                version = arg._writes
                if vjp is not None and (parent := arg._node) is not None:
                    saved.append((parent, vjp, vjp.select(values)))
            parents.append(parent)
            versions.append(version)
        self.primitive = primitive
        self.name = primitive.grad_fn
        self.order = self.output_since = tick()
        self.output_versions = (result._writes,)
        self.shape = result._array.shape
        self.dtype = result._array.dtype

    def backward(self, grad: Gradient, options: Options) -> InputGradients:
        saved, primitive = self.saved, self.primitive
        if options.wanted is not None:
            if options.wanted.isdisjoint(self.parents):
                return ()
            saved = saved and [each for each in saved if each[0] in options.wanted]
        if saved is None:
            raise released_error(self.name)
        if Version.latest_write[0] > self.order:
            for _, vjp, _ in saved:
                self.check_unchanged(vjp.reads)
        if type(grad) is not ndarray or grad.dtype.kind == "c":
            gradients = [(parent, self._apply(vjp, grad, values)) for parent, vjp, values in saved]
        elif (
            primitive.bilinear_vjp
            and len(saved) > 1
            and saved[0][1] is primitive.vjps[0]
            and saved[1][1] is primitive.vjps[1]
        ):
            (y,), (x,) = saved[0][2], saved[1][2]
            gradients = list(zip([each[0] for each in saved], primitive.bilinear_vjp(grad, x, y, len(saved) > 2)))
        else:
            gradients = [(parent, vjp.function(grad, *values)) for parent, vjp, values in saved]
        if primitive.saves_tensors and not options.retain_graph:
            self.saved = None
        return gradients

    def _apply(self, vjp: Vjp, grad: Gradient, values: Sequence[Any]) -> Gradient:
        """A vjp, on tensors or on complex numbers."""
        if type(grad) is not ndarray:
            values = self.as_tensors(vjp.reads, values)
        if self.dtype is not None and self.dtype.kind == "c" and self.primitive.holomorphic:
            # PyTorch's convention is grad * conj(f'), which is conj(conj(grad) * f').
            return vjp.function(grad.conj(), *values).conj()
        return vjp.function(grad, *values)


class JointNode(SavingNode):
    """A call of a primitive whose one vjp gives all the inputs' gradients. It may have several outputs."""

    saved: Sequence[Any] | None

    def __init__(
        self, primitive: Primitive, vjp: Vjp, args: Sequence[Any], values: list[Any], results: Sequence[Tensor]
    ) -> None:
        parents: list[Node | None] = [None] * len(args)
        versions: list[Version | None] = [None] * len(args)
        self.parents, self.versions = parents, versions
        for place, arg in enumerate(args):
            if isinstance(arg, TensorState):
                parents[place], versions[place] = arg._node, arg._writes
        self.primitive = primitive
        self.name = primitive.grad_fn
        self.order = self.output_since = tick()
        self.describe(None if type(values[OUT]) is tuple else values[OUT])
        self.vjp = vjp
        self.saved = vjp.select(values)
        self.output_versions = [result._writes for result in results]
        self.output_count = len(results)
        self.outputs: dict[int, weakref.ref[OutputNode]] = {}
        for number, result in enumerate(results):
            result._node = self.node_of_output(number, result._array)

    def node_of_output(self, number: int, output: Array) -> Node | None:
        if not is_differentiable(output):
            return None
        if self.shape is not None:
            return self
        node = self.outputs[number]() if number in self.outputs else None
        if node is None:
            node = OutputNode(self, number, output)
            self.outputs[number] = weakref.ref(node)
        return node

    def backward(self, grad: Gradient, options: Options) -> InputGradients:
        wanted = options.wanted
        needs = [parent is not None if wanted is None else parent in wanted for parent in self.parents]
        if not any(needs):
            return ()
        if self.saved is None:
            raise released_error(self.name)
        incoming, on_tensors = (grad,), type(grad) is not ndarray
        if self.shape is None:  # an output that was never used has the gradient None
            incoming, grad = tuple(grad.values()), tuple(map(grad.get, range(self.output_count)))
            on_tensors = any(type(x) is not ndarray for x in incoming)
        found = self.apply_vjp(grad, needs, self.saved, on_tensors)
        if not options.retain_graph and self.saves_tensors():
            self.release()
        triples = zip(self.parents, found, needs)
        gradients = [(parent, x) for parent, x, needed in triples if needed and parent and x is not None]
        return gradients if len(gradients) == 1 and self.shape is not None else _unshared(gradients, incoming)

    def apply_vjp(self, grad: Gradient, needs: list[bool], values: Sequence[Any], on_tensors: bool) -> Sequence[Any]:
        if Version.latest_write[0] > self.order:
            self.check_unchanged(self.vjp.reads)
        if on_tensors:
            values = self.as_tensors(self.vjp.reads, values)
        found: Sequence[Gradient] = self.vjp.function(grad, needs, *values)
        return found

    def saves_tensors(self) -> bool:
        reads = self.vjp.reads
        return RESIDUALS in reads or OUT in reads or any(place >= 0 and self.versions[place] for place in reads)

    def release(self) -> None:
        self.saved = None


def _unshared(gradients: InputGradients, incoming: Sequence[Gradient]) -> InputGradients:
    """Turn into a view each array whose memory is also another's, so that the engine will not add into it."""
    owners = [*map(id, incoming), *[id(x if getattr(x, "base", None) is None else x.base) for _, x in gradients]]
    return [
        (parent, x.view() if type(x) is ndarray and x.base is None and owners.count(id(x)) > 1 else x)
        for parent, x in gradients
    ]
