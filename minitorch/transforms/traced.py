"""A traced function: its programs, and the test of which one fits a call."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from ..backend.dtypes import get_default_dtype
from ..backend.nests import Nest, leaves, map_leaves
from ..core.mode import mode
from ..core.state import is_tensor
from .program import Program, is_constant
from .recorder import Recorder, refuse

_MOST_RECORDINGS = 32


class _Recording(NamedTuple):
    """A program, and all that the function could have known when it was recorded, short of the tensors' values."""

    program: Program
    call: Nest
    captured: Nest


class Traced:
    """Calls `function` under the recorder once for each kind of arguments, and runs the program from then on."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._recordings: deque[_Recording] = deque(maxlen=_MOST_RECORDINGS)

    @property
    def graph(self) -> Program:
        """The latest program. Print it."""
        if not self._recordings:
            raise RuntimeError("A copy of a trace has no graph until it is called.")
        return self._recordings[0].program

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        call = _described((args, kwargs)), mode.recording, get_default_dtype()
        for each in self._recordings:
            if each.call == call and each.captured == _described(list(each.program.captured.values())):
                return each.program.run((args, kwargs))
        _require_tensors((args, kwargs), "take")
        with Recorder((args, kwargs)) as recorder:
            outputs = self._function(*args, **kwargs)
        _require_tensors(outputs, "return")
        program = recorder.program(outputs)
        self._recordings.appendleft(_Recording(program, call, _described(list(program.captured.values()))))
        return outputs

    def __getstate__(self) -> dict[str, Any]:
        """A copy records its own programs."""
        return vars(self) | {"_recordings": deque(maxlen=_MOST_RECORDINGS)}


def _described(nest: Nest) -> Nest:
    """The nest with each tensor's values left out. Numbering tensors and their memory shows which are shared."""
    numbers: dict[int, int] = {}

    def describe(leaf: Any) -> object:
        if not is_tensor(leaf):
            return (type(leaf), repr(leaf)) if is_constant(leaf) else type(leaf)
        sharing = [numbers.setdefault(id(part), len(numbers)) for part in (leaf, leaf._writes)]
        return type(leaf), leaf.shape, leaf.stride(), leaf.dtype, leaf.device, leaf.requires_grad, leaf.is_leaf, sharing

    return map_leaves(describe, nest)


def _require_tensors(nest: Nest, verb: str) -> None:
    for leaf in leaves(nest):
        if not is_tensor(leaf) and not is_constant(leaf):
            refuse(
                f"A traced function cannot {verb} an object of type {type(leaf).__name__}.",
                f"It can {verb} dense tensors, numbers and strings, and tuples, lists and dicts of them.",
            )
