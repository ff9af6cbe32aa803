"""A program: a straight line of primitive calls, which can be run again on other tensors, and printed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ..backend.nests import Nest, leaves, map_leaves
from ..core.mode import GradMode
from ..core.primitive import Primitive, Trait

if TYPE_CHECKING:
    from .._tensor import Tensor

_NEVER_IDLE = Trait.EFFECT | Trait.RANDOM | Trait.CHECK


@dataclass(eq=False)
class Variable:
    """Stands for a value that may differ from run to run: a tensor, or an object such as a kernel's residuals."""

    type: str
    name: str = ""


@dataclass(eq=False)
class Instruction:
    """`results = primitive(*args)`. Both are nests, whose leaves are variables or constants."""

    primitive: Primitive
    args: Sequence[Nest]
    results: Nest
    grad_enabled: bool
    node: str  # the node whose backward made this call, if any
    last_reads: list[Variable] = field(default_factory=list)

    def run(self, values: dict[Variable, Any]) -> None:
        def value_of(leaf: Any) -> object:
            if isinstance(leaf, Variable):
                return values[leaf]
            is_data = self.primitive.is_factory and is_array(leaf)
            return leaf.copy(order="K") if is_data else leaf  # the tensor made from it may be written to

        def keep(leaf: object, found: object) -> None:
            if isinstance(leaf, Variable) and found is not None:
                values[leaf] = found
            elif (leaf is None) != (found is None) or leaf != found:
                raise RuntimeError(
                    f"This trace no longer fits: {self.primitive.name} gave {_kind(leaf)} while tracing, but gives "
                    f"{_kind(found)} now. Trace again, or bring the gradients and the state back to how they were."
                )

        map_leaves(keep, self.results, self.primitive(*map_leaves(value_of, self.args)))
        for variable in self.last_reads:
            del values[variable]


class Program:
    """What a function did, from its `inputs` and the tensors that it `captured` from outside, to its `outputs`."""

    def __init__(
        self, inputs: Nest, captured: dict[Variable, Tensor], instructions: Sequence[Instruction], outputs: Nest
    ) -> None:
        """Walking from the end, drop the calls that nothing needs, and note where each value can be freed."""
        self.inputs, self.outputs = inputs, outputs
        self.instructions: list[Instruction] = []
        needed = _variables(outputs)
        for each in reversed(instructions):
            made = _variables(each.results)
            if made & needed or each.primitive.writes or each.primitive.traits & _NEVER_IDLE:
                each.last_reads = list((made | _variables(each.args)) - needed)
                needed.update(each.last_reads)
                self.instructions.append(each)
        self.instructions.reverse()
        self.captured = {variable: tensor for variable, tensor in captured.items() if variable in needed}

    def run(self, inputs: Nest) -> Nest:
        """The outputs for other inputs."""
        values: dict[Variable, Any] = dict(self.captured)
        map_leaves(values.__setitem__, self.inputs, inputs)
        for each in self.instructions:
            with GradMode(each.grad_enabled):
                each.run(values)
        return map_leaves(lambda leaf: values[leaf] if isinstance(leaf, Variable) else leaf, self.outputs)

    def __repr__(self) -> str:
        return "\n".join(Listing().lines(self))


def is_constant(value: object) -> bool:
    """Whether `value` is None, a number or a string: something that has no tensor inside it."""
    return value is None or np.isscalar(value)


def is_array(value: Any) -> bool:
    """Whether `value` is a NumPy or CuPy array."""
    return hasattr(type(value), "strides") and not np.isscalar(value)


def _variables(nest: Nest) -> set[Variable]:
    return {leaf for leaf in leaves(nest) if isinstance(leaf, Variable)}


def _kind(value: object) -> str:
    return repr(value) if value is None or np.isscalar(value) else "a value"


class Listing:
    """A program as text. Variables that have no name are numbered as they appear."""

    def __init__(self) -> None:
        self.numbers: dict[Variable, int] = {}

    def lines(self, program: Program) -> Iterator[str]:
        yield f"graph({self.declared(program.inputs)}):"
        yield from (f"    captured {self.declared(variable)}" for variable in program.captured)
        for each in program.instructions:
            call = f"{each.primitive.name}({', '.join(map(self.spelt, each.args))})"
            results = self.declared([x for x in leaves(each.results) if x not in _variables(each.args)])
            line = f"{results} = {call}" if results else call
            yield f"    {line}  # {each.node}" if each.node else f"    {line}"
        yield f"    return {self.spelt(program.outputs)}"

    def declared(self, nest: Nest) -> str:
        return ", ".join(f"{self.spelt(leaf)}: {leaf.type}" for leaf in leaves(nest) if isinstance(leaf, Variable))

    def spelt(self, value: Any) -> str:
        match value:
            case Variable():
                return f"%{value.name or self.numbers.setdefault(value, len(self.numbers) + 1)}"
            case dict():
                return f"{{{', '.join(f'{key!r}: {self.spelt(item)}' for key, item in value.items())}}}"
            case tuple() if fields := getattr(value, "_fields", ()):
                return f"({', '.join(f'{name}={self.spelt(item)}' for name, item in zip(fields, value))})"
            case list() | tuple():
                return f"({', '.join(map(self.spelt, value))}{',' if len(value) == 1 else ''})"
            case slice():
                bounds = ["" if bound is None else str(bound) for bound in (value.start, value.stop, value.step)]
                return ":".join(bounds if value.step else bounds[:2])
            case float() | np.floating():
                return f"{value:g}"
            case None | str() | int() | complex():
                return repr(value)
        if is_array(value):
            return str(value.tolist()) if value.size <= 4 else f"<array {list(value.shape)}>"
        text = "..." if value is ... else str(getattr(value, "__name__", value))
        return text if len(text) <= 24 and "<" not in text else f"<{type(value).__name__}>"
