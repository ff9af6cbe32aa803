"""The node that a primitive leaves behind: its rules, each with the values that it will read."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .graph import Gradient, Node, Pass, Port, Shares, is_differentiable
from .state import TensorState, Version, tick, wrap
from .vjp import OUT, WORK, Rule

if TYPE_CHECKING:
    from .._tensor import Tensor
    from ..backend.arrays import Array
    from .primitive import Primitive


class Recorded(Node):
    """What every primitive's node does: keep values, and vouch for them when backward comes."""

    primitive: Primitive
    versions: list[Version | None]  # of each argument that is a tensor
    output_versions: Sequence[Version]
    output_since: int

    def guard_output(self, version: Version) -> None:
        """The result has been copied into another tensor: watch that one for writes from now on."""
        self.output_versions = (version,)
        self.output_since = tick()

    def check_unchanged(self, places: Sequence[int]) -> None:
        for place in places:
            if place == OUT:
                for written in self.output_versions:
                    if written.written_at > self.output_since:
                        raise changed_error(self.name, "its result", written)
            elif place >= 0 and (version := self.versions[place]) and version.written_at > self.order:
                raise changed_error(self.name, f"its input number {place + 1}", version)

    def as_tensors(self, places: Sequence[int], values: Sequence[Any]) -> list[Any]:
        """Saved arrays as tensors again, each with the history it had, for `create_graph`."""
        restored = list(values)
        for slot, place in enumerate(places):
            if place == OUT:
                restored[slot] = self.output_as_tensor(values[slot])
            elif place >= 0 and self.versions[place] is not None:
                restored[slot] = wrap(values[slot], None, self.parents[place], self.versions[place])
        return restored

    def output_as_tensor(self, output: Any) -> Tensor | tuple[Tensor, ...]:
        return wrap(output, None, self, self.output_versions[0])


class Step(Recorded):
    """A call of a primitive that has one rule for each input."""

    saved: list[tuple[Node, Rule, Sequence[Any]]] | None

    def __init__(self, primitive: Primitive, args: Sequence[Any], values: list[Any], result: Tensor) -> None:
        # Every recorded operation passes here, so this sets the fields itself instead of calling Node's.
        self.parents = parents = []
        self.versions = versions = []
        self.saved = saved = []
        for arg, rule in zip(args, primitive.rules):
            parent = version = None
            if isinstance(arg, TensorState):
                version = arg._writes
                if rule is not None and (parent := arg._node) is not None:
                    saved.append((parent, rule, rule.select(values)))
            parents.append(parent)
            versions.append(version)
        self.primitive = primitive
        self.name = primitive.name
        self.order = self.output_since = tick()
        self.output_versions = (result._writes,)
        self.shape = result._array.shape
        self.dtype = result._array.dtype

    def operands(self) -> Sequence[Node | None]:
        parents = [parent for parent, rule in zip(self.parents, self.primitive.rules) if rule is not None]
        return [parents[place] for place in self.primitive.shown_order or range(len(parents))]

    def backward(self, grad: Gradient, terms: Pass) -> Shares:
        wanted, retain_graph, create_graph = terms
        if wanted is not None and wanted.isdisjoint(self.parents):
            return ()
        if self.saved is None:
            raise released_error(self.name)
        conjugate = self.primitive.holomorphic and self.dtype is not None and self.dtype.kind == "c"
        written_since = Version.latest_write[0] > self.order
        shares = []
        for parent, rule, values in self.saved:
            if wanted is not None and parent not in wanted:
                continue
            if written_since:
                self.check_unchanged(rule.reads)
            if create_graph:
                values = self.as_tensors(rule.reads, values)
            if conjugate:  # PyTorch's convention is grad * conj(f'), which is conj(conj(grad) * f')
                shares.append((parent, rule.function(grad.conj(), *values).conj()))
            else:
                shares.append((parent, rule.function(grad, *values)))
        if self.primitive.saves_tensors and not retain_graph:
            self.saved = None
        return shares


class JointStep(Recorded):
    """A call of a primitive whose one rule gives all the inputs' gradients. It may have several outputs."""

    saved: Sequence[Any] | None

    def __init__(
        self,
        primitive: Primitive,
        rule: Rule,
        args: Sequence[Any],
        values: list[Any],
        results: Sequence[Tensor],
    ) -> None:
        parents: list[Node | None] = [None] * len(args)
        self.versions = [None] * len(args)
        for place, arg in enumerate(args):
            if isinstance(arg, TensorState):
                parents[place], self.versions[place] = arg._node, arg._writes
        super().__init__(primitive.name, parents, None if isinstance(values[OUT], tuple) else values[OUT])
        self.primitive = primitive
        self.rule = rule
        self.saved = rule.select(values)
        self.output_versions = [result._writes for result in results]
        self.output_since = self.order
        self.output_count = len(results)
        self.ports: dict[int, weakref.ref[Port]] = {}
        for number, result in enumerate(results):
            result._node = self.node_of_output(number, result._array)

    def operands(self) -> Sequence[Node | None]:
        return [parent for parent, version in zip(self.parents, self.versions) if version is not None]

    def node_of_output(self, number: int, output: Array) -> Node | None:
        if not is_differentiable(output):
            return None
        if self.shape is not None:
            return self
        port = self.ports[number]() if number in self.ports else None
        if port is None:
            port = Port(self, number, output)
            self.ports[number] = weakref.ref(port)
        return port

    def output_as_tensor(self, output: Any) -> Tensor | tuple[Tensor, ...]:
        if not isinstance(output, tuple):
            return super().output_as_tensor(output)
        return tuple(
            wrap(array, None, self.node_of_output(number, array), self.output_versions[number])
            for number, array in enumerate(output)
        )

    def backward(self, grad: Gradient, terms: Pass) -> Shares:
        wanted = terms.wanted
        needs = [parent is not None if wanted is None else parent in wanted for parent in self.parents]
        if not any(needs):
            return ()
        if self.saved is None:
            raise released_error(self.name)
        if self.shape is None:  # an output that was never used has the gradient None
            grad = tuple(grad.get(number) for number in range(self.output_count))
        shares = self.apply_rule(grad, needs, self.saved, terms.create_graph)
        if not terms.retain_graph and self.saves_tensors():
            self.release()
        given = [
            (parent, share)
            for parent, share, needed in zip(self.parents, shares, needs)
            if needed and parent is not None and share is not None
        ]
        return _disowning_shared(given, grad if isinstance(grad, tuple) else (grad,))

    def apply_rule(
        self, grad: Gradient, needs: list[bool], values: Sequence[Any], create_graph: bool
    ) -> Sequence[Gradient]:
        if Version.latest_write[0] > self.order:
            self.check_unchanged(self.rule.reads)
        if create_graph:
            values = self.as_tensors(self.rule.reads, values)
        shares: Sequence[Gradient] = self.rule.function(grad, needs, *values)
        return shares

    def saves_tensors(self) -> bool:
        reads = self.rule.reads
        return WORK in reads or OUT in reads or any(place >= 0 and self.versions[place] for place in reads)

    def release(self) -> None:
        self.saved = None


def _disowning_shared(shares: list[tuple[Node, Gradient]], incoming: Sequence[Gradient]) -> Shares:
    """Turn into a view each array whose memory is also another's, so the engine will not add into it."""
    uses = dict.fromkeys(map(id, incoming), 1)
    for _, share in shares:
        owner = getattr(share, "base", None)
        key = id(share if owner is None else owner)
        uses[key] = uses.get(key, 0) + 1
    for place, (parent, share) in enumerate(shares):
        if getattr(share, "base", share) is None and uses[id(share)] > 1 and not np.isscalar(share):
            shares[place] = parent, share.view()
    return shares


def changed_error(name: str, what: str, version: Version) -> RuntimeError:
    count, line = version.writer
    culprit = f"It was changed at {line}" if count == version.count else "autograd.detect_anomaly() finds the line."
    return RuntimeError(
        f"{name} needs {what} to compute the gradient, but that tensor has been modified by an inplace "
        "operation since. Write `y = y + 1` for `y += 1` or `y.add_(1)`, or change a .clone() instead. "
        f"If it is a parameter, call backward() before optimizer.step(). {culprit}"
    )


def released_error(name: str) -> RuntimeError:
    return RuntimeError(
        f"Cannot go backward through the graph a second time: {name} freed its saved tensors in the "
        "first pass. If a tensor is carried over from the previous step, .detach() it. To differentiate one "
        "graph twice, pass retain_graph=True the first time."
    )
