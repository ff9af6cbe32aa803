"""What the public namespaces share: names that load on first use, and a hint for names that do not exist.

A module may answer to several names, as `minitorch.compat.amp` does to `minitorch.amp`. It is loaded only once.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType, ModuleType

from .. import _moved
from . import forks

homes: dict[str, str] = {}
"""For each module that loads on first use or has a second name, the name under which it really loads."""

extra_names: dict[str, Callable[[], object]] = {}
extra_modules: set[str] = set()
"""What exists only once `compat.install()` has been called: the maker of each name, and modules without a file."""


def publish(namespace: str, modules: Mapping[str, str] | None = None, names: Mapping[str, str] | None = None) -> None:
    """Give a module lazy attributes and helpful errors. Both tables lead to a module's path below `minitorch`:
    an entry of `modules` is that module, and an entry of `names` is found in it.

    Call it last. A module without an `__all__` gets one: the lazy names, and those that its own files' `__all__` chose.
    It holds no module, so that a star import cannot replace the user's `random`. `dir()` adds `modules` to it.
    """
    module, submodules, sources = sys.modules[namespace], modules or {}, names or {}
    homes.update({f"{namespace}.{name}": f"minitorch.{home}" for name, home in submodules.items()})

    def load(name: str) -> object:
        if name not in submodules and name not in sources:
            if make := extra_names.get(f"{namespace}.{name}"):
                return vars(module).setdefault(name, make())
            raise AttributeError(_absence(module, name), name=name)
        home = load_module(f"minitorch.{submodules.get(name) or sources[name]}")
        return vars(module).setdefault(name, home if name in submodules else getattr(home, name))

    def listing() -> list[str]:
        return sorted({*module.__all__, *submodules, *sources, *(name for name in vars(module) if name[:2] == "__")})

    imported = [name for name, value in vars(module).items() if name[0] != "_" and not isinstance(value, ModuleType)]
    vars(module).setdefault("__all__", sorted({*imported, *sources}))
    vars(module).update(__getattr__=load, __dir__=listing)
    for name in _moved.FORMER_MODULES.keys() & sys.modules.keys():  # those that still have a file
        _moved.forward(sys.modules[name])
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


def load_module(name: str) -> ModuleType:
    """Import a module, one thread at a time.

    Python locks a module before its package, and a package before the modules that it imports, so two threads can
    deadlock. A thread that is already importing a module of ours holds that one's lock, and must not wait for more.
    """
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_code.co_name == "<module>" and str(frame.f_globals.get("__name__")).startswith("minitorch."):
            return importlib.import_module(name)
        frame = frame.f_back
    with forks.loading:
        return importlib.import_module(name)


def load_package(package: str) -> None:
    """Load one of the lazy packages, so that it registers itself with the layers below."""
    getattr(sys.modules["minitorch"], package)


def _absence(module: ModuleType, name: str) -> str:
    message = f"module {module.__name__!r} has no attribute {name!r}."
    if name.startswith("_"):  # tools probe for these all the time, and read no hints
        return message
    nearest = _nearest(name, dir(module))
    return f"{message} " + (f"Did you mean {nearest!r}?" if nearest else "It is not part of minitorch.")


def _nearest(name: str, candidates: Iterable[str]) -> str | None:
    import difflib

    public = [candidate for candidate in candidates if not candidate.startswith("_")]
    same_letters = [candidate for candidate in public if candidate.lower() == name.lower()]
    return next(iter(same_letters or difflib.get_close_matches(name, public, 1, 0.7)), None)


class _Finder:
    """Answers `import` for the second names of modules, and for their former names. It ignores other packages."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        above, _, last = name.rpartition(".")
        if not above:
            return _second_name(name, homes[name]) if name in homes else None
        parent = sys.modules.get(above)
        if parent is None or getattr(parent, "__name__", "").partition(".")[0] != "minitorch":
            return None
        home = homes.get(f"{parent.__name__}.{last}")
        if home not in (None, name):
            return _second_name(name, home)
        home = f"{parent.__name__}.{last}"
        if spec := PathFinder.find_spec(home, path):
            return spec if home == name else _second_name(name, home)
        if home in extra_modules:
            return _spec(name, lambda _: publish(name)) if home == name else _second_name(name, home)
        if name in _moved.FORMER_MODULES:
            return _spec(name, _moved.forward)
        if _is_importing():
            raise ModuleNotFoundError(_absence(parent, last))
        return None


def _is_importing() -> bool:
    """Whether `_Finder` was called for an import, and not by `importlib.util.find_spec`, which expects None."""
    return sys._getframe(3).f_code.co_name == "_find_and_load_unlocked"


def _second_name(name: str, home: str) -> ModuleSpec:
    # `import` returns whatever it finds in `sys.modules` afterwards.
    return _spec(name, lambda module: sys.modules.update({name: importlib.import_module(home)}))


def _spec(name: str, execute: Callable[[ModuleType], None]) -> ModuleSpec:
    """For a module that has no file. Importing it calls `execute`."""
    from importlib.abc import Loader  # which is slow to import

    class Substitute(Loader):
        def exec_module(self, module: ModuleType) -> None:
            execute(module)

    return ModuleSpec(name, Substitute(), is_package=True)
