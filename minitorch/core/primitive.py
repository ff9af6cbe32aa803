"""A primitive: a function of arrays that also takes tensors, and then records how to differentiate itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import ndarray

from ..backend.arrays import QUIET
from ..backend.devices import CPU, device, device_of, move, on_host, working_on
from .graph import is_differentiable, operation_name
from .mode import mode
from .op_nodes import JointStep, Step
from .state import TensorState, Value, wrap
from .vjp import FIRST_SHAPE, OUT, Rule, parameters

if TYPE_CHECKING:
    from .._tensor import Tensor


class Primitive:
    """An array function with a gradient rule for each differentiable parameter, under that parameter's name.

        _mul = Pointwise("MulBackward0", np.multiply, x=lambda grad, y: grad * y, y=lambda grad, x: grad * x)

    Called on arrays it is just the function. Called on tensors it gives a tensor, and records a node if a
    gradient may be wanted. Pass every argument, by position.

    `forward` returns new memory. A rule may return a gradient of broadcast shape or wider dtype, which the
    engine fits to the input. Rules for complex numbers are written as for real ones; only a function that is
    not `holomorphic` does its own conjugating.
    """

    keeps_layout = False  # results are contiguous, as PyTorch's are
    shown_order: Sequence[int] = ()  # of the inputs in `next_functions`, where PyTorch's differs

    def __init__(
        self, name: str, forward: Callable[..., Any], holomorphic: bool = True, **rules: Callable[..., Any]
    ) -> None:
        self.name = name
        self.forward = forward
        self.holomorphic = holomorphic
        self.arguments = parameters(forward)
        self.rules = [Rule(rules[name], self.arguments) if name in rules else None for name in self.arguments]
        if unknown := rules.keys() - self.arguments:
            raise TypeError(f"{name} has rules for {sorted(unknown)}, but its parameters are {self.arguments}.")
        self.note_reads([rule for rule in self.rules if rule is not None])

    def note_reads(self, rules: Sequence[Rule]) -> None:
        """Work out once what every call would otherwise have to ask of the rules."""
        reads = {place for rule in rules for place in rule.reads}
        self.differentiable = bool(rules)
        self.saves_tensors = any(place == OUT or (place >= 0 and self.rules[place]) for place in reads)
        self.shapes_read = max(FIRST_SHAPE - min(reads, default=0) + 1, 0)

    def __call__(self, *args: Any) -> Value:
        values = []
        kind = None  # the class of the result, and None until a tensor is met
        tracked = off_host = False
        for arg in args:
            if type(arg) is ndarray or not isinstance(arg, TensorState):
                values.append(arg)
            else:
                values.append(array := arg._array)
                if arg._view is not None:
                    arg._view.refresh(arg)
                if arg._node is not None:
                    tracked = True
                if type(array) is not ndarray:
                    off_host = True
                if arg._survives_ops:
                    kind = arg.__class__
                elif kind is None:
                    kind = arg._plain
        if kind is None:
            return self.forward(*args)  # type: ignore[no-any-return]
        try:
            if not off_host:
                output = QUIET.copy().run(self.forward, *values)
            elif (gathered := _on_one_device(self, args)) is not args:
                return self(*gathered)
            else:
                with working_on(_device_among(args)):
                    output = QUIET.copy().run(self.forward, *values)
        except (ValueError, TypeError) as error:
            raise self.explain(error, [arg for arg in args if isinstance(arg, TensorState)]) from None
        return self.finish(args, values, output, kind, tracked and self.differentiable and mode.recording)

    def finish(self, args: Sequence[Any], values: list[Any], output: Any, kind: type[Any], record: bool) -> Tensor:
        """Wrap the forward function's output as a tensor, and give it a node if `record`."""
        if type(output) is not ndarray or not (self.keeps_layout or output.flags.c_contiguous):
            output = self.as_array(output)
        result = wrap(output, kind)
        if record and is_differentiable(output):
            self.complete(values, None, output)
            step = Step(self, args, values, result)
            if step.saved:
                result._node = step
        return result

    def as_array(self, output: Any) -> Any:
        """NumPy answers with a scalar where a 0-d array is due, and sometimes in another layout."""
        if isinstance(output, (np.generic, str)):
            return np.array(output, object if isinstance(output, str) else None)
        return output if self.keeps_layout or output.flags.c_contiguous else output.copy(order="C")

    def complete(self, values: list[Any], work: object, output: object) -> None:
        """Add to the arguments the other things that rules can read."""
        if self.shapes_read:
            values += [getattr(value, "shape", ()) for value in values[self.shapes_read - 1 :: -1]]
        values += (work, output)

    def explain(self, error: Exception, tensors: Sequence[Any]) -> Exception:
        """The error to raise for one from the forward function, in the user's terms if it was NumPy's."""
        if isinstance(error, TypeError):
            found = " and ".join(dict.fromkeys(str(tensor.dtype) for tensor in tensors))
            return NotImplementedError(f"{self.title} is not defined for {found} tensors. Convert them with .to().")
        return error

    @property
    def title(self) -> str:
        """The operation's name in error messages."""
        return operation_name(self.name)


class Pointwise(Primitive):
    """A primitive that works element by element. Its inputs broadcast, and its result keeps their layout."""

    keeps_layout = True

    def explain(self, error: Exception, tensors: Sequence[Any]) -> Exception:
        shapes = [tensor._array.shape for tensor in tensors]
        for back in range(1, max(map(len, shapes)) + 1):
            sizes = [shape[-back] for shape in shapes if len(shape) >= back and shape[-back] != 1]
            if len(set(sizes)) > 1:
                return RuntimeError(
                    f"{self.title} cannot broadcast shapes {' and '.join(map(str, shapes))}: at dimension "
                    f"{-back} their sizes are {' and '.join(map(str, sizes))}. Counting from the last "
                    "dimension, sizes must match or be 1."
                )
        return super().explain(error, tensors)


class Joint(Primitive):
    """A primitive with one rule for all its inputs: for shared work, `*args`, or several outputs.

    The rule is `rule(grad, needs, ...)` and returns a gradient, or None, for each argument in turn. If
    `forward` returns a tuple then so does the primitive, and `grad` and `out` are tuples, with None for the
    gradient of an unused output. Complex conjugates are the rule's own business.
    """

    def __init__(self, name: str, forward: Callable[..., Any], rule: Callable[..., Sequence[Any]]) -> None:
        super().__init__(name, forward)
        self.rule = Rule(rule, self.arguments, joint=True)
        self.note_reads([self.rule])

    def finish(self, args: Sequence[Any], values: list[Any], output: Any, kind: type[Any], record: bool) -> Any:
        output, work = self.unpack(output)
        several = isinstance(output, tuple)
        output = tuple(map(self.as_array, output)) if several else self.as_array(output)
        results = tuple(wrap(array, kind) for array in output) if several else (wrap(output, kind),)
        if record:
            self.complete(values, work, output)
            self.record(args, values, results)
        return results if several else results[0]

    def unpack(self, output: Any) -> tuple[Any, object]:
        """The forward function's result, and the work that it set aside."""
        return output, None

    def record(self, args: Sequence[Any], values: list[Any], results: Sequence[Tensor]) -> None:
        JointStep(self, self.rule, args, values, results)

    def several(self, *args: Any) -> tuple[Value, ...]:
        """Call a primitive that has several outputs."""
        return tuple(self(*args))


def _device_among(args: Sequence[Any]) -> device:
    return next(device_of(arg._array) for arg in args if isinstance(arg, TensorState) and not on_host(arg._array))


def _on_one_device(primitive: Primitive, args: Sequence[Any]) -> Sequence[Any]:
    """`args` itself if its tensors share a device. A 0-d CPU tensor counts as a number, and is brought along."""
    place = _device_among(args)
    strays = [arg for arg in args if isinstance(arg, TensorState) and device_of(arg._array) is not place]
    for stray in strays:
        if stray._array.ndim or not on_host(stray._array):
            raise RuntimeError(
                f"{primitive.title} needs all tensors on the same device, but found {place} and "
                f"{device_of(stray._array)}. Move one with .to(), and models too: model.to('{place}')."
            )
    moved = {id(stray): transfer(stray, place, CPU) for stray in strays}
    return [moved.get(id(arg), arg) for arg in args] if strays else args


transfer: Primitive = Pointwise(
    "ToCopyBackward0",
    lambda x, to, source: move(x, to),
    x=lambda grad, to, source: transfer(grad, source, to),
)
