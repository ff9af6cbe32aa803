"""What the packages show: to a star import, to `dir()` and in the reference."""

import importlib
from types import ModuleType

import pytest

import minitorch


@pytest.mark.parametrize("package", ["minitorch", "minitorch.nn", "minitorch.nn.functional"])
def test_a_star_import_brings_no_module(package):
    names = {}
    exec(f"from {package} import *", names)
    assert [name for name, value in names.items() if isinstance(value, ModuleType)] == []
    assert set(names) - {"__builtins__"} <= set(dir(importlib.import_module(package)))


def test_dir_shows_lazy_names_and_hides_the_internals():
    assert {"nn", "optim", "linalg", "save", "conv2d", "exp", "__version__"} <= set(dir(minitorch))
    assert {"ops", "tape", "kernels", "backend", "_os"}.isdisjoint(dir(minitorch))
    assert {"Linear", "Parameter", "functional", "utils"} <= set(dir(minitorch.nn))
    assert minitorch.nn.utils.__name__ == "minitorch.nn.utils"
    assert not hasattr(minitorch, "nonsense") and not hasattr(minitorch.nn, "blame")
