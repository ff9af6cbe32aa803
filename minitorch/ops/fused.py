"""Fused primitives: one kernel for a whole layer, and one for its backward."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from numpy import ndarray

from ..backend.placeholders import Placeholder
from ..core import basics
from ..core.backward import run_backward
from ..core.graph import Gradient
from ..core.mode import GradMode, is_composing, mode
from ..core.op_nodes import JointNode
from ..core.primitive import Primitive, Trait
from ..core.vjp import Vjp

if TYPE_CHECKING:
    from .._tensor import Tensor


def fused(
    name: str,
    forward: Callable[..., tuple[Any, object]],
    backward: Callable[..., Sequence[Any]],
    decomposition: Callable[..., Tensor | tuple[Tensor, ...]],
    traits: Trait = Trait.NONE,
    **options: Any,
) -> Primitive:
    """A primitive whose forward and backward are kernels on arrays. A call gives `(result, residuals)`.

    `backward` is a joint vjp that may read those `residuals`, but not change them. It runs as a primitive too.
    `decomposition` computes the result from other primitives: it says what the kernels mean, and it takes their place
    under `create_graph` and the transforms. Then the residuals are None.
    """
    kernel = Primitive(f"{name}_backward", lambda *args: tuple(backward(*args)), Trait.NESTED | Trait.KEEPS_LAYOUT)
    vjp = functools.wraps(backward)(lambda *args: (backward if type(args[0]) is ndarray else kernel.several)(*args))
    primitive = Primitive(name, forward, traits | Trait.RESIDUALS, vjp=vjp, decomposition=decomposition, **options)
    primitive.joint_node = FusedNode
    return primitive


class FusedNode(JointNode):
    """A call of a fused primitive. It keeps the inputs too, in case the decomposition is needed."""

    def __init__(
        self, primitive: Primitive, vjp: Vjp, args: Sequence[Any], values: list[Any], results: Sequence[Tensor]
    ) -> None:
        super().__init__(primitive, vjp, args, values, results)
        self.inputs = values[: len(args)]

    def apply_vjp(self, grad: Gradient, needs: list[bool], values: Sequence[Any], on_tensors: bool) -> Sequence[Any]:
        decomposes = on_tensors and (is_composing() or any(isinstance(x, Placeholder) for x in self.inputs))
        if not decomposes or self.primitive.decomposition is None:
            return super().apply_vjp(grad, needs, values, on_tensors)
        places = range(len(self.inputs))
        self.check_unchanged(places)
        create_graph = mode.recording
        with GradMode(True):
            # Each input gets a node of its own, so that one tensor passed twice has two gradients.
            inputs = [
                basics.alias(value) if needed else value
                for value, needed in zip(self.as_tensors(places, self.inputs), needs)
            ]
            results = self.primitive.decomposition(*inputs)
        pairs = zip(results, grad) if isinstance(results, tuple) else [(results, grad)]
        seeds = [(node, seed) for result, seed in pairs if seed is not None and (node := result._history())]
        targets = [value._node if needed else None for value, needed in zip(inputs, needs)]
        wanted = set(filter(None, targets))
        found = run_backward(seeds, wanted, accumulate=False, retain_graph=True, create_graph=create_graph)
        return [None if target is None else found.get(target) for target in targets]

    def release(self) -> None:
        self.saved, self.inputs = None, []
