"""What debugging tools ask about a running program: which line is the user's, and what a value holds."""

from __future__ import annotations

import inspect
import linecache
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..backend.namespaces import homes
from ..backend.nests import Nest, leaves
from ..core.graph import Gradient, is_differentiable
from ..core.indexed import IndexedGradient
from ..core.primitive import Primitive, Trait
from ..core.state import Version, is_tensor, unwrap

if TYPE_CHECKING:
    from .._tensor import Tensor
    from ..backend.arrays import Array


_GO_BETWEENS = {"copy", "contextlib", "functools", "numpy._core.fromnumeric"}  # what a call of ours may pass through


class Line(NamedTuple):
    """A line of a program."""

    file: str
    number: int
    module: str

    def __str__(self) -> str:
        return f'"{self.file}", line {self.number}: {linecache.getline(self.file, self.number).strip()}'


def is_ours(module: str) -> bool:
    """Whether a module is minitorch's own, under either name. The examples count as a user's code."""
    package = module.partition(".")[0]
    return homes.get(package, package) == "minitorch" and not module.startswith("minitorch.examples")


def _callers() -> Iterator[Line]:
    """The lines being run, from the innermost to the first that is the user's."""
    frame = inspect.currentframe()
    while frame is not None:
        module = str(frame.f_globals.get("__name__"))
        yield Line(frame.f_code.co_filename, frame.f_lineno, module)
        frame = frame.f_back if is_ours(module) or module in _GO_BETWEENS else None


def users_line() -> Line:
    """The innermost line being run that is not minitorch's own."""
    return list(_callers())[-1]


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """A warning at the user's line, however deep in minitorch it arises."""
    warnings.warn(message, category, stacklevel=len(list(_callers())) - 1)


def called_through(module: str) -> bool:
    """Whether the user's line got here by way of one of minitorch's modules."""
    return module in [line.module for line in _callers()]


def called_by(*functions: Callable[..., object]) -> bool:
    """Whether one of minitorch's functions is under way."""
    codes, frame = {inspect.unwrap(function).__code__ for function in functions}, inspect.currentframe()
    while frame is not None and frame.f_code not in codes:
        frame = frame.f_back
    return frame is not None


def tensors_in(nest: Nest) -> list[Tensor]:
    """The tensors among a nest's leaves."""
    return [nest] if is_tensor(nest) else list(filter(is_tensor, leaves(nest)))


def computes(primitive: Primitive) -> bool:
    """Whether a primitive makes results from operands, as opposed to making data or changing a tensor's state."""
    return Trait.CUSTOM in primitive.traits or not (primitive.is_effect or primitive.is_factory or primitive.writes)


def targets_of(primitive: Primitive, args: Sequence[object]) -> list[Tensor]:
    """The tensors that a call overwrites."""
    return [tensor for place in primitive.writes for tensor in tensors_in(args[place])]


def written_by(primitive: Primitive, args: Sequence[object]) -> list[Version]:
    """The memory that a call overwrites."""
    return [tensor._writes for tensor in targets_of(primitive, args)]


def array_of(value: Gradient) -> Array:
    """The numbers that a tensor or a gradient stores."""
    array: Array = unwrap(value.values if isinstance(value, IndexedGradient) else value)
    return array


def has_nan(value: Gradient) -> bool:
    """Whether a tensor or a gradient holds a NaN."""
    if isinstance(value, dict):  # on its way to a node with several outputs, and checked when it was made
        return False
    array = array_of(value)
    return is_differentiable(array) and bool(np.isnan(array).any())
