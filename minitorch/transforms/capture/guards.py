"""Guards: facts about all that a step can read in Python, which are checked before each replay.

Each fact is a line of Python, so that checking hundreds of them takes a few microseconds.
"""

from __future__ import annotations

import itertools
import operator
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..._tensor.copying import user_attributes
from ...backend.devices import device_of
from ..program import is_constant
from .program import Layout
from .source import Source

if TYPE_CHECKING:
    from ..._tensor import Tensor


class Place(NamedTuple):
    """Where a value was found: as the guard's code spells it, as the user would, and the last name on the way."""

    code: str
    path: str
    name: str = ""

    def attribute(self, code: str, name: str) -> Place:
        return Place(code, f"{self.path}.{name}", name)

    def item(self, code: str, key: object) -> Place:
        return Place(code, f"{self.path}[{key!r}]" if is_constant(key) else f"{self.path}[...]", self.name)


class Fact(NamedTuple):
    """A test, or an assignment that later tests need. `constants` fill the braces of its code."""

    code: str
    constants: tuple[Any, ...]
    place: Place
    is_test: bool = True

    def agrees_with(self, other: Fact) -> bool:
        return (
            self.code == other.code
            and self.place.code == other.place.code
            and all(map(_same, self.constants, other.constants))
        )


class Hint(weakref.ref[Any]):
    """An array that is known to fit, which spares a guard the closer look."""


def _same(x: Any, y: Any) -> bool:
    """Whether two constants are interchangeable, which 1 and 1.0 are not, or 0.0 and -0.0."""
    if x is y or type(x) is not type(y):
        return x is y
    if isinstance(x, dict):
        return _same(tuple(x.items()), tuple(y.items()))
    if isinstance(x, tuple | list):
        return len(x) == len(y) and all(map(_same, x, y))
    if isinstance(x, float | complex | np.generic):
        return repr(x) == repr(y)
    return type(x) is Hint or (isinstance(x, int | str | bytes | range | slice | np.dtype) and bool(x == y))


def _same_items(container: Iterable[Any], items: tuple[Any, ...]) -> bool:
    found = tuple(container)
    return len(found) == len(items) and (all(map(operator.is_, found, items)) or _same(found, items))


def contents(array: Any) -> tuple[Layout, bytes]:
    return Layout.of(array), array.tobytes()


def first_difference(facts: list[Fact], others: list[Fact]) -> Place | None:
    for fact, other in itertools.zip_longest(facts, others):
        if fact is None or other is None or not fact.agrees_with(other):
            return (other or fact).place
    return None


class Guard(NamedTuple):
    """The facts of a snapshot. They keep no tensor among the arguments alive."""

    facts: list[Fact]
    tensor_facts: list[Fact]  # whose code calls the tensor `t`, and its constants `c`

    def difference(self, other: Guard) -> Place | None:
        return first_difference(self.facts, other.facts) or first_difference(self.tensor_facts, other.tensor_facts)

    def compiled(self, inputs: list[str]) -> Callable[[Any, Any], tuple[Tensor, ...] | None]:
        """A function of a call's `args` and `kwargs`. It gives the tensors `inputs`, or None if a fact has changed."""
        helpers = {"same": _same, "same_items": _same_items, "contents": contents, "device_of": device_of}
        source = Source(user_attributes=user_attributes, **helpers)
        source.add("try:")
        for fact in self.facts:
            code = fact.code.format(*map(source.constant, fact.constants)) if fact.constants else fact.code
            source.add(f"    if not ({code}): return None" if fact.is_test else f"    {code}")
        source.add("except (LookupError, ValueError):  # a container has other keys, or another length")
        source.add("    return None")
        alike = defaultdict(list)
        for fact in self.tensor_facts:
            alike[fact.code].append(fact)
        for code, facts in alike.items():  # a line for each of hundreds of tensors would be slow to compile
            tensors, constants = "".join(f"{x.place.code}, " for x in facts), [x.constants for x in facts]
            with_constants = f"for t, c in zip(({tensors}), {source.constant(constants)}):"
            source.add(with_constants if constants[0] else f"for t in ({tensors}):")
            source.add(f"    if not ({code}): return None")
        source.add(f"return ({''.join(f'{code}, ' for code in inputs)})")
        return source.function("guard", "args, kwargs")
