"""The shape of the source: imports run downward, and `import minitorch` stays light."""

import ast
import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# From the ground up. A module may import from its own layer and those below.
LAYERS = [
    "backend _moved",
    "kernels",
    "core",
    "ops return_types _size",
    "_tensor _dtypes _algebra linalg fft signal special testing random cuda",
    "autograd transforms",
    "ragged nested sparse strings segments _sequences",
    "__init__",
    "nn optim func utils distributed distributions serialization _download _table jit",
    "examples compat tf debug vision profiler __main__",
]
LAYER_OF = {name: height for height, names in enumerate(LAYERS) for name in names.split()}


def sources():
    """Each source file, with the parts of its module's name below `minitorch`."""
    for folder in ("minitorch", "nn", "optim", "examples"):
        for path in (ROOT / folder).rglob("*.py"):
            parts = path.relative_to(ROOT).with_suffix("").parts
            yield path, parts[1:] if folder == "minitorch" else parts


def imports(node, package):
    """The full names that a module imports when it runs."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
        yield from (f"{module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")):
        for child in ast.iter_child_nodes(node):
            yield from imports(child, package)


def all_imports():
    for path, parts in sources():
        for name in imports(ast.parse(path.read_text(encoding="utf-8")), ".".join(["minitorch", *parts[:-1]])):
            yield parts, name.split(".")


def test_imports_run_downward():
    upward = [
        (".".join(parts), ".".join(name))
        for parts, name in all_imports()
        if name[0] == "minitorch" and LAYER_OF.get("".join(name[1:2]), LAYER_OF["__init__"]) > LAYER_OF[parts[0]]
    ]
    assert upward == []


def test_the_product_imports_no_other_framework():
    assert {name[0] for _, name in all_imports()}.isdisjoint({"torch", "torchvision", "tensorflow", "jax", "farmhash"})


def test_importing_minitorch_loads_only_numpy():
    program = "import sys; before = set(sys.modules); import minitorch; print(*set(sys.modules) - before)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split()
    standard = sys.stdlib_module_names | {"_missing_stdlib_info"}  # part of Python 3.15, which does not list it
    assert {name.partition(".")[0] for name in loaded} - standard == {"minitorch", "numpy"}
    assert {"minitorch.nn", "minitorch.optim", "minitorch.ragged", "numpy.random"}.isdisjoint(loaded)


@pytest.mark.parametrize(
    "sparse",
    [
        "table.to_sparse()",
        "minitorch.autograd.grad(minitorch.nn.functional.embedding(ids, table, sparse=True).sum(), table)[0]",
    ],
)
def test_the_sparse_class_loads_when_it_is_first_needed(sparse):
    program = "import minitorch; table, ids = minitorch.eye(2, requires_grad=True), minitorch.tensor([1]); "
    printed = subprocess.check_output([sys.executable, "-c", f"{program}print(({sparse}).is_sparse)"], cwd=ROOT)
    assert printed.strip() == b"True"
