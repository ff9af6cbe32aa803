"""Partial evaluation of a jvp: what depends on the tangents is kept to be run again, and the rest is done once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ..autograd.evidence import targets_of, tensors_in
from ..backend.nests import Nest, map_leaves
from ..core import basics
from ..core.mode import Interpreter, mode
from ..core.primitive import Primitive, Trait
from ..core.state import is_tensor
from ..core.views import base_of
from .program import Instruction, Program, Variable

if TYPE_CHECKING:
    from .._tensor import Tensor


class Dependents(Interpreter):
    """Records the calls that depend on `inputs`. Their other operands become constants, with the values of the time."""

    transforms = True

    def __init__(self, inputs: Sequence[Tensor]) -> None:
        self.variables: dict[int, tuple[Variable, object]] = {}  # by the id of an array, which is held too
        self.instructions: list[Instruction] = []
        self.inputs = [self._result(x) for x in inputs]

    def call(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        if not any(id(x._array) in self.variables for x in tensors_in(args)):
            return primitive(*args)
        if Trait.CUSTOM in primitive.traits:
            raise NotImplementedError(f"linearize() cannot follow a tangent into {primitive.name}. Use jvp().")
        for target in targets_of(primitive, args):
            if id(target._array) not in self.variables:
                self._renew(target)
        operands = map_leaves(self._operand, args)
        returned = primitive(*args)
        self.instructions.append(
            Instruction(primitive, operands, map_leaves(self._result, returned), mode.recording, "")
        )
        return returned

    def read(self, tensor: Tensor, how: str) -> None:
        if id(tensor._array) in self.variables:
            raise NotImplementedError(f"linearize() cannot follow a tangent through {how}. Use jvp().")

    def function(self, outputs: Sequence[Tensor]) -> Callable[[Sequence[Tensor]], Nest]:
        """The function from other inputs to `outputs`."""
        copies = [
            self.inline(basics.copy, y, "K") if id(y._array) in self.variables else self._fresh(y) for y in outputs
        ]
        return Program(self.inputs, {}, self.instructions, [self.variables[id(y._array)][0] for y in copies]).run

    def _renew(self, target: Tensor) -> None:
        """A constant is about to be written. Each run needs a copy of its own."""
        base = base_of(target)
        if id(base._array) not in self.variables:
            self._fresh(base)
        if target._view is not None:
            view = self.inline(target._view.chain.replay, base)
            self.variables[id(target._array)] = self.variables[id(view._array)][0], target._array

    def _fresh(self, constant: Tensor) -> Tensor:
        self.instructions.append(
            Instruction(basics.copy, [self._operand(constant), "K"], self._result(constant), True, "")
        )
        return constant

    def _operand(self, leaf: object) -> object:
        if not is_tensor(leaf):
            return leaf
        return self.variables[id(leaf._array)][0] if id(leaf._array) in self.variables else basics.copy(leaf, "K")

    def _result(self, leaf: object) -> object:
        if not is_tensor(leaf):
            return leaf
        self.variables[id(leaf._array)] = (variable := Variable("")), leaf._array
        return variable
