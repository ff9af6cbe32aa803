"""Writing a Python function line by line. Straight-line code runs several times as fast as a loop over a list."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class Source:
    """The body of a function, and the globals that it refers to."""

    def __init__(self, **helpers: object) -> None:
        self.lines: list[str] = []
        self.namespace: dict[str, Any] = helpers
        self._names: dict[int, str] = {}

    def add(self, line: str) -> None:
        self.lines.append(line)

    def constant(self, value: object) -> str:
        """The name of a global that holds `value`."""
        name = self._names.setdefault(id(value), f"c{len(self._names)}")
        self.namespace[name] = value
        return name

    def function(self, name: str, parameters: str) -> Callable[..., Any]:
        text = "\n    ".join([f"def {name}({parameters}):", *self.lines])
        self.namespace["__name__"] = __name__
        exec(compile(text, f"<captured {name}>", "exec"), self.namespace)
        function: Callable[..., Any] = self.namespace.pop(name)
        return function
