"""Which Python code a step runs: the names that it mentions, and the calls that a replay could not stand in for."""

from __future__ import annotations

import dis
import inspect
import itertools
import sys
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any, NamedTuple, Self

from ...autograd.evidence import Line, is_ours

# The modules whose compiled functions only compute. What they change, such as a list, the guards see.
_PURE = {
    "builtins", "math", "cmath", "sys", "numpy", "itertools", "collections", "re", "unicodedata", "_abc", "_bisect",
    "_collections", "_functools", "_heapq", "_json", "_operator", "_sre", "_statistics", "_struct",
    "_typing", "_warnings", "_weakref",
}  # fmt: skip
_IMPURE = {"print", "input", "breakpoint", "globals", "warn", "warn_explicit"}
_BY_ANY_NAME = {"getattr", "hasattr", "setattr", "vars", "attrgetter", "__dict__", "__getattribute__", "__setattr__"}
_MOST_IDLE_EVENTS = 2000  # a kernel that causes more is being compiled, and watching would slow that down


class Reason(NamedTuple):
    """Why a call was not replayed, where, and what the user can do about it."""

    what: str
    line: Line | None = None
    remedy: str = ""

    def __str__(self) -> str:
        return "\n".join(filter(None, (self.what, self.line and f"  at {self.line}", self.remedy)))


@dataclass
class Names:
    """All that the code run so far could have read. It is more than it did read, since a branch may not be taken."""

    codes: set[CodeType] = field(default_factory=set)
    globals: dict[tuple[int, str], dict[str, Any]] = field(default_factory=dict)  # with the namespace of each
    imports: set[str] = field(default_factory=set)
    attributes: set[str] = field(default_factory=set)  # in the user's code
    methods: set[str] = field(default_factory=set)  # those that it only calls
    ours: set[str] = field(default_factory=set)  # attributes in minitorch's code
    keys: set[tuple[str, str]] = field(default_factory=set)  # ("table", "x") for each `table["x"]`
    whole: set[str] = field(default_factory=set)  # the names that are used in any other way
    attempts: dict[CodeType, list[range]] = field(default_factory=dict)  # the lines inside each `try`
    lines: dict[str, Line] = field(default_factory=dict)  # where the user's code first mentions each name

    @property
    def any_attribute(self) -> bool:
        """Whether the user's code looks attributes up by names that it computes."""
        return not _BY_ANY_NAME.isdisjoint(self.lines)

    def copy(self) -> Names:
        return Names(**{name: each.copy() for name, each in vars(self).items()})

    def add(self, frame: FrameType, is_users: bool) -> None:
        code, module = frame.f_code, _module_of(frame)
        self.codes.add(code)
        if not is_users:
            self.ours.update(code.co_names)
            for name in filter(str.islower, code.co_names):  # as the hooks for every module are
                if type(frame.f_globals.get(name)) in (dict, list):
                    self.globals[id(frame.f_globals), name] = frame.f_globals
            return
        instructions = list(dis.get_instructions(code))
        if not _is_standard(module) and (attempts := _attempts(code, instructions)):
            self.attempts[code] = attempts
        for place, each in enumerate(instructions):
            kind, name = each.opname, each.argval
            if kind.endswith(("_ATTR", "_METHOD", "_GLOBAL", "_NAME", "_DEREF", "_FROM")):
                self._add_use(name, instructions[place + 1 : place + 9] if kind.startswith("LOAD_") else [])
            if kind == "LOAD_METHOD" or (kind == "LOAD_ATTR" and "|self" in each.argrepr):
                self.methods.add(name)
            elif kind.endswith("_ATTR") or kind == "IMPORT_FROM":
                self.attributes.add(name)
            elif _is_standard(module):
                continue
            elif kind == "IMPORT_NAME":
                self.imports.add(name)
            elif kind.endswith("_GLOBAL") or kind == "LOAD_NAME":
                self.globals[id(frame.f_globals), name] = frame.f_globals
            elif not kind.endswith("_DEREF"):
                continue
            if not _is_standard(module) and each.positions and each.positions.lineno:
                self.lines.setdefault(name, Line(code.co_filename, each.positions.lineno, module))

    def _add_use(self, name: str, following: list[dis.Instruction]) -> None:
        for key, subscript in zip(following[::2], following[1::2]):
            is_subscript = subscript.opname == "BINARY_SUBSCR" or (subscript.opname, subscript.argrepr) == (
                "BINARY_OP",
                "[]",
            )
            if not (is_subscript and key.opname == "LOAD_CONST" and type(key.argval) is str):
                break
            self.keys.add((name, key.argval))
            name = f"{name}[{key.argval!r}]"
        self.whole.add(name)

    def only_keys_of(self, name: str) -> list[str]:
        """The keys that are looked up in what `name` holds, if nothing else is ever done with it."""
        if name in self.whole or self.any_attribute:
            return []
        return sorted(key for owner, key in self.keys if owner == name)


def _attempts(code: CodeType, instructions: list[dis.Instruction]) -> list[range]:
    """The lines from the start of each `try` to its first handler. A `with` has a handler too, which does not count."""
    lines = {each.offset: each.positions.lineno for each in instructions if each.positions}
    handlers = {
        first.offset: lines[second.offset]
        for first, second in itertools.pairwise(instructions)
        if first.opname == "PUSH_EXC_INFO" and second.opname != "WITH_EXCEPT_START"
    }
    entries = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    return [range(lines.get(x.start) or 0, handlers[x.target] or 0) for x in entries if x.target in handlers]


class Watcher:
    """Adds to `names` inside its `with` block, and notes the first call that reaches outside the program."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.effect: Reason | None = None
        self.is_paused = False
        self._idle_events = 0
        self._caller: FrameType | None = None
        self._importing: FrameType | None = None

    def __enter__(self) -> Self:
        self._caller = sys._getframe(1)
        sys.setprofile(self._see)
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def stop(self) -> None:
        if self._caller is not None:
            sys.setprofile(None)
        self._caller = None

    def is_in_a_try(self) -> bool:
        """Whether the step would catch an error raised now."""
        frame = inspect.currentframe() if self.names.attempts else None
        while frame is not None and frame is not self._caller:
            if any(frame.f_lineno in lines for lines in self.names.attempts.get(frame.f_code, ())):
                return True
            frame = frame.f_back
        return False

    def unwatched(self, function: Any, *args: Any) -> Any:
        """`function(*args)`, for code that a replay will run again or has no need of."""
        was_paused, self.is_paused, self._idle_events = self.is_paused, True, 0
        try:
            return function(*args)
        finally:
            self.is_paused = was_paused
            if self._caller is not None and not was_paused and sys.getprofile() is None:
                sys.setprofile(self._see)

    def _see(self, frame: FrameType, event: str, called: Any) -> None:
        if self.is_paused:
            self._idle_events += 1
            if self._idle_events > _MOST_IDLE_EVENTS:
                sys.setprofile(None)
        elif self._importing:  # which happens only once
            if event == "return" and frame is self._importing:
                self._importing = None
        elif event == "call" and frame.f_code not in self.names.codes:
            module = _module_of(frame)
            if module.startswith(("importlib._bootstrap", "_frozen_importlib")):
                self._importing = frame
            elif not module.startswith(str(__package__)):
                is_users = _users_frame(frame) is not None
                if is_users or not _is_standard(module):
                    self.names.add(frame, is_users)
        elif event == "c_call" and not self.effect and (user := _users_frame(frame)) and not _is_pure(called, frame):
            self.effect = Reason(
                f"It calls {called.__qualname__}(), which a replay would not do.",
                Line(user.f_code.co_filename, user.f_lineno, _module_of(user)),
                "Do that outside the step, and pass in or return the tensors concerned.",
            )


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_standard(module: str) -> bool:
    package = module.partition(".")[0]
    return package in sys.stdlib_module_names or package == "numpy" or package.startswith("namedtuple_")


def _users_frame(frame: FrameType | None) -> FrameType | None:
    """The user's frame that this one is, or works for. The standard library and NumPy work for their caller."""
    while frame is not None and _is_standard(_module_of(frame)):
        frame = frame.f_back
    return None if frame is None or is_ours(_module_of(frame)) else frame


def _is_pure(function: Any, caller: FrameType) -> bool:
    if not (module := function.__module__):  # a method, which belongs to the first class that has it
        owner = function.__self__
        classes = (owner if isinstance(owner, type) else type(owner)).__mro__
        module = next((each.__module__ for each in reversed(classes) if function.__name__ in vars(each)), "builtins")
    if module == "_contextvars":  # in which NumPy keeps its own settings
        return _is_standard(_module_of(caller))
    return module.partition(".")[0] in _PURE and function.__qualname__ not in _IMPURE
