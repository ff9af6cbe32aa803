"""Above the primitives' implementations nothing touches a tensor's elements, so that interpreters miss nothing."""

import ast
import gc
import importlib
from collections import Counter

import pytest

import minitorch
from minitorch.core.primitive import Primitive

from .test_architecture import sources

# The core is the seam, and interpreters stand beside it. The rest of these make nodes of their own.
BESIDE_THE_SEAM = (
    "core.", "transforms.", "debug.", "autograd.evidence", "autograd.function", "autograd.graph", "utils.checkpoint",
    "_tensor.copying",
)  # fmt: skip
RAW = {"wrap", "unwrap", "unwrap_each", "writable"}
METADATA = {"shape", "ndim", "size", "dtype", "itemsize", "nbytes", "strides", "flags"}
READ_ONLY_METADATA = {
    "len", "device_of", "on_host", "is_differentiable", "is_half", "is_shared", "axis_order", "element_strides",
    "has_format", "is_dense", "address", "offset_in_owner", "blocks_overlap", "has_values",
}  # fmt: skip


def name_of(node):
    return getattr(node, "attr", getattr(node, "id", None))


def leaks(node, parent=None):
    """The lines under `node` that reach a tensor's elements or its stored gradient, or wrap elements in a tensor."""
    if isinstance(node, ast.FunctionDef) and "effect" in map(name_of, node.decorator_list):
        return  # which is a primitive's implementation
    if isinstance(node, ast.Attribute) and node.attr == "_array":
        asks = isinstance(parent, ast.Call) and name_of(parent.func) in READ_ONLY_METADATA
        if not asks and not (isinstance(parent, ast.Attribute) and parent.attr in METADATA):
            yield node.lineno
    elif getattr(node, "attr", None) == "_grad" or (isinstance(parent, ast.Call) and getattr(node, "id", None) in RAW):
        yield node.lineno
    for child in ast.iter_child_nodes(node):
        yield from leaks(child, node)


def test_nothing_above_the_implementations_touches_an_array():
    found = [
        f"{path}:{line}"
        for path, parts in sources()
        if not ".".join(parts).startswith(BESIDE_THE_SEAM)
        for line in leaks(ast.parse(path.read_text(encoding="utf-8")))
    ]
    assert found == []


@pytest.mark.parametrize("line", ["x._array + 1", "a = x._array", "x._array.max()", "wrap(a)", "p._grad = None"])
def test_a_leak_is_found(line):
    assert list(leaks(ast.parse(f"x._array.shape\n{line}"))) == [2]


def all_primitives():
    """Ours, and not those of a custom Function."""
    for path, parts in sources():
        if "Primitive(" in path.read_text(encoding="utf-8"):
            importlib.import_module(".".join([minitorch.__name__, *parts]))
    for package in ("linalg", "fft", "special", "nn", "optim", "ragged", "sparse", "strings", "distributions", "tf"):
        importlib.import_module(f"{minitorch.__name__}.{package}")
    gc.collect()
    return [x for x in gc.get_objects() if type(x) is Primitive]


def test_each_primitive_has_a_name_of_its_own():
    names = Counter(name for name, _ in {(x.name, id(x._variants)) for x in all_primitives()})  # `named` shares those
    assert len(names) > 250
    assert [name for name, count in names.items() if count > 1] == []
