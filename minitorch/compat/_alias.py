"""Answering to PyTorch's names: in imports, in package metadata, in print, and in child processes."""

from __future__ import annotations

import copyreg
import functools
import importlib.metadata
import os
import pkgutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import minitorch

from ..backend import namespaces, spelling
from ..core.state import TensorState
from . import _placeholders, version

_HOMES = {"torch": "minitorch", "torchvision": "minitorch.vision"}
_ROOT = Path(minitorch.__file__).parents[1]


def take_names() -> None:
    if "torch" in namespaces.homes:
        return
    for name in _HOMES:
        if sys.modules.get(name) is not None:
            raise RuntimeError(
                f"minitorch cannot stand in for {name}, which is already imported. Call minitorch.compat.install() "
                "before that import. In a notebook, restart the kernel first."
            )
    namespaces.homes.update(_HOMES)
    sys.meta_path.insert(0, _Metadata())
    spelling.prefix = "torch."
    minitorch.__version__ = version.__version__
    _placeholders.add()
    sys.meta_path.insert(0, _ModuleReaders())
    if not _ModuleReaders.names.isdisjoint(sys.modules):
        _move_tensor_classes()
    _accept_tensor_state(minitorch.nn.Parameter)
    if sys.platform != "emscripten":  # a browser has no processes
        _pass_on_to_children()


class _ModuleReaders:
    """Notices the import of a library that tells whose array it has by the module of the array's class.

    For all other programs, `Tensor.__module__` stays a way to tell that they run on minitorch.
    """

    names = frozenset({"autoray", "opt_einsum"})

    def find_spec(self, name: str, *request: object) -> None:
        if name in self.names:
            _move_tensor_classes()


@functools.cache
def _move_tensor_classes() -> None:
    """Give the tensor classes PyTorch's modules. Pickles keep the real ones."""
    modules = {minitorch.Tensor: "torch", minitorch.nn.Parameter: "torch.nn.parameter"}
    real = {kind: f"{kind.__module__}:{kind.__name__}" for kind in modules}
    for kind, module in modules.items():
        kind.__module__ = module

    def reduce(kind: Any) -> Any:
        return (pkgutil.resolve_name, (real[kind],)) if kind in real else kind.__qualname__

    copyreg.pickle(spelling.PublicClass, reduce)


def _accept_tensor_state(kind: Any) -> None:
    """accelerate copies a parameter with `type(p)(data, **vars(p))`. Here `vars` also holds the tensor's own state."""
    initialize = kind.__init__

    @functools.wraps(initialize)
    def without_state(self: object, *args: object, **kwargs: object) -> None:
        initialize(self, *args, **{name: kwargs[name] for name in kwargs.keys() - TensorState.__annotations__})

    kind.__init__ = without_state


class _Distribution(importlib.metadata.Distribution):
    def __init__(self, name: str) -> None:
        self._name = name

    def read_text(self, filename: str) -> str | None:
        release = importlib.import_module(_HOMES[self._name]).__version__
        metadata = f"Metadata-Version: 2.1\nName: {self._name}\nVersion: {release}\n"
        return {"METADATA": metadata, "top_level.txt": self._name}.get(filename)

    def locate_file(self, path: str | os.PathLike[str]) -> Path:
        return _ROOT / path


class _Metadata(importlib.metadata.DistributionFinder):
    """Tells `importlib.metadata` that the two packages are installed."""

    def find_spec(self, *request: object) -> None:
        return None

    def find_distributions(
        self, context: importlib.metadata.DistributionFinder.Context | None = None
    ) -> Iterator[_Distribution]:
        wanted = context.name if context else None
        return (_Distribution(name) for name in _HOMES if wanted is None or wanted.lower() == name)


class _Installer:
    """Installs the alias in the process that unpickles it, where `sys.path` is not yet the parent's."""

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return exec, (f"import sys; sys.path.insert(0, {str(_ROOT)!r}); import minitorch; minitorch.compat.install()",)


def _pass_on_to_children() -> None:
    """A spawned child imports the main script anew. All that it reads before then is its preparation data."""
    import multiprocessing.spawn

    usual = multiprocessing.spawn.get_preparation_data

    def with_installer(name: str) -> dict[str, Any]:
        return usual(name) | {"minitorch": _Installer()}

    multiprocessing.spawn.get_preparation_data = with_installer
    if "forkserver" in multiprocessing.get_all_start_methods():
        multiprocessing.set_forkserver_preload([])  # the server reads no such data, so it must not import the script
