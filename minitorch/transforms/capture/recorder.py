"""The recorder: an interpreter that writes down what a step does to arrays, and which tensors it leaves behind.

It never stops a step. What it cannot record, it notes as a `refusal`, and from there on it lets everything pass.
"""

from __future__ import annotations

import functools
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..._tensor.copying import user_attributes
from ...autograd.evidence import targets_of, tensors_in, users_line
from ...backend import formats
from ...backend.devices import device_of, on_host
from ...backend.nests import Nest, map_leaves
from ...core.graph import Gradient, InputGradients, Node
from ...core.indexed import SealedRows
from ...core.mode import Interpreter, mode
from ...core.mutation import EVERYTHING
from ...core.primitive import Primitive, Trait
from ...core.state import is_tensor, tick
from ..program import Variable, is_constant
from . import effects
from .program import Residuals, Settings, values_in
from .snapshot import Snapshot
from .tracker import UNKNOWN, Input, Tracker
from .watcher import Reason, Watcher

if TYPE_CHECKING:
    from ..._tensor import Tensor

_OUTSIDE = "Do that outside the step."
_DENSE = "Use sparse=False, or leave this step plain."
_REMEDIES = {"A sparse gradient": _DENSE, "LBFGS": "Capture the closure's work, and call step() outside."}


class Recorder(Interpreter):
    """Records a call, before which `snapshot` was taken."""

    inlines = True

    def __init__(self, snapshot: Snapshot, watcher: Watcher) -> None:
        self.tracker, self.watcher, self.start = Tracker(snapshot), watcher, tick()
        self.refusal: Reason | None = None
        self.leaves_a_graph = False  # among its results, for a later backward pass
        self.checks: set[str] = set()
        self.rescheduled: list[object] = []

    def refuse(self, what: str, remedy: str = _OUTSIDE) -> None:
        self.refusal = self.refusal or Reason(what, users_line(), remedy)
        self.watcher.stop()

    def call(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        if self.refusal or self.watcher.is_paused:
            return primitive(*args)
        changes = primitive.writes or primitive.name.startswith("set_")
        if changes and self.watcher.unwatched(self.watcher.is_cleaning_up):
            self.refuse("It changes a tensor at the end of a `with` block.", "Put the `with` around the call.")
        if Trait.CUSTOM in primitive.traits or primitive.name in effects.INLINED:
            return self._inlined(primitive, args)
        return self.watcher.unwatched(self._effect if primitive.is_effect else self._operation, primitive, args)

    def read(self, tensor: Tensor, how: str) -> None:
        remedy = "Return the tensor and read it outside the step, or compute with tensors, such as where() for an `if`."
        self.refuse(f"{how} takes a tensor's values into Python.", _REMEDIES.get(how, remedy))

    def backward(self, node: Node, grad: Gradient, run: Callable[[], InputGradients]) -> InputGradients:
        if node.order < self.start:
            remedy = "Move that computation into the step, or pass a .detach() of its result."
            self.refuse(f"backward reaches {node.name}, which was computed before the call.", remedy)
        return run()

    def _seeing(self, function: Callable[..., Any], *args: Any) -> Any:
        """`function(*args)`, with the primitives that it calls recorded."""
        outside, paused = mode.interpreters, self.watcher.is_paused
        mode.interpreters, self.watcher.is_paused = (*outside, self), False
        try:
            return function(*args)
        finally:
            mode.interpreters, self.watcher.is_paused = outside, paused

    def _operation(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        """A primitive that is a function of arrays."""
        tracker, name = self.tracker, primitive.name
        if Trait.DYNAMIC_SHAPE in primitive.traits:
            remedy = "Keep the shape fixed with where() or masked_fill(), or do this outside the step."
            self.refuse(f"The shape of a result depends on a tensor's values, in {name}().", remedy)
        if self.watcher.is_in_a_try():
            self.refuse("It computes inside a `try`, which a replay lacks.", "Put the `try` around the call.")
        if name == "constant" and id(formats.owner(args[0])) in tracker.snapshot.arrays:
            tracker.borrow(borrowed := primitive(*args))
            return borrowed
        function = effects.copied if name == "constant" else primitive.implementation
        if (gpu := next((x._array for x in tensors_in(args) if not on_host(x._array)), None)) is not None:
            args = self._seeing(primitive._beside, gpu, args)
            function = functools.partial(effects.on_device, device_of(gpu), function)
        operands = [tracker.operand(arg) for arg in args]
        returned = primitive(*args)
        if primitive.shares_memory and returned._writes is args[0]._writes:
            self._view(returned, args[0], name)
            return returned
        writes = [tracker.written(tensor) for tensor in targets_of(primitive, args)]
        results = tracker.results(returned[0] if primitive.has_residuals else returned, tensors_in(args))
        if primitive.has_residuals:
            results = results, tracker.unopened(returned[1], Residuals("", holds=values_in((operands, results))))
        if Trait.CHECK in primitive.traits:
            self.checks.add(name)
        kept = bool(primitive.traits & (Trait.RANDOM | Trait.CHECK))
        tracker.emit(name, function, *operands, results=results, writes=writes, kept=kept)
        return returned

    def _view(self, view: Tensor, source: Tensor, name: str) -> None:
        """A view is no operation, but only another way to refer to a block."""
        value = self.tracker.view(view._array, source)
        is_inside = 0 <= value.offset <= value.block.layout.nbytes - value.layout.nbytes
        if not is_inside or (value.block.tensor and name in ("as_strided", "whole_memory")):
            self.refuse(f"{name} depends on where in its memory a tensor lies.", "Use it on a .clone().")

    def _effect(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        """An effect that works on arrays itself, or has nothing to do with tensors."""
        tracker, name = self.tracker, primitive.name
        if name in ("write", "store"):
            index = tracker.operand(args[2] if len(args) > 2 else EVERYTHING)
            value, target = tracker.value(args[1]), tracker.written(args[0])
            tracker.emit("assign", effects.assign, value, index, target, writes=[target])
            return primitive(*args)
        returned = self._scheduled(primitive, args) if name == "schedule" else primitive(*args)
        if name == "counted":
            tracker.emit("count", effects.count, count := tracker.value(returned), writes=[count])
        elif name == "settings_of":
            if args[0] in self.rescheduled:  # the guards have already checked which settings are switched on
                self.refuse("A scheduler changes more than the rate before the update.", "Step the optimizer first.")
            settings = tracker.unopened(returned, Settings("", "", *args))
            tracker.emit(name, primitive.implementation, *args, results=settings)
        elif tensors_in(args):
            self.refuse(f"It calls {name}, which cannot be replayed.")
        else:
            operands, result = map(tracker.operand, args), tracker.unopened(returned, Variable(""))
            tracker.emit(name, primitive.implementation, *operands, results=result, kept=True)
        return returned

    def _scheduled(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        """A scheduler's step. Note its optimizer if any setting changes other than the rate."""
        optimizer = args[1][0].optimizer

        def settings() -> list[object]:
            groups = optimizer.param_groups
            return [x for group in groups for name, x in group.items() if name != "lr" and isinstance(x, float | tuple)]

        before = settings()
        returned = primitive(*args)
        if settings() != before:
            self.rescheduled.append(optimizer)
        return returned

    def _inlined(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        """An effect whose work is done by other primitives. What it does to the inputs themselves is noted."""
        given = self.watcher.unwatched(self._before_effect, primitive.name, args)
        returned = self._seeing(primitive.implementation, *args)
        if not self.refusal:
            self.watcher.unwatched(self._after_effect, primitive.name, args, given, returned)
        return returned

    def _before_effect(self, name: str, args: Sequence[Any]) -> list[Input]:
        """The inputs that an effect acts on, which are in its first argument."""
        tracker = self.tracker
        given = [tracker.inputs[id(x)] for x in tensors_in(args[0]) if tracker.is_input(x)]
        if given and name in effects.LASTING:
            self.refuse(f"It calls {name}() on {given[0].variable.name}, which outlives the call.")
        for each in given if effects.reads_gradients(name, args) else ():
            if each.grad is UNKNOWN:
                each.grad = each.tensor._grad
                if each.grad is not None and not is_tensor(each.grad):
                    self.refuse("It reads a sparse gradient.", _DENSE)
                elif id(each.tensor) in tracker.snapshot.tensors:
                    tracker.snapshot.add_gradient(each.tensor)
        return given

    def _after_effect(self, name: str, args: Sequence[Any], given: list[Input], returned: Any) -> None:
        tracker = self.tracker
        if name in ("get_data", "shallow_copy"):
            self._view(returned, args[0], name)
        elif name == "set_data":
            tracker.know(returned._array, tracker.value(args[1]))
        for each in given:
            tensor, grad = each.tensor, each.tensor._grad
            if name == "set_data":
                tracker.emit(name, effects.set_data, each.variable, tracker.tensor(args[1]), kept=True)
                each.array = tensor._array
            elif name == "set_requires_grad":
                tracker.emit(name, effects.set_requires_grad, each.variable, args[1], kept=True)
                each.node = tensor._history()
            elif name in effects.SET_GRADIENTS and grad is not each.grad:
                if grad is None or isinstance(grad, SealedRows) or (is_tensor(grad) and not grad.requires_grad):
                    stored = tracker.tensor(grad) if is_tensor(grad) else tracker.operand(grad)
                    tracker.emit("set_grad", effects.set_grad, each.variable, stored, kept=True)
                    each.grad = grad
                else:
                    self.refuse("It leaves a .grad that is sparse or has a graph.", "Use autograd.grad() instead.")

    @property
    def changes_nothing(self) -> bool:
        """Whether the call neither drew numbers nor touched its inputs, so that calling it again does no harm."""
        return not any(
            (op.kept and op.name not in self.checks) or any(value.block.tensor for value in op.writes)
            for op in self.tracker.program.ops
        )

    def finish(self, returned: Nest) -> None:
        """End the program with what the step returned."""
        for each in self.tracker.inputs.values():
            if each.tensor._array is not each.array or each.tensor._history() is not each.node:
                remedy = "Work on a .clone() or a .detach(), or write under no_grad()."
                self.refuse(f"It changes the shape or the history of {each.variable.name}.", remedy)
        if not self.refusal:
            self._check_result(returned)
        if not self.refusal:
            self.tracker.program.outputs = map_leaves(lambda x: self.tracker.tensor(x) if is_tensor(x) else x, returned)

    def _check_result(self, result: Any) -> None:
        if type(result) in (list, dict, OrderedDict) or isinstance(result, tuple):
            for part in result.values() if isinstance(result, Mapping) else result:
                self._check_result(part)
        elif not is_tensor(result) and not is_constant(result):
            remedy = "Return tensors, numbers and strings, or tuples, lists and dicts of them."
            self.refuse(f"It returns an object of type {type(result).__name__}.", remedy)
        elif is_tensor(result) and not self.tracker.is_input(result):
            self.leaves_a_graph |= effects.can_go_backward(result)
            if result._grad is not None or user_attributes(result):
                self.refuse("It returns a new tensor that has a .grad or attributes.", "Return those beside it.")
