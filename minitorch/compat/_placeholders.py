"""The names that libraries import from PyTorch and do not need for ordinary work. Only the alias has them.

A placeholder can be imported, subclassed, named in an annotation and given to `isinstance`. Calling it is an error.
The answers are the questions about PyTorch's compilers and exporters, none of which ever runs here.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import typing
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NoReturn

from ..backend import dtypes, namespaces
from ..backend.dtypes import Category, Storage

# For each module, by its real path below `minitorch`, the placeholders in it.
_PLACEHOLDERS = {
    "autograd.graph": "save_on_cpu",
}


def _no(*args: object, **kwargs: object) -> bool:
    return False


def _nothing(*args: object, **kwargs: object) -> None:
    return None


def _unmarked(target: object = None, *args: object, **options: object) -> object:
    """A decorator, with or without parentheses, whose mark nothing here would read."""
    return _unmarked if target is None else target


_ANSWERS: dict[str, dict[str, object]] = {
    "fx": {"wrap": _unmarked},
}

# The dtypes that tables list: (category, bytes).
_DTYPES = {
    **dict.fromkeys(["uint16"], (Category.INTEGER, 2)),
    "uint32": (Category.INTEGER, 4),
    "uint64": (Category.INTEGER, 8),
    "complex32": (Category.COMPLEX, 4),
    **dict.fromkeys(["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"], (Category.FLOAT, 1)),
}
_FLOAT8_LIMITS = {"float8_e4m3fn": (448, 2**-3, 2**-6), "float8_e5m2": (57344, 2**-2, 2**-14)}  # max, eps, tiny


def _refusal(name: str) -> NotImplementedError:
    return NotImplementedError(
        f"{name} is not supported by minitorch. The name exists only so that libraries which mention it can be "
        "imported. Turn off the feature that uses it, or run this under PyTorch."
    )


def _placeholder(path: str) -> type:
    shown = f"torch.{path}".replace("torch.vision", "torchvision").replace(".compat.", ".")

    def refuse(cls: type, *args: object, **kwargs: object) -> NoReturn:
        raise _refusal(shown)

    module, _, name = f"minitorch.{path}".rpartition(".")
    return type(name, (), {"__new__": refuse, "__class_getitem__": lambda cls, _: cls, "__module__": module})


class _MissingDtype(dtypes.dtype):
    @property
    def _storage(self) -> Storage:
        raise _refusal(f"torch.{self._name}")

    def _float_limits(self) -> SimpleNamespace:
        if self._name not in _FLOAT8_LIMITS:
            raise _refusal(f"torch.{self._name}")
        top, eps, tiny = _FLOAT8_LIMITS[self._name]
        return SimpleNamespace(precision=0, min=-top, max=top, eps=eps, smallest_normal=tiny, bits=8)


def add() -> None:
    """Make the names exist. Each is built when it is first asked for."""
    for module, names in _PLACEHOLDERS.items():
        _add_module(module)
        for name in names.split():
            path = f"{module}.{name}".lstrip(".")
            _add_name(path, functools.partial(_placeholder, path))
    for module, answers in _ANSWERS.items():
        _add_module(module)
        for name, answer in answers.items():
            _add_name(f"{module}.{name}".lstrip("."), functools.partial(answers.get, name))
    for name, (category, size) in _DTYPES.items():
        _add_name(name, functools.partial(_MissingDtype, name, category, size))


def _add_name(path: str, make: Callable[[], object]) -> None:
    namespaces.extra_names[f"minitorch.{path}"] = make


def _add_module(path: str) -> None:
    """Make a module exist, with those above it. One that has a file is still loaded from that."""
    if path:
        above = path.rpartition(".")[0]
        namespaces.extra_modules.add(f"minitorch.{path}")
        _add_name(path, functools.partial(namespaces.load_module, f"minitorch.{path}"))
        _add_name(f"{above}.__path__".lstrip("."), list)  # Python looks for submodules only where there is one
        _add_module(above)
