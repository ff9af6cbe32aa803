"""Freeing a deep graph where the stack is small.

A node frees its parents, and they theirs. CPython keeps that recursion within the C stack, but under Pyodide it also
fills JavaScript's, which it cannot see. There the nodes take turns instead.
"""

from typing import Any

_waiting: list[dict[str, Any]] = []


def free_in_turn(node: object) -> None:
    """A `__del__`. The first node to go frees what it held, and also what those that go meanwhile held."""
    _waiting.append(vars(node).copy())
    vars(node).clear()
    if len(_waiting) == 1:
        while _waiting:
            held = _waiting[-1]
            if held:
                held.clear()  # it stays on the list, which tells the nodes that this frees to wait
            else:
                _waiting.pop()
