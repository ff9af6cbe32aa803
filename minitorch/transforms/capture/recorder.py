"""The recorder: an interpreter that writes down what a step does to arrays, and which tensors it leaves behind.

It keeps no array alive, so a recording needs no more memory than a plain step. It never stops a step either: what it
cannot record, it notes as a `refusal`, and from there on it lets everything pass.
"""

from __future__ import annotations

import functools
import sys
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ..._tensor.copying import user_attributes
from ...autograd.evidence import tensors_in, users_line
from ...backend import formats
from ...backend.arrays import Array
from ...backend.devices import on_host, run_beside
from ...backend.nests import Nest, leaves, map_leaves
from ...core.graph import Gradient, InputGradients, Node
from ...core.mode import Interpreter, mode
from ...core.mutation import EVERYTHING
from ...core.primitive import Primitive, Trait
from ...core.state import is_tensor, tick, wrap
from ..program import Variable, is_array, is_constant
from . import effects
from .guards import Snapshot
from .program import Block, Layout, Op, Program, Residuals, Settings, Value, values_in
from .watcher import Reason, Watcher

if TYPE_CHECKING:
    from ..._tensor import Tensor

_OUTSIDE = "Do that outside the step."


class Recorder(Interpreter):
    """Records a call of which `snapshot` was taken."""

    inlines = True

    def __init__(self, snapshot: Snapshot, watcher: Watcher) -> None:
        self.snapshot, self.watcher, self.start = snapshot, watcher, tick()
        self.program = Program()
        self.refusal: Reason | None = None
        self.inputs: dict[int, _Input] = {}  # by the tensor's id
        self._unused = {id(tensor._array): tensor for tensor, _ in reversed(snapshot.tensors.values())}
        # Each is keyed by an id, and holds the object or a weak reference, so that no other can pass for it.
        self._values: dict[int, tuple[Value, object]] = {}
        self._objects: dict[int, tuple[Variable, object]] = {}
        self._made: dict[int, tuple[Variable, Tensor]] = {}
        self._versions: dict[int, tuple[Variable, object]] = {}  # with a tensor that has each
        self._families: dict[int, tuple[Block, object]] = {}  # by the array that owns the memory

    def refuse(self, what: str, remedy: str = _OUTSIDE) -> None:
        self.refusal = self.refusal or Reason(what, users_line(), remedy)

    def emit(self, name: str, function: Callable[..., Any], *args: Any, **fields: Any) -> None:
        self.program.ops.append(Op(name, function, args, **fields))

    # What an interpreter is told

    def call(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        if self.refusal or self.watcher.is_paused:
            return primitive(*args)
        if Trait.CUSTOM in primitive.traits or primitive.name in effects.INLINED:
            return self._inlined(primitive, args)
        return self.watcher.unwatched(self._effect if primitive.is_effect else self._operation, primitive, args)

    def read(self, tensor: Tensor, how: str) -> None:
        self.refuse(
            f"{how} takes a tensor's values into Python.",
            "Return the tensor and read it outside the step, or compute with tensors, such as where() for an `if`.",
        )

    def backward(self, node: Node, grad: Gradient, run: Callable[[], InputGradients]) -> InputGradients:
        if node.order < self.start:
            self.refuse(
                f"backward reaches {node.name}, which was computed before the call.",
                "Move that computation into the step, or pass a .detach() of its result.",
            )
        return run()

    # Operations

    def _operation(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        if Trait.DYNAMIC_SHAPE in primitive.traits:
            remedy = "Keep the shape fixed with where() or masked_fill(), or do this outside the step."
            self.refuse(f"The shape of what {primitive.name} gives depends on a tensor's values.", remedy)
        if primitive.name == "constant" and id(formats.owner(args[0])) in self.snapshot.arrays:
            borrowed = primitive(*args)  # from NumPy, whose memory it goes on sharing
            self._input(borrowed, is_borrowed=True)
            return borrowed
        gpu = next((x._array for x in tensors_in(args) if not on_host(x._array)), None)
        if gpu is not None:
            args = self._seeing(primitive._beside, gpu, args)
        operands = [self._operand(arg) for arg in args]
        written = [tensor for place in primitive.writes for tensor in tensors_in(args[place])]
        returned = primitive(*args)
        if primitive.shares_memory and returned._writes is args[0]._writes:
            self._view(returned._array, args[0]._array, primitive.name)
            return returned
        function = primitive.implementation
        if primitive.name == "constant":
            function = effects.copied
        if gpu is not None:
            function = functools.partial(effects.on_device, Layout.of(gpu).device, function)
        writes = [self._written(tensor) for tensor in written]
        kept = bool(primitive.traits & (Trait.RANDOM | Trait.CHECK))
        results = self._results(returned[0] if primitive.has_residuals else returned, args)
        if primitive.has_residuals:
            holds = values_in((operands, results))
            results = results, self._object(returned[1], Residuals(type(returned[1]).__name__, holds=holds))
        self.emit(primitive.name, function, *operands, results=results, writes=writes, kept=kept)
        return returned

    def _seeing(self, function: Callable[..., Any], *args: Any) -> Any:
        """`function(*args)`, with the primitives that it calls recorded."""
        outside, paused = mode.interpreters, self.watcher.is_paused
        mode.interpreters, self.watcher.is_paused = (*outside, self), False
        try:
            return function(*args)
        finally:
            mode.interpreters, self.watcher.is_paused = outside, paused

    def _operand(self, arg: Any) -> Nest:
        if id(arg) in self._objects:
            return self._objects[id(arg)][0]
        if isinstance(arg, list | tuple | dict):
            return map_leaves(self._leaf, arg)
        return self._leaf(arg)

    def _leaf(self, leaf: Any) -> object:
        if is_tensor(leaf):
            return self._value(leaf)
        if not is_array(leaf):
            return leaf
        if id(leaf) in self._values or id(leaf) in self._unused:  # as a node saves it
            return self._value(wrap(leaf))
        return run_beside(leaf, effects.copied, leaf)

    def _value(self, tensor: Tensor) -> Value:
        self.is_input(tensor)
        return self._values[id(tensor._array)][0]

    def _know(self, array: Array, value: Value) -> None:
        key, values = id(array), self._values
        values[key] = value, weakref.ref(array, lambda _: values.pop(key, None))

    def _view(self, array: Array, source: Array, name: str) -> None:
        of = self._values[id(source)][0]
        offset = of.offset + formats.address(array) - formats.address(source) if array.size else 0
        value = Value(of.block, offset, Layout.of(array))
        is_inside = offset >= 0 and offset + value.layout.nbytes <= of.block.layout.nbytes
        if not is_inside or (of.block.tensor and name in ("as_strided", "whole_memory")):
            self.refuse(f"{name} depends on where in its memory a tensor lies.", "Use it on a .clone().")
        self._know(array, value)

    def _results(self, returned: Any, args: Sequence[Any]) -> Nest:
        related = {id(formats.owner(x._array)): self._value(x).block for x in tensors_in(args)}

        def result(tensor: Any) -> Value | None:
            if tensor is None:
                return None
            if id(owner := formats.owner(tensor._array)) in related:
                tensor._array = tensor._array.view()  # to tell it from the array that it may be
            block = Block(Layout.of(tensor._array), family=related.get(id(owner)))
            related.setdefault(id(owner), block)
            self._know(tensor._array, block.whole)
            return block.whole

        return map_leaves(result, returned)

    def _object(self, found: object, variable: Variable) -> Variable | None:
        """A variable for something that is passed on unopened. Those that nothing else holds any more are let go."""
        for key in [key for key, entry in self._objects.items() if _references(entry) == _UNUSED]:
            del self._objects[key]
        if found is None:
            return None
        self._objects[id(found)] = variable, found
        return variable

    def _written(self, tensor: Tensor) -> Value:
        value = self._value(tensor)
        for each in self.inputs.values() if value.block.tensor or value.block.escapes else ():
            if each.tensor._writes is tensor._writes:
                self.emit("bump", effects.bump, each.variable, kept=True)
                break
        return value

    # Tensors from outside, and those that outlive the call

    def is_input(self, tensor: Tensor) -> bool:
        """Whether `tensor` existed before the call. From now on, it and its array are known."""
        if id(tensor) in self.snapshot.tensors:
            self._input(tensor)
        elif id(tensor._array) not in self._values:
            self._input(self._unused.get(id(tensor._array), tensor))
        return id(tensor) in self.inputs

    def _input(self, tensor: Tensor, is_borrowed: bool = False) -> None:
        if id(tensor) in self.inputs:
            return
        if is_borrowed:  # which is a new tensor on each call, so that no guard can hold it
            variable = Variable("", "array")
            self.emit("wrap", wrap, tensor._array, results=variable, kept=True)
        else:
            if id(tensor) not in self.snapshot.tensors:
                self.snapshot.add(tensor)
            variable = Variable("", self.snapshot.tensors[id(tensor)][1].path)
            self.program.inputs.append(variable)
        self.inputs[id(tensor)] = _Input(tensor, variable, is_borrowed)
        self._versions.setdefault(id(tensor._writes), (variable, tensor._writes))
        if id(tensor._array) not in self._values:
            block, owner = Block(Layout.of(tensor._array), variable), formats.owner(tensor._array)
            if (first := self._families.setdefault(id(owner), (block, owner))[0]) is not block:
                block.family = first
            self._know(tensor._array, block.whole)

    def _tensor(self, tensor: Tensor) -> Variable:
        """The variable for a tensor that outlives the call. Unless it is an input, each replay makes a new one."""
        if self.is_input(tensor):
            return self.inputs[id(tensor)].variable
        if id(tensor) in self._made:
            return self._made[id(tensor)][0]
        variable, node, value = Variable(""), tensor._history(), self._value(tensor)
        history = None if node is None else (node.name, node is tensor._leaf)
        if tensor._view is not None:
            base = self._tensor(tensor._view.base)
            self.emit("view", effects.view_of, base, tensor._view.chain, value, history, results=variable)
        else:
            value.block.escapes = True
            sibling = self._versions.setdefault(id(tensor._writes), (variable, tensor._writes))[0]
            if sibling is variable and node is None:
                self.emit("wrap", wrap, value, type(tensor), results=variable)
            else:
                shared = None if sibling is variable else sibling
                self.emit("wrap", effects.tensor_of, value, type(tensor), shared, history, results=variable)
        self._made[id(tensor)] = variable, tensor
        return variable

    def input_codes(self) -> list[str]:
        """Where the guard has each of the program's inputs."""
        return [self.snapshot.tensors[key][1].code for key, each in self.inputs.items() if not each.is_borrowed]

    def finish(self, returned: Nest) -> None:
        """End the program with what the step returned."""
        if self.refusal:
            return
        for each in self.inputs.values():
            if each.tensor._array is not each.array or each.tensor._history() is not each.node:
                what = f"It changes the shape or the history of {each.variable.name}."
                self.refuse(what, "Work on a .clone() or a .detach(), or write under no_grad().")
        for leaf in leaves(returned):
            if not is_tensor(leaf) and not is_constant(leaf):
                remedy = "Return tensors, numbers and strings, or tuples, lists and dicts of them."
                self.refuse(f"It returns an object of type {type(leaf).__name__}.", remedy)
            elif is_tensor(leaf) and not self.is_input(leaf):
                if effects.can_go_backward(leaf):
                    remedy = "Call backward() inside the step, or use no_grad(), or return a .detach()."
                    self.refuse("It returns a tensor whose graph a later backward() could use.", remedy)
                if leaf._grad is not None or user_attributes(leaf):
                    self.refuse("It returns a new tensor that has a .grad or attributes.", "Return those beside it.")
        if not self.refusal:
            self.program.outputs = map_leaves(lambda x: self._tensor(x) if is_tensor(x) else x, returned)

    # Effects

    def _effect(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        """An effect that works on arrays itself, or has nothing to do with tensors."""
        if primitive.name in ("write", "store"):
            target, index = args[0], args[2] if len(args) > 2 else EVERYTHING
            operands = self._value(args[1]), self._operand(index), self._written(target)
            self.emit("assign", effects.assign, *operands, writes=[operands[-1]])
            return primitive(*args)
        returned = primitive(*args)
        if primitive.name == "counted":
            count = self._value(returned)
            self.emit("count", effects.count, count, writes=[count])
        elif primitive.name == "settings_of":
            settings = self._object(returned, Settings("", "", *args))
            self.emit(primitive.name, primitive.implementation, *args, results=settings)
        elif tensors_in(args):
            self.refuse(f"It calls {primitive.name.replace('_', ' ')}, which cannot be replayed.")
        else:
            operands, result = tuple(map(self._operand, args)), self._object(returned, Variable(""))
            self.emit(primitive.name, primitive.implementation, *operands, results=result, kept=True)
        return returned

    def _inlined(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        """An effect whose work is done by other primitives. What it does to the inputs themselves is noted."""
        given = self.watcher.unwatched(self._before_effect, primitive, args)
        returned = self._seeing(primitive.implementation, *args)
        if not self.refusal:
            self.watcher.unwatched(self._after_effect, primitive.name, args, given, returned)
        return returned

    def _before_effect(self, primitive: Primitive, args: Sequence[Any]) -> list[_Input]:
        tensors = tensors_in(
            args[1] if primitive.name == "state_of" else args[0] if primitive.name in effects.OF_FIRST else args
        )
        given = [self.inputs[id(x)] for x in tensors if hasattr(x, "_array") and self.is_input(x)]
        if given and primitive.name in effects.LASTING:
            self.refuse(f"It calls {primitive.name}() on {given[0].variable.name}, which outlives the call.")
        for each in given if effects.reads_gradients(primitive.name, args) else ():
            if each.grad is _UNKNOWN:
                each.grad = each.tensor._grad
                if each.grad is not None and not is_tensor(each.grad):
                    self.refuse("A sparse gradient cannot be replayed.", "Use sparse=False, or leave the step plain.")
                elif not each.is_borrowed:
                    self.snapshot.add_gradient(each.tensor)
        return given

    def _after_effect(self, name: str, args: Sequence[Any], given: list[_Input], returned: Any) -> None:
        if name in ("get_data", "shallow_copy"):
            self._view(returned._array, args[0]._array, name)
        elif name == "set_data":
            self._know(returned._array, self._value(args[1]))
        for each in given:
            tensor, grad = each.tensor, each.tensor._grad
            if name == "set_data" and tensor is args[0]:
                self.emit(name, effects.set_data, each.variable, self._tensor(args[1]), kept=True)
                each.array = tensor._array
            elif name == "set_requires_grad":
                self.emit(name, effects.set_requires_grad, each.variable, args[1], kept=True)
                each.node = tensor._history()
            elif name in effects.SET_GRADIENTS and grad is not each.grad:
                if grad is not None and (not is_tensor(grad) or grad.requires_grad):
                    remedy = "Take first derivatives with autograd.grad(), and keep .grad dense."
                    self.refuse("It leaves a .grad that is sparse or has a graph.", remedy)
                    return
                self.emit(
                    "set_grad", effects.set_grad, each.variable, grad if grad is None else self._tensor(grad), kept=True
                )
                each.grad = grad


_UNKNOWN: Any = object()


class _Input:
    """A tensor from outside, in the state in which the operations recorded so far leave it."""

    def __init__(self, tensor: Tensor, variable: Variable, is_borrowed: bool) -> None:
        self.tensor, self.variable, self.is_borrowed = tensor, variable, is_borrowed
        self.array, self.node = tensor._array, tensor._history()
        self.grad: Tensor | None = _UNKNOWN


def _references(entry: tuple[Variable, object]) -> int:
    return sys.getrefcount(entry[1])


_UNUSED = _references((Variable(""), object()))
