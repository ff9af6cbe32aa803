"""A snapshot of all that a step can read in Python, as the facts for a guard.

A walk starts from the step, its arguments and the globals that its code mentions. It goes into every container, and
along each attribute whose name the code mentions. Numbers, strings and containers are told by their contents, tensors
by all but their elements, and other objects by identity.
"""

from __future__ import annotations

import copy
import dataclasses
import functools
import io
import itertools
import operator
import pickle
import random
import sys
import threading
import types
import weakref
from array import ArrayType
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._tensor.copying import user_attributes
from ...autograd.evidence import is_ours
from ...backend import formats
from ...backend.devices import on_host
from ...core.graph import Leaf
from ...core.state import Version, is_tensor
from ..program import is_array, is_constant
from .guards import Fact, Guard, Hint, Place, contents, first_difference
from .names import Names
from .program import Layout
from .watcher import Reason

if TYPE_CHECKING:
    from ..._tensor import Tensor

MOST_FACTS = 50_000
MOST_ARRAY_BYTES = 2**22

_ABSENT = object()
_IMMUTABLE_TYPE = 1 << 8  # a flag of the classes that are built in
_LONG = 16  # items, from which a container of constants is compared in one go
_VIEWS: tuple[type, ...] = types.MappingProxyType, type({}.keys()), type({}.values()), type({}.items())
_CONTAINERS = list, tuple, dict, set, frozenset, deque, bytearray, ArrayType, *_VIEWS
_PARTS: dict[type, tuple[str, ...]] = {
    types.MethodType: ("__func__", "__self__"),
    types.BuiltinMethodType: ("__self__",),
    functools.partial: ("func", "args", "keywords"),
    functools.partialmethod: ("func", "args", "keywords"),
    property: ("fget", "fset"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
}


def _random_state(generator: Any) -> object:
    """The state of one of Python's or NumPy's random generators. Of anything else it is None."""
    if isinstance(generator, random.Random):
        return None if isinstance(generator, random.SystemRandom) else hash(generator.getstate()[1])
    if not str(type(generator).__module__).startswith("numpy.random"):
        return None
    state = generator.get_state(legacy=False) if hasattr(generator, "get_state") else None
    state = state or getattr(getattr(generator, "bit_generator", generator), "state", None)
    return state and pickle.dumps(state)


class Snapshot:
    """The facts as they are now, for a call of `function`."""

    def __init__(self, function: Callable[..., Any], args: Any, kwargs: Any, names: Names) -> None:
        self.names = names
        self.facts: list[Fact] = []  # about Python's values
        self.tensor_facts: list[Fact] = []  # which a step may change, as `requires_grad_()` does
        self.tensors: dict[int, tuple[Tensor, Place]] = {}  # by id
        self.arrays: dict[int, Any] = {}  # the owners of NumPy arrays that are no tensor's, by id
        self.random_states: list[tuple[object, Place]] = []
        self.refusal: Reason | None = None
        self._numbers = itertools.count()
        self._seen: dict[int, tuple[object, str]] = {}  # by id, with the variable that holds it, if one does
        self._parts: dict[int, tuple[object, str]] = {}  # the same for the tensors' arrays and versions
        self._waiting: deque[tuple[Any, Place]] = deque()
        try:
            self._from_the_roots(function, args, kwargs)
        except RecursionError:
            self._too_much(Place("", "its data"))
        self.walked = len(self.facts), len(self.tensors)

    def _from_the_roots(self, function: Callable[..., Any], args: Any, kwargs: Any) -> None:
        self.visit(args, Place("args", "args"))
        self.visit(kwargs, Place("kwargs", "kwargs"))
        self._look_into(function, Place("", getattr(function, "__name__", "step")))
        for (_, name), namespace in self.names.globals.items():
            self._entry(namespace, name, Place("", name, name))
        for name in sorted(self.names.imports & sys.modules.keys()):
            self._look_into(sys.modules[name], Place("", name, name))
        self._look_into(random.random.__self__, Place("", "random", "random"))  # type: ignore[attr-defined]
        if "numpy.random" in sys.modules:
            self._look_into(np.random.rand.__self__, Place("", "numpy.random", "random"))  # type: ignore[attr-defined]
        self._finish()

    def visit(self, value: Any, place: Place) -> None:
        """Note that `place` holds `value`, and go on to what that holds."""
        if len(self.facts) > MOST_FACTS:
            self._too_much(place)
        elif is_constant(value) or isinstance(value, range | slice):
            self._test(f"{place.code} is {{0}} or same({place.code}, {{0}})", place, value)
        elif _is_words(value):
            self._words(value, place)
        elif type(value) is not tuple and (earlier := self._seen.get(id(value), (None, ""))[1]):
            self._test(f"{place.code} is {earlier}", place)
            if is_tensor(value) and "[" in self.tensors[id(value)][1].path and "[" not in place.path:
                self.tensors[id(value)] = value, place._replace(code=earlier)  # which is the better name
        elif is_tensor(value) or _is_container(value) or _is_record(value):
            place = self._variable(place.code, place)
            self._seen[id(value)] = value, place.code
            self._test(f"type({place.code}) is {{}}", place, type(value))
            if is_tensor(value):
                self._tensor(value, place)
            else:
                self._contents(value, place)
                self._attributes(value, place)
        else:
            self._test(f"{place.code} is {{}}", place, value)
            self._look_into(value, place)

    def _named(self, value: Any, place: Place, name: str) -> None:
        """`visit` what the code knows by `name`. Of a dict that it only looks keys up in, the rest cannot matter."""
        if type(value) is not dict or not (keys := self.names.only_keys_of(name)):
            self.visit(value, place)
            return
        place = self._variable(place.code, place)
        self._test(f"type({place.code}) is dict", place)
        for key in keys:
            item = self._variable(f"{place.code}.get({{}}, {{}})", place.item("", key), key, _ABSENT)
            self._named(value.get(key, _ABSENT), item, f"{name}[{key!r}]")

    def add(self, tensor: Tensor, place: Place | None = None) -> None:
        """A tensor that the step turned out to use. If no place is known to hold it, the guard does."""
        self.visit(tensor, place or self._variable("{}", Place("", "tensor"), tensor))
        self._finish()

    def add_gradient(self, tensor: Tensor) -> None:
        """The step reads the `.grad` that a tensor had before the call."""
        place = self.tensors[id(tensor)][1]
        self.visit(tensor._grad, place.attribute(f"{place.code}._grad", "grad"))

    def _test(self, code: str, place: Place, *constants: Any) -> None:
        self.facts.append(Fact(code, constants, place))

    def _variable(self, code: str, place: Place, *constants: Any) -> Place:
        if code.isidentifier():
            return place
        variable = f"v{next(self._numbers)}"
        self.facts.append(Fact(f"{variable} = {code}", constants, place, is_test=False))
        return place._replace(code=variable)

    def _entry(self, namespace: Any, name: str, place: Place) -> None:
        if name in namespace:
            self._named(namespace[name], self._variable(f"{{}}[{name!r}]", place, namespace), name)
        else:
            self._test(f"{name!r} not in {{}}", place, namespace)

    def _look_into(self, value: Any, place: Place) -> None:
        """Visit the insides of an object that is known by its identity, later."""
        if id(value) not in self._seen:
            self._seen[id(value)] = value, ""
            self._waiting.append((value, place))

    def _finish(self) -> None:
        while self._waiting:
            self._object(*self._waiting.popleft())

    def _object(self, value: Any, place: Place) -> None:
        if isinstance(value, types.FunctionType):
            self._function(value, place)
        elif isinstance(value, type):
            self._class(value, place)
        elif isinstance(value, types.ModuleType):
            mentioned = self.names.attributes | self.names.methods
            for name, held in list(vars(value).items()):
                if name in mentioned or (self.names.computed and is_constant(held) and not name.startswith("_")):
                    self._entry(vars(value), name, place.attribute("", name))
            for name in sorted(self.names.optional - vars(value).keys()):
                self._entry(vars(value), name, place.attribute("", name))
        elif is_array(value) and hasattr(type(value), "tobytes"):
            self._array(value, place)
        elif (state := _random_state(value)) is not None:
            self.random_states.append((state, place))
        elif isinstance(value, Iterator) and not isinstance(value, io.IOBase):
            self._refuse(f"It takes from the iterator {place.path}.", place, "Do that outside, and pass the batch in.")
        elif isinstance(value, operator.attrgetter | operator.methodcaller):
            self._refuse(f"It cannot tell what {place.path} reads.", place, "Write the attribute out, or use a lambda.")
        elif str(type(value).__module__).startswith(str(__package__)):  # another captured function
            self._fixed(value.__wrapped__, place)
        elif isinstance(value, weakref.ref):
            self.visit(value(), self._variable("{}()", place, value))
        else:
            for name in next((parts for kind, parts in _PARTS.items() if isinstance(value, kind)), ()):
                self._fixed(getattr(value, name), place)
            self._fixed((_own_attributes(value) or {}).get("__wrapped__"), place)
            if _own_attributes(value) is not None or hasattr(type(value), "__slots__"):
                place = self._variable("{}", place, value)
                self._test(f"type({place.code}) is {{}}", place, type(value))
                self._attributes(value, place)

    def _fixed(self, value: Any, place: Place) -> None:
        """Go on to something that cannot be replaced, such as a method's `self`."""
        if is_tensor(value) or _is_container(value) or _is_record(value):
            self.visit(value, self._variable("{}", place, value))
        elif not is_constant(value):
            self._look_into(value, place)

    def _function(self, function: types.FunctionType, place: Place) -> None:
        if function.__code__ not in self.names.codes:
            return
        ours = is_ours(function.__globals__.get("__name__", ""))
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            if cell == types.CellType():  # it is empty
                continue
            if ours:  # a decorator of ours, around the user's function perhaps
                self._fixed(cell.cell_contents, place)
            else:
                self._named(cell.cell_contents, self._variable("{}.cell_contents", Place("", name, name), cell), name)
        if not ours:
            self._test("{}.__code__ is {}", place, function, function.__code__)
            for name in ("__defaults__", "__kwdefaults__"):
                if defaults := getattr(function, name):
                    self.visit(defaults, self._variable(f"{{}}.{name}", place.attribute("", name), function))
        for name in sorted(self.names.attributes & vars(function).keys()):
            self._entry(vars(function), name, place.attribute("", name))

    def _class(self, kind: type, place: Place) -> None:
        for base in kind.__bases__:
            self._look_into(base, Place("", base.__name__))
        if kind.__flags__ & _IMMUTABLE_TYPE:
            return
        ours = is_ours(str(kind.__module__))
        for name, value in list(vars(kind).items()):
            if ours:  # of which users replace a layer's `forward`, and set switches
                is_read = name == "forward" or (type(value) is bool and name in self.names.ours)
            else:
                is_read = (
                    type(value) is types.FunctionType and value.__code__ in self.names.codes
                ) or self._is_mentioned(name, value, True)
            if is_read:
                self.visit(value, self._variable(f"{{}}.__dict__[{name!r}]", place.attribute("", name), kind))
        if not ours:
            self._test(f"len({{}}.__dict__) == {len(vars(kind))}", place, kind)

    def _is_mentioned(self, name: str, value: object, by_us: bool) -> bool:
        names = self.names
        if name in names.attributes or (by_us and name in names.ours and not name.startswith("__")):
            return True
        if name in names.methods and (callable(value) or hasattr(type(value), "__get__")):
            return True
        return bool(names.computed) and not name.startswith("__")

    def _attributes(self, value: Any, place: Place) -> None:
        self._look_into(type(value), Place("", type(value).__name__))
        known_to_us = any(is_ours(str(kind.__module__)) for kind in type(value).__mro__)
        for kind in type(value).__mro__:
            for name, slot in vars(kind).items() if hasattr(kind, "__slots__") else ():
                if isinstance(slot, types.MemberDescriptorType) and self._is_mentioned(name, None, known_to_us):
                    found = self._variable(f"getattr({place.code}, {name!r}, {{}})", place.attribute("", name), _ABSENT)
                    self.visit(getattr(value, name, _ABSENT), found)
        if type(value) is OrderedDict or (attributes := _own_attributes(value)) is None:
            return
        members = {name for names in attributes.get("_member_names", {}).values() for name in names}
        held = self._variable(f"{place.code}.__dict__", place).code
        for name, attribute in list(attributes.items()):
            inner = place.attribute(f"{held}[{name!r}]", name)
            if name == "param_groups" and known_to_us and not self._reads_settings():
                self._groups(attribute, inner)
            elif name in members or _is_record(value) or self._is_mentioned(name, attribute, known_to_us):
                is_users_alone = not (self.names.computed or (known_to_us and name in self.names.ours))
                self._named(attribute, inner, name if is_users_alone else "")
        self._test(f"len({held}) == {len(attributes)}", place)

    def _reads_settings(self) -> bool:
        return "param_groups" in self.names.attributes or "state_dict" in self.names.methods

    def _groups(self, groups: list[dict[str, Any]], place: Place) -> None:
        """A replay looks an optimizer's settings up again. Its course depends only on which of them are switched on."""
        self._test(f"len({place.code}) == {len(groups)}", place)
        for number, group in enumerate(groups):
            held = self._variable(f"{place.code}[{number}]", place.item("", number))
            for name, setting in group.items():
                inner = held.item(f"{held.code}[{name!r}]", name)
                if name == "params":
                    self.visit(setting, inner)
                elif name != "lr" and not is_tensor(setting):
                    self._test(f"{'' if setting else 'not '}{inner.code}", inner)

    def _words(self, words: Any, place: Place) -> None:
        """One comparison does for these, except that it ignores the order of a dict."""
        self._test(f"{place.code} == {{}}", place, copy.deepcopy(words))
        waiting = [(words, place.code)]
        for each, code in waiting:
            if type(each) is dict:
                waiting += [(item, f"{code}[{key!r}]") for key, item in each.items()]
                if len(each) > 1:
                    self._test(f"[*{code}] == {{}}", place, list(each))

    def _contents(self, container: Any, place: Place) -> None:
        if isinstance(container, dict | types.MappingProxyType) and container:
            self._items(tuple(container), place.code, place, None)
            self._items(tuple(container.values()), f"{place.code}.values()", place, container)
        elif _is_container(container):
            self._items(tuple(container), place.code, place, range(len(container)))

    def _items(self, items: tuple[Any, ...], code: str, place: Place, keys: Iterable[object] | None) -> None:
        if not items:
            self._test(f"not {code}", place)
        elif len(items) > MOST_FACTS:
            self._too_much(place)
        elif len(items) >= _LONG and all(map(is_constant, items)):
            self._test(f"same_items({code}, {{}})", place, items)
        else:
            variables = [f"v{next(self._numbers)}" for _ in items]
            self.facts.append(Fact(f"{', '.join(variables)}, = {code}", (), place, is_test=False))
            for variable, item, key in zip(variables, items, keys or items):
                self.visit(item, place.item(variable, key))

    def _array(self, array: Any, place: Place) -> None:
        if array.nbytes > MOST_ARRAY_BYTES or array.dtype.hasobject:
            self._refuse(f"It reads the array {place.path}, which is too costly to check.", place, "Make it a tensor.")
            return
        self.arrays[id(formats.owner(array))] = formats.owner(array)
        self._test("contents({}) == {}", place, array, contents(array))

    def _tensor(self, tensor: Tensor, place: Place) -> None:
        self.tensors[id(tensor)] = tensor, place
        code, node = place.code, tensor._history()

        def test(code: str, what: str, *constants: Any) -> None:
            self.tensor_facts.append(Fact(code, constants, place._replace(path=f"the {what} of {place.path}")))

        array = tensor._array
        if place.path.startswith("args["):  # early, since this is what most often tells a step's programs apart
            self._test(f"{code}._array.shape == {{}}", place._replace(path=f"the shape of {place.path}"), array.shape)
        fits = "a.shape == c[1] and a.strides == c[2] and a.dtype == c[3] and device_of(a) is c[4]"
        fits += " and a.flags.writeable" if on_host(array) and array.flags.writeable else ""
        test(
            f"(a := t._array) is c[0]() or ({fits})", "shape, strides, dtype or device", Hint(array), *Layout.of(array)
        )
        for part in ("_array", "_writes"):
            first = self._parts.setdefault(id(getattr(tensor, part)), (getattr(tensor, part), code))[1]
            if first != code:
                test(f"t.{part} is {first}.{part}", "memory")
        if node is None:
            test("t._node is None and (t._view is None or t._history() is None)", "requires_grad")
        elif not isinstance(node, Leaf) or node is not tensor._leaf:
            test("None is not t._node is not t._leaf", "requires_grad or grad_fn")
        elif node.hooks or node.after_accumulating:
            test("None is not t._node is t._leaf", "requires_grad or grad_fn")
            for name in ("hooks", "after_accumulating"):
                found = self._variable(f"getattr({code}._node, {name!r}, None)", place.attribute("", name))
                self.visit(getattr(node, name), found)
        else:
            test(
                "None is not (n := t._node) is t._leaf and not (n.hooks or n.after_accumulating)",
                "requires_grad or hooks",
            )
        extras = user_attributes(tensor)
        if self.names.computed:
            self._test(f"same(tuple(user_attributes({code})), {{}})", place, tuple(extras))
        for name in sorted(self.names.optional - extras.keys()):
            if not hasattr(type(tensor), name):
                self._test(f"{{}} not in {code}.__dict__", place.attribute("", name), name)
        for name, value in extras.items():
            if self._is_mentioned(name, value, True):
                self.visit(value, place.attribute(f"{code}.__dict__[{name!r}]", name))
        self._look_into(type(tensor), Place("", type(tensor).__name__))

    def _too_much(self, place: Place) -> None:
        what = f"It can reach more Python values than can be checked on each call, through {place.path}."
        self._refuse(what, place, "Pass in just the tensors that it needs.")

    def _refuse(self, what: str, place: Place, remedy: str) -> None:
        self.refusal = self.refusal or Reason(what, self.names.lines.get(place.name), remedy)

    def change_during(self, after: Snapshot) -> Reason | None:
        """What the call changed, if this was taken before it and `after` afterwards."""
        for (state, place), (later, _) in zip(self.random_states, after.random_states):
            if state != later:
                what, remedy = (
                    f"It draws from {place.path}.",
                    "Draw with minitorch, or pass the numbers in as a tensor.",
                )
                return Reason(what, self.names.lines.get(place.name), remedy)
        facts, tensors = self.walked
        pairs = zip(list(self.tensors.values())[:tensors], after.tensors.values())
        replaced = next((place for (tensor, place), (later, _) in pairs if tensor is not later), None)
        if changed := first_difference(self.facts[:facts], after.facts) or replaced:
            remedy = "Return the value and keep it outside the step, or write into a tensor with copy_() or +=."
            return Reason(f"It changes {changed.path}.", self.names.lines.get(changed.name), remedy)
        return None

    def is_like(self, other: Snapshot) -> bool:
        same_extent = len(self.random_states) == len(other.random_states) and self.refusal == other.refusal
        return same_extent and not first_difference(self.facts, other.facts)

    def guard(self) -> Guard:
        codes = [place.code for _, place in self.tensors.values()]
        versions = [code for part, code in self._parts.values() if type(part) is Version]
        distinct = [[f"{code}._writes" for code in versions]] + [codes] * (len(versions) < len(codes))
        sharing = Place("", "the sharing of memory among its tensors")
        apart = [Fact(f"len({{{', '.join(each)}}}) == {len(each)}", (), sharing) for each in distinct if len(each) > 1]
        return Guard(self.facts + apart, self.tensor_facts)


def _own_attributes(value: object) -> dict[str, Any] | None:
    """`vars(value)`, without asking a `__getattr__` that might answer to any name."""
    try:
        found = vars(value) if isinstance(value, threading.local) else object.__getattribute__(value, "__dict__")
    except AttributeError:
        return None
    return found if isinstance(found, dict) else None


def _is_container(value: object) -> bool:
    return isinstance(value, _CONTAINERS)


def _is_words(value: Any, depth: int = 2) -> bool:
    """Whether `value` is a small dict with nothing in it but names and None, as a module's lists of members are."""
    if (
        type(value) is not dict
        or not depth
        or not all(type(key) is str and "{" not in key and "}" not in key for key in value)
    ):
        return False
    return all(item is None or _is_words(item, depth - 1) for item in value.values())


def _is_record(value: object) -> bool:
    """Whether `value` is just a bundle of fields, as a batch may be."""
    is_dataclass = dataclasses.is_dataclass(type(value)) and "_member_names" not in (_own_attributes(value) or ())
    return is_dataclass or type(value) is types.SimpleNamespace
