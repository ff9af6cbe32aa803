"""A kernel standing in for several primitives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ..core import basics
from ..core.backward import run_backward
from ..core.graph import Gradient
from ..core.op_nodes import JointStep
from ..core.primitive import Joint

if TYPE_CHECKING:
    from .._tensor import Tensor


class Fused(Joint):
    """A primitive whose forward and backward are kernels, which run on arrays only.

    `forward` returns `(result, work)`. `backward` is a joint rule that may read that `work`, but not change
    it. `definition` computes the same result from ordinary operations: it says what the kernels mean, and
    under `create_graph` it is differentiated in their place.
    """

    def __init__(
        self,
        name: str,
        forward: Callable[..., tuple[Any, object]],
        backward: Callable[..., Sequence[Any]],
        definition: Callable[..., Tensor | tuple[Tensor, ...]],
    ) -> None:
        super().__init__(name, forward, backward)
        self.definition = definition

    def unpack(self, output: tuple[Any, object]) -> tuple[Any, object]:
        return output

    def record(self, args: Sequence[Any], values: list[Any], results: Sequence[Tensor]) -> None:
        FusedStep(self, self.rule, args, values, results).inputs = values[: len(args)]


class FusedStep(JointStep):
    primitive: Fused
    inputs: Sequence[Any]

    def apply_rule(
        self, grad: Gradient, needs: list[bool], values: Sequence[Any], create_graph: bool
    ) -> Sequence[Gradient]:
        if not create_graph:
            return super().apply_rule(grad, needs, values, create_graph)
        places = range(len(self.inputs))
        self.check_unchanged(places)
        # Each input gets a node of its own, so that one tensor passed twice has two gradients.
        inputs = [
            basics.alias(value) if needed else value
            for value, needed in zip(self.as_tensors(places, self.inputs), needs)
        ]
        results = self.primitive.definition(*inputs)
        pairs = zip(results, grad) if isinstance(results, tuple) else [(results, grad)]
        seeds = [(node, seed) for result, seed in pairs if seed is not None and (node := result._history())]
        targets = [value._node if needed else None for value, needed in zip(inputs, needs)]
        found = run_backward(seeds, set(filter(None, targets)), deposit=False, retain_graph=True, create_graph=True)
        return [None if target is None else found.get(target) for target in targets]

    def release(self) -> None:
        super().release()
        self.inputs = ()
