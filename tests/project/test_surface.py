"""What the packages show: to a star import, to `dir()` and in the reference."""

import importlib
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

import minitorch

ROOT = Path(__file__).parents[2]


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


@pytest.mark.parametrize(
    ("module", "name"),
    [("profiler", "profile"), ("tf", "constant"), ("tf.linalg", "matmul"), ("vision.utils", "make_grid")],
)
def test_a_module_hides_its_imports_and_suggests_its_names(module, name):
    module = importlib.import_module(f"minitorch.{module}")
    assert name in dir(module)
    assert {"annotations", "publish", "Sequence", "np"}.isdisjoint(dir(module))
    with pytest.raises(AttributeError, match=f"Did you mean '{name}'"):
        getattr(module, f"{name}s")


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """A fresh reference and its script's outcome, from a process that no other test has touched."""
    folder = tmp_path_factory.mktemp("reference")
    command = [sys.executable, "-m", "docs.make_reference", folder]
    return folder, subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_every_public_name_has_a_docstring(reference):
    _, outcome = reference
    assert outcome.returncode == 0, outcome.stderr


def test_the_reference_is_current(reference):
    fresh, kept = (
        {page.name: page.read_text(encoding="utf-8") for page in folder.glob("*.md")}
        for folder in (reference[0], ROOT / "docs" / "reference")
    )
    assert "logsumexp(" in fresh["minitorch.md"]
    stale = sorted(name for name in {*fresh, *kept} if fresh.get(name) != kept.get(name))
    assert stale == [], "Run: python -m docs.make_reference"
