"""The names that a step's code mentions, read from its bytecode. They tell the guards where to look."""

from __future__ import annotations

import dis
import itertools
import re
import sys
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

from ...autograd.evidence import Line

_LIBRARIES = ("numpy.", "cupy.", "cupyx.", "cupy_backends.", "namedtuple_")
_SETTINGS = {"os", "argparse"}  # the standard modules that look up a program's own settings
_FIELD = re.compile(r"\{\w*(\[\w+\])*\.\w")  # an attribute in a string for `format`
_BY_NAME = {"getattr", "hasattr", "setattr", "delattr"}
_BY_ANY_NAME = {"vars", "attrgetter", "__dict__", "__getattribute__", "__setattr__"}
_NAMING = ("_ATTR", "_METHOD", "_GLOBAL", "_NAME", "_DEREF", "_FROM")  # the ends of the instructions that take a name

# What follows `getattr` in `getattr(self.layer, "name", None)`, as the names of instructions.
_VARIABLE = r"LOAD_(FAST|FAST_BORROW|FAST_CHECK|DEREF|GLOBAL|CONST|SMALL_INT|COMMON_CONSTANT) "
_LITERAL_NAME = re.compile(rf"({_VARIABLE}(LOAD_ATTR )*)LOAD_CONST ({_VARIABLE})?(PRECALL|CALL) ")


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def is_standard(module: str) -> bool:
    """Whether a module is the standard library's or an array library's, whose settings a step does not depend on."""
    return module.partition(".")[0] in sys.stdlib_module_names or f"{module}.".startswith(_LIBRARIES)


@dataclass
class Names:
    """All that the code run so far could have read. It is more than it did read, since a branch may not be taken."""

    codes: set[CodeType] = field(default_factory=set)
    globals: dict[tuple[int, str], dict[str, Any]] = field(default_factory=dict)  # with the namespace of each
    imports: set[str] = field(default_factory=set)
    attributes: set[str] = field(default_factory=set)  # in the user's code
    methods: set[str] = field(default_factory=set)  # those that it only calls
    optional: set[str] = field(default_factory=set)  # those that it asks for with `hasattr` or `getattr`
    computed: set[CodeType] = field(default_factory=set)  # the code that computes the names of attributes
    ours: set[str] = field(default_factory=set)  # attributes in minitorch's code
    keys: set[tuple[str, str]] = field(default_factory=set)  # ("table", "x") for each `table["x"]`
    whole: set[str] = field(default_factory=set)  # the names that are used in any other way
    attempts: dict[CodeType, list[range]] = field(default_factory=dict)  # the lines inside each `try`
    lines: dict[str, Line] = field(default_factory=dict)  # where the user's code first mentions each name

    def copy(self) -> Names:
        return Names(**{name: each.copy() for name, each in vars(self).items()})

    def only_keys_of(self, name: str) -> list[str]:
        """The keys that are looked up in what `name` holds, if nothing else is ever done with it."""
        return [] if name in self.whole else sorted(key for owner, key in self.keys if owner == name)

    def add_ours(self, frame: FrameType) -> None:
        self.codes.add(frame.f_code)
        self.ours.update(frame.f_code.co_names)
        for name in filter(str.islower, frame.f_code.co_names):  # as the hooks for every module are
            if type(frame.f_globals.get(name)) in (dict, list):
                self.globals[id(frame.f_globals), name] = frame.f_globals
                self.whole.add(name)

    def add_users(self, frame: FrameType) -> None:
        code, module = frame.f_code, module_of(frame)
        self.codes.add(code)
        instructions = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
        for place, each in enumerate(instructions):
            kind, name = each.opname, each.argval
            if kind == "MATCH_CLASS" or (kind == "LOAD_CONST" and type(name) is str and _FIELD.search(name)):
                self.computed.add(code)
            if not kind.endswith(_NAMING) or not isinstance(name, str):
                continue
            following = instructions[place + 1 : place + 9]
            self._add_use(name, following if kind.startswith("LOAD_") else [])
            if kind == "LOAD_METHOD" or (kind == "LOAD_ATTR" and "|self" in each.argrepr):
                self.methods.add(name)
            elif kind.endswith(("_ATTR", "_FROM")):
                self.attributes.add(name)
            if is_standard(module) and module not in _SETTINGS:
                continue
            if kind == "IMPORT_NAME":
                self.imports.add(name)
            elif kind.endswith(("_GLOBAL", "_NAME")):
                self.globals[id(frame.f_globals), name] = frame.f_globals
            if name in _BY_NAME and (literal := _literal_name(following)):
                self.optional.add(name := literal)
                self.attributes.add(name)
                self.whole.add(name)
            elif name in _BY_NAME or name in _BY_ANY_NAME:
                self.computed.add(code)
            if each.positions and each.positions.lineno:
                self.lines.setdefault(name, Line(code.co_filename, each.positions.lineno, module))
        if not is_standard(module) and (attempts := _attempts(code)):
            self.attempts[code] = attempts

    def _add_use(self, name: str, following: list[dis.Instruction]) -> None:
        for key, use in zip(following[::2], following[1::2]):
            is_subscript = use.opname == "BINARY_SUBSCR" or (use.opname, use.argrepr) == ("BINARY_OP", "[]")
            if not (is_subscript and key.opname == "LOAD_CONST" and type(key.argval) is str):
                break
            self.keys.add((name, key.argval))
            name = f"{name}[{key.argval!r}]"
        self.whole.add(name)


def _literal_name(following: list[dis.Instruction]) -> str | None:
    found = _LITERAL_NAME.match("".join(f"{each.opname} " for each in following))
    name = found and following[len(found[1].split())].argval
    return name if isinstance(name, str) else None


def _attempts(code: CodeType) -> list[range]:
    """The lines from the start of each `try` to its first handler. A `with` has a handler too, which does not count."""
    bytecode = dis.Bytecode(code)
    lines = {each.offset: each.positions.lineno for each in bytecode if each.positions}
    handlers = {
        first.offset: lines[second.offset]
        for first, second in itertools.pairwise(bytecode)
        if first.opname == "PUSH_EXC_INFO" and second.opname != "WITH_EXCEPT_START"
    }
    entries = bytecode.exception_entries  # type: ignore[attr-defined]
    return [range(lines.get(x.start) or 0, handlers[x.target] or 0) for x in entries if x.target in handlers]
