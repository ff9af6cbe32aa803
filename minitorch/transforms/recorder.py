"""The recorder: an interpreter that writes down each primitive call, so that it can be made again."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from ..autograd.evidence import tensors_in, users_line
from ..backend.nests import Nest, leaves, map_leaves
from ..core.graph import Gradient, InputGradients, Node
from ..core.indexed import SparseRows
from ..core.mode import Interpreter, mode
from ..core.primitive import Primitive, Trait
from ..core.state import is_tensor, tick
from .program import Instruction, Program, Variable, is_array, is_constant

if TYPE_CHECKING:
    from .._tensor import Tensor


def refuse(what: str, remedy: str) -> NoReturn:
    raise RuntimeError(f"{what}\n  at {users_line()}\n{remedy}")


def give_names(named: Iterable[tuple[str, object]]) -> None:
    """Say what a printed program should call these tensors. A tensor's first name stays."""
    recorders = [each for each in mode.entered if isinstance(each, Recorder)]
    for name, tensor in named:
        for recorder in recorders if is_tensor(tensor) else ():
            recorder.names.setdefault(id(tensor), (name, tensor))


class Recorder(Interpreter):
    """Records what is done to `inputs`, a nest of tensors, inside its `with` block."""

    def __init__(self, inputs: Nest) -> None:
        self.start = tick()
        self.instructions: list[Instruction] = []
        self.captured: dict[Variable, Tensor] = {}
        self.node = ""  # whose backward is running
        # Each is keyed by an object's id, and holds the object so that nothing else takes that id.
        self.variables: dict[int, tuple[Variable, object]] = {}
        self.owners: dict[int, tuple[Tensor, object]] = {}  # of arrays, which is what nodes save
        self.names: dict[int, tuple[str, object]] = {}
        self.closures = _ClosureCheck(self)
        self.inputs = map_leaves(self.result, inputs)

    def program(self, outputs: Nest) -> Program:
        """All that was recorded, as a program that returns `outputs`."""
        program = Program(self.inputs, self.captured, self.instructions, map_leaves(self.operand, outputs))
        uses: Counter[str] = Counter()
        for key, (name, _) in self.names.items():
            if key in self.variables:
                self.variables[key][0].name = name + "'" * uses[name]
                uses[name] += 1
        return program

    def call(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        if Trait.DYNAMIC_SHAPE in primitive.traits:
            refuse(
                f"The shape of what {primitive.name} gives depends on a tensor's values, so it cannot be traced.",
                "Keep the shape fixed with where() or masked_fill(), or do this outside the traced function.",
            )
        operands = [self.variables[id(x)][0] if id(x) in self.variables else map_leaves(self.operand, x) for x in args]
        with self.closures.around(primitive, args):
            returned = primitive(*args)
        given = {id(tensor): tensor for tensor in tensors_in(args) if id(tensor) in self.variables}
        if primitive.is_effect:  # it may have put another array under a tensor
            self.owners |= {id(tensor._array): (tensor, tensor._array) for tensor in given.values()}
        if primitive.has_residuals:  # the residuals are one variable, whatever is inside them
            results = map_leaves(self.result, returned[0]), self.result(returned[1])
        else:
            results = map_leaves(lambda x: self.operand(x) if id(x) in given else self.result(x), returned)
        self.instructions.append(Instruction(primitive, operands, results, mode.recording, self.node))
        return returned

    def read(self, tensor: Tensor, how: str) -> None:
        refuse(
            f"{how} takes a tensor's values into Python, so the trace would be right for this example alone.",
            "Compute with tensors instead, such as where() for an `if`, or return the tensor and read it outside.",
        )

    def backward(self, node: Node, grad: Gradient, run: Callable[[], InputGradients]) -> InputGradients:
        if node.order < self.start:
            refuse(
                f"backward reached {node.name}, which was computed before the traced function was called.",
                "Move that computation into the function, or pass a .detach() of its result.",
            )
        map_leaves(self.operand, grad)  # a gradient that the user passed to backward() may need capturing
        outer, self.node = self.node, node.name
        try:
            return run()
        finally:
            self.node = outer

    def result(self, value: Any) -> object:
        """The variable for something that was just made or looked up."""
        if is_constant(value):
            return value
        if isinstance(value, SparseRows):
            refuse("A sparse gradient cannot be traced.", "Use sparse=False, or step outside the traced function.")
        kind = f"{str(value.dtype).rpartition('.')[2]}{list(value.shape)}" if is_tensor(value) else type(value).__name__
        variable = Variable(kind)
        self.variables[id(value)] = variable, value
        if is_tensor(value):
            self.owners[id(value._array)] = value, value._array
        return variable

    def operand(self, value: Any) -> object:
        """The variable that stands for `value`, or else the constant that it is."""
        if id(value) in self.variables:
            return self.variables[id(value)][0]
        array = value._array if is_tensor(value) else value
        if id(array) in self.owners and getattr(value, "_leaf", None) is None:
            if (owner := self.owners[id(array)][0])._array is not array:
                refuse("A tensor's .data was replaced between its use and backward.", "Replace it afterwards.")
            return self.variables[id(owner)][0]
        if not is_tensor(value):
            return value.copy(order="K") if is_array(value) else value
        if self.node:
            refuse(
                f"{self.node} reads a tensor that the trace did not see made.",
                "Keep all tensors on one device, and take second derivatives of a custom Function outside the trace.",
            )
        variable = self.result(value)
        assert isinstance(variable, Variable)
        self.captured[variable] = value
        return variable


class _ClosureCheck(Interpreter):
    """A custom Function is run anew on each call, so it must get traced tensors as arguments, and in no other way."""

    passive = True

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.handed_in: set[int] = set()

    def around(self, primitive: Primitive, args: Sequence[Any]) -> contextlib.AbstractContextManager[object]:
        if Trait.CUSTOM not in primitive.traits:
            return contextlib.nullcontext()
        self.handed_in.update(map(id, leaves(args)))
        return self

    def call(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        for tensor in tensors_in(args):
            self.read(tensor, primitive.name)
        return primitive(*args)

    def read(self, tensor: Tensor, how: str) -> None:
        known = self.recorder.variables.get(id(tensor))
        if known and known[0] not in self.recorder.captured and id(tensor) not in self.handed_in:
            refuse("A custom Function uses a traced tensor that is not one of its arguments.", "Pass it to apply().")
