"""Which value or variable of a program stands for each array, tensor or object that a recorded step handles.

It keeps no intermediate array alive, so a recording needs no more memory than a plain step.
"""

from __future__ import annotations

import sys
import weakref
from typing import TYPE_CHECKING, Any

from ...backend import formats
from ...backend.arrays import Array
from ...backend.devices import run_beside
from ...backend.nests import Nest, map_leaves
from ...core.state import bump_all, is_tensor, wrap
from ..program import Variable, is_array
from . import effects
from .program import Block, Layout, Op, Program, Value
from .snapshot import Snapshot

if TYPE_CHECKING:
    from ..._tensor import Tensor

UNKNOWN = object()


class Input:
    """A tensor from outside, in the state in which the operations recorded so far leave it."""

    def __init__(self, tensor: Tensor, variable: Variable) -> None:
        self.tensor, self.variable = tensor, variable
        self.array, self.node = tensor._array, tensor._history()
        self.grad: object = UNKNOWN


class Tracker:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.program = Program()
        # Each is keyed by an id, and holds the object or a weak reference, so that no other can pass for it.
        self.inputs: dict[int, Input] = {}
        self._holders = {id(tensor._array): tensor for tensor, _ in reversed(snapshot.tensors.values())}
        self._values: dict[int, tuple[Value, object]] = {}
        self._objects: dict[int, tuple[Variable, object]] = {}
        self._made: dict[int, tuple[Variable, Tensor]] = {}
        self._versions: dict[int, tuple[Variable, object]] = {}  # with a tensor that has each
        self._families: dict[int, tuple[Block, object]] = {}  # by the array that owns the memory

    def emit(self, name: str, function: Any, *args: Any, **fields: Any) -> None:
        self.program.ops.append(Op(name, function, args, **fields))

    def input_codes(self) -> list[str]:
        """Where the guard has each of the program's inputs."""
        return [self.snapshot.tensors[key][1].code for key in self.inputs if key in self.snapshot.tensors]

    def input_tensors(self) -> list[Tensor]:
        return [each.tensor for key, each in self.inputs.items() if key in self.snapshot.tensors]

    # Arrays and objects

    def operand(self, arg: Any) -> Nest:
        """An argument, with values in the place of its tensors."""
        return self._objects[id(arg)][0] if id(arg) in self._objects else map_leaves(self._leaf, arg)

    def _leaf(self, leaf: Any) -> object:
        if is_tensor(leaf):
            return self.value(leaf)
        if not is_array(leaf):
            return leaf
        if id(leaf) in self._values or id(leaf) in self._holders:  # a tensor's array, as a node saves it
            return self.value(wrap(leaf))
        return run_beside(leaf, effects.copied, leaf)

    def value(self, tensor: Tensor) -> Value:
        self.is_input(tensor)
        return self._values[id(tensor._array)][0]

    def know(self, array: Array, value: Value) -> None:
        key, values = id(array), self._values
        values[key] = value, weakref.ref(array, lambda _: values.pop(key, None))

    def view(self, array: Array, source: Tensor) -> Value:
        """The value for a new view of `source`."""
        of = self.value(source)
        offset = of.offset + formats.address(array) - formats.address(source._array) if array.size else 0
        self.know(array, value := Value(of.block, offset, Layout.of(array)))
        return value

    def results(self, returned: Nest, operands: list[Tensor]) -> Nest:
        """A new block for each tensor that a kernel returned."""
        related = {id(formats.owner(each._array)): self.value(each).block for each in operands}

        def result(tensor: Tensor | None) -> Value | None:
            if tensor is None:
                return None
            if id(owner := formats.owner(tensor._array)) in related:
                tensor._array = tensor._array.view()  # to tell it from the array that it may be
            block = Block(Layout.of(tensor._array), family=related.get(id(owner)))
            related.setdefault(id(owner), block)
            self.know(tensor._array, block.whole)
            return block.whole

        return map_leaves(result, returned)

    def unopened(self, found: object, variable: Variable) -> Variable | None:
        """Let `variable` stand for something that is only passed on. Those that nothing else holds are let go."""
        for key in [key for key, entry in self._objects.items() if _references(entry) == _UNUSED]:
            del self._objects[key]
        if found is None:
            return None
        self._objects[id(found)] = variable, found
        return variable

    def written(self, tensor: Tensor) -> Value:
        """The value of a tensor that is about to be overwritten. A write to an input's memory is counted."""
        value, holder = self.value(tensor), self._versions.get(id(tensor._writes))
        if holder is not None and holder[0] in self.program.inputs:
            self.emit("bump", bump_all, holder[0], kept=True)
        return value

    # Tensors from outside, and those that outlive the call

    def is_input(self, tensor: Tensor) -> bool:
        """Whether `tensor` existed before the call. From now on, it and its array are known."""
        if id(tensor) in self.snapshot.tensors:
            self._add_input(tensor)
        elif id(tensor._array) not in self._values:
            self._add_input(self._holders.get(id(tensor._array), tensor))
        return id(tensor) in self.inputs

    def _add_input(self, tensor: Tensor) -> None:
        if id(tensor) not in self.inputs:
            if id(tensor) not in self.snapshot.tensors:
                self.snapshot.add(tensor)
            self.program.inputs.append(variable := Variable("", self.snapshot.tensors[id(tensor)][1].path))
            self._enter(tensor, variable)

    def borrow(self, tensor: Tensor) -> None:
        """A new tensor on the memory of a NumPy array from outside."""
        self.emit("wrap", wrap, tensor._array, results=(variable := Variable("")), kept=True)
        self._enter(tensor, variable)

    def _enter(self, tensor: Tensor, variable: Variable) -> None:
        self.inputs[id(tensor)] = Input(tensor, variable)
        self._versions.setdefault(id(tensor._writes), (variable, tensor._writes))
        if id(tensor._array) not in self._values:
            block, owner = Block(Layout.of(tensor._array), variable), formats.owner(tensor._array)
            if (first := self._families.setdefault(id(owner), (block, owner))[0]) is not block:
                block.family = first
            self.know(tensor._array, block.whole)

    def tensor(self, tensor: Tensor) -> Variable:
        """The variable for a tensor that outlives the call. Unless it is an input, each replay makes a new one."""
        if self.is_input(tensor):
            return self.inputs[id(tensor)].variable
        if id(tensor) in self._made:
            return self._made[id(tensor)][0]
        variable, node, value = Variable(""), tensor._history(), self.value(tensor)
        history = None if node is None else (node.name, node is tensor._leaf)
        value.block.escapes = True
        if tensor._view is not None:
            base = self.tensor(tensor._view.base)
            self.emit("view", effects.view_of, base, tensor._view.chain, value, history, results=variable)
        else:
            sibling = self._versions.setdefault(id(tensor._writes), (variable, tensor._writes))[0]
            if sibling is variable and node is None:
                self.emit("wrap", wrap, value, type(tensor), results=variable)
            else:
                shared = None if sibling is variable else sibling
                self.emit("wrap", effects.tensor_of, value, type(tensor), shared, history, results=variable)
        self._made[id(tensor)] = variable, tensor
        return variable


def _references(entry: tuple[Variable, object]) -> int:
    return sys.getrefcount(entry[1])


_UNUSED = _references((Variable(""), object()))
